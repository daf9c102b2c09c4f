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
    take_back,
)
from partita.runtime.kernels import inplace, signed, subkernel
from partita.runtime.sorting import shell_sort

_FEW = 2  # items: a cluster of so few is scattered, but not merged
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
    """Send each small cluster's items to their next best clusters."""
    for k in range(c.totals[0].width):
        if 1 < c.sizes[k] <= SMALL and c.totals[0].work < limit:
            for i in trial.members[: list_members(c, k, trial.members)]:
                rival = best_rival(c, i)[0]
                if rival != NONE:
                    include(c, trial, i, rival)
            loss = conclude(c, m, trial, loss, FREE)
    return loss


@subkernel
def try_splits(c: Candidate, m: Margins, trial: Trial, loss: float, limit: float) -> float:
    """Start a cluster round an item that the draws often part from its cluster's firmest member.

    It takes the items, of any cluster, that are more often with that one than with their own.
    """
    firmest, hold = c.head.copy(), np.zeros(len(c.labels))
    for i, k in enumerate(c.labels):
        if m.margin[i] > m.margin[firmest[k]]:
            firmest[k] = i
    for i, k in enumerate(c.labels):
        hold[i] = c.counts.share_together(c.draws, firmest[k], i)
    for k in range(c.totals[0].width):
        loose, n_loose, target = trial.members, 0, vacancy(c)
        for i in loose[: list_members(c, k, loose)]:
            if hold[i] < _LOOSE:
                loose[n_loose] = (int(1000 * hold[i]) << 32) + i
                n_loose += 1
        if n_loose < 2 or target == NONE or c.totals[0].work > limit:
            continue
        shell_sort(loose[:n_loose])
        seed = loose[n_loose // 3] & 0xFFFFFFFF  # the loosest may belong nowhere
        for i in range(len(c.labels)):
            if c.counts.share_together(c.draws, seed, i) > max(hold[i], _LINKED):
                include(c, trial, i, target)
        if trial.notes[0].length > 1:
            loss = conclude(c, m, trial, loss, HELD)
        take_back(c, trial, signed(0))
    return loss
