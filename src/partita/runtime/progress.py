"""Long work reports its progress here. Nothing is shown unless a display is installed."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[float], None]
Display = Callable[[str, float | None], AbstractContextManager[Advance]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)


def task(description: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """A context that gives a function to call, from any thread, with each amount of work done."""
    display = _display.get()
    return nullcontext(lambda amount: None) if display is None else display(description, total)


@contextmanager
def shown_on(display: Display | None) -> Iterator[None]:
    """Send the tasks begun in this context to `display`, or to none."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
