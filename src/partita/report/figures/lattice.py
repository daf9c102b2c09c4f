"""The lattice of partitions."""

from collections import defaultdict

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from partita.partitions.counting import all_partitions
from partita.partitions.lattice import covers
from partita.runtime.arrays import Ints


def hasse(ax: Axes, n: int) -> None:
    """A level for each number of clusters."""
    levels = defaultdict(list)
    for labels in all_partitions(n):
        levels[int(labels.max()) + 1].append(labels)
    nodes = [
        (labels, ((place + 0.5) / len(level), n_clusters))
        for n_clusters, level in levels.items()
        for place, labels in enumerate(level)
    ]
    edges = [(top, bottom) for a, top in nodes for b, bottom in nodes if covers(a, b)]
    ax.add_collection(LineCollection(edges, colors="0.65", linewidths=0.8))
    box = {"boxstyle": "round", "facecolor": "white", "edgecolor": "0.3"}
    for labels, (x, y) in nodes:
        ax.text(x, y, _written(labels), ha="center", va="center", fontsize=9, bbox=box)
    ax.set(xlim=(0, 1), ylim=(n + 0.3, 0.7), xticks=[], yticks=list(levels), ylabel="clusters")
    ax.tick_params(length=0)
    ax.set_frame_on(False)


def _written(labels: Ints) -> str:
    clusters = (np.flatnonzero(labels == label) + 1 for label in dict.fromkeys(labels))
    return "|".join("".join(map(str, items)) for items in clusters)
