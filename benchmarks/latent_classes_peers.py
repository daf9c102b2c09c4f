"""Fit StepMix or polca to codes 1, 2, ... and print the seconds and the log likelihood.

python latent_classes_peers.py stepmix|polca TABLE CLASSES STARTS SEED
"""

import sys
import time

import pandas as pd


def stepmix(table, n_classes, n_starts, seed):
    from stepmix.stepmix import StepMix

    codes = table.to_numpy() - 1
    model = StepMix(
        n_classes, measurement="categorical", n_init=n_starts, random_state=seed, progress_bar=0
    )
    start = time.perf_counter()
    model.fit(codes)
    return time.perf_counter() - start, model.score(codes) * len(codes)


def polca(table, n_classes, n_starts, seed):
    import polars
    import pypolca

    frame = polars.DataFrame(table.to_dict("list"))
    formula = f"cbind({', '.join(table.columns)}) ~ 1"
    start = time.perf_counter()
    fit = pypolca.fit(formula, frame, n_classes, nrep=n_starts, seed=seed, calc_se=False)
    return time.perf_counter() - start, fit.loglik


if __name__ == "__main__":
    peer, path, *numbers = sys.argv[1:]
    print(*{"stepmix": stepmix, "polca": polca}[peer](pd.read_csv(path), *map(int, numbers)))
