"""Moves of many items at once: made, settled, and undone unless the loss has fallen."""

from typing import Any, NamedTuple

import numpy as np

from partita.partitions.losses import ADDITIVE, TIE
from partita.posterior.search.candidate import (
    NONE,
    Candidate,
    expected,
    follow_kink,
    list_members,
    move,
    place,
)
from partita.posterior.search.descent import (
    ALL,
    GAIN,
    Margins,
    best_partner,
    improve_item,
    note_move,
    price_shifts,
    settle,
    shift_for,
    typical_bit,
)
from partita.runtime.arrays import Ints
from partita.runtime.kernels import flag, inplace, signed, subkernel

SMALL = 12  # items
LEEWAY = 0.02  # how far uphill a large move may start, as a share of its cost in the worst case
FREE, HELD = flag(False), flag(True)

_NOTES = np.dtype(
    [
        ("length", np.int64),  # how many items are in the trial
        ("own_slope", np.float64),  # the candidate's, before it,
        ("n_clusters", np.int64),  # and likewise
        ("runner_up_loss", np.float64),
    ]
)


class Trial(NamedTuple):
    """The items that a trial may move, and where they came from."""

    items: Ints
    origin: Ints  # NONE for an item that is not in the trial
    notes: Any  # one record of `_NOTES`
    members: Ints  # scratch: one cluster's items
    runner_up: Ints  # the best outcome of a trial that changed the structure, but was undone


@subkernel
def new_trial(c: Candidate) -> Trial:
    """An empty trial."""
    n_items = len(c.labels)
    trial = Trial(
        items=np.zeros(n_items, np.int64),
        origin=np.zeros(n_items, np.int64),
        notes=np.zeros(1, _NOTES),
        members=np.zeros(n_items, np.int64),
        runner_up=np.zeros(n_items, np.int64),
    )
    trial.origin[:], trial.notes[0].runner_up_loss = NONE, np.inf
    return trial


@inplace
def include(c: Candidate, trial: Trial, i: int, target: int) -> None:
    """Add item i to the trial, and put it in `target`."""
    notes = trial.notes[0]
    if notes.length == 0:
        follow_kink(c)
        notes.own_slope, notes.n_clusters = c.totals[0].own_slope, c.totals[0].n_clusters
    if trial.origin[i] == NONE:
        trial.origin[i] = c.labels[i]
        trial.items[notes.length] = i
        notes.length += 1
    move(c, i, target)


@inplace
def take_back(c: Candidate, trial: Trial, n_kept: int) -> None:
    """Undo all of the trial but its first `n_kept` items."""
    for i in trial.items[n_kept : trial.notes[0].length]:
        move(c, i, trial.origin[i])
        trial.origin[i] = NONE
    trial.notes[0].length = n_kept


@inplace
def finish(c: Candidate, m: Margins, trial: Trial, kept: bool) -> None:
    """End the trial with its items where they are, if it is `kept`, or else where they were."""
    if kept:
        for i in trial.items[: trial.notes[0].length]:
            m.margin[i], trial.origin[i] = 0.0, c.labels[i]
    take_back(c, trial, signed(0))


@inplace
def merge(c: Candidate, trial: Trial, k: int, other: int) -> None:
    """Move the smaller of two clusters into the larger."""
    if c.sizes[k] > c.sizes[other]:
        k, other = other, k
    while c.sizes[k]:
        include(c, trial, c.head[k], other)


@inplace
def conclude(c: Candidate, m: Margins, trial: Trial, before: float, held: bool) -> float:
    """Settle the trial, and undo it unless the loss is now below `before`. Returns the loss.

    If `held`, the items that were moved stay until their neighbours have had the chance to follow.
    """
    notes = trial.notes[0]
    while c.totals[0].n_clusters > c.max_clusters:
        _merge_cheapest(c, trial, signed(NONE), np.inf)
    follow_kink(c)
    if not held:
        _settle(c, trial)
    elif notes.length > 1 and c.totals[0].own_slope < notes.own_slope:
        # The information distance is least near the draws' entropy, so a split may replace another.
        n_kept, unmerged = notes.length, expected(c)
        _merge_cheapest(c, trial, c.labels[trial.items[0]], 0.0)
        if expected(c) > unmerged:
            take_back(c, trial, n_kept)
    if _include_neighbours(c, m, trial) or held:
        _settle(c, trial)
    after = expected(c)
    if before + TIE < after < notes.runner_up_loss and _is_structural(c, trial):
        notes.runner_up_loss = after
        for i in range(len(c.labels)):
            trial.runner_up[i] = c.labels[i]
    gained = after < before - GAIN
    finish(c, m, trial, gained)
    return after if gained else before


