"""Simulated annealing on blocks: sets of items that the draws nearly always keep together.

NVI, ID and NID can prefer one union of blocks to another for its size alone, and several
blocks must then move before any gains. Every loss sees a cluster only through what it adds to Q and
to each draw's R. So a cluster is held as a bit for each block, and those sums are computed once
however often it is tried.
"""

from typing import NamedTuple

import numpy as np

from partita.partitions.losses import ADDITIVE, ARI, NVI, loss_of
from partita.posterior.search.candidate import NONE, Candidate, list_members, vacancy
from partita.posterior.search.descent import Margins, price_of_doubling
from partita.posterior.search.trials import FREE, Trial, conclude, include, pick, uniform
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import inplace, signed, subkernel, summing

MOST_BLOCKS = 40
_TOGETHER = 0.7  # of the draws
_HEAT = 0.22  # at first, in bits for each item of a block; it falls to a fifth of that
_STEPS, _COOLINGS = 25, 6  # steps of one cooling, for each block and cluster
_N_KEPT = 4  # of the best groupings, to be settled item by item
_MOST_SUMS = 2**21  # in memory at once
_ROUNDING = 1e-11  # of sums that are kept up to date over many steps


class Blocks(NamedTuple):
    """The blocks, and what is known of their unions."""

    of_item: Ints
    home: Ints  # each block's cluster
    sizes: Ints
    counts: Ints  # (block, cluster of a draw), and a last row as scratch
    draw_of: Ints  # each cluster of a draw
    unions: Ints  # a hash table...
    sums: Floats  # ...with what each adds to R in every draw, and lastly to Q


@subkernel
def try_blocks(
    c: Candidate, m: Margins, trial: Trial, loss: float, limit: float
) -> tuple[float, bool]:
    """Returns the loss, and whether the clusters are made of few enough blocks to try this."""
    if c.formula.kind in (ADDITIVE, ARI):
        return loss, False
    of_item, home = _find_blocks(c, trial.members)
    if len(home) < c.totals[0].n_clusters + 2 or _are_crumbs(c, of_item, home):
        return loss, False
    blocks = _tabulate(c, of_item, home)
    for grouping in _anneal(c, trial, blocks, limit):
        for i in range(len(c.labels) * (grouping[0] != NONE)):
            if c.labels[i] != grouping[of_item[i]]:
                include(c, trial, i, grouping[of_item[i]])
        if trial.notes[0].length:
            loss = conclude(c, m, trial, loss, FREE)
    if c.formula.kind == NVI:
        loss = _try_all_apart(c, m, trial, blocks, loss)
    return loss, True


@inplace
def _try_all_apart(c: Candidate, m: Margins, trial: Trial, blocks: Blocks, loss: float) -> float:
    """Between two modes, NVI can favour their meet, though nothing on the way to it."""
    for block in range(len(blocks.home)):
        target = vacancy(c)
        for i in range(len(c.labels) * (blocks.sizes[block] > 2 and target != NONE)):
            if blocks.of_item[i] == block:
                include(c, trial, i, target)
    return conclude(c, m, trial, loss, FREE)


@subkernel
def _find_blocks(c: Candidate, members: Ints) -> tuple[Ints, Ints]:
    """Each item's block and each block's cluster, or no blocks if it would take too many."""
    of_item, hold = np.zeros(len(c.labels), np.int64), np.zeros(len(c.labels))
    home, n = np.zeros(MOST_BLOCKS, np.int64), 0
    for seed, k in enumerate(c.labels):
        if hold[seed] < _TOGETHER:
            if n == MOST_BLOCKS:
                return of_item, home[:0]
            for i in members[: list_members(c, k, members)]:
                share = c.counts.share_together(c.draws, seed, i)
                if share > hold[i]:
                    of_item[i], hold[i] = n, share
            home[n], n = k, n + 1
    return of_item, home[:n]


@subkernel
def _are_crumbs(c: Candidate, of_item: Ints, home: Ints) -> bool:
    """Whether nearly all items are in the largest block of their cluster."""
    sizes, largest, n_held = np.zeros(len(home), np.int64), np.zeros(len(c.sizes), np.int64), 0
    for block in of_item:
        sizes[block] += 1
        if sizes[block] > largest[home[block]]:
            largest[home[block]], n_held = sizes[block], n_held + 1
    return n_held > 0.95 * len(of_item)


