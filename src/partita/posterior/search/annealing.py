"""Simulated annealing on blocks, for NVI, ID and NID.

These losses can prefer one union of blocks to another for its size alone, and several blocks must
then move before any gains.
"""

import numpy as np

from partita.partitions.labels import write_canonical
from partita.partitions.losses import ID, NID, NVI
from partita.partitions.overlaps import cross_members, prepare_overlaps
from partita.posterior.matching import pair_off
from partita.posterior.search.blocks import MOST_BLOCKS, Blocks, find_blocks
from partita.posterior.search.candidate import NONE, Candidate, expected, new_candidate
from partita.posterior.search.cooling import cool
from partita.posterior.search.descent import ALL, new_margins, settle
from partita.posterior.search.layout import Layout, Room, laid_out
from partita.posterior.search.luck import new_luck
from partita.posterior.search.trials import FREE, Trial, conclude, descend_from, include, new_trial
from partita.runtime.arrays import Ints
from partita.runtime.kernels import kernel, signed, subkernel

ANNEALED = (NVI, ID, NID)

_MOST_CLUSTERS = 40  # more would leave too few blocks to cut them into
_MOST_DRAWS, _MOST_ROWS = 2000, 2**17  # and their clusters, summed
_TOGETHER = (0.62, 0.8, 0.5, 0.7) * 3  # the share of draws that holds a block together, by round
_NEAR_TIE = 0.35  # bits
_MOST_IDLE = 3  # rounds in a row that meet no near tie


def anneal(layout: Layout, labels: Ints, budget: float, seed: int) -> Ints:
    """A partition of lower expected loss than `labels`, or else those.

    It is sought on a few of the draws, if they are many, and judged on all.
    """
    problem, n_draws = layout.problem, len(layout.problem.weights)
    if labels.max() >= _MOST_CLUSTERS:
        return labels
    n_few = min(_MOST_DRAWS, 1 + _MOST_ROWS * n_draws // int(problem.n_clusters.sum()))
    if n_few >= n_draws:
        return _anneal(layout.room_for(MOST_BLOCKS + 1), labels, budget, seed)
    few = laid_out(problem.thinned(n_few, np.random.default_rng(seed)))
    found = _anneal(few.room_for(MOST_BLOCKS + 1), labels, budget * n_few / n_draws, seed)
    return min(labels, found, key=lambda one: problem.expected_loss(one, 1))


@kernel
def _anneal(room: Room, labels: Ints, budget: float, seed: int) -> Ints:
    """Each round cuts the best partition so far into blocks anew, and cools them once.

    Blocks are rough, so the groupings that come close are tried too, with their items free to move.
    """
    c, luck = new_candidate(room), new_luck(seed)
    m, trial = new_margins(c), new_trial(c)
    descend_from(c, m, trial, labels)
    limit, n_idle = c.totals[0].work + budget, 0
    for turn, together in enumerate(_TOGETHER):
        if c.totals[0].work > limit or n_idle == _MOST_IDLE or c.totals[0].width > MOST_BLOCKS:
            break
        blocks = find_blocks(c, together, luck)
        kept = cool(c, blocks, budget / 8, luck)
        before = loss = expected(c)
        n_idle += 1
        if turn == 0 and c.formula.kind == NVI and len(blocks.seeds) <= c.max_clusters:
            # NVI can favour the meet of two modes, though nothing on the way to it.
            _regroup(c, trial, blocks, np.arange(len(blocks.seeds)))
            loss = conclude(c, m, trial, loss, FREE)
        for row, excess in enumerate(kept.excess):
            if excess < np.inf:
                _regroup(c, trial, blocks, kept.homes[row])
                if excess < _NEAR_TIE and trial.notes[0].length > 2:
                    n_idle = 0
                loss = conclude(c, m, trial, loss, FREE)
        if loss < before:
            settle(c, m, ALL)
            n_idle = 0
    best = np.zeros(len(labels), np.int64)
    write_canonical(c.labels, room.width, best)
    return best


@subkernel
def _regroup(c: Candidate, trial: Trial, blocks: Blocks, home: Ints) -> None:
    """Begin a trial of a grouping. Its clusters take the labels that leave most items in place."""
    wanted, order = np.zeros(len(c.labels), np.int64), np.zeros(len(c.labels), np.int64)
    label, taken = np.zeros(len(c.sizes), np.int64), np.zeros(len(c.sizes), np.int64)
    for i, block in enumerate(blocks.of_item):
        wanted[i] = home[block]
    cells, label[:], free = prepare_overlaps(c.labels, len(c.sizes)), NONE, signed(0)
    pair_off(cells, wanted, order[: cross_members(cells, wanted)], label, taken)
    for i, k in enumerate(wanted):
        if label[k] == NONE:
            while taken[free]:
                free += 1
            label[k], taken[free] = free, 1
        if label[k] != c.labels[i]:
            include(c, trial, i, label[k])
