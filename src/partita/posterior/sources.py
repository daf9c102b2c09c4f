"""Find the labels in what a sampler returned."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from partita.runtime.errors import InputError


@dataclass(frozen=True)
class RawDraws:
    """Unchecked labels as (draw, item) with the chains stacked, and what is known about them."""

    values: NDArray[Any]
    chain_lengths: tuple[int, ...]
    items: pd.Index | None = None
    source: str | None = None


def find_labels(data: Any, var: str | None) -> RawDraws:
    """The labels in an array or DataFrame."""
    if isinstance(data, RawDraws):
        return data
    items = data.columns if isinstance(data, pd.DataFrame) else None
    values = np.asarray(data)
    if values.ndim not in (2, 3) or values.size == 0:
        raise InputError("Draws must be shaped (draw, item) or (chain, draw, item).")
    n_chains = len(values) if values.ndim == 3 else 1
    return RawDraws(values.reshape(-1, values.shape[-1]), (values.shape[-2],) * n_chains, items)
