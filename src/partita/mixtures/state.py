"""What a chain carries from one move to the next."""

import math
from typing import Any, NamedTuple

import numpy as np

from partita.mixtures.families.base import BATCH, Likelihood, Widths
from partita.mixtures.priors import PartitionPrior
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import inplace, pasted, signed

UNPLACED = -1

_COUNTERS = np.dtype([("n_clusters", np.int64), ("cursor", np.int64), ("iteration", np.int64)])


class State(NamedTuple):
    """A partition of `items`. A cluster's label is its row in `sizes`, `stats` and `params`."""

    likelihood: Likelihood
    discount: float
    log_v: Floats  # of the partition prior, by number of clusters
    items: Ints  # the rows in play: all of them, once warm-up is under way
    labels: Ints
    rows: Ints  # the clusters' labels, then those not in use
    sizes: Floats
    stats: Floats
    params: Floats
    counters: Any  # one record of `_COUNTERS`
    # The rest is scratch.
    spare_stats: Floats
    spare_params: Floats
    logs: Floats  # (cluster, item of a batch), and a last row for a new cluster
    odds: Floats
    peak: Floats
    members: Ints
    sides: Ints


def new_state(
    likelihood: Likelihood, widths: Widths, prior: PartitionPrior, items: Ints, labels: Ints
) -> State:
    """A state with room for twice its clusters. Its statistics are yet to be summed."""
    sizes = np.bincount(labels[labels != UNPLACED])
    capacity = max(len(sizes), 2 * int(np.count_nonzero(sizes)), 32)
    sizes = np.pad(sizes, (0, capacity - len(sizes)))
    counters = np.zeros(1, _COUNTERS)
    counters["n_clusters"] = np.count_nonzero(sizes)
    log_v = prior.log_v(len(items), capacity + 1)
    return State(
        likelihood=likelihood,
        discount=prior.size_discount,
        log_v=np.concatenate([log_v[:1], log_v]),
        items=items.astype(np.uint32),
        labels=labels.astype(np.int32),
        rows=np.argsort(sizes == 0, kind="stable").astype(np.uint32),
        sizes=sizes.astype(np.float64),
        stats=np.zeros((capacity, widths.stats)),
        params=np.zeros((capacity + 1, widths.params)),
        counters=counters,
        spare_stats=np.zeros((5, widths.stats)),
        spare_params=np.zeros((2, widths.params)),
        logs=np.zeros((capacity + 1, BATCH)),
        odds=np.zeros((capacity + 1, BATCH)),
        peak=np.zeros(BATCH),
        members=np.zeros(len(labels), np.uint32),
        sides=np.zeros(len(labels), np.uint8),
    )


@pasted
def clusters(s: State) -> Ints:
    """The labels in use."""
    return s.rows[: s.counters[0].n_clusters]


@inplace
def is_full(s: State) -> bool:
    """Whether a move would have no row for a new cluster."""
    return s.counters[0].n_clusters == len(s.rows)


@inplace
def open_cluster(s: State) -> int:
    """The label of a new, empty cluster."""
    s.counters[0].n_clusters += 1
    return int(s.rows[s.counters[0].n_clusters - 1])


@inplace
def close_cluster(s: State, k: int) -> None:
    """Give up the label k."""
    s.counters[0].n_clusters -= 1
    last = s.counters[0].n_clusters
    for position in range(last):
        if s.rows[position] == k:
            s.rows[position], s.rows[last] = s.rows[last], k
    s.sizes[k] = 0.0
    clear(s.stats[k])


@inplace
def clear(row: Floats) -> None:
    """Set a row to zero."""
    for j in range(len(row)):
        row[j] = 0.0


@inplace
def combine(out: Floats, first: Floats, weight: float, second: Floats) -> None:
    """out = first + weight * second."""
    for j in range(len(out)):
        out[j] = first[j] + weight * second[j]


@inplace
def resum(s: State) -> None:
    """Sum the statistics afresh, which sheds the rounding errors of adding and taking out."""
    for k in range(len(s.stats)):
        clear(s.stats[k])
    for i in s.items:
        if s.labels[i] != UNPLACED:
            s.likelihood.observe(s.stats[s.labels[i]], signed(i), 1.0)


@inplace
def log_cluster_term(s: State, stats: Floats, size: float) -> float:
    """What one cluster adds to the log posterior."""
    prior = math.lgamma(size - s.discount) - math.lgamma(1 - s.discount)
    return prior + s.likelihood.log_marginal(stats)


@inplace
def log_posterior(s: State) -> float:
    """log p(partition, data | the families' hyperparameters), up to a constant."""
    total = s.log_v[s.counters[0].n_clusters]
    for k in clusters(s):
        total += log_cluster_term(s, s.stats[k], s.sizes[k])
    return total


@inplace
def set_log_density(s: State, params: Floats, batch: Ints, out: Floats) -> None:
    """The log densities of the loaded batch."""
    clear(out[: len(batch)])
    s.likelihood.add_log_density(params, batch, out)
