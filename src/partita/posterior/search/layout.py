"""A problem's draws in the forms that candidates read. Its candidates share one copy."""

from typing import NamedTuple

import numpy as np

from partita.posterior.pairs import by_item, pair_counts
from partita.posterior.problem import Problem
from partita.runtime.arrays import Ints


class Layout(NamedTuple):
    """See `posterior/pairs.py`."""

    problem: Problem
    by_item: Ints
    pairs: Ints | None = None

    def paired(self, most_items: float, n_jobs: int | None) -> "Layout":
        """With counts of pairs, if they are all that the loss needs, and the items are so few."""
        problem, (n_draws, n_items) = self.problem, self.problem.labels.shape
        few = n_draws < 2**16 and n_items * max(256 / n_draws, 1) <= most_items
        if self.pairs is None and few and problem.formula.pairwise and not np.ptp(problem.weights):
            return self._replace(pairs=pair_counts(self.by_item, n_draws, np.uint16, n_jobs))
        return self


def laid_out(problem: Problem, n_jobs: int | None = 1) -> Layout:
    """Without counts of pairs."""
    return Layout(problem, by_item(problem.labels, n_jobs))
