"""Run the cells of a study that are not finished yet."""

import contextvars
import os
import sys
import traceback
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import joblib

from partita.runtime.errors import InputError, check_choice, check_count
from partita.runtime.progress import task
from partita.runtime.threads import n_threads
from partita.studies.fingerprint import fingerprint, software
from partita.studies.journal import Journal
from partita.studies.result import StudyResult, tidy
from partita.studies.study import Cell, Row, Study
from partita.studies.workers import BACKENDS, workers


class CellError(RuntimeError):
    """A cell of a study failed, or its worker did. Cells that were finished are kept."""


class _Failure(NamedTuple):
    message: str
    traceback: str


def run_study(
    study: Study,
    folder: str | os.PathLike[str] | None = None,
    random_state: int = 0,
    *,
    n_jobs: int | None = -1,
    backend: str = "processes",
    scheduler: str | None = None,
    verbose: bool = False,
) -> StudyResult:
    """Run every cell of `study`, and return the tidy `table` with its `summary`.

    Cells run on `n_jobs` "processes" or "threads", or on the Dask cluster whose address is
    `scheduler`. None of this changes the result. `verbose` prints progress on stderr.

    Each finished cell is kept in `folder`, if one is given, and the same call then resumes where
    an earlier one stopped. Cells are reused only if the seed, the scenarios, the settings, the
    code and the software's versions are all unchanged.

    Examples
    --------
    >>> import partita
    >>> study = partita.Study(
    ...     generate=lambda rng, n: rng.normal(size=n),
    ...     analyse=lambda data, rng: {"covered": abs(data.mean()) < 1.96 / len(data) ** 0.5},
    ...     scenarios=[{"n": 10}, {"n": 100}],
    ...     replicates=400,
    ... )
    >>> summary = partita.run_study(study, n_jobs=1).summary
    >>> bool((abs(summary["mean"] - 0.95) < 3 * summary["standard_error"]).all())
    True
    """
    if not isinstance(study, Study):
        raise InputError(f"study must be a partita.Study, not {type(study).__name__}.")
    seed = check_count("The seed (random_state)", random_state, minimum=0)
    place = workers(n_threads(n_jobs), check_choice("backend", backend, BACKENDS), scheduler)
    cells = study.cells()
    kept = None if folder is None else journal(study, Path(folder), seed)
    rows = kept.read() if kept else {}
    waiting = [cell for cell in cells if cell not in rows]
    n_resumed = len(cells) - len(waiting)
    if verbose and n_resumed:
        print(f"Resuming: {n_resumed:,} of {len(cells):,} cells are done.", file=sys.stderr)
    with place, task("Running the study", len(cells)) as advance:
        advance(n_resumed)
        for n_done, (cell, found) in enumerate(_finish(study, waiting, seed), n_resumed + 1):
            rows[cell] = found
            if kept:
                kept.add(cell, found)
            advance(1)
            if verbose and 10 * n_done // len(cells) > 10 * (n_done - 1) // len(cells):
                print(f"{n_done:,} of {len(cells):,} cells", file=sys.stderr, flush=True)
    return StudyResult(study, tidy(study, cells, rows), n_resumed)


def journal(study: Study, folder: Path, seed: int) -> Journal:
    """Where runs of this study with this seed keep their cells."""
    design = study.generate, study.analyse, study.scenarios, study.settings, study.by
    return Journal(folder, fingerprint(seed, *design), study.replicates)


def _finish(study: Study, cells: Sequence[Cell], seed: int) -> Iterator[tuple[Cell, list[Row]]]:
    """Each cell as it ends. After a failure no more are begun, and those under way are kept."""
    failures: dict[Cell, _Failure] = {}
    # Replicate by replicate: a faulty scenario then fails early, and the pace is even.
    queue = takewhile(lambda _: not failures, sorted(cells, key=lambda cell: cell.replicate))
    jobs = (joblib.delayed(_attempt)(study, cell, seed, software()) for cell in queue)
    parallel = joblib.Parallel(return_as="generator_unordered", max_nbytes=None)
    try:
        for cell, outcome in parallel(jobs):
            if isinstance(outcome, _Failure):
                failures[cell] = outcome
            else:
                yield cell, outcome
    except Exception as error:
        raise CellError(f"A worker was lost, or could not load the study: {error!r}") from error
    if failures:
        cell = min(failures, key=lambda cell: (cell.replicate, cell))
        failed = CellError(f"The cell of {cell} failed: {failures[cell].message}")
        failed.add_note(failures[cell].traceback)
        raise failed


def _attempt(study: Study, cell: Cell, seed: int, wanted: str) -> tuple[Cell, list[Row] | _Failure]:
    """Run a cell on a worker. To raise there would lose the other cells of its batch."""
    try:
        if software() != wanted:
            raise InputError(f"A worker has {software()}. Install {wanted} on every worker.")
        return cell, contextvars.Context().run(study.rows, cell, seed)  # with no progress bars
    except Exception as error:
        return cell, _Failure(f"{type(error).__name__}: {error}", traceback.format_exc())
