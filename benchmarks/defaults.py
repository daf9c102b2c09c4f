"""What `BayesianMixture` finds at its defaults, on tables whose clusters are known.

    python benchmarks/defaults.py [--seeds 3] [--prior dirichlet] [--tables FILE.csv ...]

A file's column `label` holds the known classes. Without files, the tables are the labelled ones of
the reference data, and simulated ones that are hard in one way each.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from posteriors import REFERENCE

import partita

PRIORS = {
    "finite": partita.MixtureOfFiniteMixtures(),
    "dirichlet": partita.DirichletProcess(),
    "pitman-yor": partita.PitmanYor(),
}


def labelled(path, label="label"):
    table = pd.read_csv(path).dropna()
    return path.stem, table.drop(columns=label), table[label]


def real():
    for name in ("iris", "wine", "crabs"):
        if (path := REFERENCE / "tables" / f"{name}.csv").exists():
            yield labelled(path)
    yield labelled(Path(__file__).parents[1] / "examples" / "penguins.csv", "species")


def separated(n_rows, n_columns, n_clusters, spread, rng):
    truth = rng.integers(n_clusters, size=n_rows)
    centres = rng.normal(0, spread, (n_clusters, n_columns))
    return centres[truth] + rng.normal(size=(n_rows, n_columns)), truth


def simulated(rng):
    for n_rows, n_columns in [(100, 2), (100, 20), (10_000, 2), (10_000, 20)]:
        yield f"blob {n_rows} x {n_columns}", *separated(n_rows, n_columns, 1, 1, rng)
    correlated = rng.normal(size=(800, 3)) + rng.normal(size=(800, 1))
    yield "log-normal", np.exp(rng.normal(size=(800, 3))), np.zeros(800)
    yield "log-normal, correlated", np.exp(0.5 * correlated), np.zeros(800)
    yield "six in 10 columns", *separated(1200, 10, 6, 3, rng)
    yield "four in 500 columns", *separated(200, 500, 4, 0.7, rng)
    truth = rng.integers(3, size=600)
    x = 7 * np.eye(3)[truth] + rng.normal(size=(600, 3))
    yield "three", x, truth
    yield "three, skewed", np.exp(0.6 * x), truth
    yield "three, new units", x * [1e-6, 1, 1e6] + [0, 1e9, 0], truth
    yield "three, rounded", x.round(), truth
    yield "three, each row 5 times", np.tile(x[:150], (5, 1)), np.tile(truth[:150], 5)
    yield "three, one row 80 times", x[[*range(600), *[0] * 80]], truth[[*range(600), *[0] * 80]]
    yield "three, collinear", np.column_stack([x, x[:, 0] + x[:, 1], 2 * x[:, 2]]), truth
    yield "three, one wild row", np.vstack([x, [1e8, -1e8, 3]]), [*truth, 3]
    yield "three, a fifth missing", np.where(rng.random(x.shape) < 0.2, np.nan, x), truth
    answers = np.where(rng.random((600, 8)) < 0.25, rng.integers(4, size=(600, 8)), truth[:, None])
    answers = pd.DataFrame(np.array(list("abcd"))[answers]).add_prefix("answer")
    yield "three, categories", answers, truth
    yield "three, mixed", answers.iloc[:, :3].assign(x=x[:, 0]), truth


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--prior", choices=PRIORS)
    parser.add_argument("--tables", type=Path, nargs="+")
    parser.add_argument("--real", action="store_true", help="leave out the simulated tables")
    parser.add_argument("--only", nargs="+", help="how the names of the tables to fit begin")
    options = parser.parse_args()
    warnings.simplefilter("ignore", partita.ConvergenceWarning)
    print(f"{'table':26}{'ARI':>6}{'seconds':>8}{'sweeps':>8}{'R-hat':>7}{'ESS':>6}  sizes")
    for seed in options.seeds:
        tables = [*map(labelled, options.tables)] if options.tables else [*real()]
        if not (options.tables or options.real):
            tables += simulated(np.random.default_rng(seed))
        for name, table, truth in tables:
            if options.only and not name.startswith(tuple(options.only)):
                continue
            start = time.perf_counter()
            model = partita.BayesianMixture(prior=PRIORS.get(options.prior), random_state=seed)
            kept = model.fit_predict(table) >= 0
            seconds, found = time.perf_counter() - start, model.diagnostics_
            index = 1 - partita.distance(np.asarray(truth)[kept], model.labels_[kept], "ari")
            print(
                f"{name:26}{index:6.3f}{seconds:8.2f}{model.notes_['n_sweeps']:8}"
                f"{found.max_rhat:7.3f}{found.min_ess:6.0f}  {model.estimate_.sizes[:10].tolist()}"
                + f", {len(model.notes_['transforms'])} transformed"
                * any(model.notes_["transforms"])
                + ", NOT CONVERGED" * (not found.converged),
                flush=True,
            )


if __name__ == "__main__":
    main()
