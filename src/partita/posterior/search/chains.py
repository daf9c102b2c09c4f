"""Chains of single moves, after Kernighan and Lin (1970).

An item that joins a cluster makes it cheaper for the next to join. Under a loss that is not a sum,
it can also pay for any item to leave one. A descent would follow it with the first move that
gained, and a chain takes the best.
"""

from partita.partitions.losses import ADDITIVE, TIE
from partita.posterior.search.candidate import NONE, Candidate, bend, expected
from partita.posterior.search.descent import Margins, best_rival, typical_bit
from partita.posterior.search.trials import Trial, finish, include
from partita.runtime.arrays import Ints
from partita.runtime.kernels import inplace, signed

_REACH, _CLIMB = 1.0, 0.6  # in bits: the margin of a nearly tied item, and how high a chain goes
_INWARD_REACH, _INWARD_CLIMB = 3.5, 5.0  # the same, for a chain into one cluster
_MOST_TIED, _N_FIRST = 32, 20  # items that may join a chain, and that begin one
_N_TARGETS = 3  # for its first move
_LONGEST, _LONGEST_INWARD = 6, 16
_BARRED = 1e6  # a tilt


@inplace
def try_chains(c: Candidate, m: Margins, trial: Trial, loss: float, limit: float) -> float:
    """Stop at the first chain that gains. Returns the loss."""
    if c.formula.kind != ADDITIVE:
        return _try_anywhere(c, m, trial, loss, limit)
    return loss if c.formula.pairwise else _try_inward(c, m, trial, loss, limit)


@inplace
def _try_inward(c: Candidate, m: Margins, trial: Trial, loss: float, limit: float) -> float:
    """One chain for each cluster, of items that nearly belong to it."""
    bit, totals = typical_bit(c), c.totals[0]
    for k in range(totals.width):
        if c.sizes[k] < 2 or totals.work > limit:
            continue
        totals.work += len(c.labels)
        tied = trial.members[: _list_tied(c, m, _INWARD_REACH * bit, k, trial.members)]
        for i in tied:
            if m.rival[i] == k:
                include(c, trial, i, k)
                if _completes(c, m, trial, tied[:_LONGEST_INWARD], loss, _INWARD_CLIMB * bit):
                    return expected(c)
                break
    return loss


@inplace
def _try_anywhere(c: Candidate, m: Margins, trial: Trial, loss: float, limit: float) -> float:
    """A few chains from each nearly tied item."""
    bit, change = typical_bit(c), c.draws.step[len(c.labels) // c.totals[0].n_clusters]
    kinked = max(bend(c, change), bend(c, -change))  # what a second move may take back
    climb = _CLIMB * bit + kinked
    tied = trial.members[: _list_tied(c, m, _REACH * bit + kinked, signed(NONE), trial.members)]
    for i in tied[:_N_FIRST]:
        for rank in range(_N_TARGETS):
            target, price = _ranked_rival(c, i, rank)
            if target == NONE or price > climb or c.totals[0].work > limit:
                break
            include(c, trial, i, target)
            if _completes(c, m, trial, tied, loss, climb):
                return expected(c)
    return loss


@inplace
def _list_tied(c: Candidate, m: Margins, reach: float, k: int, out: Ints) -> int:
    """Write the items of least margin in order, and return their number.

    Unless k is NONE, their next best must be cluster k or a new one.
    """
    n = 0
    for i, margin in enumerate(m.margin):
        rival = m.rival[i]
        if margin < reach and rival != NONE and (k in (NONE, rival) or c.sizes[rival] == 0):
            position, n = n, min(n + 1, _MOST_TIED)
            while position and m.margin[out[position - 1]] > margin:
                out[position] = out[position - 1]
                position -= 1
            out[position] = i
    return n


@inplace
def _ranked_rival(c: Candidate, i: int, rank: int) -> tuple[int, float]:
    """Item i's best cluster after `rank` others, and its price. Those of one size count once."""
    target, price, _ = best_rival(c, i)
    for _ in range(rank):
        for k in range(len(c.sizes)):
            if c.sizes[k] == c.sizes[target] and k != c.labels[i]:
                c.tilt[k] = _BARRED
        target, price, _ = best_rival(c, i)
    c.tilt[:] = 0.0
    return target, price


@inplace
def _completes(
    c: Candidate, m: Margins, trial: Trial, tied: Ints, before: float, climb: float
) -> bool:
    """Add the cheapest move until the loss is below `before`. Undo all if it would climb too high.

    At a kink, a lone item that has joined a cluster makes it cheaper for any item to be alone.
    """
    loss, goal, first = expected(c), before - TIE, trial.items[0]
    was_alone = c.sizes[trial.origin[first]] == 0
    anyone = c.totals[0].kink > 0 and was_alone and c.sizes[c.labels[first]] > 2
    inward = c.formula.kind == ADDITIVE
    while loss >= goal and trial.notes[0].length < (_LONGEST_INWARD if inward else _LONGEST):
        cheapest, target, least = signed(NONE), signed(NONE), before + climb - loss
        for i in c.order if anyone and trial.notes[0].length == 1 else tied:
            if trial.origin[i] == NONE:
                rival, price, _ = best_rival(c, i)
                if price < least and (rival == c.labels[first] or not inward):
                    cheapest, target, least = i, rival, price
        if cheapest == NONE:
            break
        include(c, trial, cheapest, target)
        loss = expected(c)
    finish(c, m, trial, loss < goal)
    return loss < goal
