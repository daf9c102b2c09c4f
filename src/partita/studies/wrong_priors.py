"""Priors that are wrong in one way each, measured against what a first fit has learned.

A learned hyperparameter would make up for a wrong one: move the mean, and the spread of centres
grows to cover the data again. So where the base measure or alpha is changed, the hyperparameters
are held at their learned values. Every model here sees the cells just as the first fit saw them,
transformed and standardised, so that no setting depends on a column's unit.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.sparse import diags_array

from partita.mixtures.blocks import default_gaussian
from partita.mixtures.families.base import Columns, Family, Place, Widths
from partita.mixtures.families.categorical import Categorical
from partita.mixtures.families.full_gaussian import DOF, MEAN_PRECISION, N_SCALARS
from partita.mixtures.families.gaussian import COVARIANCES, Gaussian
from partita.mixtures.families.modal import Modal
from partita.mixtures.families.poisson import Poisson
from partita.mixtures.model import Block, Model
from partita.mixtures.preparation import Prepared
from partita.mixtures.priors import (
    DirichletProcess,
    MixtureOfFiniteMixtures,
    PartitionPrior,
    PitmanYor,
)
from partita.mixtures.sampler import Run
from partita.runtime.arrays import Floats


@dataclass(frozen=True, eq=False)
class Setting:
    """One changed model. `condition` ends a sentence such as "It splits into 5 ..."."""

    aspect: str
    value: float | str
    condition: str
    prepared: Prepared = field(repr=False)

    @property
    def name(self) -> str:
        """Such as "width=0.1"."""
        return f"{self.aspect}={self.value}".removesuffix("=")

    def goes_beyond(self, other: "Setting") -> bool:
        """Whether this changes the same thing as `other`, in the same direction, by more."""
        ours, theirs = self.value, other.value
        if self.aspect != other.aspect or isinstance(ours, str) or isinstance(theirs, str):
            return False
        return ours > theirs >= 1 or ours < theirs <= 1


@dataclass(frozen=True, eq=False)
class Held(Family):
    """A family whose hyperparameters stay at `hyper`, which is laid out as the family has it."""

    family: Family
    hyper: Floats

    def widths(self, columns: Columns) -> Widths:
        return self.family.widths(columns)

    def bind(self, columns: Columns, place: Place) -> Any:
        likelihood: Any = self.family.bind(columns, place)
        likelihood.hyper[:], likelihood.priors[:, 1] = self.hyper, 0
        return likelihood


def _moved_mean(family: Gaussian, deviations: float) -> Gaussian:
    return replace(family, mean=family.mean + deviations)


def _spread_centres(family: Gaussian, factor: float) -> Gaussian:
    return replace(family, mean_precision=(family.mean_precision or 0) / factor**2)


def _widened(family: Gaussian, factor: float) -> Gaussian:
    """Centres spread as clusters' covariances do, so that is taken back."""
    return replace(_spread_centres(family, 1 / factor), scale=family.scale * factor**2)


def _concentrated(held: Held, factor: float) -> Held:
    return replace(held, hyper=np.r_[held.hyper[0] * factor, held.hyper[1:]])


def _moved_counts(held: Held, factor: float) -> Held:
    means, rates = np.split(held.hyper[1:], 2)
    return replace(held, hyper=np.r_[held.hyper[0], means * factor, rates / factor])


def _shaped_counts(held: Held, factor: float) -> Held:
    means, rates = np.split(held.hyper[1:], 2)
    return replace(held, hyper=np.r_[held.hyper[0] * factor, means, rates * factor])


@dataclass(frozen=True)
class _Change:
    """A way to make one kind of family's base measure wrong, and the range that is tried."""

    kind: type[Family]
    apply: Callable[[Any, float], Family]
    values: tuple[float, ...]
    above: str  # the condition in words, for a value above 1
    below: str = ""  # and for one below it, of which it takes the inverse

    def condition(self, value: float) -> str:
        return self.above.format(value) if value > 1 else self.below.format(round(1 / value))


_CHANGES = {
    "mean": _Change(
        Gaussian, _moved_mean, (3, 10, 100), "when the mean is moved {} standard deviations"
    ),
    "centres": _Change(
        Gaussian,
        _spread_centres,
        (0.01, 0.1, 10, 100),
        "when centres are assumed {} times farther apart",
        "when centres are assumed {} times closer",
    ),
    "width": _Change(
        Gaussian,
        _widened,
        (0.1, 0.5, 2, 10),
        "when clusters are assumed {} times wider",
        "when clusters are assumed {} times narrower",
    ),
    "dirichlet": _Change(
        Categorical,
        _concentrated,
        (0.01, 0.1, 10, 100),
        "when the categories' Dirichlet prior is {} times stronger",
        "when the categories' Dirichlet prior is {} times weaker",
    ),
    "count_mean": _Change(
        Poisson,
        _moved_counts,
        (0.01, 0.1, 10, 100),
        "when counts are assumed {} times higher",
        "when counts are assumed {} times lower",
    ),
    "count_shape": _Change(
        Poisson,
        _shaped_counts,
        (0.01, 0.1, 10, 100),
        "when the counts' gamma prior is {} times stronger",
        "when the counts' gamma prior is {} times weaker",
    ),
}


