"""Write summary.json, clusters.csv and results.csv."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from partita.runtime.threads import blocks

_CELLS_AT_A_TIME = 2**20
_NEEDS_QUOTES = r'[",;\t\r\n]'  # spreadsheets may split at a semicolon or a tab too
_FORMULA = r"^\s*[=+@-]"  # what a spreadsheet would evaluate...
_SIGNED_NUMBER = r"^\s*[+-][\d.,]*([eE][+-]?\d+)?%?\s*$"  # ...unless it is only a number


def to_json(value: Any) -> str:
    """Strict JSON, with NumPy values as plain ones and null for NaN and infinity."""
    return json.dumps(_plain(value), indent=2, allow_nan=False) + "\n"


def write_clusters(
    path: Path,
    rows: pd.DataFrame,
    cluster: ArrayLike,
    certainty: ArrayLike,
    **more: ArrayLike,
) -> None:
    """Write `rows`, then `cluster`, `certainty` and any `more` columns, as UTF-8 CSV.

    Each has a number for every row. One that is negative or NaN leaves its cell empty.
    """
    clustered = np.asarray(cluster, np.float64) >= 0
    numbers = {"cluster": cluster, "certainty": np.where(clustered, certainty, np.nan), **more}
    added = {name: _rounded(np.asarray(values, np.float64)) for name, values in numbers.items()}
    names = [str(name) for name in rows.columns]
    for position, name in enumerate(names):
        if name in added:
            while name in added or name in names:
                name += "_input"
            names[position] = name
    columns = [pa.array(column.astype("str")) for _, column in rows.items()]
    with path.open("wb") as file:
        file.write(_lines([_as_field(pa.array([name])) for name in [*names, *added]]))
        for block in blocks(len(rows), _CELLS_AT_A_TIME // (len(columns) + len(added))):
            file.write(_lines([_as_field(c[block]) for c in [*columns, *added.values()]]))


def write_table(path: Path, table: pd.DataFrame) -> None:
    """UTF-8, with numbers in full, missing values as empty cells, and text never a formula."""
    header = [_as_field(pa.array([str(name)])) for name in table.columns]
    columns = [
        _as_field(pa.array(column if column.dtype.kind in "iuf" else column.astype("str")))
        for _, column in table.items()
    ]
    path.write_bytes(_lines(header) + _lines(columns))


def _rounded(numbers: np.ndarray) -> pa.Array:
    return pa.array(numbers.round(4), mask=~(numbers >= 0))


def _as_field(values: pa.Array) -> pa.Array:
    """Values as CSV fields: quoted where they must be, and never a formula."""
    text = values.cast(pa.string()).fill_null("")
    if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
        return text
    if not pc.any(pc.match_substring_regex(text, f"{_FORMULA}|{_NEEDS_QUOTES}")).as_py():
        return text
    formula = pc.and_not(
        pc.match_substring_regex(text, _FORMULA), pc.match_substring_regex(text, _SIGNED_NUMBER)
    )
    text = pc.if_else(formula, pc.binary_join_element_wise("'", text, ""), text)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(text, _NEEDS_QUOTES), quoted, text)


def _lines(fields: list[pa.Array]) -> bytes:
    return ("\n".join(pc.binary_join_element_wise(*fields, ",").to_pylist()) + "\n").encode()


def _plain(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        return _plain(value.to_dict("records"))
    if isinstance(value, np.ndarray | np.generic | pd.Series | pd.Index):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or value is pd.NA:
        return None
    return value if isinstance(value, str | int) else str(value)
