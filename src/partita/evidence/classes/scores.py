"""Criteria for a fitted latent class model. All are on the scale of the log likelihood."""

import math

import numpy as np

from partita.evidence import multinomial
from partita.evidence.classes.patterns import Patterns
from partita.evidence.classes.search import Fit, expected
from partita.evidence.classes.structure import Structure, has_discrete_modes, n_continuous
from partita.evidence.counts import ModalCounts
from partita.evidence.integral import integrate
from partita.runtime.arrays import Floats, Ints

CRITERIA = ("il", "aic", "bic", "bic_modes", "icl")


def scores(data: Patterns, fit: Fit) -> dict[str, float]:
    """The log likelihood, parameter counts, criteria and relative entropy of a fit."""
    model, n_levels, n = fit.model, np.diff(data.first), float(data.weights.sum())
    counts, memberships, _ = expected(data, fit.state)
    entropy = -float(data.weights @ (memberships * np.log(memberships + 1e-300)).sum(axis=1))
    continuous, discrete = n_continuous(model, n_levels), has_discrete_modes(model, n_levels)
    bic = fit.log_likelihood - continuous * math.log(n) / 2
    bic_modes = bic - model.n_classes * float(np.log(n_levels[discrete]).sum())
    return {
        "log_likelihood": fit.log_likelihood,
        "n_continuous": continuous,
        "n_discrete": model.n_classes * int(discrete.sum()),
        "aic": fit.log_likelihood - continuous,
        "bic": bic,
        "bic_modes": bic_modes,
        "icl": bic_modes - entropy,
        "il": completed_evidence(model, counts, n_levels) + entropy,
        "entropy": 1 - entropy / (n * math.log(model.n_classes)) if model.n_classes > 1 else np.nan,
    }


def completed_evidence(model: Structure, counts: Floats, n_levels: Ints) -> float:
    """log p(rows, classes) for counts by level and class, with every parameter integrated out."""
    sizes, by_class = counts[-1], counts[:-1].T
    if model.equal_weights or model.n_classes == 1:
        of_classes = -float(sizes.sum()) * math.log(model.n_classes)
    else:
        of_classes = multinomial.log_evidence(sizes, np.array([model.n_classes]))
    if model.free:
        return of_classes + multinomial.log_evidence(
            by_class.ravel(), np.tile(n_levels, len(sizes))
        )
    classes = by_class[:, None] if model.by_class else [by_class]
    variables = n_levels[:, None] if model.by_variable else n_levels[None]
    for block in classes:
        pools = np.split(block, np.cumsum(variables.sum(axis=1))[:-1], axis=1)
        for pool, m in zip(pools, variables, strict=True):
            of_classes += integrate(ModalCounts(pool.ravel(), np.tile(m, len(pool)))).log_value
    return of_classes
