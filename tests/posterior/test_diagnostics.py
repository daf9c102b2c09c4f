import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.signal import lfilter

import partita
from partita.posterior.mixing import rhat_and_ess

FIRST, SECOND = [0, 0, 0, 1, 1, 1], [0, 1, 0, 1, 0, 1]


def independent(n_chains, n_draws):
    return np.random.default_rng(0).integers(3, size=(n_chains, n_draws, 12))


@pytest.mark.parametrize("n_chains", [1, 4])
def test_independent_draws_have_converged(n_chains):
    found = partita.diagnose(independent(n_chains, 2000))
    assert found.converged
    assert found.ess["entropy"] == pytest.approx(2000 * n_chains, rel=0.2)


@pytest.mark.parametrize("n_chains", [1, 4])
def test_chains_that_sit_at_one_partition_have_converged(n_chains):
    found = partita.diagnose(np.tile(FIRST, (n_chains, 200, 1)))
    assert (found.converged, found.max_rhat, found.min_ess) == (True, 1, 200 * n_chains)


@pytest.mark.parametrize("astray", [0, 0.02])
def test_chains_that_sit_at_different_partitions_of_the_same_sizes_have_not(astray):
    labels = np.repeat([[FIRST], [SECOND]], 1000, axis=1)
    labels[np.random.default_rng(1).random(labels.shape) < astray] = 2
    assert partita.diagnose(labels).max_rhat > 1.5
    assert not partita.diagnose(labels.reshape(-1, 6)).converged


def test_repeating_each_draw_adds_no_effective_draws():
    found = partita.diagnose(np.repeat(independent(4, 500), 10, axis=1))
    assert found.ess["entropy"] == pytest.approx(2000, rel=0.25)


def test_a_few_heavy_weights_leave_few_effective_draws():
    weights = np.where(np.arange(2000) % 100, 1e-9, 1)
    assert partita.diagnose(partita.Draws(independent(2, 1000), weights)).min_ess < 25


def test_a_samplers_own_trace_is_checked():
    draws = partita.Draws(independent(2, 500), traces={"energy": np.arange(1000)})
    found = partita.diagnose(draws)
    assert found.rhat["energy"] > 2
    assert not found.converged


def test_too_few_draws_are_not_judged_converged():
    assert not partita.diagnose([FIRST] * 5).converged


@pytest.mark.parametrize("memory", [-0.6, 0, 0.7, 0.99])
@pytest.mark.parametrize("shape", [(4, 1000), (2, 201), (3, 60)])
def test_rhat_and_ess_are_those_of_arviz(memory, shape):
    rng = np.random.default_rng(2)
    trace = lfilter([1], [1, -memory], rng.normal(size=shape)) + 0.1 * rng.random((shape[0], 1))
    for values in (trace, trace.round()):
        expected = np.array([array_stats.rhat(values), array_stats.ess(values, method="bulk")])
        assert rhat_and_ess(values) == pytest.approx(expected, rel=1e-9)
