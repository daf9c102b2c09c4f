import itertools

import numpy as np
import pytest

import partita
from tests import slow


def test_similarity_is_the_share_of_draws_that_join_two_items():
    rng = np.random.default_rng(0)
    labels, weights = slow.random_draws(rng, 70, 300), rng.exponential(size=300)
    together = labels[:, :, None] == labels[:, None, :]
    assert np.allclose(partita.similarity(labels), together.mean(axis=0))
    weighted = partita.similarity(partita.Draws(labels, weights))
    assert np.allclose(weighted, np.average(together, axis=0, weights=weights))


def test_similarity_counts_more_draws_than_a_short_integer_holds():
    assert partita.similarity(np.zeros((70_000, 2), int)).min() == 1


def test_a_similarity_matrix_too_large_for_memory_is_refused():
    with pytest.raises(partita.InputError, match=r"8,000\.0 GB.*membership"):
        partita.similarity(np.zeros((2, 10**6), np.uint8))


def test_the_lower_bound_of_vi():
    rng = np.random.default_rng(1)
    for _ in range(20):
        draws = slow.random_draws(rng, 15, 30)
        p, same = partita.similarity(draws), np.equal.outer(draws[0], draws[0])
        in_r = np.log2(same.sum(1) * p.sum(1) / (p * same).sum(1) ** 2).mean()
        assert partita.vi_lower_bound(draws, draws[0], constant=False) == pytest.approx(in_r)
        bound = partita.vi_lower_bound(draws, draws[0])
        assert bound <= min(in_r, partita.expected_loss(draws, draws[0])) + 1e-12


@pytest.mark.parametrize("loss", ["vi", "binder"])
def test_the_credible_ball_follows_its_definition(loss):
    rng = np.random.default_rng(2)
    for level in (0.5, 0.7, 0.9, 0.95, 1.0):
        draws, weights = slow.random_draws(rng, 7, 40), rng.integers(0, 3, 40)
        ball = partita.credible_ball(partita.Draws(draws, weights), draws[0], loss, level)
        draws, centre = np.repeat(draws, weights, axis=0), draws[0]
        each = np.round([slow.distance(draw, centre, loss) for draw in draws], 10)
        radius = min(r for r in each if np.mean(each <= r) >= level)
        inside, k = each <= radius, np.array([len(set(draw)) for draw in draws])
        assert (ball.radius, ball.probability) == pytest.approx((radius, inside.mean()))
        assert [draw in ball for draw in draws] == inside.tolist()
        for bound, among in [
            (ball.coarsest, k == k[inside].min()),
            (ball.finest, k == k[inside].max()),
            (ball.farthest, True),
        ]:
            assert bound.distance == pytest.approx(each[inside & among].max())
            assert bound.distance == pytest.approx(partita.distance(bound.labels, centre, loss))


def shares_of_subpartitions(draws, weights, items):
    """The weight of the draws that group `items` as each draw does."""
    pairs = (draws[:, items, None] == draws[:, None, items]).reshape(len(draws), -1)
    kind = np.unique(pairs, axis=0, return_inverse=True)[1]
    return np.bincount(kind, weights / weights.sum())[kind]


@pytest.mark.parametrize("level", [0.3, 0.6, 0.9, 1.0])
def test_the_core_is_the_largest_and_has_the_probability_that_it_claims(level):
    rng = np.random.default_rng(3)
    subsets = [list(s) for size in range(1, 8) for s in itertools.combinations(range(7), size)]
    for case in range(12):
        draws, weights = slow.random_draws(rng, 7, 20), rng.integers(1, 2 + case % 3, 20)
        core = partita.credible_core(partita.Draws(draws, weights), level, random_state=case)
        held = [shares_of_subpartitions(draws, weights, s).max() >= level - 1e-12 for s in subsets]
        assert core.n_items == max(map(len, itertools.compress(subsets, held)))
        items = core.labels >= 0
        agrees = [partita.distance(draw[items], core.labels[items]) == 0 for draw in draws]
        assert core.probability == pytest.approx(np.average(agrees, weights=weights))
        assert core.probability >= level


@pytest.mark.parametrize("astray", [0, 0.1])
def test_representatives_recover_two_modes_and_their_weights(astray):
    rng = np.random.default_rng(4)
    modes = rng.integers([[3], [5]], size=(2, 100))
    draws = rng.permutation(np.repeat(modes, [600, 400], axis=0))
    draws = np.where(rng.random(draws.shape) < astray, rng.integers(6, size=draws.shape), draws)
    found = partita.representatives(draws, n=2, random_state=0)
    assert [partita.distance(*pair) for pair in zip(found.labels, modes, strict=True)] == [0, 0]
    assert found.weights == pytest.approx([0.6, 0.4])
    nearest = [min(partita.distance(draw, mode) for mode in modes) for draw in draws]
    assert found.expected_loss == pytest.approx(np.mean(nearest))


def test_one_representative_is_the_estimate_and_none_is_repeated():
    draws = slow.random_draws(np.random.default_rng(5), 8, 50)
    one = partita.representatives(draws, n=1, random_state=0)
    assert one.expected_loss == pytest.approx(partita.estimate(draws, method="exact").expected_loss)
    assert len(partita.representatives([[0, 0, 1], [0, 1, 1]] * 5, n=3).weights) == 2


def test_labels_drawn_from_probabilities_have_those_frequencies():
    p, n = np.array([[0.9, 0.1, 0], [0.2, 0.3, 0.5], [0, 0, 1]]), 5000
    draws = partita.Draws.from_probabilities(np.tile(p, (2, n, 1, 1)), random_state=0)
    expected = (p @ p.T)[np.triu_indices(3, 1)]
    found = partita.similarity(draws)[np.triu_indices(3, 1)]
    assert draws.n_chains == 2
    assert (np.abs(found - expected) <= 4 * np.sqrt(expected * (1 - expected) / (2 * n))).all()
    with pytest.raises(partita.InputError, match=r"draw 1, item 1 .* sum to 1\.1"):
        partita.Draws.from_probabilities([p.T])


@pytest.mark.parametrize(
    ("weights", "message"),
    [([1], "1 values for 2 draws"), ([1, -1], "draw 2"), ([np.nan, 1], "draw 1"), ([0, 0], "is 0")],
)
def test_bad_weights_are_named(weights, message):
    with pytest.raises(partita.InputError, match=message):
        partita.Draws([[0, 1], [0, 0]], weights)


def test_a_bad_label_is_placed_in_a_large_array():
    labels = np.zeros((3000, 100))
    labels[2500, 41] = 0.25
    with pytest.raises(partita.InputError, match="draw 2501, item 42"):
        partita.Draws(labels)
