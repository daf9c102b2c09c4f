"""Categories, independent within a cluster.

    x_j ~ Categorical(p_j),    p_j ~ Dirichlet(concentration * base_j)

Statistics: the count of each level. Parameters: its log probability. Each column's levels are
preceded by one for a missing cell, whose log probability is 0 and whose count is not used.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from partita.mixtures.families.base import (
    Columns,
    Family,
    Integrated,
    Place,
    Scalar,
    Widths,
    learn_scalars,
    scalar_priors,
)
from partita.runtime.arrays import Floats, Ints
from partita.runtime.errors import check_between
from partita.runtime.kernels import compiled_methods, inplace, unsigned, with_methods_of


@dataclass(frozen=True)
class Categorical(Family):
    """Categories: each cluster has its own probability for each level of each column.

    Parameters
    ----------
    concentration
        A column's probabilities ~ Dirichlet(concentration, ..., concentration). By default the
        prior is centred on the column's overall shares instead, and its strength is learned.

    Examples
    --------
    >>> import partita
    >>> table = {"colour": ["red", "red", "blue"], "size": ["S", "S", "L"]}
    >>> partita.sample(table, partita.Categorical(0.5), n_draws=10, random_state=0).n_items
    3
    """

    concentration: float | None = None

    role = "category"

    def __post_init__(self) -> None:
        if self.concentration is not None:
            check_between("concentration", self.concentration, 0)

    def widths(self, columns: Columns) -> Widths:
        n_cells = int(level_starts(columns)[-1])
        return Widths(n_cells, n_cells, 1 + n_cells, 100 * n_cells, 4 * len(columns.n_levels))

    def bind(self, columns: Columns, place: Place) -> Any:
        starts, base = level_starts(columns), place.hyper[1:]
        base[:] = 1.0
        if self.concentration is None:
            for j, codes in enumerate(columns.values.T):
                counts = np.bincount(codes + 1, minlength=columns.n_levels[j] + 1)[1:] + 1.0
                base[starts[j] + 1 : starts[j + 1]] = counts / counts.mean()
        # Beyond this span, clusters would differ too little to tell apart.
        priors = scalar_priors(place.hyper, (self.concentration, Scalar(0.0, 1.0, span=3.0)))
        return _Categorical(
            columns.values, starts, place.stats, place.params, place.hyper, priors, base
        )


def level_starts(columns: Columns) -> Ints:
    """Where each column's cells begin among the statistics, and where the last one's end."""
    return np.concatenate([[0], (columns.n_levels + 1).cumsum()])


class Levels(Integrated):
    """Methods for a likelihood with the statistics and parameters above."""

    def observe(self: Any, stats: Floats, i: int, sign: float) -> None:
        for j in range(self.codes.shape[1]):
            stats[unsigned(self.stats_at + self.starts[j] + 1 + self.codes[i, j])] += sign

    def load_batch(self: Any, items: Ints) -> None:
        pass

    def add_log_density(self: Any, params: Floats, items: Ints, out: Floats) -> None:
        for j in range(self.codes.shape[1]):
            first = self.params_at + self.starts[j] + 1
            for b in range(len(items)):
                out[b] += params[unsigned(first + self.codes[items[b], j])]


@compiled_methods
@with_methods_of(Levels)
class _Categorical(NamedTuple):
    codes: Ints
    starts: Ints
    stats_at: int
    params_at: int
    hyper: Floats  # the concentration, then `base`
    priors: Floats
    base: Floats

    def log_marginal(self, stats: Floats) -> float:
        total = 0.0
        for j in range(len(self.starts) - 1):
            before = n = 0.0
            for level in range(self.starts[j] + 1, self.starts[j + 1]):
                prior, count = self.hyper[0] * self.base[level], stats[self.stats_at + level]
                before, n = before + prior, n + count
                if count:
                    total += math.lgamma(prior + count) - math.lgamma(prior)
            total -= math.lgamma(before + n) - math.lgamma(before)
        return total

    def draw_parameters(self, stats: Floats, params: Floats, rng: Generator) -> None:
        for level in range(len(self.base)):
            shape = self.hyper[0] * self.base[level] + stats[self.stats_at + level]
            params[self.params_at + level] = rng.standard_gamma(shape) + 1e-300
        to_log_shares(self.starts, params[self.params_at :])

    def set_predictive(self, stats: Floats, params: Floats) -> None:
        for level in range(len(self.base)):
            shape = self.hyper[0] * self.base[level] + stats[self.stats_at + level]
            params[self.params_at + level] = shape
        to_log_shares(self.starts, params[self.params_at :])

    def learn(self, stats: Floats, params: Floats, clusters: Ints, rng: Generator) -> None:
        learn_scalars(self, stats, clusters, rng)

    def refresh(self) -> None:
        pass


@inplace
def to_log_shares(starts: Ints, weights: Floats) -> None:
    """Turn each column's weights into parameters."""
    for j in range(len(starts) - 1):
        total = weights[starts[j]] = 0.0
        for level in range(starts[j] + 1, starts[j + 1]):
            total += weights[level]
        for level in range(starts[j] + 1, starts[j + 1]):
            weights[level] = math.log(weights[level] / total)
