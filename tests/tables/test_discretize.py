from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from partita import InputError, discretize
from partita.tables.discretize import fisher_cuts
from partita.tables.items import as_items


def scatter(x, cuts):
    labels = np.searchsorted(cuts, x)
    return sum(x[labels == k].var() * (labels == k).sum() for k in set(labels))


@pytest.mark.parametrize("n_bins", [2, 3, 4, 5])
def test_no_other_cuts_are_better(n_bins):
    rng = np.random.default_rng(n_bins)
    for size in range(7, 19):
        x = rng.lognormal(size=size).round(1)
        best = min(scatter(x, cuts) for cuts in combinations(np.unique(x), n_bins - 1))
        assert scatter(x, discretize(x, n_bins).cuts) == pytest.approx(best, abs=1e-12)


def test_units_and_outliers_move_no_other_cut():
    x = np.random.default_rng(0).normal(size=500).round(3)
    labels = discretize(x, 4).labels
    for moved in (x + 1e9, x * 1e-200, x * 1e200):
        np.testing.assert_array_equal(discretize(moved, 4).labels, labels)
    np.testing.assert_array_equal(discretize([*x, -1e13], 5).labels[:-1], labels + 1)


def test_a_weight_repeats_a_value():
    rng = np.random.default_rng(1)
    x, weights = rng.normal(size=50), rng.integers(0, 9, 50)
    np.testing.assert_array_equal(fisher_cuts(x, 4, weights), fisher_cuts(x.repeat(weights), 4))


def test_missing_values_and_few_values():
    bins = discretize(pd.Series([5, None, 1, 5], list("abcd")), n_bins=4)
    assert bins.labels.to_dict() == {"a": 1, "b": -1, "c": 0, "d": 1}
    assert bins.cuts.tolist() == [1]


@pytest.mark.parametrize(
    "arguments", [([1, 2], 1), ([1, 2], 10**6), ([1, np.inf],), (["a", 1],), ([],), (np.eye(2),)]
)
def test_bad_input(arguments):
    with pytest.raises(InputError):
        discretize(*arguments)


def test_numbered_levels_are_not_cut():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"region": rng.integers(1, 21, 400), "age": rng.integers(18, 60, 400)})
    assert as_items(frame, n_bins=3).coding.n_levels.tolist() == [20, 3]
    assert as_items(frame.to_numpy(float)).coding.n_levels.tolist() == [20, 42]
