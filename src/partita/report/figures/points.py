"""A table's rows as points, coloured by cluster."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from partita.posterior.estimate import is_doubtful
from partita.report.colours import MARKERS, PALETTE, colour, marker
from partita.report.figures.common import key, sampled
from partita.report.figures.plane import Direction, best_plane, directions
from partita.report.inputs import Grouping
from partita.report.text import label
from partita.runtime.arrays import Floats, Ints
from partita.runtime.seeds import fixed_generator
from partita.tables.table import Table

_MOST_POINTS = 2000
_STYLES = len(PALETTE) * len(MARKERS)
_MOST_LEVELS = 20  # named on an axis


def draw(ax: Axes, table: Table, grouping: Grouping, columns: Sequence[str] = ()) -> None:
    """Against `columns`, or else in the plane that shows the clusters best."""
    rows = sampled(grouping.codes, _MOST_POINTS)
    codes, available = grouping.codes[rows], directions(table, rows)
    named = {column.name: column for column in available}
    plane = [named[name] for name in columns] or best_plane(available, codes)
    by_cluster = Direction(grouping.noun, codes.astype(float), grouping.names)
    across, up = [*plane, by_cluster][:2]
    rng = fixed_generator()
    x, y = _jittered(across, rng), _jittered(up, rng)
    shown = np.isfinite(x) & np.isfinite(y)
    rows, codes, x, y = rows[shown], codes[shown], x[shown], y[shown]

    size = float(np.clip(90 / np.sqrt(len(rows) + 1), 3, 6))
    keyed = len(grouping.names) <= len(PALETTE)
    for k in np.unique(codes % _STYLES):
        mine = codes % _STYLES == k
        name = label(grouping.names[k], 70 // len(grouping.names)) if keyed else None
        if keyed and isinstance(grouping.names[k], int) and not ax.lines:
            name = f"{grouping.noun} {name}"
        ms = size * (1 if marker(k) in "osD" else 1.25)  # the others look smaller
        ax.plot(x[mine], y[mine], marker(k), color=colour(k), ms=ms, mew=0, alpha=0.8, label=name)
    if grouping.certainty is not None and (ring := is_doubtful(grouping.certainty[rows])).any():
        thin = 0.8 if ring.sum() < 100 else 0.35
        ax.plot(x[ring], y[ring], "ok", mfc="none", ms=size + 4 * thin, mew=thin, label="doubtful")
    if up is not by_cluster and len(grouping.names) > 1:
        _name_clusters(ax, x, y, codes, grouping)
    _describe(ax, ax.xaxis, across)
    _describe(ax, ax.yaxis, up)
    if ax.get_legend_handles_labels()[0]:
        key(ax)
    if len(rows) < (n := int((grouping.codes >= 0).sum())):
        ax.set_xlabel(f"{ax.get_xlabel()}   ({len(rows):,} of the {n:,} rows are drawn)")


def _jittered(direction: Direction, rng: np.random.Generator) -> Floats:
    """Moved a little, where many rows would hide one another."""
    values = direction.values
    distinct = np.unique(values[np.isfinite(values)])
    if direction.levels is not None:
        reach = 0.3
    elif not direction.has_units:
        reach = 0.025 * float(np.ptp(distinct)) * (len(distinct) < 0.8 * len(values))
    elif 1 < len(distinct) <= min(20, len(values) / 5):
        reach = 0.25 * np.diff(distinct).min() * (not direction.is_skewed)
    else:
        return values
    return values + reach * rng.uniform(-1, 1, len(values))


def _name_clusters(ax: Axes, x: Floats, y: Floats, codes: Ints, grouping: Grouping) -> None:
    """Each name at its cluster's middle, or above a tight cluster, but never on another name."""
    points = pd.DataFrame({"x": x, "y": y})
    groups = points.groupby(codes)
    room = (points.max() - points.min()).to_numpy() * [0.025, 0.04]
    middles, spread = groups.median(), groups.quantile(0.75) - groups.quantile(0.25)
    tight = (spread < 1.5 * room).all(axis=1) | (groups.size() < 20)
    placed = np.empty((0, 2))
    for k in middles.index[groups.size() >= 3][:_STYLES]:
        middle = middles.loc[k].to_numpy()
        if (np.abs(placed - middle) < room).all(axis=1).any():
            continue
        placed = np.vstack([placed, middle])
        ax.annotate(
            label(grouping.names[k], 14),
            (middle[0], middle[1]),
            (0, 11 * tight[k]),
            textcoords="offset points",
            ha="center",
            va="center",
            size="small" if tight[k] else None,
            bbox={"boxstyle": "round,pad=0.2", "fc": "white", "ec": colour(k), "alpha": 0.9},
        )


def _describe(ax: Axes, axis: Axis, direction: Direction) -> None:
    axis.set_label_text(label(direction.name, 48))
    if direction.levels is not None:
        n = len(direction.levels)
        places = range(0, n, -(-n // _MOST_LEVELS))
        width = 20 if axis is ax.yaxis else max(5, 80 // len(places))
        axis.set_ticks(places, [label(direction.levels[place], width) for place in places])
    elif not direction.has_units:
        axis.set_ticks([])
    elif direction.is_skewed:
        (ax.set_xscale if axis is ax.xaxis else ax.set_yscale)("log")
        axis.set_major_locator(LogLocator(numticks=6))
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter("{x:,.10g}")
    else:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
