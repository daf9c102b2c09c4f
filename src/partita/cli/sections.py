"""The page's sections on a clustering: the terminal's words, with figures and further tables."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from partita import report
from partita.cli import wording
from partita.cli.clustering import Findings
from partita.cli.columns import describe_roles
from partita.cli.wording import percent, tabulated
from partita.report.inputs import Grouping, spread
from partita.report.page import Chart, Section
from partita.report.profiles import MOST_DRAWN, Profiles, height
from partita.report.text import shortened
from partita.runtime.arrays import Bools, Ints
from partita.tables.table import Table

_TRACES = {"n_clusters": "number of clusters", "entropy": "entropy of their sizes"}
_MOST_CLUSTERS = 40
_MOST_DOUBTFUL, _MOST_CELLS = 10, 4  # rows, and columns of each


def of_table(
    findings: Findings,
    remedy: str,
    cells: pd.DataFrame,
    table: Table,
    clustered: Bools,
    about: Sequence[Section],
) -> list[Section]:
    """For a table whose rows were `clustered`: its points lead, then what clusters are `about`."""
    rows = spread(findings.best, clustered)
    body = [
        *about,
        least_certain(rows, "row", first_cells(cells, table), [_certainty(findings, "row")]),
        Section("Which rows belong together", figures=[_similarity(findings, "row")]),
    ]
    return _of_clustering(findings, "row", remedy, points(table, rows), body)


def of_draws(findings: Findings, remedy: str, items: pd.DataFrame) -> list[Section]:
    """For draws alone: the heat map leads."""
    grouping = spread(findings.best, np.ones(len(items), bool))
    doubts = least_certain(grouping, "item", items.take, [_certainty(findings, "item")])
    return _of_clustering(findings, "item", remedy, _similarity(findings, "item"), [doubts])


def chart(name: str, caption: str, *given: Any, size: tuple[float, float]) -> Chart:
    """`partita.plot.name(*given)`. Matplotlib is not imported unless it is drawn."""
    return Chart(lambda ax: getattr(report.plot, name)(*given, ax=ax), caption, size)


def points(table: Table, grouping: Grouping) -> Chart:
    """The rows, coloured by cluster."""
    caption = "Each point is a row, and a ring marks one that is doubtful."
    if len(table.schema.columns) - len(table.left_out) > 2 and len(grouping.names) > 1:
        caption += " The view is chosen to show the groups apart."
    return chart("clusters", caption, table, grouping, size=(8, 4.8))


def profiles(found: Profiles) -> Chart:
    """The clusters' means and shares."""
    what = "share of each level" if found.is_share.all() else "means and shares"
    what = what if found.is_share.any() else "means"
    caption = f"Each {found.noun}'s {what}. "
    caption += "Each line has its own scale, whose ends are given." * (not found.is_share.all())
    if len(found.most_telling(MOST_DRAWN + 1)) > MOST_DRAWN:
        caption += f" These {MOST_DRAWN} differ most."
    if found.is_dotted and np.isfinite(found.low).any():
        caption += " The bars are 95% intervals."
    return chart("profiles", caption, found, size=(8, height(found)))


def least_certain(
    grouping: Grouping,
    noun: str,
    describe: Callable[[Ints], pd.DataFrame],
    figures: Sequence[Chart] = (),
) -> Section:
    """The items most worth a second look. `describe` gives the columns that say which they are."""
    shares = np.asarray(grouping.certainty)
    unsure = np.flatnonzero(shares < 0.995)
    items = unsure[np.argsort(shares[unsure], kind="stable")[:_MOST_DOUBTFUL]]
    title = f"The least certain {noun}s"
    if not len(items):
        return Section(
            title, f"Every {noun} is over 99% certain of its {grouping.noun}.", figures=figures
        )
    cells = describe(items).astype(object)
    rows = [
        [_cell(first), grouping.codes[item], percent(shares[item]), *map(_cell, others)]
        for item, (first, *others) in zip(items, cells.to_numpy(), strict=True)
    ]
    first, *others = (shortened(name, 24) for name in cells.columns)
    text = f"These most deserve a second look. clusters.csv has every {noun}."
    return Section(
        title, text, tabulated([first, grouping.noun, "certainty", *others], rows), figures
    )


