"""The largest set of items whose grouping the draws agree on."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from partita.partitions.labels import as_partition
from partita.posterior import pairs
from partita.posterior.draws import as_draws
from partita.runtime import progress
from partita.runtime.arrays import Bools, Ints
from partita.runtime.errors import check_between
from partita.runtime.kernels import inplace, kernel, subkernel
from partita.runtime.seeds import Seed, generator
from partita.runtime.threads import run_on_rows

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
    by_item = pairs.by_item(draws.codes, n_jobs)
    weights = np.ceil(draws.weights * _UNIT).astype(np.int64)
    needed = max(int(weights.sum() * (level - 1e-12)), 1)

    def grown(labels: Ints, kept: Bools) -> list[_Core]:
        cores = np.where(kept, labels, np.int64(_OUT))
        parts = run_on_rows(
            lambda rows: _grow_each(by_item, weights, needed, cores[rows]),
            cores,
            n_jobs,
            cost=draws.n_draws / 4,
        )
        held = np.concatenate(parts)
        sizes = (cores != _OUT).sum(axis=1) * (held >= needed)
        return list(map(_Core, sizes.tolist(), held.tolist(), cores))

    with progress.task("Finding the credible core"):
        turns = rng.permutation(draws.n_items)
        cores = grown(np.zeros(1, np.int64), turns == np.arange(min(64, len(turns)))[:, None])
        if level < 0.5:  # then a pair of items can agree in two ways
            drawn = draws.codes[rng.choice(draws.n_draws, 64, p=draws.weights)]
            cores += grown(drawn, rng.random(drawn.shape).argsort(axis=1) < 3)
        fruitless = 0
        while fruitless < 4:
            cores = sorted(cores, key=_merit, reverse=True)[:8]
            labels = np.array([core.labels for core in cores * 3])
            regrown = grown(labels, rng.random(labels.shape) < rng.random((len(labels), 1)))
            worthwhile = (cores[0].n_items + cores[0].n_items // 500, cores[0].held)
            fruitless = 0 if max(map(_merit, regrown)) > worthwhile else fruitless + 1
            cores += regrown
    n_items, held, labels = max(cores, key=_merit)
    labels[labels != _OUT] = as_partition(labels[labels != _OUT])
    return CredibleCore(
        labels=draws.by_item(labels, "cluster"),
        n_items=n_items,
        n_clusters=int(labels.max()) + 1,
        probability=round(held / int(weights.sum()), 12),
        level=level,
    )


class _Core(NamedTuple):
    n_items: int
    held: int  # the weight that agrees with it
    labels: Ints


def _merit(core: _Core) -> tuple[int, int]:
    return core.n_items, core.held


@kernel
def _grow_each(by_item: Ints, weights: Ints, needed: int, cores: Ints) -> Ints:
    held = np.empty(len(cores), np.int64)
    for row in range(len(cores)):
        held[row] = _grow(by_item, weights, needed, cores[row])
    return held


@subkernel
def _grow(by_item: Ints, weights: Ints, needed: int, labels: Ints) -> int:
    """Add items to the core `labels` while `needed` weight agrees with it. Returns that weight.

    The support for adding an item only falls as the core grows, so an old value is a bound, and
    only the item with the highest bound needs a fresh look.
    """
    n_items = len(labels)
    alive = weights.copy()
    anchors = np.empty(n_items, np.int64)  # an item of each cluster
    numbers = np.full(max(n_items, 256), _OUT)  # of the clusters, in the order of their anchors
    n_clusters, held = 0, alive.sum()
    for i in range(n_items):
        if labels[i] != _OUT:
            if numbers[labels[i]] == _OUT:
                numbers[labels[i]], anchors[n_clusters] = n_clusters, i
                n_clusters += 1
            k = labels[i] = numbers[labels[i]]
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
