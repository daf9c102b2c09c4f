"""Run EM from many starts at once, and drop those that cannot win."""

import numpy as np

from partita.evidence.classes.em import Runs, climb
from partita.evidence.classes.patterns import Patterns
from partita.evidence.classes.structure import Structure
from partita.runtime.arrays import Floats, Ints
from partita.runtime.threads import blocks, checkpoint, n_threads, run_jobs

# Changes of log likelihood per unit of weight.
_SAME, _ROUGH, _CONVERGED, _EXACT = 1e-5, 1e-7, 1e-9, 1e-13
_PATIENCE = 30  # a start is dropped if it would trail after this many times its latest gain
# Work is counted in products of probabilities.
_WORK_PER_CALL = 10**8  # small enough for Ctrl-C to be prompt
_WORK_FOR_THREADS = 2 * 10**6


class Race:
    """Starts that climb in rounds. Rounds end together, so threads change no result."""

    def __init__(self, data: Patterns, model: Structure, states: Floats, max_iter: int) -> None:
        n = len(states)
        self.data, self.model, self.states, self.max_iter = data, model, states, max_iter
        self.values, self.gains = np.full(n, -np.inf), np.full(n, np.inf)
        self.n_steps = np.zeros(n, np.int64)
        self._runs = Runs(states, self.values, self.gains, np.ones(n), self.n_steps)
        self._size = float(data.weights.sum())
        self.same = _SAME * self._size  # optima this close count as one
        self._work_per_cycle = 3 * states.shape[2] * (data.entries.size + 4 * data.levels.size)

    @property
    def work(self) -> float:
        """The products of probabilities taken so far."""
        return float(self.n_steps.sum()) * self._work_per_cycle / 3

    def run(self, n_jobs: int | None, to_beat: float = -np.inf) -> None:
        """Climb until each start has settled or is hopeless."""
        running, n_cycles = np.arange(len(self.states)), 5
        while len(running):
            self.advance(running, n_cycles, n_jobs)
            hope = self.values + _PATIENCE * self.gains + self.same
            unsettled = (self.gains >= _ROUGH * self._size) & (self.n_steps < self.max_iter)
            running = np.flatnonzero(unsettled & (hope >= max(to_beat, self.values.max())))
            n_cycles += n_cycles // 2

    def polish(self, start: int, exactly: bool = True) -> bool:
        """Take one start to convergence, if `max_iter` allows, and say whether it did."""
        tolerance = _EXACT if exactly else _CONVERGED
        while self.gains[start] >= tolerance * self._size and self.n_steps[start] < self.max_iter:
            self.advance(np.array([start]), 200, 1, tolerance)
        return bool(self.gains[start] < _CONVERGED * self._size)

    def advance(
        self, starts: Ints, n_cycles: int, n_jobs: int | None, tolerance: float = _ROUGH
    ) -> None:
        """Let each of `starts` climb for a round."""
        n_cycles = min(n_cycles, max(2, _WORK_PER_CALL // self._work_per_cycle))
        n_cycles = max(1, min(n_cycles, (self.max_iter - int(self.n_steps[starts].max())) // 3))
        work = n_cycles * self._work_per_cycle

        def climb_block(block: slice) -> None:
            checkpoint()
            climb(
                self.data, self.model, self._runs, starts[block], n_cycles, tolerance * self._size
            )

        threads = n_threads(n_jobs) if work * len(starts) > _WORK_FOR_THREADS else 1
        size = min(-(-len(starts) // threads), _WORK_PER_CALL // (10 * work))
        if threads > 1:
            run_jobs(climb_block, blocks(len(starts), size), threads)
        else:
            for block in blocks(len(starts), size):
                climb_block(block)
