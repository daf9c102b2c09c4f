"""A digest of all that decides a study's results, the same in every process."""

import dis
import functools
import hashlib
import importlib.util
import io
import pickle
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np
import pandas as pd
import scipy

import partita
from partita.runtime.errors import InputError

_PACKAGE = Path(partita.__file__).parent


def fingerprint(*values: Any) -> str:
    """Digest `values` with the software's versions.

    The user's own functions and classes count by their code and by the values that it refers to,
    so it does not matter in which file, line or notebook cell they stand.
    """
    written = io.BytesIO()
    try:
        _Describer(written).dump((software(), values))
    except (pickle.PicklingError, TypeError, ValueError, RecursionError) as error:
        raise InputError(
            f"The study refers to something that cannot be compared between runs ({error}). "
            "Create it inside generate or analyse."
        ) from None
    return hashlib.sha256(written.getbuffer()).hexdigest()[:24]


@functools.cache
def software() -> str:
    """Partita's version, a digest of its source, and the versions of what computes for it."""
    digest = hashlib.sha256()
    for path in sorted(_PACKAGE.rglob("*.py"), key=Path.as_posix):
        digest.update(path.read_text("utf-8").encode())
    return (
        f"Partita {partita.__version__} ({digest.hexdigest()[:12]}), "
        f"NumPy {np.__version__}, SciPy {scipy.__version__}"
    )


class _Describer(pickle.Pickler):
    """Walks values as pickle does. What it writes is only ever hashed."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, protocol=5)
        self.fast = True  # no memo, which would tell equal objects from identical ones
        self._met: dict[int, tuple[int, Any]] = {}

    def persistent_id(self, value: Any) -> Any:
        if type(value) in (str, bytes, int, float, bool, tuple, list, dict, type(None)):
            return None
        if id(value) in self._met:
            return ("met before", self._met[id(value)][0])
        self._met[id(value)] = (len(self._met), value)
        return _description(value)


def _description(value: Any) -> Any:
    """What stands for `value`, or None where its pickle will do."""
    if value is np.random.mtrand._rand:  # SciPy's distributions hold it, and it differs in each run
        return "NumPy's global generator"
    if isinstance(value, set | frozenset):
        return ("set", sorted(map(fingerprint, value)))
    if isinstance(value, MappingProxyType):
        return ("mapping", dict(value))
    if isinstance(value, pd.DataFrame):  # its pickle depends on how it is laid out in memory
        return ("frame", list(value.items()))
    if isinstance(value, property):
        return ("property", value.fget)
    if isinstance(value, functools.cached_property):
        return ("property", value.func)
    if isinstance(value, staticmethod | classmethod):
        return ("method", value.__func__)
    if isinstance(value, CodeType):
        names = value.co_names, value.co_varnames, value.co_freevars
        return (value.co_code, value.co_exceptiontable, value.co_consts, value.co_argcount, names)
    if isinstance(value, ModuleType):
        return _installed(value.__name__) or (value.__name__, _members(value))
    if isinstance(value, type):
        if library := _installed(value.__module__):
            return (library, value.__qualname__)
        return (value.__qualname__, value.__bases__, _members(value))
    if isinstance(value, FunctionType):
        return _function(value)
    if callable(value) and "__wrapped__" in getattr(value, "__dict__", ()):  # cached, compiled
        return (type(value), value.__wrapped__)
    return None


def _function(function: FunctionType) -> Any:
    given = function.__defaults__, function.__kwdefaults__
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    if library := _installed(function.__globals__.get("__name__", "")):
        made_for_user = "<locals>" in function.__code__.co_qualname  # by a decorator, say
        state = (given, enclosed) if made_for_user else None
        return (library, function.__qualname__, function.__code__, state)
    steps = list(_instructions(function.__code__))
    names = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    used = {name: function.__globals__[name] for name in sorted(names & set(function.__globals__))}
    imported = [_source(step.argval) for step in steps if step.opname == "IMPORT_NAME"]
    return (function.__code__, given, enclosed, used, imported, vars(function))


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _members(owner: type | ModuleType) -> dict[str, Any]:
    """All but what Python keeps there for its own use, such as paths and registries."""
    return {
        name: member
        for name, member in vars(owner).items()
        if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))
    }


def _installed(module: str) -> str | None:
    """The name and version of `module` if it is part of Python or a library, and not the user's."""
    top = module.partition(".")[0]
    package = sys.modules.get(top)
    file = getattr(package, "__file__", None)
    if top == "__main__" or not (top in sys.builtin_module_names or (file and _is_library(file))):
        return None
    return f"{module} {getattr(package, '__version__', '')}"


def _is_library(file: str) -> bool:
    path, roots = Path(file), (Path(sysconfig.get_path("stdlib")), _PACKAGE)
    installed = {"site-packages", "dist-packages"} & set(path.parts)
    return bool(installed) or any(root in path.parents for root in roots)


def _source(module: str) -> list[bytes]:
    """The source of the user's module or package that a function imports when it is called."""
    top = module.partition(".")[0]
    spec = importlib.util.find_spec(top) if top not in ("", "__main__") else None
    if spec is None or (spec.origin and (not spec.has_location or _is_library(spec.origin))):
        return []
    folders = map(Path, spec.submodule_search_locations or [])
    files = {file for folder in folders for file in folder.rglob("*.py")}
    files |= {Path(spec.origin)} if spec.origin else set()
    return [file.read_bytes() for file in sorted(files)]