@subkernel
def descend_from(c: Candidate, m: Margins, trial: Trial, labels: Ints) -> bool:
    """Start at `labels`, merge any clusters too many, and settle. Returns whether items moved."""
    place(c, labels)
    conclude(c, m, trial, np.inf, FREE)
    return settle(c, m, ALL)


@inplace
def lead(c: Candidate, trial: Trial, loss: float) -> float:
    """By how many bits `loss` is below the runner-up's."""
    return (trial.notes[0].runner_up_loss - loss) / typical_bit(c)


@inplace
def _merge_cheapest(c: Candidate, trial: Trial, spared: int, least: float) -> None:
    """Make the cheapest merge that leaves out cluster `spared`, if its price is below `least`."""
    first = second = signed(NONE)
    for k in range(c.totals[0].width):
        if k != spared and list_members(c, k, trial.members) > (spared != NONE):
            partner, price = best_partner(c, k, trial.members[: c.sizes[k]])
            if partner != spared and price < least:
                first, second, least = k, partner, price
    if first != NONE:
        merge(c, trial, first, second)


@inplace
def _is_structural(c: Candidate, trial: Trial) -> bool:
    regrouped = c.totals[0].n_clusters != trial.notes[0].n_clusters
    return _n_moved(c, trial) > max(SMALL, 0 if regrouped else len(c.labels) // 10)


@inplace
def _n_moved(c: Candidate, trial: Trial) -> int:
    n_moved = 0
    for i in trial.items[: trial.notes[0].length]:
        n_moved += c.labels[i] != trial.origin[i]
    return n_moved


@inplace
def _settle(c: Candidate, trial: Trial) -> None:
    for _ in range(4):
        moved = False
        for position in range(trial.notes[0].length - 1, -1, -1):
            i = trial.items[position]
            own = c.labels[i]
            improve_item(c, i)
            moved |= c.labels[i] != own
        if not (moved and _n_moved(c, trial)):
            return


@inplace
def _include_neighbours(c: Candidate, m: Margins, trial: Trial) -> bool:
    """Add the items whose margin the trial may have used up. Returns whether there are any."""
    follow_kink(c)
    n_before, step = trial.notes[0].length, c.draws.step
    for i in trial.items[:n_before]:
        if c.labels[i] != trial.origin[i]:
            note_move(m, trial.origin[i], c.labels[i])
    most, coupled_by = 2 * price_shifts(c, m), coupling(c)
    cheap = coupled_by * (3 + 3000 / len(c.labels))  # of many items, the cheapest few will do
    tilt = 2 * (c.totals[0].own_slope - trial.notes[0].own_slope)
    if most:
        lure = m.shift[c.labels[trial.items[0]]]  # a lone item may follow, whatever its next best
        c.totals[0].work += 2 * len(c.labels)
        for j in range(len(c.labels)):
            margin, own = m.margin[j], c.labels[j]
            fall = tilt * (step[c.sizes[own] - 1] - step[c.sizes[m.rival[j]]]) if tilt else 0.0
            coupled = margin < min(0.1 * coupled_by + max(fall, 0.0), cheap)
            lured = lure * (c.sizes[own] == 1)
            if not coupled and (margin >= most or margin >= shift_for(c, m, j) + lured):
                continue
            large, first = n_before > SMALL, trial.items[0]
            if coupled or large or c.counts.share_together(c.draws, first, j) >= 0.2:
                include(c, trial, j, own)
        m.shift[:] = 0.0
    return trial.notes[0].length > n_before


@inplace
def coupling(c: Candidate) -> float:
    """How much a move anywhere can change an item's margin, under a loss that is not a sum."""
    if c.formula.kind == ADDITIVE:
        return -np.inf
    totals = c.totals[0]
    slopes = totals.own_slope + totals.greatest_net_pull
    return 0.04 * slopes * c.draws.step[len(c.labels) // totals.n_clusters]
