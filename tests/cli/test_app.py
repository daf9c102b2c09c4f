import io
import signal
import subprocess
import sys
import threading
import warnings

import numba
import pytest

from partita import ConvergenceWarning
from partita.cli import main, terminal
from partita.runtime import progress

BUSY = """
import sys, numba
from partita.cli import main, summarize
from partita.runtime.threads import run_jobs

@numba.njit("f8(f8)", nogil=True)
def spin(x):
    while x > 0:
        x = 3.9 * x * (1 - x)
    return x

def never_read(*_):
    print("busy", flush=True)
    run_jobs(spin, [0.3])

summarize.open_draws = never_read
sys.argv[1:1] = ["summarize", "draws.csv"]
sys.exit(main())
"""


def test_help_loads_no_heavy_library():
    code = "import sys; from partita.cli import main; main(['--help']); print(*sys.modules)"
    words = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert {"cluster", "summarize", "classes", "evidence"} <= set(words.split())
    assert not {"numba", "numpy", "pandas"} & set(words.split())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("sumarize x", "summarize"),
        ("summarize", "DRAWS"),
        ("summarize x --colour", "--colour"),
        ("summarize x --seed many", "--seed"),
        ("summarize x --seed -1", "--seed"),
        ("summarize x --jobs 0", "--jobs"),
        ("summarize x --loss vj", "vi, binder"),
        ("summarize x --method best", "search"),
        ("summarize x --level 95", "--level"),
        ("summarize x --split-cost 2", "--split-cost"),
        ("summarize x --loss ari --split-cost 1.5", "--split-cost"),
        ("summarize x --representatives 0", "--representatives"),
        ("summarize x", "x: No such file"),
        ("summarize .", "directory"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(arguments, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(arguments.split()) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n"), list(tmp_path.iterdir())) == ("", 1, [])
    assert message in err


@pytest.mark.skipif(sys.platform == "win32", reason="a test cannot send Ctrl-C on Windows")
def test_ctrl_c_ends_a_kernel_that_never_returns(tmp_path):
    command = [sys.executable, "-c", BUSY, "-o", str(tmp_path / "out")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"busy\n"
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=1) == 130
            assert process.stderr.read() == b"Interrupted.\n"
        finally:
            process.kill()
    assert list(tmp_path.iterdir()) == []


def test_compiling_is_told_of_once_and_only_when_it_happens(capsys):
    double, halve = numba.njit(lambda x: 2 * x), numba.njit(lambda x: x / 2)
    for expected in (1, 0):
        with terminal.reporting():
            thread = threading.Thread(target=lambda: double(halve(1)))
            thread.start()
            thread.join()
        assert capsys.readouterr().err.count("Compiling") == expected


def test_a_terminal_shows_progress_and_warnings_as_text(monkeypatch):
    def work():
        with progress.task("Sampling [bold]", 2) as advance:
            advance(1)
            warnings.warn("slow [red]", ConvergenceWarning, stacklevel=1)

    screen = io.StringIO()
    monkeypatch.setattr(screen, "isatty", lambda: True)
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setenv("TERM", "xterm")
    with terminal.reporting() as context:
        context.run(work)
    assert "Sampling [bold]" in screen.getvalue()
    assert "Warning: slow [red]" in screen.getvalue()


def test_users_text_stays_text():
    stream = io.TextIOWrapper(io.BytesIO(), "ascii", newline="")
    terminal.show("[bold]\x1b[2Jé\r", stream)
    assert stream.buffer.getvalue() == b"[bold]\\x1b[2J\\xe9\\r\n"
    assert terminal.columns(["a", "n"], [["日本", 10]]) == "  a      n\n  日本  10"
