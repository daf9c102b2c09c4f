import numpy as np
import pytest

import partita
from tests.mixtures import exact
from tests.mixtures.test_exactness import PRIORS


@pytest.mark.parametrize("method", ["sticks", "restaurant"])
@pytest.mark.parametrize("name", PRIORS)
def test_simulated_partitions_have_the_priors_frequencies(name, method):
    prior, log_prior = PRIORS[name]
    draws = prior.simulate(6, 20_000, method, random_state=0)
    expected = exact.posterior(6, lambda rows: 0.0, log_prior) @ exact.features(exact.partitions(6))
    error = np.sqrt(expected * (1 - expected) / 20_000)
    assert (np.abs(exact.features(draws.labels).mean(axis=0) - expected) < 4.5 * error).all()


@pytest.mark.parametrize("discount", [0, 0.5])
def test_alpha_can_be_given_as_an_expected_number_of_clusters(discount):
    prior = partita.PitmanYor(discount=discount, expected_clusters=7)
    found = prior.simulate(200, 4000, random_state=0).n_clusters
    assert abs(found.mean() - 7) < 4 * found.std() / np.sqrt(4000)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: partita.DirichletProcess(0), "alpha must be a number above 0"),
        (lambda: partita.DirichletProcess(1, 3), "not both"),
        (lambda: partita.PitmanYor(discount=1), "discount must be"),
        (lambda: partita.DirichletProcess(expected_clusters=9).simulate(9), "below the number"),
    ],
)
def test_bad_priors_are_named(make, message):
    with pytest.raises(partita.InputError, match=message):
        make()
