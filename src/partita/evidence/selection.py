"""Choose the number of latent classes, and the model."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

import numpy as np
import pandas as pd

from partita.evidence.classes.problem import MAX_CLASSES, Problem, as_problem
from partita.evidence.classes.scores import CRITERIA, scores
from partita.evidence.classes.search import Fit, search
from partita.evidence.classes.structure import (
    DISPERSIONS,
    Structure,
    is_identified,
    is_nested,
    structure,
)
from partita.evidence.latent_classes import MAX_ITER, LatentClassModel
from partita.runtime.errors import InputError, check_choice
from partita.runtime.progress import task
from partita.runtime.seeds import Seed, generator
from partita.runtime.threads import n_threads


@dataclass(frozen=True, eq=False)
class Selection:
    """`table` has a row for each model, and `best` is the fitted one that `criterion` prefers."""

    table: pd.DataFrame
    best: LatentClassModel
    criterion: str

    def __repr__(self) -> str:
        shown = ["n_classes", "dispersion", "equal_weights", "log_likelihood", self.criterion]
        leaders = self.table.sort_values(
            ["identified", self.criterion], ascending=False, kind="stable"
        )
        return (
            f"Selection({self.best.n_classes} classes, dispersion={self.best.dispersion!r}, by "
            f"{self.criterion} among {len(self.table)} models; larger is better)\n"
            + leaders[shown].head(5).round(2).to_string(index=False)
        )


def select_latent_classes(
    table: Any,
    n_classes: int | Iterable[int] = range(1, 7),
    dispersion: str | Iterable[str] = "all",
    equal_weights: bool | str = False,
    criterion: str = "il",
    sample_weight: Any = None,
    random_state: Seed = None,
    *,
    n_init: int = 30,
    n_bins: int = 2,
    n_jobs: int | None = -1,
) -> Selection:
    """Fit each `LatentClassModel` asked for, and score them all. `equal_weights` may be "both".

    Criteria are on the scale of the log likelihood L, so larger is better; multiply by -2 for
    the deviance scale. With p continuous parameters, n the sum of the row weights, and H the
    entropy of the rows' class probabilities:

    - `aic` is L - p, and `bic` is L - p log(n) / 2;
    - `bic_modes` also takes off log m for each mode among m levels, and `icl` is `bic_modes` - H;
    - `il` estimates the log integrated likelihood as Cheeseman and Stutz (1996) do: the exact
      evidence of the expected counts, with modes summed out, plus H. It counts one of the K!
      labellings of K classes, which amounts to a Poisson(1) prior on K.

    Each model also starts from those nested in it, so it never fits worse than they do. One that
    is not identified is listed, but is the best only if none is.

    >>> rng = np.random.default_rng(0)
    >>> answers = np.repeat([[0], [1]], 50, axis=0) ^ (rng.random((100, 6)) < 0.1)
    >>> best = select_latent_classes(answers, random_state=0).best
    >>> best.n_classes, best.dispersion
    (2, 'shared')
    """
    check_choice("criterion", criterion, CRITERIA)
    dispersions, weightings = _dispersions(dispersion), _weightings(equal_weights)
    rng, threads = generator(random_state), n_threads(n_jobs)
    problem = as_problem(table, sample_weight, n_bins)
    sizes = sorted({problem.check_size(k, n_init) for k in _listed("n_classes", n_classes)})
    _check_scale_of_weights(sample_weight)

    n_levels = problem.coding.n_levels
    options = list(product(sizes, dispersions, weightings))
    models = [structure(*option, n_levels) for option in options]
    fits = _fit_all(problem, models, n_init, rng, threads)
    rows = {
        model: scores(problem.data, fit)
        | {
            "identified": is_identified(model, n_levels),
            "converged": fit.converged,
            "n_reached_best": fit.n_reached,
        }
        for model, fit in fits.items()
    }
    keys = pd.DataFrame(options, columns=["n_classes", "dispersion", "equal_weights"])
    scored = keys.join(pd.DataFrame([rows[model] for model in models]))
    chosen = best_row(scored, criterion)
    best = LatentClassModel(*options[chosen], n_init, random_state, n_bins=n_bins, n_jobs=n_jobs)
    return Selection(scored, best._adopt(problem, fits[models[chosen]]), criterion)


def best_row(table: pd.DataFrame, criterion: str) -> int:
    """The row that `criterion` prefers: an identified one if any, and the first if tied."""
    eligible = table[table["identified"]] if table["identified"].any() else table
    return int(eligible[criterion].idxmax())


def _fit_all(
    problem: Problem, models: list[Structure], n_init: int, rng: np.random.Generator, n_jobs: int
) -> dict[Structure, Fit]:
    """Fit each distinct model once, starting also from the best fits of those nested in it."""
    fits: dict[Structure, Fit] = {}
    distinct = sorted(
        set(models),
        key=lambda m: (m.n_classes, m.free, m.by_class, m.by_variable, not m.equal_weights),
    )
    with task("Fitting latent classes", sum(model.n_classes for model in distinct)) as advance:
        for model in distinct:
            nested = [fit for inner, fit in fits.items() if is_nested(inner, model)]
            nested.sort(key=lambda fit: fit.log_likelihood)
            best_by_size = {fit.model.n_classes: fit for fit in nested}
            parents = sorted(best_by_size.values(), key=lambda fit: fit.log_likelihood)[-2:]
            fits[model] = search(problem.data, model, n_init, MAX_ITER, rng, n_jobs, parents)
            advance(model.n_classes)
    return fits


def _listed(name: str, value: Any) -> list[Any]:
    several = isinstance(value, Iterable) and not isinstance(value, str)
    values = list(islice(value, MAX_CLASSES + 1)) if several else [value]
    if not values:
        raise InputError(f"{name} is empty. Give at least one value.")
    return values


def _dispersions(dispersion: Any) -> list[str]:
    names = {
        check_choice("dispersion", name, ("all", *DISPERSIONS))
        for name in _listed("dispersion", dispersion)
    }
    return [name for name in DISPERSIONS if {name, "all"} & names]


def _weightings(equal_weights: Any) -> list[bool]:
    values = _listed("equal_weights", equal_weights)
    if values == ["both"]:
        return [True, False]
    if not all(isinstance(value, bool | np.bool_) for value in values):
        raise InputError(f'equal_weights must be True, False or "both", not {equal_weights!r}.')
    return sorted(set(map(bool, values)), reverse=True)


def _check_scale_of_weights(sample_weight: Any) -> None:
    weights = np.asarray(1 if sample_weight is None else sample_weight, float)
    if (weights % 1).any() and not 0.5 <= (mean := weights[weights > 0].mean()) <= 2:
        warnings.warn(
            f"Weights count as repeated rows, so the criteria take n to be {weights.sum():.6g}. "
            f"If they are survey weights, divide them by their mean, {mean:.6g}.",
            stacklevel=3,
        )
