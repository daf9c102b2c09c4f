"""Dates and times that were saved as text or as numbers."""

import re
from collections.abc import Sequence

import numpy as np

from partita.runtime.arrays import Floats

_CLOCK = r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)?\s*([ap]m)?\s*(z|[a-z]{2,3}t|utc|[+-]\d\d:?\d\d)?"
_MONTH = (
    r"(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|nov(ember)?|dec(ember)?)\.?"
)
_DAYS = [
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d\d?[-/.]\d\d?[-/.](\d\d){1,2}",
    r"(19|20)\d\d-[01]\d|[01]?\d/(19|20)\d\d",
    rf"\d\d?(st|nd|rd|th|\.)?[- /]?{_MONTH}([a-z]*[- ,/]*\d{{2,4}})?",
    rf"{_MONTH}[a-z]*[- ](\d\d?(st|nd|rd|th)?,? )?\d{{2,4}}",
]
_DATE = re.compile(
    rf"((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?({'|'.join(_DAYS)})(,?[ t]{_CLOCK})?|{_CLOCK}",
    re.IGNORECASE,
)
_DAY_NAME = re.compile(r"\b((?<!to )(birth)?date|datetime|timestamp|dob|birthday|datum|fecha)\b")
_MOMENT_NAME = re.compile(r"\b(time|day|at|on|when|created|updated)$")
_DAY_NUMBERS = (3_000, 60_000)  # from a spreadsheet's 1900, Stata's and SAS's 1960 or R's 1970
_RECENT_SERIALS = (36_526, 49_310)  # the years 2000 to 2034, in a spreadsheet
_SECONDS = (6e8, 4e9)  # since 1970


def is_date(text: str) -> bool:
    """Whether `text` is a date or a clock time."""
    return _DATE.fullmatch(text) is not None


def spell_dates(texts: Sequence[str]) -> bool:
    """Whether nearly all of `texts` are dates or clock times."""
    return sum(map(is_date, texts)) >= 0.8 * len(texts)


def count_dates(name: str, values: Floats) -> bool:
    """Whether numbers are dates: such as 20240131, or counts of days or seconds under that name."""
    if _within(values, 19000101, 20991231):
        month, day = np.divmod(values % 10_000, 100)
        return _within(month, 1, 12) and _within(day, 1, 31) and not (values % 1).any()
    words = re.sub(r"[\W_\d]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().lower()
    a_day = _DAY_NAME.search(words) is not None
    if not (a_day or _MOMENT_NAME.search(words)):
        return False
    in_days = _within(values, *_DAY_NUMBERS) if a_day else could_be_serials(values)
    return in_days or any(_within(values / per_second, *_SECONDS) for per_second in (1, 1e3))


def could_be_serials(values: Floats) -> bool:
    """Whether numbers are whole, and all among a spreadsheet's numbers for recent dates."""
    return _within(values, *_RECENT_SERIALS) and not (values % 1).any()


def _within(values: Floats, low: float, high: float) -> bool:
    return bool(low <= values[0] <= high and low <= values.min() and values.max() <= high)
