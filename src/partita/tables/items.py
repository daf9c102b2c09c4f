"""A table as categorical variables alone: its categories, and its measurements cut into bins."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from partita.runtime.arrays import Floats, Ints
from partita.runtime.errors import InputError
from partita.tables.cells import Level
from partita.tables.discretize import bin_of, check_bins, fisher_cuts
from partita.tables.schema import Schema
from partita.tables.table import Table, as_frame, as_table, encode, is_labelled

_MAX_NUMBERED = 60


@dataclass(frozen=True, eq=False)
class Coding:
    """The variables with their levels, the cuts of those that were numbers, and the rest."""

    schema: Schema
    levels: dict[str, tuple[Level, ...]]
    cuts: dict[str, Floats]
    left_out: dict[str, str]

    @property
    def n_levels(self) -> Ints:
        return np.array([len(levels) for levels in self.levels.values()])

    def apply(self, data: Any) -> "Items":
        """Code rows that have the same columns. An unseen level becomes missing."""
        table = encode(self.schema, data)
        columns = dict(zip(table.category_names, table.categories.T, strict=True))
        columns |= {name: bin_of(x, self.cuts[name]) for name, x in _numbers(table).items()}
        return Items(self, table.index, np.array([columns[name] for name in self.levels], np.int32))


@dataclass(frozen=True, eq=False)
class Items:
    """`codes[variable, row]` is a position among that variable's levels, or -1 if missing."""

    coding: Coding
    index: pd.Index
    codes: Ints


def as_items(data: Any, n_bins: int = 2, weights: Floats | None = None) -> Items:
    """Infer roles, and cut each measurement into `n_bins` by Fisher's method."""
    n_bins = check_bins(n_bins)
    table = as_item_table(data)
    cuts = {name: fisher_cuts(x, n_bins, weights) for name, x in _numbers(table).items()}
    levels, left_out = {}, table.left_out
    for column in table.schema.columns:
        found = _intervals(cuts[column.name]) if column.name in cuts else column.levels
        if len(found) > 1:
            levels[column.name] = found
        else:
            left_out.setdefault(column.name, "constant")
    if not levels:
        raise InputError("No column varies. Give at least one with two or more values.")
    return Coding(table.schema, levels, cuts, left_out).apply(table)


def as_item_table(data: Any, **options: Any) -> Table:
    """`as_table` for models of categories, where a cut would merge levels that have no order.

    A column that counts up from 0 or 1 is taken as codes even if they are many, and so is every
    column of an array of whole numbers.
    """
    if isinstance(data, Table):
        return data
    frame = as_frame(data)
    numeric = not is_labelled(data) and all(dtype.kind in "iuf" for dtype in frame.dtypes)
    if numeric and len(frame) > 1 and not (np.abs(np.modf(frame.to_numpy())[0]) > 0).any():
        return as_table(frame, categorical=frame.columns)
    table = as_table(frame, **options)
    measurements = zip(table.measurement_names, table.measurements.T, strict=True)
    codes = [
        name for name, x in measurements if name not in options.get("numeric", ()) and _counts_up(x)
    ]
    if not codes:
        return table
    return as_table(frame, **options | {"categorical": [*options.get("categorical", ()), *codes]})


def _counts_up(numbers: Floats) -> bool:
    """Whether the values are 1, 2, ..., m (or from 0) with hardly a gap, and repeat."""
    values = numbers[~np.isnan(numbers)]
    if values.min() not in (0, 1) or values.max() > _MAX_NUMBERED or (values % 1).any():
        return False
    n_distinct = len(pd.unique(values))
    return bool(n_distinct >= 0.9 * values.max() and len(values) >= 5 * n_distinct)


def _numbers(table: Table) -> dict[str, Floats]:
    names = (*table.measurement_names, *table.count_names)
    return dict(zip(names, (*table.measurements.T, *table.counts.T), strict=True))


def _intervals(cuts: Floats) -> tuple[str, ...]:
    if len(cuts) == 0:
        return ()
    texts = [f"{cut:.10g}" for cut in cuts]
    if len(set(texts)) < len(texts):
        texts = [repr(float(cut)) for cut in cuts]
    return (f"<= {texts[0]}", *(f"({a}, {b}]" for a, b in pairwise(texts)), f"> {texts[-1]}")
