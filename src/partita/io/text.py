"""Delimited text: from bytes to rows of cells."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator

import charset_normalizer

from partita.io.files import check_readable
from partita.runtime.errors import InputError

SPACES = " "  # as a separator, any run of them
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # in order of preference
_SEPARATORS = "\t;|,"
_SAMPLE_LINES, _SAMPLE_WIDTH = 50, 400
_PER_CHARACTER, _PER_CELL = 7, 40  # bytes that reading a table takes
_NAMED = {"tab": "\t", "\\t": "\t", "space": SPACES, "comma": ",", "semicolon": ";"}
_DECIMAL_COMMA = re.compile(r"-?\d*(,\d+)?")


def decode(data: bytes) -> str:
    """UTF-8, UTF-16 or cp1252 bytes as text, with every line ending in a line feed."""
    check_readable(3 * len(data))
    # The library's own ranking expects prose: it rejects digits and takes UTF-8 signs for cp1252.
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None:
        raise InputError("This is not text in UTF-8, UTF-16 or cp1252. Save it as UTF-8 CSV.")
    text = str(match).replace("\0", "").rstrip("\x1a")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def with_separator(text: str, given: str | None, *, prose: bool, skip: int = 0) -> tuple[str, str]:
    """`text` without the line in which Excel names the separator, and the separator.

    With `prose`, cells may hold spaces, so that spaces separate only where numbers show it.
    """
    if declared := re.match(r'"?sep=(.)"?\n', text):
        text, given = text[declared.end() - 1 :], given or declared[1]
    if given is None:
        return text, _find_separator(_sample(text.split("\n", skip)[-1]), prose)
    separator = _NAMED.get(given, given)
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError(f"The separator must be one character, 'tab' or 'space', not {given!r}.")
    return text, separator


def table_rows(text: str, separator: str) -> Iterator[list[str]]:
    """The cells of each row of a table, if they fit in memory."""
    check_readable(_PER_CHARACTER * len(text) + _PER_CELL * sum(map(text.count, separator + "\n")))
    if re.search(rf'\\"[^"\n{re.escape(separator)}]', text):  # as R's write.table escapes quotes
        text = text.replace('\\"', '""')
    if separator != SPACES:
        text = re.sub(rf'" +(?=[{re.escape(separator)}\n])', '"', text)
    return split(text, separator)


def split(lines: Iterable[str] | str, separator: str) -> Iterator[list[str]]:
    """The cells of each row, with an empty list for an empty line."""
    lines = io.StringIO(lines) if isinstance(lines, str) else lines
    if separator == SPACES:
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    start = 1
    try:
        for row in reader:
            yield row
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"Line {start} cannot be split into cells ({error}). Look there for a stray or "
            "unclosed quotation mark."
        ) from None


def ragged(place: str, n_cells: int, expected: int) -> InputError:
    """The error for a row of the wrong length."""
    return InputError(
        f"{place} has {n_cells} cell{'s' * (n_cells != 1)} where the others have {expected}. "
        "Complete or delete it; if the cells were split wrongly, name the separator with "
        "--separator (separator= in Python)."
    )


def _sample(text: str) -> list[str]:
    """The first lines that are neither empty nor comments."""
    lines: list[str] = []
    for match in re.finditer(r"[^\n]+", text):
        if match[0].strip() and not match[0].startswith("#"):
            lines.append(match[0].strip(" "))
        if len(lines) == _SAMPLE_LINES:
            break
    return lines


def _find_separator(lines: list[str], prose: bool) -> str:
    unquoted = [re.sub(r'"[^"]*"', '""', line) for line in lines]
    common = [s for s in _SEPARATORS if 2 * sum(s in line for line in unquoted) > len(lines)]
    if common == [","] and "," not in lines[0] and prose:
        if all(map(_DECIMAL_COMMA.fullmatch, lines[1:])):
            return ";"  # one column, with decimal commas
        common = [] if SPACES in lines[0] and _in_spaced_columns(unquoted) else common
    if len(common) > 1:
        import clevercsv

        starts = "\n".join(line[:_SAMPLE_WIDTH] for line in lines)
        dialect = clevercsv.Detector().detect(starts, delimiters=common)
        return dialect.delimiter if dialect and dialect.delimiter in common else common[0]
    if common:
        return common[0]
    if any(SPACES in line for line in unquoted) and (not prose or _in_spaced_columns(unquoted)):
        return SPACES
    return next((s for s in _SEPARATORS if lines and s in unquoted[0]), ",")


def _in_spaced_columns(lines: list[str]) -> bool:
    first, *rows = (line.split() for line in lines)
    widths = {len(row) for row in rows}
    even = len(first) > 1 and widths in ({len(first)}, {len(first) + 1})
    return even and any(re.fullmatch(r'""|[-+]?[\d.,]*\d([eE][-+]?\d+)?', c) for c in rows[-1])
