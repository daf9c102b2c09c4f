"""What a family provides.

A family has two halves. The `Family` is what users build: it holds the prior. Its `bind` gives the
`Likelihood` that kernels call, which holds one chain's data and hyperparameters. A cluster is a row
of sufficient statistics, which add up over items, and a row of parameters. The chain owns those
rows, and each likelihood uses the stretch of them that its `Place` gives.
"""

import math
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
from numpy.random import Generator

from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import compiled_methods, inplace
from partita.tables.roles import Role

BATCH = 128  # items whose densities are computed at once


class Columns(NamedTuple):
    """The cells that a family models, and for categories each column's number of levels."""

    values: Any
    n_levels: Ints


class Widths(NamedTuple):
    """How many statistics and parameters a cluster has, and hyperparameters all share."""

    stats: int
    params: int
    hyper: int
    cluster_cost: int  # about how many multiplications set a cluster's parameters,
    item_cost: int  # and how many give an item's density


class Place(NamedTuple):
    """Where a likelihood's statistics and parameters begin, and its hyperparameters' array."""

    stats: int
    params: int
    hyper: Floats


class Likelihood(Protocol):
    """A NamedTuple with `compiled_methods`. `stats` and `params` are one cluster's rows."""

    def observe(self, stats: Floats, i: int, sign: float) -> None:
        """Add item i to the statistics (sign 1), or take it out (-1)."""

    def log_marginal(self, stats: Floats) -> float:
        """log p(the cluster's items), up to a term for each item."""

    def draw_parameters(self, stats: Floats, params: Floats, rng: Generator) -> None:
        """Set the density to that under parameters drawn from their posterior."""

    def set_predictive(self, stats: Floats, params: Floats) -> None:
        """Set the density to the posterior predictive."""

    def load_batch(self, items: Ints) -> None:
        """Get ready to give the densities of at most `BATCH` items."""

    def add_log_density(self, params: Floats, items: Ints, out: Floats) -> None:
        """Add the log density of the observed cells of the loaded `items`."""

    def is_incomplete(self, i: int) -> bool:
        """Whether item i has missing cells that `impute` must draw."""

    def impute(self, params: Floats, i: int, rng: Generator) -> None:
        """Draw those cells from the density, given the observed ones."""

    def learn(self, stats: Floats, params: Floats, clusters: Ints, rng: Generator) -> None:
        """Update the hyperparameters, given the rows `clusters`. The parameters go stale."""

    def cut(self, i: int, j: int, items: Ints, sides: Floats) -> bool:
        """Guess which of the loaded `items` go with i (0) and which with j (1), if it has a way."""

    def is_pooled(self) -> bool:
        """Whether a hyperparameter is so tied to the partition that it should `follow` a move."""

    def follow(
        self, stats: Floats, clusters: Ints, left: Floats, right: Floats, sign: int
    ) -> float:
        """Map it to suit a split into `left` and `right` (sign 1), or their merge (-1).

        The two maps are each other's inverse. Returns the log of the Jacobian times the ratio of
        prior densities.
        """

    def turn_back(self) -> None:
        """Undo the last `follow`."""


class Family:
    """What `likelihood=` takes."""

    role: ClassVar[Role]

    def widths(self, columns: Columns) -> Widths:
        """The room that the likelihood needs."""
        raise NotImplementedError

    def bind(self, columns: Columns, place: Place) -> Likelihood:
        """A likelihood for one chain, with its hyperparameters at their starting values."""
        raise NotImplementedError


@compiled_methods
class Product(NamedTuple):
    """Two likelihoods for different columns, independent within a cluster."""

    first: Likelihood
    second: Likelihood

    def observe(self, stats: Floats, i: int, sign: float) -> None:
        self.first.observe(stats, i, sign)
        self.second.observe(stats, i, sign)

    def log_marginal(self, stats: Floats) -> float:
        return self.first.log_marginal(stats) + self.second.log_marginal(stats)

    def draw_parameters(self, stats: Floats, params: Floats, rng: Generator) -> None:
        self.first.draw_parameters(stats, params, rng)
        self.second.draw_parameters(stats, params, rng)

    def set_predictive(self, stats: Floats, params: Floats) -> None:
        self.first.set_predictive(stats, params)
        self.second.set_predictive(stats, params)

    def load_batch(self, items: Ints) -> None:
        self.first.load_batch(items)
        self.second.load_batch(items)

    def add_log_density(self, params: Floats, items: Ints, out: Floats) -> None:
        self.first.add_log_density(params, items, out)
        self.second.add_log_density(params, items, out)

    def is_incomplete(self, i: int) -> bool:
        return self.first.is_incomplete(i) or self.second.is_incomplete(i)

    def impute(self, params: Floats, i: int, rng: Generator) -> None:
        self.first.impute(params, i, rng)
        self.second.impute(params, i, rng)

    def learn(self, stats: Floats, params: Floats, clusters: Ints, rng: Generator) -> None:
        self.first.learn(stats, params, clusters, rng)
        self.second.learn(stats, params, clusters, rng)

    def cut(self, i: int, j: int, items: Ints, sides: Floats) -> bool:
        return self.first.cut(i, j, items, sides) or self.second.cut(i, j, items, sides)

    def is_pooled(self) -> bool:
        return self.first.is_pooled() or self.second.is_pooled()

    def follow(
        self, stats: Floats, clusters: Ints, left: Floats, right: Floats, sign: int
    ) -> float:
        first = self.first.follow(stats, clusters, left, right, sign)
        return first + self.second.follow(stats, clusters, left, right, sign)

    def turn_back(self) -> None:
        self.first.turn_back()
        self.second.turn_back()


