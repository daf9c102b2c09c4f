"""Wade and Ghahramani's (2018) two examples: VI against Binder's loss, as the rows grow."""

from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

from partita.mixtures.families.gaussian import Gaussian
from partita.mixtures.preparation import prepare
from partita.mixtures.priors import DirichletProcess
from partita.partitions.distance import distance
from partita.partitions.losses import TIE
from partita.posterior.estimate import METHODS, estimate
from partita.report.page import Chart, Section
from partita.runtime.arrays import Floats, Ints
from partita.studies.display import crossed, curves
from partita.studies.question import Question
from partita.studies.refits import brief_fit, thinned
from partita.studies.result import StudyResult
from partita.studies.study import Row, Study, grid

CENTRES = np.array([[2, 2], [2, -2], [-2, 2], [-2, -2]])
DEVIATIONS = {1: np.ones(4), 2: np.array([1, 1.5, 0.5, 1])}
MODELS = {
    "dirichlet": (Gaussian(mean=0, mean_precision=0.1, scale=2, dof=5), DirichletProcess()),
    "default": (None, None),
}
_LOSSES = ("vi", "binder")
_METHODS = [method for method in METHODS if method != "exact"]  # which takes at most 11 rows


class Sample(NamedTuple):
    """Rows, the normal that each came from, and the one that each most likely came from."""

    x: Floats
    truth: Ints
    intuitive: Ints


def simulate(rng: Generator, example: int, n: int) -> Sample:
    """Four equally likely normals at (+-2, +-2)."""
    deviations, truth = DEVIATIONS[example], rng.integers(4, size=n)
    x = CENTRES[truth] + deviations[truth, None] * rng.standard_normal((n, 2))
    squares = ((x[:, None] - CENTRES) ** 2).sum(axis=2) / deviations**2
    return Sample(x, truth, (squares + 4 * np.log(deviations)).argmin(axis=1))


def analyse(sample: Sample, rng: Generator, model: str) -> list[Row]:
    """Every method's estimate under each loss, from the same draws."""
    run = brief_fit(prepare(sample.x, *MODELS[model], 1), rng)
    draws = thinned(run.draws)
    found = {
        (loss, method): estimate(draws, loss, method, random_state=rng, n_jobs=1)
        for loss, method in product(_LOSSES, _METHODS)
    }
    least = {loss: min(found[loss, m].expected_loss for m in _METHODS) for loss in _LOSSES}
    return [
        {
            "loss": loss,
            "method": method,
            "n_clusters": best.n_clusters,
            "four": best.n_clusters == 4,
            "rows_beyond_four": best.sizes[4:].sum(),
            "vi_to_intuitive": distance(sample.intuitive, best.labels),
            "vi_to_truth": distance(sample.truth, best.labels),
            "excess_loss": best.expected_loss / max(least[loss], TIE) - 1,
            "least_loss": best.expected_loss <= least[loss] + TIE,
            "posterior_clusters": run.draws.n_clusters.mean(),
            "converged": run.diagnosed(1).converged,
        }
        for (loss, method), best in found.items()
    ]


def design(quick: bool) -> Study:
    """Both examples, under a Dirichlet process with a fixed base measure and under the default."""
    scenarios = grid(example=DEVIATIONS, n=[200, 400] if quick else [200, 400, 800, 1600])
    settings = {model: {"model": model} for model in MODELS}
    return Study(simulate, analyse, scenarios, settings, 2 if quick else 8, ["loss", "method"])


def _searched(result: StudyResult, measure: str) -> pd.DataFrame:
    means = result.means(measure).query("method == 'search'")
    return means.assign(series=means["model"] + ", " + means["loss"])


def _by_method(result: StudyResult, measure: str) -> pd.DataFrame:
    """Over all scenarios and models. Each replicate is averaged first, since models share data."""
    each = result.table.groupby(["loss", "method", "replicate"], sort=False)[measure].mean()
    means = each.groupby(["loss", "method"], sort=False).agg(mean="mean", standard_error="sem")
    return means.reset_index()


def answer(result: StudyResult) -> list[Section]:
    """How the numbers of clusters grow under the Dirichlet process, and how the methods do."""
    rows = result.table.query("method == 'search' and model == 'dirichlet'")
    counts = rows.pivot_table("n_clusters", "n", "loss")
    (few, small), (many, large) = next(counts.iterrows()), next(counts[::-1].iterrows())
    four = rows.groupby("loss")["four"].mean()
    keys = ["example", "n"]
    return [
        Section(
            f"At {many:,} rows, VI gives {large['vi']:.1f} clusters and Binder's loss "
            f"{large['binder']:.1f}",
            f"At {few:,} rows they give {small['vi']:.1f} and {small['binder']:.1f}. That is the "
            "mean over both examples, under a Dirichlet process with a fixed base measure. Over "
            f"all sizes, VI gives exactly four clusters for {four['vi']:.0%} of tables, and "
            f"Binder's loss for {four['binder']:.0%}. Of all fits, "
            f"{result.table['converged'].mean():.0%} converged.",
        ),
        Section(
            "Number of clusters",
            "In the estimate that the search finds, for each model and loss.",
            crossed(_searched(result, "n_clusters"), keys, "series", 1),
        ),
        Section(
            "VI distance to the intuitive partition",
            "That partition gives each row to the true normal that most likely made it.",
            crossed(_searched(result, "vi_to_intuitive"), keys, "series"),
        ),
        Section(
            "Per cent by which a method's expected loss exceeds the least found",
            "Over all scenarios and both models.",
            crossed(_by_method(result, "excess_loss"), "loss", "method", 2, 100),
        ),
        Section(
            "Per cent of fits in which a method finds that least loss",
            "The method exact is left out: it takes at most 11 rows.",
            crossed(_by_method(result, "least_loss"), "loss", "method", 0, 100),
        ),
    ]


def figure(result: StudyResult) -> Chart:
    """The number of clusters against the number of rows, for each example."""

    def draw(axes: Any) -> None:
        examples = _searched(result, "n_clusters").groupby("example")
        for ax, (example, means) in zip(axes, examples, strict=True):
            curves(ax, means, "n", "series")
            ax.set_xscale("log")
            ax.set_xticks(means["n"].unique(), means["n"].unique())
            ax.minorticks_off()
            ax.set(title=f"example {example}", xlabel="rows", ylabel="clusters")
            ax.set_ylim(0, 1.3 * max(ax.get_ylim()))  # room for the legend
        axes[0].legend(ncols=2, loc="upper left")

    caption = "The estimate's number of clusters, by model and loss. Bars are two standard errors."
    return Chart(draw, caption, panels=(1, 2))


QUESTION = Question(
    "Does VI return the intuitive partition, while Binder's loss adds small clusters as N grows?",
    design,
    answer,
    {"wade-ghahramani.svg": figure},
)
