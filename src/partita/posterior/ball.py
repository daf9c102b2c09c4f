"""The credible ball around a partition."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from partita.partitions.distance import distances
from partita.partitions.losses import TIE, Loss, as_loss
from partita.posterior.draws import as_draws, partition_of
from partita.runtime.arrays import Bools
from partita.runtime.errors import check_between


@dataclass(frozen=True, eq=False)
class Bound:
    """A draw at the edge of a credible ball. It can stand wherever a partition is taken."""

    labels: Any = field(repr=False)
    n_clusters: int
    distance: float

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.labels, dtype=dtype, copy=copy)


@dataclass(frozen=True, eq=False)
class CredibleBall:
    """The partitions within `radius` of `centre`. Ask `labels in ball`.

    Attributes
    ----------
    probability
        The share of draws inside: at least `level`, and more where draws tie at the radius.
    coarsest, finest, farthest
        The farthest draw inside among those with the fewest clusters, among those with the most,
        and among all. Each has `.labels`, `.n_clusters` and `.distance`. Of draws that tie, the
        first is given.
    """

    centre: Any = field(repr=False)
    loss: Loss
    level: float
    radius: float
    probability: float
    coarsest: Bound
    finest: Bound
    farthest: Bound

    def __contains__(self, labels: Any) -> bool:
        n_items = len(self.centre)
        items = self.centre.index if isinstance(self.centre, pd.Series) else None
        truth = partition_of(labels, n_items, items)
        loss = distances(truth[None], np.array(self.centre), self.loss.formula(n_items))[0]
        return bool(loss <= self.radius + TIE)


def credible_ball(
    draws: Any, labels: Any, loss: Loss | str = "vi", level: float = 0.95, n_jobs: int | None = -1
) -> CredibleBall:
    """The smallest ball around `labels` that holds `level` of the draws.

    Wade and Ghahramani (2018). A draw is inside if `distance(draw, labels, loss)` is at most the
    radius, so draws that tie at the radius are all inside.

    >>> import partita
    >>> draws = [[0, 0, 1, 1]] * 8 + [[0, 0, 0, 0], [0, 1, 0, 1]]
    >>> ball = partita.credible_ball(draws, [0, 0, 1, 1], level=0.9)
    >>> ball.radius, ball.coarsest.n_clusters, [0, 1, 0, 1] in ball
    (1.0, 1, False)
    """
    loss, level = as_loss(loss), check_between("level", level, 0, 1, closed_high=True)
    draws = as_draws(draws, n_jobs)
    centre = draws.partition(labels)
    each = distances(draws.labels, centre, loss.formula(draws.n_items), n_jobs)
    possible = np.flatnonzero(draws.weights)
    order = possible[np.argsort(each[possible])]
    held = draws.weights[order].cumsum()
    radius = each[order[np.searchsorted(held, (level - 1e-10) * held[-1])]]
    inside = (each <= radius + TIE) & (draws.weights > 0)

    def farthest(among: Bools) -> Bound:
        t = np.argmax(among & (each >= each[among].max() - TIE))
        bound = draws.by_item(draws.labels[t].astype(np.int64), "cluster")
        return Bound(bound, int(draws.n_clusters[t]), float(each[t]))

    return CredibleBall(
        centre=draws.by_item(centre, "cluster"),
        loss=loss,
        level=level,
        radius=float(radius),
        probability=min(round(float(draws.weights[inside].sum()), 12), 1.0),
        coarsest=farthest(inside & (draws.n_clusters == draws.n_clusters[inside].min())),
        finest=farthest(inside & (draws.n_clusters == draws.n_clusters[inside].max())),
        farthest=farthest(inside),
    )
