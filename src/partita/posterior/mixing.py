"""Rank-normalised split R-hat and bulk effective sample size (Vehtari and others 2021).

These are ArviZ's figures. Importing its code would take a third of a short command's time.
"""

import functools
from statistics import NormalDist

import numpy as np

from partita.runtime.arrays import Floats


def rhat_and_ess(trace: Floats) -> tuple[float, float]:
    """Of one trace, shaped (chain, draw). Both are NaN if it is too short or has a NaN."""
    half = trace.shape[1] // 2
    if half < 4 or np.isnan(trace).any():
        return np.nan, np.nan
    halves = np.concatenate([trace[:, :half], trace[:, -half:]])
    if (halves == halves[0, 0]).all():
        return 1.0, float(trace.size)
    if (halves == halves[:, :1]).all():
        return np.inf, float(len(trace))
    bulk, tails = _normal_scores(halves), _normal_scores(np.abs(halves - np.median(halves)))
    with np.errstate(invalid="ignore", divide="ignore"):  # the tails may be constant
        ratios = [_pooled_variance(z) / _within_variance(z) for z in (bulk, tails)]
    return float(np.sqrt(np.nanmax(ratios))), _effective_size(bulk)


def _normal_scores(values: Floats) -> Floats:
    """The normal quantiles of the ranks, with ties at their mean rank."""
    _, places, ties = np.unique(values, return_inverse=True, return_counts=True)
    return _scores_by_half_rank(values.size)[2 * ties.cumsum() - ties - 1][places]


@functools.lru_cache(maxsize=8)
def _scores_by_half_rank(n: int) -> Floats:
    """Blom's scores of the ranks 1, 1.5, ..., n."""
    shares = (np.arange(2, n + 2) / 2 - 3 / 8) / (n + 1 / 4)
    lower = np.array(list(map(NormalDist().inv_cdf, shares.tolist())))
    return np.concatenate([lower, -lower[-2::-1]])


def _within_variance(chains: Floats) -> float:
    return chains.var(axis=1, ddof=1).mean()


def _pooled_variance(chains: Floats) -> float:
    return chains.var(axis=1).mean() + chains.mean(axis=1).var(ddof=1)


def _effective_size(chains: Floats) -> float:
    """Autocorrelations are summed in pairs while those are positive, and made to fall (Geyer)."""
    n = chains.shape[1]
    spectrum = np.fft.rfft(chains - chains.mean(axis=1, keepdims=True), 2 * n)
    autocovariance = np.fft.irfft((np.abs(spectrum) ** 2).mean(axis=0))[:n] / n
    rho = 1 - (_within_variance(chains) - autocovariance) / _pooled_variance(chains)
    rho[0] = 1
    pairs = rho[: (n - 3) // 2 * 2].reshape(-1, 2).sum(axis=1)
    n_pairs = np.argmax(np.append(pairs, 0) <= 0)
    time = 2 * np.minimum.accumulate(pairs[:n_pairs]).sum() - 1 + max(rho[2 * n_pairs], 0)
    return float(chains.size / max(time, 1 / np.log10(chains.size)))
