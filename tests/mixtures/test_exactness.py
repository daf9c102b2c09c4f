"""The sampler against the enumerated posterior of six or seven rows."""

import functools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import partita
from partita.mixtures.chain import Chain, Schedule
from partita.mixtures.preparation import prepare
from tests.mixtures import exact

NAN = np.nan
POINTS = np.array([[0.1, 0.3], [-0.4, 0.2], [1.2, 1.9], [1.6, 1.1], [-1.3, 0.9], [0.6, -1.0]])
CODES = np.array([[0, 0], [0, 1], [1, 2], [1, 2], [0, 0], [1, 1]], float)
COUNTS = np.array([[0, 3], [1, 5], [6, 1], [4, 0], [2, 2], [0, 7]], float)
MEAN, KAPPA, SCALE, DOF = [0.2, 0.5], 0.4, np.array([[1.5, 0.5], [0.5, 1.0]]), 4.5


def with_gaps(values):
    values = values.copy()
    values[2, 0] = values[5, 1] = NAN
    return values


def full(x):
    family = partita.Gaussian("full", MEAN, KAPPA, SCALE, DOF)
    return x, family, lambda rows: exact.gaussian_with_gaps(x[rows], MEAN, KAPPA, SCALE, DOF)


def diagonal(x):
    def log_marginal(rows):
        columns = zip(x[rows].T, MEAN, SCALE.diagonal(), strict=True)
        return sum(exact.one_variance(c[:, None], m, KAPPA, s, DOF) for c, m, s in columns)

    return x, partita.Gaussian("diagonal", MEAN, KAPPA, SCALE.diagonal(), DOF), log_marginal


def spherical(x):
    family = partita.Gaussian("spherical", MEAN, KAPPA, 1.3, DOF)
    return x, family, lambda rows: exact.one_variance(x[rows], MEAN, KAPPA, 1.3, DOF)


def categorical(x):
    def log_marginal(rows):
        return exact.categorical(x[rows, 0], 2, 0.3) + exact.categorical(x[rows, 1], 3, 0.3)

    return x, partita.Categorical(0.3), log_marginal


def modal(x):
    return x, partita.Modal(), lambda rows: exact.modal(x[rows, 0], 2) + exact.modal(x[rows, 1], 3)


def poisson(x):
    family = partita.Poisson(1.5, 0.6)
    return x, family, lambda rows: sum(exact.poisson(c, 1.5, 0.6) for c in x[rows].T)


def mixed(gaps):
    parts = [make(gaps(x)) for make, x in [(full, POINTS), (categorical, CODES)]]
    table = pd.DataFrame(np.hstack([part[0] for part in parts]), columns=list("abcd"))
    families = {("a", "b"): parts[0][1], ("c", "d"): parts[1][1]}
    return table, families, lambda rows: sum(part[2](rows) for part in parts)


MODELS = {
    f"{make.__name__}{suffix}": functools.partial(make, gaps(x))
    for make, x in [
        (full, POINTS),
        (diagonal, POINTS),
        (spherical, POINTS),
        (categorical, CODES),
        (modal, CODES),
        (poisson, COUNTS),
    ]
    for suffix, gaps in [("", np.copy), ("-gaps", with_gaps)]
} | {"mixed": lambda: mixed(np.copy), "mixed-gaps": lambda: mixed(with_gaps)}

PRIORS = {
    "dirichlet": (partita.DirichletProcess(1.3), exact.pitman_yor(1.3, 0)),
    "learned-alpha": (partita.DirichletProcess(), exact.learned_alpha(0)),
    "pitman-yor": (partita.PitmanYor(0.4, 0.35), exact.pitman_yor(0.4, 0.35)),
    "finite": (partita.MixtureOfFiniteMixtures(4, 0.7), exact.finite_mixture(4, 0.7)),
}


@functools.cache
def model(name):
    table, likelihood, log_marginal = MODELS[name]()
    cached = functools.cache(lambda rows: log_marginal(list(rows)))
    return table, likelihood, lambda rows: cached(tuple(rows))