def settings_for(run: Run) -> list[Setting]:
    """Every setting that applies to the model of this run."""
    seen = _as_seen(run.prepared)
    held = _with_families(seen, _held_families(seen, run))
    return [
        *_base_measures(seen, held),
        *_strengths(held),
        *_partition_priors(seen),
        *_likelihoods(seen),
    ]


def _as_seen(prepared: Prepared) -> Prepared:
    """The same model, on cells that have been through its scalings."""
    blocks = prepared.model.blocks
    return replace(
        _with_families(prepared, [block.scaled_family() for block in blocks]),
        data=[block.scaled(cells) for block, cells in zip(blocks, prepared.data, strict=True)],
    )


def _with_families(seen: Prepared, families: list[Family]) -> Prepared:
    blocks = (Block(new, old.names) for new, old in zip(families, seen.model.blocks, strict=True))
    return replace(seen, model=Model(tuple(blocks), seen.model.prior))


def _with_prior(seen: Prepared, prior: PartitionPrior) -> Prepared:
    return replace(seen, model=replace(seen.model, prior=prior))


def _families(seen: Prepared) -> list[Family]:
    return [block.family for block in seen.model.blocks]


def _held_families(seen: Prepared, run: Run) -> list[Family]:
    widths = [f.widths(cells).hyper for f, cells in zip(_families(seen), seen.data, strict=True)]
    drawn = np.split(np.array([s.hyper for s in run.snapshots]), np.cumsum(widths)[:-1], axis=1)
    return list(map(_held, _families(seen), seen.data, drawn))


def _held(family: Family, cells: Columns, drawn: Floats) -> Family:
    """The family with its hyperparameters fixed at the middle of their draws."""
    if not isinstance(family, Gaussian):
        return Held(family, drawn.mean(axis=0)) if drawn.size else family
    d = cells.values.shape[1]
    precision, dof = np.median(drawn[:, [MEAN_PRECISION, DOF]], axis=0)  # dof has a long tail
    mean, shape = np.split(drawn[:, N_SCALARS:].mean(axis=0), [d])
    scale = shape * dof if family.scale is None else shape
    if family.covariance == "full":
        lower = np.tril(scale.reshape(d, d))  # all that the sampler keeps
        matrix = lower + np.tril(lower, -1).T
    else:
        matrix = diags_array(scale)  # a table may be too wide for a dense one
    return replace(family, mean=mean, mean_precision=precision, scale=matrix, dof=dof)


def _base_measures(seen: Prepared, held: Prepared) -> Iterator[Setting]:
    if _families(held) != _families(seen):
        condition = "when the hyperparameters are held at their learned values"
        yield Setting("hyperparameters", "held", condition, held)
    for aspect, change in _CHANGES.items():
        blocks = [b for b, family in enumerate(_families(seen)) if isinstance(family, change.kind)]
        for value in change.values if blocks else ():
            wrong = _families(held)
            for b in blocks:
                wrong[b] = change.apply(wrong[b], value)
            yield Setting(aspect, value, change.condition(value), _with_families(held, wrong))


def _strengths(held: Prepared) -> Iterator[Setting]:
    """Far above the square root of the number of rows, alpha alone breaks up any clusters."""
    prior, root = held.model.prior, math.isqrt(len(held.data[0].values))
    discount = prior.discount if isinstance(prior, PitmanYor) else 0.0
    huge = min(max(root, 2), 100)
    for alpha in (0.001, 0.1, 1, *[10] * (huge >= 20), huge):
        wrong = _with_prior(held, PitmanYor(alpha, discount))
        yield Setting("alpha", alpha, f"when alpha is {alpha}", wrong)


def _partition_priors(seen: Prepared) -> Iterator[Setting]:
    others = {
        "finite": (MixtureOfFiniteMixtures(), "a mixture of finite mixtures"),
        "dirichlet": (DirichletProcess(), "a Dirichlet process"),
        "pitman-yor": (PitmanYor(), "a Pitman-Yor process"),
    }
    for name, (prior, words) in others.items():
        if prior != seen.model.prior:
            yield Setting("partition_prior", name, f"under {words}", _with_prior(seen, prior))


def _likelihoods(seen: Prepared) -> Iterator[Setting]:
    families = _families(seen)
    for covariance in COVARIANCES:
        other = [_retyped(f, c, covariance) for f, c in zip(families, seen.data, strict=True)]
        if other != families:
            condition = f"with {covariance} covariance"
            yield Setting("covariance", covariance, condition, _with_families(seen, other))
    if Modal() in families:
        other = [Categorical() if family == Modal() else family for family in families]
        condition = "when each level has a probability of its own"
        yield Setting("categories", "free", condition, _with_families(seen, other))


def _retyped(family: Family, cells: Columns, covariance: str) -> Family:
    """The family with this covariance, or itself where that is no change or cannot be learned."""
    n, d = cells.values.shape
    if not isinstance(family, Gaussian) or d == 1 or covariance == family.covariance:
        return family
    if covariance == "full" and default_gaussian(n, d).covariance != "full":
        return family
    return replace(family, covariance=covariance, scale=None, dof=None)
