"""Find the labels in a table with a row for each draw, among a sampler's other columns."""

import functools
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from partita.posterior.variables import (
    AmbiguousDraws,
    RawDraws,
    as_numbers,
    choose,
    holds_labels,
    in_chains,
    listed,
    unknown_variable,
)
from partita.runtime.errors import InputError

EVERY_COLUMN = "*"
CHAIN = re.compile(r"\.?chains?(_?id)?_*", re.IGNORECASE)
DRAW = re.compile(r"\.?(draws?|iter|iterations?|samples?|sweep|step)_*", re.IGNORECASE)
_ROW_NAMES = re.compile(r"|Unnamed: 0(\.\d+)?|\.\.\.1")
_SAMPLER = re.compile(r".+__|deviance|lp|logp|log_?(post|posterior|lik|likelihood)|\.log_weight")
_BRACKETED = re.compile(r"(.+?)\[(.+)\]")  # z[1]: JAGS, nimble, ArviZ
_DOTTED = re.compile(r"(.*?[^\d.])\.(\d+(?:\.\d+)*)\.?")  # z.1: Stan; z.1. is R's form of z[1]
_NUMBERED = re.compile(r"(.*?)[_ ]?(\d+)")  # z_1 or V1, but also items such as patient_1
_DEFAULT_STEMS = ("", "V", "X", "x", "Var", "Column")  # of R, pandas, MATLAB and Julia
_FEWEST_TO_COUNT = 5  # in fewer draws, labels that count up can be chance
_EVERY_COLUMN_HINT = " If every column is an item, use --var '*'."

Take = Callable[[list[int]], NDArray[Any]]  # the values in the columns at these positions
Family = dict[str, int]  # a variable's indices, and the positions of their columns


def in_columns(
    names: pd.Index, take: Take, var: str | None, chain: NDArray[Any] | None = None
) -> RawDraws:
    """The labels among the columns `names`. `chain` is each row's chain, if that is known."""
    texts = [str(name).strip() for name in names]
    dropped, own_chain = _bookkeeping(texts, take, var)
    if var is None and not dropped:
        dropped, own_chain = _unnamed_counters(take, len(texts))
    kept = [position for position in range(len(texts)) if position not in dropped]
    if not kept:
        raise InputError("No column holds cluster labels. Give a column for each item.")
    name, family = (None, None) if var == EVERY_COLUMN else _variable(texts, kept, take, var)
    positions, items = _as_items(names, texts, kept) if family is None else _in_order(family)
    raw = in_chains(take(positions), own_chain if chain is None else chain)
    if family is None and isinstance(names, pd.RangeIndex):
        left_out = [f"column {position + 1}" for position in sorted(dropped)]
    else:
        chosen = set(positions)
        others = (text for position, text in enumerate(texts) if position not in chosen)
        left_out = list(dict.fromkeys(_stem(text) or "the row names" for text in others))
        raw = replace(raw, items=items, headings=names[positions])
    return raw.described(
        name and f"variable {name}", f"left out {listed(left_out)}" if left_out else None
    )


def _bookkeeping(
    texts: list[str], take: Take, var: str | None
) -> tuple[set[int], NDArray[Any] | None]:
    """The columns whose names say that they are no items, and the chains that they show."""
    row_names = [p for p, text in enumerate(texts[:2]) if _ROW_NAMES.fullmatch(text)]
    if var == EVERY_COLUMN:
        return set(row_names), None
    chains, counters, others = (
        [position for position, text in enumerate(texts) if pattern.fullmatch(text)]
        for pattern in (CHAIN, DRAW, _SAMPLER)
    )
    chain = take(chains[:1])[:, 0] if chains else None
    for position in [*counters, *row_names]:
        counter = take([position])[:, 0]
        if chain is None:
            chain = _restarts(as_numbers(counter))
        rows = pd.DataFrame({"draw": counter, "chain": 0 if chain is None else chain})
        if position in counters and rows.duplicated().any():
            raise InputError(
                f"The column {texts[position]!r} repeats a draw. Give one row for each draw and "
                f"one column for each item: pivot a long table first.{_EVERY_COLUMN_HINT}"
            )
    return {*row_names, *chains, *counters, *others}, chain


def _restarts(counter: NDArray[np.float64]) -> NDArray[Any] | None:
    """Each row's chain, if `counter` rises and starts afresh at the same value."""
    if not np.isfinite(counter).all():
        return None
    steps = np.diff(counter)
    fresh = counter == counter[0]
    if fresh.sum() > 1 and ((steps > 0) != fresh[1:]).all() and (steps != 0).all():
        return np.cumsum(fresh)
    return None


