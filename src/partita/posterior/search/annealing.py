"""Simulated annealing on blocks, for NVI, ID and NID.

These losses can prefer one union of blocks to another for its size alone, and several blocks must
then move before any gains.
"""

from typing import NamedTuple

import numpy as np

from partita.partitions.labels import write_canonical
from partita.partitions.losses import ID, NID, NVI, TIE, Formula
from partita.partitions.overlaps import own_sum
from partita.posterior.pairs import share_together
from partita.posterior.problem import Problem
from partita.posterior.search.blocks import (
    Blocks,
    Unions,
    find_blocks,
    lowest,
    new_unions,
    worth,
)
from partita.posterior.search.layout import Layout, laid_out
from partita.posterior.search.luck import new_luck, pick, uniform
from partita.posterior.search.sketch import Sketch, rough_loss, sketch_of
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import inline, inplace, kernel, signed, subkernel

ANNEALED = (NVI, ID, NID)

_MOST_CLUSTERS = 40  # more would leave too few blocks to cut them into
_MOST_DRAWS, _MOST_ROWS = 2000, 2**17
_TOGETHER = (0.62, 0.75, 0.62)  # the share of draws that holds a block together, in each round
_HEAT = 0.25  # at first, in bits for each item that moves
_STEPS = 8  # of one cooling, for each pair of blocks
_N_CHOICES = 16
_N_KEPT = 4  # groupings of one cooling, whose exact loss is computed
_ROUNDING = 1e-11  # of sums that are kept up to date over many steps
_NOWHERE = -1


class Ties(NamedTuple):
    """What a step may do with each block: `_N_CHOICES` of each, to be picked at random."""

    kin: Ints  # unions that may move with it, from all blocks down to the closest
    friends: Ints  # blocks whose cluster it may join, as often as the draws put them together


class Grouping(NamedTuple):
    """Blocks in clusters."""

    home: Ints  # each block's cluster
    members: Ints  # each cluster's union,
    sizes: Ints  # and its `worth`
    gains: Floats


class Kept(NamedTuple):
    """The best groupings so far, in no order."""

    homes: Ints
    losses: Floats  # infinite where a row is not in use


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
        kept = _cool(few, start, blocks, budget / len(_TOGETHER), luck)
        if turn == 0 and len(blocks.seeds) <= problem.max_clusters:
            # NVI can favour the meet of two modes, though nothing on the way to it.
            _keep(kept, np.arange(len(blocks.seeds)), -np.inf)
        for row in range(_N_KEPT):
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


@subkernel
def _cool(layout: Layout, start: Sketch, blocks: Blocks, budget: float, luck: Ints) -> Kept:
    """The best other groupings that were met, by the sketch."""
    formula, n_blocks, n_clusters = (
        layout.problem.formula,
        len(blocks.seeds),
        len(start.cells.start) - 1,
    )
    width = min(n_blocks, max(layout.problem.max_clusters, n_clusters), 2 * n_clusters + 12)
    unions, ties = new_unions(layout, blocks, start.shares, width), _ties(layout, blocks, luck)
    g = Grouping(
        np.zeros(n_blocks, np.int64),
        np.zeros(width, np.int64),
        np.zeros(width, np.int64),
        np.zeros(width),
    )
    for block, seed in enumerate(blocks.seeds):
        g.home[block] = start.labels[seed]
        g.members[g.home[block]] |= 1 << block
    for k in range(n_clusters):
        g.sizes[k], g.gains[k] = worth(unions, g.members[k], k)
    kept = Kept(np.zeros((_N_KEPT, n_blocks), np.int64), np.zeros(_N_KEPT))
    kept.losses[:] = np.inf
    _walk(formula, start, unions, ties, g, budget, luck, kept)
    return kept


