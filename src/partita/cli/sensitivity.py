"""`partita sensitivity`: whether another prior or model would change a table's clusters."""

import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from partita.cli.cluster import MODELLING, Modelling
from partita.cli.clustering import prepare_search
from partita.cli.columns import COLUMNS, Columns, describe_roles, roles
from partita.cli.options import COMMON, READING, Common, Reading
from partita.cli.profiles import describe_notes
from partita.cli.run import Result, Run
from partita.cli.wording import counted, with_titles
from partita.io.writers import write_clusters, write_table
from partita.report.page import Section
from partita.runtime.errors import ConvergenceWarning, check_between, check_choice
from partita.studies import sensitivity as analysis
from partita.studies.refits import LOSSES
from partita.studies.sensitivity import DEFAULT, Sensitivity
from partita.studies.sensitivity_figures import chart
from partita.studies.sensitivity_verdict import SURVIVES, count_main

_RESULTS, _ROWS = "results.csv", "rows.csv"
_MOST_CLUSTERS, _MOST_ROWS = 20, 10  # that are printed


def sensitivity(
    table: Path,
    /,
    *,
    loss: str = "vi",
    level: float = 0.95,
    columns: Columns = COLUMNS,
    model: Modelling = MODELLING,
    reading: Reading = READING,
    common: Common = COMMON,
) -> Result:
    """See whether another prior or model would change a table's clusters.

    Parameters
    ----------
    table
        Delimited text, a workbook or Parquet; - is standard input.
    loss
        The one that the verdict follows: vi, binder or triplet. results.csv has all three.
    level
        The probability that the default fit's credible ball holds.
    """
    check_choice("--loss", loss, LOSSES)
    check_between("--level", level, 0, 1, closed_high=True)
    run = Run("sensitivity", [table], common, files=[_RESULTS, _ROWS])
    file = reading.open(table)
    data = columns.table(file.frame.reset_index(drop=True))
    fit = (model.likelihood(data), model.partition_prior(), model.draws, model.warmup, model.chains)
    prepare_search(common)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the verdict tells
        found = analysis.sensitivity(data, *fit, common.seed, common.jobs, loss, level)
    rows = pd.concat([found.rows, found.labels.drop(columns=DEFAULT)], axis=1)
    rows = rows.reindex(range(data.n_rows))  # empty where there was nothing to cluster on
    summary = {
        **_summary(found, rows),
        "n_rows": data.n_rows,
        "columns": roles(data),
        **found.notes,
    }
    table_notes = "\n".join([describe_roles(summary["columns"]), *describe_notes(found.notes)])
    sections = [_answer(found, summary), _settings(found), _clusters(found), _rows(summary)]
    return run.result(
        summary,
        {"loss": loss, "level": level} | asdict(columns) | asdict(model) | asdict(reading),
        f"{with_titles(sections)}\n\n{table_notes}",
        {
            _RESULTS: lambda path: write_table(path, found.table),
            _ROWS: lambda path: write_clusters(path, file.as_typed, **rows),
        },
        [*sections, Section("The table", code=table_notes)],
    )


def _tried(found: Sensitivity) -> pd.DataFrame:
    """A row for each changed setting, under the verdict's loss."""
    table = found.table
    return table[(table["loss"] == found.estimate.loss.name) & (table["setting"] != DEFAULT)]


def _summary(found: Sensitivity, rows: pd.DataFrame) -> dict[str, Any]:
    best, tried = found.estimate, _tried(found)
    strays = rows["strays"][rows["strays"] > 0].sort_values(ascending=False, kind="stable")
    return {
        "verdict": found.verdict,
        "converged": found.diagnostics.converged,
        "loss": best.loss.name,
        "n_items": len(found.rows),
        "n_clusters": best.n_clusters,
        "n_main_clusters": count_main(np.array(best)),
        "cluster_sizes": best.sizes,
        "cluster_survival": found.clusters["survival"],
        "n_settings": len(tried),
        "n_converged": int(tried["converged"].sum()),
        "n_stable": int((tried["converged"] & (tried["outcome"] == "stable")).sum()),
        "n_unmoved_rows": int((rows["moves"] == 0).sum()),
        "straying_rows": (strays.index + 1).tolist(),
        "results": found.table,
    }


def _answer(found: Sensitivity, summary: dict[str, Any]) -> Section:
    n_open = summary["n_settings"] - summary["n_converged"]
    title = (
        f"{counted(summary['n_main_clusters'], 'cluster')} among "
        f"{counted(summary['n_items'], 'row')}, stable under {summary['n_stable']} of "
        f"{summary['n_settings']} other priors and models"
        + f", with {n_open} left open"
        * bool(n_open)
    )
    remedy = "Fits are bounded in length. --draws sets the length of them all."
    return Section(
        title if summary["converged"] else f"NOT CONVERGED: {title}",
        found.verdict,
        figures=[chart(found)],
        note="" if found.table["converged"].all() else remedy,
        warning=not summary["converged"],
    )


def _settings(found: Sensitivity) -> Section:
    table, loss = found.table, found.estimate.loss.name
    counts = table["n_clusters"].astype("string").fillna("-").groupby(table["setting"])
    ours = table[table["loss"] == loss]
    shown = {
        "setting": ours["setting"],
        "clusters": ours["setting"].map(counts.agg("/".join)),
        "distance": ours["distance"].map("{:.3f}".format, na_action="ignore"),
        "in ball": ours["in_ball"].astype(object).map({True: "yes", False: "no"}),
        "rows moved": ours["n_moved"].astype("string"),
        "converged": ours["converged"].map({True: "yes", False: "NO"}),
        "outcome": ours["outcome"],
    }
    return Section(
        "One change at a time",
        f"Clusters are counted under {'/'.join(LOSSES)} loss, outliers included. The rest is for "
        f"{loss}, against the default estimate and its credible ball of radius "
        f"{ours['radius'].iloc[0]:.3f}. The mean moves by so many standard deviations, alpha is "
        "as shown, and other values multiply what the default fit learned.",
        pd.DataFrame(shown).fillna("-"),
    )


def _clusters(found: Sensitivity) -> Section:
    tried, n_main = _tried(found), count_main(np.array(found.estimate))
    judged = found.overlaps.loc[tried["setting"][tried["converged"]]]
    aspects = tried.set_index("setting")["aspect"]
    shown = [
        {
            "cluster": k,
            "rows": f"{size:,}",
            "survives": f"{n_survived} of {len(judged)}",
            "lost under": ", ".join(aspects[judged.index[judged[k] < SURVIVES]].unique()),
        }
        for k, size, n_survived, _ in found.clusters[: min(n_main, _MOST_CLUSTERS)].itertuples()
    ]
    return Section(
        "Which clusters survive",
        f"A cluster survives a fit that finds it again, with a Jaccard overlap of at least "
        f"{SURVIVES}. Only fits that converged are counted.",
        pd.DataFrame(shown),
        note="summary.json has the smaller clusters too." * (n_main > _MOST_CLUSTERS),
    )


def _rows(summary: dict[str, Any]) -> Section:
    strays = summary["straying_rows"]
    text = f"Under the stable settings, {counted(len(strays), 'row')} ever changed cluster"
    if strays:
        text += f", most often {', '.join(map(str, strays[:_MOST_ROWS]))} (counting from 1)"
    return Section(
        "Which rows move",
        f"{text}. Under all that converged, {counted(summary['n_unmoved_rows'], 'row')} never did. "
        f"{_ROWS} has each row's cluster under each setting.",
    )
