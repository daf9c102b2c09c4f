"""Monte Carlo estimates of the modal model's integrated likelihood: checks on the exact value."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice

import numpy as np
from scipy.special import betainc, betaincinv, logsumexp

from partita.evidence.counts import ModalCounts
from partita.runtime.arrays import Floats, Ints
from partita.runtime.threads import blocks, checkpoint

_N_CHAINS, _N_WARMUP = 50, 200


@dataclass(frozen=True)
class Estimate:
    """An estimate of the log integrated likelihood, with its delta-method standard error."""

    value: float
    standard_error: float

    def __repr__(self) -> str:
        return f"Estimate({self.value:.4f} +- {self.standard_error:.2g})"


def importance_sampling(
    counts: ModalCounts, n_draws: int, uniform: bool, rng: np.random.Generator
) -> Estimate:
    """The mean of p(data, modes) / proposal(modes) over modes drawn from the proposal."""
    proposal = None if uniform else _Mixture(counts, rng)
    chances = (
        proposal.chances if proposal else np.repeat(1 / counts.n_levels, counts.n_levels)[None]
    )
    log_weights = []
    for block in blocks(n_draws, 2**20 // len(counts.gap)):
        checkpoint()
        component = rng.integers(len(chances), size=block.stop - block.start)
        modes = _draw_modes(counts, chances[component], rng)
        log_density = proposal.log_density(modes) if proposal else -counts.log_n_modes
        log_weights.append(_log_joint(counts, modes) - log_density)
    return Estimate(*_log_mean(np.concatenate(log_weights)[None]))


def harmonic_mean(
    counts: ModalCounts, n_draws: int, stabilised: bool, rng: np.random.Generator
) -> Estimate:
    """One over the posterior mean of 1 / likelihood, or of g(modes) / p(data, modes)."""
    g = _Mixture(counts, rng) if stabilised else None
    log_terms = []
    for modes, e in islice(_gibbs(counts, rng), -(-n_draws // _N_CHAINS)):
        if g:
            log_terms.append(g.log_density(modes) - _log_joint(counts, modes))
        else:
            added, log_spread = _departure(counts, modes)
            log_terms.append(-counts.log_likelihood(e, added) - log_spread)
    log_reciprocal, error = _log_mean(np.array(log_terms))
    return Estimate(-log_reciprocal, error)


class _Mixture:
    """The posterior of the modes given e, averaged over a draw of e from each of many chains."""

    def __init__(self, counts: ModalCounts, rng: np.random.Generator) -> None:
        self.counts = counts
        _, self.e = next(_gibbs(counts, rng))
        self.log_means, self.chances = counts.sum_over_modes(self.e)

    def log_density(self, modes: Ints) -> Floats:
        added, log_spread = _departure(self.counts, modes)
        given_e = self.counts.log_likelihood(self.e, added[:, None]) - self.log_means
        return logsumexp(given_e, axis=1, b=1 / _N_CHAINS) + log_spread - self.counts.log_n_modes


def _gibbs(counts: ModalCounts, rng: np.random.Generator) -> Iterator[tuple[Ints, Floats]]:
    """The modes and the error rate of each chain, after each sweep that follows the warm-up."""
    e = _draw_error_rates(counts, np.full(_N_CHAINS, counts.mismatches), rng)
    for sweep in count(-_N_WARMUP):
        checkpoint()
        modes = _draw_modes(counts, counts.sum_over_modes(e)[1], rng)
        e = _draw_error_rates(counts, counts.mismatches + _departure(counts, modes)[0], rng)
        if sweep >= 0:
            yield modes, e


def _draw_modes(counts: ModalCounts, chances: Floats, rng: np.random.Generator) -> Ints:
    """For each row of `chances`, the position among all levels of each variable's mode."""
    running = np.cumsum(chances, axis=1)  # passes from j to j + 1 within variable j
    targets = np.arange(len(counts.first)) + rng.random((len(chances), len(counts.first)))
    passed = running < np.repeat(targets, counts.n_levels, axis=1)
    within = np.add.reduceat(passed, counts.first, axis=1, dtype=int)
    return counts.first + np.minimum(within, counts.n_levels - 1)


def _draw_error_rates(counts: ModalCounts, mismatches: Floats, rng: np.random.Generator) -> Floats:
    """Draws from the Beta posterior, cut at the bound."""
    a, b, bound = mismatches + 0.5, counts.total - mismatches + 0.5, counts.bound
    mass = betainc(a, b, bound)
    e = betaincinv(a, b, mass * (1 - rng.random(len(a))))
    # Where the mass underflows, reject from the tangent to the log density at the bound.
    pending = np.flatnonzero(mass < 1e-200)
    while len(pending):
        rises, falls = a[pending] - 1, np.maximum(b[pending] - 1, 0)
        slope = rises / bound - falls / (1 - bound)
        below = np.minimum(rng.exponential(1 / slope), bound * (1 - 1e-16))
        e[pending] = bound - below
        log_ratio = rises * np.log1p(-below / bound) + slope * below
        log_ratio += (b[pending] - 1) * np.log1p(below / (1 - bound))
        pending = pending[-rng.exponential(size=len(pending)) > log_ratio]
    return np.clip(e, 1e-300, bound)


def _departure(counts: ModalCounts, modes: Ints) -> tuple[Floats, Floats]:
    """The mismatches that `modes` add, and the log of their factors 1 / (m - 1)."""
    return counts.gap[modes].sum(axis=1), -(counts.gap * counts.log_others)[modes].sum(axis=1)


def _log_joint(counts: ModalCounts, modes: Ints) -> Floats:
    from partita.evidence.error_rate import log_error_integrals  # only the checks need Numba

    added, log_spread = _departure(counts, modes)
    integrals = log_error_integrals(counts.mismatches + added, counts.total, counts.bound)
    return integrals + counts.log_spread + log_spread - counts.log_n_modes


def _log_mean(log_terms: Floats) -> tuple[float, float]:
    """The log of the mean and its standard error, for terms in independent columns."""
    peak = log_terms.max()
    means = np.exp(log_terms - peak).mean(axis=0)
    error = means.std(ddof=1) / np.sqrt(len(means)) / means.mean()
    return float(peak + np.log(means.mean())), float(error)
