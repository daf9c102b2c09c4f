"""Figures with a row for each prior setting."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from partita.report.colours import colour, marker
from partita.report.page import Chart
from partita.studies.sensitivity import DEFAULT, Sensitivity
from partita.studies.sensitivity_verdict import SURVIVES, count_main

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CLUSTERS = 12


def dots(ax: "Axes", values: pd.DataFrame, errors: pd.DataFrame | None = None) -> None:
    """A row for each row of `values`, with a dot for each column, and a band for each aspect."""
    for k, (name, column) in enumerate(values.items()):
        places = np.arange(len(values)) + 0.2 * (k - (values.shape[1] - 1) / 2)
        style: dict[str, Any] = {"color": colour(k), "markersize": 3.5, "linewidth": 0.8}
        bars = None if errors is None else errors[name]
        ax.errorbar(column, places, xerr=bars, fmt=marker(k), label=name, **style)
    aspects = pd.factorize(values.index.str.partition("=").get_level_values(0))[0]
    for row in np.flatnonzero(aspects % 2 == 0):
        ax.axhspan(row - 0.5, row + 0.5, color="0.95", linewidth=0, zorder=0)
    ax.set_yticks(range(len(values)), values.index)
    ax.set_ylim(len(values) - 0.5, -0.5)


def count_axis(ax: "Axes", most: float) -> None:
    """A log scale from 1 to `most`, labelled with plain numbers."""
    ticks = [1, 2, 3, 5, 10, 20, 50] if most < 60 else [1, 3, *(10**k for k in range(1, 7))]
    ax.set_xscale("log")
    ax.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    ax.minorticks_off()
    ax.set_xlim(0.8, 1.3 * max(most, 3))


def chart(found: Sensitivity) -> Chart:
    """The number of clusters under each setting, beside how well each default cluster is kept."""
    fits = found.table.drop_duplicates("setting").set_index("setting")
    counts = found.table.pivot(index="setting", columns="loss", values="n_clusters")
    counts = counts.loc[fits.index, found.table["loss"].unique()].astype(float)
    counts.index += np.where(fits["converged"], "", " *")
    n_shown = min(count_main(np.array(found.estimate)), _MOST_CLUSTERS)
    overlaps = found.overlaps.reindex(fits.index).iloc[:, :n_shown]
    overlaps.loc[DEFAULT] = 1.0

    def draw(axes: Any) -> None:
        left, right = axes
        dots(left, counts)
        count_axis(left, counts.max(axis=None))
        left.set_xlabel("number of clusters")
        left.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1), borderaxespad=0)
        for (row, k), overlap in np.ndenumerate(overlaps.to_numpy()):
            if np.isfinite(overlap):
                shade = colour(0 if overlap >= SURVIVES else 1)
                right.barh(row, 0.9 * overlap, 0.7, k - 0.45, color=shade)
        right.set(xticks=range(n_shown), yticks=[], xlim=(-0.5, n_shown - 0.5))
        right.set(ylim=left.get_ylim(), xlabel="default cluster", title="how much of it is kept")

    caption = (
        "Left: the estimate's number of clusters under each setting and loss. Right: each of the "
        f"largest default clusters' best overlap with that setting's {found.estimate.loss.name} "
        f"estimate, in blue where it survives (Jaccard {SURVIVES} or more) and in orange where it "
        "does not. A star marks a fit that did not converge."
    )
    return Chart(draw, caption, size=(8, 1 + 0.19 * len(fits)), panels=(1, 2))
