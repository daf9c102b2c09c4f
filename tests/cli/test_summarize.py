import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import partita
from partita.cli import main
from tests.reference import reference_file

TRUTH = np.repeat([0, 1, 2], [15, 10, 1])


@pytest.fixture(autouse=True)
def draws(tmp_path, monkeypatch):
    """Two clusters and an outlier. The first item is in the other cluster in 30% of the draws."""
    monkeypatch.chdir(tmp_path)
    labels = np.tile(TRUTH, (1000, 1))
    labels[np.random.default_rng(0).permutation(1000)[:300], 0] = 1
    np.savetxt("draws.csv", labels, "%d", ",")
    return labels


def summary(capsys, *arguments):
    assert main(["summarize", *map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_the_files_hold_the_clustering(capsys):
    printed = summary(capsys, "draws.csv")
    assert printed == json.loads(Path("draws-summarize/summary.json").read_text())
    assert (printed["seed"], printed["version"]) == (0, partita.__version__)
    assert (printed["cluster_sizes"], printed["n_outliers"]) == ([15, 10, 1], 1)
    assert (printed["n_doubtful"], printed["converged"]) == (1, True)
    assert printed["n_clusters_posterior"] == {"3": 1.0}
    moved = partita.distance([1, *TRUTH[1:]], TRUTH)
    assert printed["expected_loss"] == pytest.approx(0.3 * moved)
    assert printed["credible_ball"]["radius"] == pytest.approx(moved)
    table = pd.read_csv("draws-summarize/clusters.csv")
    assert table.to_dict("list") == {
        "item": list(range(1, 27)),
        "cluster": TRUTH.tolist(),
        "certainty": [0.7] + [1] * 25,
    }


def test_the_text_leads_with_the_answer(capsys):
    assert main(["summarize", "draws.csv"]) == 0
    out, err = capsys.readouterr()
    assert out.startswith("2 clusters and 1 outlier among 26 items.")
    assert "1 item is doubtful" in " ".join(out.split())
    assert "1,000 draws of 26 items" in err


def test_chains_that_disagree_are_told_of_first(capsys):
    np.save("stuck.npy", np.repeat([[[0, 0, 1, 1]], [[0, 1, 0, 1]]], 300, axis=1))
    assert main(["summarize", "stuck.npy"]) == 0
    first = " ".join(capsys.readouterr().out.split("\n\n")[0].split())
    assert first.startswith("NOT CONVERGED")
    assert "R-hat is infinite" in first
    assert "Run the sampler for longer" in first


def test_one_draw_is_its_own_summary(capsys):
    Path("one.csv").write_text("5,5,7\n")
    found = summary(capsys, "one.csv")
    assert (found["cluster_sizes"], found["converged"]) == ([2, 1], False)


def test_options_reach_the_estimate(capsys, draws):
    options = ["--loss", "binder", "--split-cost", "1.5", "--max-clusters", "2", "--level", "0.6"]
    found = summary(capsys, "draws.csv", *options)
    best = partita.estimate(draws, partita.Binder(1.5), max_clusters=2, random_state=0)
    assert found["n_clusters"] == 2
    assert found["expected_loss"] == pytest.approx(best.expected_loss)
    assert found["credible_ball"]["probability"] == pytest.approx(0.7)
    assert found["settings"]["split_cost"] == 1.5


def test_the_core_and_representatives_are_columns(capsys):
    assert main(["summarize", "draws.csv", "--core", "--representatives", "2", "-o", "out"]) == 0
    assert "25 of the 26 items" in " ".join(capsys.readouterr().out.split())
    found = json.loads(Path("out/summary.json").read_text())
    assert found["representatives"]["weights"] == pytest.approx([0.7, 0.3])
    table = pd.read_csv("out/clusters.csv")
    assert table.core.isna().tolist() == [True] + [False] * 25
    assert table.representative_1.tolist() == [1, *TRUTH[1:]]


def test_the_folder_is_checked_before_the_input_is_read(capsys):
    summary(capsys, "draws.csv", "-o", "out")
    assert main(["summarize", "nowhere.csv", "-o", "out"]) == 2
    assert "--force" in capsys.readouterr().err
    assert summary(capsys, "draws.csv", "-o", "out", "--force", "--seed", "4")["seed"] == 4


def test_reference_files(capsys):
    expected = json.loads(reference_file("draw-files", "expected.json").read_text())
    for case in expected["cases"]:
        found = summary(capsys, *(reference_file("draw-files", name) for name in case["files"]))
        for name in ("n_draws", "n_items", "n_chains"):
            assert found[name] == case[name], case
        assert found["expected_loss"] <= case["expected_vi"] + 1e-10, case
