"""Join clusters that have no clear dip in density between them.

A mixture cuts a flat, skewed or heavy-tailed population into several normal clusters. Picture
water draining from the density: two humps meet when their saddle comes up, and they stay apart
only if it lies well below the lower of them. A low, wide cluster thus joins one hump, and does not
bridge two.
"""

import numpy as np

from partita.mixtures.humps.coordinates import coordinates
from partita.mixtures.humps.landscape import Landscape, survey
from partita.mixtures.preparation import Prepared
from partita.posterior.estimate import Estimate, outlying
from partita.runtime.arrays import Floats, Ints
from partita.runtime.seeds import fixed_generator

# The fit to a flat top has ripples, which shrink as the cube root of its pieces' rows. A dip in log
# density is clear if it is deeper than this many times that.
_RIPPLE = 2.75
_NEIGHBOURS = 8
_ROWS_PER_CLUSTER = 2000
_DRAWS, _MOST_CLUSTERS = 32, 600  # that the density is a mean over


def group_clusters(prepared: Prepared, best: Estimate) -> Ints:
    """The group of each cluster of `best`, from 0, largest group first."""
    sizes, group = best.sizes, np.arange(best.n_clusters)
    if best.n_clusters == 1:
        return group
    clusters, density = _landscapes(prepared, best)
    peaks, lone = density.heights(clusters.centres), outlying(sizes)
    for saddle, a, b in sorted(_saddles(clusters, density), reverse=True):
        sides = [group == group[a], group == group[b]]
        dip = min(np.average(peaks[side], weights=sizes[side]) for side in sides) - saddle
        ripple = _RIPPLE / np.cbrt(min(sizes[a], sizes[b]))
        if dip < ripple or any(lone[side].all() for side in sides):
            group[sides[1]] = group[a]
    return np.argsort(np.argsort(-np.bincount(group, sizes), kind="stable"))[group]


def _saddles(clusters: Landscape, density: Landscape) -> list[tuple[float, int, int]]:
    """The least log density on the way from each cluster to each of its neighbours."""
    falls = clusters.falls(clusters.centres)
    nearest = np.argsort(np.minimum(falls, falls.T), axis=1)[:, : _NEIGHBOURS + 1]
    largest = np.zeros((len(nearest), 1), np.int64)  # so that no set of outliers is cut off
    others = np.hstack([nearest, largest]).tolist()
    pairs = {(min(a, b), max(a, b)) for a, row in enumerate(others) for b in row if a != b}
    return [(density.heights(clusters.ridge(a, b)).min(), a, b) for a, b in pairs]


def _landscapes(prepared: Prepared, best: Estimate) -> tuple[Landscape, Landscape]:
    """That of the estimate's clusters, and that of some draws' clusters all together."""
    labels, draws, rng = np.array(best), best.draws, fixed_generator()
    chances: Floats = np.minimum(_ROWS_PER_CLUSTER / best.sizes, 1)[labels]
    rows = np.flatnonzero(rng.random(len(labels)) < chances)
    table = (*coordinates(prepared, rows, labels[rows], rng), 1 / chances[rows])
    n_draws = min(_DRAWS, draws.n_draws, 1 + int(_MOST_CLUSTERS / draws.n_clusters.mean()))
    chosen = np.linspace(0, draws.n_draws - 1, n_draws).astype(int)
    return survey(*table, labels[None, rows]), survey(*table, draws.labels[np.ix_(chosen, rows)])
