"""Draws in delimited text: tell the header, comments and warm-up from the draws."""

import math
import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from partita.io.files import check_readable
from partita.io.matrix import Line, parse_matrix
from partita.io.spelling import is_word
from partita.io.text import ragged, split, with_separator
from partita.posterior.sources import in_array_columns
from partita.posterior.variables import RawDraws, as_numbers, stack
from partita.runtime.errors import InputError

_COMMENT = re.compile(r"#($|[\s#])|```")
_PER_CHARACTER = 4  # bytes that parsing takes
_SEVERAL = 5  # draws
_MANY = 30  # draws that never use a label, or singletons beside far fewer clusters: not chance


@dataclass(frozen=True)
class TextOptions:
    """What the user said of a text file's layout, and of the threads to read it on."""

    header: bool | None = None
    index: bool = False
    separator: str | None = None
    n_jobs: int = -1


def in_text(text: str, var: str | None, options: TextOptions) -> RawDraws:
    """The labels in text that has a row for each draw."""
    check_readable(_PER_CHARACTER * len(text))
    if text.startswith("["):  # each draw printed as a Python list or array
        text = re.sub(r"^\[([^][]*)\],?$", lambda row: row[1].replace("\n", " "), text, flags=re.M)
    text, separator = with_separator(text, options.separator, prose=False)
    lines, comments, n_titles = _lines(text, separator)
    if options.header is not False and (files := _joined_files(text, lines, separator)):
        chains = [in_text(file, var, options) for file in files]
        return stack(chains, [f"part {number}" for number in range(1, len(chains) + 1)])
    first = _cells(lines[0].text, separator)
    first_row = parse_matrix(lines[:1], separator)
    rest = lines[1:]
    body = parse_matrix(rest, separator, options.n_jobs) if rest else np.empty((0, len(first)))
    has_header = options.header
    if has_header is None:
        quoted = [line.text.endswith('"') for line in lines[:2]] == [True, False]
        has_header = _is_header(first, first_row[0], body, quoted)
    notes = [f"skipped {n_titles} title line{'s' * (n_titles > 1)}"] if n_titles else []
    if has_header:
        names = _names(first, body, lines.pop(0))
        if options.header is None and all(cell.isdecimal() for cell in first):
            notes.append("took the first row for column names (if it is a draw, use --no-header)")
    else:
        if len(first) != body.shape[1]:
            raise ragged(f"Line {lines[0].number}", len(first), body.shape[1])
        body = np.vstack([first_row, body]) if len(body) else first_row
        names = _commented_names(comments, lines[0], len(first), separator)
    if n_warmup := _stan_warmup(comments, lines):
        body = body[n_warmup:]
        notes.append(f"left out {n_warmup} warm-up draws")
    if options.index:
        names, body = names[1:], body[:, 1:]
        notes.append("left out the row names")
    raw = _checked(in_array_columns(names, body, var))
    return raw.described(raw.source, *notes)


def _lines(text: str, separator: str) -> tuple[list[Line], list[Line], int]:
    """The lines of the table, the comments, and the number of title lines above the table."""
    lines, comments = [], []
    for number, line in enumerate(text.split("\n"), 1):
        if _COMMENT.match(line):
            comments.append(Line(number, line))
        elif line.strip(separator + " \t"):
            lines.append(Line(number, line.rstrip(" ")))
    if not lines:
        raise InputError("The file is empty. Give a row for each draw and a column for each item.")
    top, last = lines[0].text, lines[-1].text
    last_has_name = not top.endswith(separator) and top.count(separator) == last.count(separator)
    if not last_has_name and all(line.text.endswith(separator) for line in lines[1:]):
        lines = [Line(number, line.removesuffix(separator)) for number, line in lines]
    n_titles = 0
    while n_titles < len(lines) - 1 and _is_title(lines[n_titles].text, lines[-1].text, separator):
        n_titles += 1
    return lines[n_titles:], comments, n_titles


def _joined_files(text: str, lines: list[Line], separator: str) -> list[str]:
    """The files that were put end to end, where a header above numbers comes again."""
    starts = [line.number - 1 for line in lines if line.text == lines[0].text]
    cells = (line.text.replace('"', "").split(separator) for line in lines[:2])
    if len(starts) == 1 or [any(map(is_word, row)) for row in cells] != [True, False]:
        return []
    rows = text.split("\n")
    return ["\n".join(rows[: starts[0]] + rows[a:b]) for a, b in pairwise([*starts, len(rows)])]


def _is_title(line: str, last: str, separator: str) -> bool:
    filled = list(filter(None, _cells(line, separator)))
    words = bool(filled) and is_word(filled[0]) and len(filled[0]) > 2
    return words and 2 * len(filled) < len(_cells(last, separator))