@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize("name", MODELS)
def test_partition_frequencies_match_the_enumerated_posterior(name, prior):
    table, likelihood, log_marginal = model(name)
    draws = partita.sample(table, likelihood, PRIORS[prior][0], 15_000, 100, random_state=1)
    exact.assert_chain_matches(draws.labels, exact.posterior(6, log_marginal, PRIORS[prior][1]))


def test_seven_rows_in_three_dimensions():
    x = np.random.default_rng(3).normal(size=(7, 3))
    prior = (np.zeros(3), 0.5, np.eye(3) + 0.3, 5.0)
    family = partita.Gaussian("full", *prior)
    draws = partita.sample(x, family, PRIORS["dirichlet"][0], 25_000, 100, random_state=2)
    truth = exact.posterior(7, lambda rows: exact.gaussian(x[rows], *prior), PRIORS["dirichlet"][1])
    exact.assert_chain_matches(draws.labels, truth)


def test_the_harness_notices_a_slightly_wrong_prior():
    table, likelihood, log_marginal = model("full")
    draws = partita.sample(table, likelihood, partita.DirichletProcess(1.4), 15_000, random_state=1)
    with pytest.raises(AssertionError):
        exact.assert_chain_matches(
            draws.labels, exact.posterior(6, log_marginal, PRIORS["dirichlet"][1])
        )


MOVES = {
    "sweep": Schedule(True, 0.0, 0.0),
    "plain split-merge": Schedule(False, 1.0, 0.0),
    "guided split-merge": Schedule(False, 0.0, 1.0),
}


@pytest.mark.parametrize("move", MOVES)
@pytest.mark.parametrize(("name", "prior"), [("full", "pitman-yor"), ("categorical", "finite")])
def test_each_move_alone_moves_exact_draws_and_keeps_their_distribution(move, name, prior):
    table, likelihood, log_marginal = model(name)
    truth = exact.posterior(6, log_marginal, PRIORS[prior][1])
    everything, rng, n = exact.partitions(6), np.random.default_rng(5), 20_000
    prepared = prepare(table, likelihood, PRIORS[prior][0], 1)
    after, n_moved = np.zeros(len(truth)), 0
    for start, count in zip(everything, rng.multinomial(n, truth), strict=True):
        chain = Chain(prepared.model, prepared.data, np.array(start), rng)
        s = chain.state
        changing = (s.labels, s.rows, s.sizes, s.counters)
        saved = [array.copy() for array in changing]
        for _ in range(count):
            for array, values in zip(changing, saved, strict=True):
                array[:] = values
            end = exact.first_appearance(chain.run(1, 3, MOVES[move]).labels[0].tolist())
            after[everything.index(end)] += 1
            n_moved += end != start
    assert n_moved > n / 3
    rare = n * truth < 10
    observed, expected = (np.append(x[~rare], x[rare].sum()) for x in (after, n * truth))
    assert stats.chisquare(observed[expected > 0], expected[expected > 0]).pvalue > 1e-4


@pytest.mark.parametrize("name", ["full", "diagonal-gaps", "modal", "poisson", "mixed"])
def test_the_predictive_density_is_a_ratio_of_evidences(name):
    table, likelihood, log_marginal = model(name)
    prior, log_prior = PRIORS["pitman-yor"]
    fitted = partita.BayesianMixture(likelihood, prior, 100, n_chains=40, random_state=0)
    known, new = table[:5], table[5:]
    ratio = np.exp(
        exact.log_evidence(6, log_marginal, log_prior)
        - exact.log_evidence(5, log_marginal, log_prior)
    )
    # A mean of 1,000 snapshots, each of which is within a factor of 2 or so of it.
    found = np.exp(fitted.fit(known).score_samples(new)[0])
    assert found == pytest.approx(ratio, rel=5 * 0.5 / np.sqrt(1000))
