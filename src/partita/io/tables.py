"""Read a table as people and their programs save it."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from partita.io.files import blaming, check_width, load, name_of, read_parquet
from partita.io.layout import Layout, find_layout
from partita.io.margins import labelled_summaries, unlabelled_summary
from partita.io.text import decode, table_rows, with_separator
from partita.io.values import Converter
from partita.io.workbooks import read_sheet
from partita.runtime.errors import InputError, check_choice, check_count

_ROW_NAMES = ("", "Unnamed: 0", "...1")


@dataclass(frozen=True)
class TableFile:
    """A table as values, the same rows as they were typed, and notes on how it was read.

    `mixed` has an example of the text in each column that is otherwise numbers.
    """

    frame: pd.DataFrame
    as_typed: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    mixed: dict[str, str] = field(default_factory=dict)


def read_table(
    path: str | Path,
    *,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    skip: int = 0,
    sheet: str | None = None,
    missing: Sequence[str] = (),
    verbatim: Sequence[str] = (),
) -> pd.DataFrame:
    """Read a table from delimited text, an Excel or OpenDocument workbook, or Parquet.

    The encoding, separator, decimal mark and header are found from the file. Titles, footnotes,
    empty rows, rows of totals and stray spaces are left out, row names become the index, and `Male`
    beside `male` is one category. A warning tells of each choice that could be wrong, and a file
    that can be read in two ways raises an `InputError` that names the option to give.

    Parameters
    ----------
    path
        The file, which may be compressed; "-" is standard input.
    header
        Whether the table's first row names the columns.
    separator
        The character between cells, or "tab" or "space".
    decimal
        The decimal mark: "." or ",".
    skip
        The number of rows above the table.
    sheet
        The sheet to read, where a workbook has several.
    missing
        More spellings of a missing value, such as "-999".
    verbatim
        Columns to keep as text, just as they are spelled.

    Examples
    --------
    >>> import pathlib, tempfile, partita
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "patients.csv")
    ...     _ = path.write_text("weight;symptom\\n71,5;None\\nn/a;Cough\\n")
    ...     partita.read_table(path)
       weight symptom
    0    71.5    None
    1     NaN   Cough
    """
    table = open_table(path, header, skip, sheet, Converter(separator, decimal, missing, verbatim))
    mixed = [
        f"Column {name!r} is mostly numbers, but stays text because of cells such as {cell!r}. "
        "Correct them, or list them in missing=."
        for name, cell in table.mixed.items()
    ]
    for note in table.notes + mixed:
        warnings.warn(note, stacklevel=2)
    return table.frame


def open_table(
    path: str | Path,
    header: bool | None = None,
    skip: int = 0,
    sheet: str | None = None,
    converter: Converter | None = None,
) -> TableFile:
    """`read_table`, keeping what the command line needs beside the values."""
    check_count("skip", skip, minimum=0)
    converter = converter or Converter()
    with blaming(name_of(path)):
        kind, data = load(path)
        if kind == "Parquet":
            return _from_frame(read_parquet(data), converter)
        if kind == "workbook":
            rows, notes = read_sheet(data, sheet, converter.decimal or ".")
            layout = find_layout(rows, header, skip)
            layout = replace(layout, notes=notes + layout.notes)
        elif kind == "text":
            layout, converter = _in_text(decode(data), header, skip, converter)
        else:
            raise InputError(f"This {kind} file is no table. Save it as CSV, Excel or Parquet.")
        if lines := _lines_in_one_column(layout):
            layout, converter = _in_text(lines, header, 0, replace(converter, separator=None))
        return _from_layout(layout, converter)


def _in_text(
    text: str, header: bool | None, skip: int, converter: Converter
) -> tuple[Layout, Converter]:
    text, separator = with_separator(text, converter.separator, prose=True, skip=skip)
    layout = find_layout(table_rows(text, separator), header, skip)
    return layout, replace(converter, separator=separator)


def _lines_in_one_column(layout: Layout) -> str | None:
    """The text of a table that a spreadsheet opened with the wrong separator, and saved again."""
    if layout.headings is None or len(layout.columns) > 1:
        return None
    heading, cells = layout.headings[0], layout.columns[0]
    for separator in ",;":
        if 2 <= heading.count(separator) <= pc.min(pc.count_substring(cells, separator)).as_py():
            return None if f"{separator} " in heading else "\n".join([heading, *cells.to_pylist()])
    return None


def _from_frame(frame: pd.DataFrame, converter: Converter) -> TableFile:
    if frame.empty:
        raise InputError("The table is empty. Give a row for each item.")
    check_width(frame.shape[1])
    numbered = isinstance(frame.index, pd.RangeIndex)
    as_typed = frame if numbered else frame.reset_index(allow_duplicates=True)
    if all(frame.index.names) and not frame.index.is_unique:
        frame = as_typed  # a variable that was set as the index
    tidy = pd.DataFrame(
        {
            place: converter.tidy(str(name), column)
            for place, (name, column) in enumerate(frame.items())
        },
        copy=False,
    )
    return TableFile(tidy.set_axis(frame.columns, axis="columns"), as_typed, converter.notes)


def _from_layout(layout: Layout, converter: Converter) -> TableFile:
    notes, columns = list(layout.notes), layout.columns
    headings = layout.headings or [f"column_{place + 1}" for place in range(len(columns))]

    def values(columns: list[pa.Array]) -> pd.DataFrame:
        named = dict(zip(_distinct(headings, []), columns, strict=True))
        return pd.DataFrame(replace(converter).convert(named))

    if labels := labelled_summaries(columns, values):
        rows = "rows, which are" if len(labels) > 1 else "row, which is"
        notes.append(f"Left out the last {rows} labelled {', '.join(map(repr, labels))}.")
        columns = [column[: -len(labels)] for column in columns]
    filled = [(h, c) for h, c in zip(headings, columns, strict=True) if h or _holds_anything(c)]
    headings, columns = [heading for heading, _ in filled], [column for _, column in filled]
    typed = dict(zip(_distinct(headings, notes), columns, strict=True))
    for name in converter.verbatim:
        check_choice("column", name, typed)
    frame = pd.DataFrame(converter.convert(typed), copy=False)
    as_typed = pa.table(typed).to_pandas().set_axis(headings, axis="columns")
    if summary := unlabelled_summary(frame):
        notes.append(f"Left out the last row, which holds the {summary} of the others.")
        frame, as_typed = frame.iloc[:-1], as_typed.iloc[:-1]
    if headings[0] in _ROW_NAMES and len(headings) > 1:
        frame = _with_row_names(frame)
    return TableFile(frame, as_typed, notes + converter.notes, converter.mixed)


def _holds_anything(column: pa.Array) -> bool:
    return pc.any(pc.not_equal(pc.utf8_trim_whitespace(column), "")).as_py()


def _distinct(headings: list[str], notes: list[str]) -> list[str]:
    """A name of its own for each column."""
    names: dict[str, None] = {}
    taken, last_suffix = set(headings), dict.fromkeys(headings, 1)
    for place, heading in enumerate(headings, 1):
        name = stem = " ".join(heading.split()) or f"column_{place}"
        while name in names or (name != heading and name in taken):
            last_suffix[heading] += 1
            name = f"{stem}_{last_suffix[heading]}"
        if heading and last_suffix[heading] == 2:
            notes.append(f"Another column is also called {heading!r}: it is now {name!r}.")
        names[name] = None
    return list(names)


def _with_row_names(frame: pd.DataFrame) -> pd.DataFrame:
    first = frame.iloc[:, 0]
    if first.dtype.kind == "f" or (first.dtype.kind != "i" and not first.is_unique):
        return frame  # a column of data that lacks a name
    rest = frame.iloc[:, 1:]
    counts = first.dtype.kind == "i" and first.iloc[0] in (0, 1) and (np.diff(first) == 1).all()
    return rest if counts else rest.set_axis(pd.Index(first).rename(None))
