"""Gaussian clusters with full covariance, on standardised columns.

    x ~ Normal(centre, covariance)
    covariance ~ inverse Wishart(dof, scale)
    centre ~ Normal(mean, covariance / mean_precision)

Where learned, mean ~ Normal(0, I), and scale = dof * shape, with a Wishart prior on shape. Then
shape is the clusters' typical covariance, and dof says how closely they share it.

Statistics: n, the sum of x, and the lower triangle of the sum of x x'. Parameters: a log constant,
the degrees of freedom of a Student t (0 for a normal), a vector c and a lower triangular U, such
that U x - c is standard. Missing cells are summed out of densities, and drawn for statistics.
"""

import math
from typing import NamedTuple

from numpy.random import Generator

from partita.mixtures.families.base import learn_scalars, load_columns, propose_scalar
from partita.mixtures.families.cuts import cut_in_two
from partita.mixtures.families.linear_algebra import (
    add_gram,
    cholesky,
    draw_wishart_root,
    solve_lower,
    solve_transposed,
)
from partita.mixtures.families.pooling import follow_scatter, restore_shape
from partita.runtime import elementary
from partita.runtime.arrays import Bools, Floats, Ints
from partita.runtime.kernels import compiled_methods, inplace

MEAN_PRECISION, DOF, LOG_DET_SCALE, N_SCALARS = range(4)
LOG_2_PI = math.log(2 * math.pi)


