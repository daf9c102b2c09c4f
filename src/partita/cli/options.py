"""Options that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from partita.cli.terminal import notice
from partita.io.tables import TableFile, open_table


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
    seed: int = 0
    "The same seed gives the same result."
    jobs: int = -1
    "The number of threads; -1 uses every core. It does not change the result."


@Parameter(name="*", group="Reading the table")
@dataclass(frozen=True, kw_only=True)
class Reading:
    """The options of commands that read a table."""

    separator: str | None = None
    "The character between cells, where the one found is wrong."

    def open(self, path: Path) -> TableFile:
        """Read the table, and say on stderr what was decided on the way."""
        table = open_table(path, separator=self.separator)
        for note in table.notes:
            notice(note)
        return table


COMMON = Common()
READING = Reading()
