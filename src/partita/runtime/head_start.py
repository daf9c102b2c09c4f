"""Let another process compile some kernels, since Numba compiles one at a time in each."""

import subprocess
import sys
from subprocess import DEVNULL

_compiling: dict[str, subprocess.Popen[bytes]] = {}


def start(package: str, code: str) -> None:
    """Run `code`, which puts the kernels of `package` in the cache. Failure loses nothing."""
    command = [sys.executable, "-P", "-c", code]  # -P: import nothing from the user's folder
    _compiling[package] = subprocess.Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL)


def wait_for(module: str) -> None:
    """Return once no other process of ours is compiling that module's kernels."""
    for package, process in _compiling.items():
        if module.startswith(package):
            process.wait()
