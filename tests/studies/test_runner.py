import os
import socket
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import LocalCluster
from pandas.testing import assert_frame_equal

from partita import CellError, InputError, Study, run_study
from partita.io.writers import write_table
from partita.studies import cluster, fingerprint, runner

SOURCE = """
import os, time
import numpy as np, partita

def analyse(data, rng, trim):
    if os.environ.get("PAUSE"):
        time.sleep(0.02)
    centre = np.sort(data)[trim : len(data) - trim].mean()
    return {"centre": centre, "noise": rng.random(), "above": centre > 0, "none": np.nan}

scenarios, settings = [{"n": 5}, {"n": 9}], [{"trim": 0}, {"trim": 1}]
study = partita.Study(lambda rng, n: rng.standard_t(3, n), analyse, scenarios, settings, 30)
"""


def notebook(source=SOURCE):
    """A study whose functions cannot be imported."""
    cell = {"__name__": "__main__"}
    exec(source, cell)
    return cell["study"]


def run(study, folder=None, **options):
    return run_study(study, folder, **{"n_jobs": 1, **options})


@pytest.fixture(scope="module")
def in_series():
    return run(notebook()).table


def local_cluster(n_workers):
    return LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False, "allowed_failures": 0},
    )


def test_threads_give_the_same_table(in_series):
    found = run(notebook(), n_jobs=3, backend="threads")
    assert_frame_equal(found.table, in_series, check_exact=True)


def test_dask_gives_the_same_table_and_a_lost_worker_is_an_error(in_series):
    with local_cluster(1) as dask:
        address = dask.scheduler_address
        assert_frame_equal(run(notebook(), scheduler=address).table, in_series, check_exact=True)
        where = Study(lambda rng: 0, lambda data, rng: {"process": os.getpid()}, replicates=3)
        assert os.getpid() not in set(run(where, scheduler=address).table["process"])
        with pytest.raises(CellError, match="worker was lost"):
            run(Study(lambda rng: os._exit(1), dict, replicates=1), scheduler=address)


def test_a_cluster_that_cannot_be_used_says_why(monkeypatch):
    monkeypatch.setattr(cluster, "_PATIENCE", 1)
    with local_cluster(0) as dask, pytest.raises(InputError, match="has no workers"):
        run(notebook(), scheduler=dask.scheduler_address)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            run(notebook(), scheduler=address)
        monkeypatch.setitem(sys.modules, "distributed", None)
        with pytest.raises(InputError, match=r"partita\[dask\]"):
            run(notebook(), scheduler=address)


def test_a_killed_run_on_processes_leaves_no_workers_and_resumes(in_series, tmp_path):
    code = f"{SOURCE}\npartita.run_study(study, {str(tmp_path)!r}, n_jobs=2)\ntime.sleep(60)"
    with subprocess.Popen([sys.executable, "-c", code], env=os.environ | {"PAUSE": "1"}) as process:
        while sum(file.read_bytes().count(b"\n") for file in tmp_path.iterdir()) < 10:
            assert process.poll() is None
            time.sleep(0.01)
        children = psutil.Process(process.pid).children()
        process.kill()
    assert len(children) >= 2
    for _ in range(600):
        if not (children := [child for child in children if is_working(child)]):
            break
        time.sleep(0.1)
    assert not children
    resumed = run(notebook(), tmp_path)
    assert resumed.n_resumed >= 10
    assert_frame_equal(resumed.table, in_series, check_exact=True)


def is_working(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("tail", [b"", b"\0\0\xff\0"])
def test_a_torn_line_costs_one_cell(in_series, tmp_path, tail):
    run(notebook(), tmp_path)
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:-9] + tail)
    for n_resumed in (119, 120):
        resumed = run(notebook(), tmp_path)
        assert resumed.n_resumed == n_resumed
        assert_frame_equal(resumed.table, in_series, check_exact=True)


def test_two_runs_at_once_keep_each_others_cells(tmp_path):
    study = notebook()
    first, second = (runner.journal(study, tmp_path, 0) for _ in range(2))
    a, b, c = study.cells()[:3]
    first.add(a, [{"x": 1}])
    second.add(b, [{"x": 2}])
    assert first.read() == {a: [{"x": 1}], b: [{"x": 2}]}
    first.discard()
    second.add(c, [{"x": 3}])
    assert second.read() == {c: [{"x": 3}]}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("(3, n)", "(4, n)"),
        ("centre > 0", "centre < 0"),
        ('"trim": 1', '"trim": 2'),
        (": 9", ": 8"),
    ],
)
def test_a_changed_study_reuses_nothing(tmp_path, old, new):
    run(notebook(), tmp_path)
    assert run(notebook(SOURCE.replace(old, new)), tmp_path).n_resumed == 0


