"""Trials that borrow a cluster, or a piece of one, from another partition."""

import numpy as np

from partita.partitions.overlaps import cross, prepare_overlaps
from partita.posterior.search.candidate import NONE, Candidate, rises_after, vacancy
from partita.posterior.search.descent import Margins
from partita.posterior.search.trials import FREE, Trial, conclude, include, leeway
from partita.runtime.arrays import Ints
from partita.runtime.kernels import inplace, signed, subkernel

_FEW = 6  # more items than this are priced before they are moved
_MANY = 500  # and so many are moved only at a sure gain: most such grafts are sampling noise


@subkernel
def try_grafts(
    c: Candidate, m: Margins, trial: Trial, loss: float, budget: float, others: Ints, limit: float
) -> float:
    """Try the clusters of the partitions `others`, until the work passes `limit`.

    The pieces that they cut from the candidate's clusters are tried too: each as a new cluster,
    and with the rest of the cluster that cut it.
    """
    piece, homes = np.empty(len(c.labels), np.int64), np.empty(len(c.labels), np.int64)
    for p in range(len(others)):
        groups = prepare_overlaps(others[p], len(c.sizes))
        for k in range(len(groups.start) - 1):
            items = groups.members[groups.start[k] : groups.start[k + 1]]
            if c.totals[0].work > limit or len(items) == 0:
                return loss
            size = _select(c, items, signed(NONE), piece)
            homes[k] = _home(c, trial, piece[:size])
            loss = _try_graft(c, m, trial, loss, budget, piece[:size], homes[k])
        for cell in range(cross(groups, c.labels)):
            k = groups.cluster[cell]
            if groups.size[cell] > _FEW and c.totals[0].work <= limit:
                items = groups.members[groups.start[k] : groups.start[k + 1]]
                size = _select(c, items, signed(groups.label[cell]), piece)
                for target in (_home(c, trial, piece[:size]), homes[k]):
                    loss = _try_graft(c, m, trial, loss, budget, piece[:size], target)
    return loss


@inplace
def _select(c: Candidate, items: Ints, k: int, out: Ints) -> int:
    """Write those of `items` that are in cluster k, or all if it is NONE. Returns their number."""
    size = 0
    for i in items:
        if k == NONE or c.labels[i] == k:
            out[size] = i
            size += 1
    return size


@inplace
def _home(c: Candidate, trial: Trial, items: Ints) -> int:
    """The cluster that holds most of `items`, if they are most of it; or else a new one."""
    share, home = trial.share, 0
    for i in items:
        share[c.labels[i]] += 1
        if share[c.labels[i]] > share[home]:
            home = c.labels[i]
    fills_it = 2 * share[home] > c.sizes[home]
    for i in items:
        share[c.labels[i]] = 0
    return home if fills_it else vacancy(c)


@subkernel
def _try_graft(
    c: Candidate, m: Margins, trial: Trial, loss: float, budget: float, items: Ints, target: int
) -> float:
    """Gather `items` in `target`, unless that has been tried."""
    n_away, key = 0, c.sizes[target]
    for i in items:
        if c.labels[i] != target:
            trial.members[n_away] = i
            n_away += 1
            mixed = (i + 1) * 0x2545F4914F6CDD1D
            key += (mixed ^ (mixed >> 29)) * 0x369DEA0F31A53F85
    slot = (key >> 20) % len(trial.tried)
    if target == NONE or n_away < 2 or trial.tried[slot] == key:
        return loss
    trial.tried[slot] = key
    if n_away > _FEW:
        c.totals[0].work += len(c.labels)
        worst = n_away * c.totals[0].own_slope * c.draws.step[c.sizes[target] + n_away // 2]
        allowed = leeway(c, budget) * worst * (n_away < _MANY)
        if _costs_over(c, trial, trial.members[:n_away], target, allowed):
            return loss
    for i in trial.members[:n_away]:
        include(c, trial, i, target)
    return conclude(c, m, trial, loss, FREE)


@subkernel
def _costs_over(c: Candidate, trial: Trial, items: Ints, target: int, allowed: float) -> bool:
    """Whether the move would raise the loss by more than that. A sample of draws may settle it."""
    n = len(trial.sample)
    if n:
        total = squares = 0.0
        rises = rises_after(c, items, target, trial.sample)
        for t in range(n):
            total, squares = total + rises[t], squares + rises[t] ** 2
        if total / n - 3 * np.sqrt(max(squares - total**2 / n, 0.0)) / n > allowed:
            return True
    total, rises = 0.0, rises_after(c, items, target, trial.every_draw)
    for t in range(len(rises)):
        total += c.weights[t] * rises[t]
    return total > allowed
