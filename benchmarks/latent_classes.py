"""Time `LatentClassModel` beside poLCA, StepMix and polca, with the same number of starts.

    python benchmarks/latent_classes.py --rscript Rscript --peer-python PYTHON

Each tool gets the same integer codes, keeps its default tolerance and computes no standard errors.
Only the fit is timed, and Partita's kernels are compiled beforehand.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from partita import LatentClassModel
from partita.studies.class_selection import simulate

HERE = Path(__file__).resolve().parent
ELECTION = HERE.parents[1] / "shared" / "reference" / "latent-classes" / "election.csv"


def cases(options):
    if ELECTION.exists():
        yield "election", pd.read_csv(ELECTION).apply(lambda x: x.factorize(sort=True)[0] + 1), 4
    else:
        print("Skipping election: the reference data is not at ../shared/reference")
    rng, weights = np.random.default_rng(0), (1 / 6,) * 6
    codes = simulate(rng, weights, options.rows, 16, 4, concentration=options.concentration) + 1
    yield f"{options.rows:,} x 16", pd.DataFrame(codes).add_prefix("item"), 6


def run_partita(table, n_classes, options, seed):
    model = LatentClassModel(
        n_classes, n_init=options.starts, random_state=seed, n_jobs=options.jobs
    )
    start = time.perf_counter()
    model.fit(table)
    return time.perf_counter() - start, model.log_likelihood_


def run_peer(command, path, n_classes, options, seed):
    arguments = [*command, path, n_classes, options.starts, seed]
    done = subprocess.run(list(map(str, arguments)), stdout=subprocess.PIPE, text=True, check=True)
    return tuple(map(float, done.stdout.split()[-2:]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="Rscript", help="an R with poLCA")
    parser.add_argument("--peer-python", default=sys.executable, help="has stepmix and polca")
    parser.add_argument("--peers", nargs="*", default=["poLCA", "stepmix", "polca"])
    parser.add_argument("--rows", type=int, default=36_000)
    parser.add_argument("--concentration", type=float, default=2, help="higher: more overlap")
    parser.add_argument("--starts", type=int, default=10)
    parser.add_argument("--seeds", type=int, default=3, help="the median time over these is given")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    commands = {"poLCA": [options.rscript, HERE / "latent_classes.R"]} | {
        name: [options.peer_python, HERE / "latent_classes_peers.py", name]
        for name in ("stepmix", "polca")
    }
    seeds = range(1, options.seeds + 1)
    for name, table, n_classes in cases(options):
        run_partita(table, n_classes, options, seed=0)
        runs = {"partita": [run_partita(table, n_classes, options, seed) for seed in seeds]}
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "codes.csv")
            table.to_csv(path, index=False)
            for peer in options.peers:
                runs[peer] = [run_peer(commands[peer], path, n_classes, options, s) for s in seeds]
        print(f"\n{name}, {n_classes} classes\n    tool    seconds   ratio  log likelihoods")
        ours = np.median(runs["partita"], axis=0)[0]
        for tool, results in runs.items():
            seconds = np.median(results, axis=0)[0]
            values = " ".join(f"{value:.5f}" for _, value in results)
            print(f"{tool:>8} {seconds:10.4f} {seconds / ours:7.1f}  {values}", flush=True)


if __name__ == "__main__":
    main()
