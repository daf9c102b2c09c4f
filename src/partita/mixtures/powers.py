"""Which skewed columns to put on a square-root or log scale.

Clusters themselves skew a column, so a power is judged within clusters; but the clusters depend on
the powers. Short pilot chains on a sample of rows alternate between the two, once from the data as
given and once from the powers that suit a single cluster. The best pilot decides.
"""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from partita.mixtures.chain import warmed_up
from partita.mixtures.families.base import Columns
from partita.mixtures.families.gaussian import Gaussian
from partita.mixtures.model import Block, Model, take_rows
from partita.mixtures.scaling import POWERS, fit_scaling
from partita.runtime.arrays import Floats, Ints
from partita.runtime.threads import run_jobs

_PILOT_ROWS = 2000
_PILOT_WORK = 1e8  # in the units of `Chain.cost`
_PRICE = 4.0  # the log evidence that a transformed column must gain

Choice = tuple[tuple[float, ...], ...]  # for each block, the powers of its columns


def with_scalings(
    model: Model, data: list[Columns], floors: list[Floats], rng: Generator, n_jobs: int | None
) -> Model:
    """The model with a scaling for each Gaussian block.

    `floors` has each column's least positive value, or NaN where it may not be transformed.
    """
    as_given: Choice = tuple((1.0,) * len(floor) for floor in floors)
    if all(np.isnan(floor).all() for floor in floors):
        return _scaled(model, data, floors, as_given)
    few = take_rows(data, np.sort(rng.permutation(len(data[0].values))[:_PILOT_ROWS]))

    def best_given(labels: Ints) -> Choice:
        return tuple(
            same if np.isnan(floor).all() else _best_powers(block, cells.values, floor, labels)
            for block, cells, floor, same in zip(model.blocks, few, floors, as_given, strict=True)
        )

    def alternate(job: tuple[Choice, Generator]) -> dict[Choice, float]:
        choice, scores = job[0], dict[Choice, float]()
        while choice not in scores and len(scores) < 3:
            pilot = _scaled(model, few, floors, choice)
            chain = warmed_up(pilot, few, 4, 60, job[1])
            record = chain.run(40, int(min(max(_PILOT_WORK / (40 * chain.cost), 1), 10)))
            price = _PRICE * sum(power != 1 for powers in choice for power in powers)
            scores[choice] = record.log_posterior.mean() + pilot.log_jacobian(few).sum() - price
            choice = best_given(record.labels[-1])
        return scores

    starts = dict.fromkeys([as_given, best_given(np.zeros(len(few[0].values), np.int64))])
    tried = run_jobs(alternate, zip(starts, rng.spawn(len(starts)), strict=True), n_jobs)
    best = max((pair for scores in tried for pair in scores.items()), key=lambda pair: pair[1])
    return _scaled(model, data, floors, best[0])


def _scaled(model: Model, data: list[Columns], floors: list[Floats], choice: Choice) -> Model:
    blocks = list(model.blocks)
    for b, block in enumerate(blocks):
        if isinstance(family := block.family, Gaussian):
            scaling = fit_scaling(
                data[b].values,
                np.array(choice[b]),
                floors[b],
                tame=family.prepares_data,
                common_spread=family.covariance == "spherical",
            )
            blocks[b] = replace(block, scaling=scaling)
    return replace(model, blocks=tuple(blocks))


def _best_powers(block: Block, values: Floats, floor: Floats, labels: Ints) -> tuple[float, ...]:
    """The powers under which these clusters are likeliest to be Gaussian."""
    d = values.shape[1]
    residuals, credits = [], []
    for power in POWERS:
        powers = np.where(np.isnan(floor), 1.0, power)
        scaling = fit_scaling(values, powers, floor, tame=True, common_spread=False)
        residuals.append(_within_clusters(scaling.apply(values), labels))
        credits.append(np.nansum(scaling.log_slopes(values), axis=0) - _PRICE * (power != 1))
    groups = [
        np.stack(residuals)[:, labels == k] for k in np.unique(labels)
    ]  # (power, row, column)
    sizes, credit = np.array([group.shape[1] for group in groups]), np.array(credits)
    if getattr(block.family, "covariance", None) != "full":
        squares = np.array([(group**2).sum(axis=1) for group in groups])
        chosen = (_log_evidence(squares[..., None, None], sizes) + credit).argmax(axis=0)
        return tuple(np.take(POWERS, chosen).tolist())
    flat = [np.concatenate(group, axis=1) for group in groups]
    scatter = np.array([group.T @ group for group in flat])

    def scores(options: Ints) -> Floats:
        picked = options * d + np.arange(d)
        each = scatter[:, picked[:, :, None], picked[:, None, :]]
        return _log_evidence(each, sizes) + credit.ravel()[picked].sum(axis=1)

    # Correlated columns must change together, so the climb starts from the best common power.
    options = np.repeat(np.arange(len(POWERS))[:, None], d, axis=1)
    for j in [*range(d)] * 2:
        options[:] = options[scores(options).argmax()]
        options[:, j] = np.arange(len(POWERS))
    return tuple(np.take(POWERS, options[scores(options).argmax()]).tolist())


def _within_clusters(values: Floats, labels: Ints) -> Floats:
    """Each cell less its cluster's mean, and 0 where it is missing."""
    seen, filled = ~np.isnan(values), np.nan_to_num(values)
    for k in np.unique(labels):
        rows = labels == k
        filled[rows] -= filled[rows].sum(axis=0) / np.maximum(seen[rows].sum(axis=0), 1)
    return filled * seen


def _log_evidence(scatter: Floats, sizes: Ints) -> Floats:
    """Of (cluster, ..., d, d) scatter matrices, whose covariances lean on the pooled one."""
    d = scatter.shape[-1]
    dof = d + 4.0
    scale = dof * (scatter.sum(axis=0) / sizes.sum() + 1e-12 * np.eye(d))
    posterior = np.tensordot(dof + sizes, np.linalg.slogdet(scale + scatter)[1], axes=1)
    return (len(sizes) * dof * np.linalg.slogdet(scale)[1] - posterior) / 2
