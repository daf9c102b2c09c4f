"""A mixture model for one table: a family for each block of columns, and a partition prior."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from partita.mixtures.families.base import Columns, Family, Likelihood, Place, Product, Widths
from partita.mixtures.families.gaussian import Gaussian
from partita.mixtures.priors import PartitionPrior
from partita.mixtures.scaling import Scaling
from partita.runtime.arrays import Floats
from partita.tables.table import Table


@dataclass(frozen=True, eq=False)
class Block:
    """Columns that one family models. A Gaussian sees them through `scaling`."""

    family: Family
    names: tuple[str, ...]
    scaling: Scaling | None = None

    def read(self, table: Table) -> Columns:
        """The block's cells in `table`, as they are."""
        role = self.family.role
        position = {name: j for j, name in enumerate(table.schema.names(role))}
        columns = [position[name] for name in self.names]
        if role == "category":
            n_levels = np.array([len(table.levels[j]) for j in columns])
            return Columns(table.categories.take(columns, axis=1), n_levels)
        values = table.counts if role == "count" else table.measurements
        return Columns(values.take(columns, axis=1), np.zeros(0, np.int64))

    def scaled(self, columns: Columns) -> Columns:
        """The cells as the family sees them."""
        if self.scaling is None:
            return columns
        return columns._replace(values=np.ascontiguousarray(self.scaling.apply(columns.values)))

    def scaled_family(self) -> Family:
        """The family, with its prior on the scale of `scaled`."""
        if isinstance(self.family, Gaussian) and self.scaling is not None:
            return self.family.standardised(self.scaling.centre, self.scaling.spread)
        return self.family


@dataclass(frozen=True, eq=False)
class Model:
    """Blocks are independent within a cluster."""

    blocks: tuple[Block, ...]
    prior: PartitionPrior

    def bind(self, data: list[Columns]) -> tuple[Likelihood, Widths, Floats]:
        """The likelihood of `data`, the blocks' raw cells; its room; and its hyperparameters."""
        pairs = [
            (b.scaled_family(), b.scaled(cells)) for b, cells in zip(self.blocks, data, strict=True)
        ]
        ends = np.cumsum(
            [Widths(0, 0, 0, 0, 0)] + [family.widths(cells) for family, cells in pairs], axis=0
        )
        hyper = np.zeros(ends[-1, 2])
        parts = [
            family.bind(cells, Place(int(start[0]), int(start[1]), hyper[start[2] : end[2]]))
            for (family, cells), start, end in zip(pairs, ends, ends[1:], strict=False)
        ]
        return reduce(Product, parts), Widths(*ends[-1].tolist()), hyper

    def log_jacobian(self, data: list[Columns]) -> Floats:
        """For each row, what turns the model's log density into one in the original units."""
        total = np.zeros(len(data[0].values))
        for block, cells in zip(self.blocks, data, strict=True):
            if block.scaling is not None:
                total += np.nansum(block.scaling.log_slopes(cells.values), axis=1)
        return total


def take_rows(data: list[Columns], rows: np.ndarray | slice) -> list[Columns]:
    """Some rows of each block."""
    return [cells._replace(values=cells.values[rows]) for cells in data]


def as_floats(cells: Columns) -> Floats:
    """A block's cells with NaN for those that are missing."""
    return np.where(cells.values < 0, np.nan, cells.values) if len(cells.n_levels) else cells.values
