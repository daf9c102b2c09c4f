"""A Gibbs sweep given drawn cluster parameters: algorithm 2 of Neal (2000).

Item i joins cluster k in proportion to (n_k - discount) p(x_i | parameters of k), or a new one in
proportion to V(K + 1) / V(K) p(x_i). The densities do not change as items move, so they are
computed for a batch of items at once. Only the choice is made item by item.
"""

import math

from numpy.random import Generator

from partita.mixtures.families.base import BATCH
from partita.mixtures.state import (
    UNPLACED,
    State,
    clear,
    close_cluster,
    clusters,
    is_full,
    open_cluster,
    set_log_density,
)
from partita.runtime import elementary
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import inplace, signed


@inplace
def sweep(s: State, rng: Generator) -> bool:
    """Visit the items from the cursor on. Returns False if it stopped for want of room."""
    counters, new = s.counters[0], len(s.rows)
    draw_parameters(s, rng)
    clear(s.spare_stats[0])
    s.likelihood.set_predictive(s.spare_stats[0], s.params[new])
    while counters.cursor < len(s.items):
        batch = s.items[counters.cursor : counters.cursor + BATCH]
        _compute_odds(s, batch)
        counters.cursor += _visit(s, batch, rng)
        if is_full(s):
            return False
    counters.cursor = 0
    return True


@inplace
def draw_parameters(s: State, rng: Generator) -> None:
    """Draw every cluster's parameters from their posterior."""
    for k in clusters(s):
        s.likelihood.draw_parameters(s.stats[k], s.params[k], rng)


@inplace
def _compute_odds(s: State, batch: Ints) -> None:
    """Fill `logs`, and `odds` with the densities relative to each item's greatest."""
    new, size = len(s.rows), len(batch)
    peak = s.peak[:size]
    s.likelihood.load_batch(batch)
    set_log_density(s, s.params[new], batch, s.logs[new])
    for b in range(size):
        peak[b] = s.logs[new, b]
    for k in clusters(s):
        logs = s.logs[k]
        set_log_density(s, s.params[k], batch, logs)
        for b in range(size):
            peak[b] = logs[b] if logs[b] > peak[b] else peak[b]
    _exponentiate(s.logs[new], peak, s.odds[new])
    for k in clusters(s):
        _exponentiate(s.logs[k], peak, s.odds[k])


@inplace
def _exponentiate(logs: Floats, peak: Floats, odds: Floats) -> None:
    for b in range(len(peak)):
        odds[b] = elementary.exp(logs[b] - peak[b])


@inplace
def _visit(s: State, batch: Ints, rng: Generator) -> int:
    """Draw the batch's labels in turn, and return how many were drawn."""
    sizes, odds, discount, new = s.sizes, s.odds, s.discount, len(s.rows)
    live, opening = clusters(s), _opening_weight(s)
    for b in range(len(batch)):
        i = signed(batch[b])
        own = signed(s.labels[i])
        staying = 0.0
        if own != UNPLACED and sizes[own] == 1:
            close_cluster(s, own)
            own, live, opening = UNPLACED, clusters(s), _opening_weight(s)
        total = opening * odds[new, b]
        for k in live:
            total += (sizes[k] - (k == own) - discount) * odds[k, b]
        if not 1e-200 < total < 1e200:  # a cluster opened or closed since the odds were scaled
            total = _rescale(s, b, own, opening)
        if own != UNPLACED:
            staying = (sizes[own] - 1 - discount) * odds[own, b]
        u = rng.random() * total - staying
        if u < 0 and not s.likelihood.is_incomplete(i):
            continue
        target = own if u < 0 else new
        for k in live:
            if u >= 0 and k != own:
                u -= (sizes[k] - discount) * odds[k, b]
                target = k if u < 0 else target
        _transfer(s, i, own, target, rng)
        if target == new:
            k = s.labels[i]
            s.likelihood.draw_parameters(s.stats[k], s.params[k], rng)
            if is_full(s):
                return b + 1
            set_log_density(s, s.params[k], batch, s.logs[k])
            _exponentiate(s.logs[k], s.peak[: len(batch)], odds[k])
            live, opening = clusters(s), _opening_weight(s)
    return len(batch)


@inplace
def _opening_weight(s: State) -> float:
    n_clusters = s.counters[0].n_clusters
    return math.exp(s.log_v[n_clusters + 1] - s.log_v[n_clusters])


@inplace
def _rescale(s: State, b: int, own: int, opening: float) -> float:
    new = len(s.rows)
    peak = s.logs[new, b]
    for k in clusters(s):
        peak = max(peak, s.logs[k, b])
    s.odds[new, b] = math.exp(s.logs[new, b] - peak)
    total = opening * s.odds[new, b]
    for k in clusters(s):
        s.odds[k, b] = math.exp(s.logs[k, b] - peak)
        total += (s.sizes[k] - (k == own) - s.discount) * s.odds[k, b]
    return total


@inplace
def _transfer(s: State, i: int, own: int, target: int, rng: Generator) -> None:
    if own != UNPLACED:
        s.sizes[own] -= 1
        s.likelihood.observe(s.stats[own], i, -1.0)
    s.likelihood.impute(s.params[target], i, rng)
    k = open_cluster(s) if target == len(s.rows) else target
    s.labels[i] = k
    s.sizes[k] += 1
    s.likelihood.observe(s.stats[k], i, 1.0)
