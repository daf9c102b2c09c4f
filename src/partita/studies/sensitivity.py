"""Whether another prior or model would change a table's clusters."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

from partita.mixtures.blocks import Families
from partita.mixtures.priors import PartitionPrior
from partita.mixtures.sampler import Run, run_chains, warn_unless_converged
from partita.partitions.distance import distance
from partita.partitions.losses import as_loss
from partita.posterior.ball import CredibleBall, credible_ball
from partita.posterior.diagnostics import Diagnostics
from partita.posterior.estimate import Estimate, estimate
from partita.posterior.expected import expected_loss
from partita.runtime import progress
from partita.runtime.arrays import Ints
from partita.runtime.errors import check_between, check_choice
from partita.runtime.seeds import Seed, generator
from partita.runtime.threads import run_jobs
from partita.studies.refits import (
    LOSSES,
    Shattered,
    brief_estimate,
    is_crowded,
    refit,
    thinned,
)
from partita.studies.sensitivity_verdict import SURVIVES, Finding, compare, count_main, verdict
from partita.studies.wrong_priors import Setting, settings_for

DEFAULT = "default"

_GIVEN_UP = {"converged": False, "outcome": "shatters"}
_COUNTS = dict.fromkeys(["n_clusters", "n_main_clusters", "n_moved", "n_survived"], "Int64")


@dataclass(frozen=True, eq=False)
class Sensitivity:
    """What `sensitivity` found. All but `table` follow the loss of `estimate`.

    Attributes
    ----------
    verdict
        The answer in plain words.
    table
        A row for each setting and loss, the default fit first: `n_clusters`, the `distance` from
        the default estimate under that loss, whether it lies `in_ball`, whether the fit has
        `converged`, and the `outcome`: stable, splits, merges, regroups or shatters.
    rows
        Each row's default `cluster` and its `certainty`. Of the settings that converged, `moves`
        counts those that put the row elsewhere, and `strays` the stable ones that do.
    clusters
        Each default cluster's `size`, and the number and the share of those settings that it
        survives, with a Jaccard overlap of at least 0.75.
    labels
        (row, setting): the estimates, with their clusters numbered to match the default's.
    overlaps
        (setting, default cluster): the best Jaccard overlap.
    estimate, diagnostics
        Those of the default fit.
    notes
        What was done to the table, which is the same under every setting.
    """

    verdict: str
    table: pd.DataFrame = field(repr=False)
    rows: pd.DataFrame = field(repr=False)
    clusters: pd.DataFrame = field(repr=False)
    labels: pd.DataFrame = field(repr=False)
    overlaps: pd.DataFrame = field(repr=False)
    estimate: Estimate = field(repr=False)
    diagnostics: Diagnostics = field(repr=False)
    notes: dict[str, Any] = field(repr=False)


class _Fit(NamedTuple):
    """All that is kept of one setting's draws."""

    labels: dict[str, Ints]  # for each loss
    mean_clusters: float
    diagnostics: Diagnostics


def sensitivity(
    table: Any,
    likelihood: Families = None,
    prior: PartitionPrior | None = None,
    n_draws: int | None = None,
    n_warmup: int | None = None,
    n_chains: int = 4,
    random_state: Seed = None,
    n_jobs: int | None = -1,
    loss: str = "vi",
    level: float = 0.95,
) -> Sensitivity:
    """Fit a table, refit it with one thing wrong at a time, and see what becomes of its clusters.

    The base measure's mean is moved, its centres and its clusters are made narrower and wider,
    the priors of categories and counts weaker and stronger, and alpha tiny and huge. Other
    covariance types and partition priors are tried too. See `sample` for the first parameters,
    which describe the default fit.

    Parameters
    ----------
    loss
        The one that the verdict follows: "vi", "binder" or "triplet". `table` has all three.
    level
        The probability that the default fit's credible balls hold.

    Examples
    --------
    >>> import numpy as np, partita
    >>> x = np.random.default_rng(0).normal(size=(60, 1)) + np.repeat([[0], [20]], 30, axis=0)
    >>> found = partita.sensitivity(x, random_state=0)
    >>> found.table.query("aspect == 'alpha' and loss == 'vi'")["outcome"].unique().tolist()
    ['stable']
    """
    check_choice("loss", loss, LOSSES)
    check_between("level", level, 0, 1, closed_high=True)
    rng = generator(random_state)
    first = run_chains(table, likelihood, prior, n_draws, n_warmup, n_chains, rng, n_jobs)
    diagnostics = first.diagnosed(n_jobs)
    warn_unless_converged(diagnostics, first.n_sweeps)
    best = estimate(first.draws, loss, random_state=random_state, n_jobs=n_jobs)
    bests = {name: best if name == loss else _under(name, best, random_state) for name in LOSSES}
    labels = {name: np.array(each) for name, each in bests.items()}
    default = _Fit(labels, first.draws.n_clusters.mean(), diagnostics)
    settings = settings_for(first)

    def fit(job: tuple[Setting, Generator]) -> _Fit | None:
        with progress.shown_on(None):
            found = _fit(*job, first, default, n_draws, n_warmup)
        advance(1)
        return found

    with progress.task("Trying other priors", len(settings)) as advance:
        fits = run_jobs(fit, zip(settings, rng.spawn(len(settings)), strict=True), n_jobs)
    unchanged = Setting(DEFAULT, "", "", first.prepared)
    tidy = _tidy([(unchanged, default), *zip(settings, fits, strict=True)], bests, level)
    findings = [
        Finding(setting, compare(best, found.labels[loss]), found.diagnostics.converged)
        if found
        else Finding(setting, None, False)
        for setting, found in zip(settings, fits, strict=True)
    ]
    return _result(tidy, findings, best, diagnostics, first)


