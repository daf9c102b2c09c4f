"""The simpler estimates that people compare the search with."""

from collections.abc import Callable, Iterable, Iterator
from itertools import combinations, islice

import numpy as np

from partita.partitions.counting import all_partitions, bell
from partita.partitions.labels import as_partition
from partita.partitions.losses import TIE
from partita.posterior.best_draw import best_draw
from partita.posterior.problem import Problem
from partita.posterior.search.candidate import Candidate, walk, walker
from partita.posterior.search.layout import laid_out
from partita.posterior.similarity import similarity_matrix
from partita.runtime.arrays import Ints
from partita.runtime.errors import InputError
from partita.runtime.threads import checkpoint, run_jobs

MOST_ENUMERATED = 11


def mode(problem: Problem, n_jobs: int | None) -> Ints:
    """The draw of most weight, counting its repeats; the first, where several tie."""
    problem = problem.distinct()
    weights = np.where(problem.allowed(), problem.weights, 0)
    return problem.labels[np.argmax(weights >= weights.max() * (1 - 1e-10))]


def exact(problem: Problem, n_jobs: int | None) -> Ints:
    """The best of all partitions."""
    n_items = problem.labels.shape[1]
    if n_items > MOST_ENUMERATED:
        raise InputError(
            f"The method 'exact' takes at most {MOST_ENUMERATED} items, which have "
            f"{bell(MOST_ENUMERATED):,} partitions, and there are {n_items:,}. Use 'search'."
        )
    allowed = (one for one in all_partitions(n_items) if max(one) < problem.max_clusters)
    return _best_of(_any_candidate(problem), allowed)[0]


def hierarchical(problem: Problem, n_jobs: int | None) -> Ints:
    """The best cut of the average- and complete-linkage trees of one minus the similarity."""
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    if problem.labels.shape[1] == 1:
        return problem.labels[0]
    matrix = similarity_matrix(problem.labels, problem.weights, n_jobs, copies=2.5)
    apart = 1 - squareform(matrix, checks=False)
    del matrix

    def best_cut(method: str) -> tuple[Ints, float]:
        cuts = _cuts(linkage(apart, method)[:, :2].astype(np.int64), problem.max_clusters)
        return _best_of(_any_candidate(problem), cuts)

    return min(run_jobs(best_cut, ["average", "complete"], n_jobs), key=lambda cut: cut[1])[0]


def greedy(problem: Problem, n_jobs: int | None) -> Ints:
    """From the best cut, step to the best covering or covered partition while one is better."""
    labels, loss = as_partition(hierarchical(problem, n_jobs)), np.inf
    candidate = _any_candidate(problem)
    while True:
        best, least = _best_of(candidate, _neighbourhood(labels, problem))
        if least > loss - TIE:
            return labels
        labels, loss = as_partition(best), least


def _cuts(merges: Ints, max_clusters: int) -> Iterator[Ints]:
    """The partitions along a tree. Each relabels only the smaller side of its merge."""
    n_items = len(merges) + 1
    labels = np.arange(n_items)
    members = {i: [i] for i in range(n_items)}
    if n_items <= max_clusters:
        yield labels.copy()
    for node, pair in enumerate(merges, start=n_items):
        smaller, larger = sorted((members.pop(side) for side in pair), key=len)
        labels[smaller] = labels[larger[0]]
        members[node] = larger + smaller
        if len(members) <= max_clusters:
            yield labels.copy()


def _neighbourhood(labels: Ints, problem: Problem) -> Iterator[Ints]:
    """`labels`, and the partitions next to it in the lattice.

    A cluster of n items has 2^(n-1) - 1 splits. Those taken are the nearest, which part one item
    from the rest, and those that 32 evenly spaced draws make of it.
    """
    yield labels
    n_clusters = int(labels.max()) + 1
    for larger, smaller in combinations(range(n_clusters), 2):
        yield np.where(labels == smaller, larger, labels)
    if n_clusters >= min(problem.max_clusters, len(labels)):
        return
    guides = problem.labels[:: -(-len(problem.labels) // 32)]
    for k in np.flatnonzero(np.bincount(labels) > 1):
        members = np.flatnonzero(labels == k)
        parts = [members[draw != np.bincount(draw).argmax()] for draw in guides[:, members]]
        for part in (*members, *parts):
            split = labels.copy()
            split[part] = n_clusters
            yield split


def _any_candidate(problem: Problem) -> Candidate:
    """A candidate that can take any partition of the items."""
    return walker(laid_out(problem.distinct()).room_for(problem.labels.shape[1]))


def _best_of(candidate: Candidate, partitions: Iterable[Ints]) -> tuple[Ints, float]:
    """The first partition of least expected loss, and that loss."""
    best, least = candidate.labels.copy(), np.inf
    remaining = iter(partitions)
    while batch := list(islice(remaining, 64)):
        checkpoint()
        losses = walk(candidate, np.array(batch, dtype=np.int64))
        if losses.min() < least - TIE:
            best, least = batch[np.argmax(losses <= losses.min() + TIE)], losses.min()
    return best, float(least)


SIMPLE_METHODS: dict[str, Callable[[Problem, int | None], Ints]] = {
    "mode": mode,
    "draws": best_draw,
    "hierarchical": hierarchical,
    "greedy": greedy,
    "exact": exact,
}
