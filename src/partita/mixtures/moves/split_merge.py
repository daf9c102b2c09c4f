"""Split a cluster or merge two: Dahl's (2003) sequential allocation, in growing batches.

Two anchor items are drawn. If they share a cluster, its other members go one by one, in random
order, to either anchor's side, in proportion to that side's size and predictive density. If not,
their clusters are merged, and the chance of allocating them as they are enters the acceptance
ratio. Predictive densities are renewed only between batches, so that they vectorise.

A guided proposal first gives each side a head start, from a few rounds of k-means on some members,
which half the time begin from the family's own `cut`. That depends on the members but not on their
labels, as in Jain and Neal (2004), so the move stays exact. Hyperparameters that are tied to the
partition `follow` it, and items are allocated under those of the merged state. It finds separate
clusters in many dimensions; the plain proposal merges overlapping clusters.
"""

import math

import numpy as np
from numpy.random import Generator

from partita.mixtures.families.base import BATCH
from partita.mixtures.state import (
    State,
    clear,
    close_cluster,
    clusters,
    combine,
    log_cluster_term,
    open_cluster,
    set_log_density,
)
from partita.runtime import elementary
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import inplace, signed

# Rows of `spare_stats`. The first two kinds have one row for each side.
_ALLOCATED, _HEAD_START, _SUM = 0, 2, 4


@inplace
def split_or_merge(s: State, guided: bool, rng: Generator) -> None:
    """Make one proposal. The state must have room for another cluster."""
    n = len(s.items)
    if n < 2:
        return
    first = int(rng.random() * n)
    second = (first + 1 + int(rng.random() * (n - 1))) % n
    i, j = signed(s.items[first]), signed(s.items[second])
    needed = math.log(rng.random() + 1e-300)
    if s.labels[i] == s.labels[j]:
        accepted = _split(s, i, j, needed, guided, rng)
    else:
        accepted = _merge(s, i, j, needed, guided, rng)
    if guided and not accepted:
        s.likelihood.turn_back()


@inplace
def _split(s: State, i: int, j: int, needed: float, guided: bool, rng: Generator) -> bool:
    """Part i and j, if the log acceptance ratio is above `needed`."""
    k, left, right = signed(s.labels[i]), s.spare_stats[_ALLOCATED], s.spare_stats[_ALLOCATED + 1]
    members = s.members[: _shuffle_members(s, i, j, rng)]
    _start_sides(s, i, j, members[: BATCH * guided], rng)
    log_proposal, n_right = _allocate(s, members, signed(-1), -np.inf, rng)
    n_left = s.sizes[k] - n_right
    odds = _log_split_odds(s, left, right, n_left, n_right, s.counters[0].n_clusters)
    if guided and s.likelihood.is_pooled():
        odds += _follow(s, left, right, signed(1))
    if not odds - log_proposal > needed:
        return False
    new = s.labels[j] = open_cluster(s)
    combine(s.stats[k], left, 0.0, left)
    combine(s.stats[new], right, 0.0, right)
    s.sizes[k], s.sizes[new] = n_left, n_right
    for position in range(len(members)):
        if s.sides[position]:
            s.labels[members[position]] = new
    return True


@inplace
def _merge(s: State, i: int, j: int, needed: float, guided: bool, rng: Generator) -> bool:
    """Join the clusters of i and j, if the log acceptance ratio is above `needed`."""
    k, other = signed(s.labels[i]), signed(s.labels[j])
    left, right, n_merged = s.stats[k], s.stats[other], s.counters[0].n_clusters - 1
    floor = needed + _log_split_odds(s, left, right, s.sizes[k], s.sizes[other], n_merged)
    if guided and s.likelihood.is_pooled():
        floor -= _follow(s, left, right, signed(-1))
    if not floor < 0:  # no allocation is likelier than certain
        return False
    members = s.members[: _shuffle_members(s, i, j, rng)]
    _start_sides(s, i, j, members[: BATCH * guided], rng)
    if not _allocate(s, members, other, floor, rng)[0] > floor:
        return False
    combine(left, left, 1.0, right)
    s.sizes[k] += s.sizes[other]
    close_cluster(s, other)
    for item in members:
        s.labels[item] = k
    s.labels[j] = k
    return True


@inplace
def _follow(s: State, left: Floats, right: Floats, sign: int) -> float:
    """Let the hyperparameters follow. Returns what that adds to the log acceptance ratio."""
    before = _proposed_evidence(s, left, right, sign)
    change = s.likelihood.follow(s.stats, clusters(s), left, right, sign)
    return change + _proposed_evidence(s, left, right, sign) - before


