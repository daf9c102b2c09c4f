"""Rows in and around a table that are no items: units, notes, repeated headers and summaries."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from partita.io.spelling import is_number, is_word
from partita.runtime.arrays import Bools, Floats

Convert = Callable[[list[pa.Array]], pd.DataFrame]

_MOST_SUMMARIES = 10
_RULE = re.compile("[-=:\\N{EN DASH}\\N{EM DASH}]*")
_NOTE = re.compile(r"[#*†©]+\s|```|(sources?|notes?|quelle|fuente)\s?:|\(\d+ rows?\b", re.I)
_TOTAL = re.compile(r"(grand )?totals?|sum|summe|gesamt", re.IGNORECASE)
_STATISTICS: dict[str, Callable[[Floats], Any]] = {
    r"means?|averages?|avg|mittelwert|moyenne|promedio|m[eé]dia": np.mean,
    r"median": np.median,
    r"sd|std|std?\.? ?dev|standard deviation": lambda x: np.std(x, ddof=1),
    r"se|sem|standard error": lambda x: np.std(x, ddof=1) / np.sqrt(len(x)),
    r"var|variance": lambda x: np.var(x, ddof=1),
    r"min(imum)?": np.min,
    r"max(imum)?": np.max,
    r"n|count": len,
}


def is_rule(row: Sequence[str]) -> bool:
    """Whether the row is only dashes."""
    return all(map(_RULE.fullmatch, row))


def describes_columns(row: Sequence[str], below: list[list[str]], numeric: list[int]) -> bool:
    """Whether a row under the header holds units or questions: words unlike any cell below."""
    columns = list(zip(*below, strict=False))
    cells = dict(enumerate(row[: len(columns)]))
    words = {place: cell for place, cell in cells.items() if is_word(cell)}
    if not numeric or len(below) < 4 or any(map(is_number, row)):
        return False
    if any(cell in columns[place] or re.match(r"[<>]", cell) for place, cell in words.items()):
        return False
    n_odd = sum(place in numeric or 2 * len(set(columns[place])) <= len(below) for place in words)
    return n_odd > 1 or (len(row) > 1 and n_odd == len(words) == 1 and set(words) <= set(numeric))


def n_footnotes(bottom: list[list[str]], after_gap: Bools, numeric: list[int], width: int) -> int:
    """How many of the last rows are notes. `after_gap` marks those that follow an empty row."""
    n_notes = 0
    after_gap = after_gap & (2 * after_gap.sum() <= len(after_gap))  # unless most rows do
    for count, (row, set_apart) in enumerate(zip(bottom[::-1], after_gap[::-1], strict=True), 1):
        filled = [(place, cell) for place, cell in enumerate(row) if cell]
        place, text = filled[0]
        marked = _NOTE.match(text) is not None
        sparse = len(filled) <= max(1, width // 3) or (marked and len(row) != width)
        if not (sparse and is_word(text)):
            break
        prose = len(filled) == 1 and " " in text and (place in numeric or len(row) < width)
        if marked or (width > 1 and (prose or set_apart)):
            n_notes = count
    return n_notes


def repeats_of(headings: Sequence[str], columns: list[pa.Array]) -> Bools:
    """The rows that repeat the header, as where files were joined."""
    same = np.full(len(columns[0]), len(columns) > 1 and any(map(is_word, headings)))
    for heading, column in zip(headings, columns, strict=False):
        if not same.any():
            break
        same &= np.array(pc.equal(pc.utf8_trim(column, " \N{BYTE ORDER MARK}"), heading))
    return same


def labelled_summaries(columns: list[pa.Array], convert: Convert) -> list[str]:
    """The labels of the last rows, where they are totals or the statistics that they name."""
    n_rows = len(columns[0])
    labels: list[str] = []
    unlabelled = list(columns)
    for row in range(n_rows - 1, max(n_rows - _MOST_SUMMARIES, 2) - 1, -1):
        cells = enumerate(column[row].as_py().strip() for column in columns)
        place, label = next((place, cell) for place, cell in cells if cell)
        is_label = pc.equal(columns[place], columns[place][row])
        if not (_is_total(label) or _statistic(label)) or pc.sum(is_label).as_py() > 1:
            break
        labels.insert(0, label)
        unlabelled[place] = pc.if_else(is_label, "", unlabelled[place])
    if all(map(_is_total, labels)):
        return labels
    # Max may be a person and SD a state, so the numbers must bear the label out.
    numbers = _numbers(convert(unlabelled))
    for first in range(len(labels)):
        items, summaries = np.split(numbers, [first - len(labels)])
        pairs = zip(labels[first:], summaries, strict=True)
        if all(_is_total(label) or _holds(label, row, items) for label, row in pairs):
            return labels[first:]
    return []


def unlabelled_summary(frame: pd.DataFrame) -> str | None:
    """Whether the last row's numbers, two or more, are the "sums" or "means" of those above."""
    last = frame.iloc[-1:].select_dtypes("number").dropna(axis="columns")
    if last.shape[1] < 2:
        return None
    if all(_ends_in(np.sum, frame[name]) for name in last):
        return "sums"
    unrounded = (last.round(2) != last).any(axis=None)  # a design's centre point is a mean too
    return "means" if unrounded and all(_ends_in(np.mean, frame[name]) for name in last) else None


def _is_total(label: str) -> bool:
    return _TOTAL.fullmatch(label.rstrip(":")) is not None


def _statistic(label: str) -> Callable[[Floats], Any] | None:
    word = label.rstrip(":.").lower()
    return next((f for names, f in _STATISTICS.items() if re.fullmatch(names, word)), None)


def _numbers(frame: pd.DataFrame) -> Floats:
    return frame.select_dtypes("number").to_numpy(np.float64)


def _holds(label: str, row: Floats, items: Floats) -> bool:
    """Whether most of the row's numbers are the labelled statistic, as far as they are written."""
    statistic, agree = _statistic(label), []
    for value, column in zip(row, items.T, strict=True):
        present = column[np.isfinite(column)]
        if statistic and np.isfinite(value) and len(present) > 1:
            decimals = len(np.format_float_positional(value, 6).partition(".")[2])
            agree.append(abs(statistic(present) - value) <= 0.501 * 10.0**-decimals)
    return 2 * sum(agree) > len(agree)


def _ends_in(statistic: Callable[[Floats], Any], column: pd.Series) -> bool:
    above, last = column.to_numpy(np.float64)[:-1], float(column.iloc[-1])
    above = above[np.isfinite(above)]
    return bool(np.count_nonzero(above) > 3 and last != 0 and np.isclose(statistic(above), last))
