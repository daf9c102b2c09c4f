import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp, softmax
from sklearn.utils.estimator_checks import check_estimator

from partita import ConvergenceWarning, InputError, LatentClassModel
from partita.evidence.classes.structure import DISPERSIONS
from tests.evidence.simulated import answers
from tests.reference import reference_file

N_LEVELS = [2, 3, 4, 2, 5, 3]
ROWS, _ = answers(900, N_LEVELS, [0.5, 0.3, 0.2], seed=0, missing=0.1)
POOLED_OVER = {"shared": (0, 1), "variable": (1,), "class": (0,), "class_variable": ()}


def log_joint(model, rows):
    result = np.tile(np.log(model.weights_), (len(rows), 1))
    for j, column in enumerate(rows.T):
        seen = ~np.isnan(column)
        result[seen] += np.log(model.profiles_.loc[str(j)].to_numpy())[column[seen].astype(int)]
    return result


def slow_m_step(rows, shares, dispersion):
    counts = [
        (x[:, None] == np.arange(m)).T @ shares for x, m in zip(rows.T, N_LEVELS, strict=True)
    ]
    if dispersion == "free":
        return np.vstack([c / c.sum(axis=0) for c in counts])
    axes = POOLED_OVER[dispersion]
    matches = np.sum([c.max(axis=0) for c in counts], axes, keepdims=True)
    totals = np.sum([c.sum(axis=0) for c in counts], axes, keepdims=True)
    m = np.array(N_LEVELS)[:, None]
    rates = np.minimum(1 - matches / totals, 1 - 1 / (m.min() if 0 in axes else m)) + 0 * m
    return np.vstack(
        [
            np.where(c == c.max(0), 1 - e, e / (len(c) - 1))
            for c, e in zip(counts, rates, strict=True)
        ]
    )


@pytest.mark.parametrize("equal_weights", [False, True])
@pytest.mark.parametrize("dispersion", DISPERSIONS)
def test_a_fit_is_a_fixed_point_of_plain_em(dispersion, equal_weights):
    weights = np.random.default_rng(0).choice([1, 1, 0.5, 2.5, 0], len(ROWS))
    model = LatentClassModel(3, dispersion, equal_weights, n_init=10, random_state=0)
    joint = log_joint(model.fit(ROWS, sample_weight=weights), ROWS)
    assert model.log_likelihood_ == pytest.approx(weights @ logsumexp(joint, axis=1), abs=1e-8)
    np.testing.assert_allclose(model.predict_proba(ROWS), softmax(joint, axis=1), atol=1e-12)
    shares = softmax(joint, axis=1) * weights[:, None]
    np.testing.assert_allclose(model.profiles_, slow_m_step(ROWS, shares, dispersion), atol=1e-6)
    sizes = np.ones(3) if equal_weights else shares.sum(axis=0)
    np.testing.assert_allclose(model.weights_, sizes / sizes.sum(), atol=1e-6)
    assert (np.diff(np.bincount(model.labels_, weights)) <= 0).all()


@pytest.mark.parametrize("name", ["carcinoma", "election", "values", "birds"])
def test_the_peers_best_fits_are_reached(name):
    expected = json.loads(reference_file("latent-classes", "expected.json").read_text())
    table = pd.read_csv(reference_file("latent-classes", f"{name}.csv"))
    peers = ["Binary_pk_E", "Binary_pk_Ej", "Binary_pk_Ek", "Binary_pk_Ekj", "poLCA"]
    for dispersion, peer in zip(DISPERSIONS, peers, strict=True):
        for theirs in expected["datasets"][name]["fits"][peer]:
            model = LatentClassModel(theirs["K"], dispersion, random_state=0).fit(table)
            assert model.log_likelihood_ >= theirs["loglik"] - 1e-6, (dispersion, theirs)
            assert model.n_parameters_ == theirs["npar"]


