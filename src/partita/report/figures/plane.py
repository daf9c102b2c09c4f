"""Choose the two directions in which to look at a table's clusters."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from partita.runtime.arrays import Floats, Ints
from partita.tables.table import Table

_MOST_LEVELS = 8  # of a category, as indicators
_MOST_FEATURES = 40
_WORTH_BLENDING = 0.03  # the gain in rows placed rightly that is worth axes with no units


@dataclass(frozen=True, eq=False)
class Direction:
    """A coordinate for each row, NaN where it is missing. For a category it is a level's place."""

    name: str
    values: Floats
    levels: Sequence[Any] | None = None
    has_units: bool = True

    @property
    def is_skewed(self) -> bool:
        """Whether it takes a log scale to see more than the largest few."""
        seen = self.values[np.isfinite(self.values)]
        if not len(seen) or seen.min() <= 0:
            return False
        return bool(seen.max() / 10 > np.median(seen) and seen.max() / 100 > seen.min())


def directions(table: Table, rows: Ints) -> list[Direction]:
    """The columns of these rows, numbers first."""
    numbers = np.hstack([table.measurements[rows], table.counts[rows]])
    codes = np.where(table.categories[rows] < 0, np.nan, table.categories[rows])
    return [
        *map(Direction, (*table.measurement_names, *table.count_names), numbers.T),
        *map(Direction, table.category_names, codes.T, table.levels),
    ]


def best_plane(columns: list[Direction], codes: Ints) -> list[Direction]:
    """The two numeric columns that part the clusters best, unless blends do clearly better."""
    if len(columns) <= 2:
        return columns
    numeric = [column for column in columns if column.levels is None]
    features = np.hstack([_features(column) for column in columns])
    centres = _centres(features, codes)
    kept = np.sort(np.argsort(-(centres**2).sum(axis=0), kind="stable")[:_MOST_FEATURES])
    features, centres = features[:, kept], centres[:, kept]
    total, between = features.T @ features, centres.T @ centres
    # The total matters only in directions where the clusters' centres do not differ.
    blends = features @ np.linalg.eigh(between + 1e-3 * total)[1][:, :-3:-1]
    if (n := int((kept < len(numeric)).sum())) >= 2:
        pair = _least_wilks(total[:n, :n], (total - between)[:n, :n])
        if _hits(features[:, pair], codes) >= _hits(blends, codes) - _WORTH_BLENDING:
            return [numeric[j] for j in kept[pair]]
    return [
        Direction(f"{which} blend of the columns", values.round(9), has_units=False)
        for which, values in zip(("first", "second"), blends.T, strict=True)
    ]


def _features(column: Direction) -> Floats:
    """A number standardised, or a category as centred indicators, with 0 for a missing cell."""
    seen = np.isfinite(column.values)
    values = (np.log(column.values) if column.is_skewed else column.values)[seen, None]
    if not seen.any():
        return np.zeros((len(seen), 1))
    if column.levels is not None:
        common = np.argsort(-np.bincount(values[:, 0].astype(int)))[:_MOST_LEVELS]
        values = values == common
    values = values / (np.abs(values).max() or 1)  # so that no square overflows
    features = np.zeros((len(seen), values.shape[1]))
    features[seen] = (values - values.mean(axis=0)) / (np.sqrt(values.var(axis=0).sum()) or 1)
    return features


def _centres(features: Floats, codes: Ints) -> Floats:
    """For each row, the mean of its cluster."""
    return pd.DataFrame(features).groupby(codes).transform("mean").to_numpy()


def _least_wilks(total: Floats, within: Floats) -> list[int]:
    """The pair of features with the least Wilks' lambda: |within| / |total|."""
    i, j = np.triu_indices(len(total), 1)
    ridge = 0.01 * total.diagonal().max() + 1e-12

    def determinants(m: Floats) -> Floats:
        return (m[i, i] + ridge) * (m[j, j] + ridge) - m[i, j] ** 2

    best = np.argmin((determinants(within) / determinants(total)).round(9))
    return [i[best], j[best]]


def _hits(points: Floats, codes: Ints) -> float:
    """The share of points nearest to their own cluster's centre, in Mahalanobis distance."""
    residuals = points - _centres(points, codes)
    scatter = residuals.T @ residuals + 1e-6 * len(points) * np.eye(2)
    points = points @ np.linalg.cholesky(np.linalg.inv(scatter))
    means = pd.DataFrame(points).groupby(codes).mean()
    centres = means.to_numpy()
    nearest = (points @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
    return float((means.index[nearest] == codes).mean())
