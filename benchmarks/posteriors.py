"""Posterior draws to benchmark on. Another seed gives fresh ones of the same kinds."""

from pathlib import Path

import numpy as np

import partita

REFERENCE = Path(__file__).resolve().parents[2] / "shared" / "reference"
FILES = ["galaxy", "wade_example1", "wade_example2", "fritsch_overlapping"]


def blobs(n_items, n_clusters, gap, rng):
    """Unit normals on a square grid whose points are `gap` apart, and the grid."""
    side = int(np.ceil(np.sqrt(n_clusters)))
    centres = gap * np.column_stack(np.divmod(np.arange(n_clusters), side)).astype(float)
    centres -= centres.mean(axis=0)
    return centres[rng.integers(n_clusters, size=n_items)] + rng.normal(size=(n_items, 2)), centres


def sampled(n_items, n_draws, n_clusters, gap, rng):
    """Output of the Dirichlet-process sampler."""
    family = partita.Gaussian(mean=0, mean_precision=0.1, scale=2, dof=5)
    x, prior = blobs(n_items, n_clusters, gap, rng)[0], partita.DirichletProcess(1)
    return partita.sample(x, family, prior, n_draws, 300, random_state=rng).labels[::4]


def finite(n_items, n_draws, n_clusters, gap, rng):
    """As a finite mixture's sampler gives: each item's label, given wavering centres."""
    x, centres = blobs(n_items, n_clusters, gap, rng)
    draws = np.empty((n_draws, n_items), np.int32)
    for draw in draws:
        drawn = centres + rng.normal(size=centres.shape) * np.sqrt(n_clusters / n_items)
        logs = x @ drawn.T - (drawn**2).sum(axis=1) / 2
        held = np.exp(logs - logs.max(axis=1, keepdims=True)).cumsum(axis=1)
        draw[:] = (held < rng.random((n_items, 1)) * held[:, -1:]).sum(axis=1)
    return draws


def two_moded(n_items, n_draws, rng):
    """Rows of a grid in 55% of the draws and its columns in the rest, with 5% of items astray."""
    modes = rng.integers([[3], [4]], size=(2, n_items))
    modes[1, : n_items // 2] = modes[0, : n_items // 2]
    draws = modes[(rng.random(n_draws) < 0.45).astype(int)]
    return np.where(rng.random(draws.shape) < 0.05, rng.integers(6, size=draws.shape), draws)


GENERATED = {
    "tiny": lambda rng: sampled(80, 200, 3, 5, rng),
    "two clusters": lambda rng: finite(1000, 500, 2, 5, rng),
    "diffuse": lambda rng: sampled(500, 1000, 6, 2.5, rng),
    "two-moded": lambda rng: two_moded(600, 2000, rng),
    "sampler 2,000": lambda rng: sampled(2000, 1000, 4, 4, rng),
    "sampler 10,000": lambda rng: sampled(10_000, 500, 6, 4, rng),
    "30 clusters": lambda rng: finite(1500, 500, 30, 3.5, rng),
    "200 clusters": lambda rng: finite(2000, 200, 200, 5, rng),
    "sharp 50,000": lambda rng: finite(50_000, 200, 5, 6, rng),
}


def assorted(seed, fewest, most):
    """A posterior of random kind and size, whose clusters often overlap."""
    rng = np.random.default_rng([1000, seed])
    n_items = int(np.exp(rng.uniform(np.log(fewest), np.log(most))))
    n_draws, n_clusters = rng.choice([200, 200, 400, 1000]), rng.integers(2, 10)
    if seed % 10 == 9:
        return two_moded(n_items, n_draws, rng).astype(np.int32)
    make = finite if seed % 3 == 2 else sampled
    return make(n_items, int(n_draws), n_clusters, rng.uniform(2.2, 5.5), rng).astype(np.int32)


def posteriors(seed=0, only=()):
    """Each case's name and its labels as (draw, item), in the integer type that R has."""
    for name in FILES:
        path = REFERENCE / "draws" / f"{name}.csv.gz"
        if not path.exists():
            print(f"Skipping {name}: the reference data is not at ../shared/reference")
        elif not only or name in only:
            yield name, np.loadtxt(path, np.int32, delimiter=",")
    for position, (name, make) in enumerate(GENERATED.items()):
        if not only or name in only:
            yield name, make(np.random.default_rng([seed, position])).astype(np.int32)
