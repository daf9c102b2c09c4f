"""The E step: class memberships, expected counts and the log likelihood of a state (see `em`)."""

import math

import numpy as np

from partita.evidence.classes.fours import WIDTH, load, plus, repeated, store, summed, times
from partita.evidence.classes.patterns import Patterns
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import kernel, subkernel

_UNDERFLOW = 1e-200  # a row less probable than this is worked out in logarithms


@kernel
def expect(data: Patterns, state: Floats, counts: Floats, rows: Floats) -> float:
    """Fill `counts` with expected counts, and return the log likelihood.

    Unless `rows` is empty, it receives each pattern's memberships, and then its log likelihood.
    """
    entries, weights = data.entries, data.weights
    n_groups, width = entries.shape[1], state.shape[1]
    table = _entry_probabilities(data.levels, state)
    log_table, has_logs = np.empty(table.shape), False
    entry_counts, joint = np.zeros(table.shape), np.empty(width)
    last = state.size - width
    log_likelihood, product = 0.0, 1.0
    for i in range(len(entries)):
        sums = repeated(0.0)
        for k in range(0, width, WIDTH):
            lanes = load(state, last + k)
            for g in range(n_groups):
                lanes = times(lanes, load(table, np.int64(entries[i, g]) * width + k))
            store(joint, k, lanes)
            sums = plus(sums, lanes)
        total, log_scale = summed(sums), 0.0
        if total < _UNDERFLOW:
            if not has_logs:
                has_logs = _take_logs(table, log_table)
            total, log_scale = _joint_from_logs(entries, i, log_table, state, joint)
            log_likelihood += weights[i] * log_scale

        # A logarithm costs more than the rest of the row, so rows of weight 1 share one.
        if weights[i] == 1:
            product *= total
            if product < 1e-100:
                log_likelihood, product = log_likelihood + math.log(product), 1.0
        else:
            log_likelihood += weights[i] * math.log(total)

        scale = repeated(weights[i] / total)
        for k in range(0, width, WIDTH):
            share = times(load(joint, k), scale)
            store(counts, last + k, plus(load(counts, last + k), share) if i else share)
            for g in range(n_groups):
                at = np.int64(entries[i, g]) * width + k
                store(entry_counts, at, plus(load(entry_counts, at), share))
        if len(rows):
            for k in range(width):
                rows[i, k] = joint[k] / total
            rows[i, width] = math.log(total) + log_scale
    _level_counts(data.levels, entry_counts, counts)
    return log_likelihood + math.log(product)


@subkernel
def _entry_probabilities(levels: Ints, state: Floats) -> Floats:
    width = state.shape[1]
    table = np.empty((len(levels), width))
    for entry in range(len(levels)):
        for k in range(0, width, WIDTH):
            lanes = repeated(1.0)
            for member in range(levels.shape[1]):
                if levels[entry, member] >= 0:
                    lanes = times(lanes, load(state, levels[entry, member] * width + k))
            store(table, entry * width + k, lanes)
    return table


@subkernel
def _level_counts(levels: Ints, entry_counts: Floats, counts: Floats) -> None:
    width = counts.shape[1]
    for at in range(0, counts.size - width, WIDTH):
        store(counts, at, repeated(0.0))
    for entry in range(len(levels)):
        for k in range(0, width, WIDTH):
            lanes = load(entry_counts, entry * width + k)
            for member in range(levels.shape[1]):
                if levels[entry, member] >= 0:
                    at = levels[entry, member] * width + k
                    store(counts, at, plus(load(counts, at), lanes))


@subkernel
def _take_logs(table: Floats, log_table: Floats) -> bool:
    for entry in range(len(table)):
        for k in range(table.shape[1]):
            log_table[entry, k] = math.log(table[entry, k])
    return True


@subkernel
def _joint_from_logs(
    entries: Ints, i: int, log_table: Floats, state: Floats, joint: Floats
) -> tuple[float, float]:
    """Fill `joint` up to a factor. Return its sum and the log of that factor."""
    width, peak, total = len(joint), -math.inf, 0.0
    for k in range(0, width, WIDTH):
        lanes = repeated(0.0)
        for g in range(entries.shape[1]):
            lanes = plus(lanes, load(log_table, np.int64(entries[i, g]) * width + k))
        store(joint, k, lanes)
    for k in range(width):
        if state[-1, k] > 0 and joint[k] > peak:
            peak = joint[k]
    for k in range(width):
        joint[k] = state[-1, k] * math.exp(joint[k] - peak) if state[-1, k] > 0 else 0.0
        total += joint[k]
    return total, peak
