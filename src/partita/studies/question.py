"""A study that comes with Partita: what it asks, how it is laid out and how it is read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from partita.report.page import Chart, Section
from partita.studies.result import StudyResult
from partita.studies.study import Study


@dataclass(frozen=True)
class Question:
    """`design(quick)` lays the study out, and `answer` reads its result.

    The sections are printed and put in the report, and the title of the first is the answer.
    Each of `figures` is put in the report too, and written to a file of that name, as SVG.
    """

    text: str
    design: Callable[[bool], Study]
    answer: Callable[[StudyResult], Sequence[Section]]
    figures: Mapping[str, Callable[[StudyResult], Chart]]
