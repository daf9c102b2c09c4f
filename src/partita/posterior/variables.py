"""Candidates for the labels in a sampler's output, and the choice among them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from partita.runtime.errors import InputError

_DRAWS_INSPECTED = 200


class AmbiguousDraws(InputError):
    """The input can be read in two ways."""


@dataclass(frozen=True)
class RawDraws:
    """Unchecked labels as (draw, item) with the chains stacked, and what is known about them.

    `items` are the items' own names. `headings` are what the source calls them, even if that is
    only z[1], z[2], ...
    """

    values: NDArray[Any]
    chain_lengths: tuple[int, ...]
    items: pd.Index | None = None
    source: str | None = None
    headings: pd.Index | None = None

    def described(self, *parts: str | None) -> "RawDraws":
        """The same draws, with `parts` as their source."""
        return replace(self, source="; ".join(filter(None, parts)) or None)


def in_chains(values: NDArray[Any], chain: NDArray[Any] | None) -> RawDraws:
    """Rows of `values` grouped by their `chain`, each chain in its own order."""
    if chain is None:
        return RawDraws(values, (len(values),))
    codes, _ = pd.factorize(chain, use_na_sentinel=False)
    if (np.diff(codes) < 0).any():
        values = values[np.argsort(codes, kind="stable")]
    return RawDraws(values, tuple(np.bincount(codes).tolist()))


def stack(parts: Sequence[RawDraws], names: Sequence[str]) -> RawDraws:
    """Several chains, or sets of chains, of the same items as one."""
    first = parts[0]
    if len(parts) == 1:
        return first
    values = [
        _in_order_of(first, part, names[0], name) for part, name in zip(parts, names, strict=True)
    ]
    lengths = tuple(length for part in parts for length in part.chain_lengths)
    joined = replace(first, values=np.concatenate(values), chain_lengths=lengths)
    return joined.described(*dict.fromkeys(part.source for part in parts))


def choose(candidates: Mapping[str, RawDraws], hint: str = "") -> str:
    """The name of the only candidate that could hold cluster labels."""
    if len(candidates) == 1:
        return next(iter(candidates))  # if it holds no labels, their own check says where
    fitting = [
        name
        for name, raw in candidates.items()
        if raw.values.shape[1] > 1 and holds_labels(raw.values).all()
    ]
    if len(fitting) > 1:
        raise AmbiguousDraws(
            f"Several variables could hold the cluster labels: {listed(fitting)}. "
            f"Name one with --var (var= in Python).{hint}"
        )
    if not fitting:
        seen = f" among {listed(candidates)}" if candidates else ""
        raise InputError(
            f"No variable{seen} holds cluster labels: a whole number or a name for each item in "
            "each draw. Have the sampler save the allocations; if it sums them out, use "
            "Draws.from_probabilities."
        )
    return fitting[0]


def unknown_variable(var: str, known: Iterable[Any]) -> InputError:
    """The error for a `var` that is not among those `known`."""
    names = listed(known)
    mend = f"Choose one of: {names}." if names else "Leave out --var (var= in Python)."
    return InputError(f"There is no variable {var!r} with a value for each item. {mend}")


def holds_labels(values: NDArray[Any]) -> NDArray[np.bool_]:
    """For each column, whether a sample of its draws is free of fractions."""
    sample = values[:: max(1, len(values) // _DRAWS_INSPECTED)]
    if sample.dtype == object:
        sample = as_numbers(sample)
    if sample.dtype.kind != "f":
        return np.ones(sample.shape[1], bool)
    return ~(np.floor(sample) < sample).any(axis=0)


def as_numbers(values: NDArray[Any]) -> NDArray[np.float64]:
    """`values` as floats, with NaN for what is not a number."""
    if values.dtype.kind in "iufb":
        return values.astype(np.float64, copy=False)
    flat = pd.to_numeric(pd.Series(values.ravel(), dtype=object), errors="coerce")
    return flat.to_numpy(np.float64, na_value=np.nan).reshape(values.shape)


def listed(names: Iterable[Any], most: int = 8) -> str:
    """The first few `names`, for a message."""
    texts = [str(name) for name in names]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most} more" if len(texts) > most else "")


def _in_order_of(first: RawDraws, part: RawDraws, first_name: str, name: str) -> NDArray[Any]:
    n_first, n_items = first.values.shape[1], part.values.shape[1]
    if n_items != n_first:
        raise InputError(
            f"{name} has {n_items} items where {first_name} has {n_first}. "
            "Every chain must label the same items."
        )
    if first.items is None or part.items is None or part.items.equals(first.items):
        return part.values
    if not (part.items.is_unique and first.items.is_unique and first.items.isin(part.items).all()):
        raise InputError(
            f"{name} and {first_name} name different items. Every chain must label the same items."
        )
    return part.values[:, part.items.get_indexer(first.items)]
