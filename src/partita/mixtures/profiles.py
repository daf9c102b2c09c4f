"""What each cluster is like, in the table's own units."""

import numpy as np
import pandas as pd

from partita.posterior.draws import Draws
from partita.posterior.estimate import Estimate
from partita.posterior.matching import match
from partita.runtime.arrays import Floats, Ints
from partita.runtime.threads import run_jobs
from partita.tables.table import Table

_Z = 1.959964  # for 95% intervals
_CELLS = 1e8  # the work spent on the draws


def profile_of(table: Table, rows: Ints, best: Estimate) -> pd.DataFrame:
    """A row for each cluster's size, each mean and each level's share, with a 95% interval.

    `rows` are the rows of `table` that were clustered. The estimate is that of the cluster's own
    rows. An interval adds the sampling error to the spread over the clusters matched to this one
    in the draws; that of a size is the spread alone.
    """
    labels, n_clusters = np.array(best), best.n_clusters
    numbers = np.hstack([table.measurements[rows], table.counts[rows]]).T.copy()
    codes = table.categories[rows].T + 1
    n_levels = [len(levels) for levels in table.levels]

    def summarise(groups: Ints, values: Floats = numbers) -> tuple[Floats, Floats]:
        """The totals and the numbers of cells, as (quantity, cluster). Group 0 is no cluster."""
        width = n_clusters + 1
        sizes = np.bincount(groups, minlength=width)
        totals: list[np.ndarray] = [sizes]
        counts: list[np.ndarray] = [np.ones(width)]
        for column in values:
            gaps = np.isnan(column)
            totals.append(np.bincount(groups, np.where(gaps, 0, column), width))
            counts.append(sizes - np.bincount(groups[gaps], minlength=width))
        for column, m in zip(codes, n_levels, strict=True):
            cells = np.bincount(column * width + groups, minlength=(m + 1) * width)
            totals += list(cells.reshape(-1, width)[1:])
            counts += [sizes - cells[:width]] * m
        return np.array(totals)[:, 1:], np.array(counts)[:, 1:]

    n_draws = int(np.clip(_CELLS / (len(rows) * (len(numbers) + len(codes))), 20, 200))
    few = Draws(best.draws.labels[:: max(1, best.draws.n_draws // n_draws)], n_jobs=best.n_jobs)
    matches, first, _ = match(few, labels, best.n_jobs)
    each = run_jobs(
        lambda t: summarise((matches[first[t] : first[t + 1]] + 1).astype(np.int64)[few.labels[t]]),
        range(few.n_draws),
        best.n_jobs,
    )
    means = slice(1, 1 + len(numbers))
    shares = slice(means.stop, None)
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        totals, counts = summarise(labels + 1)
        estimate = totals / counts
        drawn = np.array([total / count for total, count in each])
        spread = np.nansum((drawn - estimate) ** 2, axis=0) / np.isfinite(drawn).sum(axis=0)
        squares = summarise(labels + 1, (numbers - estimate[means][:, labels]) ** 2)[0]
        centre, n = estimate.copy(), counts + _Z**2
        spread[means] += squares[means] / (counts[means] * (counts[means] - 1))
        centre[shares] = (totals[shares] + _Z**2 / 2) / n[shares]  # Agresti and Coull (1998)
        spread[shares] += centre[shares] * (1 - centre[shares]) / n[shares]
    ends = centre + _Z * np.sqrt(spread) * np.array([-1, 1])[:, None, None]
    ends[:, shares] = ends[:, shares].clip(0, 1)
    ends[:, 0] = np.quantile(drawn[:, 0], [0.025, 0.975], axis=0)
    quantities = [
        ("size", "", ""),
        *(("mean", name, "") for name in (*table.measurement_names, *table.count_names)),
        *(
            ("share", name, str(level))
            for name, levels in zip(table.category_names, table.levels, strict=True)
            for level in levels
        ),
    ]
    profile = pd.DataFrame(
        [(k, *quantity) for k in range(n_clusters) for quantity in quantities],
        columns=["cluster", "statistic", "column", "level"],
    )
    return profile.assign(
        estimate=estimate.T.ravel(), low=ends[0].T.ravel(), high=ends[1].T.ravel()
    )
