"""The exact posterior over partitions of a few rows, computed slowly and apart from the package."""

import functools
import itertools
import math

import numpy as np
from scipy import integrate, special, stats


def partitions(n):
    """Every partition, with labels in order of first appearance."""
    found = [(0,)]
    for _ in range(n - 1):
        found = [(*labels, k) for labels in found for k in range(max(labels) + 2)]
    return found


def first_appearance(labels):
    seen = {}
    return tuple(seen.setdefault(label, len(seen)) for label in labels)


def posterior(n, log_marginal, log_prior):
    """`log_marginal` takes a list of rows, and `log_prior` a list of cluster sizes."""
    return special.softmax(_log_joints(n, log_marginal, log_prior))


def log_evidence(n, log_marginal, log_prior):
    return special.logsumexp(_log_joints(n, log_marginal, log_prior))


def _log_joints(n, log_marginal, log_prior):
    marginal = functools.cache(lambda rows: log_marginal(list(rows)))
    prior = functools.cache(log_prior)
    logs = []
    for labels in partitions(n):
        groups = [tuple(np.flatnonzero(np.equal(labels, k))) for k in range(max(labels) + 1)]
        logs.append(sum(map(marginal, groups)) + prior(tuple(sorted(map(len, groups)))))
    return logs


def pitman_yor(alpha, discount):
    """By seating the items one at a time."""

    def log_prior(sizes):
        pulls = [alpha + k * discount for k in range(1, len(sizes))]
        pulls += [m - discount for size in sizes for m in range(1, size)]
        return np.log(pulls).sum() - np.log(alpha + np.arange(1, sum(sizes))).sum()

    return log_prior


def learned_alpha(discount):
    def log_prior(sizes):
        def integrand(alpha):
            return math.exp(pitman_yor(alpha, discount)(sizes) - alpha)

        return math.log(integrate.quad(integrand, 0, np.inf)[0])

    return log_prior


def finite_mixture(mean_components, concentration):
    """By counting the ways to name the clusters, under each number of components."""

    def log_prior(sizes):
        total = 0.0
        for k in range(len(sizes), 300):
            ways = math.perm(k, len(sizes)) * special.poch(concentration, np.array(sizes)).prod()
            chance = ways / special.poch(k * concentration, sum(sizes))
            total += stats.geom.pmf(k, 1 / mean_components) * chance
        return math.log(total)

    return log_prior


def gaussian(x, mean, kappa, scale, dof):
    """As a product of Student t predictive densities."""
    centre, total, d = np.array(mean, float), 0.0, x.shape[1]
    scale = np.array(scale, float)
    for row in x:
        shape = scale * (kappa + 1) / (kappa * (dof - d + 1))
        total += stats.multivariate_t.logpdf(row, centre, shape, df=dof - d + 1)
        scale = scale + np.outer(row - centre, row - centre) * kappa / (kappa + 1)
        centre, kappa, dof = (kappa * centre + row) / (kappa + 1), kappa + 1, dof + 1
    return total


def gaussian_with_gaps(x, *prior):
    """By quadrature over each missing cell."""
    if not np.isnan(x).any():
        return gaussian(x, *prior)
    cell = tuple(np.argwhere(np.isnan(x))[0])
    angles, weights = np.polynomial.legendre.leggauss(24)
    logs = []
    for angle in angles * np.pi / 2:
        filled = x.copy()
        filled[cell] = 1.5 * np.tan(angle)
        logs.append(
            gaussian_with_gaps(filled, *prior) + math.log(0.75 * np.pi / np.cos(angle) ** 2)
        )
    return special.logsumexp(logs, b=weights)


def one_variance(x, mean, kappa, scale, dof):
    """Columns that share a variance: the observed cells are jointly Student t."""
    rows, columns = np.nonzero(~np.isnan(x))
    if not len(rows):
        return 0.0
    shape = (np.eye(len(rows)) + np.equal.outer(columns, columns) / kappa) * scale / dof
    centre = np.broadcast_to(mean, x.shape[1])[columns]
    return stats.multivariate_t.logpdf(x[rows, columns], centre, shape, df=dof)


def categorical(column, n_levels, concentration):
    """By Polya's urn. Codes are NaN where missing."""
    urn, total = np.full(n_levels, concentration, float), 0.0
    for code in column[~np.isnan(column)].astype(int):
        total += math.log(urn[code] / urn.sum())
        urn[code] += 1
    return total


def modal(column, n_levels):
    column, top = column[~np.isnan(column)], math.asin(math.sqrt(1 - 1 / n_levels))

    def likelihood(angle):  # e = sin(angle)^2 makes the prior uniform
        e = math.sin(angle) ** 2
        each = [np.where(column == h, 1 - e, e / (n_levels - 1)).prod() for h in range(n_levels)]
        return np.mean(each)

    return math.log(integrate.quad(likelihood, 0, top)[0] / top)


def poisson(column, shape, rate):
    total = 0.0
    for count in column[~np.isnan(column)]:
        total += stats.nbinom.logpmf(count, shape, rate / (rate + 1))
        shape, rate = shape + count, rate + 1
    return total


def features(labels):
    """What is compared: each pair's being together, and each number of clusters."""
    labels = np.asarray(labels)
    n = labels.shape[1]
    together = [labels[:, i] == labels[:, j] for i, j in itertools.combinations(range(n), 2)]
    n_clusters = (np.diff(np.sort(labels), axis=1) != 0).sum(axis=1) + 1
    return np.column_stack(together + [n_clusters == k for k in range(1, n + 1)])


def assert_chain_matches(labels, probabilities, n_batches=100):
    """Partition frequencies, and `features`, agree to 5 standard errors from batch means."""
    everything = partitions(labels.shape[1])
    position = {one: p for p, one in enumerate(everything)}
    distinct, which = np.unique(labels, axis=0, return_inverse=True)
    visited = np.array([position[first_appearance(one)] for one in distinct])[which]
    batches = visited.reshape(n_batches, -1)
    shares = np.array([np.bincount(b, minlength=len(everything)) / len(b) for b in batches])
    events = np.column_stack([np.eye(len(everything)), features(everything)])
    observed, expected = shares @ events, probabilities @ events
    independent = np.sqrt(expected * (1 - expected) / len(labels))
    error = np.maximum(observed.std(axis=0, ddof=1) / math.sqrt(n_batches), independent)
    common = expected * len(labels) > 200  # where the normal approximation holds
    z = (observed.mean(axis=0) - expected)[common] / error[common]
    assert common.sum() > 40
    assert np.abs(z).max() < 5
    assert np.mean(z**2) < 2.5
