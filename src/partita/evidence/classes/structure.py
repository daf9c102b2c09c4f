"""The ten latent class models: which classes and variables share an error rate."""

import math
from typing import NamedTuple

import numpy as np

from partita.runtime.arrays import Bools, Floats, Ints

# What an error rate varies by: (class, variable). Each model comes after those nested in it.
_VARIES_BY = {
    "shared": (False, False),
    "variable": (False, True),
    "class": (True, False),
    "class_variable": (True, True),
    "free": (True, True),
}
DISPERSIONS = tuple(_VARIES_BY)
_MAX_CELLS_FOR_RANK = 256


class Structure(NamedTuple):
    """A model in its simplest description, so that two that are the same compare equal.

    Unless it is `free`, a class gives its mode probability 1 - e and each other level e / (m - 1).
    """

    n_classes: int
    by_class: bool
    by_variable: bool
    free: bool
    equal_weights: bool


def structure(n_classes: int, dispersion: str, equal_weights: bool, n_levels: Ints) -> Structure:
    """The model that these options give on variables with `n_levels`."""
    by_class, by_variable = _VARIES_BY[dispersion]
    by_class, by_variable = by_class or n_classes == 1, by_variable or len(n_levels) == 1
    free = dispersion == "free" or (by_class and by_variable and bool((n_levels == 2).all()))
    return Structure(n_classes, by_class, by_variable, free, bool(equal_weights) and n_classes > 1)


def is_nested(inner: Structure, outer: Structure) -> bool:
    """Whether `outer` holds every distribution of `inner`, once classes are split to match."""
    same_size = inner.n_classes == outer.n_classes
    if inner.n_classes > outer.n_classes:
        return False
    if outer.equal_weights and inner.n_classes > 1 and not (same_size and inner.equal_weights):
        return False
    by_class = inner.by_class and inner.n_classes > 1
    return (
        by_class <= outer.by_class
        and inner.by_variable <= outer.by_variable
        and inner.free <= outer.free
    )


def n_continuous(model: Structure, n_levels: Ints) -> int:
    """The free probabilities and weights, as poLCA and Rmixmod count them."""
    per_class = int((n_levels - 1).sum()) if model.free else len(n_levels) ** model.by_variable
    n_weights = 0 if model.equal_weights else model.n_classes - 1
    return per_class * model.n_classes**model.by_class + n_weights


def has_discrete_modes(model: Structure, n_levels: Ints) -> Bools:
    """For each variable, whether its modes are parameters beside the continuous ones.

    A binary mode with an error rate of its own is not: the two are one probability.
    """
    own_rate = model.by_class and model.by_variable
    return ~((own_rate & (n_levels == 2)) | model.free)


def is_identified(model: Structure, n_levels: Ints) -> bool:
    """Whether the table of joint answers can determine the continuous parameters.

    They must be fewer than its cells. For a `free` model on a small table, where that is not
    enough (Goodman, 1974), the cell probabilities must also have a Jacobian of full rank.
    """
    n_cells, n_parameters = math.prod(n_levels.tolist()), n_continuous(model, n_levels)
    if n_parameters >= n_cells:
        return False
    if model.n_classes == 1 or not model.free:
        return True
    if len(n_levels) == 2:  # a matrix of rank K has many factorisations
        return False
    return (
        n_cells > _MAX_CELLS_FOR_RANK
        or np.linalg.matrix_rank(_jacobian(model, n_levels)) == n_parameters
    )


def _jacobian(model: Structure, n_levels: Ints) -> Floats:
    """The derivatives of the cell probabilities at a generic point, but for constant factors."""
    rng = np.random.default_rng(0)
    cells = np.indices(tuple(n_levels)).reshape(len(n_levels), -1)
    rows, classes = [], []
    for _ in range(model.n_classes):
        factors = np.array(
            [rng.dirichlet(np.full(m, 3))[x] for m, x in zip(n_levels, cells, strict=True)]
        )
        classes.append(factors.prod(axis=0))
        for m, x, factor in zip(n_levels, cells, factors, strict=True):
            rows += [classes[-1] / factor * (1.0 * (x == h) - (x == 0)) for h in range(1, m)]
    if not model.equal_weights:
        rows += [other - classes[0] for other in classes[1:]]
    return np.array(rows)
