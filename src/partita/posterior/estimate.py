"""One partition to report, and how sure its items and clusters are."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from partita.partitions.labels import as_partition
from partita.partitions.losses import Loss, as_loss
from partita.posterior.draws import Draws, as_draws
from partita.posterior.matching import Matching, match, shares
from partita.posterior.problem import as_problem
from partita.posterior.search.strategy import search
from partita.posterior.simple_estimates import SIMPLE_METHODS
from partita.runtime import progress
from partita.runtime.arrays import Bools, Floats, Ints
from partita.runtime.errors import check_choice
from partita.runtime.seeds import Seed, whole_seed

METHODS = ("search", *SIMPLE_METHODS)

DOUBTFUL_BELOW = 0.8  # certainty

_LONE_SIZE = 2  # a cluster of at most so many items holds outliers...
_LONE_AMONG = 20  # ...if there are at least so many items, most of them in larger clusters


@dataclass(frozen=True, eq=False)
class Estimate:
    """A partition that summarises draws.

    In each draw, clusters are matched to the estimate's one to one, largest overlap first.
    `membership`, `certainty` and `stability` come from that, and are computed on first use.

    Attributes
    ----------
    labels
        Each item's cluster, from 0, largest cluster first. A Series where the items have names.
    expected_loss
        The mean loss over all draws.
    """

    labels: Any = field(repr=False)
    n_clusters: int
    expected_loss: float
    loss: Loss
    method: str
    draws: Draws = field(repr=False)
    n_jobs: int | None = field(default=-1, repr=False)

    @property
    def sizes(self) -> Ints:
        """The number of items in each cluster."""
        return np.bincount(self._codes)

    @cached_property
    def membership(self) -> Any:
        """(item, cluster): the share of draws in which the item's cluster is matched to that one.

        What is left of a row is the share in which it is matched to none.
        """
        return self.draws.by_item(self._shares(own_only=False))

    @cached_property
    def certainty(self) -> Any:
        """Each item's membership of its own cluster."""
        return self.draws.by_item(self._shares(own_only=True)[:, 0], "certainty")

    @property
    def stability(self) -> Floats:
        """Each cluster's mean best Jaccard overlap with a draw's clusters."""
        return self._matching.stability

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.labels, dtype=dtype, copy=copy)

    @property
    def _codes(self) -> Ints:
        return np.array(self.labels)

    @cached_property
    def _matching(self) -> Matching:
        return match(self.draws, self._codes, self.n_jobs)

    def _shares(self, own_only: bool) -> Floats:
        return shares(self.draws, self._codes, self._matching, own_only, self.n_jobs)


def is_doubtful(certainty: Floats) -> Bools:
    """Which of these certainties are low enough to point out."""
    return certainty < DOUBTFUL_BELOW - 1e-9


def outlying(sizes: Ints) -> Bools:
    """Which clusters of these sizes are only a lone item or two."""
    lone = sizes <= _LONE_SIZE
    return lone & (sizes.sum() >= _LONE_AMONG and 2 * sizes[lone].sum() < sizes.sum())


def estimate(
    draws: Any,
    loss: Loss | str = "vi",
    method: str = "search",
    max_clusters: int | None = None,
    random_state: Seed = None,
    n_jobs: int | None = -1,
) -> Estimate:
    """The partition of least posterior expected loss (Wade and Ghahramani 2018).

    Parameters
    ----------
    draws
        A `Draws`, or anything that it takes.
    loss
        See `distance`. VI tends to give fewer clusters than Binder.
    method
        "search" looks among all partitions, and is the one to use. The others are for comparison:
        "mode" is the most frequent draw; "draws" the draw of least expected loss; "hierarchical"
        the best cut of the average- and complete-linkage trees of the similarity matrix; "greedy"
        Wade and Ghahramani's walk from there by merges and splits; and "exact" tries every
        partition, of at most 11 items.
    max_clusters
        The most clusters allowed. By default there is no limit.
    random_state
        A seed gives the same result for any `n_jobs`.
    n_jobs
        Threads; -1 uses every core.

    Examples
    --------
    >>> import partita
    >>> draws = [[0, 0, 0, 1, 1], [0, 0, 1, 1, 1], [7, 7, 7, 2, 2], [1, 1, 1, 0, 0]]
    >>> best = partita.estimate(draws)
    >>> best.labels.tolist(), best.certainty.tolist()
    ([0, 0, 0, 1, 1], [1.0, 1.0, 0.75, 1.0, 1.0])
    """
    loss, method = as_loss(loss), check_choice("method", method, METHODS)
    seed = whole_seed(random_state)
    draws = as_draws(draws, n_jobs)
    problem = as_problem(draws, loss, max_clusters)
    with progress.task("Choosing the clusters"):
        if method == "search":
            labels, least, _ = search(problem, seed, n_jobs)
        else:
            labels = as_partition(SIMPLE_METHODS[method](problem, n_jobs))
            least = problem.expected_loss(labels, n_jobs)
    return Estimate(
        labels=draws.by_item(labels, "cluster"),
        n_clusters=int(labels.max()) + 1,
        expected_loss=least,
        loss=loss,
        method=method,
        draws=draws,
        n_jobs=n_jobs,
    )
