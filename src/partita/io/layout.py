"""Find the table in a sheet of cells: its header, its rows, and what lies around them."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from partita.io.files import check_width
from partita.io.margins import describes_columns, is_rule, n_footnotes, repeats_of
from partita.io.spelling import is_number, is_word
from partita.io.text import ragged
from partita.runtime.arrays import Ints
from partita.runtime.errors import InputError

_TOP = 60  # rows looked at to find the header, and for notes at the end
_BATCH = 500  # rows held as Python lists at a time


@dataclass(frozen=True)
class Layout:
    """The table's columns of cells as typed, and their headings, if it has a header."""

    headings: list[str] | None
    columns: list[pa.Array]
    notes: list[str]


def find_layout(rows: Iterable[Sequence[str]], header: bool | None, skip: int) -> Layout:
    """The table among `rows`, after the first `skip` of them."""
    grid = _as_grid(rows)
    n_cells, n_used = _lengths(grid)
    numbers: Ints = skip + np.flatnonzero(n_used[skip:])
    if len(numbers) == 0:
        raise InputError("The file holds no table. Give a header, then a row for each item.")
    top = _rows(grid, numbers[:_TOP])
    numeric = _numeric_columns(top)
    start = 0 if skip else _first_row(top, numeric)
    notes = []
    if start:
        notes.append(
            f"Skipped {numbers[start]} row{'s' * int(numbers[start] > 1)} above the table, "
            f"starting with {_start(top[0])}."
        )
    if header is None:
        header = _is_header(top[start], top[start + 1 :], numeric)
        if not header:
            notes.append("The first row was read as data. If it names the columns, use --header.")
    n_under = 0
    while header and start + 1 + n_under < len(top):
        row, *below = top[start + 1 + n_under :]
        if is_rule(row):
            notes.append("Left out the row of dashes below the header.")
        elif describes_columns(row, below, numeric):
            notes.append(f"Left out the row below the header that starts with {_start(row)}.")
        else:
            break
        n_under += 1
    body = numbers[start + header + n_under :]
    if len(body) == 0:
        raise InputError("The table has a header but no rows. Give a row for each item.")
    body = _without_notes(grid, body, n_cells, numeric, notes)
    columns = _as_columns(grid, body, n_cells[body], n_used[body])
    if not header:
        return Layout(None, columns, notes)
    headings = _aligned(top[start], columns, numbers[start])
    if len(headings) > n_cells[body].max():
        raise ragged(f"The header, row {numbers[start] + 1},", len(headings), n_cells[body].max())
    if (repeats := repeats_of(headings, columns)).any() and not repeats.all():
        notes.append(f"Left out repeats of the header, the first in row {body[repeats][0] + 1}.")
        columns = [column.filter(~repeats) for column in columns]
    blank = pa.repeat(pa.scalar("", pa.large_string()), len(columns[0]))
    return Layout(headings, columns + [blank] * (len(headings) - len(columns)), notes)


def _rows(grid: pa.LargeListArray, numbers: Ints) -> list[list[str]]:
    return [[cell.strip() for cell in row] for row in grid.take(numbers).to_pylist()]


def _start(row: list[str]) -> str:
    return repr(next(filter(None, row), "")[:40])


