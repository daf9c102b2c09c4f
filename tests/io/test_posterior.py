from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray

import partita

FORMAT_1 = Path(__file__).parents[1] / "data" / "format-1.nc"
NEW = pd.DataFrame({"x": [1.0, 900, None], "kind": ["a", "b", "b"]})


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(0)
    group = np.repeat([0, 1], [40, 25])
    table = pd.DataFrame(
        {"x": np.exp(7 * group + rng.normal(size=65)), "kind": np.where(group, "b", "a")}
    )
    table.iloc[3] = None
    likelihood = {"kind": partita.Categorical(0.5)}
    return partita.BayesianMixture(likelihood, partita.DirichletProcess(), random_state=0).fit(
        table
    )


def test_a_loaded_model_is_the_saved_one(model, tmp_path):
    partita.save(model, tmp_path / "fit.nc")
    loaded = partita.load(tmp_path / "fit.nc")
    assert loaded.get_params() == model.get_params()
    assert np.array_equal(loaded.labels_, model.labels_)
    assert np.array_equal(loaded.predict_proba(NEW), model.predict_proba(NEW))
    assert np.array_equal(loaded.score_samples(NEW), model.score_samples(NEW))
    assert (loaded.diagnostics_, loaded.notes_) == (model.diagnostics_, model.notes_)
    pd.testing.assert_frame_equal(loaded.profile_, model.profile_)
    pd.testing.assert_series_equal(loaded.estimate_.certainty, model.estimate_.certainty)


def test_arviz_and_read_draws_open_it(model, tmp_path):
    partita.save(model, tmp_path / "fit.nc")
    with xarray.open_datatree(tmp_path / "fit.nc") as tree:
        assert tree["posterior/cluster"].dims == ("chain", "draw", "item")
        assert tree["sample_stats/log_posterior"].shape == (4, model.draws_.n_draws // 4)
    assert np.array_equal(partita.read_draws(tmp_path / "fit.nc").labels, model.draws_.labels)


@pytest.mark.parametrize(
    "items",
    [
        pd.Index(["é", "=1", ""], name="site"),
        pd.date_range("2020-01-01", periods=3, tz="Europe/Oslo"),
        pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)]),
    ],
)
def test_draws_keep_their_weights_traces_and_names(items, tmp_path):
    labels = pd.DataFrame([[0, 0, 1], [0, 1, 2]], columns=items)
    draws = partita.Draws(labels, [1, 3], traces={"a/b": [0.5, 2]})
    partita.save(draws, tmp_path / "draws.nc")
    loaded = partita.load(tmp_path / "draws.nc")
    assert loaded.items.equals(draws.items)
    assert (loaded.weights.tolist(), loaded.traces["a/b"].tolist()) == ([0.25, 0.75], [0.5, 2])
    with pytest.raises(partita.InputError, match="have weights"):
        partita.read_draws(tmp_path / "draws.nc")


def test_a_file_of_format_1_predicts_what_it_did():
    loaded = partita.load(FORMAT_1)
    assert loaded.estimate_.sizes.tolist() == [39, 25]
    assert loaded.score_samples(NEW) == pytest.approx([-1.29831012, -8.82537791, -0.9359375])


def test_a_damaged_or_newer_file_is_named(tmp_path):
    path = tmp_path / "fit.nc"
    path.write_bytes(FORMAT_1.read_bytes()[:9000])
    with pytest.raises(partita.InputError, match="is damaged"):
        partita.load(path)
    path.write_bytes(FORMAT_1.read_bytes())
    with h5py.File(path, "r+") as file:
        file.attrs["partita_format"] = 2
    for read in (partita.load, partita.read_draws):
        with pytest.raises(partita.InputError, match="has format 2"):
            read(path)


def test_a_failed_save_leaves_the_earlier_file(model, tmp_path, monkeypatch):
    (path := tmp_path / "fit.nc").write_text("earlier")
    monkeypatch.setattr(model, "loss", object())
    with pytest.raises(partita.InputError, match="cannot be saved"):
        partita.save(model, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("room", [100, 12_000])
def test_a_save_that_runs_out_of_room_leaves_the_earlier_file(model, tmp_path, room):
    resource = pytest.importorskip("resource")
    (path := tmp_path / "fit.nc").write_text("earlier")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(OSError, match=r"fit\.nc"):
            partita.save(model, path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_damage_to_the_text_is_noticed(tmp_path):
    path = tmp_path / "draws.nc"
    partita.save(partita.Draws(pd.DataFrame([[0, 1]], columns=["Oslo", "Bergen"])), path)
    path.write_bytes(path.read_bytes().replace(b"Bergen", b"Burgen"))
    with pytest.raises(partita.InputError, match="is damaged"):
        partita.load(path)
