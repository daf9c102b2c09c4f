"""From draws to a reported clustering: what `cluster` and `summarize` share."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from cyclopts import Parameter

from partita.cli.options import Common
from partita.cli.wording import describe
from partita.io.writers import write_clusters
from partita.partitions.losses import VI, Binder, Loss, Triplet, as_loss
from partita.posterior.ball import CredibleBall, credible_ball
from partita.posterior.core import credible_core
from partita.posterior.diagnostics import Diagnostics
from partita.posterior.draws import Draws
from partita.posterior.estimate import (
    DOUBTFUL_BELOW,
    METHODS,
    Estimate,
    estimate,
    is_doubtful,
    outlying,
)
from partita.posterior.representatives import representatives
from partita.runtime.arrays import Bools
from partita.runtime.errors import InputError, check_between, check_choice, check_count
from partita.runtime.kernels import compile_meanwhile
from partita.runtime.threads import n_threads


@dataclass(frozen=True)
class Findings:
    """A clustering as entries of summary.json, and as columns of clusters.csv."""

    summary: dict[str, Any]
    columns: dict[str, np.ndarray]
    best: Estimate
    ball: CredibleBall

    def text(self, noun: str, remedy: str) -> str:
        """The summary in words. `noun` is what an item is; `remedy` mends poor convergence."""
        return describe(self.summary, noun, remedy)

    def write(self, path: Path, rows: pd.DataFrame, clustered: Bools | None = None) -> None:
        """Write clusters.csv. `clustered` marks the `rows` that are items, where not all are."""
        places = np.arange(len(rows)) if clustered is None else np.flatnonzero(clustered)
        columns = pd.DataFrame(self.columns, index=places).reindex(range(len(rows)))
        write_clusters(path, rows, **columns)


@Parameter(name="*", group="Choosing the clusters")
@dataclass(frozen=True, kw_only=True)
class Clustering:
    """The options that turn draws into one clustering."""

    loss: str = "vi"
    "What a wrong clustering costs: vi, binder, triplet, ari, nvi, id or nid."
    split_cost: float = 1.0
    "Between 0 and 2, for vi, binder and triplet. Above 1 it gives fewer clusters."
    method: str = "search"
    "search; or, for comparison, mode, draws, hierarchical, greedy or exact."
    max_clusters: int | None = None
    "The most clusters allowed. By default there is no limit."
    level: float = 0.95
    "The probability that the credible ball and the core hold."
    core: bool = False
    "Also find the largest set of items whose grouping the draws agree on."
    representatives: int | None = None
    "Also find this many weighted clusterings, for a posterior with rival answers."

    def __post_init__(self) -> None:
        self._loss()
        check_choice("--method", self.method, METHODS)
        check_between("--level", self.level, 0, 1, closed_high=True)
        counts = {"--max-clusters": self.max_clusters, "--representatives": self.representatives}
        for name, count in counts.items():
            if count is not None:
                check_count(name, count)

    def estimate(self, draws: Draws, common: Common) -> Estimate:
        """The clustering of least expected loss."""
        return estimate(
            draws, self._loss(), self.method, self.max_clusters, common.seed, common.jobs
        )

    def findings(
        self, best: Estimate, diagnostics: Diagnostics, common: Common, groups: Sequence[int] = ()
    ) -> Findings:
        """All that is reported about `best`, its draws and, for a table, its clusters' `groups`."""
        draws, seed, jobs = best.draws, common.seed, common.jobs
        columns = {"cluster": np.array(best), "certainty": np.array(best.certainty)}
        ball = credible_ball(draws, best.labels, best.loss, self.level, jobs)
        summary = {
            **_about_clusters(best),
            "credible_ball": _about_ball(ball),
            **_about_draws(draws, diagnostics),
        }
        if groups:
            columns["group"] = np.take(groups, columns["cluster"])
            summary |= {"n_groups": max(groups) + 1, "group_sizes": np.bincount(columns["group"])}
            summary["cluster_groups"] = groups
        if self.core:
            core = credible_core(draws, self.level, seed, jobs)
            columns["core"] = np.array(core.labels)
            summary["credible_core"] = _fields(core, "level n_items n_clusters probability")
        if self.representatives is not None:
            found = representatives(draws, self.representatives, best.loss, seed, jobs)
            for number, labels in enumerate(np.array(found.labels)):
                columns[f"representative_{number}"] = labels
            summary["representatives"] = _fields(found, "weights n_clusters expected_loss")
        return Findings(summary, columns, best, ball)

    def _loss(self) -> Loss:
        loss = as_loss(self.loss)
        if isinstance(loss, VI | Binder | Triplet):
            return type(loss)(check_between("--split-cost", self.split_cost, 0, 2))
        if self.split_cost != 1:
            raise InputError(f"--split-cost goes with vi, binder or triplet, not with {self.loss}.")
        return loss


CLUSTERING = Clustering()


def prepare_search(common: Common) -> None:
    """On a first run, let a second core compile the search while this one compiles the sampler."""
    if n_threads(common.jobs) > 1:
        code = "import gc, partita; gc.disable(); partita.estimate([[0, 0, 1], [0, 1, 1]])"
        compile_meanwhile("partita.posterior.search", code)


def _about_clusters(best: Estimate) -> dict[str, Any]:
    labels, certainty, sizes = np.array(best), np.array(best.certainty), best.sizes
    lone = outlying(sizes)
    doubtful = is_doubtful(certainty)
    return {
        "n_items": len(labels),
        "n_clusters": best.n_clusters,
        "n_main_clusters": int((~lone).sum()),
        "n_outliers": int(sizes[lone].sum()),
        "cluster_sizes": sizes,
        "cluster_stability": best.stability,
        "cluster_certainty": np.bincount(labels, certainty) / sizes,
        "cluster_n_doubtful": np.bincount(labels[doubtful], minlength=len(sizes)),
        "mean_certainty": certainty.mean(),
        "n_doubtful": int(doubtful.sum()),
        "doubtful_below": DOUBTFUL_BELOW,
        "loss": best.loss.name,
        "expected_loss": best.expected_loss,
    }


def _about_ball(ball: CredibleBall) -> dict[str, Any]:
    bounds = {
        name: _fields(bound, "n_clusters distance") | {"cluster_sizes": np.bincount(bound.labels)}
        for name, bound in _fields(ball, "coarsest finest farthest").items()
    }
    return _fields(ball, "level radius probability") | bounds


def _about_draws(draws: Draws, diagnostics: Diagnostics) -> dict[str, Any]:
    return {
        "n_clusters_posterior": draws.n_clusters_posterior.to_dict(),
        **_fields(draws, "n_draws n_chains"),
        "converged": diagnostics.converged,
        "diagnostics": _fields(diagnostics, "max_rhat min_ess rhat ess"),
    }


def _fields(result: object, names: str) -> dict[str, Any]:
    return {name: getattr(result, name) for name in names.split()}
