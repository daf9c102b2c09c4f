from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import gammaln

import partita
from partita.mixtures.chain import warmed_up
from partita.mixtures.sampler import run_chains
from partita.studies import refits
from partita.studies.sensitivity import _under
from partita.studies.sensitivity_verdict import Change, Finding, compare, verdict
from partita.studies.wrong_priors import Setting, settings_for

RNG = np.random.default_rng(0)
TRUTH = np.repeat([0, 1, 2], [30, 20, 10])
SEPARATED = RNG.normal(size=(60, 2)) + np.array([[0, 0], [12, 0], [0, 12]])[TRUTH]


def settings(table, likelihood=None, prior=None, n_draws=50):
    run = run_chains(table, likelihood, prior, n_draws, 20, 2, np.random.default_rng(0), 1)
    return run, {setting.name: setting.prepared for setting in settings_for(run)}


@pytest.fixture(scope="module")
def found():
    table = pd.DataFrame(SEPARATED, index=[f"row {i}" for i in range(60)], columns=["x", "y"])
    return partita.sensitivity(table, random_state=0)


def test_separated_clusters_are_stable_under_alpha_and_not_under_every_prior(found):
    rows = found.table.query("loss == 'vi'").set_index("setting")
    alphas = rows[rows["aspect"] == "alpha"]
    assert alphas["converged"].all()
    assert (alphas["n_survived"] == 3).all()
    assert "alpha" in found.verdict.split(". ")[0]
    assert found.verdict.startswith("Stable under")
    assert "Merges into 1 when clusters are assumed 10 times wider" in found.verdict
    assert rows.loc["width=10", ["n_clusters", "n_moved", "in_ball"]].tolist() == [1, 30, False]
    assert rows.loc["width=10", "distance"] == pytest.approx(stats.entropy([3, 2, 1], base=2))


def test_the_table_rows_and_clusters_agree_with_the_labels(found):
    rows = found.table.query("loss == 'vi'").set_index("setting")
    assert len(found.table) == 3 * len(rows)
    assert found.rows.index[0] == "row 0"
    assert np.array_equal(found.rows["cluster"], TRUTH)
    ball = partita.credible_ball(found.estimate.draws, TRUTH)
    moves, survivals = np.zeros(60), np.zeros(3)
    for name, labels in found.labels.items():
        assert rows.loc[name, "distance"] == pytest.approx(partita.distance(TRUTH, labels))
        assert rows.loc[name, "in_ball"] == (labels in ball)
        if rows.loc[name, "converged"] and name != "default":
            shared = pd.crosstab(TRUTH, labels.to_numpy()).to_numpy()
            union = shared.sum(axis=0) + shared.sum(axis=1, keepdims=True) - shared
            survivals += (shared / union).max(axis=1) >= 0.75
            moves += labels.to_numpy() != TRUTH
    assert np.array_equal(found.rows["moves"], moves)
    assert np.array_equal(found.clusters["n_survived"], survivals)


def test_neither_units_nor_threads_change_the_result():
    skewed = np.exp(SEPARATED[::2] / 3)
    with pytest.warns(partita.ConvergenceWarning):
        first, second = (
            partita.sensitivity(skewed * units, n_draws=12, random_state=1, n_jobs=n_jobs)
            for units, n_jobs in [(1, 1), ([1024, 2.0**-20], 2)]
        )
    assert first.notes["transforms"]
    assert first.verdict.startswith("NOT CONVERGED")
    pd.testing.assert_frame_equal(first.labels, second.labels)


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
def test_a_setting_changes_one_thing_and_learns_nothing(covariance):
    run, wrong = settings(np.exp(SEPARATED / 3), partita.Gaussian(covariance))

    def prior(name):
        """The mean, the clusters' variances and the centres' variances."""
        family = wrong[name].model.blocks[0].family
        variances = family.scale.diagonal() / family.dof
        return np.array([family.mean, variances, variances / family.mean_precision])

    held = prior("hyperparameters=held")
    assert prior("mean=10") == pytest.approx(held + np.array([[10], [0], [0]]))
    assert prior("width=0.1") == pytest.approx(held * [[1], [0.01], [1]])
    assert prior("centres=10") == pytest.approx(held * [[1], [1], [100]])
    assert prior("alpha=1") == pytest.approx(held)
    seen = run.prepared.model.blocks[0].scaled(run.prepared.data[0]).values
    assert all(np.array_equal(each.data[0].values, seen) for each in wrong.values())
    chain = warmed_up(wrong["mean=10"].model, wrong["mean=10"].data, 4, 0, RNG)
    before = chain.hyper.copy()
    chain.run(20)
    assert chain.hyper == pytest.approx(before)


def test_held_hyperparameters_keep_a_scale_that_was_given():
    given = partita.Gaussian(mean=1, mean_precision=0.2, scale=[[2, 1], [1, 3]], dof=5)
    held = settings(SEPARATED, given)[1]["hyperparameters=held"].model.blocks[0].family
    spread = SEPARATED.std(axis=0)
    assert held.scale * np.outer(spread, spread) == pytest.approx(np.array([[2, 1], [1, 3]]))
    assert held.mean * spread + SEPARATED.mean(axis=0) == pytest.approx([1, 1])


def log_categories(codes, shares):
    counts = np.bincount(codes.astype(int), minlength=2)
    return (gammaln(shares + counts) - gammaln(shares)).sum() - (
        gammaln(shares.sum() + len(codes)) - gammaln(shares.sum())
    )


