"""`partita study`: run one of the simulation studies."""

import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from partita.cli.options import COMMON, Common
from partita.cli.run import Result, Run
from partita.cli.wording import counted, with_titles
from partita.io.writers import write_table
from partita.report.page import Chart, Section
from partita.runtime.errors import InputError, check_count
from partita.studies.catalogue import question
from partita.studies.journal import Journal
from partita.studies.runner import CellError, journal, run_study

_RESULTS, _MEANS = "results.csv", "summary.csv"


@dataclass(frozen=True)
class _Finished(Result):
    """A result whose cells are kept until its files are written."""

    cells: Journal

    def deliver(self) -> None:
        super().deliver()
        self.cells.discard()


def study(
    name: str,
    /,
    *,
    quick: bool = False,
    replicates: int | None = None,
    backend: Literal["processes", "threads"] = "processes",
    scheduler: str | None = None,
    common: Common = COMMON,
) -> Result:
    """Run a simulation study. If it is stopped, the same command resumes it.

    Parameters
    ----------
    name
        One of wade-ghahramani, misspecification, modal-selection, modal-accuracy, growing-states
        and class-selection.
    quick
        Run a small version, which takes under a minute.
    replicates
        The number of data sets for each scenario, in place of the study's own.
    backend
        What --jobs counts. It does not change the result.
    scheduler
        The address of a Dask scheduler, to run on its workers. Needs partita[dask].
    """
    asked = question(name)
    plan = asked.design(quick)
    if replicates is not None:
        plan.replicates = check_count("--replicates", replicates, minimum=2)
    run = Run("study", [], common, [_RESULTS, _MEANS, *asked.figures], name)
    folder = common.output / "unfinished" if common.output else Path(f"{name}-study.unfinished")
    # After Ctrl-C, joblib's helper process would list the locks that it cleans up as "leaked".
    sys.warnoptions.append("ignore:resource_tracker")
    try:
        found = run_study(
            plan,
            folder,
            common.seed,
            n_jobs=common.jobs,
            backend=backend,
            scheduler=scheduler,
            verbose=True,
        )
    except CellError as error:
        raise InputError(f"{error}\nThe same command resumes from the finished cells.") from error
    size = (
        f"{asked.text} Each scenario has {counted(plan.replicates, 'replicate')}"
        f"{', in this quick version' * quick}. Monte Carlo standard errors are in brackets."
    )
    sections = [*asked.answer(found), Section("The question", size)]
    charts = {file: chart(found) for file, chart in asked.figures.items()}
    summary = {
        "study": name,
        "question": asked.text,
        "answer": f"{sections[0].title}. {sections[0].text}".strip(),
        "n_replicates": plan.replicates,
        "n_cells": len(plan.cells()),
        "summary": found.summary,
    }
    files = {
        _RESULTS: partial(write_table, table=found.table),
        _MEANS: partial(write_table, table=found.summary),
        **{file: partial(_write_chart, chart=chart) for file, chart in charts.items()},
    }
    page = [sections[0], Section("In pictures", figures=list(charts.values())), *sections[1:]]
    settings = {"name": name, "quick": quick, "replicates": replicates}
    result = run.result(summary, settings, with_titles(sections), files, page)
    return _Finished(**vars(result), cells=journal(plan, folder, common.seed))


def _write_chart(path: Path, chart: Chart) -> None:
    from partita.report.canvas import as_svg

    path.write_bytes(as_svg(chart.draw, chart.size, chart.panels))
