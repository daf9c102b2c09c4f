"""Save draws or a fitted mixture as netCDF, and load them. `docs/files.md` has the format."""

import dataclasses
import io
import json
import zlib
from pathlib import Path
from typing import Any

import h5netcdf
import h5py
import numpy as np
import pandas as pd

import partita
from partita.io.results import replace_file
from partita.io.specifications import from_plain, to_plain
from partita.mixtures.fitted import Fitted
from partita.mixtures.model import Block, Model
from partita.mixtures.predictive import Predictive
from partita.mixtures.scaling import Scaling
from partita.posterior.diagnostics import Diagnostics
from partita.posterior.draws import Draws
from partita.posterior.estimate import Estimate
from partita.posterior.sources import RawDraws
from partita.runtime.errors import InputError
from partita.runtime.memory import check_fits
from partita.tables.schema import Schema

FORMAT = 1

_PREDICTIVE_AXES = {
    "hyper": ("snapshot", "hyperparameter"),
    "draw": ("component",),
    "weights": ("component",),
    "stats": ("component", "statistic"),
    "shares": ("component", "cluster"),
}


def save(model_or_draws: Any, path: str | Path) -> None:
    """Write a fitted `BayesianMixture`, or `Draws`, to a netCDF file that ArviZ opens too.

    The file holds no pickle. One that is at `path` already is replaced only once the new one is
    whole.

    >>> import tempfile, partita
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     partita.save(partita.Draws([[0, 0, 1], [0, 1, 1]]), f"{folder}/draws.nc")
    ...     partita.load(f"{folder}/draws.nc")
    Draws(2 draws of 3 items, 1 chain, 2 clusters)
    """
    contents: tuple[Draws, Fitted | None, dict[str, Any]]
    if isinstance(model_or_draws, Draws):
        contents = (model_or_draws, None, {})
    elif isinstance(fit := getattr(model_or_draws, "fit_", None), Fitted):
        contents = (fit.estimate.draws, fit, model_or_draws.get_params())
    else:
        raise InputError("save takes Draws, or a BayesianMixture that has been fitted.")
    replace_file(Path(path).expanduser().resolve(), lambda aside: write_posterior(aside, *contents))


def load(path: str | Path) -> Any:
    """The `BayesianMixture` or `Draws` that `save` or `partita cluster` wrote. See `save`."""
    draws, fit, parameters = read_posterior(Path(path).expanduser())
    if fit is None:
        return draws
    from partita.mixtures.estimator import BayesianMixture

    return BayesianMixture(**parameters).adopt(fit)


