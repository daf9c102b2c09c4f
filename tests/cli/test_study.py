import json

import pandas as pd
import pytest

from partita.cli import main
from partita.studies import modal_selection
from partita.studies.catalogue import NAMES

COMMAND = ["study", "modal-selection", "--replicates", "2", "--jobs", "1"]
FILES = {"summary.json", "results.csv", "summary.csv", "modal-selection.svg", "report.html"}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("output", [[], ["-o", "modal-selection-study"]])
def test_a_stopped_study_resumes_and_leaves_only_its_result(output, tmp_path, monkeypatch, capsys):
    real, calls = modal_selection.modal_evidence, []

    def failing_once(counts):
        calls.append(counts)
        if len(calls) == 31:
            raise MemoryError
        return real(counts=counts)

    monkeypatch.setattr(modal_selection, "modal_evidence", failing_once)
    assert main([*COMMAND, *output]) == 2
    assert "replicate 1 failed: MemoryError" in capsys.readouterr().err
    assert not list(tmp_path.rglob("*.csv"))

    assert main([*COMMAND, *output, "--json"]) == 0
    printed = capsys.readouterr()
    assert "Resuming: 30 of 42 cells" in printed.err
    assert "42 of 42 cells" in printed.err
    assert len(calls) == 43
    (folder,) = tmp_path.iterdir()
    assert {file.name for file in folder.iterdir()} == FILES
    assert printed.out == (folder / "summary.json").read_text()
    table, summary = pd.read_csv(folder / "results.csv"), json.loads(printed.out)
    assert len(table) == 4 * summary["n_cells"] == 168
    means = pd.DataFrame(summary["summary"]).query("measure == 'modal'")["mean"]
    assert (
        means.tolist() == table.groupby(["scenario", "criterion"], sort=False).modal.mean().tolist()
    )

    assert main([*COMMAND, "-o", folder.name]) == 2
    assert "--force" in capsys.readouterr().err
    assert len(calls) == 43


def test_bad_input_is_refused_before_any_work(tmp_path, capsys):
    assert main(["study", "modal"]) == 2
    assert "modal-selection" in capsys.readouterr().err
    assert main(["study", "modal-selection", "--replicates", "1"]) == 2
    assert main([*COMMAND, "--scheduler", ""]) == 2
    assert not list(tmp_path.iterdir())


def test_the_help_lists_every_study(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "400")
    assert main(["study", "--help"]) == 0
    printed = capsys.readouterr().out
    assert all(name in printed for name in NAMES)
