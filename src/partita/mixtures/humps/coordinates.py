"""Rows as complete points, in no more dimensions than they can give a covariance for."""

import numpy as np
from numpy.random import Generator

from partita.mixtures.model import take_rows
from partita.mixtures.preparation import Prepared
from partita.runtime.arrays import Floats, Ints

_MOST_AXES = 60


def coordinates(
    prepared: Prepared, rows: Ints, labels: Ints, rng: Generator
) -> tuple[Floats, Ints]:
    """The numbers and the categories of `rows`, whose clusters are `labels`.

    Measurements are on the model's scale, and counts on that of their square roots.
    """
    numbers, categories = [np.empty((len(rows), 0))], [np.empty((len(rows), 0), np.int64)]
    data = take_rows(prepared.data, prepared.items[rows])
    for block, cells in zip(prepared.model.blocks, data, strict=True):
        values = block.scaled(cells).values
        if block.family.role == "count":
            values = np.sqrt(values + rng.random(values.shape))
        (categories if block.family.role == "category" else numbers).append(values)
    n_axes = min(_MOST_AXES, max(len(rows) // 4, 2))
    complete = _completed(np.hstack(numbers), labels, n_axes, rng)
    return _leading_axes(complete, n_axes), np.hstack(categories)


def _completed(numbers: Floats, labels: Ints, n_axes: int, rng: Generator) -> Floats:
    """Missing cells drawn by Gibbs steps, as if the clusters shared one covariance."""
    (n, d), missing, numbers = numbers.shape, np.isnan(numbers), np.nan_to_num(numbers)
    for _ in range(20 if missing.any() else 0):
        sums = np.array([np.bincount(labels, column) for column in numbers.T])
        centres = (sums / np.bincount(labels)).T[labels]
        residuals = numbers - centres
        if d > n_axes:
            residuals[missing] = rng.normal(0, residuals.std(axis=0), (n, d))[missing]
        else:
            precision = np.linalg.inv(residuals.T @ residuals / n + 1e-9 * np.eye(d))
            for j, rows in enumerate(missing.T):
                noise = rng.normal(0, np.sqrt(precision[j, j]), rows.sum())
                residuals[rows, j] += (noise - residuals[rows] @ precision[j]) / precision[j, j]
        numbers = centres + residuals
    return numbers


def _leading_axes(numbers: Floats, n_axes: int) -> Floats:
    """The first principal components, where there are more columns than that."""
    if numbers.shape[1] <= n_axes:
        return numbers
    centred = numbers - numbers.mean(axis=0)
    axes = np.linalg.svd(centred[:: 1 + len(centred) // 1000], full_matrices=False).Vh
    return centred @ axes[:n_axes].T
