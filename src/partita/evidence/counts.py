"""Counts of levels, and the likelihood of the modal model as a function of its error rate."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from partita.runtime.arrays import Floats, Ints
from partita.runtime.errors import InputError
from partita.tables.cells import Level
from partita.tables.items import Coding, as_items

MAX_TOTAL = 10**14


class ModalCounts:
    """Variables that share one error rate e. `counts` has their levels end to end.

    With each mode at its commonest level there are `mismatches` among `total` cells. Moving a
    mode to another level adds that level's `gap`, and multiplies the likelihood by
    (e / ((m - 1)(1 - e)))^gap.
    """

    def __init__(self, counts: Floats, n_levels: Ints) -> None:
        self.counts, self.n_levels = counts, n_levels
        self.first = np.cumsum(n_levels) - n_levels
        self.sizes = np.add.reduceat(counts, self.first)
        commonest = np.maximum.reduceat(counts, self.first)
        self.gap = np.repeat(commonest, n_levels) - counts
        self.total = float(self.sizes.sum())
        self.mismatches = float((self.sizes - commonest).sum())
        self.fewest_levels = int(n_levels.min())
        self.bound = (self.fewest_levels - 1) / self.fewest_levels
        self.top_angle = float(np.arcsin(np.sqrt(self.bound)))
        self.epsilon = min(self.mismatches / self.total, self.bound) if self.total else self.bound
        self.log_others = np.repeat(np.log(n_levels - 1), n_levels)
        self.log_spread = -float((self.sizes - commonest) @ np.log(n_levels - 1))
        self.log_n_modes = float(np.log(n_levels).sum())

    def log_likelihood(self, e: Any, added: Any = 0.0) -> Any:
        """At the commonest levels, with `added` mismatches but not their factors 1 / (m - 1)."""
        wrong = self.mismatches + added
        log_e = np.log(np.where(wrong > 0, e, 1.0))
        return wrong * log_e + (self.total - wrong) * np.log1p(-e) + self.log_spread

    def sum_over_modes(self, e: Floats) -> tuple[Floats, Floats]:
        """For each e > 0, the log of the mean likelihood over modes, and their posterior."""
        log_odds = (np.log(e) - np.log1p(-e))[:, None] - self.log_others
        ratios = np.exp(self.gap * np.minimum(log_odds, 0))
        sums = np.add.reduceat(ratios, self.first, axis=1)
        log_mean = self.log_likelihood(e) + (np.log(sums).sum(axis=1) - self.log_n_modes)
        return log_mean, ratios / np.repeat(sums, self.n_levels, axis=1)

    def by_variable(self, values: Floats) -> list[Floats]:
        """One value for each level, cut into a vector for each variable."""
        return np.split(values, self.first[1:])


@dataclass(frozen=True, eq=False)
class Sample:
    """Checked counts with their names. `coding` is None where counts were given directly."""

    counts: ModalCounts
    n_rows: int
    levels: Mapping[Any, tuple[Level, ...]]
    coding: Coding | None = None


def as_sample(table: Any, counts: Any, n_bins: int) -> Sample:
    """Count the levels in `table`, or check `counts`."""
    if (table is None) == (counts is None):
        raise InputError("Give either a table, or counts= with the count of each level.")
    if table is None:
        return _given_counts(counts)
    is_flat = isinstance(table, list | tuple) and all(type(cell) is int for cell in table)
    if is_flat and max(table, default=0) > len(table):
        raise InputError(
            "These numbers look like counts. Pass them as counts=, "
            "or as a pandas Series if each is one observation."
        )
    items = as_items(table, n_bins)
    n_levels = items.coding.n_levels
    tallies = [
        np.bincount(x + 1, minlength=m + 1)[1:] for x, m in zip(items.codes, n_levels, strict=True)
    ]
    n_rows = int((items.codes >= 0).any(axis=0).sum())
    tallied = ModalCounts(np.concatenate(tallies, dtype=float), n_levels)
    return Sample(tallied, n_rows, items.coding.levels, items.coding)


def _given_counts(counts: Any) -> Sample:
    if isinstance(counts, Iterator):
        counts = list(counts)
    if isinstance(counts, pd.DataFrame):
        counts = dict(counts.iterrows())
    elif not isinstance(counts, Mapping):
        several = np.iterable(counts) and any(np.iterable(entry) for entry in counts)
        counts = dict(enumerate(counts)) if several else {0: counts}
    if not any(np.iterable(entry) for entry in counts.values()) and len(counts) > 1:
        counts = {0: pd.Series(counts)}
    vectors = [_count_vector(name, vector) for name, vector in counts.items()]
    if not 0 < sum(vector.sum() for vector in vectors) <= MAX_TOTAL:
        raise InputError(f"The counts must add up to at least 1 and at most {MAX_TOTAL:.0e}.")
    tallied = ModalCounts(np.concatenate(vectors), np.array([len(vector) for vector in vectors]))
    levels = {
        name: tuple(vector.index if isinstance(vector, pd.Series) else range(len(vector)))
        for name, vector in counts.items()
    }
    return Sample(tallied, int(tallied.sizes.max()), levels)


def _count_vector(name: Any, given: Any) -> Floats:
    try:
        vector = np.asarray(given, np.float64)
    except (TypeError, ValueError, OverflowError):
        vector = np.empty(0)
    if vector.ndim != 1 or len(vector) < 2:
        raise InputError(
            f"The counts of variable {name!r} must be a list of numbers, one for each of at least "
            "two levels, such as [40, 30, 30]. Write 0 for a level that was not seen."
        )
    wrong = ~np.isfinite(vector) | (vector < 0) | (vector != np.floor(vector))
    if wrong.any():
        raise InputError(
            f"Variable {name!r} has the count {vector[wrong][0]:g}. "
            "Counts must be 0, 1, 2, ..., not shares."
        )
    return vector
