"""The clusters' means and shares: as dots with intervals, or as shades where there are many."""

import numpy as np
from matplotlib.axes import Axes

from partita.report.colours import colour, marker
from partita.report.figures.common import key, shades
from partita.report.profiles import MOST_DRAWN, Profiles, formatted
from partita.report.text import label
from partita.runtime.arrays import Floats

_MOST_CLUSTERS = 200


def draw(ax: Axes, profiles: Profiles) -> None:
    """A line for each quantity, on a scale of its own."""
    lines = profiles.most_telling(MOST_DRAWN)
    is_share = profiles.is_share[lines]
    values = np.array([profiles.estimate, profiles.low, profiles.high])[:, lines, :_MOST_CLUSTERS]
    n_clusters = values.shape[2]
    dotted = profiles.is_dotted
    ends = _ends(values if dotted else values[:1], is_share)
    least, span = ends[:, :1], np.diff(ends)
    estimate, low, high = (values - least) / np.where(span > 0, span, 1)
    written = [formatted(*pair) for pair in zip(ends, is_share, strict=True)]
    names = [label(profiles.name(line, 36), 36) for line in lines]
    if dotted:
        _dots(ax, estimate, low, high, written, profiles.noun)
    else:
        scale = ["0%", "50%", "100%"]
        if not is_share.all():
            scale = ["low end", "middle", "high end"]
            names = [f"{name} ({a} to {b})" for name, (a, b) in zip(names, written, strict=True)]
        shades(ax, estimate, scale, aspect="auto")
        ax.set_xticks(range(0, n_clusters, -(-n_clusters // 20)))
        ax.set_xlabel(profiles.noun)
    ax.set_yticks(range(len(lines)), names)
    ax.tick_params(length=0)
    ax.set_frame_on(False)


def _ends(values: Floats, is_share: np.ndarray) -> Floats:
    """Shares run from 0 to 1, and means over all that is drawn."""
    known = np.ma.masked_invalid(values)
    ends = np.ma.column_stack([known.min(axis=(0, 2)), known.max(axis=(0, 2))]).filled(np.nan)
    return np.where(is_share[:, None], [0, 1], ends)


def _dots(
    ax: Axes, estimate: Floats, low: Floats, high: Floats, ends: list[list[str]], noun: str
) -> None:
    n_lines, n_clusters = estimate.shape
    lines = np.arange(n_lines)
    ax.barh(lines, 1.03, 0.86, -0.015, color="0.955")
    offsets = (np.arange(n_clusters) - (n_clusters - 1) / 2) * 0.66 / n_clusters
    for k, offset in enumerate(offsets):
        y, gap = lines + offset, np.full(n_lines, np.nan)
        ax.plot(np.c_[low[:, k], high[:, k], gap].ravel(), y.repeat(3), color=colour(k), lw=1.2)
        name = f"{noun} {k}" if n_clusters <= 5 or k == 0 else str(k)
        ax.plot(estimate[:, k], y, marker(k), color=colour(k), ms=5.5, mew=0, label=name)
    for line, (least, most) in enumerate(ends):
        ax.text(-0.025, line, least, ha="right", va="center", color="0.4", size="small")
        ax.text(1.025, line, most, ha="left", va="center", color="0.4", size="small")
    room = 0.06 + 0.018 * max(len(text) for pair in ends for text in pair)
    ax.set(xlim=(-room, 1 + room), ylim=(n_lines - 0.5, -0.5), xticks=[])
    key(ax)
