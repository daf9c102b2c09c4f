import json
from itertools import product

import mpmath as mp
import numpy as np
import pandas as pd
import pytest

from partita import InputError, modal_evidence
from partita.evidence import bic2
from partita.evidence.error_rate import log_error_integrals
from tests.reference import reference_file

NAMES = {"IL": "il", "BIC1": "bic1", "BIC2": "bic2", "BIC3": "bic3", "loglik": "log_likelihood"}


def close(value):
    return pytest.approx(float(value), abs=1e-6 + 1e-14 * abs(float(value)), rel=0)


def error_integral(wrong, total, bound):
    return mp.betainc(wrong + 0.5, total - wrong + 0.5, 0, bound) / (2 * mp.asin(mp.sqrt(bound)))


def by_enumeration(counts):
    """IL, BIC2, and the posterior of the first variable's mode, from every choice of modes."""
    n, total, m = max(map(sum, counts)), sum(map(sum, counts)), min(map(len, counts))
    bound = mp.mpf(m - 1) / m
    integrals, maxima = [], []
    for modes in product(*counts):
        errors = [sum(vector) - mode for vector, mode in zip(counts, modes, strict=True)]
        wrong = sum(errors)
        spread = mp.fprod(mp.mpf(len(v) - 1) ** -t for v, t in zip(counts, errors, strict=True))
        e = min(mp.mpf(wrong) / total, bound)
        penalty = n if wrong * m >= total * (m - 1) else mp.sqrt(n)
        integrals.append(spread * error_integral(wrong, total, bound))
        maxima.append(spread * e**wrong * (1 - e) ** (total - wrong) / penalty)
    first = np.reshape(integrals, (len(counts[0]), -1)).sum(axis=1) / sum(integrals)
    return mp.log(np.mean(integrals)), mp.log(np.mean(maxima)), first.astype(float)


@pytest.mark.parametrize("seed", range(16))
def test_against_enumeration(seed):
    """Unequal numbers of levels and of cells, with modes from clear to absent."""
    rng = np.random.default_rng(seed)
    n, evenness = [2, 9, 60, 500][seed % 4], [0.3, 5, 300, 1e6][seed // 4]
    counts = [
        rng.multinomial(n + rng.integers(3), rng.dirichlet([evenness] * m)).tolist()
        for m in rng.choice([2, 2, 3, 6], 3)
    ]
    found, (il, mean_maximum, first) = modal_evidence(counts=counts), by_enumeration(counts)
    assert (found.il, found.bic2) == pytest.approx((float(il), float(mean_maximum)), abs=1e-9)
    np.testing.assert_allclose(found.mode_posterior[0], first, atol=1e-9)


def test_reference_values():
    expected = json.loads(reference_file("evidence", "expected.json").read_text())
    for case in expected["univariate"] + expected["multivariate"]:
        counts = case.get("counts") or [[case["n"] - ones, ones] for ones in case["ones"]]
        found = modal_evidence(counts=counts)
        for key, name in (NAMES | {"multinomial_evidence": "multinomial_il"}).items():
            assert key not in case or getattr(found, name) == close(case[key]), (key, counts)


def test_a_billion_rows():
    found = modal_evidence(counts=[500_020_000, 499_980_000])
    assert found.il == close("-693147190.3473695805")
    assert found.bic2 == close("-693147190.8147111993")
    assert modal_evidence(counts=[10**9, 0]).multinomial_il == close("-10.9339978615229")


def test_bic2_of_many_weak_modes_against_a_convolution_of_logs():
    n, d = 300, 300
    ones = np.random.default_rng(0).binomial(n, 0.49, d)
    log_share = np.zeros(1)
    for k in ones:
        shifted = (np.pad(log_share, (t, n - t), constant_values=-np.inf) for t in (k, n - k))
        log_share = np.logaddexp(*shifted) - np.log(2)
    wrong = np.arange(1, n * d + 1)
    e = np.minimum(wrong / (n * d), 0.5)
    terms = wrong * np.log(e) + (n * d - wrong) * np.log1p(-e) - np.log(n) * (1 + (e == 0.5)) / 2
    expected = np.logaddexp.reduce(log_share[1:] + terms)
    assert modal_evidence(counts=np.c_[ones, n - ones]).bic2 == close(expected)


def test_the_coarse_lattice_errs_below_the_tolerance(monkeypatch):
    ones = np.random.default_rng(0).binomial(10**9, 0.5, 110)
    counts = np.c_[ones, 10**9 - ones]
    coarse = modal_evidence(counts=counts).bic2
    monkeypatch.setattr(bic2, "_lattice_step", lambda *_: 1)
    assert coarse == close(modal_evidence(counts=counts).bic2)


@pytest.mark.parametrize(("total", "bound"), [(0, 0.5), (1, 0.5), (7, 2 / 3), (2000, 0.75)])
def test_the_error_integral(total, bound):
    wrong = np.linspace(0, total, 9)
    expected = [float(mp.log(error_integral(t, total, bound))) for t in wrong]
    np.testing.assert_allclose(log_error_integrals(wrong, total, bound), expected, atol=1e-10)


def test_a_table_is_counted_without_its_missing_cells():
    frame = pd.DataFrame(
        {"a": [*"xxxyz", None], "b": [0.1, 0.2, 7.5, 7.7, np.nan, 8.1], "same": 1}
    ).reindex(range(7))
    found, expected = modal_evidence(frame), modal_evidence(counts=[[3, 1, 1], [2, 3]])
    assert (found.il, found.n_rows, found.left_out) == (expected.il, 6, {"same": "constant"})
    assert found.modes.to_dict() == {"a": "x", "b": "> 0.2"}
    assert modal_evidence(counts=frame.a.value_counts()).modes[0] == "x"


@pytest.mark.parametrize(
    "counts",
    [[[11, 9], [8, 12], [5, 15]], [[6, 4, 2], [7, 5]], [[2100, 1900], *[[410] + [400] * 9] * 2]],
)
def test_monte_carlo_checks_agree(counts):
    found = modal_evidence(counts=counts)
    for estimate in (
        found.importance_sampling(4000, random_state=0),
        found.importance_sampling(100_000, "uniform", random_state=0),
        found.harmonic_mean(4000, random_state=0),
    ):
        assert abs(estimate.value - found.il) < 4 * estimate.standard_error + 1e-6 < 0.5


def test_the_plain_harmonic_mean_is_right_only_where_the_posterior_is_like_the_prior():
    vague, sharp = modal_evidence(counts=[1, 0]), modal_evidence(counts=[[90, 10]] * 10)
    # Its variance is infinite, so the tolerance is not a multiple of its standard error.
    assert vague.harmonic_mean(20_000, False, 0).value == pytest.approx(vague.il, abs=0.1)
    assert sharp.harmonic_mean(1000, False, 0).value > sharp.il + 5


@pytest.mark.parametrize(
    "counts",
    [None, [], 5, "ab", [3], [0, 0], [1, -1], [0.4, 0.6], [1, np.nan], [[1, 2], 3], [1e20, 1], {}],
)
def test_bad_counts(counts):
    with pytest.raises(InputError):
        modal_evidence(counts=counts)


def test_counts_are_not_mistaken_for_observations():
    with pytest.raises(InputError, match="counts="):
        modal_evidence([40, 30, 30])
    assert modal_evidence([0, 1, 1]).il == modal_evidence(counts=iter([[1, 2]])).il
