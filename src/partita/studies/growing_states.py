"""Each BIC's error where the number of levels, or of variables, grows with the number of rows."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from partita.evidence.modal import modal_evidence
from partita.report.colours import GREY
from partita.report.page import Chart, Section
from partita.runtime.arrays import Ints
from partita.studies.display import crossed, curves
from partita.studies.modal_accuracy import BICS, exact
from partita.studies.question import Question
from partita.studies.result import StudyResult
from partita.studies.study import Study, grid


class Model(NamedTuple):
    """`d` variables of `m` levels, with one error rate."""

    d: int
    m: int
    epsilon: float


# A faint mode stays in doubt however many rows there are. Among n levels, it is twice as likely
# as any other. Of two levels, it leads by one standard error of the difference in counts.
REGIMES: dict[str, Callable[[int], Model]] = {
    "3 levels": lambda n: Model(1, 3, 0.5),
    "n levels, clear mode": lambda n: Model(1, n, 0.5),
    "n levels, faint mode": lambda n: Model(1, n, (n - 1) / (n + 1)),
    "5 variables": lambda n: Model(5, 2, 0.3),
    "n variables, clear modes": lambda n: Model(n, 2, 0.3),
    "n variables, faint modes": lambda n: Model(n, 2, (1 - n**-0.5) / 2),
}


def simulate(rng: np.random.Generator, regime: str, n: int) -> Ints:
    """The counts of each variable's levels in `n` rows."""
    d, m, epsilon = REGIMES[regime](n)
    return rng.multinomial(n, [1 - epsilon, *[epsilon / (m - 1)] * (m - 1)], d)


def score(counts: Ints, rng: np.random.Generator) -> list[dict[str, Any]]:
    """Each BIC's error, and the doubt about the modes."""
    found = modal_evidence(counts=counts)
    values = exact(found)
    best = found.mode_posterior.to_numpy().reshape(counts.shape).max(axis=1)
    doubt = -np.log(best).sum()
    return [{"criterion": name, "error": values[name] - found.il, "doubt": doubt} for name in BICS]


def design(quick: bool) -> Study:
    """Two regimes in which the model stays the same size, and four in which it grows."""
    scenarios = grid(regime=REGIMES, n=[10, 30, 100, 300, 1000])
    return Study(simulate, score, scenarios, replicates=10 if quick else 200, by="criterion")


def answer(result: StudyResult) -> list[Section]:
    """Where BIC3 is furthest from IL, and every error."""
    errors = result.means("error")
    worst = {
        name: rows.loc[rows["mean"].abs().idxmax()] for name, rows in errors.groupby("criterion")
    }
    doubt = result.means("doubt").query("criterion == 'BIC3'").assign(criterion="doubt")
    return [
        Section(
            f"BIC3 is furthest from IL with {worst['BIC3']['regime']}",
            " ".join(
                f"{name}'s largest mean error is {row['mean']:+.1f} ({row['regime']}, "
                f"n = {row['n']:,})."
                for name, row in worst.items()
            ),
        ),
        Section(
            "Mean error of each BIC",
            "An error is the BIC less the exact IL, in natural logs. The doubt is minus the log of "
            "each likeliest mode's posterior probability, summed over variables. BIC3 loses about "
            "that much by counting only those modes.",
            crossed(pd.concat([errors, doubt]), ["regime", "n"], "criterion"),
        ),
    ]


def figure(result: StudyResult) -> Chart:
    """Each BIC's error against n, with a panel for each regime."""

    def draw(axes: Any) -> None:
        panels = result.means("error").groupby("regime", sort=False)
        for ax, (regime, means) in zip(axes.flat, panels, strict=True):
            curves(ax, means, "n", "criterion")
            ax.axhline(0, color=GREY, linewidth=0.6, zorder=0)
            ax.set(xscale="log", title=regime)
            if regime.startswith("n variables"):
                ax.set_yscale("symlog", linthresh=1)
                ax.autoscale(axis="y")
                ax.yaxis.set_major_formatter("{x:g}")
        for ax in axes[:, 0]:
            ax.set_ylabel("BIC less exact IL")
        axes[0, 1].legend()

    caption = (
        "Each BIC's error as levels (above) or variables (below) are added with the rows. "
        "Each panel has its own scale, and the last two are logarithmic beyond 1."
    )
    return Chart(draw, caption, size=(8, 5.6), panels=(2, 3))


QUESTION = Question(
    "How far is each BIC from IL as the number of levels or of variables grows with n?",
    design,
    answer,
    {"growing-states.svg": figure},
)