@inplace
def _proposed_evidence(s: State, left: Floats, right: Floats, sign: int) -> float:
    """The log likelihood after a split (sign 1) or merge (-1), whose union is in `_SUM`."""
    apart = s.likelihood.log_marginal(left) + s.likelihood.log_marginal(right)
    total = sign * (apart - s.likelihood.log_marginal(s.spare_stats[_SUM]))
    for k in clusters(s):
        total += s.likelihood.log_marginal(s.stats[k])
    return total


@inplace
def _log_split_odds(
    s: State, left: Floats, right: Floats, n_left: float, n_right: float, n_merged: int
) -> float:
    """The log posterior odds of two clusters against their union, which makes `n_merged`."""
    whole = s.spare_stats[_SUM]
    combine(whole, left, 1.0, right)
    apart = log_cluster_term(s, left, n_left) + log_cluster_term(s, right, n_right)
    together = log_cluster_term(s, whole, n_left + n_right)
    return s.log_v[n_merged + 1] - s.log_v[n_merged] + apart - together


@inplace
def _shuffle_members(s: State, i: int, j: int, rng: Generator) -> int:
    """Put the other items of the anchors' clusters in `members`, and return their number."""
    members, labels, n = s.members, s.labels, 0
    left, right = labels[i], labels[j]
    for item in s.items:
        members[n] = item
        n += ((labels[item] == left) | (labels[item] == right)) & (item != i) & (item != j)
    for position in range(1, n):
        other = np.uint32(rng.random() * (position + 1))
        members[position], members[other] = members[other], members[position]
    return n


@inplace
def _start_sides(s: State, i: int, j: int, guides: Ints, rng: Generator) -> None:
    """Put an anchor on each side, and share out the `guides` as the sides' head starts."""
    spare, odds = s.spare_stats, s.odds[0]
    for row in range(_SUM):
        clear(spare[row])
    s.likelihood.observe(spare[_ALLOCATED], i, 1.0)
    s.likelihood.observe(spare[_ALLOCATED + 1], j, 1.0)
    s.likelihood.load_batch(guides)
    was_cut = len(guides) > 0 and rng.random() < 0.5 and s.likelihood.cut(i, j, guides, odds)
    for turn in range(4 - was_cut if len(guides) else 0):
        if turn or not was_cut:
            _renew_predictives(s)
            _compare_sides(s, guides, odds)
        clear(spare[_HEAD_START])
        clear(spare[_HEAD_START + 1])
        for b in range(len(guides)):
            s.likelihood.observe(spare[_HEAD_START + (odds[b] >= 1)], signed(guides[b]), 1.0)


@inplace
def _allocate(
    s: State, members: Ints, right: int, floor: float, rng: Generator
) -> tuple[float, float]:
    """Draw each member's side or, given the cluster `right`, follow its label.

    Returns the log probability of that, or any value once it is below `floor`, and the number of
    items on the right.
    """
    n_left = n_right = probability = 1.0
    log_probability, done, renewal, odds = 0.0, 0, 0, s.odds[0]
    while done < len(members) and log_probability > floor:
        if done >= renewal:
            _renew_predictives(s)
            renewal = done + 2 + done // 2
        batch = members[done : min(renewal, done + BATCH)]
        _compare_sides(s, batch, odds)
        for b in range(len(batch)):
            to_left, to_right = n_left - s.discount, (n_right - s.discount) * odds[b]
            if right < 0:
                side = rng.random() * (to_left + to_right) < to_right
            else:
                side = s.labels[batch[b]] == right
            probability *= (to_right if side else to_left) / (to_left + to_right)
            if probability < 1e-200:
                log_probability, probability = log_probability + math.log(probability), 1.0
            n_left, n_right, s.sides[done + b] = n_left + (not side), n_right + side, side
            s.likelihood.observe(s.spare_stats[_ALLOCATED + side], signed(batch[b]), 1.0)
        done += len(batch)
    return log_probability + math.log(probability), n_right


@inplace
def _renew_predictives(s: State) -> None:
    spare = s.spare_stats
    for side in range(2):
        combine(spare[_SUM], spare[_ALLOCATED + side], 1.0, spare[_HEAD_START + side])
        s.likelihood.set_predictive(spare[_SUM], s.spare_params[side])


@inplace
def _compare_sides(s: State, batch: Ints, odds: Floats) -> None:
    """Each item's predictive density on the right, over that on the left."""
    left, right = s.logs[0], s.logs[1]
    s.likelihood.load_batch(batch)
    set_log_density(s, s.spare_params[0], batch, left)
    set_log_density(s, s.spare_params[1], batch, right)
    for b in range(len(batch)):
        odds[b] = elementary.exp(min(max(right[b] - left[b], -100.0), 100.0))
