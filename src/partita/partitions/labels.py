"""Any labels to the one form used inside: 0, 1, ..., largest cluster first, ties by first item.

Two label vectors in that form are equal exactly when they are the same partition.
"""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from partita.runtime.arrays import Ints
from partita.runtime.errors import InputError
from partita.runtime.kernels import kernel
from partita.runtime.threads import blocks, run_jobs

_BLOCK = 2**17  # labels converted at a time: they stay in the processor's cache


def as_partition(labels: Any, name: str = "labels", n_items: int | None = None) -> Ints:
    """Check one partition that a user gave as `name`, and return it in canonical form."""
    values = _as_vector(labels, name)
    if n_items is not None and len(values) != n_items:
        raise InputError(
            f"{name} has {len(values)} items where {n_items} are expected. "
            "Give one label for each item, in the same order."
        )
    codes, _ = _canonical(values[None], lambda _, item: f"item {item + 1} of {name}")
    return codes[0].astype(np.int64)


def canonical_rows(values: NDArray[Any], n_jobs: int | None = -1) -> tuple[Ints, Ints]:
    """Each row in canonical form, in the narrowest unsigned type, and its number of clusters."""
    n_rows, n_items = values.shape
    n_clusters = np.empty(n_rows, np.int64)

    def convert(rows: slice) -> Ints:
        codes, n_clusters[rows] = _canonical(
            values[rows], lambda row, item: f"draw {rows.start + row + 1}, item {item + 1}"
        )
        return codes.astype(np.min_scalar_type(n_clusters[rows].max() - 1))

    return np.concatenate(run_jobs(convert, blocks(n_rows, _BLOCK // n_items), n_jobs)), n_clusters


def _as_vector(labels: Any, name: str) -> NDArray[Any]:
    if isinstance(labels, list | tuple) and not any(
        isinstance(label, list | np.ndarray) for label in labels
    ):
        # NumPy would turn 1 beside "1" into one text, and tuples into a second dimension.
        labels = np.fromiter(labels, object, len(labels))
    try:
        values = np.asarray(labels)
    except ValueError:
        values = np.empty((0, 0))
    if values.ndim != 1:
        raise InputError(f"{name} must be one partition: a flat list with a label for each item.")
    if len(values) == 0:
        raise InputError(f"{name} is empty. Give a label for each item.")
    return values


def _canonical(values: NDArray[Any], place: Callable[[int, int], str]) -> tuple[Ints, Ints]:
    codes, n_codes = _integer_codes(values, place)
    return codes, _order_by_size(codes, n_codes)


def _integer_codes(values: NDArray[Any], place: Callable[[int, int], str]) -> tuple[Ints, int]:
    """A fresh int32 array with the same ties as `values`, and a bound on its entries."""
    kind = values.dtype.kind
    if kind in "iuf":
        low, high = values.min(), values.max()
        narrow = abs(float(low)) < 2**30 and float(high) - float(low) < _BLOCK
        if narrow:
            codes = values.astype(np.int32, order="C")
            if kind != "f" or np.array_equal(codes, values):
                codes -= int(low)
                return codes, int(high) - int(low) + 1
    try:
        flat, distinct = pd.factorize(values.ravel(), use_na_sentinel=False)
    except TypeError:
        raise InputError("Labels must be numbers or text, with one in each cell.") from None
    for code, label in enumerate(distinct):
        if fault := _fault(label):
            row, item = divmod(int(np.argmax(flat == code)), values.shape[1])
            raise InputError(f"The label at {place(row, item)} (counting from 1) {fault}")
    return flat.astype(np.int32).reshape(values.shape), len(distinct)


def _fault(label: Any) -> str | None:
    if pd.isna(label) is True or (isinstance(label, str) and not label.strip()):
        return "is missing. Every item needs a label: drop that draw or that item."
    if isinstance(label, Real) and not (math.isfinite(label) and label == math.floor(label)):
        return (
            f"is {label}, not a whole number. "
            "Give cluster labels, not probabilities or continuous parameters."
        )
    return None


@kernel
def _order_by_size(codes: Ints, n_codes: int) -> Ints:
    """Relabel each row in place, and return the number of clusters in each."""
    n_rows, n_items = codes.shape
    n_clusters = np.empty(n_rows, np.int64)
    size = np.zeros(n_codes, np.int32)
    rank = np.empty(n_codes, np.int32)
    order = np.empty(min(n_codes, n_items), np.int64)
    for r in range(n_rows):
        row = codes[r]
        k = 0
        for i in range(n_items):
            code = np.uint32(row[i])
            if size[code] == 0:
                order[k] = i
                k += 1
            size[code] += 1
        for c in range(k):
            order[c] += (n_items - size[row[order[c]]]) << 32  # sorts by size, then by first item
        order[:k].sort()
        for c in range(k):
            first = row[order[c] & 0xFFFFFFFF]
            rank[first] = c
            size[first] = 0
        for i in range(n_items):
            row[i] = rank[np.uint32(row[i])]
        n_clusters[r] = k
    return n_clusters
