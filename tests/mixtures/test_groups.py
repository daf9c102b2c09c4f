"""Groups, against densities whose humps are known."""

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import label
from scipy.stats import multivariate_normal

import partita
from partita.mixtures.humps.groups import group_clusters
from partita.mixtures.humps.landscape import Places, survey
from partita.mixtures.preparation import prepare


def groups_of(table, labels, likelihood=None):
    """Each row's group, for a posterior that is sure of `labels`."""
    likelihood = likelihood or partita.Gaussian(transform=False)
    best = partita.estimate([labels], method="mode")
    return group_clusters(prepare(table, likelihood, None, 1), best)[np.array(best)]


def soft_pieces(x, centres, rng, width=1.0):
    """Labels as a mixture of normals would draw them."""
    logs = -((x[:, None] - centres) ** 2).sum(axis=2) / (2 * width**2)
    return (logs + rng.gumbel(size=logs.shape)).argmax(axis=1)


def same(a, b):
    return partita.distance(a, b) < 1e-9


def test_the_ridge_passes_through_the_saddle_of_two_normals():
    rng = np.random.default_rng(0)
    labels = np.repeat([0, 1], [30_000, 20_000])
    x = rng.normal(size=(50_000, 2)) * np.array([[2, 0.5], [0.6, 1.5]])[labels]
    x += np.array([[0, 0], [5, 4]])[labels]
    land = survey(x, np.empty((len(x), 0), int), np.ones(len(x)), labels[None])
    parts = [multivariate_normal(x[labels == k].mean(0), np.cov(x[labels == k].T)) for k in (0, 1)]

    def log_density(points):
        return np.log(0.6 * parts[0].pdf(points) + 0.4 * parts[1].pdf(points))

    ridge = land.ridge(0, 1)
    assert np.ptp(land.heights(ridge) - log_density(ridge.numbers)) < 0.01
    straight = Places(np.linspace(*land.centres.numbers, 25), ridge.log_shares)
    assert land.heights(ridge).min() > land.heights(straight).min() + 1
    # Just above the saddle's height the two centres are cut off, and just below it they are not.
    grid = log_density(np.mgrid[-2:8:0.05, -2:8:0.05].T)
    for shift, joined in ((0.1, False), (-0.1, True)):
        regions = label(grid > log_density(ridge.numbers).min() + shift)[0]
        assert (regions[40, 40] == regions[120, 140]) == joined


@pytest.mark.parametrize(
    ("gap", "n_rows", "n_groups"), [(2, 20_000, 1), (3, 100, 1), (3, 4000, 2), (5, 100, 2)]
)
def test_two_normals_are_apart_where_the_rows_show_their_dip(gap, n_rows, n_groups):
    rng = np.random.default_rng(1)
    labels = np.arange(n_rows) % 2
    x = rng.normal(size=(n_rows, 2))
    x -= np.array([x[labels == k].mean(axis=0) for k in (0, 1)])[labels]
    assert groups_of(x + np.outer(labels, [gap, 0]), labels).max() + 1 == n_groups


def test_a_wide_cluster_and_an_outlier_do_not_bridge_two_humps():
    rng = np.random.default_rng(2)
    labels = np.repeat([0, 1, 2, 3], [200, 150, 30, 1])
    x = rng.normal(size=(381, 2)) * np.array([1, 1, 8, 1])[labels, None]
    x += np.array([[-4, 0], [4, 0], [0, 0], [0, 90]])[labels]
    found = groups_of(x, labels)
    assert found.max() == 1
    assert same(found[:350], labels[:350])


@pytest.mark.parametrize("missing", [0, 0.15])
def test_thin_parallel_humps_stay_apart_and_their_pieces_join(missing):
    rng = np.random.default_rng(3)
    side, along = np.arange(900) % 2, rng.normal(0, 3, (900, 1))
    x = along + rng.normal(0, 0.1, (900, 4)) + np.outer(side, [0.6, -0.6, 0.6, -0.6])
    labels = side + 2 * soft_pieces(along, np.array([[-3], [0], [3]]), rng, 2)
    x[:, 1:][rng.random((900, 3)) < missing] = np.nan
    assert same(groups_of(x, labels), side)


def test_more_columns_than_rows():
    rng = np.random.default_rng(4)
    labels = np.arange(120) % 3
    x = rng.normal(size=(3, 300))[labels] + rng.normal(size=(120, 300))
    assert same(groups_of(x, labels, partita.Gaussian("diagonal", transform=False)), labels)


@pytest.mark.parametrize(("noise", "n_groups"), [(0.2, 2), (0.9, 1)])
def test_categories_keep_clusters_apart_where_they_tell_them_apart(noise, n_groups):
    rng = np.random.default_rng(5)
    labels = np.arange(400) % 2
    answers = np.where(
        rng.random((400, 5)) < noise, rng.integers(3, size=(400, 5)), labels[:, None]
    )
    table = pd.DataFrame(np.array(list("abc"))[answers]).mask(rng.random((400, 5)) < 0.05)
    assert groups_of(table, labels, partita.Categorical()).max() + 1 == n_groups


def test_overdispersed_counts_are_one_group():
    rng = np.random.default_rng(6)
    counts = rng.negative_binomial(5, 0.1, (1000, 1))
    labels = soft_pieces(np.sqrt(counts), np.arange(4.0, 11, 1.5)[:, None], rng, 0.8)
    assert groups_of(counts, labels, partita.Poisson()).max() == 0


def test_a_fit_joins_the_pieces_of_each_flat_population(tmp_path):
    rng = np.random.default_rng(7)
    side = np.arange(600) % 2
    x = np.vstack([rng.random((600, 2)) + np.outer(side, [2, 0]) - 1, [np.nan, np.nan]])
    with pytest.warns(partita.ConvergenceWarning):
        model = partita.BayesianMixture(n_draws=30, n_warmup=400, random_state=0).fit(x)
    assert model.n_clusters_ > model.n_groups_ == 2
    assert same(model.groups_[:-1], side)
    assert model.groups_[-1] == -1
    partita.save(model, tmp_path / "fit.nc")
    assert np.array_equal(partita.load(tmp_path / "fit.nc").groups_, model.groups_)
