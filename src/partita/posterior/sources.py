"""Find the labels in what a sampler returned: arrays, tables, xarray objects, or sets of them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from partita.posterior.columns import CHAIN, DRAW, EVERY_COLUMN, in_columns
from partita.posterior.variables import (
    AmbiguousDraws,
    RawDraws,
    choose,
    in_chains,
    listed,
    stack,
    unknown_variable,
)
from partita.runtime.errors import InputError

__all__ = ["RawDraws", "find_labels", "in_array_columns"]

_SHAPES = "Draws must be shaped (draw, item) or (chain, draw, item)"


def find_labels(data: Any, var: str | None) -> RawDraws:
    """The labels in `data`: in its variable `var`, or else in the only one that could hold them."""
    if isinstance(data, RawDraws):
        return data
    if isinstance(data, str | bytes) or hasattr(data, "__fspath__"):
        raise InputError(f"{_SHAPES}, not text or a path. Read a file with partita.read_draws.")
    if isinstance(data, pd.DataFrame):
        return _in_frame(data, var)
    # xarray and ArviZ objects are told by their attributes, so that neither is imported here.
    if hasattr(data, "groups") and hasattr(data, "posterior"):
        return _in_groups(data, var)
    if hasattr(data, "data_vars"):
        return _in_variables(data.data_vars, var)
    if hasattr(data, "dims"):
        return _in_data_array(data, var)
    if isinstance(data, Mapping):
        return _in_variables(data, var)
    if isinstance(data, list | tuple) and data and _is_table(data[0]):
        return _in_chain_list(data, var)
    return _in_array(data, var)


def in_array_columns(
    names: pd.Index, values: NDArray[Any], var: str | None, chain: NDArray[Any] | None = None
) -> RawDraws:
    """The labels in a (draw, column) array whose columns are called `names`."""

    def take(positions: list[int]) -> NDArray[Any]:
        run = range(positions[0], positions[0] + len(positions))
        return values[:, run.start : run.stop] if positions == list(run) else values[:, positions]

    _check_not_empty(values.shape)
    return in_columns(names, take, var, chain)


def _in_frame(frame: pd.DataFrame, var: str | None) -> RawDraws:
    _check_not_empty(frame.shape)
    levels = [name for name in frame.index.names if CHAIN.fullmatch(str(name))]
    chain = frame.index.get_level_values(levels[0]).to_numpy() if levels else None
    return in_columns(frame.columns, lambda columns: frame.iloc[:, columns].to_numpy(), var, chain)


def _in_groups(data: Any, var: str | None) -> RawDraws:
    """ArviZ data: the posterior group, or the predictive one if only that has `var`."""
    predictive = getattr(data, "posterior_predictive", None)
    if var and var not in data.posterior.data_vars and var in getattr(predictive, "data_vars", ()):
        return find_labels(predictive, var)
    return find_labels(data.posterior, var)


def _in_variables(variables: Mapping[Any, Any], var: str | None) -> RawDraws:
    """Named objects: a Dataset, a sampler's dictionary, or an R list or workspace."""
    keys = {str(key): key for key in variables}
    if keys and all(CHAIN.fullmatch(name.rstrip("0123456789").rstrip(":")) for name in keys):
        return _in_chain_list(list(variables.values()), var)
    name, _, inner = (var, "", "") if var in keys else (var or "").partition("/")
    if var is not None and name in keys:
        raw = find_labels(variables[keys[name]], inner or None)
    else:
        found, faults = {}, []
        for name, key in keys.items():
            try:
                found[name] = find_labels(variables[key], var)
            except AmbiguousDraws:
                raise
            except InputError as fault:
                faults.append(fault)
        if not found and len(keys) == 1 and var is None:
            raise faults[0]
        if not found and var is not None:
            raise unknown_variable(var, keys)
        name = choose(found)
        raw = found[name]
    return raw.described(f"variable {name}", raw.source)


def _in_chain_list(chains: Sequence[Any], var: str | None) -> RawDraws:
    names = [f"chain {number}" for number in range(1, len(chains) + 1)]
    return stack([find_labels(chain, var) for chain in chains], names)


def _in_data_array(array: Any, var: str | None) -> RawDraws:
    dims = list(array.dims)
    chains = [dim for dim in dims if CHAIN.fullmatch(str(dim))][:1]
    draws = [dim for dim in dims if DRAW.fullmatch(str(dim))]
    draws = sorted(draws, key=lambda dim: str(dim).startswith("sample"))[:1]  # may be the items
    others = [dim for dim in dims if dim not in chains + draws]
    if not draws and len(others) > 1:
        draws = [others.pop(-2)]
    if not chains and len(others) > 1:
        chains = [others.pop(0)]
    if not draws or len(others) != 1:
        raise InputError(f"{_SHAPES}, but the dimensions are ({listed(dims)}).")
    values = array.transpose(*chains, *draws, *others).to_numpy()
    _check_not_empty(values.shape)
    chain = np.repeat(np.arange(len(values)), values.shape[1]) if chains else None
    if not chains and "chain" in array.coords and array["chain"].dims == tuple(draws):
        chain = array["chain"].to_numpy()  # chains and draws stacked, as by arviz.extract
    values = values.reshape(-1, values.shape[-1])
    names = array.indexes.get(others[0])
    if array.name is None and names is not None:  # a matrix of all the variables, as R keeps them
        return in_array_columns(names, values, var, chain)
    if var not in (None, EVERY_COLUMN, array.name):
        raise unknown_variable(str(var), [])
    named = names is not None and not names.equals(pd.RangeIndex(len(names)))
    return replace(in_chains(values, chain), items=names if named else None, headings=names)


def _in_array(data: Any, var: str | None) -> RawDraws:
    if var not in (None, EVERY_COLUMN):
        raise unknown_variable(str(var), [])
    if isinstance(data, list | tuple):
        _check_not_ragged(data)
    try:
        values = np.asarray(data)
        if values.dtype.kind in "US" and not isinstance(data, np.ndarray):
            values = np.asarray(data, object)  # NumPy made text of any NaN or 1 among the text
    except ValueError:
        raise InputError(f"{_SHAPES}, with one label in each cell.") from None
    if np.ma.is_masked(data):
        values = values.astype(object)
        values[data.mask] = None
    values = values.astype(values.dtype.newbyteorder("="), copy=False)
    _check_not_empty(values.shape)
    if values.ndim not in (2, 3):
        mend = " For a single draw, pass [labels]." if values.ndim == 1 else ""
        raise InputError(f"{_SHAPES}, not {values.shape}.{mend}")
    n_chains = len(values) if values.ndim == 3 else 1
    return RawDraws(values.reshape(-1, values.shape[-1]), (values.shape[-2],) * n_chains)


def _is_table(data: Any) -> bool:
    if isinstance(data, list):
        return bool(data) and isinstance(data[0], list | np.ndarray)
    return isinstance(data, Mapping) or getattr(data, "ndim", 0) == 2


def _check_not_empty(shape: tuple[int, ...]) -> None:
    if 0 in shape:
        raise InputError("The draws are empty. Give at least one draw of at least one item.")


def _check_not_ragged(rows: Sequence[Any]) -> None:
    lengths = [len(row) for row in rows if isinstance(row, list | tuple) or np.ndim(row) > 0]
    for number, length in enumerate(lengths, 1):
        if length != lengths[0]:
            raise InputError(
                f"Draw {number} (counting from 1) has {length} labels where the first has "
                f"{lengths[0]}. Every draw must label every item."
            )
