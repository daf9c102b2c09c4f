"""Time the whole of `partita summarize` on a large CSV, beside R's `read.csv` alone.

    python benchmarks/read_draws.py [--draws 2000] [--items 5000] [--rscript PATH]

Partita's time is that of a fresh process with its kernels already compiled: imports, reading,
estimating and writing. R's is that of the one call, without starting R.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

READ_IN_R = 'cat(system.time(read.csv(commandArgs(TRUE)[1]))[["elapsed"]])'


def write_draws(path: Path, n_draws: int, n_items: int) -> None:
    """Eight clusters, from which a tenth of the items stray in each draw, as R would save them."""
    rng = np.random.default_rng(0)
    shape = (n_draws, n_items)
    labels = np.where(
        rng.random(shape) < 0.1, rng.integers(1, 11, shape), rng.integers(1, 9, n_items)
    )
    frame = pd.DataFrame(labels, columns=[f"V{item + 1}" for item in range(n_items)])
    frame.to_csv(path, index=False)


def time_partita(path: Path, shape: tuple[int, int]) -> float:
    command = [sys.executable, "-m", "partita", "summarize", path, "--json"]
    command += ["-o", path.parent / "result", "--force"]
    start = time.perf_counter()
    done = subprocess.run(command, check=True, capture_output=True)
    seconds = time.perf_counter() - start
    summary = json.loads(done.stdout)
    if (summary["n_draws"], summary["n_items"]) != shape:
        sys.exit("Partita did not read the draws that were written.")
    return seconds


def time_r(path: Path, rscript: str) -> float:
    return float(subprocess.check_output([rscript, "-e", READ_IN_R, path]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--draws", type=int, default=2000)
    parser.add_argument("--items", type=int, default=5000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--rscript", default=shutil.which("Rscript"))
    options = parser.parse_args()
    if options.rscript is None:
        parser.error("Rscript is not on the PATH; name it with --rscript")
    shape = (options.draws, options.items)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "draws.csv")
        write_draws(path, *shape)
        time_partita(path, shape)  # compiles, if need be
        pairs = [
            (time_partita(path, shape), time_r(path, options.rscript))
            for _ in range(options.repeats)
        ]
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    print(f"{options.draws:,} draws x {options.items:,} items, median of {options.repeats} runs")
    print(f"partita summarize  {ours:6.2f} s")
    print(f"R's read.csv       {theirs:6.2f} s")


if __name__ == "__main__":
    main()
