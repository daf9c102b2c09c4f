"""The search's three tables, and the layouts of labels, against the definitions."""

import numpy as np
import pytest

import partita
from partita.posterior.pairs import by_item
from partita.posterior.problem import as_problem
from partita.posterior.search import candidate
from partita.posterior.search.layout import laid_out
from partita.runtime.kernels import kernel


@kernel
def price_group(c, items, target, rows, out):
    candidate.price_group(c, items, target, rows, out)


@pytest.mark.parametrize("table", ["DenseCounts", "SparseCounts", "PairCounts"])
def test_a_table_keeps_the_loss_as_items_move(table, monkeypatch):
    rng = np.random.default_rng(0)
    draws, loss = partita.Draws(rng.integers(6, size=(70, 90))), partita.Binder(1.3)
    most = 48 * (table == "DenseCounts")
    monkeypatch.setattr("partita.posterior.search.layout._MOST_DENSE_CLUSTERS", most)
    layout = laid_out(as_problem(draws, loss)).paired(1000 * (table == "PairCounts"), 1)
    c = candidate.walker(layout.room_for(20))
    assert type(c.counts).__name__ == table
    partitions = rng.integers(rng.integers(1, 20, (12, 1)), size=(12, 90))
    slow = [np.mean([partita.distance(d, p, loss) for d in draws.labels]) for p in partitions]
    assert candidate.walk(c, partitions) == pytest.approx(slow, abs=1e-12)
    last, prices = partitions[-1], np.empty(len(c.weights))
    items = np.flatnonzero(last != 0)[::2].copy()
    price_group(c, items, 0, np.arange(len(prices)), prices)
    last[items] = 0
    rise = partita.expected_loss(draws, last, loss) - slow[-1]
    assert prices @ c.weights == pytest.approx(rise, abs=1e-12)


@pytest.mark.parametrize("shape", [(1, 1), (7, 130), (64, 3), (131, 257)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_labels_item_by_item(shape, dtype):
    labels = np.random.default_rng(1).integers(256, size=shape).astype(dtype)
    found = by_item(labels, 1)
    assert np.array_equal(found[:, : shape[0]], labels.T)
    assert not found[:, shape[0] :].any()


@pytest.mark.parametrize("offset", [-3, 250, 2**40])
@pytest.mark.parametrize("spacing", [1, 256])
def test_labels_that_share_their_lowest_byte_stay_apart(offset, spacing):
    plain = np.random.default_rng(2).integers(8, size=(30, 40))
    moved = offset + spacing * plain
    assert partita.expected_loss(moved, plain[0]) == pytest.approx(
        np.mean([partita.distance(draw, plain[0]) for draw in plain])
    )
    assert np.array_equal(partita.similarity(moved), (plain[..., None] == plain[:, None]).mean(0))
    assert np.array_equal(partita.Draws(moved).labels, partita.Draws(plain).labels)
