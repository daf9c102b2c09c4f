"""States for EM to start from."""

import numpy as np

from partita.evidence.classes.em import padded
from partita.evidence.classes.patterns import Patterns
from partita.runtime.arrays import Floats, Ints


def random_starts(
    data: Patterns, n_classes: int, n_starts: int, rng: np.random.Generator
) -> Floats:
    """Random profiles with equal weights. In every second start, each class leans to one row."""
    n_levels = data.first[-1]
    amounts = np.zeros((n_starts, n_levels + 1, n_classes))
    amounts[:, :-1] = rng.uniform(0.05, 1, (n_starts, n_levels, n_classes))
    leaning = np.arange(1, n_starts, 2)[:, None, None, None]
    answers = _random_answers(data, (len(leaning), n_classes), rng)
    amounts[leaning, answers, np.arange(n_classes)[:, None, None]] += 1
    amounts[:, -1] = 1
    return as_states(data, amounts)


def split_to(data: Patterns, state: Floats, n_classes: int, rng: np.random.Generator) -> Floats:
    """The same distribution with `n_classes`, then each class in turn split into unlike parts."""
    n_before = np.count_nonzero(state[-1])
    starts = []
    for k in range(n_before if n_before < n_classes else 1):
        parents = np.append(np.arange(n_before), np.full(n_classes - n_before, k))
        amounts = state[:, parents]
        amounts[-1] /= np.bincount(parents)[parents]
        if k == 0:
            starts.append(amounts)
        if n_before < n_classes:
            noise = np.where(parents == k, rng.uniform(0.1, 1, amounts.shape), 1)
            noise[-1] = 1
            starts.append((amounts + 0.01 * (parents == k)) * noise)
    return as_states(data, np.array(starts))


def neighbours(
    data: Patterns, state: Floats, counts: Floats, n_starts: int, rng: np.random.Generator
) -> Floats:
    """`state` with one doubtful mode moved, or with all the modes of one class moved to a row.

    EM alone rarely moves a mode, for each mode draws in the rows that agree with it.
    """
    counts, n_classes = counts[:-1], counts.shape[1]
    first, n_levels = data.first[:-1], np.diff(data.first)

    def largest(values: Floats) -> Floats:
        return np.repeat(np.maximum.reduceat(values, first), n_levels, axis=0)

    doubt = (largest(counts) - counts) / np.sqrt(largest(counts) + counts + 1e-9)
    doubtful = np.argsort(doubt, axis=None, kind="stable")
    doubtful = doubtful[doubt.ravel()[doubtful] > 0][:n_starts]
    answers = _random_answers(data, (n_starts,), rng).reshape(n_starts, -1)
    start, member = np.nonzero(answers >= 0)
    levels = np.append(answers[start, member], doubtful // n_classes)
    classes = np.append(start % n_classes, doubtful % n_classes)
    start = np.append(start, n_starts + np.arange(len(doubtful)))

    is_mode = state[:-1] == largest(state[:-1])
    modes = largest(is_mode * np.arange(len(counts))[:, None])[levels, classes]
    states = np.repeat(state[None], n_starts + len(doubtful), axis=0)
    states[start, levels, classes] = state[modes, classes]
    states[start, modes, classes] = state[levels, classes]
    states[:n_starts, -1] += 0.5 / n_classes  # a tiny class needs rows to settle elsewhere
    return as_states(data, states[:, :, :n_classes] + 1e-3)


def _random_answers(data: Patterns, shape: tuple[int, ...], rng: np.random.Generator) -> Ints:
    """The levels of random rows, by group and member, with -1 for none."""
    rows = rng.choice(len(data.weights), shape, p=data.weights / data.weights.sum())
    return data.levels[data.entries[rows]]


def as_states(data: Patterns, amounts: Floats) -> Floats:
    """States in proportion to `amounts[start, level, class]`, whose last level is the weights."""
    n_starts, n_rows, n_classes = amounts.shape
    totals = np.add.reduceat(amounts, data.first, axis=1)
    totals[:, -1] = amounts[:, -1].sum(axis=1, keepdims=True)
    states = np.zeros((n_starts, n_rows, padded(n_classes)))
    states[:, :, :n_classes] = amounts / np.repeat(
        totals, np.diff(data.first, append=n_rows), axis=1
    )
    return states
