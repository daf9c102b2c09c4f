import json
from itertools import product

import numpy as np
import pytest
from scipy.stats import multinomial

from partita import Study, modal_evidence, run_study
from partita.report.canvas import as_svg
from partita.studies import class_selection, growing_states, modal_accuracy, modal_selection
from partita.studies.catalogue import question
from tests.reference import reference_file


def run(study, scenarios, replicates):
    """A part of a study. Its cells are those of the whole."""
    chosen = {name: study.scenarios[name] for name in scenarios}
    part = Study(study.generate, study.analyse, chosen, study.settings, replicates, study.by)
    return run_study(part, n_jobs=1)


def test_modal_selection_agrees_with_enumeration():
    n, replicates = 10, 400
    found = run(modal_selection.design(False), ["n=10, probabilities=0.40 0.30 0.30"], replicates)
    chances = np.zeros(4)
    for a, b in product(range(n + 1), repeat=2):
        if a + b <= n:
            counts = [a, b, n - a - b]
            e = modal_evidence(counts=counts)
            wins = [
                e.il > e.multinomial_il,
                *(np.array([e.bic1, e.bic2, e.bic3]) > e.multinomial_bic),
            ]
            chances += multinomial.pmf(counts, n, [0.4, 0.3, 0.3]) * np.array(wins)
    errors = np.sqrt(chances * (1 - chances) / replicates)
    assert (abs(found.means("modal")["mean"] - chances) < 4 * errors).all()


def test_modal_accuracy_agrees_with_the_reference():
    reference = json.loads(reference_file("evidence", "simulation.json").read_text())
    scenarios, replicates = modal_accuracy.design(False).scenarios, 60

    def analyse(counts, rng):
        return modal_accuracy.exact(modal_evidence(counts=counts))

    study = Study(modal_accuracy.simulate, analyse, scenarios, replicates=replicates)
    means = run_study(study, n_jobs=1).summary.set_index(["d", "n", "measure"])["mean"]
    assert len(reference["cells"]) == len(scenarios)
    for cell, name in product(reference["cells"], ["IL", *modal_accuracy.BICS]):
        error = cell[name]["sd"] * np.sqrt(1 / replicates + 1 / reference["datasets"])
        assert abs(means[cell["d"], cell["n"], name] - cell[name]["mean"]) < 4 * error


def test_with_clear_modes_the_errors_are_those_of_laplaces_method():
    """IL is then L - log(nd) / 2 - d log 2 + log(8 / pi) / 2, for binary variables."""
    study = growing_states.design(False)
    errors = run(study, ["n=300, regime=n variables, clear modes"], 2).means("error")["mean"]
    offset = np.log(300 * np.pi / 8) / 2
    assert errors.tolist() == pytest.approx([offset + 300 * np.log(2), offset, offset], abs=1e-3)


def test_classes_are_simulated_with_their_weights_and_error_rate():
    n, rng = 20_000, np.random.default_rng(0)
    rows = class_selection.simulate(rng, (0.8, 0.2), n, d=6, m=3, epsilon=0)
    shares = np.sort(np.unique(rows, axis=0, return_counts=True)[1]) / n
    assert shares == pytest.approx([0.2, 0.8], abs=4 * np.sqrt(0.16 / n))
    rows = class_selection.simulate(rng, (1,), n, d=1, m=3, epsilon=0.3)
    shares = np.sort(np.bincount(rows[:, 0])) / n
    assert shares == pytest.approx([0.15, 0.15, 0.7], abs=4 * np.sqrt(0.21 / n))


@pytest.mark.parametrize(
    ("name", "scenarios", "title"),
    [
        ("modal-accuracy", slice(3, None, 4), "is the BIC that stays closest to IL"),
        ("growing-states", slice(2, None, 5), "BIC3 is furthest from IL with n variables, faint"),
        ("class-selection", slice(0, 1), "The criterion il finds"),
    ],
)
def test_a_study_is_answered_and_drawn(name, scenarios, title):
    asked = question(name)
    study = asked.design(True)
    found = run(study, list(study.scenarios)[scenarios], 2)
    assert title in asked.answer(found)[0].title
    for figure in asked.figures.values():
        chart = figure(found)
        drawn = as_svg(chart.draw, chart.size, chart.panels).decode()
        assert found.table[study.by[0]].iloc[-1] in drawn
