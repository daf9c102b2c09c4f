"""What the terminal shows: notices and progress on stderr, and text that stays text."""

import contextvars
import sys
import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TextIO

from partita.report.text import printable
from partita.runtime.errors import ConvergenceWarning
from partita.runtime.progress import Advance, shown_on


def show(text: str, stream: TextIO | None = None) -> None:
    """Print `text`, with control characters, and any that the stream cannot take, spelled out."""
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    print(printable(text).encode(encoding, "backslashreplace").decode(encoding), file=stream)
    stream.flush()


def notice(text: str) -> None:
    """Print `text` on stderr."""
    show(text, sys.stderr)


def columns(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """An indented table as text, with its first column to the left and the others to the right."""
    from rich.cells import cell_len

    cells = [[printable(str(cell)).replace("\n", " ") for cell in row] for row in [header, *rows]]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    lines = []
    for first, *others in cells:
        line = "  " + first + " " * (widths[0] - cell_len(first))
        for cell, width in zip(others, widths[1:], strict=True):
            line += " " * (width + 2 - cell_len(cell)) + cell
        lines.append(line.rstrip())
    return "\n".join(lines)


@contextmanager
def reporting() -> Iterator[contextvars.Context]:
    """Show progress, warnings and compilation for work that is run in the context given."""
    with _progress_bars(), _compiling_notice(), warnings.catch_warnings():
        warnings.simplefilter("default", ConvergenceWarning)
        warnings.showwarning = lambda message, *_, **__: notice(f"Warning: {message}")
        yield contextvars.copy_context()


@contextmanager
def _progress_bars() -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    bars = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        console=Console(stderr=True, markup=False, emoji=False, highlight=False),
        transient=True,
        redirect_stdout=False,
    )

    @contextmanager
    def display(description: str, total: float | None) -> Iterator[Advance]:
        bar = bars.add_task(printable(description), total=total)
        try:
            yield lambda amount: bars.advance(bar, amount)
        finally:
            bars.update(bar, visible=False)

    with bars, shown_on(display):
        yield


@contextmanager
def _compiling_notice() -> Iterator[None]:
    from numba.core import event

    first = threading.Lock()

    class Listener(event.Listener):
        def on_start(self, _: Any) -> None:
            if first.acquire(blocking=False):
                notice("Compiling for this computer. Later runs start much faster.")

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):  # a cache hit does not fire it
        yield