def _without_notes(
    grid: pa.LargeListArray, body: Ints, n_cells: Ints, numeric: list[int], notes: list[str]
) -> Ints:
    """The rows `body`, less comments among them and footnotes below them."""
    width = int(np.bincount(n_cells[body]).argmax())
    short = body[n_cells[body] < width]
    first_cells = grid.values.take(grid.offsets.to_numpy()[short])
    if len(comments := short[np.array(pc.starts_with(first_cells, "# "))]):
        notes.append(f"Left out comments, the first in row {comments[0] + 1}.")
        body = np.setdiff1d(body, comments)
    last = body[len(body) // 2 :][-_TOP:]
    bottom = _rows(grid, last[1:])
    if count := n_footnotes(bottom, np.diff(last) > 1, numeric, width):
        notes.append(f"Left out the notes below the table, starting with {_start(bottom[-count])}.")
    return body[: len(body) - count]


def _as_grid(rows: Iterable[Sequence[str]]) -> pa.LargeListArray:
    kind = pa.large_list(pa.large_string())
    remaining, batches = iter(rows), [pa.array([], kind)]
    while batch := list(itertools.islice(remaining, _BATCH)):
        check_width(max(map(len, batch)))
        batches.append(pa.array(batch, kind))
    return pa.concat_arrays(batches)


def _lengths(grid: pa.LargeListArray) -> tuple[Ints, Ints]:
    """Each row's number of cells, and its number up to the last that holds anything."""
    offsets = grid.offsets.to_numpy()
    filled = pc.not_equal(pc.utf8_trim_whitespace(grid.values), "")
    places = np.append(-1, np.flatnonzero(filled.to_numpy(zero_copy_only=False)))
    last = places[np.searchsorted(places, offsets[1:]) - 1]
    return np.diff(offsets), np.maximum(last + 1 - offsets[:-1], 0)


def _as_columns(grid: pa.LargeListArray, body: Ints, n_cells: Ints, n_used: Ints) -> list[pa.Array]:
    """The rows `body`, without the empty columns at their right."""
    usual = int(np.bincount(n_cells).argmax())
    width = min(usual, int(n_used.max()))
    if len(wrong := np.flatnonzero((n_cells < width) | (n_used > usual))):
        raise ragged(f"Row {body[wrong[0]] + 1}", int(n_cells[wrong[0]]), usual)
    starts = grid.offsets.to_numpy()[body]
    return [grid.values.take(starts + position) for position in range(width)]


def _aligned(headings: list[str], columns: list[pa.Array], number: int) -> list[str]:
    """The headings, at least one for each column, or an error."""
    n_typed = len(headings)
    while len(headings) > len(columns) and not headings[-1]:
        headings = headings[:-1]
    if headings[0].startswith("#") and len(headings) > 1:  # as numpy.savetxt writes a header
        bare = headings[0] == "#" and len(headings) > len(columns)
        headings = (
            headings[1:] if bare else [re.sub(r"^# (?=\S+$)", "", headings[0]), *headings[1:]]
        )
    if n_typed == len(columns) - 1 and len(pc.unique(columns[0])) == len(columns[0]):
        return ["", *headings]  # R's write.table gives the row names no heading
    if len(headings) < len(columns):
        raise ragged(f"The header, row {number + 1},", n_typed, len(columns))
    return headings


def _numeric_columns(top: list[list[str]]) -> list[int]:
    """The positions at which the later rows hold mostly numbers."""
    columns = itertools.zip_longest(*top[len(top) // 2 :], fillvalue="")
    return [
        position
        for position, cells in enumerate(columns)
        if sum(map(is_number, cells)) > sum(map(is_word, cells))
    ]


def _first_row(top: list[list[str]], numeric: list[int]) -> int:
    """The first row that is no title, comment or row of group names."""
    n_cells = Counter(map(len, top[len(top) // 2 :])).most_common(1)[0][0]
    n_filled = [sum(map(bool, row[1:])) + 1 for row in top]  # row names have no heading
    full = min(n_cells, max(n_filled[len(top) // 2 :]))
    for position, row in enumerate(top[:-1]):
        following = top[position + 1]
        worded = any(is_word(cell) for cell in _at(following, numeric))
        names_follow = worded and not any(map(is_number, _at(following, numeric)))
        if len(row) >= n_cells and any(map(is_number, _at(row, numeric))) and not names_follow:
            return position
        short = len(row) < n_cells - 1 or 2 * n_filled[position] <= full
        outdone = names_follow and n_filled[position] < n_filled[position + 1]
        only_row_names = len(row) == 1 and n_cells == 2 and not worded and bool(numeric)
        if not (short or outdone) or only_row_names:
            return position
    return 0


def _is_header(first: list[str], rows: list[list[str]], numeric: list[int]) -> bool:
    if not rows or len(first) == len(rows[0]) - 1:
        return True
    columns = list(itertools.zip_longest(*rows, fillvalue=""))
    if not numeric:
        n_recurring = sum(cell in column for cell, column in zip(first, columns, strict=False))
        return 2 * n_recurring <= len(first)
    cells = _at(first, numeric)
    if any(map(is_word, cells)) or not any(cells):
        return True
    if not first[0] and all(first[1:]) and all(columns[0]) and len(set(columns[0])) == len(rows):
        return True
    if len(first) > 2 and first == [str(position) for position in range(len(first))]:
        if any(map(_is_foreign, first, columns)):
            return True  # as pandas names columns that have no names
    elif not (_ascends(cells) and all(_is_foreign(first[p], columns[p]) for p in numeric)):
        return False
    raise InputError(
        f"The first row ({', '.join(first[:4])}...) could be data or the columns' names. "
        "Say which with --header or --no-header (header=True or False in Python)."
    )


def _at(row: list[str], positions: list[int]) -> list[str]:
    return [row[position] if position < len(row) else "" for position in positions]


def _floats(cells: Iterable[str]) -> list[float]:
    plain = (cell for cell in cells if re.fullmatch(r"-?\d+([.,]\d+)?", cell))
    return [float(cell.replace(",", ".")) for cell in plain]


def _ascends(cells: list[str]) -> bool:
    """Whether the cells are numbers in order, as years or wavelengths would be."""
    steps = np.diff(_floats(cells))
    return len(steps) == len(cells) - 1 > 0 and bool((steps > 0).all() or (steps < 0).all())


def _is_foreign(cell: str, column: Sequence[str]) -> bool:
    """Whether a number stands out from those below it, in size or in being whole."""
    numbers, below = _floats([cell]), np.array(_floats(column))
    if not numbers or len(below) == 0:
        return True
    margin = np.ptp(below) / 2
    far = not below.min() - margin <= numbers[0] <= below.max() + margin
    return far or (cell.isdecimal() and bool((below % 1 != 0).mean() > 0.8))
