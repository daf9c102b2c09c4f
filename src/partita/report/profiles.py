"""What each cluster is like, laid out for a figure or a table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from partita.report.colours import PALETTE
from partita.report.text import shortened
from partita.runtime.arrays import Floats, Ints

MOST_DRAWN = 30  # quantities


@dataclass(frozen=True, eq=False)
class Profiles:
    """Means and shares as (quantity, cluster), with 95% intervals, or NaN where there are none.

    A quantity is a column's mean, or the share of one of its levels.
    """

    columns: np.ndarray
    levels: np.ndarray
    is_share: np.ndarray
    estimate: Floats
    low: Floats
    high: Floats
    sizes: Floats
    noun: str

    @classmethod
    def of_mixture(cls, profile: pd.DataFrame, n_clusters: int | None = None) -> "Profiles":
        """From a fitted mixture's `profile_`, for its first `n_clusters`."""
        quantities = profile[profile["cluster"] == 0][1:]
        estimate, low, high = (
            profile[name].to_numpy().reshape(-1, len(quantities) + 1)[:n_clusters].T
            for name in ("estimate", "low", "high")
        )
        columns, levels = quantities[["column", "level"]].to_numpy().T
        is_share = quantities["statistic"].to_numpy() == "share"
        return cls(
            columns, levels, is_share, estimate[1:], low[1:], high[1:], estimate[0], "cluster"
        )

    @classmethod
    def of_classes(cls, model: Any) -> "Profiles":
        """From a fitted `LatentClassModel`."""
        profiles = model.profiles_
        columns, levels = profiles.index.to_frame().to_numpy(object).T
        shares, unknown = profiles.to_numpy(), np.full(profiles.shape, np.nan)
        is_share = np.ones(len(shares), bool)
        return cls(columns, levels, is_share, shares, unknown, unknown, model.weights_, "class")

    @property
    def is_dotted(self) -> bool:
        """Whether the clusters are few enough for a dot of its own colour each."""
        return len(self.sizes) <= len(PALETTE)

    def name(self, quantity: int, width: int) -> str:
        """Its column and level, in about `width` characters."""
        level = f": {shortened(self.levels[quantity], width // 2)}" * int(self.is_share[quantity])
        return shortened(self.columns[quantity], width - len(level)) + level

    def most_telling(self, n: int) -> Ints:
        """The `n` quantities that differ most between clusters, in the table's order.

        One of two levels says all that the other does, so the first is passed over.
        """
        column = pd.factorize(self.columns)[0]
        first = np.diff(column, prepend=-1) != 0
        useful = np.flatnonzero(~(first & (np.bincount(column)[column] == 2)))
        return np.sort(useful[np.argsort(-self._chi_squared()[useful], kind="stable")[:n]])

    def _chi_squared(self) -> Floats:
        known = np.isfinite(self.estimate)
        sizes = self.sizes * known
        with np.errstate(all="ignore"):
            overall = np.nansum(sizes * self.estimate, axis=1) / sizes.sum(axis=1)
            binomial = (overall * (1 - overall))[:, None] / sizes
            variance = np.where(self.is_share[:, None], binomial, (self.high - self.low) ** 2 / 16)
            return np.nansum((self.estimate - overall[:, None]) ** 2 / variance, axis=1)


def formatted(numbers: Floats, is_share: bool) -> list[str]:
    """To one precision, which is enough to tell them apart."""
    finite = numbers[np.isfinite(numbers)]
    spec = ".0%"
    if not is_share and len(finite):
        size = np.ptp(finite) or np.abs(finite).max() / 10 or 1.0
        decimals = max(0, 1 - int(np.floor(np.log10(size / 2))))
        spec = f"z,.{decimals}f" if decimals < 9 and np.abs(finite).max() < 1e13 else ".4g"
    return [format(number, spec) if np.isfinite(number) else "" for number in numbers]


def height(profiles: Profiles) -> float:
    """The inches that their figure needs."""
    per_line = 0.15 + 0.05 * (len(profiles.sizes) if profiles.is_dotted else 2)
    return (0.5 if profiles.is_dotted else 0.9) + per_line * len(profiles.most_telling(MOST_DRAWN))
