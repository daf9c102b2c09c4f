"""Vandewalle's table (COMPSTAT 2010): how far the BICs and Monte Carlo estimates are from IL."""

from typing import Any

import numpy as np

from partita.evidence.modal import ModalEvidence, modal_evidence
from partita.report.page import Chart, Section
from partita.runtime.arrays import Ints
from partita.studies.display import crossed, curves
from partita.studies.question import Question
from partita.studies.result import StudyResult
from partita.studies.study import Study, grid

EPSILON = 0.45
BICS = ["BIC1", "BIC2", "BIC3"]
SAMPLERS = ["IS uniform", "IS fitted", "HM plain", "HM stabilised"]
_UNIFORM_DRAWS, _DRAWS = 10_000, 1000


def simulate(rng: np.random.Generator, d: int, n: int) -> Ints:
    """The counts of `d` binary variables in `n` rows."""
    return rng.multinomial(n, [1 - EPSILON, EPSILON], d)


def exact(found: ModalEvidence) -> dict[str, float]:
    """IL and the three BICs, by name."""
    return {"IL": found.il, "BIC1": found.bic1, "BIC2": found.bic2, "BIC3": found.bic3}


def score(counts: Ints, rng: np.random.Generator) -> list[dict[str, Any]]:
    """Each method's value, and its error against the exact IL."""
    found = modal_evidence(counts=counts)
    estimates = [
        found.importance_sampling(_UNIFORM_DRAWS, "uniform", rng),
        found.importance_sampling(_DRAWS, "fitted", rng),
        found.harmonic_mean(_DRAWS, stabilised=False, random_state=rng),
        found.harmonic_mean(_DRAWS, stabilised=True, random_state=rng),
    ]
    values = exact(found) | {name: e.value for name, e in zip(SAMPLERS, estimates, strict=True)}
    return [
        {"method": name, "value": value, "error": value - found.il}
        for name, value in values.items()
    ]


def design(quick: bool) -> Study:
    """The twelve cells of his table."""
    scenarios = grid(d=[5, 10, 20], n=[20, 50, 100, 1000])
    return Study(simulate, score, scenarios, replicates=4 if quick else 100, by="method")


def answer(result: StudyResult) -> list[Section]:
    """The largest bias of each method, his table, and the errors."""
    values, errors = result.means("value"), result.means("error")
    worst = errors["mean"].abs().groupby(errors["method"]).max()
    by_size = ["d", "n"]
    return [
        Section(
            f"{worst[BICS].idxmin()} is the BIC that stays closest to IL",
            "The largest mean error, in natural logs, is "
            + ", ".join(f"{worst[name]:.3f} for {name}" for name in [*BICS, *SAMPLERS])
            + ".",
        ),
        Section(
            "Mean of each exact value",
            f"There are d binary variables in n rows, and the error rate is {EPSILON}.",
            crossed(values[values["method"].isin(["IL", *BICS])], by_size, "method"),
        ),
        Section(
            "Mean error of each BIC",
            "An error is the value less the exact IL of the same data.",
            crossed(errors[errors["method"].isin(BICS)], by_size, "method", digits=3),
        ),
        Section(
            "Mean error of each Monte Carlo estimate",
            f"IS is importance sampling: {_UNIFORM_DRAWS:,} modes from their uniform prior, "
            f"or {_DRAWS:,} from a fitted proposal. HM is the harmonic mean of {_DRAWS:,} draws.",
            crossed(errors[errors["method"].isin(SAMPLERS)], by_size, "method", digits=3),
        ),
    ]


def figure(result: StudyResult) -> Chart:
    """Each method's error against n, with a panel for each d."""

    def draw(axes: Any) -> None:
        errors = result.means("error").query("method != 'IL'")
        for column, (d, means) in zip(axes.T, errors.groupby("d"), strict=True):
            for ax, methods in zip(column, (BICS, SAMPLERS), strict=True):
                curves(ax, means[means["method"].isin(methods)], "n", "method")
                ax.set(xscale="log", title=f"{d} variables")
        for first, *others in axes:
            first.set_ylabel("value less exact IL")
            first.legend()
            for ax in others:
                ax.sharey(first)
            first.autoscale(axis="y")

    caption = (
        "The error of the BICs (above) and of Monte Carlo estimates (below). "
        "Bars are two standard errors."
    )
    return Chart(draw, caption, size=(8, 5.6), panels=(2, 3))


QUESTION = Question(
    "How close to the exact IL are BIC1-3, importance sampling and the harmonic mean?",
    design,
    answer,
    {"modal-accuracy.svg": figure},
)
