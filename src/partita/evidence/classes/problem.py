"""A user's table, checked and merged once for all the models that are fitted to it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from partita.evidence.classes.patterns import Patterns, merge_rows
from partita.runtime.arrays import Floats, Ints
from partita.runtime.errors import InputError, check_count
from partita.tables.items import Coding, as_item_table, as_items

MAX_CLASSES = 200
_MAX_PROBABILITIES = 10**8  # in all starts together


@dataclass(frozen=True, eq=False)
class Problem:
    """The merged rows, with the way back to the table's own."""

    coding: Coding
    data: Patterns
    pattern_of_row: Ints

    def check_size(self, n_classes: Any, n_init: Any) -> int:
        """Return `n_classes` if that many can be fitted from `n_init` starts."""
        n_classes, n_init = check_count("n_classes", n_classes), check_count("n_init", n_init)
        if n_classes > MAX_CLASSES:
            raise InputError(f"There can be at most {MAX_CLASSES} classes, not {n_classes}.")
        n_levels = int(self.data.first[-1])
        if n_init * (n_classes + 3) * n_levels > _MAX_PROBABILITIES:
            raise InputError(
                f"{n_init} starts of {n_classes} classes on {n_levels} levels need too much "
                "memory. Use fewer starts, or leave out columns with many levels."
            )
        return n_classes


def as_problem(table: Any, sample_weight: Any, n_bins: int) -> Problem:
    """Code and merge the rows. One with no cell at all gets the weight 0."""
    table = as_item_table(table)
    weights = _row_weights(sample_weight, table.n_rows)
    items = as_items(table, n_bins, weights)
    weights = weights * (items.codes.max(axis=0) >= 0)
    if not weights.any():
        raise InputError("Every row with a positive weight is empty. Check the weights.")
    return Problem(items.coding, *merge_rows(items.codes, items.coding.n_levels, weights))


def _row_weights(sample_weight: Any, n_rows: int) -> Floats:
    if sample_weight is None:
        return np.ones(n_rows)
    try:
        weights = np.asarray(sample_weight, np.float64)
    except (TypeError, ValueError):
        raise InputError("The row weights must be numbers.") from None
    if weights.shape != (n_rows,):
        raise InputError(
            f"Give one weight for each of the {n_rows} rows, not the shape {weights.shape}."
        )
    if (wrong := ~((weights >= 0) & (weights <= 1e15))).any():
        row = int(wrong.argmax())
        raise InputError(
            f"The weight of row {row + 1} (counting from 1) is {weights[row]:g}. "
            "Weights must be numbers from 0 to 1e15."
        )
    if not weights.any():
        raise InputError("All row weights are zero. Give some rows a positive weight.")
    return weights