def write_posterior(
    path: Path, draws: Draws, fit: Fitted | None, parameters: dict[str, Any]
) -> None:
    """Write the draws and, if there is one, the fit with its estimator's parameters."""
    # ArviZ needs chains of one length; others are stacked as one, and parted again on loading.
    n_chains = draws.n_chains if len(set(draws.chain_lengths)) == 1 else 1
    about: dict[str, Any] = {"chain_lengths": draws.chain_lengths, "source": draws.source}
    image = io.BytesIO()  # HDF5 crashes the process if a write to disk fails
    with h5netcdf.File(image, "w") as file:
        posterior, stats, own = map(file.create_group, ("posterior", "sample_stats", "partita"))
        for group in (posterior, stats):
            _put(group, "chain", ("chain",), np.arange(n_chains))
            _put(group, "draw", ("draw",), np.arange(draws.n_draws // n_chains))
        labels = draws.labels.reshape(n_chains, -1, draws.n_items)
        _put(posterior, "cluster", ("chain", "draw", "item"), labels)
        _put(posterior, "n_clusters", ("chain", "draw"), draws.n_clusters.reshape(n_chains, -1))
        _put(stats, "weight", ("chain", "draw"), draws.weights.reshape(n_chains, -1))
        about["traces"] = {name: _trace_name(name, j) for j, name in enumerate(draws.traces)}
        for name, stored in about["traces"].items():
            _put(stats, stored, ("chain", "draw"), draws.traces[name].reshape(n_chains, -1))
        if draws.items is not None:
            about["items"] = _put_index(posterior, draws.items)
        if fit is not None:
            about["fit"] = _put_fit(own, fit) | {"parameters": to_plain(parameters)}
        file.attrs.update(partita_format=FORMAT, partita_version=partita.__version__)
        own.attrs["about"] = json.dumps(about)
    with h5py.File(image, "r+") as file:
        file.attrs["partita_checksum"] = _checksum(file)
    path.write_bytes(image.getbuffer())


def read_posterior(path: Path) -> tuple[Draws, Fitted | None, dict[str, Any]]:
    """What `write_posterior` was given."""
    with path.open("rb") as stream:
        try:
            with h5py.File(stream, "r") as file:
                check_format(file.attrs.get("partita_format"), str(path))
                if file.attrs.get("partita_checksum") not in (None, _checksum(file)):
                    raise ValueError("its text has changed")
                about = json.loads(file["partita"].attrs["about"])
                draws = _get_draws(file, about)
                if "fit" not in about:
                    return draws, None, {}
                fit = _get_fit(file["partita"], about["fit"], draws)
                return draws, fit, from_plain(about["fit"]["parameters"])
        except InputError:
            raise
        except (OSError, ValueError, LookupError, TypeError, RuntimeError, OverflowError) as error:
            raise InputError(
                f"{path} is damaged, or is not a file that Partita saved ({error}). "
                "Copy or save it again."
            ) from None


def check_format(found: Any, name: str) -> None:
    """Refuse the file `name` unless this version reads the format `found` in it."""
    if found is None:
        raise InputError(f"Partita did not save {name}. To read its draws, use partita.read_draws.")
    if found > FORMAT:
        raise InputError(
            f"{name} has format {found}, and this version of Partita reads up to {FORMAT}. "
            "Upgrade Partita."
        )


def _checksum(file: h5py.File) -> int:
    """Of the text, which HDF5 does not check as it does the numbers."""
    variables = [file["posterior"][name] for name in sorted(file["posterior"])]
    names = [variable[:] for variable in variables if variable.dtype == object]
    about = np.bytes_(file["partita"].attrs["about"])
    return zlib.crc32(b"\0".join([about, *(name for level in names for name in level)]))


def _trace_name(name: str, position: int) -> str:
    usable = name.isidentifier() and name not in ("chain", "draw", "weight")
    return name if usable else f"trace-{position}"


def _put(group: Any, name: str, axes: tuple[str, ...], values: np.ndarray) -> None:
    for axis, length in zip(axes, values.shape, strict=True):
        if axis not in group.dimensions:
            group.dimensions[axis] = length
    if values.dtype == object:
        group.create_variable(name, axes, h5py.string_dtype(), data=values)
    elif values.size:
        chunks = (
            *[1] * (values.ndim - 2),
            *np.minimum(values.shape[-2:], (64, 2**14)[-values.ndim :]),
        )
        packing = {"compression": "gzip", "compression_opts": 1, "fletcher32": True}
        group.create_variable(name, axes, data=values, chunks=chunks, **packing)


def _put_index(group: Any, items: pd.Index) -> list[dict[str, Any]]:
    levels = []
    for j in range(items.nlevels):
        level = items.get_level_values(j)
        stored = "item" if items.nlevels == 1 else f"item_level_{j}"
        numeric = isinstance(level.dtype, np.dtype) and level.dtype.kind in "iuf"
        _put(
            group,
            stored,
            ("item",),
            np.array(level if numeric else [*map(str, level)], None if numeric else object),
        )
        dtype = str(level.dtype) if numeric or level.dtype.kind in "mM" else "str"
        levels.append({"stored": stored, "name": to_plain(level.name), "dtype": dtype})
    return levels


def _get(variable: h5py.Dataset) -> np.ndarray:
    return (variable.asstr() if variable.dtype == object else variable)[:]


def _get_draws(file: Any, about: dict[str, Any]) -> Draws:
    posterior, stats = file["posterior"], file["sample_stats"]
    labels = posterior["cluster"]
    check_fits(
        "Loading the draws", 3 * np.prod(labels.shape, dtype=float), "Use a larger computer."
    )
    levels = [
        pd.Index(_get(posterior[level["stored"]]), level["dtype"], name=from_plain(level["name"]))
        for level in about.get("items", [])
    ]
    items = pd.MultiIndex.from_arrays(levels) if len(levels) > 1 else next(iter(levels), None)
    values = labels[:].reshape(-1, labels.shape[-1])
    raw = RawDraws(values, tuple(about["chain_lengths"]), items, about["source"])
    traces = {name: stats[stored][:] for name, stored in about["traces"].items()}
    return Draws(raw, stats["weight"][:], traces=traces)


def _put_fit(group: Any, fit: Fitted) -> dict[str, Any]:
    best, predictive = fit.estimate, fit.predictive
    _put(group, "estimate", ("item",), np.array(best))
    _put(group, "clustered", ("row",), fit.clustered.astype(np.uint8))
    for name, axes in _PREDICTIVE_AXES.items():
        _put(group, name, axes, getattr(predictive, name))
    return {
        "estimate": to_plain([best.expected_loss, best.loss, best.method]),
        "diagnostics": dataclasses.asdict(fit.diagnostics),
        "schema": predictive.schema.to_dict(),
        "prior": to_plain(predictive.model.prior),
        "blocks": [
            to_plain([block.family, block.names, block.scaling and vars(block.scaling)])
            for block in predictive.model.blocks
        ],
        "profile": fit.profile.to_dict("list"),
        "notes": fit.notes,
    }


def _get_fit(group: Any, about: dict[str, Any], draws: Draws) -> Fitted:
    labels = group["estimate"][:]
    blocks = [
        Block(family, names, scaling and Scaling(**scaling))
        for family, names, scaling in from_plain(about["blocks"])
    ]
    arrays = {name: group[name][:] for name in _PREDICTIVE_AXES if name in group}
    arrays.setdefault("hyper", np.zeros((arrays["draw"].max() + 1, 0)))
    model = Model(tuple(blocks), from_plain(about["prior"]))
    loss, kind, method = from_plain(about["estimate"])
    return Fitted(
        Estimate(
            draws.by_item(labels, "cluster"), int(labels.max()) + 1, loss, kind, method, draws
        ),
        group["clustered"][:].astype(bool),
        Diagnostics(**about["diagnostics"]),
        Predictive(Schema.from_dict(about["schema"]), model, **arrays),
        pd.DataFrame(about["profile"]),
        about["notes"],
    )
