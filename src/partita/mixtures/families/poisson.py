"""Counts, independent within a cluster.

    x_j ~ Poisson(intensity_j),    intensity_j ~ Gamma(shape, rate_j)

Statistics, for each column: the observed cells' number and sum. Parameters, for each column: the
intensity and 0; or the posterior's shape and rate, for the negative binomial predictive.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from partita.mixtures.families.base import (
    BATCH,
    Columns,
    Family,
    Integrated,
    Place,
    Scalar,
    Widths,
    learn_scalars,
    load_columns,
    scalar_priors,
)
from partita.runtime.arrays import Floats, Ints
from partita.runtime.errors import check_between
from partita.runtime.kernels import compiled_methods, with_methods_of


@dataclass(frozen=True)
class Poisson(Family):
    """Counts: each cluster has its own intensity for each column, from Gamma(`shape`, `rate`).

    By default the shape is learned, and each column's rate centres the prior on its overall mean.

    >>> import partita
    >>> table = {"visits": [0, 1, 0, 14, 17]}
    >>> partita.sample(table, partita.Poisson(), n_draws=10, random_state=0).n_items
    5
    """

    shape: float | None = None
    rate: float | None = None

    role = "count"

    def __post_init__(self) -> None:
        for name in ("shape", "rate"):
            if getattr(self, name) is not None:
                check_between(name, getattr(self, name), 0)

    def widths(self, columns: Columns) -> Widths:
        d = columns.values.shape[1]
        return Widths(2 * d, 2 * d, 1 + 2 * d, 200 * d, 20 * d)

    def bind(self, columns: Columns, place: Place) -> Any:
        from scipy.special import gammaln

        data, hyper = columns.values, place.hyper
        d = data.shape[1]
        # Beyond this span, clusters would differ too little to tell apart.
        priors = scalar_priors(hyper, (self.shape, Scalar(0.5, 1.0, span=10.0)))
        means, rates = hyper[1 : 1 + d], hyper[1 + d :]
        if self.rate is None:
            means[:] = (np.nansum(data, axis=0) + 0.5) / (np.isfinite(data).sum(axis=0) + 0.5)
        rates[:] = hyper[0] / means if self.rate is None else self.rate
        log_factorials = np.nansum(gammaln(data + 1), axis=1)
        batch = np.zeros((d, BATCH))
        return _Poisson(
            data, log_factorials, place.stats, place.params, hyper, priors, means, rates, batch
        )


@compiled_methods
@with_methods_of(Integrated)
class _Poisson(NamedTuple):
    data: Floats
    log_factorials: Floats
    stats_at: int
    params_at: int
    hyper: Floats  # the shape, then `means` and `rates`
    priors: Floats
    means: Floats  # 0 where the rate is fixed
    rates: Floats
    batch: Floats

    def observe(self, stats: Floats, i: int, sign: float) -> None:
        for j in range(len(self.rates)):
            if not np.isnan(self.data[i, j]):
                stats[self.stats_at + 2 * j] += sign
                stats[self.stats_at + 2 * j + 1] += sign * self.data[i, j]

    def posterior_gamma(self, stats: Floats, j: int) -> tuple[float, float]:
        own = stats[self.stats_at + 2 * j :]
        return self.hyper[0] + own[1], self.rates[j] + own[0]

    def log_marginal(self, stats: Floats) -> float:
        total = 0.0
        for j in range(len(self.rates)):
            shape, rate = self.posterior_gamma(stats, j)
            total += math.lgamma(shape) - shape * math.log(rate)
            total -= math.lgamma(self.hyper[0]) - self.hyper[0] * math.log(self.rates[j])
        return total

    def draw_parameters(self, stats: Floats, params: Floats, rng: Generator) -> None:
        for j in range(len(self.rates)):
            shape, rate = self.posterior_gamma(stats, j)
            own = params[self.params_at + 2 * j :]
            own[0], own[1] = rng.standard_gamma(shape) / rate + 1e-300, 0.0

    def set_predictive(self, stats: Floats, params: Floats) -> None:
        for j in range(len(self.rates)):
            own = params[self.params_at + 2 * j :]
            own[0], own[1] = self.posterior_gamma(stats, j)

    def load_batch(self, items: Ints) -> None:
        load_columns(self.data, items, self.batch)

    def add_log_density(self, params: Floats, items: Ints, out: Floats) -> None:
        for b in range(len(items)):
            out[b] -= self.log_factorials[items[b]]
        for j in range(len(self.rates)):
            x = self.batch[j]
            first, rate = params[self.params_at + 2 * j], params[self.params_at + 2 * j + 1]
            if rate == 0:
                slope = math.log(first)
                for b in range(len(items)):
                    out[b] += 0.0 if np.isnan(x[b]) else x[b] * slope - first
            else:
                slope = -math.log1p(rate)
                constant = -first * math.log1p(1 / rate) - math.lgamma(first)
                for b in range(len(items)):
                    if not np.isnan(x[b]):
                        out[b] += math.lgamma(first + x[b]) + x[b] * slope + constant

    def learn(self, stats: Floats, params: Floats, clusters: Ints, rng: Generator) -> None:
        learn_scalars(self, stats, clusters, rng)

    def refresh(self) -> None:
        for j in range(len(self.rates)):
            if self.means[j]:
                self.rates[j] = self.hyper[0] / self.means[j]
