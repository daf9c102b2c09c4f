"""Rows of a study's summary as a table or as curves, always with their Monte Carlo errors."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from partita.report.colours import colour, marker
from partita.report.text import label

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def crossed(
    means: pd.DataFrame, rows: str | Sequence[str], columns: str, digits: int = 2, scale: float = 1
) -> pd.DataFrame:
    """A table of "mean (standard error)", in the order of the study."""
    rows = [rows] if isinstance(rows, str) else list(rows)
    cells = [
        f"{scale * mean:z.{digits}f}" + ("" if pd.isna(error) else f" ({scale * error:.{digits}f})")
        for mean, error in zip(means["mean"], means["standard_error"], strict=True)
    ]
    wide = means.assign(cell=cells).pivot(index=rows, columns=columns, values="cell").fillna("")
    wide = wide[list(means[columns].unique())].rename_axis(columns=None).reset_index()
    return means[rows].drop_duplicates().merge(wide, on=rows)


def curves(ax: "Axes", means: pd.DataFrame, x: str, by: str, scale: float = 1) -> None:
    """A line of means against `x` for each value of `by`, with bars of two standard errors."""
    for k, (name, line) in enumerate(means.groupby(by, sort=False)):
        ax.errorbar(
            line[x],
            scale * line["mean"],
            2 * scale * line["standard_error"].fillna(0),
            color=colour(k),
            marker=marker(k),
            markersize=3.5,
            linewidth=1.2,
            label=label(name),
        )
    ax.set_xlabel(x)
