"""Trials that change which clusters there are."""

import numpy as np

from partita.posterior.search.candidate import NONE, Candidate, list_members, vacancy
from partita.posterior.search.descent import Margins, best_partner, best_rival
from partita.posterior.search.trials import (
    FREE,
    HELD,
    LEEWAY,
    SMALL,
    Trial,
    conclude,
    include,
    merge,
)
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import inplace, subkernel
from partita.runtime.sorting import shell_sort

_FEW = 2  # items: so few are left to kicks and scattering
_MOST_SEEDS = 6  # in one cluster
_LOOSE, _LINKED = 0.65, 0.3  # shares of the draws in which two items are together


@inplace
def try_merges(c: Candidate, m: Margins, trial: Trial, loss: float) -> float:
    """Merge each cluster with its best partner, where the price is below zero or close to it."""
    f = c.draws.f
    for k in range(c.totals[0].width):
        if list_members(c, k, trial.members) > _FEW:
            partner, price = best_partner(c, k, trial.members[: c.sizes[k]])
            if partner != NONE:
                growth = f[c.sizes[k] + c.sizes[partner]] - f[c.sizes[k]] - f[c.sizes[partner]]
                if price < LEEWAY * growth * c.totals[0].own_slope:
                    merge(c, trial, k, partner)
                    loss = conclude(c, m, trial, loss, FREE)
    return loss


@inplace
def try_scattering(c: Candidate, m: Margins, trial: Trial, loss: float, limit: float) -> float:
    """Send the items of each small cluster, and of the loosest large one, to their next best."""
    loosest = _loosest_cluster(c, m, trial.members)
    for k in range(c.totals[0].width):
        if k == loosest or (1 < c.sizes[k] <= SMALL and c.totals[0].work < limit):
            for i in trial.members[: list_members(c, k, trial.members)]:
                rival = best_rival(c, i)[0]
                if rival != NONE:
                    include(c, trial, i, rival)
            loss = conclude(c, m, trial, loss, FREE)
    return loss


@inplace
def _loosest_cluster(c: Candidate, m: Margins, members: Ints) -> int:
    """The large cluster of least mean margin, if that is below a quarter of what joining costs."""
    loosest, least = NONE, 0.25
    for k in range(c.totals[0].width):
        if c.sizes[k] > SMALL:
            margins, costs = 0.0, c.sizes[k] * c.totals[0].scale * c.draws.step[c.sizes[k]]
            for i in members[: list_members(c, k, members)]:
                margins += m.margin[i]
            if margins < least * costs:
                loosest, least = k, margins / costs
    return loosest


@subkernel
def try_splits(
    c: Candidate, m: Margins, trial: Trial, loss: float, limit: float, depth: float
) -> float:
    """Start clusters round items that the draws often part from their cluster's firmest member.

    Each such seed takes the items, of any cluster, that are more often with it than with their
    leader so far. The pieces of one cluster are tried one by one, and then all at once.
    A seed is at the quantile `depth` of the loose items. The loosest, at 0, may belong nowhere.
    """
    firmest, leader, hold = c.head.copy(), c.labels.copy(), np.zeros(len(c.labels))
    for i, k in enumerate(c.labels):
        if m.margin[i] > m.margin[firmest[k]]:
            firmest[k] = i
    for i, k in enumerate(c.labels):
        leader[i], hold[i] = firmest[k], c.counts.share_together(c.draws, firmest[k], i)
    seeds = np.zeros(_MOST_SEEDS, np.int64)
    for k in range(c.totals[0].width):
        n = 0
        for _ in range(_MOST_SEEDS):
            seed, n_followers = _loose_item(c, k, hold, depth, trial.members), 0
            if seed == NONE or c.totals[0].work > limit:
                break
            c.totals[0].work += 8 * len(c.labels)
            for i in range(len(c.labels)):
                share = c.counts.share_together(c.draws, seed, i)
                if share > max(hold[i], _LINKED):
                    leader[i], hold[i], n_followers = seed, share, n_followers + 1
            if n_followers > _FEW:
                seeds[n], n = seed, n + 1
                loss = _try_pieces(c, m, trial, loss, leader, seeds[n - 1 : n])
        if n > 1:
            loss = _try_pieces(c, m, trial, loss, leader, seeds[:n])
    return loss


@inplace
def _loose_item(c: Candidate, k: int, hold: Floats, depth: float, keys: Ints) -> int:
    """One of cluster k's loosely held items."""
    n = 0
    for i in keys[: list_members(c, k, keys)]:
        if hold[i] < _LOOSE:
            keys[n] = (int(1000 * hold[i]) << 32) + i
            n += 1
    shell_sort(keys[:n])
    return keys[int(n * depth)] & 0xFFFFFFFF if n > _FEW else NONE


@inplace
def _try_pieces(
    c: Candidate, m: Margins, trial: Trial, loss: float, leader: Ints, seeds: Ints
) -> float:
    """Give each seed's followers a cluster. One piece, or what it leaves, may then join another."""
    source = target = c.labels[seeds[0]]
    for seed in seeds:
        target = vacancy(c)
        for i in range(len(c.labels) * (target != NONE)):
            if leader[i] == seed:
                include(c, trial, i, target)
    for k in (target, source):
        if len(seeds) == 1 and target != NONE and list_members(c, k, trial.members):
            partner, price = best_partner(c, k, trial.members[: c.sizes[k]])
            if price < 0 and partner not in (source, target):
                merge(c, trial, k, partner)
                break
    return conclude(c, m, trial, loss, HELD)
