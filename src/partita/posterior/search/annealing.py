"""Simulated annealing on blocks, for NVI, ID and NID.

These losses can prefer one union of blocks to another for its size alone, and several blocks must
then move before any gains.
"""

import numpy as np

from partita.partitions.labels import write_canonical
from partita.partitions.losses import ID, NID, NVI, TIE
from partita.posterior.problem import Problem
from partita.posterior.search.blocks import find_blocks
from partita.posterior.search.cooling import cool, offer
from partita.posterior.search.layout import Layout, laid_out
from partita.posterior.search.luck import new_luck
from partita.posterior.search.sketch import sketch_of
from partita.runtime.arrays import Ints
from partita.runtime.kernels import kernel

ANNEALED = (NVI, ID, NID)

_MOST_CLUSTERS = 40  # more would leave too few blocks to cut them into
_MOST_DRAWS, _MOST_ROWS = 2000, 2**17  # and their clusters, summed
_TOGETHER = (0.62, 0.75, 0.62)  # the share of draws that holds a block together, in each round


def anneal(layout: Layout, labels: Ints, budget: float, seed: int) -> Ints:
    """A partition of lower expected loss than `labels`, or else those."""
    problem, n_draws = layout.problem, len(layout.problem.weights)
    if labels.max() >= _MOST_CLUSTERS:
        return labels
    n_few = min(_MOST_DRAWS, 1 + _MOST_ROWS * n_draws // int(problem.n_clusters.sum()))
    if n_few < n_draws:
        layout = laid_out(problem.thinned(n_few, np.random.default_rng(seed)))
        budget *= n_few / n_draws
    return _anneal(problem, layout, labels, budget, seed)


@kernel
def _anneal(problem: Problem, few: Layout, labels: Ints, budget: float, seed: int) -> Ints:
    """Each round cuts the best partition so far into blocks anew, and cools them once.

    That is done on a `few` of the draws, if they are many. What it finds is judged on all.
    """
    luck, least = new_luck(seed), sketch_of(problem, labels).loss
    for turn, together in enumerate(_TOGETHER):
        start = sketch_of(few.problem, labels)
        blocks = find_blocks(few, start.cells, together, luck)
        kept = cool(few, start, blocks, budget / len(_TOGETHER), luck)
        if turn == 0 and len(blocks.seeds) <= problem.max_clusters:
            # NVI can favour the meet of two modes, though nothing on the way to it.
            offer(kept, np.arange(len(blocks.seeds)), -np.inf)
        for row in range(len(kept.losses)):
            if kept.losses[row] == np.inf:
                continue
            other = np.zeros(len(labels), np.int64)
            for i, block in enumerate(blocks.of_item):
                other[i] = kept.homes[row, block]
            write_canonical(other, len(blocks.seeds), other)
            loss = sketch_of(problem, other).loss
            if loss < least - TIE:
                labels, least = other, loss
    return labels
