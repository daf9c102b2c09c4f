"""Moves of many items at once: made, settled, and undone unless the loss has fallen."""

from typing import NamedTuple

import numpy as np

from partita.partitions.losses import ADDITIVE
from partita.posterior.search.candidate import (
    NONE,
    Candidate,
    expected,
    list_members,
    move,
    vacancy,
)
from partita.posterior.search.descent import (
    GAIN,
    Margins,
    best_partner,
    best_rival,
    improve_item,
    price_shift,
    price_shifts,
    shift_for,
)
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import flag, inplace, signed

_FEW, _SMALL = 2, 12  # sizes: clusters above the first are merged, and up to the second scattered
_PAIRED = 8  # items
_QUANTILES = np.sort(np.arange(128) * (1 + 5**0.5) / 2 % 1)  # even, but with no period
ONE = signed(1)
FREE, HELD = flag(False), flag(True)


class Trial(NamedTuple):
    """The items that a trial may move, and where they came from."""

    items: Ints
    origin: Ints  # NONE for an item that is not in the trial
    length: Ints  # one number: how many are
    share: Ints  # scratch: a number for each cluster
    members: Ints  # scratch: one cluster's items
    runner_up: Ints  # the best outcome of a large trial that was undone,
    runner_up_loss: Floats  # and its loss
    tried: Ints  # hashes of the grafts that were tried
    every_draw: Ints
    sample: Ints  # of the draws, by weight, where they are many


def new_trial(c: Candidate) -> Trial:
    """An empty trial."""
    n_items, n_draws = len(c.labels), len(c.weights)
    return Trial(
        items=np.empty(n_items, np.int64),
        origin=np.full(n_items, NONE),
        length=np.zeros(1, np.int64),
        share=np.zeros(len(c.sizes), np.int64),
        members=np.empty(n_items, np.int64),
        runner_up=np.zeros(n_items, np.int64),
        runner_up_loss=np.full(1, np.inf),
        tried=np.zeros(64 * len(c.sizes) + 1, np.int64),
        every_draw=np.arange(n_draws),
        sample=c.weights.cumsum()[:-1].searchsorted(_QUANTILES[: 128 * (n_draws >= 400)]),
    )


@inplace
def include(c: Candidate, trial: Trial, i: int, target: int) -> None:
    """Add item i to the trial, and put it in `target`."""
    if trial.origin[i] == NONE:
        trial.origin[i] = c.labels[i]
        trial.items[trial.length[0]] = i
        trial.length[0] += 1
    move(c, i, target)


@inplace
def merge(c: Candidate, trial: Trial, k: int, other: int) -> None:
    """Move the smaller of two clusters into the larger."""
    if c.sizes[k] > c.sizes[other]:
        k, other = other, k
    while c.sizes[k]:
        include(c, trial, c.head[k], other)


@inplace
def meet_limit(c: Candidate, trial: Trial) -> None:
    """Make the cheapest merges until there are no more clusters than allowed."""
    while c.totals[0].n_clusters > c.max_clusters:
        first, second, least = NONE, NONE, np.inf
        for k in range(c.totals[0].width):
            if list_members(c, k, trial.members):
                partner, price = best_partner(c, k, trial.members[: c.sizes[k]])
                if price < least:
                    first, second, least = k, partner, price
        merge(c, trial, first, second)


@inplace
def conclude(c: Candidate, m: Margins, trial: Trial, before: float, held: bool) -> float:
    """Settle the trial, and undo it unless the loss is now below `before`. Returns the loss.

    If `held`, the items that were moved stay until their neighbours have had the chance to follow.
    """
    meet_limit(c, trial)
    if not held:
        _settle(c, trial)
    if _include_neighbours(c, m, trial):
        _settle(c, trial)
    after = expected(c)
    keep = after < before - GAIN
    if not keep and after < trial.runner_up_loss[0] and _n_moved(c, trial) > _SMALL:
        trial.runner_up_loss[0] = after
        for i in range(len(c.labels)):
            trial.runner_up[i] = c.labels[i]
    for i in trial.items[: trial.length[0]]:
        if keep:
            m.margin[i] = 0.0
        else:
            move(c, i, trial.origin[i])
        trial.origin[i] = NONE
    trial.length[0] = 0
    return after if keep else before


@inplace
def _n_moved(c: Candidate, trial: Trial) -> int:
    n_moved = 0
    for i in trial.items[: trial.length[0]]:
        n_moved += c.labels[i] != trial.origin[i]
    return n_moved


@inplace
def _settle(c: Candidate, trial: Trial) -> None:
    for _ in range(4):
        moved = False
        for position in range(trial.length[0] - 1, -1, -1):
            i = trial.items[position]
            own = c.labels[i]
            improve_item(c, i)
            moved |= c.labels[i] != own
        if not (moved and _n_moved(c, trial)):
            return