def _cells(line: str, separator: str) -> list[str]:
    return [cell.strip() for cell in next(split([line], separator), [])]


def _is_header(first: list[str], values: NDArray[Any], body: NDArray[Any], quoted: bool) -> bool:
    words = sum(map(is_word, first))
    distinct = len(set(first)) == len(first)
    if len(body) == 0:
        return distinct and words > 0
    if distinct and len(first) > 1 and not first[0]:
        return True  # above row names
    if body.dtype == object and np.isnan(as_numbers(body[0])).mean() > 0.5:
        reused = pd.Series(first, dtype=object).isin(body.ravel())
        if distinct and reused.any() and not reused.all():
            raise _ambiguous_header()
        return distinct and not reused.any()
    if 2 * words > len(first) or (distinct and is_word(first[0])):
        return True
    if distinct and words:
        raise _ambiguous_header()
    row = as_numbers(values)
    if not distinct or len(first) < 2 or not np.isfinite(row).all() or (row % 1).any():
        return False
    return quoted or (len(first) == body.shape[1] and _numbers_name_columns(row, body))


def _numbers_name_columns(row: NDArray[np.float64], body: NDArray[Any]) -> bool:
    """Whether distinct whole numbers are column names, and not a draw of singletons."""
    labels = pd.unique(body.ravel())
    unused = ~pd.Series(row).isin(labels)
    in_sequence = row[0] in (0, 1) and (np.diff(row) == 1).all()
    if not in_sequence and (unused.mean() <= 0.5 or row.max() <= len(row)):
        return False
    from_one = row[0] == 0 and set(labels) == set(range(1, len(labels) + 1))
    foreign = from_one if in_sequence else unused.all()
    if (foreign and len(body) >= _MANY) or (len(row) >= _MANY and 2 * len(labels) < len(row)):
        return True
    raise _ambiguous_header()


def _ambiguous_header() -> InputError:
    return InputError(
        "The first row could name the columns, or be a draw with each item in a cluster of its "
        "own. Say which with --header or --no-header (header=True or False in Python)."
    )


def _names(first: list[str], body: NDArray[Any], line: Line) -> pd.Index:
    if len(first) == body.shape[1] - 1:
        first = ["", *first]  # R's write.table gives the row names no heading
    if len(first) != body.shape[1]:
        raise ragged(f"The header, line {line.number},", len(first), body.shape[1])
    return pd.Index(first)


def _commented_names(comments: list[Line], first: Line, width: int, separator: str) -> pd.Index:
    """The header that numpy.savetxt writes as a comment, or else the columns' positions."""
    above = [line.text for line in comments if line.number == first.number - 1]
    names = above[0].lstrip("# ").split(separator) if above else []
    return pd.Index(map(str.strip, names)) if len(set(names)) == width else pd.RangeIndex(width)


def _stan_warmup(comments: list[Line], lines: list[Line]) -> int:
    """The number of warm-up draws that Stan's comments say come first."""
    for number, comment in comments:
        if "Adaptation terminated" in comment:
            return sum(line.number < number for line in lines)
    settings = dict(re.findall(r"(\w+) ?= ?(\w+)", "\n".join(line.text for line in comments)))
    if settings.get("save_warmup") not in ("1", "true") or "fixed_param" in settings.values():
        return 0
    n_warmup = settings.get("num_warmup", settings.get("warmup", "0"))
    thin = settings.get("thin", "1")
    return math.ceil(int(n_warmup) / max(1, int(thin))) if (n_warmup + thin).isdecimal() else 0


def _checked(raw: RawDraws) -> RawDraws:
    """Refuse what would pass for labels but is more likely a slip."""
    if raw.values.shape[1] == 1:
        raise InputError(
            "There is only one column of labels. Give a row for each draw and a column for each "
            "item; for a CODA chain, give its index file too."
        )
    if raw.values.dtype != object:
        return raw
    text = np.isnan(as_numbers(raw.values)) & pd.notna(raw.values)
    if 0 < 2 * text.sum() <= text.size and text.any(axis=1).sum() <= max(1, len(text) // 20):
        draw, item = np.argwhere(text)[0]
        raise InputError(
            f"The label at draw {draw + 1}, item {item + 1} (counting from 1) is "
            f"{raw.values[draw, item]!r}, among labels that are numbers. Mend it, or delete that "
            "row if it is no draw."
        )
    worded = text.all(axis=0)
    if len(text) >= _SEVERAL and worded.any() and not text[:, ~worded].any() and not worded.all():
        raise InputError(
            f"Item {np.argmax(worded) + 1} (counting from 1) has only text such as "
            f"{raw.values[0, np.argmax(worded)]!r}, where others have only numbers. Give one row "
            "for each draw and one column for each item: drop that column, or pivot a long table."
        )
    return raw