def test_stouffer_and_toby_as_a_table_of_frequencies():
    cells = np.indices([2] * 4).reshape(4, -1).T
    frequencies = [20, 2, 9, 2, 6, 1, 4, 1, 38, 7, 24, 6, 25, 6, 23, 42]
    model = LatentClassModel(2, random_state=0).fit(cells, sample_weight=frequencies)
    assert model.log_likelihood_ == pytest.approx(-504.46767011871, abs=1e-8)  # poLCA 1.6
    repeated = LatentClassModel(2, random_state=0).fit(cells.repeat(frequencies, axis=0))
    pd.testing.assert_series_equal(model.criteria(), repeated.criteria())
    assert (model.identified_, model.n_reached_best_) == (True, 50)
    assert not LatentClassModel(3, n_init=1, random_state=0).fit(cells).identified_


def test_thousands_of_variables_do_not_underflow():
    rows, _ = answers(80, [3] * 1500, [0.2] * 5, seed=1, concentration=5)
    rows[:3] = np.arange(3)[:, None]
    model = LatentClassModel(5, n_init=2, random_state=0).fit(rows)
    expected = logsumexp(log_joint(model, rows), axis=1)
    np.testing.assert_allclose(model.score_samples(rows), expected)
    assert model.log_likelihood_ == pytest.approx(expected.sum())


def test_threads_change_nothing():
    rows, _ = answers(4000, [4] * 10, [0.25] * 4, seed=2)
    one, three = (
        LatentClassModel(4, "class", n_init=9, random_state=0, n_jobs=n).fit(rows) for n in (1, 3)
    )
    assert (one.n_iter_, one.log_likelihood_) == (three.n_iter_, three.log_likelihood_)
    np.testing.assert_array_equal(one.profiles_, three.profiles_)


def test_text_and_unseen_levels():
    frame = pd.DataFrame(ROWS, columns=list("abcdef")).map(
        lambda x: f"level {x}", na_action="ignore"
    )
    model = LatentClassModel(random_state=0).fit(frame)
    np.testing.assert_array_equal(model.labels_, LatentClassModel(random_state=0).fit_predict(ROWS))
    unseen = pd.DataFrame([["new"] * 6], columns=list("fedcba"))
    np.testing.assert_allclose(model.predict_proba(unseen), [model.weights_])


def test_the_bootstrap_matches_the_spread_over_fresh_samples():
    rows, _ = answers(1000 * 101, [3] * 7, [0.7, 0.3], seed=3)
    models = [
        LatentClassModel(2, n_init=2, random_state=0).fit(part) for part in np.split(rows, 101)
    ]
    intervals = models[0].bootstrap(100)
    spread = np.std([model.profiles_.to_numpy().T.ravel() for model in models[1:]], axis=0)
    # Each standard deviation has a relative error of 7%; the mean is over 28 free probabilities.
    assert (intervals.profiles.standard_error / spread).mean() == pytest.approx(1, abs=0.08)
    assert intervals.weights.low[0] < 0.7 < intervals.weights.high[0]


def test_an_unfinished_fit_warns():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        assert not LatentClassModel(max_iter=4, random_state=0).fit(ROWS).converged_


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_the_estimator_contract():
    results = check_estimator(LatentClassModel(n_init=5, n_jobs=1), on_fail=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


@pytest.mark.parametrize(
    ("options", "weights"),
    [
        ({"n_classes": 0}, None),
        ({"n_classes": 10**6}, None),
        ({"n_init": 10**9}, None),
        ({"dispersion": "Ek"}, None),
        ({"equal_weights": "no"}, None),
        ({}, [1, 2]),
        ({}, np.full(len(ROWS), -1)),
        ({}, np.full(len(ROWS), np.nan)),
        ({}, np.zeros(len(ROWS))),
    ],
)
def test_bad_input(options, weights):
    with pytest.raises(InputError):
        LatentClassModel(**options).fit(ROWS, sample_weight=weights)
