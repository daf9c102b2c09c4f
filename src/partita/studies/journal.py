"""The finished cells of a study on disk, so that a run which is killed loses none of them."""

import contextlib
import json
import secrets
from pathlib import Path

from partita.runtime.errors import InputError
from partita.studies.study import Cell, Row


class Journal:
    """A line of JSON for each cell, in files named after the study's fingerprint.

    Each run appends to a file of its own, so runs need no lock, and none writes after a line that
    a kill has torn. Runs that differ only in their number of replicates share their cells.
    """

    def __init__(self, folder: Path, fingerprint: str, replicates: int) -> None:
        self._folder, self._fingerprint = folder, fingerprint
        self._run = f"{fingerprint}-{replicates}"
        self._file = folder / f"{self._run}-{secrets.token_hex(4)}.jsonl"

    def read(self) -> dict[Cell, list[Row]]:
        """The cells that any run has finished."""
        cells = {}
        for file in self._folder.glob(f"{self._fingerprint}-*.jsonl"):
            with contextlib.suppress(FileNotFoundError):  # another run has just discarded it
                for line in file.read_bytes().splitlines():
                    with contextlib.suppress(ValueError, TypeError, KeyError):  # a torn line
                        entry = json.loads(line)
                        cells[Cell(*entry["cell"])] = entry["rows"]
        return cells

    def add(self, cell: Cell, rows: list[Row]) -> None:
        """Keep one more cell."""
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with self._file.open("a", encoding="utf-8") as file:
                file.write(json.dumps({"cell": cell, "rows": rows}) + "\n")
        except OSError as error:
            raise InputError(
                f"Cannot keep finished cells in {self._folder}: {error.strerror}. "
                "Free some space, or name another folder."
            ) from None

    def discard(self) -> None:
        """Delete this study's files, and the folder if it holds nothing else."""
        with contextlib.suppress(OSError):
            for file in self._folder.glob(f"{self._run}-*.jsonl"):
                file.unlink(missing_ok=True)
            self._folder.rmdir()