class Integrated:
    """Methods for a likelihood that treats each column alone: nothing to impute or to follow."""

    def is_incomplete(self, i: int) -> bool:
        return False

    def impute(self, params: Floats, i: int, rng: Generator) -> None:
        pass

    def cut(self, i: int, j: int, items: Ints, sides: Floats) -> bool:
        return False

    def is_pooled(self) -> bool:
        return False

    def follow(
        self, stats: Floats, clusters: Ints, left: Floats, right: Floats, sign: int
    ) -> float:
        return 0.0

    def turn_back(self) -> None:
        pass


@inplace
def load_columns(data: Any, items: Ints, batch: Any) -> None:
    """Copy the items' cells to `batch`, as (column, item), so that loops over items vectorise."""
    for b in range(len(items)):
        x = data[items[b]]
        for j in range(len(x)):
            batch[j, b] = x[j]


class Scalar(NamedTuple):
    """The prior of a hyperparameter: low + 1 / (1 / span + exp(-u)), u ~ Normal(centre, spread).

    With an infinite span, that is a log-normal above `low`.
    """

    centre: float
    spread: float
    low: float = 0.0
    span: float = math.inf

    def value(self, u: float) -> float:
        """The hyperparameter at u."""
        return self.low + 1 / (1 / self.span + math.exp(-u))


def scalar_priors(hyper: Floats, *choices: tuple[float | None, Scalar]) -> Floats:
    """Set the first hyperparameters, each to its given value or else to its prior's median.

    Returns the table for `learn_scalars`, in which one that is given has no spread.
    """
    table = np.array([prior for _, prior in choices])
    for j, (given, prior) in enumerate(choices):
        hyper[j] = prior.value(prior.centre) if given is None else given
        table[j, 1] *= given is None
    return table


@inplace
def learn_scalars(likelihood: Any, stats: Floats, clusters: Ints, rng: Generator) -> None:
    """A Metropolis step for each scalar hyperparameter, with the clusters' parameters summed out.

    The likelihood has `hyper`, `priors` from `scalar_priors`, and a method `refresh` that updates
    what it derives from its hyperparameters.
    """
    hyper, priors = likelihood.hyper, likelihood.priors
    current = np.nan
    for j in range(len(priors)):
        if priors[j, 1] == 0:
            continue
        if np.isnan(current):
            current = _log_evidence(likelihood, stats, clusters)
        old = hyper[j]
        hyper[j], needed = propose_scalar(priors[j], old, rng)
        evidence = _log_evidence(likelihood, stats, clusters)
        if evidence - current > needed:
            current = evidence
        else:
            hyper[j] = old
    likelihood.refresh()


@inplace
def propose_scalar(prior: Floats, old: float, rng: Generator) -> tuple[float, float]:
    """A step of random length from `old`, and the gain in log likelihood that accepts it."""
    centre, spread, low, span = prior[0], prior[1], prior[2], prior[3]
    u = -math.log(1 / (old - low) - 1 / span)
    proposed = u + 2 * math.exp(-4 * rng.random() ** 2) * rng.standard_normal()
    prior_change = ((u - centre) ** 2 - (proposed - centre) ** 2) / (2 * spread**2)
    return low + 1 / (1 / span + math.exp(-proposed)), math.log(rng.random()) - prior_change


@inplace
def _log_evidence(likelihood: Any, stats: Floats, clusters: Ints) -> float:
    likelihood.refresh()
    total = 0.0
    for k in clusters:
        total += likelihood.log_marginal(stats[k])
    return total
