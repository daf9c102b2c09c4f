"""From a user's table and choices to a model and the cells that it is fitted to."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from partita.mixtures.blocks import Families, assign_families
from partita.mixtures.families.base import Columns, Family
from partita.mixtures.families.gaussian import Gaussian
from partita.mixtures.model import Block, Model, as_floats, take_rows
from partita.mixtures.powers import with_scalings
from partita.mixtures.priors import MixtureOfFiniteMixtures, PartitionPrior
from partita.mixtures.scaling import POWER_NAMES
from partita.mixtures.ties import first_copies, independent_columns, rounding_steps
from partita.runtime.arrays import Floats, Ints
from partita.runtime.errors import InputError
from partita.runtime.seeds import fixed_generator
from partita.tables.table import Table

_FEWEST_TO_TRANSFORM = 20


@dataclass(frozen=True, eq=False)
class Prepared:
    """`data` has an item for each row of `table` in `rows`, but one for rows that are copies."""

    table: Table
    model: Model
    data: list[Columns]
    rows: Ints
    items: Ints  # the item of each of `rows`
    names: pd.Index | None  # of `rows`; None for all the rows of an array
    notes: dict[str, Any]  # what was done to the table


def prepare(data: Any, likelihood: Families, prior: Any, n_jobs: int | None) -> Prepared:
    """Choose the defaults, and put measurements in a form on which a Gaussian can be trusted."""
    if prior is None:
        prior = MixtureOfFiniteMixtures()
    if not isinstance(prior, PartitionPrior):
        raise InputError(
            "prior must be partita.DirichletProcess(), partita.PitmanYor() or "
            f"partita.MixtureOfFiniteMixtures(), not {prior!r}."
        )
    rng = fixed_generator()  # so that the model does not depend on the sampler's seed
    table, given = assign_families(data, likelihood)
    blocks = [_without_redundant_columns(block, table) for block in given]
    cells = [block.read(table) for block in blocks]
    rows = np.flatnonzero(np.any([~np.isnan(as_floats(c)).all(axis=1) for c in cells], axis=0))
    firsts, items = _distinct_rows(blocks, take_rows(cells, rows))
    cells = take_rows(cells, rows[firsts])
    floors = [_floors(block.family, c.values) for block, c in zip(blocks, cells, strict=True)]
    for block, c in zip(blocks, cells, strict=True):
        if _prepares(block.family) and (steps := rounding_steps(c.values)).any():
            c.values[:] += steps * rng.uniform(-0.5, 0.5, c.values.shape)
    model = with_scalings(Model(tuple(blocks), prior), cells, floors, rng, n_jobs)
    used = {name for block in blocks for name in block.names}
    notes = {
        "empty_rows": table.n_rows - len(rows),
        "copied_rows": len(rows) - len(firsts),
        "redundant_columns": [name for b in given for name in b.names if name not in used],
        "transforms": {
            name: POWER_NAMES[power]
            for block in model.blocks
            if block.scaling is not None
            for name, power in zip(block.names, block.scaling.power, strict=True)
            if power != 1
        },
    }
    named = isinstance(data, pd.DataFrame | pd.Series) or len(rows) < table.n_rows
    return Prepared(table, model, cells, rows, items, table.index[rows] if named else None, notes)


def _prepares(family: Family) -> bool:
    return isinstance(family, Gaussian) and family.prepares_data


def _without_redundant_columns(block: Block, table: Table) -> Block:
    if not _prepares(block.family):
        return block
    keep = independent_columns(block.read(table).values)
    return replace(block, names=tuple(block.names[j] for j in np.flatnonzero(keep)))


def _distinct_rows(blocks: list[Block], cells: list[Columns]) -> tuple[Ints, Ints]:
    """The rows that are not copies of earlier ones, and which of those each row is."""
    n_rows = len(cells[0].values)
    parts: dict[bool, list[Floats]] = {True: [], False: [np.empty((n_rows, 0))]}
    for block, c in zip(blocks, cells, strict=True):
        parts[_prepares(block.family)].append(as_floats(c))
    if not parts[True]:
        return np.arange(n_rows), np.arange(n_rows)
    copied = first_copies(np.hstack(parts[True]), np.hstack(parts[False]))
    return np.unique(copied, return_inverse=True)


def _floors(family: Family, values: Floats) -> Floats:
    """The least positive value of each column that may be transformed, and NaN for the others."""
    if not _prepares(family) or getattr(family, "covariance", None) == "spherical":
        return np.full(values.shape[1], np.nan)
    positive = values > 0
    free = ~(values < 0).any(axis=0) & (positive.sum(axis=0) >= _FEWEST_TO_TRANSFORM)
    return np.where(free, values.min(axis=0, where=positive, initial=np.inf), np.nan)
