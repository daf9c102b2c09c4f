import _thread
import threading
import time

import numpy as np
import pytest

from partita.runtime import elementary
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


def test_jobs_keep_their_order_and_the_first_error_is_raised():
    assert run_jobs(lambda x: run_jobs(abs, [-x, x]), range(20), 3) == [[x, x] for x in range(20)]
    with pytest.raises(ZeroDivisionError):
        run_jobs(lambda x: 1 / x + [1][x], range(5), 3)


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
