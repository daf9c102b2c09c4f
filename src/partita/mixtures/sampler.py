"""Run several chains until they agree."""

import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from partita.mixtures.blocks import Families
from partita.mixtures.chain import Chain, Record, warmed_up
from partita.mixtures.preparation import Prepared, prepare
from partita.mixtures.priors import PartitionPrior
from partita.posterior.diagnostics import Diagnostics, diagnose
from partita.posterior.draws import Draws
from partita.posterior.sources import RawDraws
from partita.runtime import progress
from partita.runtime.arrays import Floats, Ints
from partita.runtime.errors import ConvergenceWarning, check_count
from partita.runtime.memory import check_fits
from partita.runtime.seeds import Seed, generator
from partita.runtime.threads import n_threads, run_jobs

_SEEDS = (1, 4, 10, 20)  # the numbers of clusters that chains start from
_FEWEST_KEPT, _MOST_KEPT = 150, 1200  # draws per chain
_MOST_LABELS = 2e8  # kept in all, unless that is too few draws
_FAR_APART = 1.5  # chains with such an R-hat are stuck, and seldom agree in a few more doublings
_SNAPSHOTS = 25  # per chain
_TRIFLE, _COMFORT, _BUDGET = 2e8, 5e9, 1e11  # the usual `Effort`


class Effort(NamedTuple):
    """Work per chain, in the units of `Chain.cost`."""

    trifle: float  # is spent without asking
    comfort: float  # is spent to do better than converge
    budget: float  # is the most


class Snapshot(NamedTuple):
    """One draw's clusters and hyperparameters: all that its predictive density needs."""

    labels: Ints  # rows of `stats`
    stats: Floats
    hyper: Floats


@dataclass(frozen=True, eq=False)
class Run:
    """The outcome of sampling. `diagnostics` is None if the user set its length."""

    prepared: Prepared
    draws: Draws
    snapshots: list[Snapshot]
    n_sweeps: int  # per chain, warm-up included
    cost: float  # of a sweep, at the end
    diagnostics: Diagnostics | None

    def diagnosed(self, n_jobs: int | None) -> Diagnostics:
        """The diagnostics that ended the run, or else new ones."""
        return self.diagnostics or diagnose(self.draws, n_jobs)


def sample(
    table: Any,
    likelihood: Families = None,
    prior: PartitionPrior | None = None,
    n_draws: int | None = None,
    n_warmup: int | None = None,
    n_chains: int = 4,
    random_state: Seed = None,
    n_jobs: int | None = -1,
) -> Draws:
    """Draw partitions of a table's rows from the posterior of a mixture model.

    Parameters
    ----------
    table
        A DataFrame or an array. Cells may be missing. Rows with nothing to cluster on are left
        out, and the result's `items` names those that are not.
    likelihood
        One family, or a dict from a column or a tuple of columns to a family. Other columns get
        the default for their role: `Gaussian` for measurements and `Categorical` for categories.
    prior
        `MixtureOfFiniteMixtures` (the default), `DirichletProcess` or `PitmanYor`.
    n_draws
        The sweeps kept from each chain. By default, chains run until they have converged, within
        a bound on work, and are thinned; a `ConvergenceWarning` says if they have not.
    n_warmup
        The sweeps made before those, and thrown away. By default, a quarter of the run.
    n_chains
        Chains start from 1, 4, 10 and 20 clusters in turn.
    random_state
        A seed gives the same draws for any `n_jobs`.
    n_jobs
        Threads; -1 uses every core.

    Examples
    --------
    >>> import numpy as np, partita
    >>> x = np.random.default_rng(0).normal(size=(100, 2)) + np.repeat([[0], [8]], 50, axis=0)
    >>> partita.estimate(partita.sample(x, random_state=0)).sizes.tolist()
    [50, 50]
    """
    rng = generator(random_state)
    run = run_chains(table, likelihood, prior, n_draws, n_warmup, n_chains, rng, n_jobs)
    if run.diagnostics is not None:
        warn_unless_converged(run.diagnostics, run.n_sweeps)
    return run.draws


def warn_unless_converged(diagnostics: Diagnostics, n_sweeps: int) -> None:
    """Tell the caller of a public function that the chains have not converged."""
    if not diagnostics.converged:
        warnings.warn(
            f"The chains have not converged after {n_sweeps:,} sweeps each: R-hat is "
            f"{diagnostics.max_rhat:.2f} (at most 1.05 is needed) and the effective sample size "
            f"{diagnostics.min_ess:.0f} (at least 100). Set n_draws={max(4 * n_sweeps, 1000)} or "
            "more, or cluster on fewer columns.",
            ConvergenceWarning,
            stacklevel=3,
        )


def run_chains(
    table: Any,
    likelihood: Families,
    prior: PartitionPrior | None,
    n_draws: int | None,
    n_warmup: int | None,
    n_chains: int,
    rng: Generator,
    n_jobs: int | None,
) -> Run:
    """See `sample`."""
    n_chains = check_count("n_chains", n_chains)
    n_draws = None if n_draws is None else check_count("n_draws", n_draws)
    n_warmup = None if n_warmup is None else check_count("n_warmup", n_warmup, minimum=0)
    n_threads(n_jobs)
    with progress.task("Preparing the table"):
        prepared = prepare(table, likelihood, prior, n_jobs)
    effort = Effort(_TRIFLE, _COMFORT, _BUDGET)
    return run_prepared(prepared, n_draws, n_warmup, n_chains, rng, n_jobs, effort)


