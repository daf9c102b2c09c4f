import importlib
import os
import subprocess
import sys
import threading

import pytest

from partita import InputError
from partita.studies.fingerprint import fingerprint

SOURCE = """
import abc, dataclasses, enum, functools, typing
import numba, numpy as np, pandas as pd
from scipy import stats

SHIFT, CENTRES, TABLE = 1.5, np.array([0, 21]), pd.DataFrame({"x": [22], "y": ["text"]})
NOISE = stats.t(23)

class Kind(enum.Enum):
    WIDE = 24

class Pair(typing.NamedTuple):
    first: int = 25

@dataclasses.dataclass
class Model(abc.ABC):
    scale: float

    @property
    def width(self):
        return 26 * self.scale

@functools.cache
def cached():
    return 27

@numba.njit
def compiled():
    return 28

def recursive(n, step=29):
    return n if n < 0 else recursive(n - step)

def enclosing(k):
    return lambda: k

model, enclosed, partly = Model(30), enclosing(31), functools.partial(max, 32)

def generate(rng, name):
    if name in {"a", "b", "c", "d"}:
        return [SHIFT + x for x in CENTRES], TABLE, NOISE, Kind.WIDE, Pair(), model, np.sin
    return cached(), compiled(), recursive(5), enclosed(), partly()
"""


def digest(source):
    cell = {"__name__": "__main__"}
    exec(source, cell)
    return fingerprint(cell["generate"])


def test_it_is_the_same_in_another_process_and_on_other_lines():
    code = f"\n\n{SOURCE}\nfrom partita.studies.fingerprint import *\nprint(fingerprint(generate))"
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed.strip() == digest(SOURCE) == digest(SOURCE + "\nunused = 1")


@pytest.mark.parametrize(
    ("old", "new"),
    [*((str(k), "99") for k in range(21, 33)), ("1.5", "2.5"), ("sin\n", "cos\n"), ('"d"', '"e"')],
)
def test_it_follows_all_that_the_code_refers_to(old, new):
    assert digest(SOURCE.replace(old, new)) != digest(SOURCE)


@pytest.mark.parametrize(
    "source",
    [
        "import my_helpers\ngenerate = lambda: my_helpers.draw()",
        "from my_helpers import draw as generate",
        "def generate():\n    from my_helpers import draw\n    return draw()",
    ],
)
def test_it_follows_the_users_modules(source, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    digests = []
    for value in (1, 22, 1):
        (tmp_path / "my_helpers.py").write_text(f"def draw():\n    return {value}\n")
        importlib.invalidate_caches()
        digests.append(digest(source))
        sys.modules.pop("my_helpers", None)
    assert digests[0] == digests[2] != digests[1]


def test_what_cannot_be_compared_is_refused():
    lock = threading.Lock()
    with pytest.raises(InputError, match="Create it inside"):
        fingerprint(lambda: lock)
