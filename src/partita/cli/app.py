"""Parse the command line, run the command, and turn whatever stops it into an exit status."""

import atexit
import functools
import gc
import os
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from typing import Any

from cyclopts import App, CycloptsError, Parameter

import partita
from partita.cli import terminal
from partita.runtime.errors import InputError

# Each is the function of that name in the module of that name, imported only when it is run.
_COMMANDS = {
    "cluster": "Find the clusters in a table, and how sure each row's place is.",
    "summarize": "Turn MCMC draws of cluster labels into one clustering with its uncertainty.",
    "classes": "Find the latent classes in categorical data, such as a survey.",
    "evidence": "Compare the exact evidence of the modal model with its BIC approximations.",
    "sensitivity": "See whether another prior or model would change a table's clusters.",
    "study": "Run a simulation study of the methods, or resume one.",
}
_BAD_INPUT, _INTERRUPTED, _BROKEN_PIPE = 2, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run `partita` with `argv`, or with the process's arguments, and return the exit status."""
    if argv is None:
        return _as_a_process()
    try:
        _run(list(argv))
    except KeyboardInterrupt:
        terminal.notice("Interrupted.")
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # nothing left to flush
        return _BROKEN_PIPE
    except (InputError, CycloptsError, OSError, MemoryError) as error:
        terminal.notice(f"Error: {_explain(error)}")
        return _BAD_INPUT
    return 0


def _as_a_process() -> int:
    """`main`, where nothing else is left for the process to do."""
    # Imports make a million objects that are not garbage. Checking them again and again, and
    # taking them apart at the end, would cost a quarter of a short run.
    gc.set_threshold(500_000)
    statuses: list[int] = []
    atexit.register(lambda: _leave(*statuses) if statuses else None)  # after the libraries' own
    statuses.append(main(sys.argv[1:]))
    if statuses == [_INTERRUPTED]:
        _leave(_INTERRUPTED)  # an ordinary exit would wait for, or tear down, work that runs
    return statuses[0]


def _leave(status: int) -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def _run(tokens: list[str]) -> None:
    app = App(
        name="partita",
        help="Bayesian clustering: what the clusters are, and how sure you can be.",
        version=partita.__version__,
        help_format="plaintext",
        default_parameter=Parameter(negative=()),
    )
    for order, (name, text) in enumerate(_COMMANDS.items()):
        app.command(f"partita.cli.{name}:{name}", name=name, help=text, sort_key=order)
    command, bound, _ = app.parse_args(tokens, print_error=False, exit_on_error=False)
    call = functools.partial(command, *bound.args, **bound.kwargs)
    if command.__name__ not in _COMMANDS:  # help or version
        call()
        return
    with terminal.reporting() as context:
        result = _on_a_thread(lambda: context.run(call))
    result.deliver()


def _on_a_thread(work: Callable[[], Any]) -> Any:
    """`work()`, while this thread only waits: Ctrl-C then never waits for compiled code."""
    outcome: Future[Any] = Future()

    def serve() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=serve, daemon=True).start()
    while not outcome.done():
        wait([outcome], timeout=0.1)  # Windows delivers Ctrl-C only between waits
    return outcome.result()


def _explain(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "Not enough memory. Use fewer rows or draws."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, CycloptsError):
        error.verbose = False
        return f"{error} Add --help to see the choices."
    return str(error)
