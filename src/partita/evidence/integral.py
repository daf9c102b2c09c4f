"""The exact integrated likelihood of the modal model, as one integral over the error rate.

Given e, the sum over modes is a product over variables. In the angle with e = sin^2(angle) the
prior is uniform, and every choice of modes gives a hump with standard deviation
1 / (2 sqrt(total)), so panels of a known width resolve the integrand wherever it has mass.
"""

from dataclasses import dataclass

import numpy as np

from partita.evidence.counts import ModalCounts
from partita.runtime.arrays import Bools, Floats
from partita.runtime.threads import blocks, checkpoint

_NEGLIGIBLE = 70.0  # a log likelihood this far below the peak adds nothing in float64
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(16)
_CELLS_AT_A_TIME = 2**20


@dataclass(frozen=True, eq=False)
class Integral:
    """The log integrated likelihood, the posterior mean of e, and the posterior of the modes."""

    log_value: float
    epsilon: float
    mode_probabilities: Floats


def integrate(counts: ModalCounts) -> Integral:
    """Average the likelihood over modes and the error rate, by Gauss-Legendre panels."""
    top = counts.top_angle
    low, high = panels_with_mass(counts, n_deviations=4)
    if high[-1] == top:
        # Modes that put e past its bound give steep tails, down to a scale of 1 / total.
        halvings = np.arange(np.log2(2 + (top - low[-1]) * counts.total))
        edges = top - (top - low[-1]) / 2**halvings
        low, high = np.append(low[:-1], edges), np.concatenate([high[:-1], edges[1:], [top]])
    half = (high - low)[:, None] / 2
    e = np.sin(low[:, None] + half * (1 + _NODES)).ravel() ** 2
    prior = (half * _WEIGHTS).ravel() / top

    peak, sums = -np.inf, np.zeros(2 + len(counts.gap))
    for block in blocks(len(e), _CELLS_AT_A_TIME // len(counts.gap)):
        checkpoint()
        log_mean, modes = counts.sum_over_modes(e[block])
        new_peak = max(peak, log_mean.max())
        mass = prior[block] * np.exp(log_mean - new_peak)
        sums *= np.exp(peak - new_peak)
        sums += np.concatenate([[mass.sum(), mass @ e[block]], mass @ modes])
        peak = new_peak
    return Integral(float(peak + np.log(sums[0])), float(sums[1] / sums[0]), sums[2:] / sums[0])


def panels_with_mass(counts: ModalCounts, n_deviations: float) -> tuple[Floats, Floats]:
    """Intervals of angles, up to `n_deviations` wide, that hold all the likelihood's mass."""
    top = counts.top_angle
    needed = max(1, int(np.ceil(2 * top * np.sqrt(counts.total) / n_deviations)))
    if needed <= 32:
        edges = top * (np.arange(needed + 1) / needed)
        return edges[:-1], edges[1:]
    depth = int(np.log2(needed / 16))
    n_panels = -(-needed // 2**depth)
    kept = np.arange(n_panels)
    for level in range(depth + 1):
        if level:
            kept, n_panels = np.ravel([2 * kept, 2 * kept + 1], order="F"), 2 * n_panels
        low, high = top * (kept / n_panels), top * ((kept + 1) / n_panels)
        may_matter = _may_have_mass(counts, np.sin(low) ** 2, np.sin(high) ** 2)
        kept = kept[may_matter]
    return low[may_matter], high[may_matter]


def _may_have_mass(counts: ModalCounts, low: Floats, high: Floats) -> Bools:
    """Whether the likelihood can come near its peak between the error rates `low` and `high`.

    In logit e its log is a convex function plus total * log(1 - e), so it rises above its chord
    by no more than the curvature of that last term allows.
    """
    from_zero = low == 0
    low = np.where(from_zero, high, low)
    ends, position = np.unique([low, high], return_inverse=True)
    parts = blocks(len(ends), _CELLS_AT_A_TIME // len(counts.gap))
    values = np.concatenate([counts.sum_over_modes(ends[part])[0] for part in parts])
    steepest = np.clip(0.5, low, high)
    width = np.log(high / (1 - high)) - np.log(low / (1 - low))
    ceiling = values[position].max(axis=0) + counts.total * steepest * (1 - steepest) * width**2 / 8
    # Below the smallest estimate of e the likelihood only rises, so its end bounds that panel.
    return (ceiling > values.max() - _NEGLIGIBLE) | (from_zero & (counts.epsilon < high))
