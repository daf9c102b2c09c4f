"""exp and log for kernels, without calls or branches, so that loops over them vectorise.

`exp` and `log` are within a few units in the last place of NumPy's.
"""

import math

import numpy as np

from partita.runtime.kernels import inline

_LOG_2_HIGH, _LOG_2_LOW = 0.693147180369123816490, 1.90821492927058770002e-10
_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in the lowest bits
_EXP_SERIES = tuple(1 / math.factorial(n) for n in range(12, -1, -1))
_ATANH_SERIES = tuple(2 / n for n in range(19, 0, -2))
_ROOT_HALF = int(np.float64(math.sqrt(0.5)).view(np.int64))
_ROOT_HALF_32 = int(np.float32(math.sqrt(0.5)).view(np.int32))
_LOG2_SERIES_32 = tuple(np.float32(2 / (n * math.log(2.0))) for n in (5, 3, 1))


@inline
def exp(x: float) -> float:
    """e to the x, with x held between -700 and 700."""
    x = -700.0 if x < -700.0 else (700.0 if x > 700.0 else x)
    shifted = x * (1 / math.log(2.0)) + _ROUNDER
    n = shifted - _ROUNDER
    r = x - n * _LOG_2_HIGH - n * _LOG_2_LOW
    series = 0.0
    for coefficient in _EXP_SERIES:
        series = series * r + coefficient
    return series * np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64)


@inline
def log(x: float) -> float:
    """The natural logarithm of a positive, finite, normal number."""
    bits = np.float64(x).view(np.int64)
    n = (bits - _ROOT_HALF) >> 52
    mantissa = np.int64(bits - (n << 52)).view(np.float64)
    s = (mantissa - 1) / (mantissa + 1)
    series = 0.0
    for coefficient in _ATANH_SERIES:
        series = series * (s * s) + coefficient
    return np.int32(n) * math.log(2.0) + s * series


@inline
def rough_log2(x: np.float32) -> np.float32:
    """To within 1e-5 in float32, so twice as many at once. It is finite at 0."""
    one, bits = np.float32(1), np.float32(x).view(np.int32)
    n = np.int32(bits - _ROOT_HALF_32) >> 23
    mantissa = np.int32(bits - (n << 23)).view(np.float32)
    s, series = (mantissa - one) / (mantissa + one), np.float32(0)
    for coefficient in _LOG2_SERIES_32:
        series = series * (s * s) + coefficient
    return np.float32(np.int32(n)) + s * series
