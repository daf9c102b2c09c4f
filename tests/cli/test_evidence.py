import json
import os
import subprocess
import sys

import pytest

from partita import modal_evidence
from partita.cli import main
from tests.reference import reference_file


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"P{i},{'aab'[i % 3]},{i * i / 7},{i % 4}" for i in range(30)]
    (tmp_path / "t.csv").write_text("\n".join(['who,"a, or b",size,scale', *rows]))


def summary(capsys, *arguments):
    assert main(["evidence", *map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_the_published_data_sets(capsys):
    for case in json.loads(reference_file("evidence", "expected.json").read_text())["datasets"]:
        found = summary(capsys, reference_file("evidence", case["file"]))
        for name in ("IL", "BIC1", "BIC2", "BIC3"):
            assert found[name.lower()] == pytest.approx(float(case[name]), abs=1e-6, rel=0)
        for name, cuts in found["columns"]["cuts"].items():
            assert cuts == [pytest.approx(case["cuts"][case["columns"].index(name)])]


def test_roles_and_cuts_are_printed(capsys):
    assert main(["evidence", "t.csv", "--bins", "3"]) == 0
    printed = capsys.readouterr().out
    assert "size (cut above 28, 69.14285714)" in printed
    assert "Left out: who (identifier)" in printed


def test_columns_are_chosen_by_name(capsys):
    found = summary(capsys, "t.csv", "--columns", "a, or b", "--columns", "who,scale", "--check")
    assert found["il"] == modal_evidence(counts=[[20, 10], [8, 8, 7, 7]]).il
    check = found["checks"]["importance_sampling"]
    assert abs(check["value"] - found["il"]) < 4 * check["standard_error"]


@pytest.mark.parametrize(
    ("option", "message"),
    [("--bins=1", "bins"), ("--ignore=sise", "Did you mean 'size'"), ("--numeric=who", "row 1 ")],
)
def test_bad_input(capsys, option, message):
    assert main(["evidence", "t.csv", option]) == 2
    assert message in capsys.readouterr().err


def test_scikit_learn_is_not_loaded(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    code = "import sys, partita.cli.evidence; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
