"""Which family models which columns."""

from collections.abc import Mapping
from typing import Any

from partita.mixtures.families.base import Family
from partita.mixtures.families.categorical import Categorical
from partita.mixtures.families.gaussian import Gaussian
from partita.mixtures.families.poisson import Poisson
from partita.mixtures.model import Block
from partita.runtime.errors import InputError
from partita.tables.table import Table, as_frame, as_table

Families = Family | Mapping[Any, Family] | None

_OPTION_FOR = {"measurement": "numeric", "category": "categorical", "count": "counts"}
_MOST_FULL_BY_DEFAULT = 60


def assign_families(data: Any, likelihood: Families) -> tuple[Table, list[Block]]:
    """The table, and its blocks. Columns that `likelihood` leaves out get their role's default."""
    chosen = _chosen(data, likelihood)
    if isinstance(data, Table):
        table = data
    else:
        roles: dict[str, Any] = {option: [] for option in _OPTION_FOR.values()}
        for names, family in chosen:
            roles[_OPTION_FOR[family.role]] += names
        table = as_table(data, **roles)
    named = [name for names, _ in chosen for name in names]
    if len(set(named)) < len(named):
        twice = next(name for name in named if named.count(name) > 1)
        raise InputError(f"likelihood gives the column {twice!r} two families. Keep one.")
    measurements = [name for name in table.measurement_names if name not in named]
    for family in (default_gaussian(table.n_rows, len(measurements)), Categorical(), Poisson()):
        chosen.append(
            ([name for name in table.schema.names(family.role) if name not in named], family)
        )
    return table, _merged(table, chosen)


def default_gaussian(n_rows: int, n_columns: int) -> Gaussian:
    """Full covariance where there are rows enough to learn one, and otherwise diagonal."""
    full = n_columns <= 2 or (n_columns <= _MOST_FULL_BY_DEFAULT and n_rows >= 4 * n_columns)
    return Gaussian("full" if full else "diagonal")


def _chosen(data: Any, likelihood: Families) -> list[tuple[list[str], Family]]:
    if likelihood is None:
        return []
    if isinstance(likelihood, Family):
        return [(_columns_for(data, likelihood), likelihood)]
    if not isinstance(likelihood, Mapping) or not all(
        isinstance(family, Family) for family in likelihood.values()
    ):
        raise InputError(
            "likelihood must be a family, such as partita.Gaussian(), or a dict from a column or "
            f"a tuple of columns to a family, not {likelihood!r}."
        )
    return [
        ([str(name) for name in (key if isinstance(key, tuple) else [key])], family)
        for key, family in likelihood.items()
    ]


def _columns_for(data: Any, family: Family) -> list[str]:
    """The columns of a lone family: all that it can take, but for identifiers and the like."""
    if isinstance(data, Table):
        return list(data.schema.names(family.role))
    frame = as_frame(data)
    names = [
        name
        for name, dtype in frame.dtypes.items()
        if family.role == "category" or dtype.kind in "iuf"
    ]
    if hasattr(data, "columns"):
        inferred = as_table(data)
        names = [
            n for n in frame if n in {*names, *inferred.measurement_names} - {*inferred.left_out}
        ]
    if not names:
        raise InputError(f"The table has no column of numbers for {type(family).__name__}().")
    return names


def _merged(table: Table, chosen: list[tuple[list[str], Family]]) -> list[Block]:
    """One block for equal families that treat each column alone, in an order that is always alike.

    The sampler is compiled once for each sequence of kinds of block.
    """
    blocks: dict[object, Block] = {}
    for position, (names, family) in enumerate(chosen):
        usable = set(table.schema.names(family.role))
        if wrong := set(names) - usable - set(table.left_out):
            raise InputError(f"{type(family).__name__}() cannot model the column {min(wrong)!r}.")
        key = position if isinstance(family, Gaussian) else family
        before = blocks[key].names if key in blocks else ()
        if names := [name for name in names if name in usable]:
            blocks[key] = Block(family, (*before, *names))
    return sorted(blocks.values(), key=lambda block: type(block.family).__name__)