def _unnamed_counters(take: Take, n_columns: int) -> tuple[set[int], NDArray[Any] | None]:
    """Leading columns whose values show that they number the draws, or the chains and draws."""
    if n_columns < 2:
        return set(), None
    lead = take([0, 1])
    numbers = as_numbers(lead)
    if np.isnan(numbers[:, 0]).all() and len(set(lead[:, 0])) == len(lead) > 1:
        others = take(list(range(1, n_columns)))
        return (set() if pd.Series(others.ravel()).isin(lead[:, 0]).any() else {0}), None
    if len(lead) < _FEWEST_TO_COUNT:
        return set(), None
    for position in (1, 0) if n_columns > 2 else (0,):
        counter = numbers[:, position]
        if not np.isfinite(numbers[:, : position + 1]).all():
            continue
        chain = _restarts(counter)
        within = np.ones(len(counter) - 1, bool) if chain is None else np.diff(chain) == 0
        steps = np.diff(counter)[within]
        if not (steps > 0).all() or len(steps) < (_FEWEST_TO_COUNT - 1) * ((~within).sum() + 1):
            continue
        if position == 1 and not np.array_equal(np.diff(numbers[:, 0]) == 0, within):
            continue
        rest = as_numbers(take(list(range(position + 1, n_columns))))
        if not (rest >= counter.max()).any():
            return set(range(position + 1)), chain
        raise AmbiguousDraws(
            f"Column {position + 1} counts up. If it numbers the draws, use --index "
            f"(index=True in read_draws) or drop it.{_EVERY_COLUMN_HINT}"
        )
    return set(), None


def _variable(
    texts: list[str], kept: list[int], take: Take, var: str | None
) -> tuple[str | None, Family | None]:
    """The sampler's variable that holds the labels, or None where the columns are the items."""
    plain = set(texts)
    bracketed = _families(texts, kept, _BRACKETED)
    indexed = {stem: family for stem, family in bracketed.items() if len(family) > 1} | {
        stem: family
        for stem, family in _families(texts, kept, _DOTTED).items()
        if stem not in plain and _is_complete(family)  # a, a.1, a.2 are repeats of one name
    }
    numbered = _families(texts, kept, _NUMBERED)
    if var is not None:
        families = numbered | _families(texts, kept, _DOTTED) | indexed
        if var not in families:
            raise unknown_variable(var, filter(None, indexed or numbered))
        return var, families[var]
    if not indexed:
        indexed = {stem: family for stem, family in numbered.items() if _is_complete(family)}
        largest = max(map(len, indexed.values()), default=0)
        if largest in (0, len(kept)):
            return None, None
        if holds_labels(take(kept)).all():
            if len(numbered) == 1 and largest >= 0.75 * len(kept):
                stem, family = indexed.popitem()
                extra = listed(texts[p] for p in sorted(set(kept) - set(family.values())))
                raise AmbiguousDraws(
                    f"The columns are numbered, but for {extra}. If only the numbered ones are "
                    f"items, use --var '{stem}' (var= in Python).{_EVERY_COLUMN_HINT}"
                )
            return None, None
    vectors = {stem: family for stem, family in indexed.items() if _is_vector(family)} or indexed
    candidates = {
        stem: in_chains(take(list(family.values())), None) for stem, family in vectors.items()
    }
    name = choose(candidates, _EVERY_COLUMN_HINT)
    return name, indexed[name]


def _families(texts: list[str], kept: list[int], pattern: re.Pattern[str]) -> dict[str, Family]:
    """The columns that `pattern` splits into a stem and an index, by stem."""
    families: dict[str, Family] = defaultdict(dict)
    repeated = set()
    for position in kept:
        if match := pattern.fullmatch(texts[position]):
            stem, index = match.groups()
            if families[stem].setdefault(index, position) != position:
                repeated.add(stem)
    return {stem: family for stem, family in families.items() if stem not in repeated}


def _is_complete(family: Family) -> bool:
    """Whether the indices run from 0 or 1 without a gap, in each dimension."""
    indices = [_numbers(index) for index in family]
    if len(indices) < 2 or not all(indices) or len(set(map(len, indices))) > 1:
        return False
    along = [set(numbers) for numbers in zip(*indices, strict=True)]
    return all(min(seen) <= 1 and max(seen) - min(seen) + 1 == len(seen) for seen in along)


def _is_vector(family: Family) -> bool:
    return sum(len(set(along)) > 1 for along in zip(*map(_numbers, family), strict=False)) <= 1


@functools.lru_cache(maxsize=2**16)
def _numbers(index: str) -> tuple[int, ...]:
    parts = index.replace(",", ".").split(".")
    return tuple(map(int, parts)) if all(part.strip().isdecimal() for part in parts) else ()


def _in_order(family: Family) -> tuple[list[int], pd.Index | None]:
    """A variable's columns by index, and the indices where they say more than the order."""
    indices = sorted(family, key=_numbers) if all(map(_numbers, family)) else list(family)
    if not _is_vector(family):
        raise InputError(
            "The variable has several indices. Cluster labels have one, for the item: "
            "name another variable with --var (var= in Python)."
        )
    return [family[index] for index in indices], None if _is_complete(family) else pd.Index(indices)


def _as_items(
    names: pd.Index, texts: list[str], kept: list[int]
) -> tuple[list[int], pd.Index | None]:
    """Columns that are all items, and their names unless a program made those up."""
    for stem, family in _families(texts, kept, _NUMBERED).items():
        if stem in _DEFAULT_STEMS and len(family) == len(kept) and _is_complete(family):
            return _in_order(family)
    return kept, None if isinstance(names, pd.RangeIndex) else names[kept]


def _stem(text: str) -> str:
    if text.endswith("__"):
        return "the sampler's columns"
    match = _BRACKETED.fullmatch(text) or _DOTTED.fullmatch(text)
    return match[1] if match else text
