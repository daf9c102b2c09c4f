"""Set items apart one by one, where the best partition has too many clusters to keep a table for.

Under Binder's loss or triplet loss, a diffuse posterior leaves thousands of items on their own.
Whether an item is better alone depends only on its own cluster, so this needs no such table.
"""

import numpy as np

from partita.partitions.overlaps import prepare_overlaps
from partita.posterior.search.candidate import new_candidate
from partita.posterior.search.layout import Room
from partita.runtime.arrays import Ints
from partita.runtime.kernels import kernel


@kernel
def peeled(room: Room, labels: Ints) -> Ints:
    """`labels`, with a new cluster for each item that a loss that is a sum would have alone.

    The least attached go first, since the others may then have reason to stay.
    """
    clusters, out = prepare_overlaps(labels, len(labels)), labels.copy()
    draws, (_, _, weights, formula, _) = new_candidate(room).draws, room.problem
    first_row, by_item, step = draws.first_row, draws.by_item, draws.step
    for k in range(len(clusters.start) - 1):
        members = clusters.members[clusters.start[k] : clusters.start[k + 1]]
        counts, size = np.zeros(first_row[-1], np.uint32), len(members)
        for i in members:
            for t in range(len(weights)):
                counts[first_row[t] + by_item[i, t]] += 1
        slack, before = 1.0, size
        while slack or size < before:
            slack, before = max(slack * 0.7 - 0.01, 0.0), size
            for i in members:
                stay = 0.0
                for t in range(len(weights) * (out[i] == k)):
                    stay += 2 * weights[t] * step[counts[first_row[t] + by_item[i, t]] - 1]
                if (
                    out[i] == k
                    and size > 1
                    and stay < (1 - slack) * (2 - formula.split_cost) * step[size - 1]
                ):
                    out[i], size = len(clusters.start) + i, size - 1
                    for t in range(len(weights)):
                        counts[first_row[t] + by_item[i, t]] -= 1
    return out
