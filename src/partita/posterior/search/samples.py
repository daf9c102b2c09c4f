"""A few draws that stand for the rest."""

from typing import NamedTuple

import numpy as np

from partita.partitions.losses import Formula, as_loss, loss_of
from partita.partitions.overlaps import own_sum, prepare_overlaps, sums_with
from partita.posterior.problem import Problem
from partita.posterior.search.luck import new_luck, pick, uniform
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import inplace, kernel, subkernel

TINY = 12  # items so few that starts cost next to nothing

_PROBED = 64  # items by which draws are sorted, where there are many


class Samples(NamedTuple):
    """Two samples of the draws, each spread evenly by the draws' VI from one of them."""

    rows: Ints  # (sample, draw): like draws are together, and each mode has its share
    spread: float  # the median of that VI, in bits

    @property
    def diffuse(self) -> bool:
        """Whether a few draws are a poor guide to the rest."""
        return self.spread > 1.5


def stratified(problem: Problem, seed: int) -> Samples:
    """The more the draws differ, the larger the samples."""
    n_items = problem.labels.shape[1]
    vi = as_loss("vi").formula(_PROBED if n_items > 4 * _PROBED else n_items)
    return Samples(*_stratified(problem.labels, problem.weights, vi, seed))


@kernel
def _stratified(labels: Ints, weights: Floats, vi: Formula, seed: int) -> tuple[Ints, float]:
    luck, (n_draws, n_items) = new_luck(seed), labels.shape
    bits = _distances_from_one(labels, vi, luck)
    order = _rough_order(bits)
    spread = bits[order[n_draws // 2]]
    n_few = int(min(max(24, n_draws // 12, 24 * spread**2), 128)) if n_items > TINY else 256
    rows = np.zeros((2, n_few), np.int64)
    for sample in range(2):
        _spread(weights, order, luck, rows[sample])
    return rows, spread


@subkernel
def _distances_from_one(labels: Ints, vi: Formula, luck: Ints) -> Floats:
    """Each draw's VI from a random one, on as many items as `vi` is for."""
    n_probed, (n_draws, n_items) = len(vi.f) - 2, labels.shape
    items, reference = np.zeros(n_probed, np.int64), np.zeros(n_probed, np.int64)
    one, part, bits = pick(luck, n_draws), np.empty(n_probed, labels.dtype), np.zeros(n_draws)
    for j in range(n_probed):
        items[j] = int((j + uniform(luck)) * n_items / n_probed)
        reference[j] = labels[one, items[j]]
    cells = prepare_overlaps(reference, n_items)
    q = own_sum(cells, vi.f)
    for t in range(n_draws):
        for j in range(n_probed * (n_probed < n_items)):
            part[j] = labels[t, items[j]]
        p, r = sums_with(cells, part if n_probed < n_items else labels[t], vi.f)
        bits[t] = max(loss_of(vi, p, q, r), 0.0)
    return bits


@subkernel
def _rough_order(values: Floats) -> Ints:
    """A counting sort of numbers from 0 up, in as many bins."""
    n, highest = len(values), 1e-9
    for value in values:
        highest = max(highest, value)
    start, order, per_unit = np.zeros(n + 2, np.int64), np.zeros(n, np.int64), n / highest
    for value in values:
        start[int(value * per_unit) + 1] += 1
    for k in range(n):
        start[k + 1] += start[k]
    for t, value in enumerate(values):
        order[start[int(value * per_unit)]] = t
        start[int(value * per_unit)] += 1
    return order


@inplace
def _spread(weights: Floats, order: Ints, luck: Ints, out: Ints) -> None:
    """Pick a draw from each of equal shares of the weight, along `order`."""
    position, held = 0, weights[order[0]]
    for share in range(len(out)):
        point = (share + uniform(luck)) / len(out)
        while held < point and position + 1 < len(order):
            position += 1
            held += weights[order[position]]
        out[share] = order[position]
