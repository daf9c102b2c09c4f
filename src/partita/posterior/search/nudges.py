"""Trials that move nearly tied items.

Items that the draws keep together hold one another in place, so that none gains by leaving first.
"""

import numpy as np

from partita.partitions.losses import ADDITIVE
from partita.posterior.search.candidate import NONE, Candidate, expected, move, vacancy
from partita.posterior.search.descent import GAIN, Margins, best_rival, price_shift
from partita.posterior.search.trials import (
    FREE,
    HELD,
    Trial,
    conclude,
    coupling,
    include,
    take_back,
)
from partita.runtime.kernels import flag, inplace, signed

_ONE = signed(1)
_PAIRED = 16  # items


@inplace
def try_kicks(c: Candidate, m: Margins, trial: Trial, loss: float, limit: float) -> float:
    """Put each item that is nearly tied in its next best cluster, and see whether others follow."""
    for i in range(len(c.labels)):
        own, rival = c.labels[i], m.rival[i]
        if c.totals[0].work > limit:
            break
        reach = (price_shift(c, own, _ONE) + price_shift(c, rival, _ONE)) / 4
        if rival not in (NONE, own) and m.margin[i] < max(reach, coupling(c) / 2):
            include(c, trial, i, rival)
            loss = conclude(c, m, trial, loss, HELD)
    return loss


@inplace
def try_pressure(c: Candidate, m: Margins, trial: Trial, loss: float, limit: float) -> float:
    """Pay items to join each cluster, and then to leave it, and see where its boundary settles."""
    for k in range(c.totals[0].width):
        for inward in (flag(True), flag(False)):
            if c.sizes[k] > 1 and c.totals[0].work < limit:
                _press(c, m, trial, k, inward)
                if trial.notes[0].length > 1:
                    loss = conclude(c, m, trial, loss, FREE)
                take_back(c, trial, signed(0))
    return loss


@inplace
def _press(c: Candidate, m: Margins, trial: Trial, k: int, inward: bool) -> None:
    """The pay is a bit and a half under VI, and at most a quarter of what joining k can cost."""
    size, step, n_moved = c.sizes[k], c.draws.step, -1
    pay = c.totals[0].scale * min(1.5 * (step[size] - step[size // 2]), step[size] / 4)
    while n_moved < trial.notes[0].length < size + 8:
        n_moved = trial.notes[0].length
        reach = pay + 2 * min(price_shift(c, k, n_moved), pay)
        c.totals[0].work += len(c.labels)
        for i in range(len(c.labels)):
            if m.margin[i] >= reach or (c.labels[i] == k) == inward:
                continue
            if not inward or m.rival[i] == k or c.sizes[m.rival[i]] == 0:
                rival, price, _ = best_rival(c, i)
                if price < pay and (rival == k or not inward):
                    include(c, trial, i, rival)


@inplace
def try_pairs(c: Candidate, m: Margins, trial: Trial, loss: float) -> float:
    """Move each two of the most nearly tied items, under a loss that is not a sum.

    There a move anywhere changes all prices, and which item follows it decides the outcome.
    """
    tied, n = trial.members, 0
    for i in range(len(c.labels) * (c.formula.kind != ADDITIVE)):
        if m.rival[i] != NONE and m.margin[i] < 2 * coupling(c):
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
def try_swaps(c: Candidate, m: Margins, loss: float, limit: float) -> float:
    """At a kink, let each lone item join a cluster, and the best of all other moves offset that.

    A descent would take the first such move that it met.
    """
    for i in range(len(c.labels) * (c.totals[0].kink > 0)):
        own = c.labels[i]
        if c.sizes[own] > 2 or m.rival[i] == NONE or c.totals[0].work > limit:
            continue
        _move_to_rival(c, m, i)
        best, target, least = i, own, np.inf
        for j in range(len(c.labels)):
            rival, price, _ = best_rival(c, j)
            if price < least and j != i:
                best, target, least = j, rival, price
        theirs = c.labels[best]
        move(c, best, target)
        if expected(c) < loss - GAIN and c.totals[0].n_clusters <= c.max_clusters:
            loss, m.margin[i], m.margin[best] = expected(c), 0.0, 0.0
        else:
            move(c, best, theirs)
            move(c, i, own)
    return loss


@inplace
def _move_to_rival(c: Candidate, m: Margins, i: int) -> None:
    target = m.rival[i] if c.sizes[m.rival[i]] else vacancy(c)
    if target != NONE:
        move(c, i, target)
