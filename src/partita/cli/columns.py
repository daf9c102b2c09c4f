"""The options that set the roles of columns, and the roles as they are printed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Annotated, Any

import pandas as pd
from cyclopts import Parameter

from partita.cli.wording import paragraph
from partita.tables.items import Coding
from partita.tables.table import Table, as_table

_Names = Annotated[tuple[str, ...], Parameter(show_default=False)]
_MOST_NAMES = 30  # printed for one role; summary.json has them all


@Parameter(name="*", group="Columns (repeat an option, or put commas between names)")
@dataclass(frozen=True, kw_only=True)
class Columns:
    """The options of commands that model a table's columns."""

    columns: _Names = ()
    "Use only these columns, and any that are given a role."
    ignore: _Names = ()
    "Leave these columns out."
    numeric: _Names = ()
    "Take these columns as measurements."
    categorical: _Names = ()
    "Take these columns as categories."
    counts: _Names = ()
    "Take these columns as counts of events."

    def table(self, frame: pd.DataFrame, infer: Callable[..., Table] = as_table) -> Table:
        """The table with these roles, and the inferred ones for its other columns."""
        known = set(map(str, frame.columns))
        options: dict[str, Any] = {
            option: [name for given in names for name in _split(given, known)]
            for option, names in asdict(self).items()
        }
        return infer(frame, **options | {"columns": options["columns"] or None})


COLUMNS = Columns()


def roles(table: Table, coding: Coding | None = None) -> dict[str, Any]:
    """The roles for summary.json. With a `coding`, also where the numbers were cut."""
    left_out = (coding or table).left_out
    found = {
        "measurements": list(table.measurement_names),
        "categories": {
            name: levels
            for name, levels in zip(table.category_names, table.levels, strict=True)
            if name not in left_out
        },
        "counts": list(table.count_names),
        "left_out": left_out,
    }
    return found | {"cuts": coding.cuts} if coding else found


def describe_roles(found: Mapping[str, Any]) -> str:
    """What `roles` gave, as lines of text."""
    cuts = found.get("cuts", {})

    def with_cuts(name: str) -> str:
        if name not in cuts:
            return name
        return f"{name} (cut above {', '.join(f'{cut:.10g}' for cut in cuts[name])})"

    lists = {
        "Measurements": [with_cuts(name) for name in found["measurements"]],
        "Categories": [f"{name} ({len(levels)})" for name, levels in found["categories"].items()],
        "Counts": [with_cuts(name) for name in found["counts"]],
        "Left out": [f"{name} ({reason})" for name, reason in found["left_out"].items()],
    }
    return "\n".join(
        paragraph(f"{title}: {_listed(names)}") for title, names in lists.items() if names
    )


def _listed(names: Sequence[str]) -> str:
    more = f", and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more


def _split(given: str, known: set[str]) -> Iterable[str]:
    """A name that holds a comma stays whole."""
    return [given] if given in known else [name.strip() for name in given.split(",")]
