"""Fit a changed model, and estimate from it, for a bounded multiple of a first fit's work."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from partita.mixtures.preparation import Prepared
from partita.mixtures.priors import PartitionPrior
from partita.mixtures.sampler import Effort, Run, run_prepared
from partita.partitions.losses import as_loss
from partita.posterior.draws import Draws
from partita.posterior.problem import as_problem
from partita.posterior.search.strategy import descend, search
from partita.runtime.arrays import Floats, Ints
from partita.runtime.seeds import whole_seed

LOSSES = ("vi", "binder", "triplet")

# Work, in the units of `Chain.cost`, that is allowed however little the first fit took.
_CHAIN_WORK, _SWEEP_WORK = 5e9, 1e7
_FEWEST_DRAWS, _MOST_DRAWS = 60, 600
_DESCENT_WORK, _MOST_CLUSTERS = 2e7, 1000  # draws x items x clusters; and in a descent


class Shattered(Exception):
    """A chain had more clusters than the bound on work allows."""


@dataclass(frozen=True)
class _Watched(PartitionPrior):
    """The same prior, which stops a chain that asks for room beyond `n_clusters`."""

    prior: PartitionPrior
    n_clusters: float

    @property
    def size_discount(self) -> float:
        return self.prior.size_discount

    def log_v(self, n_items: int, most: int) -> Floats:
        if most // 2 > self.n_clusters:  # a chain keeps room for twice its clusters
            raise Shattered
        return self.prior.log_v(n_items, most)


def brief_fit(prepared: Prepared, rng: Generator, work: float = _CHAIN_WORK) -> Run:
    """Four chains on one thread, which stop once they have converged or done so much work."""
    return run_prepared(prepared, None, None, 4, rng, 1, Effort(0, 0, work))


def refit(
    prepared: Prepared,
    first: Run,
    rng: Generator,
    n_draws: int | None = None,
    n_warmup: int | None = None,
    work: float = _CHAIN_WORK,
) -> Run:
    """Run until convergence, within `work` or that of `first`. May raise `Shattered`."""
    passes = first.draws.n_clusters.mean() + 8  # over the rows in a sweep, the other moves included
    prior = _Watched(prepared.model.prior, passes * max(4, _SWEEP_WORK / first.cost))
    watched = replace(prepared, model=replace(prepared.model, prior=prior))
    effort = Effort(0, 0, max(first.cost * first.n_sweeps, work))
    return run_prepared(watched, n_draws, n_warmup, first.draws.n_chains, rng, 1, effort)


def thinned(draws: Draws) -> Draws:
    """At most 600 evenly spaced draws: several times what a brief fit's are worth."""
    return Draws(draws.labels[:: -(-draws.n_draws // _MOST_DRAWS)], n_jobs=1)


def is_crowded(draws: Draws) -> bool:
    """Whether the search, under triplet loss above all, could cost far more than the draws did."""
    n_clusters = draws.n_clusters.mean()
    return bool(n_clusters > 32 or draws.n_items * n_clusters**2 > 1e6)


def brief_estimate(draws: Draws, loss: str, known: Ints, rng: Generator) -> Ints:
    """The search's partition; or, if crowded, the better descent from `known` and from a draw."""
    if not is_crowded(draws):
        return search(as_problem(draws, as_loss(loss)), whole_seed(rng), 1).labels
    starts = (known, draws.labels[-1].astype(np.int64))
    problem = as_problem(draws, as_loss(loss), max(_MOST_CLUSTERS, np.max(starts) + 1))
    n_draws = _DESCENT_WORK / (draws.n_items * draws.n_clusters.mean())
    problem = problem.thinned(int(np.clip(n_draws, _FEWEST_DRAWS, _MOST_DRAWS)), rng)
    return min((descend(problem, start) for start in starts), key=lambda one: one.loss).labels
