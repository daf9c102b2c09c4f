"""Chains of single moves, apart from the other trials."""

import itertools

import numpy as np
import pytest

import partita
from partita.partitions.losses import as_loss
from partita.posterior.problem import as_problem
from partita.posterior.search.candidate import expected, new_candidate, place
from partita.posterior.search.chains import try_chains
from partita.posterior.search.descent import ALL, new_margins, settle
from partita.posterior.search.layout import laid_out
from partita.posterior.search.trials import new_trial
from partita.runtime.kernels import kernel


@kernel
def chained(room, labels):
    c = new_candidate(room)
    m, trial = new_margins(c), new_trial(c)
    place(c, labels)
    settle(c, m, ALL)
    settled = c.labels.copy()
    return settled, try_chains(c, m, trial, expected(c), np.inf), c.labels


def test_items_that_gain_only_together_cross_a_boundary():
    rng, start, n_ridges = np.random.default_rng(0), np.repeat([0, 0, 1], [5, 20, 20]), 0
    for _ in range(30):
        draws = np.tile(start, (400, 1))
        draws[:, :5] = rng.random((400, 5)) < rng.uniform(0.49, 0.55)
        room = laid_out(as_problem(partita.Draws(draws), as_loss("vi"))).room_for(8)
        settled, loss, labels = chained(room, start)
        sides = itertools.product([0, 1], repeat=5)
        least = min(partita.expected_loss(draws, [*side, *start[5:]]) for side in sides)
        assert loss == pytest.approx(partita.expected_loss(draws, labels), abs=1e-12)
        if (before := partita.expected_loss(draws, settled)) > least + 1e-12:
            n_ridges += 1
            assert loss < before
    assert n_ridges >= 5
