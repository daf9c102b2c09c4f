import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal

from partita import Study, run_study
from partita.report.canvas import as_svg
from partita.studies import misspecification, wade_ghahramani
from partita.studies.catalogue import question
from tests.reference import reference_file


def answered(name, scenarios):
    """The result of a study on smaller scenarios, its sections, and its figure."""
    asked = question(name)
    study = asked.design(True)
    part = Study(study.generate, study.analyse, scenarios, study.settings, 1, study.by)
    found = run_study(part, n_jobs=1)
    chart = asked.figures[f"{name}.svg"](found)
    return found.table, asked.answer(found), as_svg(chart.draw, chart.size, chart.panels).decode()


@pytest.mark.parametrize("example", [1, 2])
def test_the_examples_are_those_of_the_paper(example):
    table = pd.read_csv(reference_file("tables", f"wade_example{example}.csv"))
    for label, rows in table.groupby("label"):
        deviation = wade_ghahramani.DEVIATIONS[example][label - 1]
        z = (rows[["x1", "x2"]].to_numpy() - wade_ghahramani.CENTRES[label - 1]) / deviation
        assert abs(z.mean(axis=0)).max() < 4 / np.sqrt(len(z))
        assert z.std() == pytest.approx(1, abs=4 / np.sqrt(2 * z.size))


def test_the_intuitive_partition_is_the_bayes_classifiers():
    sample = wade_ghahramani.simulate(np.random.default_rng(0), 2, 1000)
    normals = zip(wade_ghahramani.CENTRES, [1, 1.5, 0.5, 1], strict=True)
    densities = [multivariate_normal(centre, sd**2).pdf(sample.x) for centre, sd in normals]
    assert np.array_equal(sample.intuitive, np.argmax(densities, axis=0))


def test_no_method_beats_the_search():
    table, sections, drawn = answered("wade-ghahramani", [{"example": e, "n": 40} for e in (1, 2)])
    assert table.query("method == 'search'")["least_loss"].all()
    assert table.query("method == 'mode'")["excess_loss"].mean() > 0
    assert sections[0].title.startswith("At 40 rows, VI gives")
    assert "dirichlet, binder" in drawn


@pytest.mark.parametrize(("shape", "skew"), [("normal", 0), ("skewed", np.sqrt(2))])
def test_clusters_have_unit_variance_and_their_shape(shape, skew):
    sample = misspecification.simulate(np.random.default_rng(0), shape, 20_000)
    noise = (sample.x - misspecification.CENTRES[sample.truth]).ravel()
    for power, moment in [(1, 0), (2, 1), (3, skew)]:
        terms = noise**power
        assert terms.mean() == pytest.approx(moment, abs=4 * terms.std() / np.sqrt(len(terms)))


def test_a_very_wrong_prior_loses_the_truth():
    scenarios = [{"shape": shape, "n": 45} for shape in ("normal", "heavy-tailed")]
    table, sections, drawn = answered("misspecification", scenarios)
    wide = table.query("prior == 'width=10'")
    assert wide["n_clusters"].tolist() == [1, 1, 1]
    assert not wide["covered"].any()
    assert table.query("shape == 'normal' and prior == 'default'")["covered"].all()
    assert sections[1].table["case"].iloc[-1] == "heavy-tailed, n=45"
    assert "width=10" in drawn
