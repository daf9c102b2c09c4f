"""Lines of delimited text as an array, by the fastest parser that can take them."""

import re
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from partita.io.spelling import MISSING
from partita.io.text import SPACES, ragged, split
from partita.runtime.arrays import Ints
from partita.runtime.errors import InputError
from partita.runtime.kernels import kernel
from partita.runtime.threads import run_on_rows

_ZERO, _NINE, _NEWLINE, _SPACE, _QUOTE = b'09\n "'
_LARGEST = 10**8  # one more digit still fits in 32 bits
_INTEGER = re.compile(r"[-+]?\d{1,30}")
_DECIMAL = re.compile(r"[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|inf)", re.IGNORECASE)


class Line(NamedTuple):
    """A line of a file, and its number there."""

    number: int
    text: str


def parse_matrix(lines: list[Line], separator: str, n_jobs: int = 1) -> NDArray[Any]:
    """The cells as integers, or else as floats, or else as numbers, text and None."""
    texts = [line.text for line in lines]
    width = len(_cells(lines[0], separator))
    if len(lines) * width <= sum(map(len, texts)) + len(texts):
        integers = np.empty((len(lines), width), np.int32)

        def parse(rows: slice) -> bool:
            data = np.frombuffer("\n".join([*texts[rows], ""]).encode(), np.uint8)
            return _parse_digits(data, ord(separator), integers[rows])

        if all(run_on_rows(parse, integers, n_jobs)):
            return integers
    try:
        delimiter = None if separator == SPACES else separator
        floats = np.loadtxt(texts, delimiter=delimiter, quotechar='"', comments=None, ndmin=2)
    except ValueError:
        return _parse_any(lines, separator)
    closed = all(text.count('"') % 2 == 0 for text in texts)  # loadtxt lets a quotation run on
    exact = closed and len(floats) == len(lines) and not (np.abs(floats) > 2**53).any()
    return floats if exact else _parse_any(lines, separator)


@kernel
def _parse_digits(data: Ints, separator: int, out: Ints) -> bool:
    """Fill `out` from lines of unsigned integers. False if the lines are anything else."""
    width = out.shape[1]
    row, column = 0, 0
    value = -1  # outside a number
    expected = True  # a cell has begun that holds no number yet
    quoted = False
    for byte in data:
        if _ZERO <= byte <= _NINE:
            if value >= _LARGEST or not expected:
                return False
            value = 10 * max(value, 0) + (byte - _ZERO)
            continue
        if value >= 0:
            if column == width or quoted != (byte == _QUOTE):
                return False
            out[row, column] = value
            column, value, expected = column + 1, -1, False
        elif quoted or (byte == _QUOTE and not expected):
            return False
        if byte == _QUOTE:
            quoted = not quoted
        elif byte == _NEWLINE:
            if expected or column != width:
                return False
            row, column, expected = row + 1, 0, True
        elif byte == separator:
            if expected and separator != _SPACE:
                return False
            expected = True
        elif byte != _SPACE:
            return False
    return True


def _parse_any(lines: list[Line], separator: str) -> NDArray[Any]:
    rows = [_cells(line, separator) for line in lines]
    width = Counter(map(len, rows)).most_common(1)[0][0]
    for line, row in zip(lines, rows, strict=True):
        if len(row) != width:
            raise ragged(f"Line {line.number}", len(row), width)
    codes, cells = pd.factorize(np.array(rows, object).ravel())
    values = np.array([_value(cell.strip()) for cell in cells], object)
    return values[codes].reshape(len(rows), width)


def _value(cell: str) -> Any:
    if cell in MISSING:
        return None
    if _INTEGER.fullmatch(cell):
        return int(cell)
    return float(cell.replace(",", ".")) if _DECIMAL.fullmatch(cell) else cell


def _cells(line: Line, separator: str) -> list[str]:
    try:
        return next(split([line.text], separator), [])
    except InputError:
        raise InputError(
            f"Line {line.number} has a stray or unclosed quotation mark. Remove it."
        ) from None
