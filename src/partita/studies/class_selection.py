"""How often each criterion finds the true number of latent classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from partita.evidence.classes.scores import CRITERIA
from partita.evidence.selection import best_row, select_latent_classes
from partita.report.colours import colour, marker
from partita.report.page import Chart, Section
from partita.runtime.arrays import Ints
from partita.studies.display import crossed
from partita.studies.question import Question
from partita.studies.result import StudyResult
from partita.studies.study import Options, Study

_MOST_CLASSES = 4
_HALVES, _THIRDS = (1 / 2,) * 2, (1 / 3,) * 3
SCENARIOS: list[Options] = [
    {"weights": (1,), "n": 100, "d": 10, "m": 2, "epsilon": 0.35},
    {"weights": _HALVES, "n": 100, "d": 10, "m": 4, "epsilon": 0.5},
    {"weights": _THIRDS, "n": 300, "d": 6, "m": 4, "epsilon": 0.35},
    {"weights": _THIRDS, "n": 100, "d": 10, "m": 2, "epsilon": 0.15},
    {"weights": _THIRDS, "n": 200, "d": 10, "m": 2, "epsilon": 0.3},
    {"weights": _THIRDS, "n": 60, "d": 10, "m": 4, "epsilon": 0.55},
    {"weights": (0.7, 0.2, 0.1), "n": 300, "d": 8, "m": 3, "epsilon": 0.25},
    {"weights": (0.9, 0.1), "n": 300, "d": 10, "m": 2, "epsilon": 0.2},
    {"weights": (1,), "n": 300, "d": 8, "m": 4, "concentration": 1},
    {"weights": _HALVES, "n": 200, "d": 8, "m": 3, "concentration": 2},
    {"weights": _THIRDS, "n": 500, "d": 8, "m": 4, "concentration": 1},
    {"weights": (0.6, 0.3, 0.1), "n": 500, "d": 10, "m": 2, "concentration": 1},
]


def simulate(
    rng: np.random.Generator,
    weights: Sequence[float],
    n: int,
    d: int,
    m: int,
    epsilon: float = 0,
    concentration: float | None = None,
) -> Ints:
    """`n` rows of `d` variables with `m` levels, from classes with these `weights`.

    Profiles are Dirichlet(concentration) draws, or else have distinct modes and one error rate.
    """
    if concentration is not None:
        profiles = rng.dirichlet(np.full(m, concentration), (len(weights), d))
    else:
        modes = np.empty((0, d), int)
        while len(np.unique(modes, axis=0)) < len(weights):
            modes = rng.integers(m, size=(len(weights), d))
        profiles = np.where(modes[..., None] == np.arange(m), 1 - epsilon, epsilon / (m - 1))
    classes = rng.choice(len(weights), n, p=weights)
    return (rng.random((n, d, 1)) > profiles.cumsum(axis=2)[classes, :, :-1]).sum(axis=2)


def with_truth(rng: np.random.Generator, **scenario: Any) -> tuple[Ints, int]:
    """A table, and its number of classes."""
    return simulate(rng, **scenario), len(scenario["weights"])


def choose(data: tuple[Ints, int], rng: np.random.Generator) -> list[dict[str, Any]]:
    """Each criterion's choice among all dispersions, and BIC's among free models, as in poLCA."""
    table, truth = data
    sizes = range(1, _MOST_CLASSES + 1)
    models = select_latent_classes(table, sizes, random_state=rng, n_jobs=1).table
    rows = {criterion: best_row(models, criterion) for criterion in CRITERIA}
    rows["bic on free"] = best_row(models[models["dispersion"] == "free"], "bic")
    return [
        {"criterion": name, "n_classes": k, "right": k == truth, "too_many": k > truth}
        for name, k in zip(rows, models["n_classes"][list(rows.values())], strict=True)
    ]


def design(quick: bool) -> Study:
    """Eight scenarios in which the classes share an error rate, and four with free profiles."""
    scenarios = {_name(**scenario): scenario for scenario in SCENARIOS}
    return Study(with_truth, choose, scenarios, replicates=3 if quick else 60, by="criterion")


def answer(result: StudyResult) -> list[Section]:
    """The criterion that is right most often, and each one's record."""
    right = result.means("right")
    overall, too_many = _overall(right, "all"), _overall(result.means("too_many"), "all: too many")
    ranked = overall.sort_values("mean", ascending=False, kind="stable")
    return [
        Section(
            f"The criterion {ranked['criterion'].iloc[0]} finds the number of classes most often",
            "Over all scenarios, the choice is right for "
            + ", ".join(f"{row.criterion} in {row.mean:.0%}" for row in ranked.itertuples())
            + " of tables.",
        ),
        Section(
            "Per cent of tables in which the number of classes is found",
            "A scenario is its classes' weights, its rows x variables x levels, and its error rate "
            "e or the Dirichlet distribution of its free profiles. The choice is among 1 to "
            f"{_MOST_CLASSES} classes and five dispersions.",
            crossed(pd.concat([right, overall, too_many]), "scenario", "criterion", 0, scale=100),
        ),
    ]


def figure(result: StudyResult) -> Chart:
    """A row of dots for each scenario."""

    def draw(ax: Any) -> None:
        names = list(result.study.scenarios)
        criteria = result.means("right").groupby("criterion", sort=False)
        for k, (criterion, means) in enumerate(criteria):
            places = np.arange(len(names)) + 0.13 * (k - (len(criteria) - 1) / 2)
            shares, errors = 100 * means["mean"], 200 * means["standard_error"]
            style = {"color": colour(k), "markersize": 3.5, "linewidth": 0.8, "label": criterion}
            ax.errorbar(shares, places, xerr=errors, fmt=marker(k), **style)
        for row in range(0, len(names), 2):
            ax.axhspan(row - 0.5, row + 0.5, color="0.95", zorder=0)
        ax.set_yticks(range(len(names)), names)
        ax.set(xlim=(-3, 103), ylim=(len(names) - 0.5, -1.7), xlabel="right number of classes, %")
        ax.legend(ncols=3, loc="upper center")

    caption = "How often each criterion finds the number of classes. Bars are two standard errors."
    return Chart(draw, caption, size=(8, 6))


def _name(
    weights: Sequence[float], n: int, d: int, m: int, epsilon: float = 0, concentration: float = 0
) -> str:
    classes = ":".join(f"{weight:g}" for weight in weights)
    if len(set(weights)) == 1:
        classes = f"{len(weights)} equal" if len(weights) > 1 else "1 class"
    return f"{classes}, {n}x{d}x{m}, {f'Dir({concentration})' if concentration else f'e={epsilon}'}"


def _overall(means: pd.DataFrame, name: str) -> pd.DataFrame:
    """Each criterion's mean over the scenarios, which are independent."""
    overall = means.groupby("criterion", sort=False, as_index=False).agg(
        mean=("mean", "mean"),
        standard_error=("standard_error", lambda errors: np.linalg.norm(errors) / len(errors)),
    )
    return overall.assign(scenario=name)


QUESTION = Question(
    "How often does each criterion find the number of latent classes?",
    design,
    answer,
    {"class-selection.svg": figure},
)
