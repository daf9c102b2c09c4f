"""Downhill moves: one item to another cluster, and one cluster into another."""

from typing import NamedTuple

import numpy as np

from partita.partitions.losses import ADDITIVE, ID
from partita.posterior.search.candidate import (
    NONE,
    Candidate,
    bend,
    expected,
    follow_kink,
    linearise,
    move,
    vacancy,
)
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import flag, inline, inplace, subkernel, unsigned

GAIN = 1e-14  # the least fall in expected loss that is not rounding
_ROUNDING = 2e-5  # bounds the relative error of a pull summed in float32
_SAFETY = 2.0
DOUBTFUL, ALL = flag(False), flag(True)


class Margins(NamedTuple):
    """What is known of each item's next best cluster, so that settled items can be passed over."""

    margin: Floats  # how much worse it is, less what moves since then may have changed
    rival: Ints  # which it is
    shift: Floats  # for each cluster, how far its price has moved since margins were updated


@subkernel
def new_margins(c: Candidate) -> Margins:
    """Margins that say nothing is known."""
    n_items = len(c.labels)
    return Margins(np.zeros(n_items), np.zeros(n_items, np.int64), np.zeros(len(c.sizes)))


@inplace
def best_rival(c: Candidate, i: int) -> tuple[int, float, float]:
    """Item i's best other cluster, the price of moving there, and the doubt about that price."""
    follow_kink(c)
    own, totals, step, pull = c.labels[i], c.totals[0], c.draws.step, c.pulls.value
    n_near = c.counts.pull_item(c.draws, i, own, totals, c.sizes, c.pulls)
    totals.work += 40
    rival, least = NONE, np.inf
    if c.sizes[own] > 1 and totals.n_clusters < c.max_clusters:
        rival = vacancy(c)
    leaving = step[c.sizes[own] - 1]
    if rival != NONE:
        least = c.tilt[rival] * step[1] + (bend(c, -leaving) if totals.kink else 0.0)
    # A cluster that shares no draw with the item is worse than a new one, if there can be one.
    everywhere = rival == NONE and c.sizes[own] > 1
    for position in range(totals.width if everywhere else n_near):
        k = position if everywhere else c.pulls.near[position]
        size = unsigned(c.sizes[unsigned(k)])
        price = (totals.own_slope + c.tilt[unsigned(k)]) * step[size] - pull[unsigned(k)]
        if (price < least) & (size > 0) & (k != own):
            price += bend(c, step[size] - leaving) if totals.kink else 0.0
            if price < least:
                rival, least = k, price
    price = least - ((totals.own_slope + c.tilt[own]) * leaving - pull[own])
    scale = pull[own] + (pull[rival] if rival != NONE else 0.0)
    for position in range(n_near):
        pull[unsigned(c.pulls.near[position])] = 0.0
    pull[own] = 0.0
    curvature = 0.0 if c.formula.kind in (ADDITIVE, ID) else 2.0 / len(c.labels)
    return rival, price, scale * (_ROUNDING + curvature)


@inline
def improve_item(c: Candidate, i: int) -> tuple[int, float]:
    """Move item i if that lowers the loss. Returns its next best cluster, and the margin."""
    rival, price, doubt = best_rival(c, i)
    if price >= doubt:
        return rival, price - doubt
    return _move_if_better(c, i, rival, price, doubt)


@inplace
def _move_if_better(
    c: Candidate, i: int, rival: int, price: float, doubt: float
) -> tuple[int, float]:
    own, sure = c.labels[i], price < -doubt and c.formula.kind == ADDITIVE
    before = np.inf if sure else expected(c)
    move(c, i, rival)
    if sure or expected(c) < before - GAIN:
        return own, max(-price, 0.0)
    move(c, i, own)
    return rival, 0.0


