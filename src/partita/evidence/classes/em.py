"""EM for all ten models, accelerated by SQUAREM (Varadhan and Roland, 2008).

    P(row) = sum over classes k of weight[k] * product over variables j of p[level of j, k]

A state is an array with a row of p for each level, and the weights as its last row. Its columns
are the classes, padded with zeros to a multiple of `WIDTH`. Expected counts have the same shape.
"""

import math
from typing import NamedTuple

import numpy as np

from partita.evidence.classes.e_step import expect
from partita.evidence.classes.fours import WIDTH, load, store
from partita.evidence.classes.patterns import Patterns
from partita.evidence.classes.structure import Structure
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import kernel, subkernel

_FLOOR = 1e-15  # of a probability: from 0, EM could never raise it again


class Runs(NamedTuple):
    """Runs of EM from several starts."""

    states: Floats
    values: Floats  # log likelihoods
    gains: Floats  # in the last two cycles
    longest: Floats  # the limit on SQUAREM's stride
    n_steps: Ints


def padded(n_classes: int) -> int:
    """The number of columns in a state."""
    return -(-n_classes // WIDTH) * WIDTH


@subkernel
def _maximise(first: Ints, model: Structure, counts: Floats, state: Floats) -> None:
    """Set `state` to the model's best for the expected counts, which are overwritten."""
    if not model.free:
        _pool_errors(first, model, counts)
    if model.equal_weights:
        for k in range(model.n_classes):
            counts[-1, k] = 1.0
    _normalise(first, model.n_classes, counts, state)


@subkernel
def _pool_errors(first: Ints, model: Structure, counts: Floats) -> None:
    """Replace counts by probabilities with a mode at the commonest level and pooled error rates."""
    n_variables, n_classes = len(first) - 1, model.n_classes
    modes = np.empty((n_variables, n_classes))
    errors, totals = np.zeros(modes.shape), np.zeros(modes.shape)
    fewest_levels = first[-1]
    for j in range(n_variables):
        fewest_levels = min(fewest_levels, first[j + 1] - first[j])
        for k in range(n_classes):
            mode, total = first[j], 0.0
            for level in range(first[j], first[j + 1]):
                total += counts[level, k]
                if counts[level, k] > counts[mode, k]:
                    mode = level
            modes[j, k] = mode
            errors[j * model.by_variable, k * model.by_class] += total - counts[mode, k]
            totals[j * model.by_variable, k * model.by_class] += total
    for j in range(n_variables):
        m = first[j + 1] - first[j]
        bound = 1 - 1 / (m if model.by_variable else fewest_levels)
        for k in range(n_classes):
            pool = (j * model.by_variable, k * model.by_class)
            e = errors[pool] / totals[pool] if errors[pool] < bound * totals[pool] else bound
            for level in range(first[j], first[j + 1]):
                counts[level, k] = 1 - e if level == modes[j, k] else e / (m - 1)


@subkernel
def _normalise(first: Ints, n_classes: int, amounts: Floats, state: Floats) -> None:
    """Set `state` in proportion to `amounts`, within each variable and over the weights."""
    size = 0.0
    for k in range(n_classes):
        size += amounts[-1, k]
    for k in range(n_classes):
        state[-1, k] = max(amounts[-1, k] / size, _FLOOR)
        for j in range(len(first) - 1):
            total = 0.0
            for level in range(first[j], first[j + 1]):
                total += amounts[level, k] + 1e-290  # a class without rows becomes uniform
            for level in range(first[j], first[j + 1]):
                state[level, k] = max((amounts[level, k] + 1e-290) / total, _FLOOR)


@subkernel
def _extrapolate(x0: Floats, x1: Floats, x2: Floats, longest: float, result: Floats) -> float:
    """Follow the path of two EM steps further, by a stride up to `longest`. Return the stride."""
    speed, bend = 0.0, 1e-300
    for level in range(len(x0)):
        for k in range(x0.shape[1]):
            speed += (x1[level, k] - x0[level, k]) ** 2
            bend += (x2[level, k] - 2 * x1[level, k] + x0[level, k]) ** 2
    stride = min(max(math.sqrt(speed / bend), 1.0), longest)
    for level in range(len(x0)):
        for k in range(x0.shape[1]):
            a, b, c = x0[level, k], x1[level, k], x2[level, k]
            result[level, k] = max(a + 2 * stride * (b - a) + stride**2 * (c - 2 * b + a), 0.1 * c)
    return stride


@subkernel
def _step(data: Patterns, model: Structure, state: Floats, counts: Floats, result: Floats) -> float:
    """One EM step from `state` to `result`. Returns the log likelihood of `state`."""
    log_likelihood = expect(data, state, counts, counts[:0])
    _maximise(data.first, model, counts, result)
    return log_likelihood


@kernel
def climb(
    data: Patterns, model: Structure, runs: Runs, chosen: Ints, n_cycles: int, tolerance: float
) -> None:
    """Improve each chosen run by cycles of three EM steps, until two gain less than `tolerance`.

    A state need not begin inside the model.
    """
    shape = runs.states.shape[1:]
    counts, x0, x1, x2 = np.zeros(shape), np.zeros(shape), np.zeros(shape), np.zeros(shape)
    jump, landed = np.zeros(shape), np.zeros(shape)
    for run in chosen:
        _copy(runs.states[run], x0)
        value = _step(data, model, x0, counts, x1)
        runs.n_steps[run] += 1
        last_gain = math.inf
        for _ in range(n_cycles):
            reached = _step(data, model, x1, counts, x2)
            stride = _extrapolate(x0, x1, x2, runs.longest[run], counts)
            _normalise(data.first, model.n_classes, counts, jump)
            _step(data, model, jump, counts, landed)  # back into the model, where values compare
            landed_value = _step(data, model, landed, counts, jump)
            if landed_value >= reached:
                x0, x1, jump, landed, reached = landed, jump, x0, x1, landed_value
                runs.longest[run] *= 4 if stride == runs.longest[run] else 1
            else:
                x0, x1, x2 = x1, x2, x0
                runs.longest[run] = max(1.0, stride / 4)
            gain, value = abs(reached - value), reached
            runs.gains[run], last_gain = gain + last_gain, gain
            runs.n_steps[run] += 3
            if runs.gains[run] < tolerance:
                break
        runs.values[run] = value
        _copy(x0, runs.states[run])


@subkernel
def _copy(source: Floats, target: Floats) -> None:
    for at in range(0, source.size, WIDTH):
        store(target, at, load(source, at))
