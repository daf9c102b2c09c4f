"""The best fit of one model: many starts race, and the winner is polished."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from partita.evidence.classes.e_step import expect
from partita.evidence.classes.patterns import Patterns
from partita.evidence.classes.race import Race
from partita.evidence.classes.starts import neighbours, random_starts, split_to
from partita.evidence.classes.structure import Structure
from partita.runtime.arrays import Floats

_MAX_FAILURES, _MAX_MOVES = 3, 20
_WORK_FOR_MOVES = 3e9  # large tables get fewer rounds of moves, but at least one


@dataclass(frozen=True, eq=False)
class Fit:
    """The best state found, how many random starts reached it, and the EM steps of them all."""

    model: Structure
    state: Floats
    log_likelihood: float
    converged: bool
    n_reached: int
    n_steps: int


def search(
    data: Patterns,
    model: Structure,
    n_init: int,
    max_iter: int,
    rng: np.random.Generator,
    n_jobs: int | None,
    nested: Sequence[Fit] = (),
) -> Fit:
    """Fit from `n_init` random starts, and from the `nested` fits, which it then cannot trail."""
    n_random = n_init if model.n_classes > 1 else 1
    states = random_starts(data, model.n_classes, n_random, rng)
    n_steps = 0
    if not model.free:
        # Modes set at random stick. Half the starts first find their classes unconstrained.
        relaxed = Race(data, model._replace(free=True), states, max_iter)
        relaxed.advance(np.flatnonzero(np.arange(n_random) % 4 < 2), 3, n_jobs)
        n_steps += relaxed.n_steps.sum()
    inherited = [split_to(data, fit.state, model.n_classes, rng) for fit in nested]
    races = [Race(data, model, np.concatenate([states, *inherited]), max_iter)]
    races[0].run(n_jobs)
    # A free model has fewer local optima: it needs moves only if little else vouches for its best.
    agreement = np.mean(races[0].values >= races[0].values.max() - races[0].same)
    if model.n_classes > 1 and not (model.free and (nested or agreement >= 0.8)):
        races += _move_modes(races[0], n_init, rng, n_jobs)
    winner = max(races, key=lambda race: race.values.max())
    best = int(winner.values.argmax())
    n_reached = int((races[0].values[:n_random] >= winner.values[best] - winner.same).sum())
    converged = winner.polish(best)
    return Fit(
        model,
        winner.states[best].copy(),
        float(winner.values[best]),
        converged,
        n_reached * n_init // n_random,
        int(n_steps + sum(race.n_steps.sum() for race in races)),
    )


def _move_modes(
    first: Race, n_starts: int, rng: np.random.Generator, n_jobs: int | None
) -> list[Race]:
    """Race the neighbours of the best optima not yet tried, until several in a row gain nothing."""
    data, best = first.data, first.values.max()
    untried = list(zip(first.values, first.states, strict=True))
    races: list[Race] = []
    tried = np.empty(0)
    n_failures, max_failures = 0, 1 if first.model.free else _MAX_FAILURES
    while untried and n_failures < max_failures and len(races) < _MAX_MOVES:
        value, state = max(untried, key=lambda optimum: optimum[0])
        tried = np.append(tried, value)
        starts = neighbours(data, state, expected(data, state)[0], n_starts, rng)
        starts = starts[:n_starts] if first.model.free else starts  # no single mode sticks there
        race = Race(data, first.model, starts, first.max_iter)
        race.run(n_jobs, to_beat=best)
        races.append(race)
        if sum(done.work for done in races) > _WORK_FOR_MOVES:
            break
        n_failures = 0 if race.values.max() > best + race.same else n_failures + 1
        best = max(best, race.values.max())
        untried += zip(race.values, race.states, strict=True)
        distances = np.abs(np.subtract.outer([value for value, _ in untried], tried))
        untried = list(compress(untried, distances.min(axis=1) > race.same))
    return races


def expected(data: Patterns, state: Floats) -> tuple[Floats, Floats, Floats]:
    """The expected counts, each pattern's memberships, and each pattern's log likelihood."""
    counts, rows = np.zeros(state.shape), np.empty((len(data.weights), state.shape[1] + 1))
    expect(data, state, counts, rows)
    n_classes = np.count_nonzero(state[-1])
    return counts[:, :n_classes], rows[:, :n_classes], rows[:, -1]
