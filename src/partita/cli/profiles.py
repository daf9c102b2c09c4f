"""A table's clusters in words: their profiles, a comparison, and notes on the fit."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from partita.cli.wording import counted, tabulated
from partita.partitions.distance import distance
from partita.report.page import Section
from partita.report.profiles import Profiles, formatted
from partita.report.text import shortened
from partita.runtime.arrays import Ints

_MOST_CLUSTERS, _MOST_LINES = 8, 20  # shown in a table; summary.json has them all
_MORE = "... and more, in summary.json"
_MOST_COMPARED = 1000  # values of a compared column


def describe_profile(profiles: Profiles) -> Section:
    """The means and level shares of the first clusters: those that differ most, of many."""
    n_quantities, n_clusters = profiles.estimate.shape
    shown = min(n_clusters, _MOST_CLUSTERS)
    few = n_quantities <= _MOST_LINES
    rows = [
        [profiles.name(j, 60), *formatted(profiles.estimate[j, :shown], profiles.is_share[j])]
        for j in (range(n_quantities) if few else profiles.most_telling(_MOST_LINES))
    ]
    return Section(
        "What the clusters are like",
        f"What each cluster is like, on average{'' if few else ', where they differ most'}:",
        tabulated(["cluster", *range(shown)], rows),
        note="" if few and n_clusters == shown else _MORE,
    )


def compared(known: pd.Series, labels: Ints) -> dict[str, Any]:
    """The cross-tabulation of a column with the clusters, over the rows where it has a value."""
    codes, values = pd.factorize(known, sort=True)
    seen = codes >= 0
    found: dict[str, Any] = {"column": known.name, "n_missing": int((~seen).sum())}
    if seen.any():
        found["adjusted_rand_index"] = 1 - distance(codes[seen], labels[seen], "ari")
    if len(values) <= _MOST_COMPARED:
        counts = np.zeros((len(values), labels.max() + 1), np.int64)
        np.add.at(counts, (codes[seen], labels[seen]), 1)
        found["counts"] = dict(zip(map(str, values), counts, strict=True))
    return found


def describe_comparison(found: Mapping[str, Any]) -> Section:
    """What `compared` gave, in words."""
    column = shortened(found["column"], 60)
    title = f"Compared with {column}"
    if "adjusted_rand_index" not in found:
        return Section(title, f"The column {column} is empty, so there is nothing to compare with.")
    text = (
        f"Against {column}, which the fit did not see, the adjusted Rand index is "
        f"{found['adjusted_rand_index']:z.3f} (1 is full agreement, and 0 is chance)."
    )
    table, notes = None, []
    if counts := list(found.get("counts", {}).items()):
        n_clusters = len(counts[0][1])
        shown = min(n_clusters, 2 * _MOST_CLUSTERS)
        rows = [[shortened(value, 60), *numbers[:shown]] for value, numbers in counts[:_MOST_LINES]]
        table = tabulated(["cluster", *range(shown)], rows)
        if len(counts) > _MOST_LINES or n_clusters > shown:
            notes.append(_MORE)
    if found["n_missing"]:
        notes.append(f"Not counted: {counted(found['n_missing'], 'row')} with no value there.")
    return Section(title, text, table, note="\n\n".join(notes))


def describe_notes(notes: Mapping[str, Any]) -> list[str]:
    """What was done to the table, a line for each kind of thing."""
    lines = []
    for scale in sorted(set(notes["transforms"].values())):
        names = [name for name, used in notes["transforms"].items() if used == scale]
        lines.append(f"Skewed, so modelled on the {scale} scale: {', '.join(names)}")
    if names := notes["redundant_columns"]:
        lines.append(f"Not modelled, since other columns determine them: {', '.join(names)}")
    if n := notes["copied_rows"]:
        lines.append(f"Copies of other rows, counted once in the fit: {counted(n, 'row')}")
    if n := notes["empty_rows"]:
        lines.append(f"Nothing to cluster on, so left with an empty cluster: {counted(n, 'row')}")
    return lines
