"""Whether the chains agree, judged on numbers that do not depend on how clusters are labelled."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from partita.partitions.distance import distances
from partita.partitions.losses import VI
from partita.posterior.draws import Draws, as_draws
from partita.posterior.mixing import rhat_and_ess
from partita.posterior.problem import as_problem
from partita.posterior.search.strategy import descend
from partita.runtime.arrays import Floats, Ints

MAX_RHAT = 1.05
MIN_ESS = 100


@dataclass(frozen=True)
class Diagnostics:
    """R-hat and effective sample size for each trace. Both are NaN for chains under 8 draws."""

    rhat: dict[str, float]
    ess: dict[str, float]

    @property
    def max_rhat(self) -> float:
        """The worst R-hat."""
        return float(np.max(list(self.rhat.values())))

    @property
    def min_ess(self) -> float:
        """The smallest effective sample size."""
        return float(np.min(list(self.ess.values())))

    @property
    def converged(self) -> bool:
        """Whether every R-hat is at most 1.05 and every effective sample size at least 100."""
        return self.max_rhat <= MAX_RHAT and self.min_ess >= MIN_ESS

    def __repr__(self) -> str:
        rows = [f"  {name:<22}{self.rhat[name]:>7.3f}{self.ess[name]:>9.0f}" for name in self.rhat]
        title = f"Diagnostics(converged={self.converged})"
        return "\n".join([title, f"  {'trace':<22}{'R-hat':>7}{'ESS':>9}", *rows])


def diagnose(draws: Any, n_jobs: int | None = -1) -> Diagnostics:
    """Rank-normalised split R-hat and bulk effective sample size (Vehtari and others 2021).

    The traces are the number of clusters, the entropy of their shares, the VI distances to an
    estimate and to one draw, and any that the sampler gave. The distance to a draw shows up chains
    that sit at different partitions, even where those have the same cluster sizes.

    A single chain is compared with itself, half against half. A trace that never changes has
    R-hat 1 and counts every draw. Longer chains are cut to the last draws of the shortest one's
    length. Unequal weights lower the effective sample size by Kish's factor.

    >>> import numpy as np, partita
    >>> stuck = np.repeat([[[0, 0, 1, 1]], [[0, 1, 0, 1]]], 500, axis=1)
    >>> partita.diagnose(stuck).converged
    False
    """
    draws = as_draws(draws, n_jobs)
    length = min(draws.chain_lengths)
    rows = np.cumsum(draws.chain_lengths)[:, None] - length + np.arange(length)
    kish = 1 / (draws.n_draws * (draws.weights**2).sum())
    found = {name: rhat_and_ess(trace[rows]) for name, trace in _traces(draws, n_jobs).items()}
    return Diagnostics(
        rhat={name: rhat for name, (rhat, _) in found.items()},
        ess={name: round(float(ess * kish), 6) for name, (_, ess) in found.items()},
    )


def _traces(draws: Draws, n_jobs: int | None) -> dict[str, Floats]:
    problem = as_problem(draws, VI())
    one_draw = draws.labels[draws.chain_lengths[0] // 2].astype(np.int64)
    estimate = descend(problem.thinned(32, np.random.default_rng(0)), one_draw).labels

    def distance_to(labels: Ints) -> Floats:
        return distances(draws.labels, labels, problem.formula, n_jobs).round(12)

    return {
        "n_clusters": draws.n_clusters.astype(np.float64),
        "entropy": distance_to(np.zeros_like(one_draw)) * np.log(2),
        "distance_to_estimate": distance_to(estimate),
        "distance_to_draw": distance_to(one_draw),
        **draws.traces,
    }