def test_only_more_replicates_reuse_cells(tmp_path, monkeypatch):
    run(notebook(), tmp_path)
    assert run(notebook(SOURCE.replace(", 30", ", 31")), tmp_path).n_resumed == 120
    assert run(notebook(), tmp_path, random_state=1).n_resumed == 0
    monkeypatch.setattr(fingerprint, "software", lambda: "Partita 99")
    assert run(notebook(), tmp_path).n_resumed == 0


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_failing_cell_names_itself_and_loses_no_others(tmp_path, monkeypatch, n_jobs):
    def analyse(data, rng):
        if data == float(os.environ["UNLUCKY"]):
            raise ZeroDivisionError("unlucky")
        return {"x": data}

    # The environment is read through a module, so it is no part of the fingerprint.
    study = Study(lambda rng: rng.random(), analyse, {"only": {}}, replicates=1000)
    monkeypatch.setenv("UNLUCKY", str(study.data("only", 7)))
    with pytest.raises(CellError, match=r"'only'.*replicate 7 failed: ZeroDivisionError: unlucky"):
        run(study, tmp_path, n_jobs=n_jobs, backend="threads")
    monkeypatch.setenv("UNLUCKY", "-1")
    assert 7 <= run(study, tmp_path).n_resumed < 1000


def test_seeds_come_from_names_and_settings_share_their_data(in_series):
    source = SOURCE.replace('[{"n": 5}, {"n": 9}]', '[{"n": 9}, {"n": 7}]')
    moved = run(notebook(source.replace('{"trim": 0}, ', ""))).table.query("n == 9")
    same = in_series.query("n == 9 and trim == 1")
    assert_frame_equal(moved, same.reset_index(drop=True), check_exact=True)
    assert in_series["noise"].is_unique

    def spoil(data, rng, factor):
        data *= factor
        return {"first": data[0] / factor}

    table = run(Study(lambda rng: rng.random(1), spoil, None, [{"factor": 2}, {"factor": 4}])).table
    assert (table.groupby("replicate")["first"].nunique() == 1).all()
    assert table["first"].nunique() == 100


def test_the_summary_is_the_mean_and_its_error_over_replicates():
    def analyse(x, rng):
        hit = {"hit": x > 0.5} if x > 0.2 else {}
        return [{"sign": s, "x": s * x, "far": np.inf, "note": "text", **hit} for s in (1, -1)]

    study = Study(lambda rng: rng.random(), analyse, replicates=50, by="sign")
    x = np.array([study.data("default", replicate) for replicate in range(50)])
    summary = run(study).summary.set_index(["sign", "measure"])
    assert summary.loc[1].index.sort_values().tolist() == ["far", "hit", "x"]
    for key, values in {(-1, "x"): -x, (1, "hit"): x[x > 0.2] > 0.5}.items():
        sd, n = values.std(ddof=1), len(values)
        found = summary.loc[key, ["mean", "standard_error", "sd", "n_replicates"]].tolist()
        assert found == pytest.approx([values.mean(), sd / n**0.5, sd, n])
    assert run(Study(lambda rng: 0, lambda x, rng: {"note": "text"})).summary.empty


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"generate": 3}, "generate must be a function"),
        ({"scenarios": {"n": [1, 2]}}, "list of keyword arguments"),
        ({"scenarios": []}, "list of keyword arguments"),
        ({"settings": [{"f": np.mean}]}, "No name can be made"),
        ({"settings": [{"a": 1}, {"a": 1}]}, "both 'a=1'"),
        ({"scenarios": [{"a": 1}], "settings": [{"a": 2}]}, "Two columns"),
        ({"replicates": 0}, "whole number"),
        ({"replicates": 10**12}, "up to 2,000,000 cells"),
    ],
)
def test_a_bad_study_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        run(Study(**{"generate": print, "analyse": print} | options))


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        (0.5, "must return a dict"),
        ({"x": np.ones(2)}, "'x' as a ndarray"),
        ({"replicate": 1}, "already have a column"),
        ([{"x": 1}, {"x": 2}], "in by="),
    ],
)
def test_a_bad_result_is_refused(returned, message):
    with pytest.raises(CellError, match=message):
        run(Study(lambda rng: 0, lambda data, rng: returned))


def test_the_csv_keeps_numbers_whole_and_text_as_text(tmp_path):
    table = pd.DataFrame({"=name": ["=1+1", 'a,"b"', None], "x": [-1 / 3, -1e-300, -np.inf]})
    write_table(tmp_path / "t.csv", table)
    found = pd.read_csv(tmp_path / "t.csv")
    assert found["'=name"].fillna("").tolist() == ["'=1+1", 'a,"b"', ""]
    assert found["x"].tolist() == pytest.approx(table["x"].tolist(), rel=1e-15, abs=0)
