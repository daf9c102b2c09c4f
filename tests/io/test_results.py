import csv
import errno
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from partita import InputError
from partita.io.results import ResultFolder
from partita.io.writers import to_json, write_clusters

NAMES = ["summary.json", "clusters.csv"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def folder(path="out", force=False, inputs=(), names=NAMES):
    return ResultFolder(path and Path(path), Path("default"), names, list(inputs), force)


def writers(mark, names=NAMES):
    text = json.dumps({"program": "partita", "files": names, "mark": mark})
    return dict.fromkeys(names, lambda path: path.write_text(text))


def everything():
    return {str(path): path.is_file() and path.read_text() for path in Path().rglob("*")}


def test_default_folders_are_numbered_even_when_taken_meanwhile():
    first, second = folder(None), folder(None)
    assert everything() == {}
    assert [str(one.write(writers(1))) for one in (first, second)] == ["default", "default-2"]


def test_an_earlier_result_needs_force_and_other_files_stay():
    names = [*NAMES, "posterior.nc", "report.html"]
    folder("a/out", names=names).write(writers("old", names))
    Path("a/out/notes.txt").write_text("mine")
    with pytest.raises(InputError, match="--force"):
        folder("a/out")
    folder("a/out", force=True, inputs=[Path("a/out/posterior.nc")]).write(writers("new"))
    left = {path.name: path.read_text() for path in Path("a/out").iterdir()}
    assert set(left) == {*NAMES, "notes.txt", "posterior.nc"}
    assert left["notes.txt"] == "mine"
    assert all("new" in left[name] for name in NAMES)


def test_force_replaces_neither_the_input_nor_a_file_of_the_same_name():
    folder().write(writers("old"))
    with pytest.raises(InputError, match="would replace the input"):
        folder(force=True, inputs=[Path("out/../out/clusters.csv")])
    Path("clusters.csv").write_text("mine")
    with pytest.raises(InputError, match="not part of an earlier Partita result"):
        folder(".", force=True)


@pytest.mark.parametrize("path", ["file", "file/below"])
def test_a_file_in_the_way_is_found_before_the_work(path):
    Path("file").touch()
    with pytest.raises(InputError, match="with -o"):
        folder(path)


@pytest.mark.parametrize("path", ["out", "new/er"])
@pytest.mark.parametrize(
    ("fault", "raised"),
    [
        (OSError(errno.ENOSPC, "No space left"), InputError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_failed_write_changes_nothing(path, fault, raised):
    def fail(path):
        path.write_text("half")
        raise fault

    folder().write(writers("old"))
    before = everything()
    with pytest.raises(raised):
        folder(path, force=True).write(writers("new") | {"clusters.csv": fail})
    assert everything() == before


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux exchanges two folders")
def test_at_every_step_of_a_replacement_the_folder_holds_one_whole_result():
    def look(*_):
        seen.add(tuple(json.loads(Path("out", name).read_text())["mark"] for name in NAMES))

    folder().write(writers("old"))
    Path("out").chmod(0o750)
    seen, place = set(), folder(force=True)
    sys.setprofile(look)
    try:
        place.write(writers("new"))
    finally:
        sys.setprofile(None)
    assert seen == {("old", "old"), ("new", "new")}
    assert set(everything()) == {"out", "out/summary.json", "out/clusters.csv"}
    assert Path("out").stat().st_mode & 0o777 == 0o750


def written(rows, cluster, certainty):
    write_clusters(Path("clusters.csv"), rows, cluster, certainty)
    with Path("clusters.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def test_clusters_csv_keeps_the_input_and_leaves_unclustered_rows_empty():
    rows = pd.DataFrame({"cluster": ["007", 'a,"b"\né'], "cluster_input": ["3750", None]})
    assert written(rows, [1, -1], [2 / 3, 1]) == [
        ["cluster_input_input", "cluster_input", "cluster", "certainty"],
        ["007", "3750", "1", "0.6667"],
        ['a,"b"\né', "", "", ""],
    ]


def test_formulas_are_disarmed_but_numbers_are_not():
    formulas, numbers = (
        ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", "-1+2"],
        ["-3.5", "+1e-3", "-2,5"],
    )
    header, *rows = written(pd.DataFrame({"=name": formulas + numbers}), [0] * 9, [1] * 9)
    assert header[0] == "'=name"
    assert [row[0] for row in rows] == ["'" + formula for formula in formulas] + numbers


def test_a_long_table_is_written_in_order():
    n = 400_000
    write_clusters(Path("long.csv"), pd.DataFrame({"n": range(n)}), np.arange(n), np.ones(n))
    table = pd.read_csv("long.csv")
    assert table.n.tolist() == table.cluster.tolist() == list(range(n))


def test_json_is_strict():
    value = {1: np.array([np.nan, 1.5]), "b": (np.int8(2), np.True_, np.inf), "c": Path("x")}
    assert json.loads(to_json(value)) == {"1": [None, 1.5], "b": [2, True, None], "c": "x"}
