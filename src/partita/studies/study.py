"""A simulation study as a value: scenarios x settings x replicates."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from partita.runtime.errors import InputError, check_choice, check_count

Options = Mapping[str, Any]
Row = dict[str, str | bool | int | float | None]

MAX_CELLS = 2_000_000


class Cell(NamedTuple):
    """One analysis of one simulated data set."""

    scenario: str
    setting: str
    replicate: int

    def __str__(self) -> str:
        return f"scenario {self.scenario!r}, setting {self.setting!r}, replicate {self.replicate}"


class Study:
    """A simulation study: each setting is tried on each replicate of each scenario.

    A cell calls ``data = generate(rng, **scenario)`` and then ``analyse(data, rng, **setting)``,
    which returns a dict of numbers, truth values and text. It may instead return several such
    rows, as a list or a DataFrame: `by` then names the columns that tell them apart.

    `scenarios` and `settings` are each a dict from a name to keyword arguments, or a list of
    keyword arguments, which are named after their values. The settings of one replicate see the
    same data, and seeds come from names, so adding a scenario changes no other's results.

    Examples
    --------
    >>> import partita
    >>> partita.Study(
    ...     generate=lambda rng, n: rng.standard_t(3, n),
    ...     analyse=lambda data, rng, centre: {"squared_error": centre(data) ** 2},
    ...     scenarios=[{"n": 10}, {"n": 100}],
    ...     settings={"mean": {"centre": np.mean}, "median": {"centre": np.median}},
    ...     replicates=200,
    ... )
    Study(scenarios=2, settings=2, replicates=200)
    """

    def __init__(
        self,
        generate: Callable[..., Any],
        analyse: Callable[..., Any],
        scenarios: Mapping[str, Options] | Iterable[Options] | None = None,
        settings: Mapping[str, Options] | Iterable[Options] | None = None,
        replicates: int = 100,
        by: str | Sequence[str] = (),
    ) -> None:
        for name, function in (("generate", generate), ("analyse", analyse)):
            if not callable(function):
                raise InputError(f"{name} must be a function, not {type(function).__name__}.")
        self.generate, self.analyse = generate, analyse
        self.scenarios = _named("scenarios", scenarios)
        self.settings = _named("settings", settings)
        self.replicates = check_count("replicates", replicates)
        self.by = [by] if isinstance(by, str) else list(by)
        self._columns = [*Cell._fields, *_keywords(self.scenarios), *_keywords(self.settings)]
        names = [*self._columns, *self.by]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise InputError(f"Two columns of the results would be {repeated[0]!r}. Rename one.")

    def cells(self) -> list[Cell]:
        """Every cell, in the order of the results."""
        size = len(self.scenarios) * len(self.settings) * self.replicates
        if size > MAX_CELLS:
            raise InputError(
                f"A study can have up to {MAX_CELLS:,} cells, and this has {size:,}. "
                "Use fewer replicates."
            )
        return list(map(Cell._make, product(self.scenarios, self.settings, range(self.replicates))))

    def data(self, scenario: str, replicate: int, random_state: int = 0) -> Any:
        """The data that one replicate sees, in a run with this seed."""
        options = self.scenarios[check_choice("scenario", scenario, self.scenarios)]
        return self.generate(_stream(int(random_state), scenario, int(replicate)), **options)

    def rows(self, cell: Cell, random_state: int = 0) -> list[Row]:
        """Work out one cell."""
        data = self.data(cell.scenario, cell.replicate, random_state)
        found = self.analyse(data, _stream(random_state, *cell), **self.settings[cell.setting])
        rows = _as_rows(found)
        for row in rows:
            if repeated := set(row) & set(self._columns):
                raise InputError(f"The results already have a column {min(repeated)!r}. Rename it.")
            if absent := set(self.by) - set(row):
                raise InputError(f"by names {min(absent)!r}, but analyse does not return it.")
        if len({tuple(row[name] for name in self.by) for row in rows}) < len(rows):
            raise InputError("analyse returns several rows. Name what tells them apart, in by=.")
        return rows

    def design(self) -> pd.DataFrame:
        """A row for each scenario and setting: their names, and their simple arguments."""
        scenarios = _described("scenario", self.scenarios)
        return scenarios.merge(_described("setting", self.settings), how="cross")

    def __repr__(self) -> str:
        return (
            f"Study(scenarios={len(self.scenarios)}, settings={len(self.settings)}, "
            f"replicates={self.replicates})"
        )


def grid(**values: Iterable[Any]) -> list[Options]:
    """Every combination of the values, as scenarios or settings.

    >>> grid(d=[5, 10], n=[20])
    [{'d': 5, 'n': 20}, {'d': 10, 'n': 20}]
    """
    return [dict(zip(values, chosen, strict=True)) for chosen in product(*values.values())]


def _stream(seed: int, *names: str | int) -> np.random.Generator:
    digest = hashlib.sha256(json.dumps([seed, *names]).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest))


def _named(what: str, given: Any) -> dict[str, dict[str, Any]]:
    if given is None:
        return {"default": {}}
    values = given.values() if isinstance(given, Mapping) else given
    listed = list(values) if np.iterable(values) else []
    if not listed or not all(isinstance(options, Mapping) for options in listed):
        raise InputError(
            f'{what} must be a list of keyword arguments, such as [{{"n": 10}}, {{"n": 100}}], '
            'or name each, as in {"small": {"n": 10}}.'
        )
    names = list(map(str, given)) if isinstance(given, Mapping) else list(map(_name, listed))
    if len(set(names)) < len(names):
        raise InputError(f"Two {what} are both {max(names, key=names.count)!r}. Remove one.")
    return {name: dict(options) for name, options in zip(names, listed, strict=True)}


def _name(options: Options) -> str:
    for keyword, value in options.items():
        if not all(map(_is_simple, value if isinstance(value, list | tuple) else [value])):
            raise InputError(
                f"No name can be made from {keyword}, a {type(value).__name__}. "
                f'Name each scenario or setting, as in {{"first": {{"{keyword}": ...}}}}.'
            )
    spelled = (f"{key}={np.array(options[key], object).tolist()}" for key in sorted(options))
    return ", ".join(spelled) or "default"


def _keywords(named: Mapping[str, Options]) -> list[str]:
    """The arguments that become columns: those that are always a number or text."""
    simple: dict[str, bool] = {}
    for options in named.values():
        for keyword, value in options.items():
            simple[keyword] = simple.get(keyword, True) and _is_simple(value)
    return [keyword for keyword in simple if simple[keyword]]


def _described(what: str, named: Mapping[str, Options]) -> pd.DataFrame:
    columns = {key: [options.get(key) for options in named.values()] for key in _keywords(named)}
    return pd.DataFrame({what: list(named), **columns})


def _is_simple(value: Any) -> bool:
    return value is None or isinstance(
        value, str | int | float | np.bool_ | np.integer | np.floating
    )


def _as_rows(found: Any) -> list[Row]:
    if isinstance(found, pd.DataFrame):
        found = found.to_dict("records")
    rows = list(found) if isinstance(found, list | tuple) else [found]
    if not rows or not all(isinstance(row, Mapping | pd.Series) and len(row) for row in rows):
        raise InputError(
            'analyse must return a dict such as {"error": 0.1}, a list of them, or a DataFrame.'
        )
    return [{str(name): _plain(name, value) for name, value in row.items()} for row in rows]


def _plain(name: str, value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        value = value.item()
    if value is pd.NA:
        return None
    if not _is_simple(value):
        raise InputError(
            f"analyse returns {name!r} as a {type(value).__name__}. "
            "Return numbers, truth values or text."
        )
    return value
