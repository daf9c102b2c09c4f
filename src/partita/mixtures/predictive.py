"""The posterior predictive distribution of a new row, and of its cluster."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from partita.mixtures.families.base import BATCH, Likelihood
from partita.mixtures.model import Model, take_rows
from partita.mixtures.sampler import Run
from partita.mixtures.state import clear
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import kernel
from partita.runtime.threads import blocks, run_jobs
from partita.tables.schema import Schema
from partita.tables.table import encode


@dataclass(frozen=True, eq=False)
class Predictive:
    """A mixture over some draws of each one's clusters, and of the new cluster that a row may open.

    Each of those is a component. `shares` has the share of a component's items that lie in each
    cluster of the estimate, which is 0 for a new cluster.
    """

    schema: Schema
    model: Model
    hyper: Floats  # (draw, hyperparameter)
    draw: Ints  # of each component
    weights: Floats
    stats: Floats
    shares: Floats

    def evaluate(self, table: Any, n_jobs: int | None) -> tuple[Floats, Floats]:
        """Each row's log density, and its probability of each cluster given that it is in one."""
        encoded = encode(self.schema, table)
        data = [block.read(encoded) for block in self.model.blocks]
        known = self.shares.any(axis=1)

        def work(rows: slice) -> tuple[Floats, Floats]:
            part = take_rows(data, rows)
            likelihood, widths, hyper = self.model.bind(part)
            items = np.arange(rows.stop - rows.start, dtype=np.uint32)
            logs = np.empty((len(self.draw), len(items)))
            _fill_log_densities(
                likelihood,
                hyper,
                self.hyper,
                self.draw,
                self.stats,
                np.zeros(widths.params),
                items,
                logs,
            )
            logs += np.log(self.weights)[:, None]
            peak = logs[known].max(axis=0)
            odds = np.exp(logs[known] - peak).T @ self.shares[known]
            total = odds.sum(axis=1)
            density = np.logaddexp.reduce([peak + np.log(total), *logs[~known]])
            return density + self.model.log_jacobian(part), odds / total[:, None]

        parts = run_jobs(work, blocks(encoded.n_rows, 2**21 // len(self.draw)), n_jobs)
        densities, probabilities = zip(*parts, strict=True)
        return np.concatenate(densities), np.concatenate(probabilities)


def predictive_of(run: Run, labels: Ints) -> Predictive:
    """From the run's snapshots, for the estimate `labels`."""
    prepared, prior = run.prepared, run.prepared.model.prior
    n_items, n_clusters = len(prepared.data[0].values), labels.max() + 1
    of_item = np.empty(n_items, np.int64)
    of_item[prepared.items] = labels
    log_v = prior.log_v(n_items + 1, max(len(one.stats) for one in run.snapshots) + 1)
    draw, weights, stats, shares = [], [], [], []
    for t, snapshot in enumerate(run.snapshots):
        cells = snapshot.labels.astype(np.int64) * n_clusters + of_item
        counts = np.bincount(cells, minlength=len(snapshot.stats) * n_clusters).reshape(
            -1, n_clusters
        )
        live = np.flatnonzero(counts.any(axis=1))
        sizes, k = counts[live].sum(axis=1), len(live)
        pulls = np.append(sizes - prior.size_discount, np.exp(log_v[k] - log_v[k - 1]))
        draw += [t] * (k + 1)
        weights += list(pulls / pulls.sum() / len(run.snapshots))
        stats += [*snapshot.stats[live], np.zeros(snapshot.stats.shape[1])]
        shares += [*(counts[live] / sizes[:, None]), np.zeros(n_clusters)]
    hyper = [snapshot.hyper for snapshot in run.snapshots]
    arrays = map(np.array, (hyper, draw, weights, stats, shares))
    return Predictive(prepared.table.schema, prepared.model, *arrays)


@kernel
def _fill_log_densities(
    likelihood: Likelihood,
    hyper: Floats,
    hypers: Floats,
    draw: Ints,
    stats: Floats,
    params: Floats,
    items: Ints,
    out: Floats,
) -> None:
    for c in range(len(draw)):
        for j in range(len(hyper)):
            hyper[j] = hypers[draw[c], j]
        likelihood.set_predictive(stats[c], params)
        clear(out[c])
        for begin in range(0, len(items), BATCH):
            likelihood.load_batch(items[begin : begin + BATCH])
            likelihood.add_log_density(params, items[begin : begin + BATCH], out[c, begin:])
