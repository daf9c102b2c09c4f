import json

import numpy as np
import pandas as pd
import pytest

from partita.cli import main
from partita.studies import sensitivity
from partita.studies.refits import Shattered


@pytest.fixture
def table(tmp_path):
    x = np.random.default_rng(0).normal(size=(40, 2)) + np.repeat([[0], [3]], 20, axis=0)
    x[2] = np.nan
    pd.DataFrame({"x": x[:, 0], "y": x[:, 1], "<b>note": "=1+1"}).to_csv(
        tmp_path / "table.csv", index=False
    )
    return tmp_path / "table.csv"


def run(command, table, *options):
    return main([command, str(table), "-o", str(table.parent / command), *options])


def test_the_default_is_what_cluster_reports(table, capsys):
    options = ["--seed", "3", "--loss", "binder", "--alpha", "2", "--draws", "150"]
    assert run("sensitivity", table, *options) == 0
    printed, folder = " ".join(capsys.readouterr().out.split()), table.parent / "sensitivity"
    assert run("cluster", table, *options, "--no-report") == 0
    clusters = pd.read_csv(table.parent / "cluster" / "clusters.csv")
    rows, results = pd.read_csv(folder / "rows.csv"), pd.read_csv(folder / "results.csv")
    shared = ["x", "y", "<b>note", "cluster", "certainty"]
    pd.testing.assert_frame_equal(rows[shared], clusters[shared])
    assert rows["width=10"].isna().equals(rows["x"].isna())
    summary = json.loads((folder / "summary.json").read_text())
    assert summary["verdict"] in printed
    assert len(results) == len(summary["results"]) == 3 * (summary["n_settings"] + 1)
    assert set(np.flatnonzero(rows["strays"] > 0) + 1) == set(summary["straying_rows"])
    page = (folder / "report.html").read_text("utf-8")
    assert "data:image/svg+xml" in page
    assert "<b>note" not in page


def test_fits_that_are_given_up_are_reported_so(table, capsys, monkeypatch):
    def shatter(*_):
        raise Shattered

    monkeypatch.setattr(sensitivity, "refit", shatter)
    assert run("sensitivity", table, "--draws", "400") == 0
    printed = capsys.readouterr()
    assert "stable under 0 of" in printed.out
    assert "Warning" not in printed.err
    results = pd.read_csv(table.parent / "sensitivity" / "results.csv")[3:]
    assert (results["outcome"] == "shatters").all()
    assert results["n_clusters"].isna().all()


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--loss", "ari"], "vi, binder, triplet"), (["--level", "95"], "--level must be")],
)
def test_bad_options_get_one_message_and_no_result(options, message, table, capsys):
    assert run("sensitivity", table, *options) == 2
    assert message in capsys.readouterr().err
    assert list(table.parent.iterdir()) == [table]
