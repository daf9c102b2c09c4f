"""Figures. Each function draws on `ax`, or on new axes, and returns the axes."""

from collections import defaultdict

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from partita.partitions.counting import all_partitions
from partita.partitions.lattice import covers
from partita.runtime.arrays import Ints
from partita.runtime.errors import InputError, check_count

_MAX_HASSE_ITEMS = 5


def hasse(n: int, ax: Axes | None = None) -> Axes:
    """The Hasse diagram of the partitions of `n` items, for `n` up to 5.

    The one cluster is at the top and the singletons at the bottom. A line joins two partitions
    where the upper covers the lower. "12|3" has items 1 and 2 together, and 3 apart.

    Examples
    --------
    >>> import partita
    >>> ax = partita.plot.hasse(3)
    >>> [text.get_text() for text in ax.texts]
    ['123', '12|3', '13|2', '1|23', '1|2|3']
    """
    if check_count("n", n) > _MAX_HASSE_ITEMS:
        raise InputError(
            f"A Hasse diagram can be read for up to {_MAX_HASSE_ITEMS} items, not {n}. "
            "List more with all_partitions and covers."
        )
    levels = defaultdict(list)
    for labels in all_partitions(n):
        levels[int(labels.max()) + 1].append(labels)
    nodes = [
        (labels, ((place + 0.5) / len(level), n_clusters))
        for n_clusters, level in levels.items()
        for place, labels in enumerate(level)
    ]
    if ax is None:
        width = max(4, 0.68 * max(map(len, levels.values())) + 1)
        _, ax = pyplot.subplots(figsize=(width, 1.2 * n + 0.4), layout="constrained")
    edges = [(top, bottom) for a, top in nodes for b, bottom in nodes if covers(a, b)]
    ax.add_collection(LineCollection(edges, colors="0.65", linewidths=0.8))
    box = {"boxstyle": "round", "facecolor": "white", "edgecolor": "0.3"}
    for labels, (x, y) in nodes:
        ax.text(x, y, _written(labels), ha="center", va="center", fontsize=9, bbox=box)
    ax.set(xlim=(0, 1), ylim=(n + 0.3, 0.7), xticks=[], yticks=list(levels), ylabel="clusters")
    ax.tick_params(length=0)
    ax.set_frame_on(False)
    return ax


def _written(labels: Ints) -> str:
    clusters = (np.flatnonzero(labels == label) + 1 for label in dict.fromkeys(labels))
    return "|".join("".join(map(str, items)) for items in clusters)
