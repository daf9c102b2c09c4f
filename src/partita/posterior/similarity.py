"""The posterior similarity matrix, and the bound on VI that it gives."""

from typing import Any

import numpy as np
import pandas as pd

from partita.partitions.distance import distances
from partita.partitions.losses import VI
from partita.posterior.draws import Draws, as_draws
from partita.posterior.pairs import are_equal, by_item, count_pairs
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import kernel
from partita.runtime.memory import check_fits
from partita.runtime.threads import blocks, run_jobs

_TILE = 32  # items


def similarity(draws: Any, n_jobs: int | None = -1) -> Any:
    """The N x N matrix of the posterior probabilities that two items share a cluster.

    It is a DataFrame where the items have names. One that cannot fit in memory is refused.

    >>> import partita
    >>> partita.similarity([[0, 0, 1], [0, 1, 1]]).tolist()
    [[1.0, 0.5, 0.0], [0.5, 1.0, 0.5], [0.0, 0.5, 1.0]]
    """
    draws = as_draws(draws, n_jobs)
    matrix = similarity_matrix(draws.codes, draws.weights, n_jobs)
    if draws.items is None:
        return matrix
    return pd.DataFrame(matrix, index=draws.items, columns=draws.items, copy=False)


def vi_lower_bound(
    draws: Any, labels: Any, constant: bool = True, n_jobs: int | None = -1
) -> float:
    """Wade and Ghahramani's (2018) lower bound on expected VI, by Jensen's inequality.

    With p the similarity matrix and C(i) the cluster of item i in `labels`, it is the mean over
    items of log2 |C(i)| - 2 log2 (sum of p[i, j] over j in C(i)), plus a term that does not depend
    on `labels`: the mean log2 size of an item's cluster in the draws.

    Parameters
    ----------
    constant
        True takes that last term from the draws, which makes the result a true bound. False takes
        log2 of the row sums of p in its place, as `VI.lb` does in mcclust.ext and salso. That
        ranks partitions alike, but can exceed the expected VI.

    Examples
    --------
    >>> import partita
    >>> round(partita.vi_lower_bound([[0, 0, 1, 1], [0, 1, 2, 3]], [0, 0, 1, 1]), 3)
    0.33
    """
    draws = as_draws(draws, n_jobs)
    labels = draws.partition(labels)
    together = np.zeros_like(labels)
    bound = np.log2(np.bincount(labels)[labels]) - 2 * np.log2(_row_sums(draws, labels))
    if not constant:
        return float((bound + np.log2(_row_sums(draws, together))).mean())
    entropy = distances(draws.labels, together, VI().formula(draws.n_items), n_jobs)
    return float(bound.mean() + np.log2(draws.n_items) - entropy @ draws.weights)


def _row_sums(draws: Draws, labels: Ints) -> Floats:
    """For each item, the sum of its similarities with the items of its cluster in `labels`."""
    sums = np.zeros(draws.n_items)
    for draw, weight, width in zip(draws.labels, draws.weights, draws.n_clusters, strict=True):
        cells, _ = pd.factorize(labels * width + draw)
        sums += weight * np.bincount(cells)[cells]
    return sums


def similarity_matrix(
    labels: Ints, weights: Floats, n_jobs: int | None, copies: float = 1
) -> Floats:
    """The matrix as an array, provided that `copies` of it fit in memory."""
    n_items = labels.shape[1]
    check_fits(
        f"The similarity matrix of {n_items:,} items",
        8 * n_items**2 * copies,
        "Use estimate() with its default method, and its membership and certainty, which need no "
        "such matrix; or take the similarity of a sample of the items.",
    )
    items, n_draws = by_item(labels, n_jobs), len(weights)
    matrix = np.empty((n_items, n_items))
    if are_equal(weights):
        count_pairs(items, n_draws, float(n_draws), matrix, n_jobs)
    else:
        run_jobs(
            lambda tile: _weigh_pairs(items, weights, tile.start, tile.stop, matrix),
            blocks(n_items, _TILE),
            n_jobs,
        )
        np.fill_diagonal(matrix, 1)
    return matrix


@kernel
def _weigh_pairs(by_item: Ints, weights: Floats, start: int, stop: int, out: Floats) -> None:
    for j in range(start, len(out)):
        for i in range(start, min(stop, j)):
            total = 0.0
            for t in range(len(weights)):
                total += weights[t] * (by_item[i, t] == by_item[j, t])
            out[i, j] = out[j, i] = min(total, 1.0)