def log_counts(x, shape, rate):
    total = shape + x.sum()
    return gammaln(total) - gammaln(shape) + shape * np.log(rate) - total * np.log(rate + len(x))


@pytest.mark.parametrize(
    ("family", "name", "log_evidence"),
    [
        (partita.Categorical(2), "dirichlet=0.1", lambda x: log_categories(x, np.full(2, 0.2))),
        (partita.Poisson(2, 3), "count_mean=10", lambda x: log_counts(x, 2, 0.3)),
        (partita.Poisson(2, 3), "count_shape=0.1", lambda x: log_counts(x, 0.2, 0.3)),
    ],
)
def test_a_wrong_prior_is_sampled_as_it_is_described(family, name, log_evidence):
    x = np.array([0, 0, 1, 1] if family.role == "category" else [0, 1, 4, 9])
    run, wrong = settings(x[:, None], family, partita.DirichletProcess(1))
    partitions = np.array(list(partita.all_partitions(4)))
    weights = np.exp(
        [
            sum(gammaln(sum(labels == k)) + log_evidence(x[labels == k]) for k in set(labels))
            for labels in partitions
        ]
    )
    drawn = refits.refit(wrong[name], run, np.random.default_rng(1), n_draws=3000)
    counts, ess = drawn.draws.n_clusters, drawn.diagnosed(1).ess["n_clusters"]
    exact = np.average(partitions.max(axis=1) + 1, weights=weights)
    assert counts.mean() == pytest.approx(exact, abs=4 * counts.std() / np.sqrt(ess))


def test_the_settings_suit_the_table():
    def aspects(*model):
        return {name.partition("=")[0] for name in settings(*model, n_draws=8)[1]}

    letters = pd.DataFrame({"a": list("xxyy" * 3), "b": list("uvv" * 4)})
    always = {"alpha", "partition_prior"}
    assert aspects(letters) == always | {"hyperparameters", "dirichlet"}
    assert aspects(letters, partita.Modal()) == always | {"categories"}
    assert aspects(SEPARATED[:, :1]) == always | {"hyperparameters", "mean", "centres", "width"}
    wide = settings(RNG.normal(size=(6, 20)), n_draws=8)[1]
    assert [name for name in wide if name.startswith("cov")] == ["covariance=spherical"]


def test_a_fit_that_outgrows_its_bound_is_given_up(monkeypatch):
    monkeypatch.setattr(refits, "_SWEEP_WORK", 0)
    run, wrong = settings(RNG.normal(size=(300, 1)))
    prepared = wrong["alpha=1"]
    huge = replace(prepared, model=replace(prepared.model, prior=partita.DirichletProcess(1e4)))
    assert refits.refit(prepared, run, RNG, n_draws=10).draws.n_draws == 20
    with pytest.raises(refits.Shattered):
        refits.refit(huge, run, RNG, n_draws=10)


def test_crowded_draws_are_estimated_by_descents():
    truth = np.arange(200) // 5
    draws = np.where(RNG.random((100, 200)) < 0.05, RNG.integers(40, size=(100, 200)), truth)
    best = partita.estimate(draws, random_state=0)
    assert refits.is_crowded(best.draws)
    labels = refits.brief_estimate(best.draws, "vi", np.zeros(200, np.int64), RNG)
    assert partita.distance(truth, labels) == pytest.approx(0)
    other = _under("binder", best, 0)
    assert other.expected_loss == pytest.approx(partita.estimate(draws, "binder").expected_loss)


@pytest.mark.parametrize(
    ("sizes", "outcome", "n_moved"),
    [
        ([30, 20, 9, 1], "stable", 1),
        ([31, 19, 10], "stable", 1),
        ([26, 4, 20, 10], "splits", 4),
        ([30, 30], "merges", 10),
        ([30, 28, 1, 1], "merges", 9),
        ([15, 15, 30], "regroups", 25),
    ],
)
def test_outcomes(sizes, outcome, n_moved):
    change = compare(partita.estimate([TRUTH]), np.repeat(np.arange(len(sizes)), sizes))
    assert (change.outcome, change.n_moved) == (outcome, n_moved)


def test_rows_that_were_doubtful_may_fall_either_way():
    other = np.repeat([0, 1, 2], [22, 28, 10])
    assert compare(partita.estimate([TRUTH, TRUTH, other]), other).outcome == "stable"
    assert compare(partita.estimate([TRUTH]), other).outcome == "regroups"


def test_the_verdict_names_the_mildest_change_and_trusts_only_converged_fits():
    def finding(aspect, value, outcome, converged=True):
        change = outcome and Change(np.arange(15) // 3, np.ones(1), 0, outcome)
        return Finding(Setting(aspect, value, f"at {aspect} {value}", None), change, converged)

    findings = [
        finding("mean", 3, "stable"),
        finding("width", 0.1, "splits"),
        finding("width", 0.5, "splits"),
        finding("centres", 10, "merges", converged=False),
        finding("alpha", 1, "stable"),
        finding("alpha", 100, None, converged=False),
    ]
    assert verdict(findings, True) == (
        "Stable under the mean. Stable, where the fits converged, under alpha. Splits into 5 at "
        "width 0.5. Left open by 2 fits that did not converge: perhaps merges into 5 at centres "
        "10; shatters at alpha 100."
    )
