"""Columns of cells, as people type them, to numbers, truth values or tidy text."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from partita.io.spelling import MISSING, MISSING_NUMBER, is_number, number_pattern
from partita.runtime.errors import InputError, check_choice
from partita.tables.dates import could_be_serials, count_dates
from partita.tables.units import NUMBER_WITH_UNIT

_SAMPLE = 500  # cells of a column that show how its numbers are written
_MARKS = {".": ".", ",": ",", "point": ".", "comma": ","}
_NUMBER = {mark: re.compile(number_pattern(mark)) for mark in ".,"}
_AS_TEXT = r"""^(?:'|=")([-+]?[\d.,]+)"?$"""  # how a spreadsheet is told that a number is text
_STAND_INS = {-9, -99, -999, -9999, -99999, 999, 9999, 99999}  # for a missing number
_SHORT_ANSWERS = {"no", "ja", "si", "ok", "m", "f", "y", "n"}  # other short codes, like Aa, differ


@dataclass
class Converter:
    """Converts a table's columns, and keeps notes on what it decided.

    `separator` is None for a workbook, whose numbers have decimal points whatever its text has.
    `mixed` has an example of the text in each column that is otherwise numbers.
    """

    separator: str | None = None
    decimal: str | None = None
    missing: Collection[str] = ()
    verbatim: Collection[str] = ()
    notes: list[str] = field(default_factory=list, init=False)
    mixed: dict[str, str] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        if self.decimal is not None:
            self.decimal = _MARKS[check_choice("decimal mark", self.decimal, _MARKS)]
        self.missing, self.verbatim = _texts(self.missing), _texts(self.verbatim)

    def convert(self, typed: Mapping[str, pa.Array]) -> dict[str, pd.Series]:
        """Each column's values."""
        columns = {name: self._present(name, cells) for name, cells in typed.items()}
        samples = {}
        for name in [name for name in columns if name not in self.verbatim]:
            samples[name] = _sample(columns[name])
            if not samples[name] and (bare := _without_unit(columns[name])) is not None:
                columns[name], samples[name] = bare, _sample(bare)
        marks = {name: _marks_shown(sample) for name, sample in samples.items() if sample}
        shown = {mark for column in marks.values() for mark in column if len(column) == 1}
        values = {}
        for name, cells in columns.items():
            if name in marks:
                mark = self.decimal or self._mark(name, samples[name], marks[name], shown)
                values[name] = self._numbers(name, cells, mark)
                self._note_doubts(name, values[name])
            else:
                values[name] = _text(cells) if name in self.verbatim else self._words(name, cells)
        return values

    def tidy(self, name: str, column: pd.Series) -> pd.Series:
        """A column that has its type already, less what is `missing`, with one spelling each."""
        if column.dtype.kind in "iuf" and self.missing:
            return column.mask(column.isin(pd.to_numeric(list(self.missing), errors="coerce")))
        if not isinstance(column.dtype, pd.StringDtype) or name in self.verbatim:
            return column
        cells = pa.chunked_array(pa.array(column.mask(column.isin(self.missing)))).combine_chunks()
        return self._words(name, cells).set_axis(column.index)

    def _note_doubts(self, name: str, column: pd.Series) -> None:
        """Tell of numbers that may not be what they seem."""
        values = column.to_numpy()
        if values.dtype.kind not in "if" or len(values := values[np.isfinite(values)]) < 5:
            return
        if could_be_serials(values) and not count_dates(name, values):
            self.notes.append(
                f"Column {name!r}: read as numbers. If they are a spreadsheet's dates, "
                "name the column in --ignore."
            )
        for extreme in _STAND_INS & {values.min(), values.max()}:
            others = values[values != extreme]
            if len(set(others[:_SAMPLE])) > 1 and np.abs(others - extreme).min() > 2 * np.ptp(
                others
            ):
                self.notes.append(
                    f"Column {name!r}: read {extreme:g} as a number. "
                    f"If it means missing, use --missing {extreme:g}."
                )

    def _present(self, name: str, cells: pa.Array) -> pa.Array:
        spellings = [*self.missing, *([""] if name in self.verbatim else MISSING)]
        cells = pc.utf8_trim_whitespace(cells)
        return pc.if_else(pc.is_in(cells, pa.array(spellings)), None, cells)

    def _mark(self, name: str, sample: list[str], own: str, shown: set[str]) -> str:
        """The decimal mark: as the column shows it, or else as the other columns do."""
        if own.startswith(",") and self.separator == ",":
            self.notes.append(
                f"Column {name!r}: read its commas as decimal marks. "
                "If its cells are lists, name the column in --verbatim."
            )
        if own or shown == {"."} or (shown == {","} and self.separator not in (None, ",")):
            return own[0] if own else next(iter(shown))
        doubtful = "[.,]" if self.separator == ";" or "," in shown else ","
        for cell in sample:
            if re.search(doubtful, cell) and _NUMBER["."].match(cell):
                raise InputError(
                    f"In column {name!r}, {cell} could be a decimal or a number of thousands. "
                    "Name the decimal mark with --decimal point or --decimal comma "
                    "(decimal='.' or ',' in Python)."
                )
        return "."

    def _numbers(self, name: str, cells: pa.Array, mark: str) -> pd.Series:
        if mark == "." and (numbers := _parsed(cells)) is not None:
            return numbers
        plain = _undressed(cells)
        fits = pc.match_substring_regex(plain, number_pattern(mark))
        plain = pc.replace_substring_regex(plain, "[,' ]" if mark == "." else "[.' ]", "")
        plain = pc.replace_substring(pc.utf8_ltrim(plain, "+"), ",", ".")
        absent = pc.is_in(pc.utf8_lower(cells), pa.array(list(MISSING_NUMBER)))
        strays = cells.filter(pc.and_not(pc.invert(fits), absent))
        if len(strays) == 0:
            return _parsed(pc.if_else(fits, plain, None))
        if 2 * len(strays) >= pc.count(cells).as_py():
            return self._words(name, cells)
        # The column stays text, for whatever models it to refuse or leave out.
        self.mixed[name] = strays[0].as_py()
        return _text(pc.if_else(fits, plain, pc.if_else(absent, None, cells)))

    def _words(self, name: str, cells: pa.Array) -> pd.Series:
        if cells.null_count == len(cells):
            return pd.Series(np.full(len(cells), np.nan))
        encoded = cells.dictionary_encode()
        levels = encoded.dictionary
        if set(pc.utf8_lower(levels[:9]).to_pylist()) <= {"true", "false"} and len(levels) < 9:
            truth = pc.equal(pc.utf8_lower(cells), "true").to_pandas()
            return truth.astype("boolean") if cells.null_count else truth
        if 2 * len(levels) > len(cells) > _SAMPLE:  # names or free text, not categories
            return _text(cells)
        sizes = np.bincount(encoded.indices.drop_null().to_numpy())
        spelled = self._one_spelling_each(name, levels.to_pylist(), sizes.tolist())
        return _text(pa.array(spelled, cells.type).take(encoded.indices))

    def _one_spelling_each(self, name: str, levels: list[str], sizes: list[int]) -> list[str]:
        """Each level as the commonest of those that differ from it only in case and the like."""
        tidy = [" ".join(unicodedata.normalize("NFC", level).split()) for level in levels]
        groups: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
        for level, size in zip(tidy, sizes, strict=True):
            groups[unicodedata.normalize("NFKC", level).casefold().rstrip(".")][level] += size
        usual: dict[str, str] = {}
        merged, apart = [], []
        for key, group in groups.items():
            if len(group) > 1 and _are_one_word(key, group):
                commonest = max(group, key=group.__getitem__)
                usual |= dict.fromkeys(group, commonest)
                merged += [f"{level!r} as {commonest!r}" for level in group if level != commonest]
            elif len(group) > 1:
                apart.append(" and ".join(map(repr, group)))
        if merged:
            self.notes.append(
                f"Column {name!r}: read {', '.join(merged[:3])}. "
                "To keep spellings apart, name the column in --verbatim."
            )
        if apart:
            self.notes.append(
                f"Column {name!r}: {apart[0]} are different categories. "
                "If they mean the same, spell them alike."
            )
        return [usual.get(level, level) for level in tidy]


def _texts(values: object) -> list[str]:
    return [str(value) for value in np.ravel(np.array(values, object))]


def _are_one_word(key: str, spellings: Collection[str]) -> bool:
    """Whether the spellings are one word, and not codes such as AaBb and AABb."""
    words = [word for spelling in spellings for word in re.findall(r"[^\W\d_]+", spelling)]
    ordinary = all(word in (word.lower(), word.upper(), word.title()) for word in words)
    return ordinary and (len(key) > 2 or key in _SHORT_ANSWERS)


def _text(cells: pa.Array) -> pd.Series:
    return pd.Series(cells, dtype="str")


def _sample(cells: pa.Array) -> list[str]:
    """Some of a column's numbers, or none if its cells are mostly not numbers."""
    present = cells.drop_null()
    some = present.take(np.arange(0, len(present), max(1, len(present) // _SAMPLE)))
    counts = {
        pair["values"]: pair["counts"]
        for pair in pc.value_counts(some).to_pylist()
        if pair["values"].lower() not in MISSING_NUMBER
    }
    numbers = [cell for cell in counts if is_number(cell)]
    if 2 * sum(counts[cell] for cell in numbers) <= sum(counts.values()):
        return []
    plain = all(cell.isdecimal() for cell in numbers)
    return numbers if plain else _undressed(pa.array(numbers)).to_pylist()


def _without_unit(cells: pa.Array) -> pa.Array | None:
    """The cells less a unit or a mark of text that all their numbers bear, if there is one."""
    first = next((c for c in cells[:_SAMPLE].to_pylist() if c and re.search(r"\d", c)), "")
    if re.match(_AS_TEXT, first):
        bare = pc.replace_substring_regex(cells, _AS_TEXT, r"\1")
    elif (match := NUMBER_WITH_UNIT.fullmatch(first)) and (
        unit := match["before"] or match["after"]
    ):
        bears = pc.match_substring(cells, unit)
        if pc.any(pc.and_not(pc.match_substring_regex(cells, r"\d"), bears)).as_py():
            return None
        stripped = pc.replace_substring_regex(cells, rf"\s*{re.escape(unit)}\s*", "")
        bare = pc.if_else(pc.match_substring_regex(cells, r"\d"), stripped, cells)
        if not all(map(is_number, pc.unique(bare.filter(bears))[:_SAMPLE].to_pylist())):
            return None
    else:
        return None
    return bare if _sample(bare) else None


def _marks_shown(sample: list[str]) -> str:
    """The decimal marks that some numbers must have, the commoner first."""
    fitting = [{mark for mark, number in _NUMBER.items() if number.match(c)} for c in sample]
    votes = {mark: fitting.count({mark}) for mark in _NUMBER}
    return "".join(sorted(filter(votes.get, votes), key=lambda mark: -votes[mark]))


def _undressed(cells: pa.Array) -> pa.Array:
    """Numbers with plain digits and minus signs, and without a unit sign that all of them bear."""
    cells = pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "\N{MINUS SIGN}", "-")
    with_digits = cells.filter(pc.match_substring_regex(cells, r"\d"))
    for sign in "%$€£¥":
        if pc.all(pc.match_substring(with_digits, sign)).as_py():
            cells = pc.replace_substring_regex(cells, rf"\s*[{sign}]\s*", "")
    return pc.replace_substring_regex(cells, r"^(?:\(([\d.,' ]+)\)|([\d.,' ]+)-)$", r"-\1\2")


def _parsed(cells: pa.Array) -> pd.Series | None:
    """Plainly written numbers, as integers if they are all there and whole."""
    try:
        floats = cells.cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    try:
        whole = cells[:_SAMPLE].cast(pa.int64()).null_count == 0 and cells.null_count == 0
        return (cells.cast(pa.int64()) if whole else floats).to_pandas()
    except pa.ArrowInvalid:
        return floats.to_pandas()
