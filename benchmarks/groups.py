"""How often the groups of a default fit are the humps that made the table.

python benchmarks/groups.py [--replicates 20] [--only uniform]
"""

import argparse
import warnings

import numpy as np

import partita

N = 800
CORNERS = np.array([[2, 2], [2, -2], [-2, 2], [-2, -2]])
TABLES = {  # the number of humps, and the rows
    "normal": (1, lambda rng: rng.normal(size=(N, 2))),
    "log-normal": (1, lambda rng: rng.lognormal(size=(N, 2))),
    "Student t, 3 degrees of freedom": (1, lambda rng: rng.standard_t(3, (N, 2))),
    "uniform square": (1, lambda rng: rng.random((N, 2))),
    "four normals 4 apart, 200 rows": (4, lambda rng: rng.normal(rng.choice(CORNERS, 200))),
    "two normals 3 apart": (2, lambda rng: rng.normal(rng.choice([[0, 0], [3, 0]], N))),
}


def fit(generate, seed):
    with warnings.catch_warnings(category=partita.ConvergenceWarning, action="ignore"):
        model = partita.BayesianMixture(random_state=seed)
        model.fit(generate(np.random.default_rng([1, seed])))
    return model.n_clusters_, model.n_groups_, model.converged_


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--replicates", type=int, default=20)
    parser.add_argument("--only", nargs="+", default=[""], help="how the tables' names begin")
    options = parser.parse_args()
    print(f"{'table':34}{'mean clusters':>14}{'groups right':>14}{'converged':>11}")
    for name, (n_humps, generate) in TABLES.items():
        if name.startswith(tuple(options.only)):
            fits = [fit(generate, seed) for seed in range(options.replicates)]
            clusters, groups, converged = np.transpose(fits)
            right = (groups == n_humps).sum()
            print(f"{name:34}{clusters.mean():14.1f}{right:14}{converged.sum():11}", flush=True)


if __name__ == "__main__":
    main()
