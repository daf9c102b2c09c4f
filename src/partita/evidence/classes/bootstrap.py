"""Refit a latent class model to resampled rows."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from partita.evidence.classes.patterns import Patterns
from partita.evidence.classes.race import Race
from partita.evidence.classes.search import Fit, expected
from partita.evidence.classes.starts import as_states, neighbours
from partita.runtime.arrays import Floats
from partita.runtime.progress import task
from partita.runtime.threads import run_jobs

_N_NEIGHBOURS = 10


def resampled_states(
    data: Patterns,
    fit: Fit,
    n_resamples: int,
    max_iter: int,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> Floats:
    """resample x level x class, the last level being the weights. Classes keep their meaning."""
    n_classes, size = fit.model.n_classes, float(data.weights.sum())
    counts, memberships, _ = expected(data, fit.state)
    # Probabilities at 0 are lifted off it, or EM would seem to have converged there.
    start = as_states(data, fit.state[None, :, :n_classes] + 1e-3)

    def refit(stream: np.random.Generator) -> Floats:
        weights = stream.multinomial(max(1, round(size)), data.weights / size).astype(float)
        starts = [start]
        if not fit.model.free:
            starts.append(neighbours(data, fit.state, counts, _N_NEIGHBOURS, stream))
        race = Race(data._replace(weights=weights), fit.model, np.concatenate(starts), max_iter)
        race.run(n_jobs=1)
        best = int(race.values.argmax())
        race.polish(best, exactly=False)
        overlap = (memberships.T * data.weights) @ expected(data, race.states[best])[1]
        advance(1)
        return race.states[best][:, linear_sum_assignment(overlap, maximize=True)[1]]

    with task("Bootstrap", n_resamples) as advance:
        return np.array(run_jobs(refit, rng.spawn(n_resamples), n_jobs))
