"""The roles and levels of a table's columns: all that is needed to read new rows the same way."""

import difflib
from collections.abc import Hashable, Iterable
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from partita.runtime.errors import InputError
from partita.tables import roles
from partita.tables.roles import Column, Role

Names = Hashable | Iterable[Hashable]


@dataclass(frozen=True)
class Schema:
    """Every column of the input, in order, with its role."""

    columns: tuple[Column, ...]

    @property
    def is_positional(self) -> bool:
        """Whether the columns are only numbered, as an array's are."""
        return all(column.name == str(position) for position, column in enumerate(self.columns))

    def names(self, role: Role) -> tuple[str, ...]:
        """The columns that have `role`."""
        return tuple(column.name for column in self.columns if column.role == role)

    def to_dict(self) -> dict[str, Any]:
        """A form that `json.dumps` takes and `from_dict` reads."""
        return {"columns": [asdict(c) | {"levels": list(c.levels)} for c in self.columns]}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Schema":
        """The schema that `to_dict` gave `saved` for."""
        return cls(tuple(Column(**c | {"levels": tuple(c["levels"])}) for c in saved["columns"]))


def infer_schema(
    frame: pd.DataFrame,
    *,
    numeric: Names,
    categorical: Names,
    counts: Names,
    columns: Names | None,
    ignore: Names,
    all_numeric: bool,
) -> Schema:
    """Give each column the role that an option names, or else the one inferred."""
    chosen: dict[str, str] = {}
    options = {"numeric": numeric, "categorical": categorical, "counts": counts, "ignore": ignore}
    for option, names in options.items():
        for name in known_columns(frame, option, names):
            if chosen.setdefault(name, option) != option:
                raise InputError(
                    f"Column {name!r} is in both --{chosen[name]} and --{option}. Keep it in one."
                )
    wanted = set(frame.columns if columns is None else known_columns(frame, "columns", columns))

    def role(name: str) -> Column:
        column, option = frame[name], chosen.get(name)
        if option == "ignore" or not (option or name in wanted):
            return roles.left_out(column, "ignored")
        if option == "categorical":
            return roles.category(column)
        if option == "counts":
            return roles.measurement(column, "count")
        if option == "numeric" or all_numeric:
            return roles.measurement(column)
        return roles.infer_role(column)

    schema = Schema(tuple(role(name) for name in frame.columns))
    if all(column.role == "left out" for column in schema.columns):
        if len(frame) == 1:
            raise InputError("The table has one row (1 sample). Give at least two.")
        reasons = ", ".join(f"{c.name!r} ({c.reason})" for c in schema.columns[:8])
        raise InputError(
            f"No column can be used. Left out: {reasons}{', ...' * (len(schema.columns) > 8)}. "
            "Give columns that vary, or name some in --numeric or --categorical."
        )
    return schema


def known_columns(frame: pd.DataFrame, option: str, names: Names) -> list[str]:
    """The names given for `option`, as text, once each is known to be a column."""
    several = isinstance(names, Iterable) and not isinstance(names, str)
    texts = [str(name) for name in (names if several else [names])]  # type: ignore[union-attr]
    for text in texts:
        if text not in frame.columns:
            close = difflib.get_close_matches(text, list(frame.columns), n=1)
            listed = ", ".join(map(repr, frame.columns[:20])) + ", ..." * (frame.shape[1] > 20)
            hint = f"Did you mean {close[0]!r}?" if close else f"The columns are: {listed}."
            raise InputError(f"--{option} names {text!r}, which is not a column. {hint}")
    return texts
