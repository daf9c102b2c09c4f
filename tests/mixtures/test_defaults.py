"""`BayesianMixture` with no options, on tables as people have them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import integrate
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import partita
from partita.mixtures import sampler
from partita.mixtures.chain import warmed_up
from partita.mixtures.preparation import prepare

PENGUINS = Path(__file__).parents[2] / "examples" / "penguins.csv"
RNG = np.random.default_rng(0)
TRUTH = RNG.integers(3, size=300)
THREE = 8 * np.eye(3)[TRUTH] + RNG.normal(size=(300, 3))


def fit(table, **options):
    return partita.BayesianMixture(random_state=0, **options).fit(table)


@pytest.fixture(scope="module")
def penguins():
    table = pd.read_csv(PENGUINS).rename(index=lambda row: f"bird {row}")
    return table.drop(columns="species"), table["species"], fit(table.drop(columns="species"))


def test_the_penguins_are_their_species(penguins):
    table, species, model = penguins
    kept = model.labels_ >= 0
    assert model.converged_
    assert list(model.estimate_.certainty.index) == list(table.dropna().index)
    assert (model.estimate_.sizes > 2).sum() == 3
    assert partita.distance(species[kept], model.labels_[kept], "ari") <= 0.07


def test_a_seed_gives_one_fit_on_any_number_of_threads(penguins):
    table, _, model = penguins
    serial = fit(table, n_jobs=1)
    assert np.array_equal(serial.draws_.labels, model.draws_.labels)
    assert np.array_equal(serial.predict_proba(table), model.predict_proba(table))
    pd.testing.assert_frame_equal(serial.profile_, model.profile_)


def test_the_profile_has_each_clusters_own_means(penguins):
    table, _, model = penguins
    means = model.profile_.query("statistic == 'mean' and cluster < 3")
    groups = table.groupby(model.labels_)
    assert np.allclose(means["estimate"], groups.mean().loc[0:2].stack())
    assert (means["high"] - means["low"] >= 2 * 1.95 * groups.sem().loc[0:2].stack().values).all()


@pytest.mark.parametrize(
    "table",
    [RNG.normal(size=(100, 2)), RNG.normal(size=(3000, 2)), np.exp(RNG.normal(size=(800, 3)))],
    ids=["small", "long", "log-normal"],
)
def test_one_population_is_one_cluster(table):
    assert fit(table).n_clusters_ == 1


@pytest.mark.parametrize(
    ("table", "truth"),
    [
        (THREE * [1e-200, 1, 1e200] + [0, 1e9, 0], TRUTH),
        (np.exp(0.6 * THREE), TRUTH),
        (THREE.round(), TRUTH),
        (np.tile(THREE[:90], (5, 1)), np.tile(TRUTH[:90], 5)),
        (np.column_stack([THREE, THREE @ [1, 2, 0]]), TRUTH),
        (np.vstack([THREE, [1e12, -1e12, 3]]), [*TRUTH, 3]),
        (np.where(np.arange(900).reshape(300, 3) % 7, THREE, np.nan), TRUTH),
        (1.0 * RNG.normal(size=(3, 150))[TRUTH[:60]] + RNG.normal(size=(60, 150)), TRUTH[:60]),
    ],
    ids=["units", "skewed", "rounded", "copies", "collinear", "outlier", "gaps", "wide"],
)
def test_awkward_tables_give_their_clusters_and_no_more(table, truth):
    model = fit(table)
    assert model.converged_
    assert partita.distance(truth, model.labels_) == 0


def test_six_clusters_are_found_from_a_start_with_one():
    rng = np.random.default_rng(1)
    truth = rng.integers(6, size=900)
    prepared = prepare(
        3 * rng.normal(size=(6, 10))[truth] + rng.normal(size=(900, 10)), None, None, 1
    )
    chain = warmed_up(prepared.model, prepared.data, 1, 50, rng)
    assert partita.distance(truth, chain.run(1).labels[0]) < 0.05


def test_a_mixed_table_predicts_new_rows_with_unseen_levels():
    table = pd.DataFrame({"id": range(300), "x": THREE[:, 0], "y": THREE[:, 1]})
    model = fit(table.assign(kind=np.array(["a", "b", "None"])[TRUTH]))
    new = pd.DataFrame({"kind": ["None", "new", None], "y": [None, 8, 8], "x": [None, 0, 0]})
    assert model.predict(new).tolist() == [model.labels_[k == TRUTH][0] for k in (2, 1, 1)]
    assert model.score_samples(new)[1] == model.score_samples(new)[2]
    assert np.allclose(model.predict_proba(new).sum(axis=1), 1)


def test_the_density_is_in_the_original_units():
    model = fit(1000 * np.exp(np.random.default_rng(2).normal(size=(400, 1))))
    assert model.notes_["transforms"] == {"0": "log"}
    x = np.concatenate([np.linspace(-500, 1, 1000), np.geomspace(1.01, 1e7, 4000)])
    assert integrate.simpson(np.exp(model.score_samples(x[:, None])), x=x) == pytest.approx(
        1, abs=1e-3
    )


def test_a_fixed_prior_sees_the_data_as_given():
    table = np.tile(np.exp(THREE[:30]), (2, 1))
    model = fit(table, likelihood=partita.Gaussian(mean=0, scale=1), n_draws=2000)
    assert (model.notes_["transforms"], model.notes_["copied_rows"]) == ({}, 0)


def test_a_run_that_has_not_converged_says_so(monkeypatch):
    monkeypatch.setattr(sampler, "_BUDGET", 0)
    monkeypatch.setattr(sampler, "_TRIFLE", 0)
    square = np.random.default_rng(3).uniform(-1, 1, (3000, 2))
    with pytest.warns(partita.ConvergenceWarning, match=r"R-hat is .* Set n_draws="):
        partita.sample(square, random_state=0)


def test_the_chains_make_room_for_any_number_of_clusters():
    x = 100.0 * np.repeat(np.arange(90), 2)[:, None] + RNG.normal(size=(180, 1))
    family = partita.Gaussian(mean=4500, mean_precision=1e-7, scale=1000, dof=1000)
    draws = partita.sample(x, family, partita.DirichletProcess(20), 50, 300, random_state=0)
    assert partita.estimate(draws, random_state=0).sizes.tolist() == [2] * 90


@pytest.mark.filterwarnings("ignore::partita.ConvergenceWarning")
def test_the_estimator_contract():
    model = partita.BayesianMixture(n_draws=30, n_warmup=30, n_chains=2, random_state=0)
    check_estimator(model)
    pipeline = make_pipeline(StandardScaler(), clone(model)).fit(THREE)
    assert partita.distance(TRUTH, pipeline.predict(THREE)) == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"likelihood": "gaussian"}, "likelihood must be a family"),
        ({"likelihood": {"7": partita.Poisson()}}, "'7', which is not a column"),
        ({"likelihood": partita.Gaussian(mean=[0, 0])}, "has 3 columns"),
        ({"likelihood": partita.Gaussian(dof=2)}, "dof must be above 2"),
        ({"likelihood": partita.Gaussian(scale=-1)}, "scale must be positive"),
        ({"prior": 1.0}, "prior must be"),
        ({"n_draws": 0}, "n_draws must be"),
        ({"n_draws": 10**12}, "GB of memory"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(partita.InputError, match=message):
        partita.sample(THREE, **options)


@pytest.mark.parametrize("seed", range(3))
def test_two_clusters_that_differ_in_one_of_many_columns(seed):
    x, side = np.random.default_rng(seed).normal(size=(300, 10)), np.arange(300) % 2
    x[:, 3] += 5 * side
    draws = partita.sample(x, n_draws=100, n_warmup=200, random_state=seed)
    assert partita.distance(side, partita.estimate(draws, random_state=0), "ari") < 0.1
