"""The largest set of items whose grouping the draws agree on."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from partita.partitions.labels import as_partition
from partita.posterior.draws import as_draws
from partita.runtime import progress
from partita.runtime.arrays import Ints
from partita.runtime.errors import check_between
from partita.runtime.kernels import inplace, kernel
from partita.runtime.seeds import Seed, generator
from partita.runtime.threads import run_jobs

_OUT = -1
_UNIT = 2**52  # weights are whole multiples of 1 / _UNIT: their sums are exact, and vectorise


@dataclass(frozen=True, eq=False)
class CredibleCore:
    """A partition of some of the items.

    Attributes
    ----------
    labels
        Each item's cluster, or -1 for an item that is left out.
    probability
        The share of draws that group the core's items in exactly this way.
    """

    labels: Any = field(repr=False)
    n_items: int
    n_clusters: int
    probability: float
    level: float


def credible_core(
    draws: Any, level: float = 0.9, random_state: Seed = None, n_jobs: int | None = -1
) -> CredibleCore:
    """The largest set of items found whose sub-partition appears in at least `level` of the draws.

    This is CHIPS (Page, Barrientos, Dahl and Dunson). From each of many starts, items are added
    one at a time, each time the one that keeps the most draws in agreement. The best cores are
    then regrown from random parts of themselves.

    >>> import partita
    >>> core = partita.credible_core([[0, 0, 0, 1, 1], [0, 0, 1, 1, 1]])
    >>> core.labels.tolist(), core.probability
    ([0, 0, -1, 1, 1], 1.0)
    """
    level = check_between("level", level, 0, 1, closed_high=True)
    rng = generator(random_state)
    draws = as_draws(draws, n_jobs)
    by_item = np.ascontiguousarray(draws.labels.T)
    weights = np.ceil(draws.weights * _UNIT).astype(np.int64)
    needed = max(int(weights.sum() * (level - 1e-12)), 1)

    def grow(start: Ints) -> tuple[int, int, Ints]:
        labels = start.copy()
        held = _grow(by_item, weights, needed, labels)
        return int((labels != _OUT).sum()) * (held >= needed), held, labels

    def from_draw(t: int, items: Ints) -> Ints:
        return _restricted(draws.labels[t], items)

    def part_of(labels: Ints) -> Ints:
        members = np.flatnonzero(labels != _OUT)
        kept = rng.permutation(members)[: rng.integers(1, len(members) + 1)]
        return _restricted(labels, kept)

    with progress.task("Finding the credible core"):
        starts = [from_draw(0, i) for i in rng.permutation(draws.n_items)[:64, None]]
        if level < 0.5:  # then a pair of items can agree in two ways
            drawn = rng.choice(draws.n_draws, 64, p=draws.weights)
            starts += [from_draw(t, np.unique(rng.integers(draws.n_items, size=3))) for t in drawn]
        cores = run_jobs(grow, starts, n_jobs, cells := 4 * by_item.size)
        fruitless = 0
        while fruitless < 4:
            cores = sorted(cores, key=lambda core: core[:2], reverse=True)[:8]
            regrown = run_jobs(grow, [part_of(core[2]) for core in cores * 3], n_jobs, cells)
            fruitless = 0 if max(core[:2] for core in regrown) > cores[0][:2] else fruitless + 1
            cores += regrown
    n_items, held, labels = max(cores, key=lambda core: core[:2])
    labels = _restricted(labels, np.flatnonzero(labels != _OUT))
    return CredibleCore(
        labels=draws.by_item(labels, "cluster"),
        n_items=n_items,
        n_clusters=int(labels.max()) + 1,
        probability=round(held / int(weights.sum()), 12),
        level=level,
    )


def _restricted(labels: Ints, items: Ints) -> Ints:
    part = np.full(len(labels), _OUT)
    part[items] = as_partition(labels[items])
    return part


@kernel
def _grow(by_item: Ints, weights: Ints, needed: int, labels: Ints) -> int:
    """Add items to the core `labels` while `needed` weight agrees with it. Returns that weight.

    The support for adding an item only falls as the core grows, so an old value is a bound, and
    only the item with the highest bound needs a fresh look.
    """
    n_items = len(labels)
    alive = weights.copy()
    anchors = np.empty(n_items, np.int64)  # an item of each cluster
    n_clusters = held = 0
    for i in range(n_items):
        anchors[i] = _OUT
    for i in range(n_items):
        k = labels[i]
        if k != _OUT and anchors[k] == _OUT:
            anchors[k] = i
            n_clusters += 1
    for i in range(n_items):
        k = labels[i]
        if k != _OUT:
            held = _admit(by_item, alive, i, anchors[k], anchors[:k])
    bound = np.empty(n_items, np.int64)
    for i in range(n_items):
        bound[i] = held if labels[i] == _OUT else 0
    while True:
        best, best_cluster, most = _OUT, _OUT, needed - 1
        for i in range(n_items):
            if bound[i] <= most:
                continue
            k, bound[i] = _best_cluster(by_item, alive, held, needed, i, anchors[:n_clusters])
            if bound[i] == held and k < n_clusters:  # it costs nothing
                labels[i], bound[i] = k, 0
            elif bound[i] > most:
                best, best_cluster, most = i, k, bound[i]
        if best == _OUT:
            return held
        labels[best], bound[best] = best_cluster, 0
        if best_cluster == n_clusters:
            anchors[n_clusters] = best
            n_clusters += 1
        held = _admit(by_item, alive, best, anchors[best_cluster], anchors[:best_cluster])


@inplace
def _best_cluster(
    by_item: Ints, alive: Ints, held: int, needed: int, i: int, anchors: Ints
) -> tuple[int, int]:
    """The cluster, perhaps a new one, in which most of the agreeing weight puts item i."""
    best, most, rest = len(anchors), 0, held
    for k in range(len(anchors)):
        ours, theirs = by_item[i], by_item[anchors[k]]
        support = 0
        for t in range(len(alive)):
            support += alive[t] * (ours[t] == theirs[t])
        rest -= support
        if support > most:
            best, most = k, support
        if rest <= most or rest < needed:
            return best, most
    return len(anchors), rest


@inplace
def _admit(by_item: Ints, alive: Ints, i: int, anchor: int, others: Ints) -> int:
    """Drop the draws that part item i from its anchor or, if it is one, join it to another."""
    ours = by_item[i]
    for other in others[: len(others) * (anchor == i)]:
        for t in range(len(alive)):
            alive[t] *= ours[t] != by_item[other, t]
    held = 0
    for t in range(len(alive)):
        alive[t] *= ours[t] == by_item[anchor, t]
        held += alive[t]
    return held
