"""Effective samples per second beside BNPmix's three samplers, under the same fixed prior.

    python benchmarks/sampler.py --rscript PATH [--cases galaxy]

Each chain runs alone on one core, and its time includes its warm-up. The effective sample size is
the lower of those of the number of clusters and the partition's entropy, over a tool's chains. A
run counts only if its chains agree (R-hat at most 1.05). BNPmix runs where that R has it.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from posteriors import REFERENCE

import partita

N_CHAINS = 4
LONGER = 3  # Partita's sweeps for each of BNPmix's: with fewer, agreement on 2,000 x 2 is luck


def simulated(n_rows, n_columns, n_clusters, seed):
    rng = np.random.default_rng(seed)
    centres = rng.normal(0, 3, (n_clusters, n_columns))
    return centres[rng.integers(n_clusters, size=n_rows)] + rng.normal(size=(n_rows, n_columns))


def cases(seed):
    """Each table, its prior's mean, mean_precision, dof and scale, and the sweeps per chain."""
    for name, prior in [("galaxy", (20, 0.1, 4, 4)), ("wade_example1", (0, 0.1, 5, 2))]:
        if (path := REFERENCE / "tables" / f"{name}.csv").exists():
            yield (
                name,
                pd.read_csv(path).drop(columns="label", errors="ignore").values,
                prior,
                10_000,
            )
        else:
            print(f"Skipping {name}: the reference data is not at ../shared/reference")
    yield "2,000 x 2", simulated(2000, 2, 4, seed), (0, 0.1, 5, 2), 6000
    yield "5,000 x 5", simulated(5000, 5, 5, seed), (0, 0.1, 8, 2), 2000


def run_partita(x, prior, n_kept):
    mean, mean_precision, dof, scale = prior
    model = (
        partita.Gaussian("full", mean, mean_precision, scale, dof),
        partita.DirichletProcess(1),
    )
    partita.sample(x, *model, n_draws=1, n_warmup=0)
    start = time.perf_counter()
    draws = partita.sample(x, *model, n_kept, n_kept // 5, N_CHAINS, random_state=0, n_jobs=1)
    return time.perf_counter() - start, draws


def run_bnpmix(x, prior, n_kept, method, rscript):
    seconds, chains = 0.0, []
    one_core = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as folder:
        table, labels = Path(folder, "table.csv"), Path(folder, "labels")
        np.savetxt(table, x, delimiter=",")
        for seed in range(N_CHAINS):
            script = Path(__file__).with_name("bnpmix.R")
            command = [rscript, script, table, *prior, method, n_kept // 5, n_kept, seed, labels]
            seconds += float(subprocess.check_output(list(map(str, command)), env=one_core))
            chains.append(np.fromfile(labels, np.int32).reshape(n_kept, len(x)))
    return seconds, partita.Draws(np.array(chains))


def report(case, tool, seconds, draws):
    """Print a line, and return the effective samples per second and whether they count."""
    found, traces = partita.diagnose(draws), ("n_clusters", "entropy")
    ess, rhat = min(found.ess[name] for name in traces), max(found.rhat[name] for name in traces)
    print(
        f"{case:15}{tool:9}{seconds:9.2f}{draws.n_clusters.mean():10.2f}{rhat:8.3f}{ess:8.0f}"
        f"{ess / seconds:10.1f}",
        flush=True,
    )
    return ess / seconds, rhat <= 1.05


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rscript", help="an R that has BNPmix")
    parser.add_argument("--cases", nargs="+")
    parser.add_argument("--samplers", nargs="+", default=["MAR", "SLI", "ICS"])
    parser.add_argument("--seed", type=int, default=0, help="of the simulated tables")
    options = parser.parse_args()
    print(
        f"{'case':15}{'sampler':9}{'seconds':>9}{'clusters':>10}{'R-hat':>8}{'ESS':>8}{'ESS/s':>10}"
    )
    for case, x, prior, n_kept in cases(options.seed):
        if options.cases and case not in options.cases:
            continue
        ours, agreed = report(case, "Partita", *run_partita(x, prior, LONGER * n_kept))
        peers = [
            report(case, method, *run_bnpmix(x, prior, n_kept, method, options.rscript))
            for method in (options.samplers if options.rscript else [])
        ]
        if peers:
            counted = [rate for rate, counts in peers if counts]
            best = max(counted or [rate for rate, _ in peers])
            caveat = "" if counted else " (though the chains of none of its samplers agree)"
            print(f"{case}: {ours * agreed / best:.1f} times the best of BNPmix{caveat}")


if __name__ == "__main__":
    main()
