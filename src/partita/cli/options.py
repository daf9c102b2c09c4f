"""Options that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from partita.cli.terminal import notice
from partita.io.tables import TableFile, open_table
from partita.io.values import Converter


@Parameter(name="*", group="Output and running")
@dataclass(frozen=True, kw_only=True)
class Common:
    """The options of every command."""

    output: Annotated[Path | None, Parameter(alias="-o")] = None
    "The folder for the results. By default a new one, named after the input and the command."
    force: bool = False
    "Replace an earlier result in that folder."
    json: bool = False
    "Print the summary as JSON."
    report: Annotated[bool, Parameter(negative="--no-report")] = True
    "Whether to write report.html."
    seed: int = 0
    "The same seed gives the same result."
    jobs: int = -1
    "The number of threads; -1 uses every core. It does not change the result."


@Parameter(name="*", group="Reading the file")
@dataclass(frozen=True, kw_only=True)
class Delimited:
    """The options of commands that read delimited text."""

    header: Annotated[bool | None, Parameter(negative="--no-header")] = None
    "Whether the first row names the columns. Found from the file by default."
    separator: str | None = None
    "The character between cells, or tab or space. Found from the file by default."


@Parameter(name="*", group="Reading the file")
@dataclass(frozen=True, kw_only=True)
class Reading(Delimited):
    """The options of commands that read a table."""

    decimal: str | None = None
    "The decimal mark: point or comma. Found from the file by default."
    skip: int = 0
    "The number of rows above the table, where they are not found."
    sheet: str | None = None
    "The sheet to read, where a workbook has several."
    missing: Annotated[
        tuple[str, ...], Parameter(allow_leading_hyphen=True, show_default=False)
    ] = ()
    "One more spelling of a missing value, such as -999. May be repeated."
    verbatim: Annotated[tuple[str, ...], Parameter(show_default=False)] = ()
    "A column to keep as text, just as it is spelled. May be repeated."

    def open(self, path: Path) -> TableFile:
        """Read the table, and say on stderr what was decided on the way."""
        converter = Converter(self.separator, self.decimal, self.missing, self.verbatim)
        table = open_table(path, self.header, self.skip, self.sheet, converter)
        for note in table.notes:
            notice(note)
        return table


COMMON = Common()
READING = Reading()
