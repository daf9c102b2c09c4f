"""A table's clusters in words: their profiles, a comparison, and notes on the fit."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from partita.cli.terminal import columns
from partita.cli.wording import counted, paragraph
from partita.partitions.distance import distance
from partita.runtime.arrays import Ints

_MOST_CLUSTERS, _MOST_LINES = 8, 20  # shown in a table; summary.json has them all
_MOST_COMPARED = 1000  # values of a compared column


def describe_profile(profile: pd.DataFrame, n_clusters: int) -> str:
    """The means and level shares of the first clusters."""
    shown = min(n_clusters, _MOST_CLUSTERS)
    quantities = profile[profile["cluster"] == 0][1:]
    values = profile["estimate"].to_numpy().reshape(-1, len(quantities) + 1)[:shown, 1:].T
    lines = [
        [row.column + (row.level and f": {row.level}"), *_figures(numbers, row.statistic)]
        for row, numbers in zip(quantities[:_MOST_LINES].itertuples(), values, strict=False)
    ]
    text = f"What each cluster is like, on average:\n{columns(['cluster', *range(shown)], lines)}"
    if len(quantities) > _MOST_LINES or n_clusters > shown:
        text += "\n  ... and more, in summary.json"
    return text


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


def describe_comparison(found: Mapping[str, Any]) -> str:
    """What `compared` gave, as text."""
    if "adjusted_rand_index" not in found:
        return f"The column {found['column']} is empty, so there is nothing to compare with."
    lines = [
        paragraph(
            f"Against {found['column']}, which the fit did not see, the adjusted Rand index is "
            f"{found['adjusted_rand_index']:.3f} (1 is full agreement, and 0 is chance)."
        )
    ]
    if counts := list(found.get("counts", {}).items()):
        n_clusters = len(counts[0][1])
        shown = min(n_clusters, 2 * _MOST_CLUSTERS)
        rows = [[value, *numbers[:shown]] for value, numbers in counts[:_MOST_LINES]]
        lines.append(columns(["cluster", *range(shown)], rows))
        if len(counts) > _MOST_LINES or n_clusters > shown:
            lines.append("  ... and more, in summary.json")
    if found["n_missing"]:
        lines.append(f"  Not counted: {counted(found['n_missing'], 'row')} with no value there.")
    return "\n".join(lines)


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
    return [paragraph(line) for line in lines]


def _figures(numbers: np.ndarray, statistic: str) -> list[str]:
    """To one precision, which is enough to tell them apart."""
    finite = numbers[np.isfinite(numbers)]
    spec = ".0%"
    if statistic == "mean" and len(finite):
        size = np.ptp(finite) or np.abs(finite).max() / 10 or 1.0
        decimals = max(0, 1 - int(np.floor(np.log10(size / 2))))
        spec = f",.{decimals}f" if decimals < 9 and np.abs(finite).max() < 1e13 else ".4g"
    return [format(number, spec) if np.isfinite(number) else "" for number in numbers]
