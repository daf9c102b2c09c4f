"""Against salso and mcclust.ext, on real posteriors."""

import json

import numpy as np
import pytest

import partita
from tests.reference import reference_file

SPLIT = {"vi_split_cost_0.5": partita.VI(0.5), "binder_split_cost_1.5": partita.Binder(1.5)}


@pytest.fixture(
    scope="module", params=["galaxy", "wade_example1", "wade_example2", "fritsch_overlapping"]
)
def case(request):
    expected = json.loads(reference_file("draws", "expected.json").read_text())[request.param]
    labels = np.loadtxt(reference_file("draws", f"{request.param}.csv.gz"), int, delimiter=",")
    return partita.Draws(labels), expected


def test_no_loss_is_higher_than_salsos(case):
    draws, expected = case
    for name, theirs in expected["estimates"].items():
        loss, labels = SPLIT.get(name, name), theirs["labels"].split()
        assert partita.expected_loss(draws, labels, loss) == pytest.approx(theirs["expected_loss"])
        first = partita.distance(draws.labels[0], labels, loss)
        assert first == pytest.approx(theirs["distance_to_first_draw"])
        for seed in range(3):
            best = partita.estimate(draws, loss, random_state=seed)
            assert best.expected_loss <= theirs["expected_loss"] + 1e-9, (name, seed)


def test_the_credible_balls_agree(case):
    draws, expected = case
    for loss, theirs in expected["credible_ball_95"].items():
        ball = partita.credible_ball(draws, expected["estimates"][loss]["labels"].split(), loss)
        assert ball.radius == pytest.approx(theirs["radius"])
        for name in ("coarsest", "finest"):
            assert getattr(ball, name).n_clusters == theirs[f"{name}_n_clusters"]
            assert getattr(ball, name).distance == pytest.approx(theirs[f"{name}_distance"])


def test_the_similarity_matrices_agree(case):
    draws, expected = case
    matrix = partita.similarity(draws)
    assert matrix[0, :10] == pytest.approx(expected["similarity_first_row"])
    assert matrix.mean() == pytest.approx(expected["similarity_mean"])


def test_no_core_is_smaller_than_salsos(case):
    draws, expected = case
    for level, theirs in expected["credible_core"].items():
        core = partita.credible_core(draws, float(level), random_state=0)
        assert core.n_items >= theirs["n_items"]
