"""Draws of a partition from its posterior."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from partita.partitions.labels import as_partition, byte_codes, canonical_rows
from partita.posterior.probabilities import draw_labels
from partita.posterior.sources import find_labels
from partita.runtime.arrays import Floats, Ints
from partita.runtime.errors import InputError
from partita.runtime.seeds import Seed, generator


class Draws:
    """Draws of a partition, from any sampler.

    Parameters
    ----------
    labels
        Cluster labels shaped (draw, item) or (chain, draw, item), as an array, DataFrame or
        xarray DataArray; or ArviZ data. Labels may be any whole numbers or text, and need not
        mean the same in two draws.
    weights
        A weight for each draw, such as importance weights. Equal by default.
    var
        The variable that holds the labels, where `labels` has several.
    traces
        Label-free numbers from the sampler, such as the log posterior, with one value for each
        draw. `diagnose` checks them too.
    n_jobs
        Threads for converting the labels; -1 uses every core.

    Attributes
    ----------
    weights
        The weight of each draw. They sum to 1.
    chain_lengths
        The number of draws in each chain.
    items
        The items' names, or None.
    source
        What was read, in words, or None.

    Examples
    --------
    >>> import partita
    >>> draws = partita.Draws([["a", "b", "b"], ["x", "x", "x"]])
    >>> draws
    Draws(2 draws of 3 items, 1 chain, 1 to 2 clusters)
    >>> draws.labels.tolist()
    [[1, 0, 0], [0, 0, 0]]
    """

    def __init__(
        self,
        labels: Any,
        weights: ArrayLike | None = None,
        var: str | None = None,
        *,
        traces: Mapping[str, ArrayLike] | None = None,
        n_jobs: int | None = -1,
    ) -> None:
        raw = find_labels(labels, var)
        # `codes` tie as `labels` do. They are put in order only when that is asked for.
        codes = byte_codes(raw.values, n_jobs)
        self._n_clusters: Ints | None
        self.codes, self._n_clusters = (
            canonical_rows(raw.values, n_jobs) if codes is None else (codes, None)
        )
        self._n_jobs = n_jobs
        self.chain_lengths = raw.chain_lengths
        self.items = raw.items
        self.source = raw.source
        equal = np.full(self.n_draws, 1 / self.n_draws)
        self.weights = equal if weights is None else self._normalised(weights)
        self.traces = {
            name: self._per_draw(f"The trace {name!r}", values)
            for name, values in (traces or {}).items()
        }

    @classmethod
    def from_probabilities(
        cls, probabilities: Any, weights: ArrayLike | None = None, random_state: Seed = None
    ) -> "Draws":
        """Draw labels from membership probabilities, for samplers that sum the labels out.

        `probabilities` is shaped (draw, item, cluster) or (chain, draw, item, cluster), and sums
        to 1 over clusters. Each draw's row gives p(label | that draw's parameters, data).

        >>> import partita
        >>> partita.Draws.from_probabilities([[[1, 0], [0, 1], [0, 1]]]).labels.tolist()
        [[1, 0, 0]]
        """
        return cls(draw_labels(probabilities, generator(random_state)), weights)

    @property
    def labels(self) -> Ints:
        """(draw, item), chains stacked. Each draw's labels run from 0, largest cluster first."""
        return self._ordered()[0]

    @property
    def n_clusters(self) -> Ints:
        """The number of clusters in each draw."""
        return self._ordered()[1]

    @property
    def n_draws(self) -> int:
        """The number of draws, over all chains."""
        return self.codes.shape[0]

    @property
    def n_items(self) -> int:
        """The number of items that each draw partitions."""
        return self.codes.shape[1]

    @property
    def n_chains(self) -> int:
        """The number of chains."""
        return len(self.chain_lengths)

    @property
    def n_clusters_posterior(self) -> pd.Series:
        """The probability of each number of clusters that occurs."""
        shares = np.bincount(self.n_clusters, self.weights).round(12)
        occurring = pd.Index(np.flatnonzero(shares), name="n_clusters")
        return pd.Series(shares[occurring], occurring, name="probability")

    def by_item(self, values: np.ndarray, name: str | None = None) -> Any:
        """`values`, a row per item, under the items' names where they have names."""
        if self.items is None:
            return values
        if values.ndim == 1:
            return pd.Series(values, index=self.items, name=name)
        return pd.DataFrame(values, index=self.items, copy=False)

    def partition(self, labels: Any) -> Ints:
        """A user's partition of these items, checked and in canonical form."""
        return partition_of(labels, self.n_items, self.items)

    def __repr__(self) -> str:
        fewest, most = self.n_clusters.min(), self.n_clusters.max()
        clusters = f"{fewest}" if fewest == most else f"{fewest} to {most}"
        return (
            f"Draws({self.n_draws} draws of {self.n_items} items, "
            f"{self.n_chains} chain{'s' * (self.n_chains > 1)}, {clusters} clusters)"
        )

    def _ordered(self) -> tuple[Ints, Ints]:
        if self._n_clusters is None:
            self.codes, self._n_clusters = canonical_rows(self.codes, self._n_jobs)
        return self.codes, self._n_clusters

    def _per_draw(self, name: str, values: ArrayLike) -> Floats:
        try:
            numbers = np.array(values, dtype=np.float64).ravel()
        except (TypeError, ValueError):
            raise InputError(f"{name} must hold numbers, one for each draw.") from None
        if len(numbers) != self.n_draws:
            raise InputError(
                f"{name} has {len(numbers)} values for {self.n_draws} draws. Give one for each."
            )
        return numbers

    def _normalised(self, weights: ArrayLike) -> Floats:
        numbers = self._per_draw("weights", weights)
        bad = np.flatnonzero(~(np.isfinite(numbers) & (numbers >= 0)))
        if len(bad):
            raise InputError(
                f"The weight of draw {bad[0] + 1} (counting from 1) is {numbers[bad[0]]}. Weights "
                "must be finite and not negative; exponentiate log weights first."
            )
        if not numbers.any():
            raise InputError("Every weight is 0. Give at least one draw a positive weight.")
        numbers /= numbers.max()
        return numbers / numbers.sum()


def as_draws(draws: Any, n_jobs: int | None = -1) -> Draws:
    """`draws` itself if it is a `Draws`, or else `Draws(draws)`."""
    return draws if isinstance(draws, Draws) else Draws(draws, n_jobs=n_jobs)


def partition_of(labels: Any, n_items: int, items: pd.Index | None) -> Ints:
    """`labels` in canonical form. A Series that names the same items is put in their order."""
    if isinstance(labels, pd.Series) and items is not None and items.is_unique:
        position = items.get_indexer(labels.index)
        if np.array_equal(np.sort(position), np.arange(n_items)):
            labels = labels.iloc[np.argsort(position)]
    return as_partition(labels, n_items=n_items)
