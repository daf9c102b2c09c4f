"""Trials that move nearly tied items.

Items that the draws keep together hold one another in place, so that none gains by leaving first.
"""

from partita.posterior.search.candidate import NONE, Candidate
from partita.posterior.search.descent import Margins, best_rival, price_of_doubling, price_shift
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
    pay = min(1.5 * price_of_doubling(c, size), c.totals[0].scale * step[size] / 4)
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
