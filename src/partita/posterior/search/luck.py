"""Random numbers for kernels. Handing over NumPy's generator is slow beside a short search."""

import numpy as np

from partita.runtime.arrays import Ints
from partita.runtime.kernels import inplace, subkernel, unsigned


@subkernel
def new_luck(seed: int) -> Ints:
    """The state of a linear congruential generator."""
    luck = np.empty(1, np.uint64)
    luck[0] = seed
    for _ in range(3):  # so that seeds in a row give unrelated streams
        uniform(luck)
        luck[0] ^= luck[0] >> unsigned(32)
    return luck


@inplace
def uniform(luck: Ints) -> float:
    """A random number in [0, 1)."""
    luck[0] = luck[0] * unsigned(6364136223846793005) + unsigned(1442695040888963407)
    return (luck[0] >> unsigned(11)) * 2.0**-53


@inplace
def pick(luck: Ints, n: int) -> int:
    """A random number in `range(n)`."""
    return int(n * uniform(luck))
