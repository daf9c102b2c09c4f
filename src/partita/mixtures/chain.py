"""One Markov chain: its start, its schedule of moves, and its record."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from partita.mixtures.families.base import Columns
from partita.mixtures.model import Model, take_rows
from partita.mixtures.moves.split_merge import split_or_merge
from partita.mixtures.moves.sweep import draw_parameters, sweep
from partita.mixtures.state import (
    UNPLACED,
    State,
    clusters,
    is_full,
    log_posterior,
    new_state,
    resum,
)
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import kernel
from partita.runtime.threads import checkpoint

_CHUNK = 2e8  # multiplications in one call of the kernel: about 50 ms
_RESUM_EVERY = 32


class Schedule(NamedTuple):
    """The moves in one iteration. A fraction of a proposal means one every few iterations."""

    sweep: bool
    plain: float
    guided: float
    learning: int = 1  # updates of the hyperparameters after a sweep


def schedule_for(n_items: int) -> Schedule:
    """A proposal costs a share of a sweep, and is the less often accepted the longer the table."""
    plain = min(max(4000 / n_items, 1.0), 5.0)
    return Schedule(True, plain, plain / 4, min(1 + n_items // 1000, 12))


_WARMING = Schedule(True, 2.0, 2.0)


class Record(NamedTuple):
    """What a chain keeps of its iterations."""

    labels: Ints
    log_posterior: Floats


class Chain:
    """A chain on the rows `items` of `data`, from `labels`. A sweep places unplaced items."""

    def __init__(self, model: Model, data: list[Columns], labels: Ints, rng: Generator) -> None:
        self.prior, self.rng = model.prior, rng
        likelihood, self.widths, self.hyper = model.bind(data)
        items = np.flatnonzero(labels != UNPLACED)
        self.state = new_state(likelihood, self.widths, self.prior, items, labels)

    @property
    def cost(self) -> float:
        """About how many multiplications an iteration takes now."""
        n_clusters = int(self.state.counters["n_clusters"][0])
        n_items = len(self.state.items)
        passes = n_clusters + 3 + 2 * schedule_for(n_items).plain
        return passes * (n_items * (self.widths.item_cost + 12) + 12 * self.widths.cluster_cost)

    def admit(self, items: Ints) -> None:
        """Go on with `items`, which include those in play so far."""
        s = self.state
        self.state = new_state(s.likelihood, self.widths, self.prior, items, s.labels)

    def run(self, n_kept: int, thin: int = 1, schedule: Schedule | None = None) -> Record:
        """Make `n_kept` x `thin` iterations, keeping the last of each `thin`."""
        record = Record(np.empty((n_kept, len(self.state.labels)), np.int32), np.empty(n_kept))
        schedule, done = schedule or schedule_for(len(self.state.items)), 0
        while done < n_kept * thin:
            checkpoint()
            stop = min(n_kept * thin, done + 1 + int(_CHUNK / self.cost))
            done = _advance(self.state, schedule, self.rng, done, stop, thin, record)
            if done < stop:
                self._make_room()
        return record

    def _make_room(self) -> None:
        counters = self.state.counters
        self.admit(self.state.items)
        self.state.counters["cursor"] = counters["cursor"]


def warmed_up(
    model: Model, data: list[Columns], n_seeds: int, n_warmup: int, rng: Generator
) -> Chain:
    """A chain that began with `n_seeds` clusters and has made `n_warmup` iterations.

    On a long table it first runs on growing samples of the rows, where wrong turns cost little.
    """
    order = rng.permutation(len(data[0].values))
    stages = [len(order)]
    while stages[0] > 2000:
        stages.insert(0, stages[0] // 4)
    labels = np.full(len(order), UNPLACED)
    first = order[: stages[0]]
    labels[first] = _nearest_seeds(model, take_rows(data, first), n_seeds)
    chain = Chain(model, data, labels, rng)
    for size in stages:
        chain.admit(np.sort(order[:size]))
        n_iterations = n_warmup if size == len(order) else max(20, 300_000 // size)
        if n_iterations:
            chain.run(1, n_iterations, _WARMING if size == stages[0] else None)
    return chain


def _nearest_seeds(model: Model, data: list[Columns], n_seeds: int) -> Ints:
    """For each row, which of the first `n_seeds` rows it is most like."""
    gaps = np.zeros((min(n_seeds, len(data[0].values)), len(data[0].values)))
    for block, cells in zip(model.blocks, data, strict=True):
        values = block.scaled(cells).values
        for seed, gap in zip(values, gaps, strict=False):
            apart = values != seed if len(cells.n_levels) else (values - seed) ** 2
            gap += np.nansum(apart, axis=1)
    return gaps.argmin(axis=0)


@kernel
def _advance(
    s: State, schedule: Schedule, rng: Generator, start: int, stop: int, thin: int, record: Record
) -> int:
    """Make iterations `start` to `stop`, or until there is no room. Returns the next to make."""
    counters = s.counters[0]
    for step in range(start, stop):
        t = counters.iteration
        if t % _RESUM_EVERY == 0:
            resum(s)
        counters.iteration += 1
        if schedule.sweep:
            if is_full(s) or not sweep(s, rng):
                return step
            for update in range(schedule.learning):
                if update:
                    draw_parameters(s, rng)
                s.likelihood.learn(s.stats, s.params, clusters(s), rng)
        n_plain = int((t + 1) * schedule.plain) - int(t * schedule.plain)
        n_guided = int((t + 1) * schedule.guided) - int(t * schedule.guided)
        for proposal in range(n_plain + n_guided):
            if is_full(s):
                return step
            split_or_merge(s, proposal >= n_plain, rng)
        if (step + 1) % thin == 0:
            kept = record.labels[step // thin]
            for i in range(len(kept)):
                kept[i] = s.labels[i]
            record.log_posterior[step // thin] = log_posterior(s)
    return stop
