"""Slow, obvious twins of the losses and of the summaries of draws."""

import itertools
from collections import Counter

import numpy as np
from scipy.stats import entropy
from sklearn.metrics import adjusted_rand_score


def _entropy(*partitions):
    return entropy(list(Counter(zip(*partitions, strict=True)).values()), base=2)


def _disputes(first, second, order):
    """The share of ordered tuples that are together in the first partition and not the second."""
    tuples = list(itertools.product(range(len(first)), repeat=order))
    together = [[len({labels[i] for i in t}) == 1 for t in tuples] for labels in (first, second)]
    return np.mean(np.greater(*together))


def distance(truth, estimate, loss, split_cost=1.0):
    if loss == "ari":
        return 1 - adjusted_rand_score(truth, estimate)
    if loss in ("binder", "triplet"):
        order = 2 if loss == "binder" else 3
        parted, joined = _disputes(truth, estimate, order), _disputes(estimate, truth, order)
        return split_cost * parted + (2 - split_cost) * joined
    own, other, joint = _entropy(truth), _entropy(estimate), _entropy(truth, estimate)
    if loss == "vi":
        return split_cost * (joint - own) + (2 - split_cost) * (joint - other)
    information, larger = own + other - joint, max(own, other)
    if loss == "id":
        return larger - information
    return 1 - information / (joint if loss == "nvi" else larger) if joint else 0.0


def least_additive_loss(draws, weights, loss, split_cost=1.0, copies=None):
    """The least expected loss over all partitions, by dynamic programming over subsets.

    With `copies`, each item stands for so many, which stay together.
    """
    n = draws.shape[1]
    shares = np.full(n, 1 / n) if copies is None else copies / copies.sum()
    f = {
        "vi": lambda x: x * np.log2(np.where(x > 0, x, 1)),
        "binder": lambda x: x**2,
        "triplet": lambda x: x**3,
    }[loss]
    subsets = ((np.arange(2**n)[:, None] >> np.arange(n)) & 1) * shares
    overlaps = np.einsum("si,tik->stk", subsets, np.eye(draws.max() + 1)[draws])
    joint = f(overlaps).sum(axis=2) @ (weights / weights.sum())
    cost = ((2 - split_cost) * f(subsets.sum(axis=1)) - 2 * joint).tolist()
    best = [0.0] * 2**n
    for whole in range(1, 2**n):
        first = whole & -whole
        part = rest = whole ^ first
        best[whole] = cost[first] + best[rest]
        while part:
            best[whole] = min(best[whole], cost[part | first] + best[rest ^ part])
            part = (part - 1) & rest
    return best[-1] + split_cost * joint[-1]


def membership_and_stability(draws, weights, labels):
    clusters = [set(np.flatnonzero(labels == k)) for k in range(labels.max() + 1)]
    membership, stability = np.zeros((len(labels), len(clusters))), np.zeros(len(clusters))
    for draw, weight in zip(draws, weights / weights.sum(), strict=True):
        drawn = [set(np.flatnonzero(draw == label)) for label in np.unique(draw)]
        pairs = [
            (-len(ours & theirs), min(ours & theirs), k, j)
            for (k, ours), (j, theirs) in itertools.product(enumerate(clusters), enumerate(drawn))
            if ours & theirs
        ]
        matched = {}
        for _, _, k, j in sorted(pairs):
            if k not in matched and j not in matched.values():
                matched[k] = j
                membership[list(drawn[j]), k] += weight
        stability += [weight * max(len(a & b) / len(a | b) for b in drawn) for a in clusters]
    return membership, stability


def random_draws(rng, n_items, n_draws):
    """From pure noise to a few partitions with some items astray."""
    n_labels = rng.integers(2, n_items + 2)
    modes = rng.integers(rng.integers(1, n_labels + 1), size=(rng.integers(1, 4), n_items))
    draws = modes[rng.integers(len(modes), size=n_draws)]
    astray = rng.random(draws.shape) < rng.choice([0.1, 0.3, 0.6, 1.0])
    return np.where(astray, rng.integers(n_labels, size=draws.shape), draws)
