import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import partita
from partita.cli import main
from tests.evidence.simulated import answers


@pytest.fixture(autouse=True)
def survey(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows, _ = answers(300, [3] * 8, [0.6, 0.4], seed=0, missing=0.05)
    frame = pd.DataFrame(rows, columns=list("abcdefgh")).replace({0: "no", 1: "so-so", 2: "yes"})
    frame.insert(0, "id", [f"{i:04}" for i in range(300)])
    frame.to_csv("survey.csv", index=False)
    return frame


def summary(capsys, *arguments):
    assert main(["classes", *arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_the_files_hold_the_best_model(capsys, survey):
    assert main(["classes", "survey.csv"]) == 0
    printed = capsys.readouterr().out
    assert printed.startswith("2 classes among 300 rows")
    assert "Left out: id (identifier)" in printed
    best = partita.select_latent_classes(survey, random_state=0).best
    written = pd.read_csv("survey-classes/clusters.csv", dtype={"id": str})
    assert written.id.tolist() == survey.id.tolist()
    np.testing.assert_array_equal(written.cluster, best.labels_)
    np.testing.assert_allclose(written.certainty, best.predict_proba(survey).max(1), atol=1e-4)
    found = json.loads(Path("survey-classes/summary.json").read_text())
    assert (found["log_likelihood"], len(found["models"])) == (best.log_likelihood_, 30)
    assert found["profiles"]["a"]["yes"] == best.profiles_.loc["a", "yes"].tolist()


def test_a_column_of_weights_is_no_variable(capsys, survey):
    survey.assign(n=np.arange(300) % 2 + 1).to_csv("weighted.csv", index=False)
    pd.concat([survey, survey[1::2]]).to_csv("repeated.csv", index=False)
    options = ["--classes", "2", "--dispersion", "free"]
    weighted = summary(capsys, "weighted.csv", "--weights", "n", "--bootstrap", "20", *options)
    assert weighted["bic"] == pytest.approx(summary(capsys, "repeated.csv", *options)["bic"])
    assert len(weighted["intervals"]["profiles"]) == 2 * 8 * 3


def test_too_few_variables_are_flagged(capsys):
    assert main(["classes", "survey.csv", "--columns=a,b", "--classes=3", "--dispersion=free"]) == 0
    assert "NOT IDENTIFIED" in " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize(
    "option",
    [
        "--classes=0",
        "--classes=4-2",
        "--classes=x",
        "--weights=a",
        "--weights=z",
        "--criterion=q",
        "--starts=0",
        "--bootstrap=1",
    ],
)
def test_bad_input(capsys, option):
    assert main(["classes", "survey.csv", option]) == 2
    assert "Error: " in capsys.readouterr().err
    assert not Path("survey-classes").exists()
