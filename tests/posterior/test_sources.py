from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from partita import Draws, InputError
from partita.posterior.sources import find_labels

RNG = np.random.default_rng(0)
Z = RNG.integers(1, 4, (2, 10, 12))  # chain, draw, item
FLAT = Z.reshape(20, 12)
MU = RNG.normal(size=(2, 10, 3))
DIMS = ("chain", "draw", "item")


def frame(pattern="z[{}]"):
    """The labels beside a continuous variable, with the columns in alphabetical order."""
    labels = pd.DataFrame(FLAT, columns=[pattern.format(i) for i in range(1, 13)])
    names = [pattern.replace("z", "mu").format(i) for i in range(1, 4)]
    return labels.join(pd.DataFrame(MU.reshape(20, 3), columns=names)).sort_index(axis=1)


def dataset():
    return xr.Dataset(
        {"z": (DIMS, Z), "mu": (("chain", "draw", "k"), MU), "n": (DIMS[:2], Z[..., 0])}
    )


TWO_CHAINS = {
    "array": lambda: Z,
    "lists": Z.tolist,
    "frames": lambda: [frame()[:10], frame()[10:]],
    "named chains": lambda: {"chain1": frame()[:10], "chain2": frame()[10:]},
    "dictionary": lambda: {"mu": MU, "z": Z},
    "chain column": lambda: frame().assign(CHAIN=np.repeat([1, 2], 10), lp__=0.5),
    "interleaved": lambda: (
        frame()
        .assign(chain=np.repeat([1, 2], 10), draw=np.tile(range(10), 2))
        .sort_values(["draw", "chain"])
    ),
    "restarting iteration": lambda: frame().assign(iter=np.tile(range(500, 510), 2)),
    "chain level": lambda: frame().set_axis(
        pd.MultiIndex.from_product([[0, 1], range(10)], names=DIMS[:2])
    ),
    "transposed": lambda: dataset().z.transpose("item", "draw", "chain"),
    "stacked": lambda: dataset().z.stack(sample=("draw", "chain")),
    "unnamed dimensions": lambda: xr.DataArray(Z),
    "dataset": dataset,
    "tree": lambda: xr.DataTree.from_dict({"posterior": dataset(), "prior": dataset()}),
    "inference data": lambda: SimpleNamespace(groups=list, posterior=dataset()),
}


@pytest.mark.parametrize("form", TWO_CHAINS)
def test_every_form_gives_the_same_two_chains(form):
    raw = find_labels(TWO_CHAINS[form](), None)
    assert np.array_equal(raw.values, FLAT)
    assert raw.chain_lengths == (10, 10)
    assert raw.items is None


@pytest.mark.parametrize("pattern", ["z[{}]", "z.{}", "z.{}.", "z_{}", "z{}", "z[1,{}]"])
@pytest.mark.parametrize("var", [None, "z"])
def test_indices_are_ordered_as_numbers(pattern, var):
    raw = find_labels(frame(pattern), var)
    assert np.array_equal(raw.values, FLAT)
    assert raw.source.startswith("variable z; left out mu")


@pytest.mark.parametrize(
    "names",
    [
        ["ann", "bob", "cy"],
        ["gene10", "gene2", "gene1"],
        ["a1", "a2", "b1"],
        [101, 7, 205],
        ["a", "a.1", "a.2"],
    ],
)
def test_real_item_names_are_kept(names):
    raw = find_labels(pd.DataFrame(FLAT[:, :3], columns=names), None)
    assert raw.items.tolist() == names
    assert np.array_equal(raw.values, FLAT[:, :3])


def test_named_coordinates_are_kept():
    names = list("abcdefghijkl")
    assert Draws(dataset().assign_coords(item=names)).items.tolist() == names


def test_chains_may_differ_in_length_and_in_the_order_of_named_items():
    first = pd.DataFrame(Z[0, :, :3], columns=["x", "y", "w"])
    raw = find_labels([first, first[["w", "x", "y"]][:4]], None)
    assert raw.chain_lengths == (10, 4)
    assert np.array_equal(raw.values[10:], Z[0, :4, :3])


@pytest.mark.parametrize(
    "data",
    [
        dataset().assign(y=(DIMS, Z + 1)),
        frame().join(frame().filter(like="z").add(1).rename(columns=lambda z: "y" + z[1:])),
    ],
    ids=["dataset", "frame"],
)
def test_two_variables_that_fit_need_a_name(data):
    with pytest.raises(InputError, match=r"could hold the cluster labels: z, y.*--var"):
        Draws(data)
    assert np.array_equal(find_labels(data, "y").values, FLAT + 1)
    with pytest.raises(InputError, match=r"no variable 'w'.*z"):
        Draws(data, var="w")


def test_a_whole_number_beside_numbered_columns_is_not_taken_for_an_item():
    data = pd.DataFrame(FLAT).add_prefix("z").assign(K=3)
    with pytest.raises(InputError, match="--var 'z'"):
        Draws(data)
    assert (Draws(data, var="z").n_items, Draws(data, var="*").n_items) == (12, 13)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([], "empty"),
        (np.empty((0, 4)), "empty"),
        (pd.DataFrame(), "empty"),
        ([1, 2, 3], "single draw"),
        (None, "must be shaped"),
        ([[1, 2, 3], [1, 2]], "Draw 2 .* has 2 labels"),
        ([["a", "b"], ["a", np.nan]], "draw 2, item 2 .* missing"),
        (np.ma.masked_equal([[1, 2], [9, 1]], 9), "draw 2, item 1 .* missing"),
        (np.zeros((2, 2, 2, 2)), "must be shaped"),
        ("draws.csv", "read_draws"),
        ({"mu": MU, "sd": MU**2}, "No variable among mu, sd"),
        ([Z[0], Z[1, :, :5]], "chain 2 has 5 items"),
        (pd.DataFrame({"draw": [1, 1, 2, 2], "item": [1, 2, 1, 2], "z": 1}), "long table"),
    ],
)
def test_bad_draws_are_explained(data, message):
    with pytest.raises(InputError, match=message):
        Draws(data)
