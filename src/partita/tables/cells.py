"""The cells of one column as numbers, or as codes of its levels."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from partita.runtime.arrays import Bools, Floats, Ints
from partita.runtime.errors import InputError

Level = str | int | float | bool


def as_numbers(column: pd.Series) -> Floats:
    """The column as float64, NaN where missing. Text and infinite values are errors."""
    if column.dtype.kind in "biuf":
        numbers = column.to_numpy(np.float64, na_value=np.nan)
    else:
        codes, levels = as_codes(column)
        parsed = parse_numbers(levels)
        is_text = np.append(np.isnan(parsed), False)[codes]
        if is_text.any():
            raise InputError(
                f"{_first_cell(column, is_text)}, which is not a number. Correct or empty such "
                f"cells ({is_text.sum()} in all), or name the column in --categorical or --ignore."
            )
        numbers = np.append(parsed, np.nan)[codes]
    if (infinite := np.isinf(numbers)).any():
        raise InputError(
            f"{_first_cell(column, infinite)}, which is infinite. "
            "Correct or empty the cell, or name the column in --ignore."
        )
    return numbers


def as_counts(column: pd.Series) -> Floats:
    """The column as float64, once every cell is known to be 0, 1, 2, ... or missing."""
    numbers = as_numbers(column)
    if (wrong := (numbers < 0) | (numbers % 1 > 0)).any():
        raise InputError(
            f"{_first_cell(column, wrong)}, which is not a count (0, 1, 2, ...). "
            "Correct the cell, or take the column out of --counts."
        )
    return numbers


def as_codes(
    column: pd.Series, levels: Sequence[Level] | None = None
) -> tuple[Ints, tuple[Level, ...]]:
    """Each cell's position among `levels` (by default those that occur), or -1, and the levels.

    Cells that read the same are one level: 1, 1.0 and " 1". Blank text is missing.
    """
    try:
        codes, distinct = pd.factorize(column.array)
    except TypeError:
        raise InputError(
            f"Column {column.name!r} holds lists or other collections. "
            "Give one number or text in each cell, or name the column in --ignore."
        ) from None
    found = [_plain(value) for value in distinct.tolist()]
    if levels is None:
        ordered = isinstance(column.dtype, pd.CategoricalDtype)
        rank = distinct.codes if ordered else [(isinstance(v, str), v) for v in found]
        order = sorted(range(len(found)), key=rank.__getitem__)
        levels = list({str(found[i]): found[i] for i in order if found[i] != ""}.values())
    position = {str(level): code for code, level in enumerate(levels)}
    recode = np.array([position.get(str(value), -1) for value in found] + [-1], np.int32)
    return recode[codes], tuple(levels)


def parse_numbers(levels: Sequence[Level]) -> Floats:
    """The number that each level spells, or NaN."""
    return pd.to_numeric(np.array(levels, object), errors="coerce").astype(np.float64)


def _plain(value: Any) -> Level:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        return int(float(value)) if float(value).is_integer() else float(value)
    return str(value)


def _first_cell(column: pd.Series, wrong: Bools) -> str:
    row = int(np.argmax(wrong))
    value = repr(_plain(column.iloc[row]))[:60]
    return f"Column {column.name!r}, row {row + 1} (counting from 1) holds {value}"
