"""Rows as EM reads them: repeated rows merged, and several variables looked up at once."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from partita.runtime.arrays import Floats, Ints

_MAX_ENTRIES = 256  # for one group of variables: the tables stay in the processor's cache
_ROWS_PER_ENTRY = 12  # with fewer, building a table costs more than it saves


class Patterns(NamedTuple):
    """Distinct rows. Neighbouring variables form groups, with an entry for each joint answer.

    The levels of all variables are numbered end to end: variable j has `first[j]:first[j + 1]`.
    """

    entries: Ints  # pattern x group
    weights: Floats  # pattern
    levels: Ints  # entry x member of its group; -1 for none, or for a missing cell
    first: Ints


def merge_rows(codes: Ints, n_levels: Ints, weights: Floats) -> tuple[Patterns, Ints]:
    """The patterns of `codes[variable, row]`, and the pattern of each row."""
    has_missing = codes.min(axis=1) < 0
    digits, radices = codes + has_missing[:, None], (n_levels + has_missing).tolist()
    pattern_of_row, n_patterns = _number_rows(digits, radices)
    example = np.empty(n_patterns, np.int64)
    example[pattern_of_row] = np.arange(len(pattern_of_row))
    digits = digits.take(example, axis=1)

    first = np.concatenate([[0], np.cumsum(n_levels)])
    groups = _groups(radices, min(_MAX_ENTRIES, n_patterns // _ROWS_PER_ENTRY))
    entries = np.empty((n_patterns, len(groups)), np.uint32)
    tables, n_entries = [], 0
    width = max(group.stop - group.start for group in groups)
    for g, group in enumerate(groups):
        entries[:, g] = n_entries + np.ravel_multi_index(tuple(digits[group]), radices[group])
        answers = np.indices(radices[group]).reshape(len(radices[group]), -1).T - has_missing[group]
        table = np.full((len(answers), width), -1)
        table[:, : answers.shape[1]] = np.where(answers < 0, -1, first[:-1][group] + answers)
        tables.append(table)
        n_entries += len(table)
    merged = np.bincount(pattern_of_row, weights, n_patterns).astype(np.float64)
    return Patterns(entries, merged, np.concatenate(tables), first), pattern_of_row


def _number_rows(digits: Ints, radices: list[int]) -> tuple[Ints, int]:
    key, span = np.zeros(digits.shape[1], np.int64), 1
    for column, radix in zip(digits, radices, strict=True):
        if span * radix > 2**62:
            key, distinct = pd.factorize(key)
            span = len(distinct)
        key, span = key * radix + column, span * radix
    numbers, distinct = pd.factorize(key)
    return numbers, len(distinct)


def _groups(radices: list[int], max_entries: int) -> list[slice]:
    groups, start, size = [], 0, 1
    for j, radix in enumerate(radices):
        if j > start and size * radix > max_entries:
            groups.append(slice(start, j))
            start, size = j, 1
        size *= radix
    return [*groups, slice(start, len(radices))]
