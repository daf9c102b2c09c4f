import numpy as np
import pandas as pd
import pytest

import partita
from tests import slow

ADDITIVE = [partita.VI, partita.Binder, partita.Triplet]
OTHERS = ["ari", "nvi", "id", "nid"]


def noisy(rng, n_items, n_draws, n_clusters, astray=0.1):
    truth = rng.integers(n_clusters, size=n_items)
    shape = (n_draws, n_items)
    return truth, np.where(rng.random(shape) < astray, rng.integers(n_clusters, size=shape), truth)


@pytest.mark.parametrize("kind", ADDITIVE)
def test_the_search_finds_the_optimum_of_up_to_nine_items(kind):
    rng = np.random.default_rng(0)
    for case in range(300):
        labels = slow.random_draws(rng, rng.integers(2, 10), rng.choice([2, 5, 20, 60, 200]))
        weights = rng.exponential(size=len(labels)) if case % 3 == 0 else np.ones(len(labels))
        cost = 1.0 if case % 2 else rng.uniform(0.2, 1.8)
        best = partita.estimate(partita.Draws(labels, weights), kind(cost), random_state=case)
        least = slow.least_additive_loss(labels, weights, kind.name, cost)
        assert best.expected_loss == pytest.approx(least, abs=1e-12)


@pytest.mark.parametrize("loss", [*OTHERS, "vi", "binder"])
def test_the_search_agrees_with_enumeration_under_a_limit_on_clusters(loss):
    rng = np.random.default_rng(1)
    for case in range(60):
        draws = slow.random_draws(rng, rng.integers(2, 9), rng.choice([3, 20, 80]))
        limit = [None, 1, 2, 3][case % 4]
        found, least = (partita.estimate(draws, loss, m, limit, case) for m in ("search", "exact"))
        assert found.expected_loss == pytest.approx(least.expected_loss, abs=1e-12)
        assert found.n_clusters <= (limit or 9)


@pytest.mark.parametrize("loss", [*OTHERS, "vi", "triplet"])
def test_enumeration_agrees_with_the_definition(loss):
    draws = slow.random_draws(np.random.default_rng(2), 5, 4)
    least = min(
        np.mean([slow.distance(draw, labels, loss) for draw in draws])
        for labels in partita.all_partitions(5)
    )
    assert partita.estimate(draws, loss, "exact").expected_loss == pytest.approx(least)


@pytest.mark.parametrize("loss", [*OTHERS, "vi", "binder", "triplet", partita.VI(0.4)])
@pytest.mark.parametrize("shape", [(12, 80), (200, 20)])
def test_the_best_draw_is_exact(loss, shape):
    rng = np.random.default_rng(3)
    for _ in range(4):
        draws = partita.Draws(slow.random_draws(rng, *shape), rng.exponential(size=shape[1]))
        least = min(partita.expected_loss(draws, draw, loss) for draw in draws.labels)
        assert partita.estimate(draws, loss, "draws").expected_loss == pytest.approx(least)


def test_the_mode_counts_repeats_whatever_their_labels():
    labels = [[0, 1, 2], [0, 0, 1], [5, 5, 3], [0, 1, 1]]
    assert partita.estimate(labels, method="mode").labels.tolist() == [0, 0, 1]
    weighted = partita.Draws(labels, [9, 1, 1, 3])
    assert partita.estimate(weighted, method="mode").labels.tolist() == [0, 1, 2]
    assert partita.estimate(weighted, method="mode", max_clusters=2).labels.tolist() == [1, 0, 0]


@pytest.mark.parametrize("loss", ["vi", "binder"])
def test_the_best_cut_then_the_greedy_walk_then_the_search(loss):
    from scipy.cluster.hierarchy import cut_tree, linkage
    from scipy.spatial.distance import squareform

    rng = np.random.default_rng(4)
    draws = partita.Draws(noisy(rng, 30, 40, 4, astray=0.55)[1], rng.exponential(size=40))
    apart = squareform(1 - partita.similarity(draws))
    cuts = [cut for way in ("average", "complete") for cut in cut_tree(linkage(apart, way)).T]
    cut, walk, search = (
        partita.estimate(draws, loss, method, random_state=0).expected_loss
        for method in ("hierarchical", "greedy", "search")
    )
    assert cut == pytest.approx(min(partita.expected_loss(draws, one, loss) for one in cuts))
    assert search <= walk + 1e-12 <= cut + 2e-12


@pytest.mark.parametrize("n_clusters", [3, 150, 400])
def test_there_is_no_cap_on_the_number_of_clusters(n_clusters):
    truth, draws = noisy(np.random.default_rng(5), 2000, 40, n_clusters)
    assert partita.distance(truth, partita.estimate(draws, random_state=0)) == 0


def test_an_estimate_may_have_more_clusters_than_any_draw():
    draws = np.random.default_rng(6).integers(4, size=(400, 120))
    assert partita.estimate(draws, "binder", random_state=0).n_clusters == 120


