"""What several figures share: samples of items, ticks and keys."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from partita.report.text import label
from partita.runtime.arrays import Floats, Ints
from partita.runtime.seeds import fixed_generator

_FEWEST_SAMPLED = 10  # of a cluster's items
_NARROW = 0.01  # as a share of the items


def sampled(codes: Ints, budget: int) -> Ints:
    """About `budget` of the clustered items, at random, but with a few of each small cluster."""
    items = np.flatnonzero(codes >= 0)
    if len(items) <= budget:
        return items
    sizes = np.bincount(codes[items])
    fewest = min(_FEWEST_SAMPLED, budget / len(sizes) / 2)
    chance = np.maximum(budget / len(items), fewest / np.maximum(sizes, 1))
    # Systematic sampling, so that each cluster gets its due to within one item.
    items = items[np.argsort(codes[items] + fixed_generator().random(len(items)))]
    due = np.floor(0.5 + np.minimum(chance, 1)[codes[items]].cumsum())
    return np.sort(items[np.diff(due, prepend=0) > 0])


def lumped(codes: Ints, names: Sequence[Any]) -> tuple[Ints, list[Any]]:
    """Canonical labels, with the clusters too narrow to see as one, and the names of all."""
    sizes = np.bincount(codes)
    n_wide = int((sizes >= _NARROW * len(codes)).sum())
    if n_wide >= len(sizes) - 1:
        return codes, list(names[: len(sizes)])
    return np.minimum(codes, n_wide), [*names[:n_wide], "smaller" if n_wide else "all"]


def name_clusters(ax: Axes, sizes: Ints, names: Sequence[Any], letters: int) -> None:
    """Ticks for clusters laid end to end, as many as suit an axis that is `letters` long."""
    middles = sizes.cumsum() - sizes / 2
    ticks, free_from = {}, -np.inf
    for k in np.flatnonzero(sizes).tolist():
        name = label(names[k], 12)
        reach = (len(name) + 2) / 2 * sizes.sum() / letters
        if middles[k] - reach >= free_from:
            ticks[middles[k]], free_from = name, middles[k] + reach
    ax.set_xticks(list(ticks), list(ticks.values()))
    ax.set_xlabel("items, by cluster")
    ax.tick_params("x", length=0)


def key(ax: Axes) -> None:
    """The legend, in one line above the axes, where it hides nothing."""
    ax.legend(
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=10,
        frameon=False,
        borderaxespad=0,
        handlelength=1.2,
        handletextpad=0.4,
        columnspacing=1.2,
    )


def shades(ax: Axes, shares: Floats, names: Sequence[str], **options: Any) -> None:
    """A matrix of numbers from 0 to 1 as a heat map, with `names` for 0, a half and 1."""
    blues = colormaps["Blues"].with_extremes(bad="0.85")
    ax.imshow(shares, blues, vmin=0, vmax=1, interpolation="none", **options)
    for share, name in zip((0, 0.5, 1), names, strict=True):
        ax.plot([], [], "s", color=blues(float(share)), mec="0.6", mew=0.5, ms=9, label=name)
    key(ax)