@inplace
def price_of_doubling(c: Candidate, size: int) -> float:
    """How much more it costs to join a cluster of this size than one of half: under VI, a bit."""
    size = max(size, 2)
    return c.totals[0].scale * (c.draws.step[size] - c.draws.step[size // 2])


@inplace
def typical_bit(c: Candidate) -> float:
    """That price for a cluster of the mean size."""
    return price_of_doubling(c, len(c.labels) // c.totals[0].n_clusters)


@inplace
def price_shift(c: Candidate, k: int, n_moved: int) -> float:
    """About how far the price of cluster k can have moved, as `n_moved` items came or went."""
    size, step = c.sizes[k], c.draws.step
    high = min(size + n_moved, len(c.labels))
    growth = _SAFETY * (step[high] - step[max(high - n_moved - 1, 0)])
    # Doubtful items also share small clusters of the draws, where under VI each counts for more.
    return c.totals[0].scale * max(growth, 0.08 * step[min(n_moved, high)])


@inplace
def price_shifts(c: Candidate, m: Margins) -> float:
    """Turn the numbers of moves in `shift` into shifts of price, and return the greatest."""
    most = 0.0
    for k in range(len(c.sizes)):
        if m.shift[k]:
            m.shift[k] = price_shift(c, k, int(m.shift[k]))
            most = max(most, m.shift[k])
    return most


@inplace
def shift_for(c: Candidate, m: Margins, i: int) -> float:
    """How much of item i's margin those shifts can have used."""
    return m.shift[c.labels[i]] + m.shift[m.rival[i]]


@inplace
def note_move(m: Margins, source: int, target: int) -> None:
    """Count one move in `shift`."""
    m.shift[source] += 1
    m.shift[target] += 1


@inplace
def spend_margins(c: Candidate, m: Margins) -> None:
    """Take from each margin what the moves in `shift` can have used, and forget them."""
    price_shifts(c, m)
    for i in range(len(c.labels)):
        m.margin[i] -= shift_for(c, m, i)
    m.shift[:] = 0.0


@inplace
def sweep(c: Candidate, m: Margins, everything: bool) -> int:
    """Improve every item, or those whose margin is used up. Returns how many moved."""
    n_moved = 0
    for i in c.order:
        own = c.labels[i]
        if everything or m.margin[i] <= 0:
            m.rival[i], m.margin[i] = improve_item(c, i)
            m.margin[i] += GAIN * 1e-9
            if c.labels[i] != own:
                n_moved += 1
                note_move(m, own, c.labels[i])
    if n_moved:
        spend_margins(c, m)
    return n_moved


@inplace
def settle(c: Candidate, m: Margins, everything: bool) -> bool:
    """Sweep until no item in doubt moves. Returns whether any did.

    With `everything`, slopes are renewed and the first sweep is of all items.
    A candidate with no room for another cluster will be given more, so it gets only a few sweeps.
    """
    moved, n_cramped = False, 0
    if everything:
        linearise(c)
    while n_cramped < 3 and sweep(c, m, everything and not moved):
        moved, n_cramped = True, n_cramped + (vacancy(c) == NONE)
    return moved


@inplace
def best_partner(c: Candidate, k: int, items: Ints) -> tuple[int, float]:
    """The cluster that k, which holds `items`, joins most cheaply, and the price of that."""
    follow_kink(c)
    totals, f, pull = c.totals[0], c.draws.f, c.pulls.value
    everywhere, width = totals.n_clusters > c.max_clusters, totals.width
    while width and c.sizes[width - 1] < 2 and not everywhere:  # a lone item would come by itself
        width -= 1
    n_near = c.counts.pull_cluster(c.draws, items, k, width, c.pulls)
    totals.work += n_near * len(c.weights) * 2
    partner, least = NONE, np.inf
    for position in range(width if everywhere else n_near):
        other = position if everywhere else c.pulls.near[position]
        if other != k and c.sizes[other]:
            growth = f[c.sizes[k] + c.sizes[other]] - f[c.sizes[k]] - f[c.sizes[other]]
            price = totals.own_slope * growth - pull[other]
            if price < least:
                partner, least = other, price
    for position in range(n_near):
        pull[unsigned(c.pulls.near[position])] = 0.0
    return partner, least
