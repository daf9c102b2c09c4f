"""What a column is: a measurement, a category, or something to leave out."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from partita.runtime.arrays import Floats, Ints
from partita.runtime.errors import InputError
from partita.tables.cells import Level, as_codes, as_numbers, parse_numbers
from partita.tables.dates import count_dates, is_date, spell_dates
from partita.tables.units import NUMBER_WITH_UNIT

Role = Literal["measurement", "category", "count", "left out"]

MAX_CODES = 12  # whole numbers with more values than this are measurements
MAX_LEVELS = 250  # text with more values than this is left out
MAX_DECLARED_LEVELS = 10_000
_HEAD = 2000  # rows that settle most long columns

_IDENTIFIER_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uid|uuid)$|^id[\W_]|^(index|row|rownames?|unnamed: [\d.]+)$)|[a-z](Id|ID)$"
)


@dataclass(frozen=True)
class Column:
    """A column's role, with its levels if it is a category and the reason if it is left out."""

    name: str
    role: Role
    levels: tuple[Level, ...] = ()
    reason: str = ""


def infer_role(column: pd.Series) -> Column:
    """The role that a column's type, name and values suggest. `docs/columns.md` has the rules."""
    if column.dtype.kind in "mM" or isinstance(column.dtype, pd.PeriodDtype):
        return left_out(column, "dates or times")
    if column.dtype.kind in "iuf":
        return _role_of_numbers(column, as_numbers(column))
    return _role_of_text(column)


def measurement(column: pd.Series, role: Role = "measurement") -> Column:
    """The column as numbers, unless it does not vary."""
    numbers = as_numbers(column)
    return _invariant(column, numbers[~np.isnan(numbers)]) or Column(column.name, role)


def category(column: pd.Series) -> Column:
    """The column as a category with the levels that occur, unless there are none."""
    if column.dtype.kind == "f":
        as_numbers(column)  # refuses infinite values
    levels = as_codes(column)[1]
    if len(levels) > MAX_DECLARED_LEVELS:
        raise InputError(
            f"Column {column.name!r} has {len(levels):,} different values, and the limit for a "
            f"category is {MAX_DECLARED_LEVELS:,}. Group them, or name the column in --ignore."
        )
    return Column(column.name, "category", levels) if levels else left_out(column, "empty")


def left_out(column: pd.Series, reason: str) -> Column:
    """The column as one that no model sees."""
    return Column(column.name, "left out", reason=reason)


def _invariant(column: pd.Series, values: Floats) -> Column | None:
    if len(values) == 0:
        return left_out(column, "empty")
    return left_out(column, "constant") if values.min() == values.max() else None


def _role_of_numbers(column: pd.Series, numbers: Floats) -> Column:
    values = numbers[~np.isnan(numbers)]
    if invariant := _invariant(column, values):
        return invariant
    if count_dates(column.name, values):
        return left_out(column, "dates or times")
    if _are_codes(values):
        return category(column)
    if _are_whole(values):
        if _IDENTIFIER_NAME.search(column.name):
            return left_out(column, "identifier")
        if _are_row_numbers(values) or _are_saved_row_names(column.name, values):
            return left_out(column, "row number")
    return Column(column.name, "measurement")


def _are_whole(values: Floats) -> bool:
    return all(np.array_equal(part, np.floor(part)) for part in (values[:_HEAD], values))


def _are_codes(values: Floats) -> bool:
    """Whether there are few values, and they repeat more than a short table would explain."""
    if len(pd.unique(values[:_HEAD])) > MAX_CODES:
        return False
    distinct = pd.unique(values)
    repeats = len(values) / len(distinct)
    if not _are_whole(distinct):
        return len(distinct) <= 5 and repeats >= 10
    on_a_scale = distinct.min() >= 0 and distinct.max() <= 7 and (repeats > 1 or len(values) < 4)
    return len(distinct) <= MAX_CODES and (repeats >= 3 or bool(on_a_scale))


def _are_row_numbers(values: Floats) -> bool:
    """Whether each number of a range occurs once: in order, or too many to be chance."""
    n = len(values)
    if values.max() - values.min() != n - 1:
        return False
    if n >= 15:
        return len(pd.unique(values)) == n
    return n >= 4 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def _are_saved_row_names(name: str, values: Floats) -> bool:
    """Whether they rise under the name that R gives to row names when it reads them back."""
    named = re.fullmatch(r"X(\.\d+)?|\.\.\.\d+", name) is not None
    return named and len(values) >= 10 and values[0] >= 1 and bool((np.diff(values) > 0).all())


def _role_of_text(column: pd.Series) -> Column:
    head = as_codes(column.iloc[:_HEAD])[1] if len(column) > _HEAD else ()
    if len(head) > MAX_LEVELS and np.isnan(parse_numbers(head)).all():
        column = column.iloc[:_HEAD]  # it will be left out, and the head says why
    codes, levels = as_codes(column)
    if len(levels) < 2:
        return left_out(column, "constant" if levels else "empty")
    sizes = np.bincount(codes[codes >= 0])
    if len(levels) > MAX_CODES and _IDENTIFIER_NAME.search(column.name):
        return left_out(column, "identifier")
    declared = column.dtype.kind == "b" or isinstance(column.dtype, pd.CategoricalDtype)
    if not declared and _is_meant_as_numbers(levels, sizes):
        return _role_of_numbers(column, as_numbers(column))
    texts = [str(level) for level in levels[:_HEAD]]
    if spell_dates(texts):
        return left_out(column, "dates or times")
    repeats = sizes.sum() / len(levels)
    if (repeats == 1 and len(levels) >= 6) or (repeats < 2 and len(levels) > MAX_CODES):
        wordy = np.mean([text.count(" ") for text in texts]) >= 3
        return left_out(column, "free text" if wordy else "identifier")
    if len(levels) > MAX_LEVELS:
        return left_out(column, f"text with more than {MAX_LEVELS} values")
    return Column(column.name, "category", levels)


def _is_meant_as_numbers(levels: tuple[Level, ...], sizes: Ints) -> bool:
    """Whether text is numbers, but perhaps for stray cells or units such as $ and kg."""
    parsed = parse_numbers(levels)
    is_number = ~np.isnan(parsed)
    if is_number.all():
        return True
    if len(levels) > MAX_CODES:
        texts = [str(level) for level in levels[:_HEAD]]
        dressed = [bool(NUMBER_WITH_UNIT.fullmatch(t)) and not is_date(t) for t in texts]
        if max(is_number.mean(), np.mean(dressed)) >= 0.8:
            return True
    # Measurements may be outnumbered by one text, such as "<5".
    if sizes[is_number].sum() <= sizes.sum() / 2 and is_number.mean() < 0.8:
        return False
    # Among codes, a text that recurs is a level of its own, such as "5+".
    codes = _are_codes(np.repeat(parsed[is_number], sizes[is_number].astype(int)))
    return not (codes and sizes[~is_number].min() >= 3)
