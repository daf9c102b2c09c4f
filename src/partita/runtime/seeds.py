"""Random generators from what users pass as `random_state`."""

import secrets

import numpy as np

from partita.runtime.errors import check_count

Seed = int | np.random.Generator | np.random.RandomState | None


def generator(random_state: Seed) -> np.random.Generator:
    """A generator that can `spawn` a stream for each job, so that threads change no result."""
    return np.random.default_rng(_entropy(random_state))


def whole_seed(random_state: Seed) -> int:
    """A seed for a kernel's own generator, below 2^61."""
    return _entropy(random_state) % (2**61 - 1)


def fixed_generator() -> np.random.Generator:
    """The same stream in every run, and not one from which a user's data was simulated."""
    return np.random.default_rng(list(b"partita"))


def _entropy(random_state: Seed) -> int:
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**63))
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    if random_state is None:
        return secrets.randbits(128)
    return check_count("The seed (random_state)", random_state, minimum=0)
