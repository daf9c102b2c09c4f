"""Move a full Gaussian's shape along with a split or a merge.

Shape, the clusters' typical covariance, keeps close to their pooled scatter W. A split takes v v'
from W, where v is the weighted gap between the two centres. If shape stayed as it was, the split
would look poor even where it is right, and in ten columns one cluster would never become two.
So shape becomes A shape A', where A = I - c v v' W^-1 is the map with A W A' = W - v v'.
"""

import math
from typing import Any

from partita.mixtures.families.linear_algebra import cholesky, solve_lower, solve_transposed
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import inplace

_RIDGE = 1e-3  # keeps W invertible


@inplace
def follow_scatter(
    g: Any, stats: Floats, clusters: Ints, left: Floats, right: Floats, sign: int
) -> float:
    """See `Likelihood.follow`. The old shape is kept in `root`."""
    d, shape, v, w, u = len(g.mean), g.shape, g.vectors[0], g.vectors[1], g.vectors[2]
    a, b = left[g.stats_at :], right[g.stats_at :]
    for r in range(d):
        v[r] = w[r] = (a[1 + r] / a[0] - b[1 + r] / b[0]) / math.sqrt(1 / a[0] + 1 / b[0])
    _root_of_pooled_scatter(g, stats, clusters)
    solve_lower(g.matrix, w, d)
    solve_transposed(g.matrix, w, d)
    share = stretch = trace = 0.0
    for r in range(d):
        u[r] = 0.0
        for j in range(d):
            u[r] += shape[max(r, j), min(r, j)] * w[j]
        share, stretch = share + v[r] * w[r], stretch + u[r] * w[r]
    determinant = math.sqrt(1 - sign * share)  # of A
    c = sign / (1 + determinant)
    for r in range(d):
        for j in range(r + 1):
            g.root[r * d + j] = shape[r, j]
            shape[r, j] += c * (c * stretch * v[r] * v[j] - v[r] * u[j] - u[r] * v[j])
        trace += shape[r, r] - g.root[r * d + r]
    return g.shape_dof * math.log(determinant) - g.shape_rate * trace / 2


@inplace
def restore_shape(g: Any) -> None:
    """Undo `follow_scatter`."""
    d = len(g.mean)
    for r in range(d):
        for j in range(r + 1):
            g.shape[r, j] = g.root[r * d + j]


@inplace
def _root_of_pooled_scatter(g: Any, stats: Floats, clusters: Ints) -> None:
    d = len(g.mean)
    for r in range(d):
        for j in range(r + 1):
            g.matrix[r, j] = _RIDGE * (j == r)
    for k in clusters:
        sums = stats[k][g.stats_at :]
        for r in range(d):
            products, centre = sums[1 + d + r * (r + 1) // 2 :], sums[1 + r] / sums[0]
            for j in range(r + 1):
                g.matrix[r, j] += products[j] - centre * sums[1 + j]
    cholesky(g.matrix, d)
