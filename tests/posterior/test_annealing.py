"""Annealing on blocks, and the samples of draws that the search starts from."""

import numpy as np
import pytest

import partita
from partita.partitions.losses import as_loss
from partita.posterior.problem import as_problem
from partita.posterior.search import blocks, candidate, sketch
from partita.posterior.search.annealing import anneal
from partita.posterior.search.layout import laid_out
from partita.posterior.search.samples import stratified
from partita.runtime.kernels import kernel
from tests import slow


@kernel
def worths(room, cut, slopes, wanted):
    unions = blocks.new_unions(candidate.new_candidate(room), cut, slopes, 2)
    out = np.empty((len(wanted), 2))
    for row, union in enumerate(wanted):
        out[row, 0], out[row, 1] = blocks.worth(unions, union, row % 2)
    return out


@kernel
def sketched(room, labels, q, rise):
    c = candidate.new_candidate(room)
    candidate.place(c, labels)
    candidate.linearise(c)
    found = sketch.sketch_of(c)
    return found.shares, sketch.rough_loss(found, c.totals[0].own_sum + q, rise)


def test_the_worth_of_a_union_follows_its_definition():
    rng = np.random.default_rng(0)
    draws, slopes = partita.Draws(rng.integers(5, size=(30, 200))), rng.dirichlet(np.ones(30))
    of_item = np.arange(200) % blocks.MOST_BLOCKS
    cut = blocks.Blocks(of_item, np.arange(blocks.MOST_BLOCKS))
    distinct = [0, 1, 3, 1 << 62, 2**63 - 1, *rng.integers(2**63, size=40)]
    wanted = rng.choice(np.array(distinct), 300)
    found = worths(laid_out(as_problem(draws, as_loss("id"))).room_for(2), cut, slopes, wanted)
    for union, (size, gain) in zip(wanted, found, strict=True):
        inside = union >> of_item & 1 == 1
        counts = np.array([np.bincount(draw[inside], minlength=5) for draw in draws.labels])
        assert size == inside.sum()
        exact = slopes @ (counts * np.log2(np.maximum(counts, 1))).sum(axis=1) / 200
        assert gain == pytest.approx(exact, abs=2e-5)  # the logarithm's error, and float32's


@pytest.mark.parametrize("loss", ["nvi", "id", "nid"])
def test_a_sketch_foretells_the_change_in_loss(loss):
    rng = np.random.default_rng(1)
    labels = np.arange(200) % 4
    astray = rng.random((40, 200)) < rng.uniform(0.1, 0.3, (40, 1))
    draws = np.where(astray, rng.integers(6, size=astray.shape), labels)
    draws = partita.Draws(draws, rng.exponential(size=40))
    room = laid_out(as_problem(draws, as_loss(loss))).room_for(8)
    other = np.where(np.arange(200) < 12, 4, labels)

    def sums(estimate):
        cells = [np.unique(draw * 9 + estimate, return_counts=True)[1] for draw in draws.labels]
        f = room.problem.formula.f
        return f[np.bincount(estimate)].sum(), np.array([f[sizes].sum() for sizes in cells])

    (q, r), (new_q, new_r) = sums(labels), sums(other)
    shares, before = sketched(room, labels, 0.0, 0.0)
    after = sketched(room, labels, new_q - q, shares @ (new_r - r))[1]
    exact = [
        draws.weights @ [slow.distance(draw, one, loss) for draw in draws.labels]
        for one in (labels, other)
    ]
    assert after - before == pytest.approx(exact[1] - exact[0], rel=0.02)


@pytest.mark.parametrize("n_draws", [100, 3000])
@pytest.mark.parametrize("max_clusters", [None, 2])
@pytest.mark.parametrize("loss", ["nvi", "id", "nid"])
def test_annealing_finds_the_best_grouping_of_a_few_blocks(loss, max_clusters, n_draws):
    rng = np.random.default_rng(2)
    block = rng.permutation(np.arange(60) % 5)
    modes = np.array([[0, 0, 1, 1, 2], [0, 1, 1, 2, 2], [0, 1, 2, 3, 0]])[:, block]
    draws = partita.Draws(modes[rng.choice(3, n_draws, p=[0.5, 0.3, 0.2])])
    problem = as_problem(draws, as_loss(loss), max_clusters)
    allowed = (one for one in partita.all_partitions(5) if max(one) < (max_clusters or 5))
    least = min(partita.expected_loss(draws, np.array(one)[block], loss) for one in allowed)
    found = anneal(laid_out(problem), np.zeros(60, np.int64), 1e7, 0)
    assert found.max() < (max_clusters or 60)
    assert partita.expected_loss(draws, found, loss) == pytest.approx(least, abs=1e-12)


@pytest.mark.parametrize("n_items", [30, 1000])
def test_a_sample_gives_each_mode_its_share_of_the_weight(n_items):
    rng = np.random.default_rng(3)
    mode = rng.integers(2, size=500)
    draws = partita.Draws(rng.integers(3, size=(2, n_items))[mode], 1 + 2 * mode)
    for seed in range(20):
        for rows in stratified(as_problem(draws, as_loss("vi")), seed).rows:
            assert abs(mode[rows].sum() - len(rows) * draws.weights @ mode) < 1
