"""`partita cluster`: the clusters in a table, with their uncertainty."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
from cyclopts import Parameter

from partita.cli import sections
from partita.cli.clustering import CLUSTERING, Clustering, prepare_search
from partita.cli.columns import COLUMNS, Columns, describe_roles, roles
from partita.cli.options import COMMON, READING, Common, Reading
from partita.cli.profiles import compared, describe_comparison, describe_notes, describe_profile
from partita.cli.run import CLUSTERS, Result, Run
from partita.cli.wording import as_text, paragraph
from partita.io.posterior import write_posterior
from partita.mixtures.blocks import default_gaussian
from partita.mixtures.families.base import Family
from partita.mixtures.families.gaussian import COVARIANCES, Gaussian
from partita.mixtures.families.modal import Modal
from partita.mixtures.fitted import fitted
from partita.mixtures.priors import (
    DirichletProcess,
    MixtureOfFiniteMixtures,
    PartitionPrior,
    PitmanYor,
)
from partita.mixtures.sampler import run_chains
from partita.report.profiles import Profiles
from partita.runtime.errors import InputError, check_between, check_choice, check_count
from partita.runtime.seeds import generator
from partita.tables.schema import known_columns
from partita.tables.table import Table

POSTERIOR = "posterior.nc"

_PROCESSES = {"dirichlet": DirichletProcess, "pitman-yor": PitmanYor}


@Parameter(name="*", group="The model")
@dataclass(frozen=True, kw_only=True)
class Modelling:
    """The options that set the mixture and its sampler."""

    covariance: str | None = None
    "Of the measurements: full, diagonal or spherical. By default it suits the table's shape."
    transform: Annotated[bool, Parameter(negative="--no-transform")] = True
    "Whether to put skewed measurements on a better scale, and allow for rounding and copies."
    modal: bool = False
    "Give each cluster one usual level of each category, and one rate of straying from it."
    prior: str | None = None
    "The prior on the clustering: finite (the default), dirichlet (with --alpha) or pitman-yor."
    alpha: float | None = None
    "The strength of dirichlet or pitman-yor. By default it is learned."
    expected_clusters: float | None = None
    "In place of --alpha: the number of clusters that the prior expects."
    draws: int | None = None
    "The sweeps kept from each chain. By default, chains run until they agree."
    warmup: int | None = None
    "The sweeps thrown away before those."
    chains: int = 4
    "The number of chains."

    def __post_init__(self) -> None:
        self.partition_prior()
        if self.covariance is not None:
            check_choice("--covariance", self.covariance, COVARIANCES)
        check_count("--chains", self.chains)
        check_count("--draws", 1 if self.draws is None else self.draws)
        check_count("--warmup", self.warmup or 0, minimum=0)

    def partition_prior(self) -> PartitionPrior:
        """The prior that the options describe."""
        name = self.prior or ("finite" if self.alpha is None else "dirichlet")
        if check_choice("--prior", name, ["finite", *_PROCESSES]) in _PROCESSES:
            return _PROCESSES[name](self.alpha, expected_clusters=self.expected_clusters)
        if self.alpha is not None:
            raise InputError("--alpha goes with --prior dirichlet or pitman-yor, not with finite.")
        if self.expected_clusters is None:
            return MixtureOfFiniteMixtures()
        expected = check_between("--expected-clusters", self.expected_clusters, 1)
        return MixtureOfFiniteMixtures(expected)

    def likelihood(self, table: Table) -> dict[tuple[str, ...], Family]:
        """The families that the options choose."""
        names = table.measurement_names
        covariance = self.covariance or default_gaussian(table.n_rows, len(names)).covariance
        families: dict[tuple[str, ...], Family] = {}
        if names:
            families[names] = Gaussian(covariance, transform=self.transform)
        if self.modal and table.category_names:
            families[table.category_names] = Modal()
        return families


MODELLING = Modelling()


def cluster(
    table: Path,
    /,
    *,
    compare: str | None = None,
    columns: Columns = COLUMNS,
    model: Modelling = MODELLING,
    clustering: Clustering = CLUSTERING,
    reading: Reading = READING,
    common: Common = COMMON,
) -> Result:
    """Find the clusters in a table, and how sure each row's place is.

    Parameters
    ----------
    table
        Delimited text, a workbook or Parquet; - is standard input.
    compare
        A column to keep out of the fit, and to cross-tabulate with the clusters.
    """
    run = Run("cluster", [table], common, files=[CLUSTERS, POSTERIOR])
    file = reading.open(table)
    data = _without(columns, compare, file.frame).table(file.frame)
    parameters: dict[str, Any] = {
        "likelihood": model.likelihood(data),
        "prior": model.partition_prior(),
        "n_draws": model.draws,
        "n_warmup": model.warmup,
        "n_chains": model.chains,
    }
    prepare_search(common)
    sampled = run_chains(data, **parameters, rng=generator(common.seed), n_jobs=common.jobs)
    fit = fitted(sampled, clustering.estimate(sampled.draws, common))
    best = fit.estimate
    findings = clustering.findings(best, fit.diagnostics, common, fit.notes["cluster_groups"])
    summary = {
        "n_rows": data.n_rows,
        **findings.summary,
        "columns": roles(data),
        **fit.notes,
        "profile": fit.profile,
    }
    remedy = (
        f"Run for longer, with --draws {4 * max(sampled.n_sweeps, 250)}, or on fewer --columns."
    )
    profiles = Profiles.of_mixture(fit.profile, summary["n_main_clusters"])
    about = [replace(describe_profile(profiles), figures=[sections.profiles(profiles)])]
    if compare is not None:
        summary["compare"] = compared(file.frame[compare][fit.clustered], np.array(best))
        about.insert(0, describe_comparison(summary["compare"]))
    notes = describe_notes(fit.notes)
    text = [
        findings.text("row", remedy),
        *map(as_text, about),
        "\n".join([describe_roles(summary["columns"]), *map(paragraph, notes)]),
    ]
    page = sections.of_table(findings, remedy, file.frame, data, fit.clustered, about)
    parameters |= {"random_state": common.seed, "loss": best.loss}
    return run.result(
        summary,
        {"compare": compare}
        | asdict(columns)
        | asdict(model)
        | asdict(clustering)
        | asdict(reading),
        "\n\n".join(text),
        {
            CLUSTERS: lambda path: findings.write(path, file.as_typed, fit.clustered),
            POSTERIOR: lambda path: write_posterior(path, best.draws, fit, parameters),
        },
        [*page, sections.columns_used(summary["columns"], notes)],
    )


def _without(columns: Columns, compare: str | None, frame: pd.DataFrame) -> Columns:
    if compare is None:
        return columns
    known_columns(frame, "compare", compare)
    return replace(columns, ignore=(*columns.ignore, compare))
