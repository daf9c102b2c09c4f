"""Read a table from a file."""

import io
import sys
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from partita.runtime.errors import InputError


@dataclass(frozen=True)
class TableFile:
    """A table as values, the same rows as they were typed, and notes on how it was read."""

    frame: pd.DataFrame
    as_typed: pd.DataFrame
    notes: list[str]


def read_table(path: str | Path) -> pd.DataFrame:
    """Read a CSV file, or standard input for "-"."""
    return open_table(path).frame


def open_table(path: str | Path, separator: str | None = None) -> TableFile:
    """`read_table`, keeping what the command line needs beside the values."""
    data = sys.stdin.buffer.read() if str(path) == "-" else Path(path).read_bytes()
    try:
        as_typed = pd.read_csv(io.BytesIO(data), sep=separator or ",", dtype="str", na_filter=False)
        frame = pd.read_csv(
            io.BytesIO(data),
            sep=separator or ",",
            keep_default_na=False,
            na_values=["", "NA", "NaN"],
        )
    except ValueError as error:
        raise InputError(f"Cannot read {path} as a table: {error}") from None
    return TableFile(frame, as_typed, [])
