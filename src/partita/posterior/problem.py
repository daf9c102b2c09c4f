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

    def subset(self, rows: Ints, weights: np.ndarray) -> "Problem":
        """The same problem on some of the draws."""
        draws = (self.labels[rows], self.n_clusters[rows], weights / weights.sum())
        return Problem(*draws, self.formula, self.max_clusters)

    def thinned(self, size: int, rng: np.random.Generator) -> "Problem":
        """The same problem on `size` evenly spread draws, if it has more."""
        if size >= len(self.weights):
            return self
        return self.subset(self.spread(size, rng), np.ones(size))

    def spread(self, size: int, rng: np.random.Generator, order: Ints | None = None) -> Ints:
        """The positions of `size` draws, picked by weight and evenly along `order`."""
        held = (self.weights if order is None else self.weights[order]).cumsum()
        rows = held[:-1].searchsorted((np.arange(size) + rng.random(size)) * (held[-1] / size))
        return rows if order is None else order[rows]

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
    if draws.weights.all():
        return problem
    possible = np.flatnonzero(draws.weights)
    return problem.subset(possible, draws.weights[possible])
