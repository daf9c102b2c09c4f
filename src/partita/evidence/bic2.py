"""BIC2: the mean over all choices of modes of the maximised likelihood, with its penalty.

A term depends on the modes through the number of mismatches that they add, and the law of that
number is a convolution over variables. It spans thousands of orders of magnitude, so it is taken
in windows. Each is convolved under the modes' posterior at an error rate that suits the window,
where it is an ordinary probability distribution whose tails can be pruned.
"""

import numpy as np

from partita.evidence.counts import ModalCounts
from partita.evidence.integral import panels_with_mass
from partita.runtime.arrays import Floats
from partita.runtime.threads import checkpoint

_PRECISION = 45.0  # terms are dropped where they are this many nats too small to matter


def bic2(counts: ModalCounts, n_rows: int) -> float:
    """Terms have the penalty log(n) / 2, and twice that where e sits on its bound."""
    total, m = int(counts.total), counts.fewest_levels
    saturated = -(-total * (m - 1) // m)  # the fewest mismatches that put e on its bound
    penalty = np.log(n_rows) / 2
    terms = []
    low, high = panels_with_mass(counts, n_deviations=20)
    for start, stop in zip(low, high, strict=True):
        first, last = (
            saturated if angle == counts.top_angle else int(np.ceil(total * np.sin(angle) ** 2))
            for angle in (start, stop)
        )
        if window := range(max(first, int(counts.mismatches)), min(last, saturated)):
            terms.append(_window_sum(counts, window, np.sin((start + stop) / 2) ** 2) - penalty)
    if high[-1] == counts.top_angle:
        terms.append(_saturated_sum(counts, saturated) - 2 * penalty)
    return float(np.logaddexp.reduce(terms))


def _window_sum(counts: ModalCounts, window: range, e: float) -> float:
    """The log of the share of the mean from modes whose mismatches lie in `window`."""

    def gain(mismatches: Floats) -> Floats:
        added = mismatches - counts.mismatches
        best = counts.log_likelihood(mismatches / counts.total, added)
        return best - counts.log_likelihood(e, added)

    largest_gain = gain(np.array([window[0], window[-1]], float)).max()
    log_mean, mismatches, chances = _mismatches(counts, e, window.stop, largest_gain + _PRECISION)
    inside = (mismatches >= window.start) & (chances > 0)
    if not inside.any():
        return -np.inf
    return log_mean + float(np.log(chances[inside] @ np.exp(gain(mismatches[inside]))))


def _saturated_sum(counts: ModalCounts, saturated: int) -> float:
    """The log of the share of the mean from modes that put e on its bound."""
    log_mean, _, chances = _mismatches(counts, counts.bound, saturated, _PRECISION)
    rest = 1 - chances.sum()
    return log_mean + np.log(rest) if rest > 0 else -np.inf


def _mismatches(
    counts: ModalCounts, e: float, stop: int, depth: float
) -> tuple[float, Floats, Floats]:
    """The log likelihood at `e`, and the posterior law there of mismatches below `stop`."""
    (log_mean,), (modes,) = counts.sum_over_modes(np.array([e]))
    smallest = np.exp(-depth)
    modes = np.where(modes > smallest, modes, 0)
    uncertain = np.flatnonzero(np.add.reduceat(modes * counts.gap, counts.first))
    step = _lattice_step(counts, len(uncertain))
    room = -(-(stop - int(counts.mismatches)) // step)
    gaps, chances = counts.by_variable(counts.gap / step), counts.by_variable(modes)
    offset = 0
    law: Floats = np.ones(int(room > 0))
    for j in sorted(uncertain, key=lambda j: gaps[j] @ chances[j]):  # narrow first: less work
        checkpoint()
        law = _convolve(law, gaps[j], chances[j], room - offset)
        matters = law > smallest
        if not matters.any():
            return log_mean, np.empty(0), np.empty(0)
        head, tail = int(matters.argmax()), int(matters[::-1].argmax())
        offset, law = offset + head, law[head : len(law) - tail]
    return log_mean, counts.mismatches + step * (offset + np.arange(len(law))), law


def _convolve(law: Floats, gaps: Floats, chances: Floats, room: int) -> Floats:
    """The first `room` entries of `law` with a gap added. Fractions are split, keeping the mean."""
    shifts: dict[int, float] = {}
    for gap, chance in zip(gaps.tolist(), chances.tolist(), strict=True):
        whole, fraction = divmod(gap, 1)
        for shift, share in ((int(whole), 1 - fraction), (int(whole) + 1, fraction)):
            if shift < room and chance * share > 0:
                shifts[shift] = shifts.get(shift, 0) + chance * share
    result = np.zeros(max(0, min(len(law) + max(shifts, default=0), room)))
    for shift, chance in shifts.items():
        part = result[shift : shift + len(law)]
        part += chance * law[: len(part)]
    return result


def _lattice_step(counts: ModalCounts, n_uncertain: int) -> int:
    """1, unless there are so many cells that a coarser lattice errs by under 1e-15 of each."""
    if n_uncertain < 100:
        return 1
    allowed = 1e-15 * counts.total
    return max(
        1, int(min(allowed * counts.total**0.5, (allowed * counts.total / n_uncertain) ** 0.5))
    )