@subkernel
def _ties(layout: Layout, blocks: Blocks, luck: Ints) -> Ties:
    n_draws, seeds = len(layout.problem.weights), blocks.seeds
    kin, friends = (
        np.zeros((len(seeds), _N_CHOICES), np.int64),
        np.zeros((len(seeds), _N_CHOICES), np.int64),
    )
    appeal = np.zeros(len(seeds))
    for block, seed in enumerate(seeds):
        total = 0.0
        for other in range(len(seeds)):
            share = share_together(layout.by_item, n_draws, seed, seeds[other])
            for level in range(_N_CHOICES):
                kin[block, level] |= signed(share >= level / 20) << other
            total = appeal[other] = total + (share + 0.01) * (other != block)
        other = 0
        for level in range(_N_CHOICES):
            point = total * (level + uniform(luck)) / _N_CHOICES
            while appeal[other] < point:
                other += 1
            friends[block, level] = other
    return Ties(kin, friends)


@inplace
def _walk(
    formula: Formula,
    start: Sketch,
    unions: Unions,
    ties: Ties,
    g: Grouping,
    budget: float,
    luck: Ints,
    kept: Kept,
) -> None:
    """Metropolis steps, ever colder. The heat is by the item, so groups of any size can move."""
    f, q, rise = formula.f, own_sum(start.cells, formula.f), 0.0
    now = first = rough_loss(formula, start.bins, q, rise)
    hottest = _HEAT * start.slope / len(start.labels)
    n_steps, heat = _STEPS * len(g.home) ** 2, hottest
    for step in range(n_steps):
        unions.work[0] += 40
        if step % 32 == 0:
            progress = max(step / n_steps, unions.work[0] / budget)
            heat = hottest * np.exp(-2 * progress)
            if progress >= 1:
                break
        group, source, target = _propose(ties, g, luck)
        if target == _NOWHERE:
            continue
        left, left_gain = worth(unions, g.members[source] ^ group, source)
        joined, joined_gain = worth(unions, g.members[target] ^ group, target)
        new_q = q + f[left] + f[joined] - f[g.sizes[source]] - f[g.sizes[target]]
        new_rise = rise + left_gain + joined_gain - g.gains[source] - g.gains[target]
        loss = rough_loss(formula, start.bins, new_q, new_rise)
        climb = (loss - now) / (heat * (joined - g.sizes[target]))
        if climb < 0 or (climb < 6 and uniform(luck) < np.exp(-climb)):
            now, q, rise = loss, new_q, new_rise
            for k, size, gain in ((source, left, left_gain), (target, joined, joined_gain)):
                g.members[k], g.sizes[k], g.gains[k] = g.members[k] ^ group, size, gain
            while group:
                g.home[lowest(group)], group = target, group & (group - 1)
            if abs(loss - first) > _ROUNDING:
                _keep(kept, g.home, loss)


@inline
def _propose(ties: Ties, g: Grouping, luck: Ints) -> tuple[int, int, int]:
    """A union within one cluster, that cluster, and another: a friend's, any, or a new one."""
    block, n_choices = pick(luck, len(g.home)), signed(_N_CHOICES)
    group, source = 1 << block, g.home[block]
    if uniform(luck) < 0.2:
        group = g.members[source] & ties.kin[block, pick(luck, n_choices)]
    target = g.home[ties.friends[block, pick(luck, n_choices)]]
    if target == source and uniform(luck) < 0.2:
        target = g.home[pick(luck, len(g.home))]
    if target != source:
        return group, source, target
    for k in range(len(g.members) * (group != g.members[source])):
        if g.members[k] == 0:
            return group, source, k
    return group, source, _NOWHERE


@inplace
def _keep(kept: Kept, home: Ints, loss: float) -> None:
    """Let a grouping replace the worst that is kept, if it is better and new."""
    worst = 0
    for row, theirs in enumerate(kept.losses):
        if abs(theirs - loss) < _ROUNDING:
            return
        if theirs > kept.losses[worst]:
            worst = row
    if loss < kept.losses[worst]:
        kept.losses[worst] = loss
        for block, k in enumerate(home):
            kept.homes[worst, block] = k
