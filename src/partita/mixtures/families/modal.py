"""Categories with one mode and one error rate for each cluster and column.

A column with m levels takes its mode with probability 1 - e, and each other level with e / (m - 1).
The mode is uniform, and e has the prior of `evidence.error_rate`. Statistics and parameters are
those of `categorical`.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from partita.evidence.error_rate import log_error_integral
from partita.mixtures.families.base import Columns, Family, Place, Widths
from partita.mixtures.families.categorical import Levels, level_starts, to_log_shares
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import compiled_methods, inplace, with_methods_of


@dataclass(frozen=True)
class Modal(Family):
    """Categories: each cluster has a usual level of each column, and a rate of straying from it.

    The modal modality model (Celeux and Govaert 1991), with the priors of `modal_evidence`. The
    mode is summed out exactly, so that it is paid for (Vandewalle 2010).

    >>> import partita
    >>> table = {"colour": ["red", "red", "blue"], "size": ["S", "S", "L"]}
    >>> partita.sample(table, partita.Modal(), n_draws=10, random_state=0).n_items
    3
    """

    role = "category"

    def widths(self, columns: Columns) -> Widths:
        n_cells = int(level_starts(columns)[-1])
        return Widths(n_cells, n_cells, 0, 1000 * n_cells, 4 * len(columns.n_levels))

    def bind(self, columns: Columns, place: Place) -> Any:
        scratch = np.zeros(columns.n_levels.max())
        return _Modal(columns.values, level_starts(columns), place.stats, place.params, scratch)


@compiled_methods
@with_methods_of(Levels)
class _Modal(NamedTuple):
    codes: Ints
    starts: Ints
    stats_at: int
    params_at: int
    modes: Floats  # scratch: the posterior of one column's mode

    def log_marginal(self, stats: Floats) -> float:
        total, own = 0.0, stats[self.stats_at :]
        for j in range(len(self.starts) - 1):
            total += _weigh_modes(own[self.starts[j] + 1 : self.starts[j + 1]], self.modes)[1]
        return total

    def draw_parameters(self, stats: Floats, params: Floats, rng: Generator) -> None:
        for j in range(len(self.starts) - 1):
            first, m = self.starts[j] + 1, self.starts[j + 1] - self.starts[j] - 1
            counts = stats[self.stats_at + first : self.stats_at + first + m]
            n = _weigh_modes(counts, self.modes)[0]
            mode, u = 0, rng.random() - self.modes[0]
            while u > 0 and mode < m - 1:
                mode += 1
                u -= self.modes[mode]
            e = _draw_error_rate(n - counts[mode], n, 1 - 1 / m, rng) if m > 1 else 0.0
            for level in range(m):
                params[self.params_at + first + level] = 1 - e if level == mode else e / (m - 1)
        to_log_shares(self.starts, params[self.params_at :])

    def set_predictive(self, stats: Floats, params: Floats) -> None:
        for j in range(len(self.starts) - 1):
            first, m = self.starts[j] + 1, self.starts[j + 1] - self.starts[j] - 1
            counts = stats[self.stats_at + first : self.stats_at + first + m]
            shares = params[self.params_at + first : self.params_at + first + m]
            n, strays = _weigh_modes(counts, self.modes)[0], 0.0
            for mode in range(m):
                wrong = n - counts[mode]
                stray = math.exp(
                    _log_likelihood(wrong + 1, n + 1, m) - _log_likelihood(wrong, n, m)
                )
                shares[mode] = self.modes[mode] * (1 - m * stray)
                strays += self.modes[mode] * stray
            for level in range(m):
                shares[level] += strays
        to_log_shares(self.starts, params[self.params_at :])

    def learn(self, stats: Floats, params: Floats, clusters: Ints, rng: Generator) -> None:
        pass


@inplace
def _log_likelihood(mismatches: float, n: float, m: int) -> float:
    """Of one column's cells given its mode."""
    if m == 1:
        return 0.0
    return log_error_integral(mismatches, n, 1 - 1 / m) - mismatches * math.log(m - 1)


@inplace
def _weigh_modes(counts: Floats, modes: Floats) -> tuple[float, float]:
    """Fill in the mode's posterior. Returns the number of cells and their log marginal."""
    m, n, peak, total = len(counts), 0.0, -np.inf, 0.0
    for count in counts:
        n += count
    for mode in range(m):
        modes[mode] = _log_likelihood(n - counts[mode], n, m)
        peak = max(peak, modes[mode])
    for mode in range(m):
        modes[mode] = math.exp(modes[mode] - peak)
        total += modes[mode]
    for mode in range(m):
        modes[mode] /= total
    return n, peak + math.log(total / m)


@inplace
def _draw_error_rate(mismatches: float, n: float, bound: float, rng: Generator) -> float:
    """From a cut Beta: by rejection or, where little of it is below the bound, by inversion."""
    for _ in range(8):
        wrong = rng.standard_gamma(mismatches + 0.5) + 1e-300
        e = wrong / (wrong + rng.standard_gamma(n - mismatches + 0.5))
        if e <= bound:
            return e
    target = _log_mass_below(bound, mismatches, n) + math.log(rng.random() + 1e-300)
    low, high = 0.0, bound
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (
            (middle, high) if _log_mass_below(middle, mismatches, n) < target else (low, middle)
        )
    return high


@inplace
def _log_mass_below(e: float, mismatches: float, n: float) -> float:
    return log_error_integral(mismatches, n, e) + math.log(math.asin(math.sqrt(e)))