@inplace
def _include_neighbours(c: Candidate, m: Margins, trial: Trial) -> bool:
    """Add the items whose margin the trial may have used up. Returns whether there are any."""
    n_before = trial.length[0]
    for i in trial.items[:n_before]:
        if c.labels[i] != trial.origin[i]:
            m.shift[c.labels[i]] += 1
            m.shift[trial.origin[i]] += 1
    most, coupling = 2 * price_shifts(c, m), _coupling(c)
    if most:
        c.totals[0].work += 2 * len(c.labels)
        for j in range(len(c.labels)):
            coupled = m.margin[j] < coupling
            if not coupled and (m.margin[j] >= most or m.margin[j] >= shift_for(c, m, j)):
                continue
            if coupled or n_before > _SMALL or c.counts.often_together(c.draws, trial.items[0], j):
                include(c, trial, j, c.labels[j])
        m.shift[:] = 0.0
    return trial.length[0] > n_before


@inplace
def _coupling(c: Candidate) -> float:
    """How much a move anywhere can change an item's margin, under a loss that is not a sum."""
    if c.formula.kind == ADDITIVE:
        return -np.inf
    totals = c.totals[0]
    slopes = totals.own_slope + totals.greatest_net_pull
    return 0.04 * slopes * c.draws.step[len(c.labels) // totals.n_clusters]


@inplace
def leeway(c: Candidate, budget: float) -> float:
    """How far uphill a large move may start, as a share of what it costs in the worst case."""
    return 0.1 if c.totals[0].work < budget else 0.02


@inplace
def try_merges(c: Candidate, m: Margins, trial: Trial, loss: float, budget: float) -> float:
    """Merge each cluster with its best partner, where the price is below zero or close to it."""
    f = c.draws.f
    for k in range(c.totals[0].width):
        if list_members(c, k, trial.members) > _FEW:
            partner, price = best_partner(c, k, trial.members[: c.sizes[k]])
            if partner != NONE:
                growth = f[c.sizes[k] + c.sizes[partner]] - f[c.sizes[k]] - f[c.sizes[partner]]
                if price < leeway(c, budget) * growth * c.totals[0].own_slope:
                    merge(c, trial, k, partner)
                    loss = conclude(c, m, trial, loss, FREE)
    return loss


@inplace
def try_scattering(c: Candidate, m: Margins, trial: Trial, loss: float, budget: float) -> float:
    """Send each cluster's items to their next best clusters."""
    for k in range(c.totals[0].width):
        if 1 < c.sizes[k] <= _SMALL and c.totals[0].work < budget:
            for i in trial.members[: list_members(c, k, trial.members)]:
                rival = best_rival(c, i)[0]
                if rival != NONE:
                    include(c, trial, i, rival)
            loss = conclude(c, m, trial, loss, FREE)
    return loss


@inplace
def try_kicks(c: Candidate, m: Margins, trial: Trial, loss: float, budget: float) -> float:
    """Put each item that is nearly tied in its next best cluster, and see whether others follow."""
    for i in range(len(c.labels)):
        own, rival = c.labels[i], m.rival[i]
        if c.totals[0].work > budget:
            break
        reach = (price_shift(c, own, ONE) + price_shift(c, rival, ONE)) / 2
        reach = max(reach, _coupling(c))
        if rival in (NONE, own) or m.margin[i] > 4 * reach:
            continue
        if m.margin[i] < reach:
            include(c, trial, i, rival)
            loss = conclude(c, m, trial, loss, HELD)
        if c.labels[i] == own and c.sizes[rival] > _SMALL:  # a boundary may move only as a whole
            n = 0
            for j in trial.members[: list_members(c, own, trial.members)]:
                if m.rival[j] == rival and m.margin[j] <= m.margin[i]:
                    trial.members[n] = j
                    n += 1
            c.totals[0].work += 4 * c.sizes[own]
            if 1 < n <= _SMALL:
                for j in trial.members[:n]:
                    include(c, trial, j, rival)
                loss = conclude(c, m, trial, loss, HELD)
    return loss


@inplace
def try_pairs(c: Candidate, m: Margins, trial: Trial, loss: float) -> float:
    """Move each two of the most nearly tied items, under a loss that is not a sum.

    There a move anywhere changes all prices, and which item follows it decides the outcome.
    """
    tied, n = trial.members, 0
    for i in range(len(c.labels) * (c.formula.kind != ADDITIVE)):
        if m.rival[i] != NONE and m.margin[i] < _coupling(c):
            position, n = n, min(n + 1, _PAIRED)
            while position and m.margin[tied[position - 1]] > m.margin[i]:
                tied[position] = tied[position - 1]
                position -= 1
            tied[position] = i
    for first in range(n):
        own = c.labels[tied[first]]
        _move_to_rival(c, m, tied[first])
        for j in tied[first + 1 : n]:
            theirs = c.labels[j]
            _move_to_rival(c, m, j)
            if expected(c) < loss - GAIN and c.totals[0].n_clusters <= c.max_clusters:
                return expected(c)
            move(c, j, theirs)
        move(c, tied[first], own)
    return loss


@inplace
def _move_to_rival(c: Candidate, m: Margins, i: int) -> None:
    target = m.rival[i] if c.sizes[m.rival[i]] else vacancy(c)
    if target != NONE:
        move(c, i, target)