@subkernel
def _tabulate(c: Candidate, of_item: Ints, home: Ints) -> Blocks:
    n_blocks, n_draws, first_row = len(home), len(c.weights), c.draws.first_row
    n_rows, n_unions = signed(first_row[-1]), min(_MOST_SUMS // n_draws + 1, 4 * n_blocks**2)
    sizes, draw_of = np.zeros(n_blocks, np.int64), np.zeros(n_rows, np.uint32)
    counts, unions = np.zeros((n_blocks + 1, n_rows), np.uint32), np.zeros(n_unions, np.int64)
    unions[:] = NONE
    for t in range(n_draws):
        for row in range(first_row[t], first_row[t + 1]):
            draw_of[row] = t
    for i, block in enumerate(of_item):
        sizes[block] += 1
        tally, labels = counts[block], c.draws.by_item[i]
        for t in range(n_draws):
            tally[first_row[t] + labels[t]] += 1
    c.totals[0].work += len(of_item) * n_draws
    return Blocks(of_item, home, sizes, counts, draw_of, unions, np.empty((n_unions, n_draws + 1)))


@subkernel
def _anneal(c: Candidate, trial: Trial, blocks: Blocks, limit: float) -> Ints:
    """The best other groupings that were proposed, as a cluster for each block."""
    home, n_sums = blocks.home, len(c.weights) + 1
    width = min(len(c.sizes), c.totals[0].width + 2)
    unions, sums = np.zeros(width, np.int64), np.zeros((width + 3, n_sums))
    total, left, joined = sums[width], sums[width + 1], sums[width + 2]
    for block, k in enumerate(home):
        unions[k] |= 1 << block
    for k in range(width):
        _write_change(c, blocks, unions[k], sums[k], joined)
        _add(joined, sums[k], total)
    now = first = _expected(c, total, left, left)
    size = len(c.labels) // len(home)
    hottest = _HEAT * max(size, 1) * price_of_doubling(c, size)
    kept, losses = np.zeros((_N_KEPT, len(home)), np.int64), np.zeros(_N_KEPT)
    kept[:], losses[:] = NONE, first + hottest / 2
    period = _STEPS * len(home) * width
    for step in range(_COOLINGS * period):
        block, target = pick(trial, len(home)), pick(trial, width)
        source = home[block]
        if c.totals[0].work > limit:
            break
        if target == source:
            continue
        _write_change(c, blocks, unions[source] ^ 1 << block, sums[source], left)
        _write_change(c, blocks, unions[target] ^ 1 << block, sums[target], joined)
        loss, home[block] = _expected(c, total, left, joined), target
        if abs(loss - first) > _ROUNDING:
            _keep(home, loss, kept, losses)
        heat = hottest * np.exp(-1.6 * (step % period) / period)
        if uniform(trial) < np.exp((now - loss) / heat):
            now = loss
            for k, change in ((source, left), (target, joined)):
                unions[k] ^= 1 << block
                _add(change, sums[k], total)
        else:
            home[block] = source
    return kept


@inplace
def _write_change(c: Candidate, blocks: Blocks, union: int, before: Floats, out: Floats) -> None:
    """Write the sums of a union of blocks, less those in `before`."""
    slot = (union * 0x2545F4914F6CDD1D >> 20) % len(blocks.unions)
    sums, counts = blocks.sums[slot], blocks.counts[-1]
    if blocks.unions[slot] != union:
        blocks.unions[slot], size = union, 0
        counts[:], sums[:] = 0, 0.0
        for block in range(len(blocks.home)):
            if union >> block & 1:
                size += blocks.sizes[block]
                for row in range(len(counts)):
                    counts[row] += blocks.counts[block, row]
        for row in range(len(counts)):
            sums[blocks.draw_of[row]] += c.draws.f[counts[row]]
        sums[-1] = c.draws.f[size]
        c.totals[0].work += 3 * len(counts)
    for t in range(len(out)):
        out[t] = sums[t] - before[t]
    c.totals[0].work += 30 + len(out) // 2


@inplace
def _add(change: Floats, own: Floats, total: Floats) -> None:
    for t in range(len(change)):
        own[t] += change[t]
        total[t] += change[t]


@summing
def _expected(c: Candidate, total: Floats, left: Floats, joined: Floats) -> float:
    """The expected loss after two changes to the sums."""
    q, loss = total[-1] + left[-1] + joined[-1], 0.0
    for t in range(len(c.weights)):
        r = total[t] + left[t] + joined[t]
        loss += c.weights[t] * loss_of(c.formula, c.draws.truth_sums[t], q, r)
    return loss


@inplace
def _keep(grouping: Ints, loss: float, kept: Ints, losses: Floats) -> None:
    """Let a grouping replace the worst that is kept, if it is better and new."""
    worst = 0
    for row in range(len(losses)):
        if abs(losses[row] - loss) < _ROUNDING:
            return
        if losses[row] > losses[worst]:
            worst = row
    if loss < losses[worst]:
        losses[worst] = loss
        for block, k in enumerate(grouping):
            kept[worst, block] = k
