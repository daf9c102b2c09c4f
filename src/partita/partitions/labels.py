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
from partita.runtime.kernels import inplace, kernel, signed, subkernel, unsigned
from partita.runtime.lanes import N_COMPARED, count_bits, where_equal
from partita.runtime.sorting import shell_sort
from partita.runtime.threads import run_on_rows

_MOST_SCANNED = 24  # codes

Place = Callable[[int, int], str]  # says where a row and an item are, for a message


def as_partition(labels: Any, name: str = "labels", n_items: int | None = None) -> Ints:
    """Check one partition that a user gave as `name`, and return it in canonical form."""
    values = _as_vector(labels, name)
    if n_items is not None and len(values) != n_items:
        raise InputError(
            f"{name} has {len(values)} items where {n_items} are expected. "
            "Give one label for each item, in the same order."
        )
    return _canonical(values[None], 1, lambda _, item: f"item {item + 1} of {name}")[0][0].astype(
        np.int64
    )


def canonical_rows(values: NDArray[Any], n_jobs: int | None = -1) -> tuple[Ints, Ints]:
    """Each row in canonical form, in the narrowest unsigned type, and its number of clusters."""
    return _canonical(values, n_jobs, lambda row, item: f"draw {row + 1}, item {item + 1}")


def byte_codes(values: NDArray[Any], n_jobs: int | None) -> Ints | None:
    """A copy with a byte for each label, if the labels are integers less than 256 apart."""
    if not _are_integers(values):
        return None
    out = np.empty(values.shape, np.uint8)
    spans = run_on_rows(lambda rows: _narrow(_writable(values[rows]), out[rows]), out, n_jobs, 0.3)
    return out if max(spans) < 256 else None


def _are_integers(values: NDArray[Any]) -> bool:
    return values.dtype.kind in "iu" and values.dtype.isnative


def _writable(block: Ints) -> Ints:
    """The one layout for which kernels are compiled."""
    return block if block.flags.carray else np.array(block, order="C")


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


def _canonical(values: NDArray[Any], n_jobs: int | None, place: Place) -> tuple[Ints, Ints]:
    n_clusters = np.empty(len(values), np.int64)
    out: Ints = np.empty(values.shape, np.uint8)

    def convert(rows: slice) -> None:
        block = values[rows]
        if _are_integers(block) and _order_rows(_writable(block), out[rows], n_clusters[rows]):
            return
        codes = _integer_codes(block, lambda row, item: place(rows.start + row, item))
        _order_rows(codes, out[rows], n_clusters[rows])

    run_on_rows(convert, values, n_jobs)
    if n_clusters.max() > 256:
        out = np.empty(values.shape, np.min_scalar_type(n_clusters.max() - 1))
        run_on_rows(convert, values, n_jobs)
    return out, n_clusters


def _integer_codes(values: NDArray[Any], place: Place) -> Ints:
    """Integers with the same ties as `values`, and a range no greater than their number."""
    if values.dtype.kind == "f" and np.abs(values).max() < values.size / 2:
        codes = values.astype(np.int64, order="C")
        if np.array_equal(codes, values):
            return codes
    try:
        flat, distinct = pd.factorize(values.ravel(), use_na_sentinel=False)
    except TypeError:
        raise InputError("Labels must be numbers or text, with one in each cell.") from None
    for code, label in enumerate(distinct):
        if fault := _fault(label):
            row, item = divmod(int(np.argmax(flat == code)), values.shape[1])
            raise InputError(f"The label at {place(row, item)} (counting from 1) {fault}")
    return flat.reshape(values.shape)


def _fault(label: Any) -> str | None:
    if pd.isna(label) is True or (isinstance(label, str) and not label.strip()):
        return "is missing. Every item needs a label: drop that draw or that item."
    if isinstance(label, Real) and not (math.isfinite(label) and label % 1 == 0):
        return (
            f"is {label}, not a whole number. "
            "Give cluster labels, not probabilities or continuous parameters."
        )
    return None


@kernel
def _narrow(values: Ints, out: Ints) -> float:
    """Copy each value's lowest byte, and return how far apart they lie."""
    flat, copy = values.reshape(-1), out.reshape(-1)
    low = high = flat[0]
    for position in range(len(flat)):
        low, high = min(low, flat[position]), max(high, flat[position])
        copy[position] = flat[position]
    return float(unsigned(high) - unsigned(low))


@kernel
def _order_rows(codes: Ints, out: Ints, n_clusters: Ints) -> bool:
    """Fill in `out` and `n_clusters`, unless the codes are too far apart to index a table."""
    flat = codes.reshape(-1)
    low = high = flat[0]
    for position in range(len(flat)):
        low, high = min(low, flat[position]), max(high, flat[position])
    if float(high) - float(low) > len(flat) + 1000 or abs(float(low)) > 2.0**52:
        return False
    scratch = np.zeros((3, signed(high) - signed(low) + 1), np.int64)
    for row in range(len(codes)):
        n_clusters[row] = _order_by_size(codes[row], signed(low), scratch, out[row])
    return True


@subkernel
def write_canonical(labels: Ints, n_labels: int, out: Ints) -> None:
    """For kernels: write a partition, whose labels are below `n_labels`, in canonical form."""
    _order_by_size(labels, signed(0), np.zeros((3, n_labels), np.int64), out)


@inplace
def _order_by_size(codes: Ints, low: int, scratch: Ints, out: Ints) -> int:
    """Write one partition in canonical form, and return its number of clusters.

    `scratch` has three rows of zeros, with a place for each code from `low` up.
    """
    rank, keys, n_items = scratch[1], scratch[2], len(codes)
    few = len(rank) <= _MOST_SCANNED and n_items >= N_COMPARED
    k = _scan_for_each(codes, low, keys) if few else _tally(codes, low, scratch[0], keys)
    shell_sort(keys[:k])
    for c in range(k):
        rank[signed(codes[keys[c] & 0xFFFFFFFF]) - low] = c
    for i in range(n_items):
        out[i] = rank[unsigned(signed(codes[i]) - low)]
    return k


@inplace
def _tally(codes: Ints, low: int, size: Ints, keys: Ints) -> int:
    """Write a `_key` for each cluster, and return their number."""
    k = unsigned(0)
    for i in range(len(codes)):
        code = unsigned(signed(codes[i]) - low)
        if size[code] == 0:
            keys[k] = i
            k += unsigned(1)
        size[code] += 1
    for c in range(k):
        code = unsigned(signed(codes[keys[c]]) - low)
        keys[c], size[code] = _key(len(codes) - size[code], keys[c]), 0
    return signed(k)


@inplace
def _scan_for_each(codes: Ints, low: int, keys: Ints) -> int:
    """As `_tally`, looking for one code at a time in a run of items: quicker if codes are few."""
    k, last = 0, len(codes) - N_COMPARED
    for code in range(low, low + len(keys)):
        size = first = 0
        for begin in range(0, len(codes), N_COMPARED):
            bits = where_equal(codes, min(begin, last), code) >> unsigned(max(begin - last, 0))
            first += (size == 0) * count_bits(~bits & (bits - unsigned(1)))
            size += count_bits(bits)
        keys[k] = _key(len(codes) - size, first)
        k += size > 0
    return k


@inplace
def _key(n_outside: int, first: int) -> int:
    """Sorts by size, then by first item."""
    return (n_outside << 32) + first
