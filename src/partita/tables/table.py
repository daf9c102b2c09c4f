"""A DataFrame or an array as blocks of numbers, one block for each role."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from partita.runtime.arrays import Floats, Ints
from partita.runtime.errors import InputError
from partita.tables.cells import Level, as_codes, as_counts, as_numbers
from partita.tables.roles import Column, Role
from partita.tables.schema import Names, Schema, infer_schema


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Rows x columns, C-contiguous, for each role. `as_table` makes one.

    `measurements` and `counts` are float64 with NaN for a missing cell. `categories` holds
    positions in `levels`, with -1 for a missing cell.
    """

    schema: Schema
    index: pd.Index
    measurements: Floats
    categories: Ints
    counts: Floats

    @property
    def n_rows(self) -> int:
        return len(self.index)

    @property
    def measurement_names(self) -> tuple[str, ...]:
        return self.schema.names("measurement")

    @property
    def category_names(self) -> tuple[str, ...]:
        return self.schema.names("category")

    @property
    def count_names(self) -> tuple[str, ...]:
        return self.schema.names("count")

    @property
    def levels(self) -> tuple[tuple[Level, ...], ...]:
        """The levels of each category column, in the order of their codes."""
        return tuple(c.levels for c in self.schema.columns if c.role == "category")

    @property
    def left_out(self) -> dict[str, str]:
        """Why each unused column is unused."""
        return {c.name: c.reason for c in self.schema.columns if c.role == "left out"}

    def encode(self, data: Any) -> "Table":
        """New rows with this table's roles and levels. An unseen level becomes missing."""
        return encode(self.schema, data)

    def __repr__(self) -> str:
        return (
            f"Table({self.n_rows} rows; measurements: {len(self.measurement_names)}, "
            f"categories: {len(self.category_names)}, counts: {len(self.count_names)}, "
            f"left out: {len(self.left_out)})"
        )


def as_table(
    data: Any,
    *,
    numeric: Names = (),
    categorical: Names = (),
    counts: Names = (),
    columns: Names | None = None,
    ignore: Names = (),
) -> Table:
    """Infer the role of each column of a DataFrame, Series or array, and convert it.

    `numeric`, `categorical` and `counts` set roles; `columns` keeps only those named (and those
    given a role), and `ignore` leaves some out. Names are compared as text, and an array's columns
    are "0", "1", .... In an array of floats, every column that varies is a measurement.

    >>> table = as_table(pd.DataFrame({"mass": [3750, 3800, 5200], "sex": ["m", "f", None]}))
    >>> table.measurement_names, table.levels, table.categories.ravel().tolist()
    (('mass',), (('f', 'm'),), [1, 0, -1])
    """
    if isinstance(data, Table):
        if columns is not None or any(np.size(o) for o in (numeric, categorical, counts, ignore)):  # type: ignore[arg-type]
            raise InputError("This Table has its roles already. To change them, pass the data.")
        return data
    frame = as_frame(data)
    schema = infer_schema(
        frame,
        numeric=numeric,
        categorical=categorical,
        counts=counts,
        columns=columns,
        ignore=ignore,
        all_numeric=not is_labelled(data) and all(dtype.kind == "f" for dtype in frame.dtypes),
    )
    return _convert(schema, frame)


def encode(schema: Schema, data: Any) -> Table:
    """Convert rows by a fitted schema: a DataFrame by column name, an array by position."""
    if isinstance(data, Table):
        if data.schema != schema:
            raise InputError("This Table has other columns or levels than the fitted one.")
        return data
    frame = as_frame(data)
    names = [column.name for column in schema.columns]
    if not is_labelled(data) or schema.is_positional:
        if frame.shape[1] != len(names):
            raise InputError(
                f"The new rows have {frame.shape[1]} columns, where the fitted table had "
                f"{len(names)}. Give the same columns in the same order."
            )
        if set(frame.columns) != set(names) or not is_labelled(data):
            frame = frame.set_axis(names, axis=1)
    for column in schema.columns:
        if column.role != "left out" and column.name not in frame.columns:
            raise InputError(
                f"The new rows lack the column {column.name!r}. Add it, even if empty."
            )
    return _convert(schema, frame)


def as_frame(data: Any) -> pd.DataFrame:
    """`data` as a DataFrame with at least one cell, and distinct texts as column names."""
    if isinstance(data, pd.Series | pd.DataFrame):
        frame = pd.DataFrame(data)
    elif hasattr(data, "columns") and hasattr(data, "to_pandas"):
        frame = data.to_pandas()
    else:
        frame = _frame_of_cells(data)
    if frame.empty:
        lacking = "feature(s)" if len(frame) else "row(s)"
        raise InputError(
            f"The table is empty: 0 {lacking} (shape={frame.shape}) "
            "while a minimum of 1 is required."
        )
    frame = frame.set_axis([str(name) for name in frame.columns], axis=1)
    if frame.columns.has_duplicates:
        name = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"Two columns are named {name!r}. Rename one.")
    for name, dtype in frame.dtypes.items():
        if dtype.kind == "c":
            raise InputError(f"Complex data not supported: column {name!r} must hold real numbers.")
    return frame


def is_labelled(data: Any) -> bool:
    """Whether the columns of `data` have names of their own, as an array's do not."""
    return isinstance(data, pd.Series | dict) or hasattr(data, "columns")


def _frame_of_cells(data: Any) -> pd.DataFrame:
    if hasattr(data, "toarray"):
        raise InputError("A sparse matrix is not supported. Pass its .toarray().")
    try:
        if isinstance(data, dict):
            return pd.DataFrame(data)
        cells = data if isinstance(data, list | np.ndarray) else np.asarray(data)
        if np.ndim(cells) in (1, 2):
            return pd.DataFrame(cells, copy=False).infer_objects()
    except ValueError:
        pass
    hint = " To read a file, use partita.read_table." * isinstance(data, str)
    raise InputError(
        f"Expected a DataFrame, or an array with rows of equal length, "
        f"not this {type(data).__name__}.{hint}"
    )


def _convert(schema: Schema, frame: pd.DataFrame) -> Table:
    def block(role: Role, dtype: type, convert: Callable[[Column], Any]) -> Any:
        columns = [column for column in schema.columns if column.role == role]
        by_column: Any = np.empty((len(columns), len(frame)), dtype)
        for position, column in enumerate(columns):
            by_column[position] = convert(column)
        return np.ascontiguousarray(by_column.T)

    return Table(
        schema,
        frame.index,
        measurements=block("measurement", np.float64, lambda c: as_numbers(frame[c.name])),
        categories=block("category", np.int32, lambda c: as_codes(frame[c.name], c.levels)[0]),
        counts=block("count", np.float64, lambda c: as_counts(frame[c.name])),
    )
