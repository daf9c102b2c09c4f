"""The search on posteriors whose best partition no single move leads to."""

import itertools

import numpy as np
import pytest

import partita
from partita.posterior.search import strategy
from tests import slow


def mixture_draws(rng, n_items, n_draws, n_clusters, gap):
    """Labels of points on a line, given wavering centres that are `gap` apart."""
    centres = gap * np.arange(n_clusters)
    x = rng.choice(centres, n_items) + rng.normal(size=n_items)
    drawn = centres + rng.normal(size=(n_draws, 1, n_clusters)) * np.sqrt(n_clusters / n_items)
    logs = -((x[:, None] - drawn) ** 2) / 2
    return (logs + rng.gumbel(size=logs.shape)).argmax(axis=2)


@pytest.mark.parametrize("loss", ["vi", "binder", "triplet"])
def test_items_that_move_only_in_blocks(loss):
    """Misses are allowed at a rate of 1 in 200: four or more in 120 then have a chance of 0.3%."""
    rng, n_missed = np.random.default_rng(0), 0
    for seed in range(120):
        blocks, copies = mixture_draws(rng, 9, 200, 5, 1.5), rng.integers(3, 15, 9)
        least = slow.least_additive_loss(blocks, np.ones(200), loss, copies=copies)
        found = partita.estimate(blocks.repeat(copies, axis=1), loss, random_state=seed)
        n_missed += found.expected_loss > least + 1e-12
    assert n_missed < 4


def test_the_weightier_of_two_modes_is_found_from_any_seed():
    rng = np.random.default_rng(1)
    modes = rng.integers([[3], [4]], size=(2, 150))
    draws = modes[(np.arange(200) % 20 < 9).astype(int)][rng.permutation(200)]
    draws = np.where(rng.random(draws.shape) < 0.05, rng.integers(6, size=draws.shape), draws)
    target = partita.expected_loss(draws, modes[0])
    losses = [partita.estimate(draws, random_state=seed).expected_loss for seed in range(50)]
    assert max(losses) <= target + 1e-12


def test_the_threads_do_not_change_a_contested_estimate(monkeypatch):
    finest, rng, calls = strategy._from_the_finest, np.random.default_rng(6), []
    monkeypatch.setattr(
        strategy, "_from_the_finest", lambda plans: calls.append(1) or finest(plans)
    )
    for seed in range(20):
        draws = partita.Draws(mixture_draws(rng, 120, 200, 8, 2.5))
        one, two = (partita.estimate(draws, random_state=seed, n_jobs=n) for n in (1, 2))
        assert np.array_equal(one.labels, two.labels)
        assert one.expected_loss == pytest.approx(partita.expected_loss(draws, one.labels))
    assert calls


def single_moves(labels, items):
    for i, k in itertools.product(items, range(labels.max() + 2)):
        yield np.where(np.arange(len(labels)) == i, k, labels)


@pytest.mark.parametrize("n_items", [40, 150])
@pytest.mark.parametrize("loss", ["id", "nid", "nvi", "ari"])
def test_no_single_move_improves_an_estimate(loss, n_items):
    rng = np.random.default_rng(2)
    for seed in range(12):
        draws = partita.Draws(mixture_draws(rng, n_items, 200, 7, 5))
        best = partita.estimate(draws, loss, random_state=seed)
        for moved in single_moves(best.labels, np.flatnonzero(best.certainty < 0.97)):
            assert partita.expected_loss(draws, moved, loss) > best.expected_loss - 1e-12


@pytest.mark.parametrize("loss", ["id", "nid"])
def test_no_two_moves_of_the_least_certain_items_improve_an_estimate(loss):
    rng = np.random.default_rng(5)
    for seed in range(8):
        draws = partita.Draws(mixture_draws(rng, 60, 200, 4, 3.5))
        best = partita.estimate(draws, loss, random_state=seed)
        doubtful = np.argsort(best.certainty)[:6]
        for once in single_moves(best.labels, doubtful):
            for twice in single_moves(once, doubtful):
                assert partita.expected_loss(draws, twice, loss) > best.expected_loss - 1e-12


@pytest.mark.parametrize("loss", ["id", "nid", "nvi", "ari"])
def test_no_grouping_of_the_cells_of_two_modes_beats_an_estimate(loss):
    rng, cells = np.random.default_rng(3), np.array([[0, 0, 0, 1, 1, 1], [0, 1, 2, 0, 1, 2]])
    groupings = np.array(list(partita.all_partitions(6)))
    for seed in range(8):
        cell = rng.integers(6, size=90)
        draws = cells[:, cell][(rng.random(100) < 0.5).astype(int)]
        astray = rng.random(draws.shape) < 0.03
        draws = partita.Draws(np.where(astray, rng.integers(5, size=draws.shape), draws))
        least = min(partita.expected_loss(draws, one[cell], loss) for one in groupings)
        assert partita.estimate(draws, loss, random_state=seed).expected_loss <= least + 1e-12


@pytest.mark.parametrize("max_clusters", [None, 3])
def test_seeds_are_within_a_hundredth_where_clusters_overlap(max_clusters):
    rng = np.random.default_rng(4)
    for _ in range(30):
        draws = partita.Draws(mixture_draws(rng, 120, 200, 8, 2.5))
        found = [
            partita.estimate(draws, max_clusters=max_clusters, random_state=seed)
            for seed in range(10)
        ]
        losses = np.array([partita.expected_loss(draws, one.labels) for one in found])
        assert losses == pytest.approx([one.expected_loss for one in found], abs=1e-12)
        assert max(one.n_clusters for one in found) <= (max_clusters or 120)
        assert losses.max() < 1.01 * losses.min()
