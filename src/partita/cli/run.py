"""One run of a command, from the check of its folder to its printed summary.

A command begins with a `Run` and returns the `Result` that the run makes::

    def cluster(table: Path, /, *, reading: Reading = READING, common: Common = COMMON):
        run = Run("cluster", [table], common, files=[CLUSTERS])
        data = reading.open(table)
        ...
        return run.result(summary, settings, text, {CLUSTERS: lambda path: write_clusters(...)})
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import partita
from partita.cli.options import Common
from partita.cli.repeat import command_line, names
from partita.cli.terminal import notice, show
from partita.io.results import SUMMARY, ResultFolder, Writer
from partita.io.writers import to_json
from partita.report.page import Section, render
from partita.runtime.errors import InputError, check_count

CLUSTERS, REPORT = "clusters.csv", "report.html"


@dataclass(frozen=True)
class Result:
    """Finished work, not yet written."""

    folder: ResultFolder
    writers: Mapping[str, Writer]
    printed: str

    def deliver(self) -> None:
        """Write the files, then print the summary."""
        path = self.folder.write(self.writers)
        show(self.printed.rstrip())
        notice(f"\nWrote {', '.join(self.writers)} to {path}")


class Run:
    """Checks the common options, and that summary.json, report.html and `files` can be written.

    `name` is what the run is about, where it has no input.
    """

    def __init__(
        self,
        command: str,
        inputs: Sequence[Path],
        common: Common,
        files: Sequence[str] = (),
        name: str = "",
    ) -> None:
        check_count("--seed", common.seed, minimum=0)
        if common.jobs == 0:
            raise InputError("--jobs must be a number of threads, or -1 for all, not 0.")
        self._command, self._inputs, self._common = command, inputs, common
        self._subjects = [name] if name else names(inputs)
        default = Path("-".join([*([name] if name else map(_stem, inputs[:1])), command]))
        files = [SUMMARY, *files, *[REPORT] * common.report]
        self._folder = ResultFolder(common.output, default, files, inputs, common.force)

    def result(
        self,
        summary: Mapping[str, Any],
        settings: Mapping[str, Any],
        text: str,
        files: Mapping[str, Writer] | None = None,
        sections: Sequence[Section] = (),
    ) -> Result:
        """`summary` and `settings` go to summary.json, and `text` to the terminal.

        `sections` make report.html, and the title of the first is the answer. The page ends with
        the command that repeats the run, so `settings` names and spells each option as it is given.
        """
        files = dict(files or {})
        if self._common.report:
            page = render(self._title(), [*sections, self._how_to_repeat(settings)])
            files[REPORT] = lambda path: path.write_text(page, encoding="utf-8")
        record = to_json(
            {
                "program": "partita",
                "version": partita.__version__,
                "command": self._command,
                "input": self._inputs,
                "seed": self._common.seed,
                "settings": settings,
                **summary,
                "files": [SUMMARY, *files],
            }
        )
        writers = {SUMMARY: lambda path: path.write_text(record, encoding="utf-8"), **files}
        return Result(self._folder, writers, record if self._common.json else text)

    def _title(self) -> str:
        shown = ["standard input" if name == "-" else name for name in self._subjects]
        more = f" and {len(shown) - 2:,} more" if len(shown) > 2 else ""
        return f"Partita {self._command}: {', '.join(shown[:2])}{more}".removesuffix(": ")

    def _how_to_repeat(self, settings: Mapping[str, Any]) -> Section:
        command = command_line(self._command, self._inputs, settings)
        return Section(
            "How to repeat the run",
            f"With Partita {partita.__version__}"
            f"{', in the folder that holds the input' * bool(self._inputs)}:",
            code=f"{command} --seed {self._common.seed}",
            note="The same seed gives the same result. summary.json has every number and setting.",
        )


def _stem(path: Path) -> str:
    name = "stdin" if str(path) == "-" else Path(path.name.removesuffix(".gz")).stem
    return name.lstrip(".-")[:100] or "partita"
