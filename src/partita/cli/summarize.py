"""`partita summarize`: one clustering, with its uncertainty, from files of MCMC draws."""

from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd
from cyclopts import Parameter

from partita.cli import sections
from partita.cli.clustering import CLUSTERING, Clustering
from partita.cli.options import COMMON, Common, Delimited
from partita.cli.run import CLUSTERS, Result, Run
from partita.cli.terminal import notice
from partita.cli.wording import counted
from partita.io.draws import open_draws
from partita.io.draws_text import TextOptions
from partita.posterior.diagnostics import diagnose
from partita.runtime import progress

_REMEDY = "Run the sampler for longer, in several chains, and leave out its warm-up."


@Parameter(name="*", group="Reading the file")
@dataclass(frozen=True, kw_only=True)
class DrawsReading(Delimited):
    """How to find the labels in the files."""

    var: str | None = None
    "The variable that holds the labels, such as z for z[1], z[2], ...; '*' takes every column."
    index: bool = False
    "Take the first column as row names, whatever it looks like."


_READING = DrawsReading()


def summarize(
    draws: list[Path],
    /,
    *,
    reading: DrawsReading = _READING,
    clustering: Clustering = CLUSTERING,
    common: Common = COMMON,
) -> Result:
    """Turn MCMC draws of cluster labels into one clustering with its uncertainty.

    Parameters
    ----------
    draws
        Text with a row for each draw, CmdStan or CODA output, .npy, .rds, .RData or netCDF.
        Several files are several chains; - is standard input.
    """
    run = Run("summarize", draws, common, files=[CLUSTERS])
    options = TextOptions(reading.header, reading.index, reading.separator, common.jobs)
    with progress.task("Reading the draws"):
        found, headings = open_draws(draws, reading.var, options)
    notice(
        f"Read {counted(found.n_draws, 'draw')} of {counted(found.n_items, 'item')} in "
        f"{counted(found.n_chains, 'chain')} from {found.source}."
    )
    best = clustering.estimate(found, common)
    findings = clustering.findings(best, diagnose(found, common.jobs), common)
    items = pd.DataFrame({"item": range(1, found.n_items + 1) if headings is None else headings})
    return run.result(
        {"source": found.source, **findings.summary},
        asdict(reading) | asdict(clustering),
        findings.text("item", _REMEDY),
        {CLUSTERS: lambda path: findings.write(path, items)},
        sections.of_draws(findings, _REMEDY, items),
    )
