"""Latent class models as a scikit-learn estimator."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from partita.evidence.classes.bootstrap import resampled_states
from partita.evidence.classes.patterns import merge_rows
from partita.evidence.classes.problem import Problem, as_problem
from partita.evidence.classes.scores import scores
from partita.evidence.classes.search import Fit, expected, search
from partita.evidence.classes.structure import DISPERSIONS, is_identified, n_continuous, structure
from partita.runtime.arrays import Floats, Ints
from partita.runtime.errors import (
    ConvergenceWarning,
    InputError,
    check_between,
    check_choice,
    check_count,
)
from partita.runtime.seeds import Seed, generator
from partita.runtime.threads import n_threads
from partita.tables.estimators import TableClusterer
from partita.tables.items import Coding

MAX_ITER = 10_000


@dataclass(frozen=True, eq=False)
class Intervals:
    """`estimate`, `standard_error`, `low` and `high`, of each weight and probability."""

    weights: pd.DataFrame
    profiles: pd.DataFrame

    def __repr__(self) -> str:
        return f"Weights\n{self.weights.round(3)}\n\nProfiles\n{self.profiles.round(3)}"


class LatentClassModel(TableClusterer):
    """A mixture of independent categorical variables, fitted by maximum likelihood.

    With `dispersion="free"` each class has its own probability for every level (Goodman, 1974).
    Otherwise a class gives the mode of a variable with m levels the probability 1 - e, and each
    other level e / (m - 1). The error rate e is then "shared" by all, or varies by "variable",
    by "class", or by both ("class_variable"), as in Celeux and Govaert (1991). It is at most
    (m - 1) / m, for the smallest m that shares it.

    Categories may be text or numbers. Missing cells are left out of the likelihood, and
    measurements are cut into `n_bins`. Each of `n_init` random starts takes up to `max_iter` EM
    steps; `n_jobs` does not change the result.

    After `fit`: `labels_` (from 0, largest class first), `weights_`, `profiles_` (the probability
    of each level in each class), `log_likelihood_`, `n_parameters_` (the continuous ones),
    `n_reached_best_` (of the random starts), `n_iter_` (over all starts), `converged_`,
    `identified_` and `coding_` (the variables' `levels` and `cuts`, and the columns `left_out`).

    >>> answers = [["yes", "yes", "yes"]] * 6 + [["no", "no", "no"]] * 4
    >>> model = LatentClassModel(n_classes=2, random_state=0).fit(answers)
    >>> model.weights_.round(2), model.predict([["no", None, "no"]])
    (array([0.6, 0.4]), array([1]))
    """

    def __init__(
        self,
        n_classes: int = 3,
        dispersion: str = "free",
        equal_weights: bool = False,
        n_init: int = 50,
        random_state: Seed = None,
        *,
        max_iter: int = MAX_ITER,
        n_bins: int = 2,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_classes = n_classes
        self.dispersion = dispersion
        self.equal_weights = equal_weights
        self.n_init = n_init
        self.random_state = random_state
        self.max_iter = max_iter
        self.n_bins = n_bins
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit to the rows of `X`. A row with the weight w counts as w rows."""
        dispersion = check_choice("dispersion", self.dispersion, DISPERSIONS)
        if not isinstance(self.equal_weights, bool | np.bool_):
            raise InputError(f"equal_weights must be True or False, not {self.equal_weights!r}.")
        max_iter = check_count("max_iter", self.max_iter)
        n_jobs, rng = n_threads(self.n_jobs), generator(self.random_state)
        self._check_shape(X, fitted=False)
        problem = as_problem(X, sample_weight, self.n_bins)
        n_classes = problem.check_size(self.n_classes, self.n_init)
        model = structure(n_classes, dispersion, self.equal_weights, problem.coding.n_levels)
        return self._adopt(problem, search(problem.data, model, self.n_init, max_iter, rng, n_jobs))

    def predict(self, X: Any) -> Ints:
        """The most probable class of each row. An unseen level counts as missing."""
        return self.predict_proba(X).argmax(axis=1)

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class for each row."""
        return self._evaluate(X)[0]

    def score_samples(self, X: Any) -> Floats:
        """The log probability of each row."""
        return self._evaluate(X)[1]

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The mean log probability of the rows."""
        return float(np.average(self.score_samples(X), weights=sample_weight))

    def criteria(self) -> pd.Series:
        """The scores that `select_latent_classes` lists, for this fit."""
        check_is_fitted(self)
        return pd.Series(scores(self._data, self._fit))

    def bootstrap(
        self, n_resamples: int = 200, level: float = 0.95, random_state: Seed = None
    ) -> Intervals:
        """Standard errors and percentile intervals of the weights and profiles.

        Rows are resampled in proportion to their weights. Each refit starts from this one, and its
        classes are matched to these by their overlap.
        """
        check_is_fitted(self)
        n_resamples = check_count("The number of resamples", n_resamples, minimum=2)
        tail = (1 - check_between("level", level, 0, 1)) / 2
        rng = generator(self.random_state if random_state is None else random_state)
        states = resampled_states(
            self._data, self._fit, n_resamples, self.max_iter, rng, self.n_jobs
        )
        columns = {
            "estimate": self._fit.state[:, : len(self.weights_)],
            "standard_error": states.std(axis=0, ddof=1),
            "low": np.quantile(states, tail, axis=0),
            "high": np.quantile(states, 1 - tail, axis=0),
        }
        classes = self.profiles_.columns
        cells = [(k, *pair) for k in classes for pair in self.profiles_.index]
        return Intervals(
            pd.DataFrame({name: values[-1] for name, values in columns.items()}, classes),
            pd.DataFrame(
                {name: values[:-1].T.ravel() for name, values in columns.items()},
                pd.MultiIndex.from_tuples(cells, names=["class", "variable", "level"]),
            ),
        )

    @property
    def profiles_(self) -> pd.DataFrame:
        """A row for each variable and level, and a column for each class."""
        pairs = [(name, level) for name, levels in self.coding_.levels.items() for level in levels]
        return pd.DataFrame(
            self._fit.state[:-1, : len(self.weights_)],
            pd.MultiIndex.from_tuples(pairs, names=["variable", "level"]),
        ).rename_axis(columns="class")

    @property
    def identified_(self) -> bool:
        """False where other parameters always fit as well, so that the profiles are arbitrary."""
        return is_identified(self._fit.model, self.coding_.n_levels)

    def _adopt(self, problem: Problem, fit: Fit) -> Self:
        """Take `fit` as this model's own, with its classes in order of size."""
        n_classes, data = fit.model.n_classes, problem.data
        labels = expected(data, fit.state)[1].argmax(axis=1)
        sizes = np.bincount(labels, data.weights, n_classes)
        order = np.lexsort((-fit.state[-1, :n_classes], -sizes))
        state = fit.state.copy()
        state[:, :n_classes] = state[:, order]
        self._fit, self._data = replace(fit, state=state), data
        self.coding_: Coding = problem.coding
        self.labels_ = expected(data, state)[1].argmax(axis=1)[problem.pattern_of_row]
        self.weights_ = state[-1, :n_classes].copy()
        self.log_likelihood_ = fit.log_likelihood
        self.n_parameters_ = n_continuous(fit.model, problem.coding.n_levels)
        self.n_reached_best_, self.n_iter_, self.converged_ = (
            fit.n_reached,
            fit.n_steps,
            fit.converged,
        )
        self._note_columns(problem.coding.schema)
        if not fit.converged:
            message = f"EM had not converged after {self.max_iter} steps. Raise max_iter."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return self

    def _evaluate(self, X: Any) -> tuple[Floats, Floats]:
        self._check_shape(X, fitted=True)
        codes = self.coding_.apply(X).codes
        data, pattern_of_row = merge_rows(codes, self.coding_.n_levels, np.ones(codes.shape[1]))
        _, memberships, log_probabilities = expected(data, self._fit.state)
        return memberships[pattern_of_row], log_probabilities[pattern_of_row]
