"""Compile functions with Numba, and keep the machine code between runs.

The cache is renewed whenever a file that mentions runtime.kernels changes.
"""

import functools
import hashlib
import inspect
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
import platformdirs
from numba.extending import overload_method

from partita.runtime import head_start
from partita.runtime.linking import IS_TESTED, PART, WHOLE, enable_caching

Function = TypeVar("Function", bound=Callable[..., Any])
Record = TypeVar("Record")

# "contract" lets a * b + c round once instead of twice. Only `summing` reorders.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "fastmath": {"contract"},
}
_INNER = {"no_cpython_wrapper": True, "pipeline_class": PART}
_INPLACE = {**_INNER, "_nrt": False}
_PACKAGE = Path(__file__).parents[1]

# An index of this type spares Numba's test for counting from the end, and lets loops vectorise.
unsigned: Callable[[Any], int] = np.uint64  # type: ignore[assignment]
# Numba compiles a function anew for each type of integer, and for each literal, that it is given.
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]
flag: Callable[[Any], bool] = np.bool_  # type: ignore[assignment]

_exposed: dict[str, int] = {}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It runs without the GIL and is cached on disk."""
    compiled = _compile(function, pipeline_class=WHOLE)
    if function.__module__.startswith("partita.") and (directory := _cache_directory()):
        # Numba reads this setting only now; other users of Numba keep their own.
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, directory
        try:
            enable_caching(compiled)
        finally:
            numba.config.CACHE_DIR = theirs
    return compiled


def subkernel(function: Function) -> Function:
    """Compile a function that only kernels call. It has no Python entry, so it compiles faster."""
    return _compile(function, **_INNER, _nrt=True)


def inline(function: Function) -> Function:
    """An `inplace` function that is copied into its callers: for short ones in inner loops."""
    return _compile(function, **_INPLACE, forceinline=True)


def inplace(function: Function) -> Function:
    """A `subkernel` that creates no array, and so need not count references to its arguments."""
    return _compile(function, **_INPLACE)


def summing(function: Function) -> Function:
    """An `inplace` function that may add in any order, so that a loop that sums can vectorise."""
    return _compile(function, **_INPLACE, fastmath={"contract", "reassoc"})


def pasted(function: Function) -> Function:
    """A function whose body is pasted into its callers. Unlike `inplace`, it may return a view."""
    return _compile(function, inline="always")


def compiled_methods(cls: type[Record]) -> type[Record]:
    """Let kernels call the methods of a NamedTuple. They are `inplace`.

    A kernel is compiled for each class that it is given, so classes with the same methods can
    stand in for one another at no cost, and the kernel still reaches the disk cache.
    """
    for name, member in vars(cls).items():
        if inspect.isfunction(member) and not name.startswith("_"):
            _expose_method(name, member)
    return cls


def with_methods_of(mixin: type) -> Callable[[type[Record]], type[Record]]:
    """Give a NamedTuple, which cannot inherit, the methods of `mixin`."""

    def extend(cls: type[Record]) -> type[Record]:
        for name, method in inspect.getmembers(mixin, inspect.isfunction):
            setattr(cls, name, method)
        return cls

    return extend


def compile_meanwhile(package: str, code: str) -> None:
    """If the cache has none of the kernels of `package`, have another process run `code`."""
    directory, folder = _cache_directory(), package.rpartition(".")[2]
    if IS_TESTED and directory and not any(Path(directory).glob(f"{folder}_*/*.nbi")):
        head_start.start(package, code)


def _expose_method(name: str, example: Callable[..., Any]) -> None:
    """Numba looks a method up by name alone, so all of one name must take as many arguments."""
    n_arguments = example.__code__.co_argcount
    if name in _exposed:
        if _exposed[name] != n_arguments:
            raise TypeError(f"Every compiled method {name!r} must take {_exposed[name]} arguments.")
        return
    _exposed[name] = n_arguments

    @functools.wraps(example)
    def implementation(record: Any, *args: Any) -> Any:
        return getattr(record.instance_class, name, None)

    options = {**_OPTIONS, **_INPLACE}
    overload_method(numba.types.BaseNamedTuple, name, jit_options=options, strict=False)(
        implementation
    )


def _compile(function: Function, **options: Any) -> Function:
    return numba.njit(**_OPTIONS | options)(function)


@functools.cache
def _cache_directory() -> str | None:
    """A writable directory named by the kernels' sources, or None where there is none.

    Numba notices an edit to a cached function's own file, but not to the file of one it calls.
    """
    sources = (path.read_bytes() for path in sorted(_PACKAGE.rglob("*.py")))
    digest = hashlib.sha256(b"".join(text for text in sources if b"runtime.kernels" in text))
    root = os.environ.get("PARTITA_CACHE_DIR") or platformdirs.user_cache_dir("partita")
    directory = Path(root, digest.hexdigest()[:16])
    try:
        directory.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=directory).close()
    except OSError:
        return None
    return str(directory)
