"""A random walk from one optimum to the next, for ridges that no planned trial crosses."""

from typing import NamedTuple

import numpy as np

from partita.partitions.losses import TIE
from partita.posterior.search.candidate import NONE, Candidate, expected, move, vacancy
from partita.posterior.search.descent import (
    DOUBTFUL,
    Margins,
    best_rival,
    note_move,
    price_of_doubling,
    settle,
    spend_margins,
)
from partita.posterior.search.regrouping import try_merges
from partita.posterior.search.trials import Trial, pick, uniform
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import inplace, signed, subkernel

_MOST_OPTIMA = 32
_FEW = 6  # items: a step that moves more may call for a merge


class Station(NamedTuple):
    """An optimum to come back to."""

    labels: Ints
    margin: Floats
    rival: Ints


@subkernel
def wander(c: Candidate, m: Margins, trial: Trial, budget: float) -> int:
    """End at the best optimum met. Returns how many were about as good.

    The walk goes on from any optimum within about a bit of the best. It is given steps for each
    item that is nearly tied, and as many again for each such optimum that is new.
    """
    totals, n_items = c.totals[0], len(c.labels)
    here = Station(c.labels.copy(), m.margin.copy(), m.rival.copy())
    best = Station(c.labels.copy(), m.margin.copy(), m.rival.copy())
    bit, met = price_of_doubling(c, n_items // totals.n_clusters), np.zeros(_MOST_OPTIMA)
    met[0] = now = least = expected(c)
    allowance, n_steps, n_met, limit = 1.0, 0, 1, totals.work + budget
    for margin in m.margin:
        allowance += 0.5 * (margin < bit)
    while n_steps < allowance * n_met and totals.work < limit and vacancy(c) != NONE:
        n_steps, totals.work = n_steps + 1, totals.work + 20 * n_items
        _shake(c, m, trial, bit)
        loss = _descend(c, m, trial, here, now)
        if loss > least + bit or abs(loss - now) < TIE or totals.n_clusters > c.max_clusters:
            _return_to(c, m, here)
            continue
        now, is_new = loss, n_met < _MOST_OPTIMA
        _remember(c, m, here)
        for earlier in met[:n_met]:
            is_new &= abs(loss - earlier) > TIE
        if is_new:
            met[n_met], n_met = loss, n_met + 1
        if loss < least - TIE:
            least = loss
            _remember(c, m, best)
    _return_to(c, m, best)
    return n_met


@inplace
def _shake(c: Candidate, m: Margins, trial: Trial, bit: float) -> None:
    """Make each cluster dearer or cheaper by about a bit, and let some of the items respond."""
    reach = 1.2 * bit * np.exp(2 * uniform(trial) - 1)
    for k in range(c.totals[0].width):
        normal = 2 * (uniform(trial) + uniform(trial) + uniform(trial) - 1.5)
        c.tilt[k] = reach * normal / c.draws.step[max(c.sizes[k], 1)]
    share = 0.3 + 0.7 * uniform(trial)
    for _ in range(1 + pick(trial, signed(2))):
        for i in range(len(c.labels)):
            if m.margin[i] < 1.1 * reach and uniform(trial) < share:
                rival, price, _ = best_rival(c, i)
                if price < 0:
                    move(c, i, rival)
    c.tilt[:] = 0.0


@inplace
def _descend(c: Candidate, m: Margins, trial: Trial, origin: Station, before: float) -> float:
    """Go downhill after a step from `origin`, whose loss was `before`. Returns the loss."""
    n_moved = 0
    for i in range(len(c.labels)):
        if c.labels[i] != origin.labels[i]:
            note_move(m, origin.labels[i], c.labels[i])
            m.margin[i], n_moved = 0.0, n_moved + 1
    if n_moved:
        spend_margins(c, m)
        settle(c, m, DOUBTFUL)
    loss = expected(c)
    if n_moved > _FEW and abs(loss - before) > TIE and try_merges(c, m, trial, loss) < loss:
        settle(c, m, DOUBTFUL)
    return expected(c)


@inplace
def _remember(c: Candidate, m: Margins, station: Station) -> None:
    for i in range(len(c.labels)):
        station.labels[i], station.margin[i], station.rival[i] = (
            c.labels[i],
            m.margin[i],
            m.rival[i],
        )


@inplace
def _return_to(c: Candidate, m: Margins, station: Station) -> None:
    for i in range(len(c.labels)):
        move(c, i, station.labels[i])
        m.margin[i], m.rival[i] = station.margin[i], station.rival[i]
