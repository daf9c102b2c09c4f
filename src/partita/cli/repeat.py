"""The command that repeats a run, with no word of where the user keeps files."""

import dataclasses
import importlib
import inspect
import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any


def command_line(command: str, inputs: Sequence[Path], settings: Mapping[str, Any]) -> str:
    """`partita command`, its inputs, and the `settings` that are options and not their defaults."""
    function = getattr(importlib.import_module(f"partita.cli.{command}"), command)
    words = ["partita", command, *(f"./{n}" if n[1:] and n[0] == "-" else n for n in names(inputs))]
    for name, parameter in inspect.signature(function).parameters.items():
        default = parameter.default
        if parameter.kind is not parameter.KEYWORD_ONLY:
            words += [str(settings[name])] if name in settings and not inputs else []
            continue
        defaults = vars(default) if dataclasses.is_dataclass(default) else {name: default}
        for option, usual in defaults.items():
            if settings.get(option, usual) != usual:
                words += _option(option.replace("_", "-"), settings[option], usual)
    return shlex.join(words)


def names(inputs: Sequence[Path]) -> list[str]:
    """The inputs as seen from the folder that holds them all."""
    if len({path.name for path in inputs}) == len(set(inputs)):
        return [path.name for path in inputs]
    paths = [path.resolve() for path in inputs]
    return [os.path.relpath(path, os.path.commonpath([p.parent for p in paths])) for path in paths]


def _option(name: str, value: Any, usual: Any) -> Iterator[str]:
    if isinstance(value, bool):
        yield f"--{name}" if value else f"--no-{name}"
    elif isinstance(value, list | tuple) and isinstance(usual, tuple):
        for each in value:
            yield from _option(name, each, None)
    elif isinstance(value, list | tuple):
        yield from _option(name, ",".join(map(str, value)), None)
    elif value is not None:
        text = value.name if isinstance(value, Path) else str(value)
        yield from [f"--{name}={text}"] if text.startswith("-") else [f"--{name}", text]
