"""A file's bytes, unpacked within a limit, and what kind of file they are."""

import bz2
import gzip
import io
import lzma
import math
import os
import re
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from partita.runtime.errors import InputError
from partita.runtime.memory import check_fits

MAX_COLUMNS = 50_000
MAX_UNPACKED = 2**30  # bytes; a large file may also unpack to _MAX_RATIO times its size
_MAX_RATIO = 10
_CHUNK = 2**24
_BATCH = 1024  # rows of Parquet unpacked at a time
_NO_FILE = re.compile(r"^__MACOSX/|\.DS_Store$|/$")
_PACKED = {gzip.open: rb"\x1f\x8b", bz2.open: rb"BZh\d1AY", lzma.open: rb"\xfd7zXZ"}
_KINDS = {
    "NumPy": rb"\x93NUMPY",
    "zip": rb"PK\x03\x04",
    "workbook": rb"\xd0\xcf\x11\xe0",
    "Parquet": rb"PAR1\x15",
    "netCDF": rb"\x89HDF|CDF[\x01\x02]",
    "R": rb"RD[XA][23]\n|X\n\0\0\0|A\r?\n[23]\r?\n\d{6}\r?\n",
}
_FOREIGN = {
    "JSON": rb'\s*(\[\s*[\[{]|\{\s*")',
    "HTML or XML": rb"(?i)\s*<(!doctype|\?xml|html\b|table\s)",
    "Stata": rb"<stata_dta>|[\x71-\x73][\x01\x02]\x01\x00",
    "SPSS": rb"\$FL[23]@",
    "SAS": rb"\x00{12}\xc2\xea\x81\x60|HEADER RECORD\*",
    "Feather": rb"ARROW1\x00",
    "MATLAB": rb"MATLAB \d\.\d MAT",
    "pickle": rb"\x80[\x02-\x05]",
    "PDF": rb"%PDF-",
}


def name_of(path: str | Path) -> str:
    """What messages call the file."""
    return "standard input" if str(path) == "-" else str(path)


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Put the file's name before the message of any InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Around a library's parser, each of which raises errors of its own for a damaged file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(
            f"This {kind} file is damaged or cannot be read ({error}). Save it again, or as CSV."
        ) from None


def load(path: str | Path) -> tuple[str, bytes]:
    """The kind of the file at `path` ("-" is standard input), by its content, and its bytes."""
    if not isinstance(path, str) and not hasattr(path, "__fspath__"):
        raise InputError(f"Give the path of a file, not a {type(path).__name__}.")
    try:
        data = _read_all(sys.stdin.buffer) if str(path) == "-" else _read_file(Path(path))
    except OSError as error:
        raise InputError(f"{error.strerror}. Give the path of a file that you can read.") from None
    if opener := _by_magic(_PACKED, data):
        with parsing("compressed"), opener(io.BytesIO(data)) as file:
            data = _read_all(file, len(data))
    kind = _by_magic(_KINDS, data)
    if kind == "zip":
        kind, data = _in_zip(data)
    if foreign := _by_magic(_FOREIGN, data):
        raise InputError(f"Partita does not read {foreign} files. Save the data as CSV.")
    return kind or "text", data


def check_width(n_columns: int) -> None:
    """Refuse a table of too many columns."""
    if n_columns > MAX_COLUMNS:
        raise InputError(
            f"The table has {n_columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Give a row for each item, and only the columns to cluster on."
        )


def check_readable(n_bytes: float) -> None:
    """Refuse a file whose reading would take `n_bytes`, where they are not available."""
    check_fits("Reading the file", n_bytes, "Give fewer rows or columns, or use more memory.")


def check_unpacked(size: int, packed_size: float) -> None:
    """Refuse a small file that would fill the memory."""
    if size > max(MAX_UNPACKED, _MAX_RATIO * packed_size):
        raise InputError(
            f"The file unpacks to more than the limit of {MAX_UNPACKED / 2**30:g} GiB. "
            "If that is right, save it without compression."
        )
    check_readable(2 * size)


def read_parquet(data: bytes) -> pd.DataFrame:
    """The table in a Parquet file."""
    import pyarrow.parquet

    with parsing("Parquet"):
        file = pyarrow.parquet.ParquetFile(io.BytesIO(data))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        stored = sum(group.total_byte_size for group in groups)
        n_cells = file.metadata.num_rows * len(file.schema)
        check_unpacked(max(stored, n_cells), len(data))
        check_readable(16 * n_cells)
        batches, text_size = [], 0
        for batch in file.iter_batches(_BATCH):  # a text stored once may fill many rows
            text_size += max(0, batch.nbytes - 64 * batch.num_rows * batch.num_columns)
            check_unpacked(text_size, len(data))
            batches.append(batch)
        return pyarrow.Table.from_batches(batches, file.schema_arrow).combine_chunks().to_pandas()


def _by_magic(options: dict[Any, bytes], data: bytes) -> Any:
    """The option whose pattern `data` starts with, or None."""
    return next((option for option, magic in options.items() if re.match(magic, data)), None)


def _read_file(path: Path) -> bytes:
    with path.expanduser().open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        check_readable(2 * size)
        return file.read() if size else _read_all(file)  # a pipe has no size


def _read_all(stream: Any, packed_size: float = math.inf) -> bytes:
    content = io.BytesIO()
    while chunk := stream.read(_CHUNK):
        check_unpacked(content.tell() + len(chunk), packed_size)
        content.write(chunk)
    return content.getvalue()


def _in_zip(data: bytes) -> tuple[str | None, bytes]:
    """A zip archive's kind and bytes, or those of its only file."""
    with parsing("zip"), zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_unpacked(sum(member.file_size for member in archive.infolist()), len(data))
        names = [name for name in archive.namelist() if not _NO_FILE.search(name)]
        if all(name.endswith(".npy") for name in names):
            return "NumPy", data
        if any(name.startswith("xl/") or name == "content.xml" for name in names):
            return "workbook", data
        if len(names) == 1:
            with archive.open(names[0]) as file:
                inner = _read_all(file, len(data))
            if (kind := _by_magic(_KINDS, inner)) != "zip":
                return kind, inner
    raise InputError("This is a zip archive. Unpack it, and give the file inside.")
