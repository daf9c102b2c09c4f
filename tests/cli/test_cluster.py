import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import partita
from partita.cli import main

PENGUINS = Path(__file__).parents[2] / "examples" / "penguins.csv"


def cluster(path, folder, *options):
    return main(["cluster", str(path), "-o", str(folder), *options])


def test_the_readmes_first_command(tmp_path, capsys):
    assert cluster(PENGUINS, tmp_path / "out", "--compare", "species") == 0
    printed = capsys.readouterr().out
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    rows, table = pd.read_csv(tmp_path / "out" / "clusters.csv"), pd.read_csv(PENGUINS)
    assert printed.startswith("3 clusters")
    assert "left with an empty cluster: 2 rows" in printed
    assert (summary["converged"], summary["n_rows"], summary["empty_rows"]) == (True, 344, 2)
    assert summary["compare"]["adjusted_rand_index"] >= 0.93
    pd.testing.assert_frame_equal(rows[table.columns], table)
    assert rows["cluster"].isna().equals(table["body_mass_g"].isna())
    assert "The clusters are separate" in printed
    assert summary["n_groups"] == 3
    assert rows["group"].equals(rows["cluster"])
    crossed = pd.crosstab(rows["species"], rows["cluster"])
    assert summary["compare"]["counts"] == {name: list(row) for name, row in crossed.iterrows()}
    model = partita.load(tmp_path / "out" / "posterior.nc")
    assert np.array_equal(model.labels_, rows["cluster"].fillna(-1))
    assert (model.predict(table) == model.labels_).mean() > 0.97


def test_pieces_of_one_hump_are_one_group_and_an_input_called_group_is_kept(tmp_path, capsys):
    table = pd.DataFrame(np.random.default_rng(0).random((600, 2)) - 0.5, columns=["x", "y"])
    table.assign(group="a").to_csv(tmp_path / "flat.csv", index=False)
    assert cluster(tmp_path / "flat.csv", tmp_path / "out", "--draws", "300") == 0
    printed, rows = capsys.readouterr().out, pd.read_csv(tmp_path / "out" / "clusters.csv")
    assert "among 600 rows, in 1 group." in printed
    assert rows["cluster"].nunique() > 1
    assert (set(rows["group"]), set(rows["group_input"])) == ({0}, {"a"})


def test_a_short_run_says_first_that_it_has_not_converged(tmp_path, capsys):
    assert cluster(PENGUINS, tmp_path / "out", "--ignore", "species", "--draws", "12") == 0
    assert capsys.readouterr().out.startswith("NOT CONVERGED")


def test_options_reach_the_model(tmp_path):
    options = ["--columns", "bill_length_mm", "--covariance", "spherical", "--alpha", "2"]
    assert cluster(PENGUINS, tmp_path / "out", *options, "--draws", "50", "--chains", "3") == 0
    model = partita.load(tmp_path / "out" / "posterior.nc")
    assert model.prior == partita.DirichletProcess(2.0)
    assert model.likelihood[("bill_length_mm",)].covariance == "spherical"
    assert model.draws_.chain_lengths == (50, 50, 50)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--compare", "specie"], "Did you mean 'species'?"),
        (["--prior", "flat"], "Unknown --prior 'flat'"),
        (["--prior", "finite", "--alpha", "1"], "--alpha goes with"),
        (["--covariance", "tied"], "Unknown --covariance"),
        (["--draws", "0"], "--draws must be"),
    ],
)
def test_bad_options_get_one_message_and_no_result(options, message, tmp_path, capsys):
    assert cluster(PENGUINS, tmp_path / "out", *options) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
