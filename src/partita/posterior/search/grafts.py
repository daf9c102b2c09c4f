"""Trials that borrow a cluster, or a piece of one, from another partition."""

from typing import NamedTuple

import numpy as np

from partita.partitions.overlaps import cross, prepare_overlaps
from partita.posterior.search.candidate import NONE, Candidate, price_group, vacancy
from partita.posterior.search.descent import Margins
from partita.posterior.search.trials import HELD, LEEWAY, Trial, conclude, include
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import inplace, signed, subkernel

_FEW = 6  # more items than this are priced before they are moved
_MANY = 500  # and so many are moved only at a sure gain: most such grafts are sampling noise
_MOST_SAMPLED = 128  # draws
_GOLDEN = (1 + 5**0.5) / 2  # its multiples spread a sample evenly, but with no period


class Grafts(NamedTuple):
    """Partitions to borrow from, and what it takes to try them."""

    pool: Ints  # in canonical form, a row each
    tried: Ints  # hashes of the grafts that were tried
    share: Ints  # scratch: a number for each cluster
    prices: Floats  # scratch: one for each draw
    every_draw: Ints
    sample: Ints  # of the draws, by weight, where they are many


@subkernel
def new_grafts(c: Candidate, pool: Ints) -> Grafts:
    """None has been tried."""
    n_draws, width = len(c.weights), len(c.sizes)
    every_draw = np.zeros(n_draws, np.int64)
    sample = np.zeros(min(n_draws // 6, _MOST_SAMPLED) * (n_draws > 150), np.int64)
    held, n = 0.0, 0
    for t in range(n_draws):
        every_draw[t], held = t, held + c.weights[t]
        while n < len(sample) and n + n * _GOLDEN % 1 < held * len(sample):
            sample[n] = t
            n += 1
    tried, share = np.zeros(64 * width + 1, np.int64), np.zeros(width, np.int64)
    return Grafts(pool, tried, share, np.zeros(n_draws), every_draw, sample)


@subkernel
def try_grafts(
    c: Candidate, m: Margins, trial: Trial, grafts: Grafts, loss: float, limit: float
) -> float:
    """Try the clusters of the pool, until the work passes `limit`.

    The pieces that they cut from the candidate's clusters are tried too: each as a new cluster,
    and with the rest of the cluster that cut it.
    """
    piece, homes = np.empty(len(c.labels), np.int64), np.empty(len(c.labels), np.int64)
    for p in range(len(grafts.pool)):
        groups = prepare_overlaps(grafts.pool[p], len(c.sizes))
        if len(groups.start) == 2:  # one cluster
            continue
        for k in range(len(groups.start) - 1):
            items = groups.members[groups.start[k] : groups.start[k + 1]]
            if c.totals[0].work > limit or len(items) == 0:
                return loss
            size = _select(c, items, signed(NONE), piece)
            homes[k] = _home(c, grafts.share, piece[:size])
            loss = _try_graft(c, m, trial, grafts, loss, piece[:size], homes[k])
        for cell in range(cross(groups, c.labels)):
            k = groups.cluster[cell]
            if groups.size[cell] > _FEW and c.totals[0].work <= limit:
                items = groups.members[groups.start[k] : groups.start[k + 1]]
                size = _select(c, items, signed(groups.label[cell]), piece)
                for target in (_home(c, grafts.share, piece[:size]), homes[k]):
                    loss = _try_graft(c, m, trial, grafts, loss, piece[:size], target)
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
def _home(c: Candidate, share: Ints, items: Ints) -> int:
    """The cluster that holds most of `items`, if they are most of it; or else a new one."""
    home = 0
    for i in items:
        share[c.labels[i]] += 1
        if share[c.labels[i]] > share[home]:
            home = c.labels[i]
    fills_it = 2 * share[home] > c.sizes[home]
    for i in items:
        share[c.labels[i]] = 0
    return home if fills_it else vacancy(c)


@inplace
def _try_graft(
    c: Candidate, m: Margins, trial: Trial, grafts: Grafts, loss: float, items: Ints, target: int
) -> float:
    """Gather `items` in `target`, unless that has been tried."""
    n_away, key = 0, c.sizes[target]
    for i in items:
        if c.labels[i] != target:
            trial.members[n_away] = i
            n_away += 1
            mixed = (i + 1) * 0x2545F4914F6CDD1D
            key += (mixed ^ (mixed >> 29)) * 0x369DEA0F31A53F85
    slot = (key >> 20) % len(grafts.tried)
    if target == NONE or n_away < 2 or grafts.tried[slot] == key:
        return loss
    grafts.tried[slot] = key
    if n_away > _FEW:
        c.totals[0].work += len(c.labels)
        worst = n_away * c.totals[0].own_slope * c.draws.step[c.sizes[target] + n_away // 2]
        allowed = LEEWAY * worst * (n_away < _MANY)
        if _costs_over(c, grafts, trial.members[:n_away], target, allowed):
            return loss
    for i in trial.members[:n_away]:
        include(c, trial, i, target)
    return conclude(c, m, trial, loss, HELD)


@inplace
def _costs_over(c: Candidate, grafts: Grafts, items: Ints, target: int, allowed: float) -> bool:
    """Whether the move's price is above that. A sample of draws may settle it."""
    n, prices = len(grafts.sample), grafts.prices
    if n:
        total = squares = 0.0
        price_group(c, items, target, grafts.sample, prices[:n])
        for t in range(n):
            total, squares = total + prices[t], squares + prices[t] ** 2
        if total / n - 3 * np.sqrt(max(squares - total**2 / n, 0.0)) / n > allowed:
            return True
    total = 0.0
    price_group(c, items, target, grafts.every_draw, prices)
    for t in range(len(prices)):
        total += c.weights[t] * prices[t]
    return total > allowed
