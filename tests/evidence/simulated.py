import numpy as np


def answers(n_rows, n_levels, weights, seed, missing=0.0, concentration=0.5):
    """Rows from a latent class model with random profiles, and those profiles."""
    rng = np.random.default_rng(seed)
    classes = rng.choice(len(weights), n_rows, p=weights)
    profiles = [rng.dirichlet([concentration] * m, len(weights)) * 0.9 + 0.1 / m for m in n_levels]
    draws = [(rng.random((n_rows, 1)) > p.cumsum(axis=1)[classes, :-1]).sum(1) for p in profiles]
    rows = np.where(rng.random((n_rows, len(n_levels))) < missing, np.nan, np.transpose(draws))
    return rows, profiles
