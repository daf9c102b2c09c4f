"""What every method of estimation is given."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from partita.partitions.distance import distances
from partita.partitions.losses import Formula, Loss
from partita.posterior.draws import Draws
from partita.runtime.arrays import Bools, Floats, Ints
from partita.runtime.errors import InputError, check_count


class Problem(NamedTuple):
    """Draws in canonical form with positive weights, a loss, and the most clusters allowed."""

    labels: Ints
    n_clusters: Ints
    weights: Floats
    formula: Formula
    max_clusters: int

    def expected_loss(self, labels: Ints, n_jobs: int | None) -> float:
        """That of the partition `labels`, which is in canonical form."""
        return float((distances(self.labels, labels, self.formula, n_jobs) * self.weights).sum())

    def subset(self, rows: Ints, weights: np.ndarray | None = None) -> "Problem":
        """The same problem on some of the draws, by default of equal weight."""
        shares = np.full(len(rows), 1 / len(rows)) if weights is None else weights / weights.sum()
        draws = (self.labels.take(rows, axis=0), self.n_clusters[rows], shares)
        return Problem(*draws, self.formula, self.max_clusters)

    def thinned(self, size: int, rng: np.random.Generator) -> "Problem":
        """The same problem on `size` draws, picked by weight and evenly, if it has more."""
        if size >= len(self.weights):
            return self
        held = self.weights.cumsum()
        points = (np.arange(size) + rng.random(size)) * (held[-1] / size)
        return self.subset(held[:-1].searchsorted(points))

    def distinct(self) -> "Problem":
        """The same problem with each partition once, carrying the weight of its repeats."""
        codes, _ = pd.factorize(np.array([draw.tobytes() for draw in self.labels], dtype=object))
        return self.subset(np.unique(codes, return_index=True)[1], np.bincount(codes, self.weights))

    def allowed(self) -> Bools:
        """Which draws have few enough clusters to be the estimate. Some must."""
        if self.n_clusters.min() > self.max_clusters:
            raise InputError(
                f"Every draw has at least {self.n_clusters.min()} clusters, and max_clusters is "
                f"{self.max_clusters}. Raise it, or use the method 'search'."
            )
        return self.n_clusters <= self.max_clusters


def as_problem(draws: Draws, loss: Loss, max_clusters: int | None = None) -> Problem:
    """The problem of estimating from `draws`."""
    limit = draws.n_items if max_clusters is None else check_count("max_clusters", max_clusters)
    formula = loss.formula(draws.n_items)
    problem = Problem(
        draws.labels, draws.n_clusters, draws.weights, formula, min(limit, draws.n_items)
    )
    if np.count_nonzero(draws.weights) == draws.n_draws:
        return problem
    possible = np.flatnonzero(draws.weights)
    return problem.subset(possible, draws.weights[possible])
