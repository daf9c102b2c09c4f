"""Match each draw's clusters to an estimate's, to see how sure its items and clusters are."""

from typing import NamedTuple

import numpy as np

from partita.partitions.overlaps import Overlaps, cross_members, prepare_overlaps
from partita.posterior.draws import Draws
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import inplace, kernel
from partita.runtime.memory import check_fits
from partita.runtime.sorting import shell_sort
from partita.runtime.threads import run_on_rows


class Matching(NamedTuple):
    """For draw t, its cluster l is matched to `matches[first[t] + l]`, or to none (-1)."""

    matches: Ints
    first: Ints
    stability: Floats


def match(draws: Draws, labels: Ints, n_jobs: int | None) -> Matching:
    """Match one to one, largest overlap first, ties by the overlap's first item."""
    first = np.concatenate([[0], draws.n_clusters.cumsum()])
    matches = np.full(first[-1], -1, np.int32)
    parts = run_on_rows(
        lambda rows: _match(draws.labels[rows], draws.weights[rows], labels, first[rows], matches),
        draws.labels,
        n_jobs,
    )
    return Matching(matches, first, np.minimum(np.sum(parts, axis=0), 1))


def shares(
    draws: Draws, labels: Ints, matching: Matching, own_only: bool, n_jobs: int | None
) -> Floats:
    """How often each item's cluster is matched to each of the estimate's, or to its own alone."""
    width = 1 if own_only else len(matching.stability)
    check_fits(
        f"The membership of {draws.n_items:,} items in {width:,} clusters",
        8 * draws.n_items * width,
        "Use certainty, which is each item's membership of its own cluster.",
    )
    out = np.zeros((draws.n_items, width))
    offset = labels if own_only else np.zeros_like(labels)
    run_on_rows(
        lambda items: _add_shares(
            draws.labels, draws.weights, matching, items.start, offset[items], out[items]
        ),
        draws.labels.T,
        n_jobs,
    )
    return np.minimum(out, 1, out=out)


@inplace
def pair_off(cells: Overlaps, other: Ints, order: Ints, matches: Ints, taken: Ints) -> None:
    """Write the match of each of `other`'s clusters over a negative number, and mark it `taken`.

    This follows `cross_members`. `order` is scratch, with a place for each of its cells.
    """
    for cell in range(len(order)):
        order[cell] = ((len(other) - cells.size[cell]) << 32) + cells.first[cell]
    shell_sort(order)
    for key in order:
        k, label = cells.own[key & 0xFFFFFFFF], other[key & 0xFFFFFFFF]
        if not taken[k] and matches[label] < 0:
            matches[label], taken[k] = k, 1


@kernel
def _match(draws: Ints, weights: Floats, labels: Ints, first: Ints, matches: Ints) -> Floats:
    cells = prepare_overlaps(labels, len(labels))
    n_items, n_clusters = len(labels), len(cells.start) - 1
    stability, jaccard = np.zeros(n_clusters), np.zeros(n_clusters)
    taken = np.zeros(n_clusters, np.int64)
    order, size = np.zeros(n_items, np.int64), np.zeros(n_items, np.int64)
    for t in range(len(draws)):
        n_cells = cross_members(cells, draws[t])
        for cell in range(n_cells):
            size[cells.label[cell]] += cells.size[cell]
        for cell in range(n_cells):
            k, count = cells.cluster[cell], cells.size[cell]
            union = size[cells.label[cell]] + cells.start[k + 1] - cells.start[k] - count
            jaccard[k] = max(jaccard[k], count / union)
        for cell in range(n_cells):
            size[cells.label[cell]] = 0
        pair_off(cells, draws[t], order[:n_cells], matches[first[t] :], taken)
        for k in range(n_clusters):
            stability[k] += weights[t] * jaccard[k]
            jaccard[k] = taken[k] = 0
    return stability


@kernel
def _add_shares(
    draws: Ints, weights: Floats, matching: Matching, start: int, offset: Ints, out: Floats
) -> None:
    for t in range(len(draws)):
        draw, matches = draws[t, start:], matching.matches[matching.first[t] :]
        for i in range(len(out)):
            column = matches[draw[i]] - offset[i]
            if 0 <= column < out.shape[1]:
                out[i, column] += weights[t]
