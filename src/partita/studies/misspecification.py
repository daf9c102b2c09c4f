"""What a wrong prior or a wrong likelihood does to the estimates under three losses."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

from partita.mixtures.preparation import prepare
from partita.mixtures.sampler import Run
from partita.partitions.distance import distance
from partita.posterior.ball import credible_ball
from partita.report.page import Chart, Section
from partita.runtime.arrays import Floats, Ints
from partita.studies.display import crossed
from partita.studies.question import Question
from partita.studies.refits import LOSSES, brief_estimate, brief_fit, refit, thinned
from partita.studies.result import StudyResult
from partita.studies.sensitivity_figures import count_axis, dots
from partita.studies.study import Row, Study, grid
from partita.studies.wrong_priors import settings_for

CENTRES = np.array([[0, 0], [5, 0], [2.5, 5 * np.sqrt(3) / 2]])
_WRONG = ("mean", "centres", "width", "alpha")
_WORK = 2e9  # for each chain
_NOISE = {  # each has mean 0 and variance 1
    "normal": lambda rng, size: rng.standard_normal(size),
    "skewed": lambda rng, size: (rng.standard_gamma(2, size) - 2) / np.sqrt(2),
    "heavy-tailed": lambda rng, size: rng.standard_t(3, size) / np.sqrt(3),
}


class Sample(NamedTuple):
    """Rows, their true clusters, and the shape of those."""

    x: Floats
    truth: Ints
    shape: str


def simulate(rng: Generator, shape: str, n: int) -> Sample:
    """Three equally likely clusters in two columns, five standard deviations apart."""
    truth = rng.integers(len(CENTRES), size=n)
    return Sample(CENTRES[truth] + _NOISE[shape](rng, (n, 2)), truth, shape)


def analyse(sample: Sample, rng: Generator) -> list[Row]:
    """Fit the default model, and where its likelihood is right, every wrong prior too."""
    first = brief_fit(prepare(sample.x, None, None, 1), rng, _WORK)
    known = brief_estimate(thinned(first.draws), "vi", np.zeros_like(sample.truth), rng)
    runs = {"default": first}
    for setting in settings_for(first) if sample.shape == "normal" else ():
        if setting.aspect in _WRONG:
            runs[setting.name] = refit(setting.prepared, first, rng, work=_WORK)
    return [
        {"prior": name, **row}
        for name, run in runs.items()
        for row in _scores(run, sample.truth, known, rng)
    ]


def _scores(run: Run, truth: Ints, known: Ints, rng: Generator) -> list[Row]:
    draws = thinned(run.draws)
    estimates = {loss: brief_estimate(draws, loss, known, rng) for loss in LOSSES}
    return [
        {
            "loss": loss,
            "n_clusters": labels.max() + 1,
            "posterior_clusters": run.draws.n_clusters.mean(),
            "vi_to_truth": distance(truth, labels),
            "loss_to_truth": distance(truth, labels, loss),
            "covered": truth in credible_ball(draws, labels, loss, n_jobs=1),
            "converged": run.diagnosed(1).converged,
        }
        for loss, labels in estimates.items()
    ]


def design(quick: bool) -> Study:
    """Normal clusters of 200 rows, and skewed and heavy-tailed ones of 200 and 400."""
    shapes = grid(shape=["skewed", "heavy-tailed"], n=[200] if quick else [200, 400])
    scenarios = [{"shape": "normal", "n": 200}, *shapes]
    return Study(simulate, analyse, scenarios, replicates=2 if quick else 50, by=["prior", "loss"])


def _means(result: StudyResult, measure: str) -> pd.DataFrame:
    """With a `case` that names the wrong prior, or else the wrong shape."""
    means = result.means(measure)
    shapes = means["shape"] + ", n=" + means["n"].astype(str)
    return means.assign(case=means["prior"].where(means["shape"] == "normal", shapes))


def _wide(result: StudyResult, measure: str, statistic: str = "mean") -> pd.DataFrame:
    means = _means(result, measure)
    wide = means.pivot(index="case", columns="loss", values=statistic)
    return wide.loc[means["case"].unique(), list(LOSSES)]


def answer(result: StudyResult) -> list[Section]:
    """Where the losses part ways, and a table for each measure."""
    counts, covered = _wide(result, "n_clusters"), _wide(result, "covered")["vi"]
    apart = counts.max(axis=1) - counts.min(axis=1) > 1
    right = (counts - len(CENTRES)).abs().lt(0.5).sum()
    posterior = _means(result, "posterior_clusters").query("loss == 'vi'").assign(loss="posterior")
    converged = _means(result, "converged").query("loss == 'vi'").assign(loss="converged")
    return [
        Section(
            f"The three losses behave alike in {(~apart).sum()} of {len(apart)} cases",
            "Their mean numbers of clusters differ by more than one in: "
            f"{'; '.join(counts.index[apart]) or 'none'}. The mean is within a half of the true 3 "
            f"for {', '.join(f'{loss} in {n}' for loss, n in right.items())} cases. The 95% VI "
            f"ball holds the truth in under 80% of tables in {(covered < 0.8).sum()} cases.",
        ),
        Section(
            "Number of clusters",
            "In each estimate, and in a posterior draw. Priors are made wrong as in `partita "
            "sensitivity`, on 200 rows of normal clusters. Other shapes have the default prior.",
            crossed(pd.concat([_means(result, "n_clusters"), posterior]), "case", "loss", 1),
        ),
        Section(
            "VI distance to the truth",
            "In bits, whichever loss chose the estimate.",
            crossed(_means(result, "vi_to_truth"), "case", "loss"),
        ),
        Section(
            "Per cent of tables whose 95% credible ball holds the truth",
            "And of those whose fit converged. The others are counted too.",
            crossed(pd.concat([_means(result, "covered"), converged]), "case", "loss", 0, 100),
        ),
    ]


def figure(result: StudyResult) -> Chart:
    """A row of dots for each case."""

    def draw(axes: Any) -> None:
        titles = {
            "n_clusters": "number of clusters",
            "vi_to_truth": "VI distance to the truth",
            "covered": "coverage of the 95% ball",
        }
        for ax, (measure, title) in zip(axes, titles.items(), strict=True):
            dots(ax, _wide(result, measure), 2 * _wide(result, measure, "standard_error"))
            ax.set_xlabel(title)
        count_axis(axes[0], _wide(result, "n_clusters").max(axis=None))
        axes[1].legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1), borderaxespad=0)
        axes[2].set_xlim(-0.08, 1.08)
        axes[0].set_title("the truth has 3")
        for ax in axes[1:]:
            ax.set_yticks([])

    caption = "Estimates under wrong priors and wrong likelihoods. Bars are two standard errors."
    return Chart(draw, caption, size=(8, 5), panels=(1, 3))


QUESTION = Question(
    "Do Binder, VI and triplet loss behave alike when the prior or the likelihood is wrong?",
    design,
    answer,
    {"misspecification.svg": figure},
)
