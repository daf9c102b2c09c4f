"""Read draws of a partition from the files that samplers write."""

import csv
import io
from pathlib import Path
from typing import Any

import numpy as np

from partita.io import coda
from partita.io.draws_text import TextOptions, in_text
from partita.io.files import blaming, check_unpacked, load, name_of, parsing, read_parquet
from partita.io.text import decode
from partita.io.workbooks import read_sheet
from partita.posterior.draws import Draws
from partita.posterior.sources import find_labels
from partita.posterior.variables import RawDraws, listed, stack
from partita.runtime.errors import InputError


def read_draws(
    *paths: str | Path,
    var: str | None = None,
    header: bool | None = None,
    index: bool = False,
    separator: str | None = None,
) -> Draws:
    """Read MCMC draws of cluster labels. Several files are several chains of the same items.

    It reads delimited text with a row for each draw (as from R, pandas, NumPy, coda or CmdStan),
    JAGS's CODA files, .npy and .npz, .rds and .RData, ArviZ's netCDF, Parquet and Excel. Any may
    be compressed. Row names, iteration and sampler columns and CmdStan's saved warm-up are left
    out, and `source` of the result says what was read.

    Parameters
    ----------
    paths
        The files; "-" is standard input. For CODA, the index file and the chain files.
    var
        The variable that holds the labels, such as "z" for z[1], z[2], ... It is needed only
        where several could. "*" takes every column as an item.
    header
        Whether the first row of a text file names the columns. Found from the file by default.
    index
        Take the first column of a text file as row names, whatever it looks like.
    separator
        The character between cells. Found from the file by default.

    Examples
    --------
    >>> import pathlib, tempfile, partita
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "draws.csv")
    ...     _ = path.write_text("alpha,z[1],z[2],z[3]\\n0.7,1,1,2\\n0.9,4,4,4\\n")
    ...     partita.read_draws(path)
    Draws(2 draws of 3 items, 1 chain, 1 to 2 clusters)
    """
    return open_draws(paths, var, TextOptions(header, index, separator))[0]


def open_draws(paths: Any, var: str | None, options: TextOptions) -> tuple[Draws, Any]:
    """`read_draws`, and what the files call the items, if anything."""
    if len(paths) == 1 and isinstance(paths[0], list | tuple):
        paths = paths[0]
    names = [name_of(path) for path in paths]
    if not names:
        raise InputError("Give at least one file of draws.")
    if len({Path(name).resolve() for name in names}) < len(names):
        raise InputError("A file is given twice, which would pass for two chains that agree.")
    raw = _find(paths, names, var, options)
    with blaming(listed(names)):
        draws = Draws(raw.described(listed(names), raw.source), n_jobs=options.n_jobs)
    return draws, raw.headings


def _find(paths: Any, names: list[str], var: str | None, options: TextOptions) -> RawDraws:
    contents = {}
    for path, name in zip(paths, names, strict=True):
        with blaming(name):
            contents[name] = _content(*load(path))
    indexes = [name for name in names if coda.is_index(contents[name])]
    if len(indexes) > 1 or (indexes and len(names) == 1):
        raise InputError(f"{indexes[0]} is a CODA index. Give one index and its chain files.")
    index = contents.pop(indexes[0]) if indexes else None
    parts = []
    for name, content in contents.items():
        with blaming(name):
            if not isinstance(content, str):
                parts.append(find_labels(content, var))
            else:
                parts.append(
                    coda.in_chain(content, index, var) if index else in_text(content, var, options)
                )
    return stack(parts, list(contents))


def _content(kind: str, data: bytes) -> Any:
    """The text of a file, or the objects in it."""
    if kind == "text":
        return decode(data)
    if kind == "workbook":
        text = io.StringIO()
        rows, _ = read_sheet(data, None)
        margin = next((j for j, column in enumerate(zip(*rows, strict=True)) if any(column)), 0)
        csv.writer(text, lineterminator="\n").writerows(row[margin:] for row in rows)
        return text.getvalue()
    with parsing(kind):
        return _READERS[kind](data)


def _read_numpy(data: bytes) -> Any:
    try:
        content = np.load(io.BytesIO(data), allow_pickle=False)
        return content if isinstance(content, np.ndarray) else dict(content)
    except ValueError as error:
        if "allow_pickle" not in str(error):
            raise
    raise InputError(
        "The array holds Python objects, and loading those can run code. "
        "Save it as integers or text: numpy.save(path, labels.astype(str))."
    )


def _read_netcdf(data: bytes) -> Any:
    import xarray

    engine = "scipy" if data.startswith(b"CDF") else "h5netcdf"
    with xarray.open_datatree(io.BytesIO(data), engine=engine) as tree:
        if "partita_format" in tree.attrs:
            from partita.io.posterior import check_format  # it imports the mixtures

            check_format(tree.attrs["partita_format"], "It")
            if np.ptp(np.asarray(tree["sample_stats/weight"])):
                raise InputError("These draws have weights. Open the file with partita.load.")
        unused = [name for name in tree.children if not name.startswith("posterior")]
        wanted = tree.drop_nodes(unused)
        check_unpacked(wanted.nbytes, len(data))
        return wanted.load()


def _read_r(data: bytes) -> Any:
    from partita.io.r_objects import read_r  # it imports xarray

    return read_r(data)


_READERS = {"NumPy": _read_numpy, "netCDF": _read_netcdf, "R": _read_r, "Parquet": read_parquet}
