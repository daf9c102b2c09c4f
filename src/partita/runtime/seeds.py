"""Random generators from what users pass as `random_state`."""

import numpy as np

from partita.runtime.errors import check_count

Seed = int | np.random.Generator | np.random.RandomState | None


def generator(random_state: Seed) -> np.random.Generator:
    """A generator that can `spawn` a stream for each job, so that threads change no result."""
    if isinstance(random_state, np.random.Generator):
        return np.random.default_rng(random_state.integers(2**63))
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31))
    if random_state is None:
        return np.random.default_rng()
    return np.random.default_rng(check_count("The seed (random_state)", random_state, minimum=0))


def fixed_generator() -> np.random.Generator:
    """The same stream in every run, and not one from which a user's data was simulated."""
    return np.random.default_rng(list(b"partita"))
