"""A few weighted partitions for a posterior with several modes."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from partita.partitions.distance import distances
from partita.partitions.losses import TIE, Loss, as_loss
from partita.posterior.draws import as_draws
from partita.posterior.problem import Problem, as_problem
from partita.posterior.search.strategy import descend, search
from partita.runtime import progress
from partita.runtime.arrays import Floats, Ints
from partita.runtime.errors import check_count
from partita.runtime.seeds import Seed, generator, whole_seed
from partita.runtime.threads import run_jobs

_N_STARTS = 8
_PROGRESS = 1e-4  # the share by which a round must lower the loss
_DRAWS_PER_CENTRE = 128  # in each start


@dataclass(frozen=True, eq=False)
class Representatives:
    """Partitions that stand for the draws nearest to them, the weightiest first.

    Attributes
    ----------
    labels
        (representative, item).
    weights
        The share of draws nearest to each.
    expected_loss
        The mean loss from a draw to its nearest representative.
    """

    labels: Any = field(repr=False)
    n_clusters: Ints
    weights: Floats
    expected_loss: float
    loss: Loss


def representatives(
    draws: Any,
    n: int = 3,
    loss: Loss | str = "vi",
    random_state: Seed = None,
    n_jobs: int | None = -1,
) -> Representatives:
    """The `n` partitions that minimise the mean loss from a draw to its nearest one.

    This is WASABI (Balocchi and Wade): k-means among partitions, with `estimate` in place of the
    mean. Fewer than `n` are returned where the draws hold fewer distinct partitions.

    >>> import partita
    >>> found = partita.representatives([[0, 0, 1, 1]] * 3 + [[0, 1, 0, 1]] * 2, n=2)
    >>> found.labels.tolist(), found.weights.round(2).tolist()
    ([[0, 0, 1, 1], [0, 1, 0, 1]], [0.6, 0.4])
    """
    n, loss, rng = check_count("n", n), as_loss(loss), generator(random_state)
    draws = as_draws(draws, n_jobs)
    problem = as_problem(draws, loss).distinct()

    def start(stream: np.random.Generator) -> tuple[list[Ints], float]:
        few = problem.thinned(n * _DRAWS_PER_CENTRE, stream)
        centres = _alternate(few, _spread_out(few, n, stream), None, n_jobs)
        return centres, _losses(problem, centres, n_jobs).min(axis=0) @ problem.weights

    with progress.task("Finding representative clusterings"):
        centres, _ = min(run_jobs(start, rng.spawn(_N_STARTS), n_jobs), key=lambda found: found[1])
        centres = _alternate(problem, _spread_out(problem, n, rng, centres), rng, n_jobs)
    losses = _losses(problem, centres, n_jobs)
    weights: np.ndarray = np.bincount(losses.argmin(axis=0), problem.weights, len(centres))
    order = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
    labels = np.array(centres)[order]
    return Representatives(
        labels=draws.by_item(labels.T).T,
        n_clusters=labels.max(axis=1) + 1,
        weights=weights[order],
        expected_loss=float(losses.min(axis=0) @ problem.weights),
        loss=loss,
    )


def _losses(problem: Problem, centres: list[Ints], n_jobs: int | None) -> Floats:
    return np.array([distances(problem.labels, one, problem.formula, n_jobs) for one in centres])


def _spread_out(
    problem: Problem, n: int, rng: np.random.Generator, centres: list[Ints] | None = None
) -> list[Ints]:
    """Add draws until there are `n` centres, favouring those far from the rest, as in k-means++."""
    centres = list(centres or [])
    while len(centres) < n:
        gap = _losses(problem, centres, 1).min(axis=0) if centres else 1.0
        odds = problem.weights * gap * (gap > TIE)
        if not odds.any():
            break
        centres.append(problem.labels[rng.choice(len(odds), p=odds / odds.sum())].astype(np.int64))
    return centres


def _alternate(
    problem: Problem, centres: list[Ints], rng: np.random.Generator | None, n_jobs: int | None
) -> list[Ints]:
    """Give each draw to its nearest centre and improve the centres, until the loss stops falling.

    With a generator, each centre is sought afresh; without, it only goes downhill.
    """
    previous = np.inf
    while True:
        losses = _losses(problem, centres, n_jobs)
        loss, nearest = losses.min(axis=0) @ problem.weights, losses.argmin(axis=0)
        if loss > previous * (1 - _PROGRESS) - TIE:
            return centres
        previous, improved = loss, []
        for k in np.unique(nearest):
            rows = np.flatnonzero(nearest == k)
            share = problem.subset(rows, problem.weights[rows])
            found, least, _ = (
                descend(share, centres[k])
                if rng is None
                else search(share, whole_seed(rng), n_jobs)
            )
            better = least < losses[k, rows] @ share.weights
            improved.append(found if better else centres[k])
        centres = improved
