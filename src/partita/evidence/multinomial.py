"""The unconstrained multinomial, with a Dirichlet(1/2, ..., 1/2) prior for each variable."""

import math

import numpy as np
from scipy.special import gammaln

from partita.runtime.arrays import Floats, Ints


def log_likelihood(counts: Floats, n_levels: Ints) -> float:
    """The maximised log likelihood of variables whose counts lie end to end."""
    sizes = np.repeat(_sizes(counts, n_levels), n_levels)
    counts, sizes = counts[counts > 1e-200], sizes[counts > 1e-200]
    return -float(counts @ np.log1p((sizes - counts) / counts))


def log_evidence(counts: Floats, n_levels: Ints) -> float:
    """The log integrated likelihood, with the terms n log n cancelled before they are rounded."""
    levels = _log_rising(counts, np.full(len(counts), 0.5)).sum()
    variables = _log_rising(_sizes(counts, n_levels), n_levels / 2).sum()
    return log_likelihood(counts, n_levels) + float(levels - variables)


def _sizes(counts: Floats, n_levels: Ints) -> Floats:
    return np.add.reduceat(counts, np.cumsum(n_levels) - n_levels)


def _log_rising(n: Floats, a: Floats) -> Floats:
    """log(Gamma(a + n) / Gamma(a)) - (n log n - n), by Stirling's series where n is large."""
    n = np.maximum(n, 1e-200)
    direct = gammaln(a + n) - n * np.log(n) + n
    series = (n + a - 0.5) * np.log1p(a / n) + (a - 0.5) * np.log(n) - a
    series += math.log(2 * math.pi) / 2 + 1 / (12 * (n + a))
    return np.where(n < 1e4, direct, series) - gammaln(a)
