"""Gaussian clusters whose columns are independent: each with its own variance, or all with one.

    x_j ~ Normal(centre_j, variance_j)
    variance_j ~ inverse gamma(dof / 2, scale_j / 2)
    centre_j ~ Normal(mean_j, variance_j / mean_precision)

Columns come in groups of `group` that share a variance: 1, or all of them. Hyperparameters are
learned as in `full_gaussian`. Statistics, for each column: the observed cells' count, sum and sum
of squares. Parameters, for each column: centre, precision, and the degrees of freedom of a Student
t (0 for a normal). Missing cells are summed out.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from partita.mixtures.families.base import Integrated, learn_scalars, load_columns, propose_scalar
from partita.mixtures.families.full_gaussian import DOF, MEAN_PRECISION, dof_evidence, log_constant
from partita.runtime import elementary
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import compiled_methods, inplace, with_methods_of


@compiled_methods
@with_methods_of(Integrated)
class DiagonalGaussian(NamedTuple):
    """See `Likelihood`, and `FullGaussian` for the fields."""

    data: Floats
    group: int
    stats_at: int
    params_at: int
    hyper: Floats
    priors: Floats
    mean: Floats
    shape: Floats  # one for each group
    learns_mean: bool
    shape_dof: float
    shape_rate: float
    batch: Floats

    def observe(self, stats: Floats, i: int, sign: float) -> None:
        x, d = self.data[i], len(self.mean)
        counts = stats[self.stats_at :]
        sums, squares = counts[d:], counts[2 * d :]
        for j in range(d):
            weight, value = (0.0, 0.0) if np.isnan(x[j]) else (sign, x[j])
            counts[j] += weight
            sums[j] += weight * value
            squares[j] += weight * value * value

    def log_marginal(self, stats: Floats) -> float:
        kappa, dof = self.hyper[MEAN_PRECISION], self.hyper[DOF]
        total, last_n, gammas = 0.0, 0.0, 0.0
        for g in range(len(self.shape)):
            n, prior_scale, scale = _update(self, stats, g)
            if n != last_n:
                last_n, gammas = n, math.lgamma((dof + n) / 2) - math.lgamma(dof / 2)
            logs = dof * elementary.log(prior_scale / scale) - n * elementary.log(math.pi * scale)
            total += gammas + logs / 2
        counts = stats[self.stats_at :]
        for j in range(len(self.mean)):
            total += elementary.log(kappa / (kappa + counts[j])) / 2
        return total

    def draw_parameters(self, stats: Floats, params: Floats, rng: Generator) -> None:
        d, own = len(self.mean), params[self.params_at :]
        for g in range(len(self.shape)):
            n, _, scale = _update(self, stats, g)
            precision = (2 * rng.standard_gamma((self.hyper[DOF] + n) / 2) + 1e-200) / scale
            for j in range(g * self.group, (g + 1) * self.group):
                centre, kappa = _centre(self, stats, j)
                own[j] = centre + rng.standard_normal() / math.sqrt(kappa * precision)
                own[d + j], own[2 * d + j] = precision, 0.0

    def set_predictive(self, stats: Floats, params: Floats) -> None:
        d, own = len(self.mean), params[self.params_at :]
        for g in range(len(self.shape)):
            n, _, scale = _update(self, stats, g)
            dof = self.hyper[DOF] + n
            for j in range(g * self.group, (g + 1) * self.group):
                own[j], kappa = _centre(self, stats, j)
                own[d + j], own[2 * d + j] = dof * kappa / ((kappa + 1) * scale), dof

    def load_batch(self, items: Ints) -> None:
        load_columns(self.data, items, self.batch)

    def add_log_density(self, params: Floats, items: Ints, out: Floats) -> None:
        d, size, own = len(self.mean), len(items), params[self.params_at :]
        q, seen = self.batch[d], self.batch[d + 1]
        last_dof = last_seen = constant = -1.0
        for g in range(len(self.shape)):
            dof = own[2 * d + g * self.group]
            for b in range(size):
                q[b] = seen[b] = 0.0
            for j in range(g * self.group, (g + 1) * self.group):
                x, centre, precision = self.batch[j], own[j], own[d + j]
                half_log = elementary.log(precision / (2 * math.pi)) / 2
                for b in range(size):
                    observed = not np.isnan(x[b])
                    square = precision * (x[b] - centre) ** 2 if observed else 0.0
                    q[b] += square
                    seen[b] += observed
                    out[b] += (half_log if observed else 0.0) - (0.0 if dof else square / 2)
            if dof:
                for b in range(size):
                    q[b] = (dof + seen[b]) / 2 * elementary.log(1 + q[b] * (1 / dof))
                for b in range(size):
                    if seen[b] != last_seen or dof != last_dof:
                        last_dof, last_seen = dof, seen[b]
                        constant = log_constant(dof, int(seen[b])) - log_constant(0.0, int(seen[b]))
                    out[b] += constant - q[b]

    def learn(self, stats: Floats, params: Floats, clusters: Ints, rng: Generator) -> None:
        if self.shape_dof and self.priors[DOF, 1]:
            _step_dof(self, params, clusters, rng)
        d, kappa, dof = len(self.mean), self.hyper[MEAN_PRECISION], self.hyper[DOF]
        for j in range(d):
            precisions = pull = 0.0
            for k in clusters:
                precisions += params[k, self.params_at + d + j]
                pull += params[k, self.params_at + d + j] * params[k, self.params_at + j]
            if self.learns_mean:
                precision = 1 + kappa * precisions
                noise = rng.standard_normal() / math.sqrt(precision)
                self.mean[j] = kappa * pull / precision + noise
            if self.shape_dof and j % self.group == 0:
                gamma = rng.standard_gamma((self.shape_dof + len(clusters) * dof) / 2)
                self.shape[j // self.group] = 2 * gamma / (self.shape_rate + dof * precisions)
        learn_scalars(self, stats, clusters, rng)

    def refresh(self) -> None:
        pass


@inplace
def _step_dof(g: DiagonalGaussian, params: Floats, clusters: Ints, rng: Generator) -> None:
    """As in `full_gaussian`. Groups are alike, so their evidence is that of their average."""
    d, n_groups = len(g.mean), len(g.shape)
    proposed, needed = propose_scalar(g.priors[DOF], g.hyper[DOF], rng)
    for dof, sign in ((proposed, 1), (g.hyper[DOF], -1)):
        logs = log_det = 0.0
        for j in range(0, d, g.group):
            precisions = 0.0
            for k in clusters:
                precisions += params[k, g.params_at + d + j]
                logs += elementary.log(params[k, g.params_at + d + j]) / n_groups
            log_det += elementary.log(g.shape_rate + dof * precisions) / n_groups
        needed -= sign * n_groups * dof_evidence(dof, g.shape_dof, len(clusters), 1, logs, log_det)
    if needed < 0:
        g.hyper[DOF] = proposed


@inplace
def _centre(g: DiagonalGaussian, stats: Floats, j: int) -> tuple[float, float]:
    """The posterior's mean and mean precision for column j."""
    kappa, sums = g.hyper[MEAN_PRECISION], stats[g.stats_at :]
    return (kappa * g.mean[j] + sums[len(g.mean) + j]) / (kappa + sums[j]), kappa + sums[j]


@inplace
def _update(g: DiagonalGaussian, stats: Floats, group: int) -> tuple[float, float, float]:
    """A group's number of observed cells, and its scale under the prior and the posterior."""
    sums, n, scatter = stats[g.stats_at :], 0.0, 0.0
    for j in range(group * g.group, (group + 1) * g.group):
        centre, kappa = _centre(g, stats, j)
        n += sums[j]
        shift = g.hyper[MEAN_PRECISION] * g.mean[j] ** 2 - kappa * centre**2
        scatter += sums[2 * len(g.mean) + j] + shift
    prior_scale = g.shape[group] * (g.hyper[DOF] if g.shape_dof else 1.0)
    return n, prior_scale, prior_scale + max(scatter, 0.0)
