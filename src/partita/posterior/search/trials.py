"""Moves of many items at once: made, settled, and undone unless the loss has fallen."""

from typing import NamedTuple

import numpy as np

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
)
from partita.runtime.arrays import Ints
from partita.runtime.kernels import inplace


class Trial(NamedTuple):
    """The items that a trial may move, and where they came from."""

    items: Ints
    origin: Ints  # NONE for an item that is not in the trial
    length: Ints  # one number: how many are
    traffic: Ints  # scratch: the items that each cluster gained or lost
    members: Ints  # scratch: one cluster's items


def new_trial(c: Candidate) -> Trial:
    """An empty trial."""
    n_items = len(c.labels)
    return Trial(
        items=np.empty(n_items, np.int64),
        origin=np.full(n_items, NONE),
        length=np.zeros(1, np.int64),
        traffic=np.zeros(len(c.sizes), np.int64),
        members=np.empty(n_items, np.int64),
    )


@inplace
def include(c: Candidate, trial: Trial, i: int, target: int) -> None:
    """Add item i to the trial, and put it in `target`."""
    if trial.origin[i] == NONE:
        trial.origin[i] = c.labels[i]
        trial.items[trial.length[0]] = i
        trial.length[0] += 1
    if c.labels[i] != target:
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
def conclude(c: Candidate, m: Margins, trial: Trial, before: float) -> float:
    """Settle the trial, and undo it unless the loss is now below `before`. Returns the loss."""
    meet_limit(c, trial)
    _settle(c, trial)
    if _include_neighbours(c, m, trial):
        _settle(c, trial)
    after = expected(c)
    keep = after < before - GAIN
    for i in trial.items[: trial.length[0]]:
        if keep:
            m.margin[i] = 0.0
        elif c.labels[i] != trial.origin[i]:
            move(c, i, trial.origin[i])
        trial.origin[i] = NONE
    trial.length[0] = 0
    return after if keep else before


@inplace
def _settle(c: Candidate, trial: Trial) -> None:
    for _ in range(4):
        moved = away = False
        for i in trial.items[: trial.length[0]]:
            own = c.labels[i]
            improve_item(c, i)
            moved |= c.labels[i] != own
            away |= c.labels[i] != trial.origin[i]
        if not (moved and away):
            return


@inplace
def _include_neighbours(c: Candidate, m: Margins, trial: Trial) -> bool:
    """Add the items of the clusters that changed whose margin that may have used up."""
    items = trial.items[: trial.length[0]]
    for i in items:
        if c.labels[i] != trial.origin[i]:
            trial.traffic[c.labels[i]] += 1
            trial.traffic[trial.origin[i]] += 1
    for i in items:
        for k in (c.labels[i], trial.origin[i]):
            if trial.traffic[k]:
                shift = price_shift(c, k, trial.traffic[k])
                trial.traffic[k] = 0
                for j in trial.members[: list_members(c, k, trial.members)]:
                    if m.margin[j] < shift:
                        include(c, trial, j, k)
    return trial.length[0] > len(items)


@inplace
def try_merges(c: Candidate, m: Margins, trial: Trial, loss: float, leeway: float) -> float:
    """Merge each cluster with its best partner, where the price is below zero or close to it."""
    f = c.draws.f
    for k in range(c.totals[0].width):
        if list_members(c, k, trial.members) > 1:
            partner, price = best_partner(c, k, trial.members[: c.sizes[k]])
            if partner != NONE:
                growth = f[c.sizes[k] + c.sizes[partner]] - f[c.sizes[k]] - f[c.sizes[partner]]
                if price < leeway * growth * c.totals[0].own_slope:
                    merge(c, trial, k, partner)
                    loss = conclude(c, m, trial, loss)
    return loss


@inplace
def try_scattering(c: Candidate, m: Margins, trial: Trial, loss: float, largest: int) -> float:
    """Send each cluster's items to their next best clusters."""
    for k in range(c.totals[0].width):
        if 1 < c.sizes[k] <= largest:
            for i in trial.members[: list_members(c, k, trial.members)]:
                rival = best_rival(c, i)[0]
                if rival != NONE:
                    include(c, trial, i, rival)
            loss = conclude(c, m, trial, loss)
    return loss


@inplace
def _key(i: int) -> int:
    mixed = (i + 1) * 0x2545F4914F6CDD1D
    return (mixed ^ (mixed >> 29)) * 0x369DEA0F31A53F85


@inplace
def try_graft(
    c: Candidate, m: Margins, trial: Trial, loss: float, items: Ints, tried: Ints
) -> float:
    """Gather `items`, a cluster of another partition, in the cluster that holds most of them."""
    share = trial.traffic
    home = c.labels[items[0]]
    for i in items:
        share[c.labels[i]] += 1
        if share[c.labels[i]] > share[home]:
            home = c.labels[i]
    target = home if 2 * share[home] > c.sizes[home] else vacancy(c)
    n_away = key = 0
    for i in items:
        share[c.labels[i]] = 0
        if c.labels[i] != target:
            n_away += 1
            key += _key(i)
    key += c.sizes[target]
    slot = (key >> 20) % len(tried)
    if target == NONE or n_away < 2 or tried[slot] == key:
        return loss
    tried[slot] = key
    for i in items:
        if c.labels[i] != target:
            include(c, trial, i, target)
    return conclude(c, m, trial, loss)