def first_cells(frame: pd.DataFrame, table: Table) -> Callable[[Ints], pd.DataFrame]:
    """For `least_certain`: row numbers, from 1, and cells of the first columns that were used."""
    used = [c.name for c in table.schema.columns if c.role != "left out"][:_MOST_CELLS]

    def describe(rows: Ints) -> pd.DataFrame:
        cells = frame.iloc[rows].reindex(columns=used)
        cells.insert(0, "row", rows + 1, allow_duplicates=True)
        return cells

    return describe


def columns_used(roles: Mapping[str, Any], notes: Sequence[str] = ()) -> Section:
    """The columns' roles, a paragraph for each, and `notes` on what was done to them."""
    kinds: dict[str, Any] = {"measurements": [], "categories": {}, "counts": [], "left_out": {}}
    lines = [describe_roles({**roles, **kinds, kind: roles[kind]}) for kind in kinds]
    return Section("The columns used", "\n\n".join([*filter(None, lines), *notes]))


def _of_clustering(
    findings: Findings, noun: str, remedy: str, lead: Chart, body: Sequence[Section]
) -> list[Section]:
    summary = findings.summary
    answer = wording.clusters(summary, noun, _MOST_CLUSTERS)
    verdict = wording.convergence(summary, remedy)
    varies = len(summary["n_clusters_posterior"]) > 1
    counts = chart("n_clusters", "The probability of each number.", findings.best, size=(6, 2.1))
    return [
        *[verdict] * verdict.warning,
        replace(answer, text=wording.doubt(summary, noun).text, figures=[lead]),
        *wording.groups(summary),
        *body,
        replace(wording.number_of_clusters(summary), figures=[counts] * varies),
        _ball(findings, noun),
        *wording.alternatives(summary, noun),
        _convergence(findings, verdict),
    ]


def _similarity(findings: Findings, noun: str) -> Chart:
    caption = (
        f"How often the draws put two {noun}s together. Solid squares on the diagonal are firm "
        "clusters. Shading outside them shows which clusters could merge or trade members."
    )
    return chart("similarity", caption, findings.best, size=(4.7, 5))


def _certainty(findings: Findings, noun: str) -> Chart:
    caption = f"The certainty of each {noun}. Those that end under the dashed line are doubtful."
    return chart("certainty", caption, findings.best, size=(8, 2.1))


def _cell(value: object) -> object:
    return shortened(value, 30) if isinstance(value, str) else value


def _ball(findings: Findings, noun: str) -> Section:
    section = wording.ball(findings.summary)
    if findings.ball.radius < 1e-12:
        return section
    caption = (
        f"What becomes of each cluster's {noun}s in three draws at the edge of the ball: one with "
        "the fewest clusters, one with the most, and the one least like the answer."
    )
    return replace(section, figures=[chart("credible_ball", caption, findings.ball, size=(8, 2))])


def _convergence(findings: Findings, verdict: Section) -> Section:
    found = findings.summary["diagnostics"]
    cells = [
        [_TRACES.get(name, name.replace("_", " ")), f"{rhat:.3f}", f"{found['ess'][name]:,.0f}"]
        for name, rhat in found["rhat"].items()
        if not np.isnan(rhat)
    ]
    caption = (
        "How far each draw is from the answer. Chains that have converged overlap, and do not "
        "drift or stick."
    )
    return Section(
        "Convergence",
        "The draws have not converged: see the top." if verdict.warning else verdict.text,
        tabulated(["trace", "R-hat", "independent draws"], cells) if cells else None,
        [chart("traces", caption, findings.best, size=(8, 2.4))],
    )
