"""The posterior expected loss of a partition."""

from typing import Any

from partita.partitions.distance import distances
from partita.partitions.losses import Loss, as_loss
from partita.posterior.draws import as_draws


def expected_loss(
    draws: Any, labels: Any, loss: Loss | str = "vi", n_jobs: int | None = -1
) -> float:
    """The weighted mean, over draws, of `distance(draw, labels, loss)`.

    >>> import partita
    >>> partita.expected_loss([[0, 0, 1, 1], [0, 0, 0, 0]], [0, 0, 1, 1])
    0.5
    """
    loss = as_loss(loss)
    draws = as_draws(draws, n_jobs)
    each = distances(draws.codes, draws.partition(labels), loss.formula(draws.n_items), n_jobs)
    return float((each * draws.weights).sum())
