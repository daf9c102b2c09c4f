"""How people spell numbers and missing values."""

import re

_MARKS = ["", "NA", "N/A", "n/a", "N/a", "NaN", "nan", "<NA>", "NULL", "null", "\\N", "?", "."]
_SPREADSHEET_ERRORS = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!", "#NV"]

# "None", "Na" and "-" can be categories, so they mean missing only among numbers.
MISSING = frozenset(_MARKS + _SPREADSHEET_ERRORS)
MISSING_NUMBER = frozenset(
    [spelling.lower() for spelling in MISSING]
    + ["none", "missing", "n.a.", "-", "--", "..", "\N{EN DASH}", "\N{EM DASH}", "-nan"]
)

_LOOSE_NUMBER = re.compile(
    r"[-+(\N{MINUS SIGN}$€£¥\s]*[.,]?\d[\d.,'\s]*(e[-+]?\d+)?[-)%€\s]*|[-+]?inf(inity)?",
    re.IGNORECASE,
)


def is_number(cell: str) -> bool:
    """Whether `cell` looks like a number in any of the usual styles."""
    return _LOOSE_NUMBER.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    """Whether `cell` is neither a number nor a missing one."""
    return cell.lower() not in MISSING_NUMBER and not is_number(cell)


def number_pattern(decimal: str) -> str:
    """A regular expression for numbers with this decimal mark, and perhaps grouped thousands."""
    point, group = (r"\.", "[,' ]") if decimal == "." else (",", "[.' ]")
    whole = rf"(?:[1-9]\d{{0,2}}(?:{group}\d{{3}})+|\d+)"
    return rf"^[-+]?(?:(?:{whole}(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?|(?i:inf|infinity))$"
