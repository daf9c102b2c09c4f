"""Small triangular matrices, in place. Only lower triangles are read or written."""

import math

from numpy.random import Generator

from partita.runtime.arrays import Floats
from partita.runtime.kernels import inplace


@inplace
def cholesky(a: Floats, d: int) -> float:
    """Replace the leading d x d of a symmetric matrix by L, with L L' = a. Returns log det a."""
    log_det, product = 0.0, 1.0
    for r in range(d):
        for c in range(r + 1):
            rest = a[r, c]
            for j in range(c):
                rest -= a[r, j] * a[c, j]
            if c < r:
                a[r, c] = rest / a[c, c]
            else:
                rest = max(rest, 1e-15 * abs(a[r, r]) + 1e-100)  # rounding can leave it negative
                a[r, r] = math.sqrt(rest)
                product *= rest
        if not 1e-100 < product < 1e100:
            log_det, product = log_det + math.log(product), 1.0
    return log_det + math.log(product)


@inplace
def solve_lower(lower: Floats, x: Floats, d: int) -> None:
    """Replace x by the solution y of L y = x."""
    for r in range(d):
        for j in range(r):
            x[r] -= lower[r, j] * x[j]
        x[r] /= lower[r, r]


@inplace
def solve_transposed(lower: Floats, x: Floats, d: int) -> None:
    """Replace x by the solution y of L' y = x."""
    for r in range(d - 1, -1, -1):
        x[r] /= lower[r, r]
        for j in range(r):
            x[j] -= lower[r, j] * x[r]


@inplace
def draw_wishart_root(lower: Floats, dof: float, root: Floats, rng: Generator) -> None:
    """Fill the flat matrix `root` with a lower triangular U, where U'U ~ Wishart(dof, (L L')^-1).

    U = B L^-1, with B from Bartlett's decomposition.
    """
    d = len(lower)
    for r in range(d):
        row = root[r * d :]
        for j in range(r):
            row[j] = rng.standard_normal()
        row[r] = math.sqrt(2 * rng.standard_gamma((dof - d + 1 + r) / 2) + 1e-300)
        solve_transposed(lower, row, r + 1)


@inplace
def add_gram(total: Floats, root: Floats, weight: float) -> None:
    """Add `weight` U'U, for U the flat lower triangular matrix `root`."""
    d = len(total)
    for r in range(d):
        for a in range(r + 1):
            for b in range(a + 1):
                total[a, b] += weight * root[r * d + a] * root[r * d + b]
