"""A problem's draws in the forms that candidates read. Its candidates share one copy."""

from typing import Any, NamedTuple

import numpy as np

from partita.posterior.pairs import are_equal, by_item, count_pairs
from partita.posterior.problem import Problem
from partita.posterior.search.dense_counts import BLOCK, dense_table
from partita.posterior.search.pair_counts import pair_table
from partita.posterior.search.sparse_counts import sparse_table
from partita.runtime.arrays import Floats, Ints

_MOST_DENSE_CLUSTERS = 48  # in a draw, on average
_LARGEST_DENSE = 2**26  # cells, at 12 bytes each


class Room(NamedTuple):
    """What a kernel needs to make one candidate."""

    problem: Problem
    by_item: Ints
    counts: Any  # an empty `DenseCounts`, `SparseCounts` or `PairCounts`
    weights: Floats  # of the draws as that table has them
    width: int  # the number of clusters that it can hold


class Layout(NamedTuple):
    """See `posterior/pairs.py`."""

    problem: Problem
    by_item: Ints
    pairs: Ints | None = None

    def paired(self, most_items: float, n_jobs: int | None) -> "Layout":
        """With counts of pairs, if they are all that the loss needs, and the items are so few."""
        problem, (n_draws, n_items) = self.problem, self.problem.labels.shape
        few = n_draws < 2**16 and n_items * max(256 / n_draws, 1) <= most_items
        if self.pairs is None and few and problem.formula.pairwise and are_equal(problem.weights):
            pairs = np.empty((n_items, n_items), np.uint16)
            count_pairs(self.by_item, n_draws, 1.0, pairs, n_jobs)
            np.fill_diagonal(pairs, 0)
            return self._replace(pairs=pairs)
        return self

    def room_for(self, n_clusters: int) -> Room:
        """With the quickest table that holds at least so many clusters."""
        problem, (n_draws, n_items) = self.problem, self.problem.labels.shape
        width = -(-min(n_clusters, n_items + 1) // BLOCK) * BLOCK
        if self.pairs is not None:
            return Room(*self[:2], pair_table(self.pairs, n_draws, width), np.ones(1), width)
        n_rows = int(problem.n_clusters.sum())
        if n_rows <= _MOST_DENSE_CLUSTERS * n_draws and n_rows * width <= _LARGEST_DENSE:
            return Room(*self[:2], dense_table(n_rows, width), problem.weights, width)
        table = sparse_table(problem.labels, width)
        return Room(*self[:2], table, problem.weights, width)


def laid_out(problem: Problem, n_jobs: int | None = 1) -> Layout:
    """Without counts of pairs."""
    return Layout(problem, by_item(problem.labels, n_jobs))
