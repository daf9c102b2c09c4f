from itertools import product

import numpy as np
import pytest
from scipy.special import gammaln, logsumexp

from partita import InputError, modal_evidence, select_latent_classes
from partita.evidence.classes.structure import DISPERSIONS, is_identified, structure
from tests.evidence.simulated import answers

ROWS, _ = answers(300, [2, 3, 4, 2, 3, 4, 3], [0.6, 0.4], seed=0, missing=0.05)


@pytest.fixture(scope="module")
def selection():
    return select_latent_classes(ROWS, range(1, 5), equal_weights="both", n_init=2, random_state=0)


def test_no_model_fits_worse_than_one_nested_in_it(selection):
    fits = selection.table.set_index(["dispersion", "equal_weights", "n_classes"]).log_likelihood
    fits = fits.sort_index()
    for chain in (
        ["shared", "variable", "class_variable", "free"],
        ["shared", "class", "class_variable"],
    ):
        assert np.diff([fits[name] for name in chain], axis=0).min() > -1e-8
    assert (fits[:, False] - fits[:, True]).min() > -1e-8
    assert fits[:, False].unstack().diff(axis=1).min(axis=None) > -1e-8


def test_the_best_model_and_its_row(selection):
    best, table = selection.best, selection.table
    assert (best.n_classes, len(table)) == (2, 40)
    row = table.loc[table.il.idxmax()]
    assert (row.dispersion, row.log_likelihood) == (best.dispersion, best.log_likelihood_)
    shares = best.predict_proba(ROWS)
    entropy = -(shares * np.log(shares)).sum()
    assert row.icl == pytest.approx(row.bic_modes - entropy)
    assert row.entropy == pytest.approx(1 - entropy / (300 * np.log(2)))


def test_parameter_counts_and_penalties(selection):
    table = selection.table.query("n_classes == 3 and not equal_weights")
    assert table.n_continuous.tolist() == [3, 9, 5, 23, 44]
    assert table.n_discrete.tolist() == [21, 21, 21, 15, 0]
    np.testing.assert_allclose(
        table.log_likelihood - table.bic, table.n_continuous * np.log(300) / 2
    )
    np.testing.assert_allclose(table.bic - table.bic_modes, 3 * np.log([1728, 1728, 1728, 432, 1]))


def test_models_that_are_the_same_get_one_score():
    rows, _ = answers(200, [2] * 6, [0.5, 0.5], seed=1)
    table = select_latent_classes(rows, [1, 2, 3], n_init=3, random_state=0).table
    scores = table.set_index(["dispersion", "n_classes"]).sort_index()
    assert scores.loc["class_variable"].equals(scores.loc["free"])
    assert scores.loc["shared", 1].equals(scores.loc["class", 1])


def test_il_of_one_class_is_exact(selection):
    il = selection.table.query("n_classes == 1 and equal_weights").set_index("dispersion").il
    exact = modal_evidence(ROWS)
    assert (il["shared"], il["free"]) == pytest.approx((exact.il, exact.multinomial_il))
    assert il["variable"] == pytest.approx(sum(modal_evidence(x).il for x in ROWS.T))


@pytest.mark.parametrize("dispersion", DISPERSIONS)
def test_il_bounds_the_sum_over_all_assignments(dispersion):
    """Two classes far apart, where the bound lacks little but the two labellings."""
    rows = np.array([[0, 0, 0, 0, 0, 0, 1], [0, 0, 0, 0, 0, 0, 0], [2, 1, 0, 0, 0, 0, 0]])
    rows = np.vstack([rows, (rows + 1) % 3, [[1, 1, 2, 2, 2, 2, 1]]])
    rows[6, 2:6], rows[0, 2:4], rows[3, 4:6] = 1, 2, 2
    one_hot = rows[:, :, None] == np.arange(3)

    def evidence(counts):
        counts = counts.reshape(-1, 3)
        if not counts.any():
            return 0
        found = modal_evidence(counts=counts)
        return found.multinomial_il if dispersion == "free" else found.il

    terms = []
    for others in product([0, 1], repeat=len(rows) - 1):
        z = np.array([0, *others])
        counts = np.array([one_hot[z == k].sum(axis=0) for k in (0, 1)])
        pools = {
            "variable": counts.swapaxes(0, 1),
            "class": counts,
            "class_variable": counts.reshape(-1, 3),
        }.get(dispersion, [counts])
        prior = (gammaln(np.bincount(z, minlength=2) + 0.5) - gammaln(0.5)).sum() - gammaln(
            len(z) + 1
        )
        terms.append(prior + sum(map(evidence, pools)))
    (il,) = select_latent_classes(rows, 2, dispersion, random_state=0).table.il
    assert max(terms) - 0.1 < il <= logsumexp(terms) + 1e-9


@pytest.mark.parametrize(
    ("n_classes", "n_levels", "expected"),
    [
        (1, [2], True),
        (2, [2, 2], False),
        (2, [9, 9], False),
        (2, [2, 2, 2], True),
        (3, [2] * 4, False),
        (4, [3, 3, 3], False),
        (5, [2] * 5, True),
        (6, [2] * 5, False),
        (6, [4] * 100, True),
    ],
)
def test_identifiability(n_classes, n_levels, expected):
    n_levels = np.array(n_levels)
    assert is_identified(structure(n_classes, "free", False, n_levels), n_levels) == expected


def test_survey_weights_are_questioned():
    with pytest.warns(UserWarning, match="divide them by their mean"):
        select_latent_classes(ROWS, 1, sample_weight=np.full(300, 1234.5))


@pytest.mark.parametrize(
    "options",
    [
        {"n_classes": []},
        {"n_classes": range(1, 10**12)},
        {"n_classes": 2.5},
        {"dispersion": ["free", "E"]},
        {"criterion": "BIC4"},
        {"equal_weights": "yes"},
    ],
)
def test_bad_input(options):
    with pytest.raises(InputError):
        select_latent_classes(ROWS, **options)
