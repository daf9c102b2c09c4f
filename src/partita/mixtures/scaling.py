"""The scale on which a Gaussian sees its columns: a power, tamed outliers, and standard units."""

from dataclasses import dataclass

import numpy as np

from partita.runtime.arrays import Floats

POWERS = (1.0, 0.5, 0.0)
POWER_NAMES = {0.5: "square root", 0.0: "log"}


@dataclass(frozen=True, eq=False)
class Scaling:
    """A smooth, increasing map of the whole real line for each column."""

    power: Floats  # of a Box-Cox transform, which goes on as a straight line below `floor`
    floor: Floats
    centre: Floats
    spread: Floats
    low: Floats  # in standard units; values beyond these are drawn in logarithmically
    high: Floats

    def apply(self, values: Floats) -> Floats:
        """The values as the model sees them."""
        standard, beyond = self._standard(values)
        return np.where(
            beyond == 0, standard, standard.clip(self.low, self.high) + np.arcsinh(beyond)
        )

    def log_slopes(self, values: Floats) -> Floats:
        """The log of the map's derivative at each cell."""
        slopes = (self.power - 1) * np.log(np.maximum(values / self.floor, 1)) - np.log(self.spread)
        return slopes - np.log(np.hypot(1, self._standard(values)[1]))

    def _standard(self, values: Floats) -> tuple[Floats, Floats]:
        standard = (box_cox(values, self.power, self.floor) - self.centre) / self.spread
        return standard, standard - standard.clip(self.low, self.high)


def fit_scaling(
    values: Floats, power: Floats, floor: Floats, *, tame: bool, common_spread: bool
) -> Scaling:
    """The scaling with these powers. `tame` keeps a wild value from setting a column's units."""
    floor = np.where(power == 1, 1.0, floor)
    by_column = np.ascontiguousarray(box_cox(values, power, floor).T)
    low, high = np.array([_fences(column) if tame else (-np.inf, np.inf) for column in by_column]).T
    by_column = by_column.clip(low[:, None], high[:, None])
    centre = np.nanmean(by_column, axis=1)
    by_column -= centre[:, None]
    extent = np.nanmax(np.abs(by_column), axis=1)  # squares of 1e200 would overflow
    extent[extent == 0] = 1.0
    spread = extent * np.nanstd(by_column / extent[:, None], axis=1)
    if common_spread:
        spread[:] = np.hypot.reduce(spread) / np.sqrt(len(spread))
    spread[spread == 0] = 1.0
    return Scaling(power, floor, centre, spread, (low - centre) / spread, (high - centre) / spread)


def box_cox(values: Floats, power: Floats, floor: Floats) -> Floats:
    """Each column to its power, scaled to have slope 1 at its floor and below."""
    result = values.copy() if (power != 1).any() else values
    for j in np.flatnonzero(power != 1):
        logs = np.log(np.maximum(values[:, j] / floor[j], 1))
        curve = np.expm1(power[j] * logs) / power[j] if power[j] else logs
        result[:, j] = np.minimum(values[:, j], floor[j]) + floor[j] * curve
    return result


def _fences(column: Floats) -> tuple[float, float]:
    """Twice the width of the column's bulk beyond either end of it."""
    values = column[~np.isnan(column)]
    if len(values) < 10:
        return -np.inf, np.inf
    trim = 1 + len(values) // 200
    low, high = np.partition(values, [trim, -1 - trim])[[trim, -1 - trim]]
    width = 2 * (high - low) or np.inf
    return low - width, high + width
