"""On data simulated from the prior, what the sampler learns and claims must hold on average."""

import numpy as np
import pytest
from scipy import stats

import partita
from partita.mixtures.chain import Chain, Schedule
from partita.mixtures.families.base import Columns
from partita.mixtures.model import Block, Model
from tests import slow
from tests.reference import reference_file

NO_LEVELS = np.zeros(0, np.int64)


def bounded(rng, centre, spread, span):
    return 1 / (1 / span + np.exp(-rng.normal(centre, spread)))


def gaussian_rows(labels, mean, kappa, scale, dof, rng):
    x = np.empty((len(labels), len(mean)))
    for k in np.unique(labels):
        covariance = np.atleast_2d(stats.invwishart.rvs(dof, scale, random_state=rng))
        centre = rng.multivariate_normal(mean, covariance / kappa)
        x[labels == k] = rng.multivariate_normal(centre, covariance, (labels == k).sum())
    return x


def full_gaussian(labels, rng):
    """The hyperparameters and data, from the priors that docs/mixtures.md states."""
    kappa, dof = bounded(rng, np.log(0.1), 1.5, 0.1), 3 + np.exp(rng.normal(np.log(12), 1.5))
    mean, shape = rng.normal(size=2), stats.wishart.rvs(3, np.eye(2) / 6, random_state=rng)
    x = gaussian_rows(labels, mean, kappa, dof * shape, dof, rng)
    hyper = [kappa, dof, np.linalg.slogdet(dof * shape)[1], *mean, *shape.ravel()]
    return partita.Gaussian(), Columns(x, NO_LEVELS), hyper, [0, 1, 3, 5, 7, 8]


def diagonal_gaussian(labels, rng):
    kappa, dof = bounded(rng, np.log(0.1), 1.5, 0.12), 2 + np.exp(rng.normal(np.log(11), 1.5))
    mean, shape = rng.normal(size=2), rng.exponential(0.5, 2)
    x = [
        gaussian_rows(labels, [m], kappa, dof * s, dof, rng)
        for m, s in zip(mean, shape, strict=True)
    ]
    hyper = [kappa, dof, 0, *mean, *shape]
    return partita.Gaussian("diagonal"), Columns(np.hstack(x), NO_LEVELS), hyper, [0, 1, 3, 5, 6]


def categorical(labels, rng):
    concentration = bounded(rng, 0, 1, 3)
    shares = rng.dirichlet([concentration] * 3, (labels.max() + 1, 4))[labels]
    codes = (shares.cumsum(axis=2)[..., :-1] < rng.random((len(labels), 4, 1))).sum(axis=2)
    columns = Columns(codes.astype(np.int32), np.full(4, 3))
    return partita.Categorical(), columns, [concentration, *[1] * 16], [0]


def poisson(labels, rng):
    shape = bounded(rng, 0.5, 1, 10)
    counts = rng.poisson(rng.gamma(shape, 4 / shape, (labels.max() + 1, 2))[labels]).astype(float)
    return partita.Poisson(), Columns(counts, NO_LEVELS), [shape, 4, 4, shape / 4, shape / 4], [0]


@pytest.mark.parametrize("simulate", [full_gaussian, diagonal_gaussian, categorical, poisson])
def test_learning_keeps_the_joint_distribution_of_hyperparameters_and_data(simulate):
    """After Geweke (2004): the truth is a posterior draw, and so is a chain run from it."""
    rng, prior, n = np.random.default_rng(0), partita.DirichletProcess(1.0), 2000
    before, after = [], []
    for labels in prior.simulate(12, n, random_state=rng).labels.astype(int):
        family, columns, hyper, learned = simulate(labels, rng)
        chain = Chain(Model((Block(family, ()),), prior), [columns], labels, rng)
        chain.hyper[:] = hyper
        for states, schedule in [
            (before, Schedule(False, 0.0, 0.0)),
            (after, Schedule(True, 1.0, 0.5, 2)),
        ]:
            record = chain.run(1, 10, schedule)
            states.append(
                [*chain.hyper[learned], len(set(record.labels[0])), *record.log_posterior]
            )
    ranks = stats.rankdata([*before, *after], axis=0) / (2 * n) - 0.5
    for statistic in (ranks, ranks**2):
        change = statistic[n:] - statistic[:n]
        assert (np.abs(change.mean(axis=0)) < 4 * change.std(axis=0) / np.sqrt(n)).all()
    rises = np.sign(np.subtract(after, before))
    assert (np.abs(rises.mean(axis=0)) < 4 / np.sqrt(n)).all()
    assert (rises[:, : len(learned)] != 0).mean() > 0.95


