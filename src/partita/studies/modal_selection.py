"""How often each criterion chooses the modal model over the unconstrained multinomial."""

from typing import Any

import numpy as np

from partita.evidence.modal import modal_evidence
from partita.report.page import Chart, Section
from partita.runtime.arrays import Ints
from partita.studies.display import crossed, curves
from partita.studies.question import Question
from partita.studies.result import StudyResult
from partita.studies.study import Study, grid

MODAL = "0.40 0.30 0.30"
TRUTHS = (MODAL, "0.40 0.35 0.25", "0.40 0.40 0.20")
_USUAL_N = 100


def simulate(rng: np.random.Generator, probabilities: str, n: int) -> Ints:
    """The counts of one variable's levels."""
    return rng.multinomial(n, np.array(probabilities.split(), float))


def choose(counts: Ints, rng: np.random.Generator) -> list[dict[str, Any]]:
    """IL is held against the multinomial's integrated likelihood, and each BIC against its BIC."""
    found = modal_evidence(counts=counts)
    leads = {
        "IL": found.log_bayes_factor,
        "BIC1": found.bic1 - found.multinomial_bic,
        "BIC2": found.bic2 - found.multinomial_bic,
        "BIC3": found.bic3 - found.multinomial_bic,
    }
    return [
        {"criterion": name, "modal": lead > 0, "as_il": (lead > 0) == (leads["IL"] > 0)}
        for name, lead in leads.items()
    ]


def design(quick: bool) -> Study:
    """Three truths, of which only the first is modal, at sizes from 10 to 10,000."""
    scenarios = grid(probabilities=TRUTHS, n=[10, 30, _USUAL_N, 300, 1000, 3000, 10_000])
    return Study(simulate, choose, scenarios, replicates=50 if quick else 2000, by="criterion")


def answer(result: StudyResult) -> list[Section]:
    """Which BIC chooses as IL does, and each criterion's choices."""
    agreement = result.means("as_il").groupby("criterion")["mean"].mean().drop("IL")
    chosen = result.means("modal")
    usual = chosen[(chosen["probabilities"] == MODAL) & (chosen["n"] == _USUAL_N)]
    return [
        Section(
            f"{agreement.idxmax()} most often makes the same choice as IL",
            "Over all scenarios, the choice is IL's for "
            + ", ".join(f"{name} in {share:.1%}" for name, share in agreement.items())
            + f" of data sets. Where the modal model is true and n = {_USUAL_N}, it is chosen by "
            + ", ".join(f"{row.criterion} in {row.mean:.1%}" for row in usual.itertuples())
            + ".",
        ),
        Section(
            "Per cent of data sets in which the modal model is chosen",
            f"It is true only for the probabilities {MODAL}.",
            crossed(chosen, ["probabilities", "n"], "criterion", digits=1, scale=100),
        ),
    ]


def figure(result: StudyResult) -> Chart:
    """The share of modal choices against n, with a panel for each truth."""

    def draw(axes: Any) -> None:
        panels = result.means("modal").groupby("probabilities", sort=False)
        for ax, (truth, means) in zip(axes, panels, strict=True):
            curves(ax, means, "n", "criterion", scale=100)
            title = f"{truth}: {'modal' if truth == MODAL else 'not modal'}"
            ax.set(xscale="log", ylim=(-3, 103), title=title)
        axes[0].set_ylabel("modal model chosen, %")
        axes[0].legend()

    caption = "How often each criterion chooses the modal model. Bars are two standard errors."
    return Chart(draw, caption, panels=(1, len(TRUTHS)))


QUESTION = Question(
    "How often do IL and BIC1-3 choose the modal model over the unconstrained multinomial?",
    design,
    answer,
    {"modal-selection.svg": figure},
)