@compiled_methods
class FullGaussian(NamedTuple):
    """See `Likelihood`."""

    data: Floats
    missing: Bools  # a last column says whether any is; no rows if no cell is missing
    stats_at: int
    params_at: int
    hyper: Floats  # the scalars, then `mean` and `shape`
    priors: Floats
    mean: Floats
    shape: Floats  # or the scale itself, where that is fixed
    learns_mean: bool
    shape_dof: float  # of the prior on shape; 0 where the scale is fixed
    shape_rate: float  # that prior's inverse scale, as a multiple of I
    batch: Floats  # (column, item), then two rows of scratch
    matrix: Floats  # scratch, as are the next two
    vectors: Floats
    root: Floats

    def observe(self, stats: Floats, i: int, sign: float) -> None:
        x, sums = self.data[i], stats[self.stats_at :]
        d = len(x)
        sums[0] += sign
        for r in range(d):
            sums[1 + r] += sign * x[r]
            products = sums[1 + d + r * (r + 1) // 2 :]
            for c in range(r + 1):
                products[c] += sign * x[r] * x[c]

    def log_marginal(self, stats: Floats) -> float:
        n, d = stats[self.stats_at], len(self.mean)
        kappa, dof = self.hyper[MEAN_PRECISION], self.hyper[DOF]
        total = dof * self.hyper[LOG_DET_SCALE] - (dof + n) * _update(self, stats)
        total = (total + d * math.log(kappa / (kappa + n)) - n * d * math.log(math.pi)) / 2
        return total + _log_gamma(dof + n, d) - _log_gamma(dof, d)

    def draw_parameters(self, stats: Floats, params: Floats, rng: Generator) -> None:
        n, d, own = stats[self.stats_at], len(self.mean), params[self.params_at :]
        _update(self, stats)
        draw_wishart_root(self.matrix, self.hyper[DOF] + n, own[2 + d :], rng)
        _finish_parameters(self, own, 0.0)
        for r in range(d):
            own[2 + r] += rng.standard_normal() / math.sqrt(self.hyper[MEAN_PRECISION] + n)

    def set_predictive(self, stats: Floats, params: Floats) -> None:
        n, d, own = stats[self.stats_at], len(self.mean), params[self.params_at :]
        kappa, dof = self.hyper[MEAN_PRECISION] + n, self.hyper[DOF] + n - d + 1
        _update(self, stats)
        for r in range(d):
            row = own[2 + d + r * d :]
            for j in range(r + 1):
                row[j] = math.sqrt(dof * kappa / (kappa + 1)) if j == r else 0.0
            solve_transposed(self.matrix, row, r + 1)
        _finish_parameters(self, own, dof)

    def load_batch(self, items: Ints) -> None:
        load_columns(self.data, items, self.batch)

    def add_log_density(self, params: Floats, items: Ints, out: Floats) -> None:
        d, size, own = len(self.mean), len(items), params[self.params_at :]
        z, q = self.batch[d], self.batch[d + 1]
        for b in range(size):
            q[b] = 0.0
        for r in range(d):
            row = own[2 + d + r * d :]
            _add_squares(self.batch, row[: r + 1], own[2 + r], z[:size], q)
        constant, dof = own[0] + log_constant(own[1], d), own[1]
        if dof == 0:
            for b in range(size):
                z[b] = constant - q[b] / 2
        else:
            for b in range(size):
                z[b] = constant - (dof + d) / 2 * elementary.log(1 + q[b] * (1 / dof))
        if len(self.missing):
            for b in range(size):
                if self.is_incomplete(items[b]):
                    seen, square, log_det = _condition(self, own, items[b])
                    tail = (dof + seen) * math.log1p(square / dof) if dof else square
                    z[b] = own[0] + log_constant(dof, seen) - (log_det + tail) / 2
        for b in range(size):
            out[b] += z[b]

    def is_incomplete(self, i: int) -> bool:
        return len(self.missing) > 0 and self.missing[i, -1]

    def impute(self, params: Floats, i: int, rng: Generator) -> None:
        if not self.is_incomplete(i):
            return
        own, shift = params[self.params_at :], self.vectors[0]
        seen, square, _ = _condition(self, own, i)
        dof, d = own[1], len(self.mean)
        spread = 1.0
        if dof:
            spread = math.sqrt((dof + square) / (2 * rng.standard_gamma((dof + seen) / 2)))
        for m in range(d - seen):
            shift[m] = spread * rng.standard_normal() - shift[m]
        solve_transposed(self.matrix, shift, d - seen)
        m = 0
        for j in range(d):
            if self.missing[i, j]:
                self.data[i, j] = shift[m]
                m += 1

    def learn(self, stats: Floats, params: Floats, clusters: Ints, rng: Generator) -> None:
        if self.learns_mean:
            _draw_mean(self, params, clusters, rng)
        if self.shape_dof:
            if self.priors[DOF, 1]:
                _step_dof(self, params, clusters, rng)
            _draw_shape(self, params, clusters, rng)
        learn_scalars(self, stats, clusters, rng)

    def cut(self, i: int, j: int, items: Ints, sides: Floats) -> bool:
        cut_in_two(self.batch, self.data[i], self.data[j], len(items), sides)
        return True

    def is_pooled(self) -> bool:
        return self.shape_dof > 0

    def follow(
        self, stats: Floats, clusters: Ints, left: Floats, right: Floats, sign: int
    ) -> float:
        if not self.is_pooled():
            return 0.0
        change = follow_scatter(self, stats, clusters, left, right, sign)
        self.refresh()
        return change

    def turn_back(self) -> None:
        if self.is_pooled():
            restore_shape(self)
            self.refresh()

    def refresh(self) -> None:
        d, factor = len(self.mean), self.hyper[DOF] if self.shape_dof else 1.0
        for r in range(d):
            for c in range(r + 1):
                self.matrix[r, c] = factor * self.shape[r, c]
        self.hyper[LOG_DET_SCALE] = cholesky(self.matrix, d)


@inplace
def _update(g: FullGaussian, stats: Floats) -> float:
    """Put the posterior's mean in `vectors[0]` and its scale's root in `matrix`; give log det."""
    sums, d, centre, mean = stats[g.stats_at :], len(g.mean), g.vectors[0], g.mean
    kappa, factor = g.hyper[MEAN_PRECISION], g.hyper[DOF] if g.shape_dof else 1.0
    for r in range(d):
        centre[r] = (kappa * mean[r] + sums[1 + r]) / (kappa + sums[0])
        products = sums[1 + d + r * (r + 1) // 2 :]
        for c in range(r + 1):
            shift = kappa * mean[r] * mean[c] - (kappa + sums[0]) * centre[r] * centre[c]
            g.matrix[r, c] = factor * g.shape[r, c] + (products[c] + shift)
    return cholesky(g.matrix, d)


@inplace
def _finish_parameters(g: FullGaussian, own: Floats, dof: float) -> None:
    """With U in place, centre the density on `vectors[0]`."""
    d = len(g.mean)
    own[0], own[1] = 0.0, dof
    for r in range(d):
        row = own[2 + d + r * d :]
        own[0] += math.log(row[r])
        own[2 + r] = 0.0
        for j in range(r + 1):
            own[2 + r] += row[j] * g.vectors[0, j]


@inplace
def log_constant(dof: float, d: int) -> float:
    """The log density at the centre of a standard t, or normal (dof 0), in d dimensions."""
    if dof == 0:
        return -d * LOG_2_PI / 2
    return math.lgamma((dof + d) / 2) - math.lgamma(dof / 2) - d * math.log(dof * math.pi) / 2


@inplace
def _add_squares(batch: Floats, row: Floats, c: float, z: Floats, q: Floats) -> None:
    """q += (row . x - c)^2 for each item, taking the columns two at a time."""
    last = len(row) - 1
    for b in range(len(z)):
        z[b] = -c
    for j in range(0, last - 1, 2):
        u, v, x, y = row[j], row[j + 1], batch[j], batch[j + 1]
        for b in range(len(z)):
            z[b] += u * x[b] + v * y[b]
    u, v = row[last], row[last - 1] if last % 2 else 0.0
    x, y = batch[last], batch[max(last - 1, 0)]
    for b in range(len(z)):
        q[b] += (z[b] + u * x[b] + v * y[b]) ** 2


@inplace
def _condition(g: FullGaussian, own: Floats, i: int) -> tuple[int, float, float]:
    """Item i's number of observed cells, their squared distance, and the log det of the rest.

    With A the columns of U for the missing cells and z = U x - c with those cells at 0, it leaves
    L, the root of A'A, in `matrix` and L^-1 A'z in `vectors[0]`.
    """
    d, missing, pull, z = len(g.mean), g.missing[i], g.vectors[0], g.vectors[1]
    root = own[2 + d :]
    square, m = 0.0, 0
    for r in range(d):
        z[r] = -own[2 + r]
        for j in range(r + 1):
            z[r] += 0.0 if missing[j] else root[r * d + j] * g.data[i, j]
        square += z[r] ** 2
    for j in range(d):
        if missing[j]:
            pull[m], other = 0.0, 0
            for r in range(j, d):
                pull[m] += root[r * d + j] * z[r]
            for c in range(j + 1):
                if missing[c]:
                    g.matrix[m, other] = 0.0
                    for r in range(j, d):
                        g.matrix[m, other] += root[r * d + j] * root[r * d + c]
                    other += 1
            m += 1
    log_det = cholesky(g.matrix, m)
    solve_lower(g.matrix, pull, m)
    for j in range(m):
        square -= pull[j] ** 2
    return d - m, max(square, 0.0), log_det


@inplace
def _sum_precisions(
    g: FullGaussian, params: Floats, clusters: Ints, ridge: float, weight: float
) -> float:
    """Put the root of `ridge` I + `weight` (the summed precisions) in `matrix`; give log det."""
    d = len(g.mean)
    for r in range(d):
        for c in range(r + 1):
            g.matrix[r, c] = ridge if c == r else 0.0
    for k in clusters:
        add_gram(g.matrix, params[k][g.params_at + 2 + d :], weight)
    return cholesky(g.matrix, d)


@inplace
def _draw_mean(g: FullGaussian, params: Floats, clusters: Ints, rng: Generator) -> None:
    d, kappa, mean = len(g.mean), g.hyper[MEAN_PRECISION], g.mean
    _sum_precisions(g, params, clusters, 1.0, kappa)
    for j in range(d):
        mean[j] = 0.0
        for k in clusters:
            own = params[k][g.params_at :]
            for r in range(j, d):
                mean[j] += kappa * own[2 + d + r * d + j] * own[2 + r]
    solve_lower(g.matrix, mean, d)
    for j in range(d):
        mean[j] += rng.standard_normal()
    solve_transposed(g.matrix, mean, d)


@inplace
def _step_dof(g: FullGaussian, params: Floats, clusters: Ints, rng: Generator) -> None:
    """A Metropolis step given the covariances, with shape summed out: shape would pin dof down."""
    log_precisions = 0.0
    for k in clusters:
        log_precisions += 2 * params[k, g.params_at]
    proposed, needed = propose_scalar(g.priors[DOF], g.hyper[DOF], rng)
    for dof, sign in ((proposed, 1), (g.hyper[DOF], -1)):
        log_det = _sum_precisions(g, params, clusters, g.shape_rate, dof)
        evidence = dof_evidence(
            dof, g.shape_dof, len(clusters), len(g.mean), log_precisions, log_det
        )
        needed -= sign * evidence
    if needed < 0:
        g.hyper[DOF] = proposed


@inplace
def dof_evidence(
    dof: float, shape_dof: float, n_clusters: int, d: int, log_precisions: float, log_det: float
) -> float:
    """log p(covariances | dof) up to a constant, from their precisions' summed log determinants.

    `log_det` is that of the prior's inverse scale for shape, plus dof times the summed precisions.
    """
    pooled = shape_dof + n_clusters * dof
    gammas = _log_gamma(pooled, d) - n_clusters * _log_gamma(dof, d)
    return gammas + (dof * (n_clusters * d * math.log(dof) + log_precisions) - pooled * log_det) / 2


@inplace
def _log_gamma(dof: float, d: int) -> float:
    """The multivariate log gamma function of dof / 2, less its constant."""
    total = 0.0
    for j in range(d):
        total += math.lgamma((dof - j) / 2)
    return total


@inplace
def _draw_shape(g: FullGaussian, params: Floats, clusters: Ints, rng: Generator) -> None:
    _sum_precisions(g, params, clusters, g.shape_rate, g.hyper[DOF])
    draw_wishart_root(g.matrix, g.shape_dof + len(clusters) * g.hyper[DOF], g.root, rng)
    for r in range(len(g.mean)):
        for c in range(r + 1):
            g.shape[r, c] = 0.0
    add_gram(g.shape, g.root, 1.0)