def test_a_limit_on_clusters_merges_the_cheapest():
    truth = np.repeat([0, 1, 2, 3], [50, 40, 4, 3])
    best = partita.estimate([truth] * 3, max_clusters=3, random_state=0)
    assert best.sizes.tolist() == [50, 40, 7]


def test_weights_act_as_repeats():
    rng = np.random.default_rng(7)
    labels, repeats = slow.random_draws(rng, 9, 12), rng.integers(0, 4, 12)
    weighted = partita.estimate(partita.Draws(labels, repeats), "binder", random_state=0)
    repeated = np.repeat(labels, repeats, axis=0)
    assert weighted.expected_loss == pytest.approx(
        partita.estimate(repeated, "binder", "exact").expected_loss
    )
    assert np.allclose(partita.similarity(weighted.draws), partita.similarity(repeated))


def test_a_seed_gives_one_result_on_any_number_of_threads():
    draws = noisy(np.random.default_rng(8), 700, 400, 6, astray=0.45)[1]
    one, many = (partita.estimate(draws, "binder", random_state=3, n_jobs=n) for n in (1, 5))
    assert one.expected_loss == many.expected_loss
    for name in ("labels", "membership", "stability"):
        assert np.array_equal(getattr(one, name), getattr(many, name))


def test_membership_and_stability_follow_their_definitions():
    rng = np.random.default_rng(9)
    for case in range(25):
        labels, weights = slow.random_draws(rng, 14, 9), rng.exponential(size=9)
        best = partita.estimate(partita.Draws(labels, weights), "binder", random_state=case)
        membership, stability = slow.membership_and_stability(labels, weights, best.labels)
        assert np.allclose(best.membership, membership)
        assert np.allclose(best.certainty, membership[np.arange(14), best.labels])
        assert np.allclose(best.stability, stability)


def test_results_keep_the_items_names():
    draws = pd.DataFrame([[0, 1, 1], [0, 1, 1], [0, 0, 1]], columns=["ant", "bee", "cat"])
    best = partita.estimate(draws, random_state=0)
    assert best.labels.to_dict() == {"ant": 1, "bee": 0, "cat": 0}
    assert list(best.membership.index) == list(partita.similarity(draws)) == list(draws)
    assert partita.expected_loss(draws, best.labels[::-1]) == partita.expected_loss(
        draws, [1, 0, 0]
    )


@pytest.mark.parametrize("method", ["search", "mode", "draws", "hierarchical", "greedy", "exact"])
@pytest.mark.parametrize("loss", ["vi", "ari", "nid"])
def test_the_smallest_inputs(method, loss):
    for labels in ([4], [1, 1], [1, 2]):
        best = partita.estimate([labels], loss, method)
        assert (best.expected_loss, best.n_clusters) == (0, len(set(labels)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "salso"}, "Unknown method 'salso'"),
        ({"method": "exact"}, "at most 11 items"),
        ({"method": "mode", "max_clusters": 2}, "Every draw has at least 12 clusters"),
        ({"max_clusters": 0}, "max_clusters must be"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"random_state": -1}, "seed"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(partita.InputError, match=message):
        partita.estimate([range(12)], **options)


@pytest.mark.parametrize("seed", range(3))
def test_draws_with_many_clusters_and_rival_modes(seed):
    """These use the sparse table, and price grafts into clusters that they share no draw with."""
    rng = np.random.default_rng(seed)
    modes = np.tile(rng.integers(70, size=900), (4, 1))
    for mode in modes[1:]:
        mode[:] = rng.integers(70, size=(70, 2))[mode, rng.integers(2, size=900)]
    labels = modes[rng.integers(4, size=120)]
    labels = np.where(rng.random(labels.shape) < 0.05, rng.integers(70, size=labels.shape), labels)
    for loss in ("vi", "binder"):
        best = partita.estimate(labels, loss, random_state=seed)
        found = partita.expected_loss(labels, best, loss)
        assert best.expected_loss == pytest.approx(found, abs=1e-12)
        assert found <= min(partita.expected_loss(labels, m, loss) for m in modes)


@pytest.mark.parametrize("loss", [partita.Triplet(), partita.VI(0.2)])
def test_items_are_set_apart_where_clusters_outgrow_the_table(loss, monkeypatch):
    rng = np.random.default_rng(3)
    _, labels = noisy(rng, 200, 60, 3, astray=np.where(np.arange(200) < 120, 0.9, 0.05))
    roomy = partita.estimate(labels, loss, random_state=0)
    monkeypatch.setattr("partita.posterior.search.polish._most_room", lambda problem: 16)
    best = partita.estimate(labels, loss, random_state=0)
    assert best.n_clusters > 50
    assert best.expected_loss == pytest.approx(roomy.expected_loss, rel=0.01)
    alone = np.where(np.eye(200, dtype=bool), 200, best.labels)
    least = min(partita.expected_loss(labels, other, loss) for other in alone)
    assert least >= best.expected_loss - 1e-12