def run_prepared(
    prepared: Prepared,
    n_draws: int | None,
    n_warmup: int | None,
    n_chains: int,
    rng: Generator,
    n_jobs: int | None,
    effort: Effort,
) -> Run:
    """Sample from a prepared model. `effort` bounds a run whose length is not given."""
    check_fits(
        f"Keeping {n_chains} x {n_draws or _FEWEST_KEPT:,} draws of {len(prepared.rows):,} rows",
        4 * n_chains * (n_draws or _FEWEST_KEPT) * len(prepared.rows),
        "Ask for fewer draws or chains, or cluster a sample of the rows.",
    )
    chains = _Chains(prepared, n_chains, n_jobs)
    if n_warmup is None:
        n_warmup = _FEWEST_KEPT // 3 if n_draws is None else max(n_draws // 3, 100)
    chains.start(n_warmup, rng)
    if n_draws is not None:
        chains.extend(slice(0), n_draws, 1)
        return Run(prepared, chains.draws(), chains.snapshots, chains.n_sweeps, chains.cost, None)
    draws, diagnostics = _until_converged(chains, effort)
    return Run(prepared, draws, chains.snapshots, chains.n_sweeps, chains.cost, diagnostics)


def _until_converged(chains: "_Chains", effort: Effort) -> tuple[Draws, Diagnostics]:
    """Double the run until it is long enough. Its first quarter always counts as warm-up."""
    n_kept, thin = _FEWEST_KEPT, 1
    most_kept = min(_MOST_KEPT, _MOST_LABELS / (chains.n_chains * len(chains.prepared.rows)))
    chains.extend(slice(0), n_kept, thin)
    while True:
        work = chains.cost * chains.n_sweeps
        if work > effort.trifle or thin > 1:
            draws = chains.draws()
            found = diagnose(draws, chains.n_jobs)
            ample = found.max_rhat <= 1.01 and found.min_ess >= 400
            budget = effort.budget / (4 if found.max_rhat > _FAR_APART else 1)
            spent = 2 * work > budget and n_kept * thin > _FEWEST_KEPT
            if ample or spent or (found.converged and 2 * work > effort.comfort):
                return draws, found
        if 2 * n_kept <= most_kept:
            chains.extend(slice(n_kept // 3, None), 4 * n_kept // 3, thin)
            n_kept *= 2
        else:
            thin *= 2
            chains.extend(slice(n_kept // 3 + 1, None, 2), 2 * n_kept // 3, thin)


class _Chains:
    """Chains that advance together, with the draws kept so far."""

    def __init__(self, prepared: Prepared, n_chains: int, n_jobs: int | None) -> None:
        self.prepared, self.n_chains, self.n_jobs = prepared, n_chains, n_jobs
        self.chains: list[Chain] = []
        self.records: list[Record] = []
        self.snapshots: list[Snapshot] = []
        self.n_sweeps = 0

    @property
    def cost(self) -> float:
        return float(np.mean([chain.cost for chain in self.chains]))

    def start(self, n_warmup: int, rng: Generator) -> None:
        model, data = self.prepared.model, self.prepared.data

        def warm(job: tuple[int, Generator]) -> Chain:
            chain = warmed_up(model, data, _SEEDS[job[0] % len(_SEEDS)], n_warmup, job[1])
            advance(1)
            return chain

        with progress.task("Warming up", self.n_chains) as advance:
            self.chains = run_jobs(warm, enumerate(rng.spawn(self.n_chains)), self.n_jobs)
        empty = Record(np.empty((0, len(data[0].values)), np.uint8), np.empty(0))
        self.records, self.n_sweeps = [empty] * self.n_chains, n_warmup

    def extend(self, keep: slice, n_new: int, thin: int) -> None:
        """Keep some of each chain's draws, and add `n_new`. Snapshots are of the new ones."""
        pieces = np.diff(np.linspace(0, n_new, min(n_new, _SNAPSHOTS) + 1).astype(int))

        def run(c: int) -> list[Snapshot]:
            labels, log_posterior = self.records[c]
            parts, snapshots = [Record(labels[keep], log_posterior[keep])], []
            for size in pieces:
                labels, log_posterior = self.chains[c].run(int(size), thin)
                parts.append(Record(labels.astype(np.min_scalar_type(labels.max())), log_posterior))
                stats = self.chains[c].state.stats[: labels[-1].max() + 1]
                snapshots.append(
                    Snapshot(parts[-1].labels[-1].copy(), stats.copy(), self.chains[c].hyper.copy())
                )
                advance(size)
            self.records[c] = Record(*map(np.concatenate, zip(*parts, strict=True)))
            return snapshots

        self.n_sweeps += n_new * thin
        with progress.task(
            f"Sampling to {self.n_sweeps:,} sweeps", self.n_chains * n_new
        ) as advance:
            found = run_jobs(run, range(self.n_chains), self.n_jobs)
        self.snapshots = [snapshot for snapshots in found for snapshot in snapshots]

    def draws(self) -> Draws:
        prepared = self.prepared
        labels, log_posterior = map(np.concatenate, zip(*self.records, strict=True))
        if labels.shape[1] < len(prepared.items):
            labels = labels[:, prepared.items]
        raw = RawDraws(labels, (len(labels) // self.n_chains,) * self.n_chains, prepared.names)
        # Where the chains all stay at one partition, rounding errors must not tell them apart.
        return Draws(raw, traces={"log_posterior": log_posterior.round(5)}, n_jobs=self.n_jobs)
