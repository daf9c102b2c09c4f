"""Losses between a true partition and an estimate.

Let p be the shares of items in the truth's clusters, q in the estimate's and r in their
intersections. Every loss is a function of three sums, P = sum f(p), Q = sum f(q) and R = sum f(r):

    loss = a P + (2 - a) Q - 2 R,    a = split_cost

with f(x) = x log2 x for VI, x^2 for Binder and x^3 for triplets. The other four are in `loss_of`.
"""

import functools
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from partita.runtime.arrays import Floats
from partita.runtime.errors import check_between, check_choice
from partita.runtime.kernels import inline

ADDITIVE, ARI, NVI, ID, NID = range(5)

TIE = 1e-13  # losses that differ by less than this differ by rounding alone


class Formula(NamedTuple):
    """A loss as kernels see it. `f[n]` is the term of a cluster of n items."""

    kind: int
    split_cost: float
    f: Floats
    pairwise: bool  # whether it is a sum over pairs of items


@inline
def loss_of(formula: Formula, p: float, q: float, r: float) -> float:
    """The loss, from the sums over the truth (p), the estimate (q) and their intersections (r)."""
    if formula.kind == ADDITIVE:
        return formula.split_cost * (p - r) + (2 - formula.split_cost) * (q - r)
    if formula.kind == ARI:  # here the sums are shares of pairs
        excess, most = p + q - 2 * r, p + q - 2 * p * q
    elif formula.kind == NVI:  # here and below they are entropies, negated
        excess, most = p + q - 2 * r, -r
    else:
        excess = max(p, q) - r
        most = 1.0 if formula.kind == ID else -min(p, q)
    return excess / most if most > TIE else 0.0


@dataclass(frozen=True)
class Loss:
    """What `loss=` takes, besides a name."""

    name: ClassVar[str]
    kind: ClassVar[int]

    def term(self, size: Floats, n_items: int) -> Floats:
        """f for clusters of these sizes."""
        raise NotImplementedError

    def formula(self, n_items: int) -> Formula:
        """The loss, tabulated for partitions of `n_items`."""
        return _formula(self, n_items)


@functools.lru_cache(maxsize=4)
def _formula(loss: Loss, n_items: int) -> Formula:
    f = loss.term(np.arange(n_items + 2, dtype=np.float64), n_items)
    return Formula(loss.kind, getattr(loss, "split_cost", 1.0), f, isinstance(loss, Binder))


@dataclass(frozen=True)
class _Additive(Loss):
    split_cost: float = 1.0
    kind = ADDITIVE

    def __post_init__(self) -> None:
        object.__setattr__(self, "split_cost", check_between("split_cost", self.split_cost, 0, 2))


class _Entropic(Loss):
    def term(self, size: Floats, n_items: int) -> Floats:
        return size / n_items * np.log2(np.maximum(size, 1) / n_items)


class VI(_Additive, _Entropic):
    """Variation of information, in bits: H(truth | estimate) + H(estimate | truth).

    Meila (2007); as a loss, Wade and Ghahramani (2018). `split_cost`, between 0 and 2, is the
    cost of parting items that belong together, and joining items that do not costs
    2 - `split_cost`. Above 1 it gives fewer clusters (Dahl, Johnson and Mueller 2022).

    >>> import partita
    >>> partita.distance([0, 0, 0, 0], [0, 0, 1, 1], partita.VI(split_cost=1.5))
    1.5
    """

    name = "vi"


class Binder(_Additive):
    """The number of pairs that are together in one partition and not in the other, times 2/N^2.

    Binder (1978), in the N-invariant form of Wade and Ghahramani (2018). For `split_cost`,
    see `VI`.

    >>> import partita
    >>> partita.distance([0, 0, 0, 0], [0, 0, 1, 1], partita.Binder())
    0.5
    """

    name = "binder"

    def term(self, size: Floats, n_items: int) -> Floats:
        return (size / n_items) ** 2


class Triplet(_Additive):
    """The share of ordered triples that are together in one partition and not in the other.

    A triple may repeat an item, so this is 6 (triples + pairs in dispute) / N^3. Triples of
    distinct items alone cannot tell a pair from two singletons. For `split_cost`, see `VI`.

    >>> import partita
    >>> partita.distance([0, 0, 0, 0], [0, 0, 1, 1], partita.Triplet())
    0.75
    """

    name = "triplet"

    def term(self, size: Floats, n_items: int) -> Floats:
        return (size / n_items) ** 3


class _OneMinusARI(Loss):
    name, kind = "ari", ARI

    def term(self, size: Floats, n_items: int) -> Floats:
        return size * (size - 1) / max(n_items * (n_items - 1), 1)


class _NormalisedVI(_Entropic):
    name, kind = "nvi", NVI


class _InformationDistance(_Entropic):
    name, kind = "id", ID


class _NormalisedInformationDistance(_Entropic):
    name, kind = "nid", NID


LOSSES: dict[str, type[Loss]] = {
    loss.name: loss
    for loss in (
        VI,
        Binder,
        Triplet,
        _OneMinusARI,
        _NormalisedVI,
        _InformationDistance,
        _NormalisedInformationDistance,
    )
}
_DEFAULTS = {name: loss() for name, loss in LOSSES.items()}


def as_loss(loss: Loss | str) -> Loss:
    """The loss that a user named or gave."""
    if isinstance(loss, Loss):
        return loss
    return _DEFAULTS[check_choice("loss", loss.lower() if isinstance(loss, str) else loss, LOSSES)]
