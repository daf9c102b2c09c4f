import _thread
import os
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

from partita.runtime import elementary, head_start
from partita.runtime.kernels import kernel
from partita.runtime.threads import checkpoint, run_jobs


@kernel
def exp_and_log(x):
    out = np.empty((2, len(x)))
    for i in range(len(x)):
        out[0, i] = elementary.exp(x[i])
        out[1, i] = elementary.log(out[0, i])
    return out


def test_exp_and_log_agree_with_numpy():
    x = np.concatenate([np.linspace(-700, 700, 100_001), np.linspace(-1e-3, 1e-3, 1001)])
    exps, logs = exp_and_log(x)
    assert np.allclose(exps, np.exp(x), rtol=1e-15, atol=0)
    assert np.allclose(logs, np.log(exps), rtol=1e-15, atol=0)


@kernel
def rough_log2(x):
    for i in range(len(x)):
        x[i] = elementary.rough_log2(x[i])
    return x


def test_the_rough_logarithm_of_counts():
    counts = np.arange(2**22, dtype=np.float32)
    logs = rough_log2(counts.copy())
    assert np.isfinite(logs[0])
    assert np.abs(logs[1:] - np.log2(counts[1:], dtype=float)).max() < 1e-5


@pytest.mark.parametrize("cells", [1, 2**21, np.inf])
def test_jobs_keep_their_order_and_the_first_error_is_raised(cells):
    found = run_jobs(lambda x: run_jobs(abs, [-x, x]), range(20), 3, cells)
    assert found == [[x, x] for x in range(20)]
    with pytest.raises(ZeroDivisionError):
        run_jobs(lambda x: 1 / x + [1][x], range(5), 3, cells)


def test_an_interrupt_reaches_the_caller_and_ends_the_jobs():
    ended = threading.Event()

    def endless(_):
        _thread.interrupt_main()
        try:
            while True:
                time.sleep(0.001)
                checkpoint()
        finally:
            ended.set()

    with pytest.raises(KeyboardInterrupt):
        run_jobs(endless, [0])
    assert ended.wait(30)


LINKED = """
import sys
import numpy as np
from partita.runtime.kernels import kernel
from partita.runtime.linking import enable_caching

@kernel
def squares(n):
    return np.arange(n) ** 2

@kernel
def total(n):
    return squares(n).sum()

for function in (squares, total):
    enable_caching(function)
for name in sys.argv[1:]:
    print(np.sum(globals()[name](4)), len(globals()[name].stats.cache_hits))
"""


def test_a_cached_kernel_runs_and_can_be_linked_into_another(tmp_path):
    (script := tmp_path / "linked.py").write_text(LINKED)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}

    def run(*names):
        return subprocess.check_output([sys.executable, script, *names], env=environment).split()

    assert run("squares") == [b"14", b"0"]
    assert run("squares", "total") == [b"14", b"1", b"14", b"0"]
    assert run("total") == [b"14", b"1"]


def test_a_module_waits_only_for_the_process_that_compiles_it(tmp_path, monkeypatch):
    monkeypatch.setattr(head_start, "_compiling", {})
    go, done = tmp_path / "go", tmp_path / "done"
    code = f"import os\nwhile not os.path.exists({str(go)!r}): pass\nopen({str(done)!r}, 'w')"
    head_start.start("partita.slow", code)
    try:
        head_start.wait_for("partita.other.module")
        assert not done.exists()
    finally:
        go.touch()
    head_start.wait_for("partita.slow.module")
    assert done.exists()
