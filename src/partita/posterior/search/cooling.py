"""One run of Metropolis steps on blocks, from hot to cold."""

from typing import NamedTuple

import numpy as np

from partita.posterior.search.blocks import Blocks, Unions, lowest, new_unions, worth
from partita.posterior.search.candidate import Candidate
from partita.posterior.search.luck import pick, uniform
from partita.posterior.search.sketch import Sketch, rough_loss, sketch_of
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import inline, inplace, signed, subkernel

_HEAT = 0.17  # at first, in bits for each item that moves
_STEPS, _LEAST_STEPS = 8, 1500  # of one cooling: for each pair of blocks, and besides
_N_CHOICES = 16
_BOLD = 0.2  # how often a step takes a block's kin along, and how often it goes anywhere
_N_KEPT, _REACH = 8, 2.0  # groupings of one cooling, and their greatest excess
_ROUNDING = 1e-8  # in bits, of sums that are kept up to date over many steps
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
    excess: Floats  # of loss over the candidate's, in bits: infinite where a row is not in use


@subkernel
def cool(c: Candidate, blocks: Blocks, budget: float, luck: Ints) -> Kept:
    """The best other groupings that were met, by the sketch."""
    n_blocks, n_clusters, start = len(blocks.seeds), c.totals[0].width, sketch_of(c)
    width = max(min(n_blocks, c.max_clusters, 2 * n_clusters + 12), n_clusters)
    unions, ties = new_unions(c, blocks, start.shares, width), _ties(c, blocks, luck)
    members, sizes = np.zeros(width, np.int64), np.zeros(width, np.int64)
    g = Grouping(np.zeros(n_blocks, np.int64), members, sizes, np.zeros(width))
    for block, seed in enumerate(blocks.seeds):
        g.home[block] = c.labels[seed]
        g.members[g.home[block]] |= 1 << block
    for k in range(n_clusters):
        g.sizes[k], g.gains[k] = worth(unions, g.members[k], k)
    kept = Kept(np.zeros((_N_KEPT, n_blocks), np.int64), np.zeros(_N_KEPT))
    kept.excess[:] = np.inf
    _walk(start, unions, ties, g, budget, luck, kept)
    return kept


@subkernel
def _ties(c: Candidate, blocks: Blocks, luck: Ints) -> Ties:
    seeds = blocks.seeds
    kin = np.zeros((len(seeds), _N_CHOICES), np.int64)
    friends = np.zeros((len(seeds), _N_CHOICES), np.int64)
    appeal = np.zeros(len(seeds))
    for block, seed in enumerate(seeds):
        total = 0.0
        for other in range(len(seeds)):
            share = c.counts.share_together(c.draws, seed, seeds[other])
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
    start: Sketch, unions: Unions, ties: Ties, g: Grouping, budget: float, luck: Ints, kept: Kept
) -> None:
    """The heat is for each item that a step moves, so that unions of any size can move."""
    f, totals = start.formula.f, unions.totals[0]
    q, rise, now, heat, begun = totals.own_sum, 0.0, 0.0, _HEAT, totals.work
    first, n_steps = rough_loss(start, q, rise), _LEAST_STEPS + _STEPS * len(g.home) ** 2
    for step in range(n_steps):
        totals.work += 40
        if step % 32 == 0:
            progress = max(step / n_steps, (totals.work - begun) / budget)
            heat = _HEAT * np.exp(-2.5 * progress)
            if progress >= 1:
                break
        group, source, target = _propose(ties, g, luck)
        if target == _NOWHERE:
            continue
        left, left_gain = worth(unions, g.members[source] ^ group, source)
        joined, joined_gain = worth(unions, g.members[target] ^ group, target)
        new_q = q + f[left] + f[joined] - f[g.sizes[source]] - f[g.sizes[target]]
        new_rise = rise + left_gain + joined_gain - g.gains[source] - g.gains[target]
        excess = (rough_loss(start, new_q, new_rise) - first) / start.bit
        climb = (excess - now) / (heat * (joined - g.sizes[target]))
        if climb < 0 or (climb < 6 and uniform(luck) < np.exp(-climb)):
            now, q, rise = excess, new_q, new_rise
            for k, size, gain in ((source, left, left_gain), (target, joined, joined_gain)):
                g.members[k], g.sizes[k], g.gains[k] = g.members[k] ^ group, size, gain
            while group:
                g.home[lowest(group)], group = target, group & (group - 1)
            if excess < _REACH and abs(excess) > _ROUNDING:
                _offer(kept, g.home, excess)


@inline
def _propose(ties: Ties, g: Grouping, luck: Ints) -> tuple[int, int, int]:
    """A union within one cluster, that cluster, and another: a friend's, any, or a new one."""
    block, n_choices = pick(luck, len(g.home)), signed(_N_CHOICES)
    group, source = 1 << block, g.home[block]
    if uniform(luck) < _BOLD:
        group = g.members[source] & ties.kin[block, pick(luck, n_choices)]
    target = g.home[ties.friends[block, pick(luck, n_choices)]]
    if target == source and uniform(luck) < _BOLD:
        target = g.home[pick(luck, len(g.home))]
    if target != source:
        return group, source, target
    for k in range(len(g.members) * (group != g.members[source])):
        if g.members[k] == 0:
            return group, source, k
    return group, source, _NOWHERE


@inplace
def _offer(kept: Kept, home: Ints, excess: float) -> None:
    """Let a grouping replace the worst that is kept, if it is better and new."""
    worst = 0
    for row, theirs in enumerate(kept.excess):
        if abs(theirs - excess) < _ROUNDING:
            return
        if theirs > kept.excess[worst]:
            worst = row
    if excess < kept.excess[worst]:
        kept.excess[worst] = excess
        for block, k in enumerate(home):
            kept.homes[worst, block] = k
