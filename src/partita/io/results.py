"""The folder that a command writes: chosen before the work, and filled all at once."""

import ctypes
import itertools
import json
import os
import secrets
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from partita.runtime.errors import InputError

SUMMARY = "summary.json"
Writer = Callable[[Path], object]

_HIDDEN = ".partita-"
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


class ResultFolder:
    """A place for the files `names`, checked now and again when they are written.

    With no `path` it is `default`, numbered if that is taken. `force` lets it replace an earlier
    result, which is the files that an earlier summary.json lists, and never one of `inputs`.
    """

    def __init__(
        self,
        path: Path | None,
        default: Path,
        names: Sequence[str],
        inputs: Sequence[Path],
        force: bool,
    ) -> None:
        self._wanted = path or default
        self._numbered = path is None and not force
        self._names = names
        self._inputs = [file for file in inputs if file.exists()]
        self._force = force
        folder = self._choose()
        try:
            tempfile.TemporaryFile(dir=_nearest_existing(folder)).close()
        except OSError as error:
            raise InputError(
                f"Cannot write to {folder}: {error.strerror}. Name another folder with -o."
            ) from None

    def write(self, writers: Mapping[str, Writer]) -> Path:
        """Write every file aside, then move them into the folder, and return its path."""
        stage = _hidden_in(_nearest_existing(self._choose()))
        try:
            stage.mkdir()
            for name, write in writers.items():
                _write_through(stage / name, write)
            with _uninterrupted():
                return self._move_in(stage, list(writers))
        except OSError as error:
            raise InputError(
                f"Cannot write the result to {self._wanted}: {error.strerror or error}. "
                "Free some space, or name another folder with -o."
            ) from None
        finally:
            shutil.rmtree(stage, ignore_errors=True)

    def _move_in(self, stage: Path, names: list[str]) -> Path:
        folder = self._choose()
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            return stage.rename(folder)
        earlier = [name for name in _earlier_result(folder) if not self._is_input(folder / name)]
        if _holds_only(folder, earlier) and _exchanged(stage, folder.resolve()):
            return folder
        for name in names:
            (stage / name).replace(folder / name)
        for name in set(earlier) - set(names):
            (folder / name).unlink()
        return folder

    def _choose(self) -> Path:
        folder = self._wanted
        if self._numbered:
            numbered = (Path(f"{folder}-{number}") for number in itertools.count(2))
            return next(p for p in itertools.chain([folder], numbered) if not os.path.lexists(p))
        if os.path.lexists(folder) and not folder.is_dir():
            raise InputError(f"{folder} is not a folder. Name a folder with -o.")
        earlier = _earlier_result(folder)
        for name in self._names:
            if self._is_input(folder / name):
                raise InputError(
                    f"The result would replace the input {folder / name}. "
                    "Name another folder with -o."
                )
            if os.path.lexists(folder / name) and name not in earlier:
                raise InputError(
                    f"{folder / name} is not part of an earlier Partita result, so not even "
                    "--force replaces it. Move it, or name another folder with -o."
                )
        if earlier and not self._force:
            raise InputError(
                f"{folder} holds an earlier result. "
                "Add --force to replace it, or name another folder with -o."
            )
        return folder

    def _is_input(self, path: Path) -> bool:
        return path.exists() and any(path.samefile(file) for file in self._inputs)


def replace_file(path: Path, write: Writer) -> None:
    """Write one file aside, and give it the name `path` only once it is whole."""
    aside = _hidden_in(path.parent)
    try:
        _write_through(aside, write)
        aside.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) if error.errno else error from None
    finally:
        aside.unlink(missing_ok=True)


def _hidden_in(folder: Path) -> Path:
    return folder / f"{_HIDDEN}{secrets.token_hex(6)}"


def _write_through(path: Path, write: Writer) -> None:
    write(path)
    with path.open("rb+") as file:
        os.fsync(file.fileno())  # a full disk may show only here


def _holds_only(folder: Path, earlier: list[str]) -> bool:
    """Whether `folder` is an earlier result and nothing else, not even the place of this run."""
    names = {path.name for path in folder.iterdir() if not path.name.startswith(_HIDDEN)}
    return bool(earlier) and names == set(earlier) and not folder.samefile(Path.cwd())


def _exchanged(stage: Path, folder: Path) -> bool:
    """Put `stage`, which is inside `folder`, in its place in one step, where the system can."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    if rename is None:
        return False
    beside = folder.with_name(stage.name)
    try:
        shutil.copymode(folder, stage)
        stage.rename(beside)
    except OSError:  # a mount point, or a parent that is not ours
        return False
    if rename(_AT_FDCWD, bytes(beside), _AT_FDCWD, bytes(folder), _RENAME_EXCHANGE) != 0:
        beside.rename(stage)
        return False
    shutil.rmtree(beside, ignore_errors=True)
    return True


def _earlier_result(folder: Path) -> list[str]:
    """The files in `folder` that its summary.json says Partita wrote."""
    try:
        summary = json.loads((folder / SUMMARY).read_bytes())
        listed = summary["files"] if summary["program"] == "partita" else []
        return [path.name for path in folder.iterdir() if path.name in listed and path.is_file()]
    except (OSError, ValueError, LookupError, TypeError):
        return []


def _nearest_existing(path: Path) -> Path:
    return next(place for place in (path, *path.absolute().parents) if place.exists())


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ignore Ctrl-C and a request to end, for the instant that the renames take."""
    on_main = threading.current_thread() is threading.main_thread()
    numbers = [signal.SIGINT, signal.SIGTERM] if on_main else []
    handlers = [signal.signal(number, signal.SIG_IGN) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, handlers, strict=True):
            signal.signal(number, handler)
