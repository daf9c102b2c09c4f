"""Compile functions with Numba, and keep the machine code between runs."""

import functools
import hashlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parents[1]


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It runs without the GIL and is cached on disk."""
    directory = _cache_directory() if function.__module__.startswith("partita.") else None
    # Numba reads this setting when a function is decorated; other users of Numba keep their own.
    theirs = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = directory or theirs
    try:
        return _compile(function, cache=directory is not None)
    finally:
        numba.config.CACHE_DIR = theirs


def subkernel(function: Function) -> Function:
    """Compile a function that only kernels call. It has no Python entry, so it compiles faster."""
    return _compile(function, no_cpython_wrapper=True)


def inline(function: Function) -> Function:
    """A `subkernel` that is copied into its callers: for short functions in inner loops."""
    return _compile(function, no_cpython_wrapper=True, forceinline=True)


def _compile(function: Function, **options: Any) -> Function:
    jit = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    return jit(function)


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