def _under(loss: str, best: Estimate, random_state: Seed) -> Estimate:
    """The estimate from the same draws under another loss."""
    draws, n_jobs = best.draws, best.n_jobs
    if not is_crowded(draws):
        return estimate(draws, loss, random_state=random_state, n_jobs=n_jobs)
    labels = brief_estimate(draws, loss, np.array(best), generator(random_state))
    least = expected_loss(draws, labels, loss, n_jobs)
    return Estimate(labels, int(labels.max()) + 1, least, as_loss(loss), "descent", draws, n_jobs)


def _fit(
    setting: Setting,
    rng: Generator,
    first: Run,
    default: _Fit,
    n_draws: int | None,
    n_warmup: int | None,
) -> _Fit | None:
    try:
        run = refit(setting.prepared, first, rng, n_draws, n_warmup)
    except Shattered:
        return None
    draws = thinned(run.draws)
    labels = {loss: brief_estimate(draws, loss, default.labels[loss], rng) for loss in LOSSES}
    return _Fit(labels, run.draws.n_clusters.mean(), run.diagnosed(1))


def _tidy(
    fits: list[tuple[Setting, _Fit | None]], bests: dict[str, Estimate], level: float
) -> pd.DataFrame:
    balls = {loss: credible_ball(b.draws, b, loss, level, b.n_jobs) for loss, b in bests.items()}
    rows = [
        {
            "setting": setting.name,
            "aspect": setting.aspect,
            "value": np.nan if isinstance(setting.value, str) else setting.value,
            "loss": loss,
            **(_measures(fit, bests[loss], ball) if fit else _GIVEN_UP),
        }
        for setting, fit in fits
        for loss, ball in balls.items()
    ]
    return pd.DataFrame(rows).astype({**_COUNTS, "in_ball": "boolean"})


def _measures(fit: _Fit, best: Estimate, ball: CredibleBall) -> dict[str, Any]:
    labels = fit.labels[best.loss.name]
    change = compare(best, labels)
    return {
        "n_clusters": labels.max() + 1,
        "distance": round(distance(labels, np.array(best), best.loss), 12),
        "radius": ball.radius,
        "in_ball": labels in ball,
        "converged": fit.diagnostics.converged,
        "outcome": change.outcome,
        "n_main_clusters": count_main(labels),
        "n_moved": change.n_moved,
        "n_survived": (change.overlaps >= SURVIVES).sum(),
        "mean_clusters": fit.mean_clusters,
        "max_rhat": fit.diagnostics.max_rhat,
        "min_ess": fit.diagnostics.min_ess,
    }


def _result(
    tidy: pd.DataFrame,
    findings: list[Finding],
    best: Estimate,
    diagnostics: Diagnostics,
    first: Run,
) -> Sensitivity:
    changes = {f.setting.name: f.change for f in findings if f.change}
    judged = [f.setting.name for f in findings if f.converged]
    stable = [name for name in judged if changes[name].outcome == "stable"]
    default, items = np.array(best), best.draws.items
    labels = pd.DataFrame({DEFAULT: default} | {n: c.labels for n, c in changes.items()}, items)
    moved = labels.ne(default, axis=0)
    rows = {
        "cluster": default,
        "certainty": np.array(best.certainty),
        "moves": moved[judged].to_numpy().sum(axis=1, dtype=np.int64),
        "strays": moved[stable].to_numpy().sum(axis=1, dtype=np.int64),
    }
    numbers = pd.RangeIndex(best.n_clusters, name="cluster")
    overlaps = pd.DataFrame([c.overlaps for c in changes.values()], list(changes), numbers)
    survives = overlaps.loc[judged] >= SURVIVES
    clusters = {"size": best.sizes, "n_survived": survives.sum(), "survival": survives.mean()}
    return Sensitivity(
        verdict=verdict(findings, diagnostics.converged),
        table=tidy,
        rows=pd.DataFrame(rows, items),
        clusters=pd.DataFrame(clusters, numbers),
        labels=labels,
        overlaps=overlaps.rename_axis("setting"),
        estimate=best,
        diagnostics=diagnostics,
        notes=first.prepared.notes,
    )
