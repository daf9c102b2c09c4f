"""A random walk from one optimum to the next, for ridges that no planned trial crosses."""

from typing import NamedTuple

import numpy as np

from partita.partitions.losses import TIE
from partita.posterior.search.candidate import NONE, Candidate, expected, move, vacancy
from partita.posterior.search.descent import (
    ALL,
    DOUBTFUL,
    Margins,
    best_rival,
    note_move,
    settle,
    spend_margins,
    typical_bit,
)
from partita.posterior.search.luck import new_luck, pick, uniform
from partita.posterior.search.nudges import try_kicks
from partita.posterior.search.regrouping import try_merges, try_splits
from partita.posterior.search.trials import Trial, lead
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import inplace, signed, subkernel

_MOST_OPTIMA = 32
_NEAR_TIE = 2.0  # bits
_FEW = 6  # items: a step that moves more may call for a merge


class Station(NamedTuple):
    """An optimum to come back to."""

    labels: Ints
    margin: Floats
    rival: Ints
    loss: Floats  # one number


@subkernel
def wander(c: Candidate, m: Margins, trial: Trial, budget: float, seed: int) -> None:
    """Walk from the candidate, and end at the best optimum met.

    If the runner-up nearly tied, clusters are first cut in new ways, and it has a walk too.
    """
    luck, limit = new_luck(seed), c.totals[0].work + budget
    for half in range(2 * (lead(c, trial, expected(c)) < _NEAR_TIE)):
        try_splits(c, m, trial, expected(c), limit, (half + uniform(luck)) / 2)
        settle(c, m, DOUBTFUL)
    here = Station(c.labels.copy(), m.margin.copy(), m.rival.copy(), np.zeros(1))
    best = Station(c.labels.copy(), m.margin.copy(), m.rival.copy(), np.zeros(1))
    _remember(c, m, best)
    _walk(c, m, trial, luck, here, best, c.totals[0].work + budget)
    if lead(c, trial, best.loss[0]) < _NEAR_TIE:
        for i in range(len(c.labels)):
            move(c, i, trial.runner_up[i])
        settle(c, m, ALL)
        try_kicks(c, m, trial, expected(c), c.totals[0].work + budget)
        settle(c, m, DOUBTFUL)
        _walk(c, m, trial, luck, here, best, c.totals[0].work + budget)
    _return_to(c, m, best)


@subkernel
def _walk(
    c: Candidate, m: Margins, trial: Trial, luck: Ints, here: Station, best: Station, limit: float
) -> None:
    """Go on from any optimum within half a bit of this walk's best.

    The walk has steps for each item that is nearly tied, and as many again for each new optimum.
    """
    totals, bit, met, allowance = c.totals[0], typical_bit(c), np.zeros(_MOST_OPTIMA), 1.0
    for margin in m.margin:
        allowance += 0.5 * (margin < bit)
    loss = least = expected(c)
    n_steps = n_met = 0
    while True:
        if loss < least + bit / 2 and totals.n_clusters <= c.max_clusters:
            _remember(c, m, here)
            least, is_new = min(least, loss), n_met < _MOST_OPTIMA
            for earlier in met[:n_met]:
                is_new &= abs(loss - earlier) > TIE
            if is_new:
                met[n_met], n_met = loss, n_met + 1
            if loss < best.loss[0] - TIE:
                _remember(c, m, best)
        else:
            _return_to(c, m, here)
        if n_steps >= allowance * n_met or totals.work > limit or vacancy(c) == NONE:
            return
        n_steps, totals.work = n_steps + 1, totals.work + 20 * len(c.labels)
        _shake(c, m, luck, bit)
        loss = _descend(c, m, trial, here)
        if abs(loss - here.loss[0]) < TIE:
            loss = np.inf  # the step led back: take up the station's margins, which are unspent


@inplace
def _shake(c: Candidate, m: Margins, luck: Ints, bit: float) -> None:
    """Make each cluster dearer or cheaper by about a bit, and let some of the items respond."""
    reach = 0.7 * bit * np.exp(2 * uniform(luck) - 1)
    for k in range(c.totals[0].width):
        normal = 2 * (uniform(luck) + uniform(luck) + uniform(luck) - 1.5)
        c.tilt[k] = reach * normal / c.draws.step[max(c.sizes[k], 1)]
    share = 0.3 + 0.7 * uniform(luck)
    for _ in range(1 + pick(luck, signed(2))):
        for i in range(len(c.labels)):
            if m.margin[i] < 1.1 * reach and uniform(luck) < share:
                rival, price, _ = best_rival(c, i)
                if price < 0:
                    move(c, i, rival)
    c.tilt[:] = 0.0


@inplace
def _descend(c: Candidate, m: Margins, trial: Trial, origin: Station) -> float:
    """Go downhill after a step from `origin`. Returns the loss."""
    n_moved = 0
    for i in range(len(c.labels)):
        if c.labels[i] != origin.labels[i]:
            note_move(m, origin.labels[i], c.labels[i])
            m.margin[i], n_moved = 0.0, n_moved + 1
    if n_moved:
        spend_margins(c, m)
        settle(c, m, DOUBTFUL)
    loss = expected(c)
    if n_moved > _FEW and abs(loss - origin.loss[0]) > TIE and try_merges(c, m, trial, loss) < loss:
        settle(c, m, DOUBTFUL)
    return expected(c)


@inplace
def _remember(c: Candidate, m: Margins, station: Station) -> None:
    station.loss[0] = expected(c)
    for i in range(len(c.labels)):
        station.labels[i] = c.labels[i]
        station.margin[i], station.rival[i] = m.margin[i], m.rival[i]


@inplace
def _return_to(c: Candidate, m: Margins, station: Station) -> None:
    for i in range(len(c.labels)):
        move(c, i, station.labels[i])
        m.margin[i], m.rival[i] = station.margin[i], station.rival[i]
