import numpy as np
import pandas as pd
import pytest

import partita
from tests import slow

NAMES = ["vi", "binder", "triplet", "ari", "nvi", "id", "nid"]


@pytest.mark.parametrize("loss", NAMES)
def test_each_loss_matches_its_definition(loss):
    rng = np.random.default_rng(0)
    for _ in range(60):
        a, b = slow.random_draws(rng, rng.integers(1, 10), 2)
        assert partita.distance(a, b, loss) == pytest.approx(slow.distance(a, b, loss), abs=1e-12)
        assert partita.distance(a, 7 - a, loss) == 0


@pytest.mark.parametrize("kind", [partita.VI, partita.Binder, partita.Triplet])
def test_the_split_cost_prices_parting_against_joining(kind):
    rng = np.random.default_rng(1)
    for cost in rng.uniform(0, 2, 20):
        a, b = slow.random_draws(rng, 8, 2)
        assert partita.distance(a, b, kind(cost)) == pytest.approx(
            slow.distance(a, b, kind.name, cost), abs=1e-12
        )


@pytest.mark.parametrize(
    "labels",
    [
        [1, 1, 2, 3],
        [-5, -5, 10**15, 0],
        np.array([2**64 - 1, 2**64 - 1, 2**64 - 2, 0], np.uint64),
        np.array([-128, -128, 127, 0], np.int8),
        [3.0, 3.0, -1.0, 1e300],
        ["a", "a", "b", "None"],
        [1, 1, "1", (1, 2)],
        pd.Categorical(["x", "x", "y", "z"]),
        pd.Series([4, 4, 5, 6], dtype="Int64"),
    ],
)
def test_only_which_items_share_a_label_matters(labels):
    assert partita.distance(labels, [0, 0, 1, 2]) == 0


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([], "is empty"),
        ([0, 1, np.nan], r"item 3 of truth .* is missing"),
        (["a", None, "b"], r"item 2 of truth .* is missing"),
        (np.array([0, np.inf, 1]), r"item 2 of truth .* is inf"),
        (np.array([0.5, 1, 1]), r"item 1 of truth .* is 0.5, not a whole number"),
        ([[0, 1, 2]], "must be one partition"),
        ([0, 1], "has 3 items where 2 are expected"),
    ],
)
def test_bad_labels_are_named(labels, message):
    with pytest.raises(partita.InputError, match=message):
        partita.distance(labels, [0, 0, 1])


def test_bad_losses_are_named():
    with pytest.raises(partita.InputError, match=r"Unknown loss 'bindr'.*vi, binder"):
        partita.distance([0], [0], "bindr")
    with pytest.raises(partita.InputError, match="split_cost must be a number above 0 and below 2"):
        partita.VI(2)


@pytest.mark.parametrize("n_items", [63, 64, 65, 127, 128, 700])
def test_every_way_of_crossing_two_partitions(n_items):
    rng = np.random.default_rng(n_items)
    for widths in [(1, 1), (5, 8), (20, 8), (21, 3), (10, 9), (5, 32), (4, 33), (300, 40)]:
        draws, labels = (
            rng.integers(widths[0], size=(3, n_items)),
            rng.integers(widths[1], size=n_items),
        )
        wanted = np.mean([slow.distance(draw, labels, "vi") for draw in draws])
        assert partita.expected_loss(draws, labels) == pytest.approx(wanted, abs=1e-12)
