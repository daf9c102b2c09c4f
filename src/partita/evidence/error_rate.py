"""The error rate e of the modal model, integrated out when the modes are given.

A variable with m levels takes its mode with probability 1 - e, and each other level with
e / (m - 1). The prior of e is Beta(1/2, 1/2), cut to [0, (m - 1) / m] and renormalised.
"""

import math

import numpy as np

from partita.runtime.arrays import Floats
from partita.runtime.kernels import kernel, subkernel


@subkernel
def log_error_integral(mismatches: float, total: float, bound: float) -> float:
    """log of the prior mean of e^mismatches (1 - e)^(total - mismatches), for e up to `bound`.

    The likelihood has the further factor (m - 1)^-mismatches.
    """
    a, b = mismatches + 0.5, total - mismatches + 0.5
    log_prior_mass = math.log(2 * math.asin(math.sqrt(bound)))
    log_edge = a * math.log(bound) + b * math.log1p(-bound)
    if bound < (a + 1) / (a + b + 2):
        return log_edge + math.log(_beta_fraction(a, b, bound) / a) - log_prior_mass
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    beyond = math.exp(log_edge - log_beta) * _beta_fraction(b, a, 1 - bound) / b
    return log_beta + math.log1p(-beyond) - log_prior_mass


@kernel
def log_error_integrals(mismatches: Floats, total: float, bound: float) -> Floats:
    """`log_error_integral` for each number of mismatches."""
    result = np.empty(len(mismatches))
    for i in range(len(mismatches)):
        result[i] = log_error_integral(mismatches[i], total, bound)
    return result


@subkernel
def _beta_fraction(a: float, b: float, x: float) -> float:
    """The continued fraction of the incomplete beta function (DLMF 8.17.22), by Lentz's method."""
    numerators, denominators = 1.0, 1 / (1 - (a + b) * x / (a + 1))
    value = denominators
    for k in range(1, 10**8):
        before = value
        even = k * (b - k) * x / ((a + 2 * k - 1) * (a + 2 * k))
        odd = -(a + k) * (a + b + k) * x / ((a + 2 * k) * (a + 2 * k + 1))
        for term in (even, odd):
            denominators = 1 / (1 + term * denominators)
            numerators = 1 + term / numerators
            value *= numerators * denominators
        if not abs(value - before) > 1e-15 * value:
            break
    return value
