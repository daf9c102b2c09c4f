"""A file's bytes, unpacked within a limit, and what kind of file they are."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from partita.runtime.errors import InputError

MAX_UNPACKED = 2**30  # bytes; a large file may also unpack to _MAX_RATIO times its size
_MAX_RATIO = 10
_CHUNK = 2**24
_PACKED: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_KINDS = {
    "NumPy": rb"\x93NUMPY",
    "zip": rb"PK\x03\x04",
    "workbook": rb"\xd0\xcf\x11\xe0",
    "Parquet": rb"PAR1\x15",
    "netCDF": rb"\x89HDF|CDF[\x01\x02]",
    "R": rb"RD[XA][23]\n|X\n\0\0\0|A\r?\n[23]\r?\n\d{6}\r?\n",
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
        data = sys.stdin.buffer.read() if str(path) == "-" else Path(path).expanduser().read_bytes()
    except OSError as error:
        raise InputError(f"{error.strerror}. Give the path of a file that you can read.") from None
    for magic, opener in _PACKED.items():
        if re.match(magic, data):
            data = _unpack(data, opener)
            break
    kind = next((kind for kind, magic in _KINDS.items() if re.match(magic, data)), "text")
    return (_kind_of_zip(data) if kind == "zip" else kind), data


def check_unpacked(size: int, packed_size: int) -> None:
    """Refuse a small file that would fill the memory."""
    if size > max(MAX_UNPACKED, _MAX_RATIO * packed_size):
        raise InputError(
            f"The file unpacks to more than the limit of {MAX_UNPACKED / 2**30:g} GiB. "
            "If that is right, save it without compression."
        )


def read_parquet(data: bytes) -> pd.DataFrame:
    """The table in a Parquet file."""
    import pyarrow.parquet

    with parsing("Parquet"):
        file = pyarrow.parquet.ParquetFile(io.BytesIO(data))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        stored = sum(group.total_byte_size for group in groups)
        check_unpacked(max(stored, file.metadata.num_rows * len(file.schema)), len(data))
        return file.read().to_pandas()


def _unpack(data: bytes, opener: Callable[[Any], Any]) -> bytes:
    unpacked = io.BytesIO()
    with parsing("compressed"), opener(io.BytesIO(data)) as file:
        while chunk := file.read(_CHUNK):
            check_unpacked(unpacked.tell() + len(chunk), len(data))
            unpacked.write(chunk)
    return unpacked.getvalue()


def _kind_of_zip(data: bytes) -> str:
    with parsing("zip"), zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
    check_unpacked(sum(member.file_size for member in members), len(data))
    names = [member.filename for member in members]
    if all(name.endswith(".npy") for name in names):
        return "NumPy"
    if any(name.startswith("xl/") or name == "content.xml" for name in names):
        return "workbook"
    raise InputError("This is a zip archive. Unpack it, and give the file inside.")
