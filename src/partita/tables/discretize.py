"""Fisher's optimal partition of a numeric column."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from partita.runtime.arrays import Floats, Ints
from partita.runtime.errors import InputError, check_count
from partita.runtime.threads import checkpoint
from partita.tables.cells import as_numbers
from partita.tables.table import as_frame

MAX_BINS = 100


@dataclass(frozen=True, eq=False)
class Bins:
    """`labels` run from 0 for the lowest bin, with -1 for a missing value.

    Each of `cuts` is the largest value in a bin, so a value above it lies in a later one.
    """

    labels: Ints | pd.Series
    cuts: Floats

    def __repr__(self) -> str:
        labels = np.asarray(self.labels)
        sizes = np.bincount(labels[labels >= 0])
        return f"Bins(cuts={self.cuts.tolist()}, sizes={sizes.tolist()})"


def discretize(values: Any, n_bins: int = 2) -> Bins:
    """Cut numbers into the `n_bins` intervals with the least sum of squares within them.

    This is the exact optimum of Fisher (1958), "On grouping for maximum homogeneity". Equal values
    share a bin, so there are fewer bins where there are fewer distinct values.

    >>> discretize([1.0, 1.2, 5.0, 0.8, 5.5])
    Bins(cuts=[1.2], sizes=[3, 2])
    """
    frame = as_frame(values)
    if frame.shape[1] != 1:
        raise InputError(f"discretize takes one column, not {frame.shape[1]}. Call it on each.")
    numbers = as_numbers(frame.iloc[:, 0])
    cuts = fisher_cuts(numbers, check_bins(n_bins))
    labels = bin_of(numbers, cuts)
    if isinstance(values, pd.Series | pd.DataFrame):
        return Bins(pd.Series(labels, frame.index, name=frame.columns[0]), cuts)
    return Bins(labels, cuts)


def check_bins(n_bins: object) -> int:
    """Return `n_bins` if it is from 2 to `MAX_BINS`."""
    number = check_count("The number of bins", n_bins, minimum=2)
    if number > MAX_BINS:
        raise InputError(f"The number of bins must be at most {MAX_BINS}, not {number}.")
    return number


def bin_of(numbers: Floats, cuts: Floats) -> Ints:
    """The bin of each number, or -1 for NaN."""
    return np.where(np.isnan(numbers), -1, np.searchsorted(cuts, numbers))


def fisher_cuts(numbers: Floats, n_bins: int, weights: Floats | None = None) -> Floats:
    """The largest value in each bin but the last, by dynamic programming over distinct values."""
    weights = np.ones(len(numbers)) if weights is None else weights
    used = ~np.isnan(numbers) & (weights > 0)
    values, position = np.unique(numbers[used], return_inverse=True)
    end = len(values)
    if end <= n_bins:
        return values[:-1]
    scatter = _scatter_of_ranges(values, np.bincount(position, weights[used]).astype(float))
    stops = np.arange(1, end + 1)
    least = np.append(np.inf, scatter(np.zeros(end, int), stops))  # of the first 0, 1, ... values
    last_starts = []
    for _ in range(n_bins - 2):
        checkpoint()
        least, start = _add_a_bin(least, scatter)
        last_starts.append(start)
    starts = [int(np.argmin(least[:-1] + scatter(stops - 1, np.full(end, end))))]
    for start in reversed(last_starts):
        starts.append(start[starts[-1]])
    return values[np.array(starts[::-1]) - 1]


def _scatter_of_ranges(values: Floats, sizes: Floats) -> Callable[[Ints, Ints], Floats]:
    """A function that gives the sum of squares of `values[start:stop]` about their mean."""
    middle = len(values) // 2
    x = np.ldexp(values, -np.frexp(np.abs(values).max())[1])
    x -= x[middle]

    def running(terms: Floats) -> Floats:
        # Summed outwards from the middle, so that an outlier spoils no other range.
        below = -np.cumsum(terms[:middle][::-1])[::-1]
        return np.concatenate([below, [0], np.cumsum(terms[middle:])])

    count, total, square = (running(sizes * x**power) for power in range(3))

    def scatter(start: Ints, stop: Ints) -> Floats:
        explained = (total[stop] - total[start]) ** 2 / np.maximum(
            count[stop] - count[start], 1e-300
        )
        return np.where(stop - start > 1, square[stop] - square[start] - explained, 0)

    return scatter


def _add_a_bin(least: Floats, scatter: Callable[[Ints, Ints], Floats]) -> tuple[Floats, Ints]:
    """The least scatter up to each stop with one more bin, and where that bin starts.

    The best start never falls as the stop rises, so the stops already solved bracket the others.
    """
    end = len(least) - 1
    improved, best_start = np.full(end + 1, np.inf), np.zeros(end + 1, int)
    for stride in 2 ** np.arange(end.bit_length())[::-1]:
        stops = np.arange(stride, end + 1, 2 * stride)
        low = best_start[stops - stride]
        high = np.where(stops + stride <= end, best_start[np.minimum(stops + stride, end)], end)
        lengths = np.maximum(np.minimum(high, stops - 1), low) - low + 1
        first = np.cumsum(lengths) - lengths
        starts = np.arange(lengths.sum()) + np.repeat(low - first, lengths)
        totals = least[starts] + scatter(starts, np.repeat(stops, lengths))
        improved[stops] = np.minimum.reduceat(totals, first)
        is_best = totals == np.repeat(improved[stops], lengths)
        best_start[stops] = np.maximum.reduceat(np.where(is_best, starts, 0), first)
    return improved, best_start
