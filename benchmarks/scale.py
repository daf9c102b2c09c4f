"""Time and peak memory on large inputs. Each measurement runs in a process of its own.

python benchmarks/scale.py draws      estimate and credible_ball: 500 draws of 10^5 and 10^6 items
python benchmarks/scale.py table      BayesianMixture: 10^5 and 10^6 rows, beside scikit-learn
"""

import resource
import subprocess
import sys
import time

import numpy as np
from defaults import separated

import partita


def summarise(n_items):
    """Ten clusters, with a tenth of the items torn between two of them."""
    rng = np.random.default_rng(0)
    truth = rng.integers(10, size=n_items).astype(np.uint8)
    torn = np.where(rng.random(n_items) < 0.1, rng.random(n_items), 0.002).astype(np.float32)
    draws = np.empty((500, n_items), np.uint8)
    for draw in draws:
        draw[:] = truth + (rng.random(n_items, np.float32) < torn)
    start = time.perf_counter()
    best = partita.estimate(draws, random_state=0)
    ball = partita.credible_ball(best.draws, best.labels)
    return time.perf_counter() - start, f"{best.n_clusters} clusters, radius {ball.radius:.3f}"


def fit(n_rows, model=None):
    table, truth = separated(n_rows, 10, 10, 3, np.random.default_rng(0))
    ours = model is None
    model = partita.BayesianMixture(random_state=0) if ours else model
    start = time.perf_counter()
    labels = model.fit_predict(table)
    seconds, index = time.perf_counter() - start, 1 - partita.distance(truth, labels, "ari")
    found = f"{len(set(labels))} clusters, ARI {index:.4f}, converged {model.converged_}"
    return seconds, found + (f", {model.notes_['n_sweeps']} sweeps" if ours else "")


def fit_sklearn(n_rows):
    from sklearn.mixture import BayesianGaussianMixture

    return fit(n_rows, BayesianGaussianMixture(n_components=20, random_state=0))


RUNS = {
    "draws": [(summarise, 10**5), (summarise, 10**6)],
    "table": [(fit_sklearn, 10**5), (fit, 10**5), (fit, 10**6)],
}


def main():
    if len(sys.argv) == 2:
        for position in range(len(RUNS[sys.argv[1]])):
            subprocess.run([sys.executable, *sys.argv, str(position)], check=True)
        return
    work, size = RUNS[sys.argv[1]][int(sys.argv[2])]
    work(1000)  # compiles, or loads the compiled code
    seconds, found = work(size)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(f"{work.__name__:12}{size:>10,}{seconds:9.2f} s{peak:6.2f} GB  {found}", flush=True)


if __name__ == "__main__":
    main()