def test_alpha_drawn_given_the_number_of_clusters_is_calibrated():
    rng, n = np.random.default_rng(1), 4000
    truth = rng.exponential(size=n)
    n_clusters = (rng.random((n, 50)) < truth[:, None] / (truth[:, None] + np.arange(50))).sum(
        axis=1
    )
    drawn = partita.DirichletProcess().draw_alpha(50, n_clusters, rng)
    for statistic in (np.log, np.square, lambda alpha: alpha * n_clusters):
        change = statistic(drawn) - statistic(truth)
        assert abs(change.mean()) < 4 * change.std() / np.sqrt(n)


def test_certainty_is_the_chance_of_being_right():
    rng, prior, n = np.random.default_rng(2), partita.DirichletProcess(1.0), 300
    family = partita.Gaussian("full", 0, 0.1, 3.0, 6)
    edges, excess, counts = [0, 0.5, 0.7, 0.85, 0.95], [], []
    for truth in prior.simulate(50, n, random_state=rng).labels:
        x = gaussian_rows(truth, np.zeros(2), 0.1, 3 * np.eye(2), 6, rng)
        best = partita.estimate(
            partita.sample(x, family, prior, 600, 100, 2, rng), random_state=rng
        )
        matched = slow.membership_and_stability(truth[None], np.ones(1), best.labels)[0]
        bins = np.digitize(best.certainty, edges) - 1
        excess.append(np.bincount(bins, matched[np.arange(50), best.labels] - best.certainty, 5))
        counts.append(np.bincount(bins, minlength=5))
    # Tables are independent, and a table's items are not.
    assert (np.abs(np.mean(excess, axis=0)) < 4 * np.std(excess, axis=0) / np.sqrt(n)).all()
    assert np.sum(counts, axis=0).min() > 200


@pytest.mark.parametrize(
    ("name", "prior", "n_clusters", "entropy"),
    [
        ("galaxy", (20, 0.1, 4, 4), (7.66, 0.02), (1.520, 0.003)),
        ("wade_example1", (0, 0.1, 2, 5), (8.54, 0.03), (1.747, 0.004)),
    ],
)
def test_posterior_means_agree_with_bnpmix(name, prior, n_clusters, entropy):
    table = partita.read_table(reference_file("tables", f"{name}.csv"))
    model = (partita.Gaussian("full", *prior), partita.DirichletProcess(1))
    draws = partita.sample(
        table.drop(columns="label", errors="ignore"), *model, 10_000, random_state=0
    )
    entropies = stats.entropy((draws.labels[..., None] == np.arange(25)).sum(axis=1), axis=1)
    for trace, (mean, error) in [(draws.n_clusters, n_clusters), (entropies, entropy)]:
        batches = trace.reshape(40, -1).mean(axis=1)
        assert abs(trace.mean() - mean) < 4 * np.hypot(error, batches.std() / np.sqrt(40))


def test_a_shape_that_follows_splits_and_merges_keeps_the_joint_distribution():
    """As above, with guided proposals alone, so that only they move the shape."""
    rng, prior, n = np.random.default_rng(2), partita.DirichletProcess(1.0), 3000
    changes = []
    for labels in prior.simulate(8, n, random_state=rng).labels.astype(int):
        family, columns, hyper, _ = full_gaussian(labels, rng)
        chain = Chain(Model((Block(family, ()),), prior), [columns], labels, rng)
        chain.hyper[:] = hyper
        moved = chain.run(1, 20, Schedule(False, 0.0, 2.0)).labels[0]
        shapes = chain.hyper[[5, 8]] / np.take(hyper, [5, 8])
        changes.append([len(set(moved)) - len(set(labels)), *np.log(shapes)])
    assert (np.abs(np.mean(changes, axis=0)) < 4 * np.std(changes, axis=0) / np.sqrt(n)).all()
    assert np.mean(np.array(changes)[:, 1] != 0) > 0.3
