"""Chains of single moves, after Kernighan and Lin (1970), for a loss that is not a sum.

There a move anywhere changes all prices: an item that joins a cluster can pay for another to leave
one. A descent would follow it with the first move that gained, and a chain takes the best.
"""

from partita.partitions.losses import ADDITIVE, TIE
from partita.posterior.search.candidate import NONE, Candidate, bend, expected
from partita.posterior.search.descent import Margins, best_rival, typical_bit
from partita.posterior.search.trials import Trial, finish, include
from partita.runtime.arrays import Ints
from partita.runtime.kernels import inplace, signed

_REACH, _CLIMB = 1.0, 0.6  # in bits: the margin of a nearly tied item, and how high a chain goes
_MOST_TIED, _N_FIRST = 32, 20  # items that may join a chain, and that begin one
_N_TARGETS = 3  # for its first move
_LONGEST = 6
_BARRED = 1e6  # a tilt


@inplace
def try_chains(c: Candidate, m: Margins, trial: Trial, loss: float, limit: float) -> float:
    """Stop at the first chain that gains. Returns the loss."""
    if c.formula.kind == ADDITIVE:
        return loss
    bit, change = typical_bit(c), c.draws.step[len(c.labels) // c.totals[0].n_clusters]
    kinked = max(bend(c, change), bend(c, -change))  # what a second move may take back
    goal, climb = loss - TIE, _CLIMB * bit + kinked
    tied = trial.members[: _list_tied(m, _REACH * bit + kinked, trial.members)]
    for i in tied[:_N_FIRST]:
        for rank in range(_N_TARGETS):
            target, price = _ranked_rival(c, i, rank)
            if target == NONE or price > climb or c.totals[0].work > limit:
                break
            include(c, trial, i, target)
            after = _extend(c, trial, tied, goal, loss + climb)
            finish(c, m, trial, after < goal)
            if after < goal:
                return after
    return loss


@inplace
def _list_tied(m: Margins, reach: float, out: Ints) -> int:
    """Write the items of least margin in order, and return their number."""
    n = 0
    for i, margin in enumerate(m.margin):
        if m.rival[i] != NONE and margin < reach:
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
def _extend(c: Candidate, trial: Trial, tied: Ints, goal: float, ceiling: float) -> float:
    """Add the cheapest move until the loss is below `goal`, or would pass `ceiling`.

    At a kink, a lone item that has joined a cluster makes it cheaper for any item to be alone.
    """
    loss, first = expected(c), trial.items[0]
    was_alone = c.sizes[trial.origin[first]] == 0
    anyone = c.totals[0].kink > 0 and was_alone and c.sizes[c.labels[first]] > 2
    while loss >= goal and trial.notes[0].length < _LONGEST:
        cheapest, target, least = signed(NONE), signed(NONE), ceiling - loss
        for i in c.order if anyone and trial.notes[0].length == 1 else tied:
            if trial.origin[i] == NONE:
                rival, price, _ = best_rival(c, i)
                if price < least:
                    cheapest, target, least = i, rival, price
        if cheapest == NONE:
            break
        include(c, trial, cheapest, target)
        loss = expected(c)
    return loss
