"""Exact ties in measurements, which a continuous density would take for very narrow clusters."""

import numpy as np
import pandas as pd

from partita.runtime.arrays import Bools, Floats, Ints

_SAMPLE = 20_000  # rows that are enough to judge by


def rounding_steps(values: Floats) -> Floats:
    """The step to which each column is rounded, or 0 where few of its values tie."""
    steps = np.zeros(values.shape[1])
    for j, column in enumerate(values[:: 1 + len(values) // _SAMPLE].T):
        distinct, counts = np.unique(column[~np.isnan(column)], return_counts=True)
        if 1 < len(distinct) <= counts.sum() / 2:
            # The commonest values show the step even if a few were recorded more finely.
            order = np.argsort(-counts, kind="stable")
            common = order[: 1 + np.searchsorted(counts[order].cumsum(), 0.8 * counts.sum())]
            step = np.diff(np.sort(distinct[common]) if len(common) > 2 else distinct).min()
            steps[j] = step if len(distinct) > 2 else step / 4
    return steps


def first_copies(values: Floats, others: Floats) -> Ints:
    """For each row, the first that it is a copy of, or itself where equal rows are only chance.

    `values` are measurements and `others` the remaining columns. Where rounding makes rows equal
    by chance, about as many pairs of rows lie one step apart as lie together.
    """
    itself = np.arange(len(values))
    rows = _row_keys(np.column_stack([values, others]))
    codes, distinct = pd.factorize(rows)
    if len(distinct) == len(rows) or len(distinct) < 20:
        return itself
    counts, first = np.bincount(codes), np.unique(codes, return_index=True)[1]
    # A value's rank stands for it, so that a step is exact.
    ranks = pd.DataFrame(values[first]).rank(method="dense").to_numpy()
    cells = np.column_stack([ranks, others[first]])
    known = pd.Index(_row_keys(cells))
    beside = []
    for j in range(min(values.shape[1], 8)):
        neighbour = known.get_indexer(_row_keys(cells + (np.arange(cells.shape[1]) == j)))
        found = (neighbour >= 0) & ~np.isnan(ranks[:, j]) & _are_close(values[first, j], neighbour)
        beside.append((counts * counts[neighbour])[found].sum())
    together = (counts * (counts - 1)).sum() / 2
    return first[codes] if together > 4 * max(beside) + 5 else itself


def independent_columns(values: Floats) -> Bools:
    """Which columns are not, to rounding error, a linear function of those before them."""
    complete = values[~np.isnan(values).any(axis=1)][:_SAMPLE]
    n_rows, d = complete.shape
    keep = np.ones(d, bool)
    if n_rows < d + 5:
        return keep
    # Scaling the rows changes no linear relation, and keeps one wild row from seeming to be one.
    centred = complete - np.median(complete, axis=0)
    typical = np.quantile(np.abs(centred), 0.75, axis=0)
    rows = np.column_stack([np.ones(n_rows), centred / np.where(typical, typical, 1)])
    rows /= np.abs(rows).max(axis=1, keepdims=True)
    gram = rows.T @ rows
    lengths = gram.diagonal().copy()
    for j in range(d + 1):
        if gram[j, j] > 1e-11 * lengths[j]:
            gram -= np.outer(gram[j], gram[j] / gram[j, j])
        elif lengths[j]:
            keep[j - 1] = False
    return keep


def _are_close(column: Floats, neighbour: Ints) -> Bools:
    """Whether each value's neighbour is about the smallest gap in the column away."""
    gaps = np.diff(np.unique(column))
    return column[neighbour] - column < 1.5 * np.nanmin(gaps, initial=np.inf)


def _row_keys(cells: Floats) -> Ints:
    return pd.util.hash_pandas_object(pd.DataFrame(cells + 0.0), index=False).to_numpy()
