"""The density of a table's rows, and the ridge that leads from one cluster to another.

A cluster is summed up as a normal distribution for its numbers, and a distribution over each
category's levels. Between clusters a and b runs the path q_t, proportional to p_a^(1 - t) p_b^t.
The centres of its normal parts are Ray and Lindsay's (2005) ridgeline, which holds every peak and
saddle of the pair's density. A cluster's categories scale its density by exp(-KL(q_t, p)), which
is the factor by which a normal density falls away from its centre.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from partita.runtime.arrays import Floats, Ints

_STEPS = 1 / (1 + np.exp(-np.sinh(np.linspace(-2.7, 2.7, 25))))  # t, finer near the ends


class Places(NamedTuple):
    """For each place, its numbers and its log share of each category's levels, side by side."""

    numbers: Floats
    log_shares: Floats


@dataclass(frozen=True, eq=False)
class Landscape:
    """Each array but the last has a row for each cluster."""

    sizes: Floats
    centres: Places
    roots: Floats  # of the precisions: roots[k] @ (x - centre) is standard
    starts: Ints  # each category's first level

    def ridge(self, a: int, b: int) -> Places:
        """Steps from the centre of cluster a to that of b."""
        t, (numbers, log_shares) = _STEPS[:, None], self.centres
        first, second = (root.T @ root for root in self.roots[[a, b]])
        blend = (1 - t[..., None]) * first + t[..., None] * second
        pull = t * (second @ (numbers[b] - numbers[a]))
        return Places(
            numbers[a] + np.linalg.solve(blend, pull[..., None])[..., 0],
            _normalised((1 - t) * log_shares[a] + t * log_shares[b], self.starts),
        )

    def falls(self, at: Places) -> Floats:
        """(cluster, place): how far the cluster's log density there lies below its peak."""
        standard = (at.numbers - self.centres.numbers[:, None]) @ self.roots.mT
        shares = np.exp(at.log_shares)
        divergence = (shares * at.log_shares).sum(axis=1) - self.centres.log_shares @ shares.T
        return (standard**2).sum(axis=2) / 2 + divergence

    def heights(self, at: Places) -> Floats:
        """The log density of all the clusters together, less a constant."""
        peaks = np.log(self.sizes) + np.log(self.roots.diagonal(axis1=1, axis2=2)).sum(axis=1)
        logs = peaks[:, None] - self.falls(at)
        return logs.max(axis=0) + np.log(np.exp(logs - logs.max(axis=0)).sum(axis=0))


def survey(numbers: Floats, categories: Ints, weights: Floats, partitions: Ints) -> Landscape:
    """The landscape of all the clusters of `partitions`, in order. -1 is a missing category."""
    clusters = [np.flatnonzero(labels == k) for labels in partitions for k in np.unique(labels)]
    sizes = np.array([weights[rows].sum() for rows in clusters])
    centres = np.array([weights[rows] @ numbers[rows] for rows in clusters]) / sizes[:, None]
    residuals = (numbers[rows] - centre for rows, centre in zip(clusters, centres, strict=True))
    scatter = np.array([weights[c] * r.T @ r for c, r in zip(clusters, residuals, strict=True)])
    log_shares, starts = _level_shares(categories, weights, clusters)
    return Landscape(sizes, Places(centres, log_shares), _roots(scatter, sizes), starts)


def _roots(scatter: Floats, sizes: Floats) -> Floats:
    """A cluster of few rows borrows the shape of the pooled covariance, but not its width."""
    d = scatter.shape[-1]
    pooled = scatter.sum(axis=0) / sizes.sum() + 1e-9 * np.eye(d)
    widths = ((np.linalg.inv(pooled) * scatter).sum(axis=(1, 2)) / max(d, 1) + 1) / sizes
    covariances = scatter + (d + 2) * widths[:, None, None] * pooled
    return np.linalg.inv(np.linalg.cholesky(covariances / (sizes + d + 2)[:, None, None]))


def _level_shares(
    categories: Ints, weights: Floats, clusters: Sequence[Ints]
) -> tuple[Floats, Ints]:
    """Each cluster's log share of each level, and each category's first level."""
    n_levels = categories.max(axis=0, initial=0) + 1
    starts, n_all = n_levels.cumsum() - n_levels, n_levels.sum()
    cells = np.where(categories < 0, n_all, categories + starts)
    counts = np.array(
        [
            np.bincount(cells[rows].ravel(), weights[rows].repeat(len(starts)), n_all + 1)[:-1]
            for rows in clusters
        ]
    )
    overall = np.exp(_normalised(np.log(counts.sum(axis=0, keepdims=True) + 1), starts))
    return _normalised(np.log(counts + overall), starts), starts


def _normalised(logs: Floats, starts: Ints) -> Floats:
    """Logs of shares that sum to 1 over each category's levels."""
    totals = np.logaddexp.reduceat(logs, starts, axis=1)
    return logs - np.repeat(totals, np.diff(starts, append=logs.shape[1]), axis=1)
