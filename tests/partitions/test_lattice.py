import itertools

import numpy as np
import pytest

import partita
from partita import covers, distance, join, meet, refines

FOUR = list(partita.all_partitions(4))
LOSSES = pytest.mark.parametrize("loss", ["vi", "binder", "triplet"])


def together(labels):
    return np.equal.outer(labels, labels)


def same(a, b):
    return np.array_equal(together(a), together(b))


def random_triples(count=150):
    rng = np.random.default_rng(0)
    for n in rng.integers(1, 25, count):
        yield [rng.integers(0, rng.integers(1, n + 1), n) for _ in range(3)]


def test_operations_match_their_definitions_on_pairs_of_items():
    for a, b, _ in random_triples():
        assert np.array_equal(together(meet(a, b)), together(a) & together(b))
        closure = np.linalg.matrix_power(together(a) | together(b), len(a))
        assert np.array_equal(together(join(a, b)), closure)
        assert refines(a, b) == (together(a) <= together(b)).all()


def test_lattice_laws():
    for a, b, c in random_triples():
        for one, other in [(meet, join), (join, meet)]:
            assert np.array_equal(one(a, b), one(b, a))
            assert np.array_equal(one(one(a, b), c), one(a, one(b, c)))
            assert same(one(a, a), a)
            assert same(one(a, other(a, b)), a)
        assert refines(a, b) == same(meet(a, b), a) == same(join(a, b), b)


def test_a_cover_has_nothing_between():
    for a, b in itertools.product(FOUR, repeat=2):
        between = sum(refines(b, c) and refines(c, a) for c in FOUR)
        assert covers(a, b) == (between == 2)


def test_a_million_items_in_one_long_path():
    items = np.arange(10**6)
    assert join(items // 2, (items + 1) // 2).max() == 0
    assert meet(items // 2, (items + 1) // 2).max() == 10**6 - 1
    assert refines(items // 2, items // 4)


def test_lengths_must_agree():
    with pytest.raises(partita.InputError, match="b has 2 items where 3"):
        meet([1, 1, 2], [1, 1])


@LOSSES
def test_losses_are_metrics(loss):
    for a, b, c in random_triples():
        assert distance(a, b, loss) == pytest.approx(distance(b, a, loss), abs=1e-12)
        assert distance(a, c, loss) <= distance(a, b, loss) + distance(b, c, loss) + 1e-12
    for a, b in itertools.product(FOUR, repeat=2):
        assert (distance(a, b, loss) < 1e-12) == same(a, b)


@LOSSES
def test_losses_add_along_a_chain_and_through_the_meet(loss):
    for a, b, c in random_triples():
        for start, middle, end in [(meet(a, b), a, join(a, c)), (a, meet(a, b), b)]:
            in_two_steps = distance(start, middle, loss) + distance(middle, end, loss)
            assert distance(start, end, loss) == pytest.approx(in_two_steps, abs=1e-12)


@pytest.mark.parametrize(("loss", "bound"), [("vi", np.log2), ("binder", lambda n: 1 - 1 / n)])
def test_the_ends_of_the_lattice_are_farthest_apart(loss, bound):
    for a, b, _ in random_triples():
        n = len(a)
        assert distance(a, b, loss) <= bound(n) + 1e-12
        assert distance(np.zeros(n), np.arange(n), loss) == pytest.approx(bound(n), abs=1e-12)
