"""Time every public function and command on a small and a large input.

    python benchmarks/everything.py [NAME ...] [--sizes small large]

A NAME keeps the rows that contain it. Functions are timed warm, and commands as whole processes.
"""

import argparse
import collections
import runpy
import subprocess
import sys
import tempfile
import warnings
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
from posteriors import blobs, finite
from timing import timed

import partita
from partita.cli.app import _COMMANDS

# Options, errors and what only holds them: the functions that take them are timed.
NO_WORK = {"CellError", "ConvergenceWarning", "InputError", "Study"}


@dataclass
class Inputs:
    """Each input of one size, made on first use."""

    n_rows: int
    n_draws: int
    n_enumerated: int
    folder: Path

    @property
    def rng(self):
        return np.random.default_rng(0)

    @cached_property
    def labels(self):
        return finite(self.n_rows, self.n_draws, 4, 4, self.rng)

    @cached_property
    def draws(self):
        return partita.Draws(self.labels)

    @cached_property
    def few_items(self):
        """For what needs a matrix of all pairs."""
        return partita.Draws(self.labels[:, :5000])

    @cached_property
    def probabilities(self):
        return self.rng.dirichlet(np.ones(4), (self.n_draws // 10, self.n_rows))

    @cached_property
    def best(self):
        return partita.estimate(self.draws, random_state=0).labels

    @cached_property
    def points(self):
        return pd.DataFrame(blobs(self.n_rows, 4, 6, self.rng)[0], columns=["x", "y"])

    @cached_property
    def survey(self):
        rng, shape = self.rng, (self.n_rows, 10)
        usual = rng.integers(3, size=(3, 10))[rng.integers(3, size=self.n_rows)]
        answers = np.where(rng.random(shape) < 0.6, usual, rng.integers(3, size=shape))
        return pd.DataFrame(np.array(["yes", "no", "maybe"])[answers]).add_prefix("q")

    @cached_property
    def counts(self):
        rng = self.rng
        rates = np.array([[2, 20], [20, 2], [30, 30]])[rng.integers(3, size=self.n_rows)]
        return pd.DataFrame(rng.poisson(rates), columns=["a", "b"])

    @cached_property
    def mixture(self):
        return partita.BayesianMixture(random_state=0).fit(self.points)

    @cached_property
    def selection(self):
        return partita.select_latent_classes(self.survey, random_state=0)

    @cached_property
    def evidence(self):
        return partita.modal_evidence(self.survey)

    def file(self, name):
        path = self.folder / name
        if not path.exists():
            {
                "points.csv": lambda: self.points.to_csv(path, index=False),
                "survey.csv": lambda: self.survey.to_csv(path, index=False),
                "draws.csv": lambda: np.savetxt(path, self.labels, "%d", ","),
                "mixture.nc": lambda: partita.save(self.mixture, path),
            }[name]()
        return path

    def command(self, *arguments):
        with tempfile.TemporaryDirectory(dir=self.folder) as output:
            words = [sys.executable, "-m", "partita", *arguments, "-o", output]
            subprocess.run(words, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def sweeps(table, likelihood=None, prior=None):
    return partita.sample(table, likelihood, prior, n_draws=100, n_warmup=100, random_state=0)


def drawn(ax):
    from matplotlib import pyplot

    ax.figure.canvas.draw()
    pyplot.close(ax.figure)


def normal_sample(rng, n):
    return rng.normal(size=n)


def squared_error(data, rng):
    return {"squared_error": data.mean() ** 2}


def study(x):
    return partita.Study(normal_sample, squared_error, [{"n": 100}], replicates=x.n_rows // 10)


def of_two_draws(name):
    return lambda x: getattr(partita, name)(x.labels[0], x.labels[1])


def with_loss(name):
    return lambda x: partita.estimate(x.draws, getattr(partita, name)(), random_state=0)


def with_prior(name):
    return lambda x: sweeps(x.points, prior=getattr(partita, name)())


def on_rows(model, method, rows):
    return lambda x: getattr(model(x), method)(getattr(x, rows))


def of_estimate(name):
    return lambda x: drawn(getattr(partita.plot, name)(x.draws, x.best))


PREDICTIONS = ["predict", "predict_proba", "score", "score_samples"]
CASES = {
    **{name: of_two_draws(name) for name in ["distance", "meet", "join", "refines", "covers"]},
    "stirling": lambda x: partita.stirling(x.n_draws, x.n_draws // 3),
    "bell": lambda x: partita.bell(x.n_draws),
    "all_partitions": lambda x: collections.deque(partita.all_partitions(x.n_enumerated), 0),
    "Draws": lambda x: partita.Draws(x.labels),
    "Draws.from_probabilities": lambda x: partita.Draws.from_probabilities(x.probabilities),
    "estimate": lambda x: partita.estimate(x.draws, random_state=0).certainty,
    **{name: with_loss(name) for name in ["VI", "Binder", "Triplet"]},
    "expected_loss": lambda x: partita.expected_loss(x.draws, x.best),
    "similarity": lambda x: partita.similarity(x.few_items),
    "vi_lower_bound": lambda x: partita.vi_lower_bound(x.draws, x.best),
    "credible_ball": lambda x: partita.credible_ball(x.draws, x.best),
    "credible_core": lambda x: partita.credible_core(x.draws, random_state=0),
    "representatives": lambda x: partita.representatives(x.draws, random_state=0),
    "diagnose": lambda x: partita.diagnose(x.draws),
    "sample": lambda x: partita.sample(x.points, random_state=0),
    "Gaussian": lambda x: sweeps(x.points, partita.Gaussian()),
    "Categorical": lambda x: sweeps(x.survey, partita.Categorical()),
    "Modal": lambda x: sweeps(x.survey, partita.Modal()),
    "Poisson": lambda x: sweeps(x.counts, partita.Poisson()),
    **{n: with_prior(n) for n in ["DirichletProcess", "PitmanYor", "MixtureOfFiniteMixtures"]},
    "DirichletProcess.simulate": lambda x: partita.DirichletProcess(1).simulate(x.n_rows, 100),
    "DirichletProcess.draw_alpha": lambda x: partita.DirichletProcess().draw_alpha(
        x.n_rows, x.draws.n_clusters, x.rng
    ),
    "BayesianMixture.fit": lambda x: partita.BayesianMixture(random_state=0).fit(x.points),
    **{f"BayesianMixture.{m}": on_rows(lambda x: x.mixture, m, "points") for m in PREDICTIONS},
    "discretize": lambda x: partita.discretize(x.points.x, 5),
    "modal_evidence": lambda x: partita.modal_evidence(x.survey),
    "LatentClassModel.fit": lambda x: partita.LatentClassModel(3, random_state=0).fit(x.survey),
    **{
        f"LatentClassModel.{m}": on_rows(lambda x: x.selection.best, m, "survey")
        for m in PREDICTIONS
    },
    "LatentClassModel.criteria": lambda x: x.selection.best.criteria(),
    "LatentClassModel.bootstrap": lambda x: x.selection.best.bootstrap(200),
    "select_latent_classes": lambda x: partita.select_latent_classes(x.survey, random_state=0),
    "sensitivity": lambda x: partita.sensitivity(x.points, random_state=0),
    "run_study": lambda x: partita.run_study(study(x)),
    "read_table": lambda x: partita.read_table(x.file("survey.csv")),
    "read_draws": lambda x: partita.read_draws(x.file("draws.csv")),
    "save": lambda x: partita.save(x.mixture, x.folder / "saved.nc"),
    "load": lambda x: partita.load(x.file("mixture.nc")),
    **{f"plot.{n}": of_estimate(n) for n in ["certainty", "credible_ball", "similarity", "traces"]},
    "plot.n_clusters": lambda x: drawn(partita.plot.n_clusters(x.draws)),
    "plot.clusters": lambda x: drawn(partita.plot.clusters(x.points, x.mixture)),
    "plot.profiles": lambda x: drawn(partita.plot.profiles(x.mixture)),
    "plot.criteria": lambda x: drawn(partita.plot.criteria(x.selection)),
    "plot.evidence": lambda x: drawn(partita.plot.evidence(x.evidence)),
    "plot.hasse": lambda x: drawn(partita.plot.hasse(x.n_enumerated // 2)),
    "partita cluster": lambda x: x.command("cluster", x.file("points.csv")),
    "partita summarize": lambda x: x.command("summarize", x.file("draws.csv")),
    "partita classes": lambda x: x.command("classes", x.file("survey.csv")),
    "partita evidence": lambda x: x.command("evidence", x.file("survey.csv")),
    "partita sensitivity": lambda x: x.command("sensitivity", x.file("points.csv")),
    "partita study": lambda x: x.command(
        "study", "modal-accuracy", "--quick", "--replicates", str(x.n_draws // 100)
    ),
}
SIZES = {"small": (200, 200, 6), "large": (20_000, 1000, 10)}


def check_coverage():
    reference = runpy.run_path(str(Path(__file__).parents[1] / "docs" / "reference.py"))
    wanted = {name for name, _ in reference["public"]()} | {f"partita {c}" for c in _COMMANDS}
    fitted = {name.removesuffix(".fit") for name in CASES}
    if missing := wanted - NO_WORK - fitted - set(CASES):
        sys.exit(f"No case times {', '.join(sorted(missing))}. Add one to CASES.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    options = parser.parse_args()
    check_coverage()
    matplotlib.use("agg")
    warnings.simplefilter("ignore", partita.ConvergenceWarning)
    sizes = [f"{SIZES[size][0]:,} rows, {SIZES[size][1]:,} draws" for size in options.sizes]
    print(f"| Seconds | {' | '.join(sizes)} |\n|---|{'---|' * len(sizes)}")
    with tempfile.TemporaryDirectory() as folder:
        inputs = [Inputs(*SIZES[s], Path(tempfile.mkdtemp(dir=folder))) for s in options.sizes]
        for name, case in CASES.items():
            if any(part in name for part in options.names or [""]):
                seconds = [timed(partial(case, x))[0] for x in inputs]
                print(f"| `{name}` | {' | '.join(f'{s:.3g}' for s in seconds)} |", flush=True)


if __name__ == "__main__":
    main()
