"""What draws say about a clustering."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.ticker import MaxNLocator

from partita.partitions.distance import distances
from partita.partitions.losses import VI
from partita.posterior.ball import CredibleBall
from partita.posterior.draws import Draws
from partita.posterior.estimate import DOUBTFUL_BELOW, Estimate
from partita.posterior.matching import match
from partita.posterior.similarity import similarity_matrix
from partita.report.colours import GREY, PALETTE, colour
from partita.report.figures.common import key, lumped, name_clusters, sampled, shades
from partita.report.text import label
from partita.runtime.arrays import Floats, Ints

DISTANCE = "distance"

_MOST_COMPARED = 350  # items in the heat map
_MOST_STEPS = 1000  # across a figure
_MOST_CHAINS = 16
_TRACE_CELLS = 2e7  # labels read for a trace


def similarity(ax: Axes, best: Estimate, names: Sequence[Any]) -> None:
    """Cluster by cluster, and in each from its most central item to its least."""
    draws, labels = best.draws, np.array(best)
    items = sampled(labels, _MOST_COMPARED)
    codes = labels[items]
    matrix = similarity_matrix(draws.labels[:, items], draws.weights, best.n_jobs)
    order = np.lexsort((-(matrix * (codes[:, None] == codes)).sum(axis=1), codes))
    n = len(items)
    together = ["never together", "in half the draws", "always"]
    shades(ax, matrix[np.ix_(order, order)], together, extent=(0, n, n, 0))
    name_clusters(ax, np.bincount(codes), names, 45)
    ax.set_yticks([])
    if n < len(labels):
        ax.set_xlabel(f"{ax.get_xlabel()} (a sample: {n:,} of {len(labels):,})")
    ax.spines[:].set(visible=True, color="0.7")


def n_clusters(ax: Axes, draws: Draws) -> None:
    """A bar for each number."""
    posterior = draws.n_clusters_posterior
    k, shares = posterior.index.to_numpy(), posterior.to_numpy()
    ax.add_collection(_boxes(k - 0.4, k + 0.4, 0, shares, facecolor=PALETTE[0]))
    ax.set(xlim=(max(k[0] - 1.6, 0.4), k[-1] + 1.6), ylim=(0, 1.05 * shares.max()))
    ax.set(xlabel="clusters in a draw", ylabel="probability")
    ax.xaxis.set_major_locator(MaxNLocator(10, integer=True, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")


def certainty(ax: Axes, best: Estimate, names: Sequence[Any]) -> None:
    """A bar for each item, or for each run of items its least certain one."""
    codes, shown = lumped(np.array(best), names)
    shares = np.array(best.certainty)
    edges = np.linspace(0, len(codes), min(len(codes), _MOST_STEPS) + 1).round().astype(int)
    last = np.argsort(2 * codes - shares)[edges[1:] - 1]
    outlines, colours = [], []
    for k in np.unique(codes[last]):
        bars = np.flatnonzero(codes[last] == k)
        x = edges[bars[0] : bars[-1] + 2].repeat(2)
        outlines.append(np.c_[x, np.r_[0, shares[last[bars]].repeat(2), 0]])
        colours.append(GREY if k == len(shown) - 1 < best.n_clusters - 1 else colour(k))
    ax.add_collection(PolyCollection(outlines, facecolors=colours, linewidths=0))
    ax.axhline(DOUBTFUL_BELOW, color="black", lw=0.8, ls="--")
    ax.set(xlim=(0, len(codes)), ylim=(0, 1), ylabel="certainty")
    name_clusters(ax, np.bincount(codes), shown, 70)
    ax.set_yticks([0, DOUBTFUL_BELOW, 1], ["0%", f"{DOUBTFUL_BELOW:.0%}", "100%"])


def credible_ball(ax: Axes, ball: CredibleBall, names: Sequence[Any]) -> None:
    """For each bound, what becomes of the items of each cluster."""
    centre = np.array(ball.centre)
    codes, shown = lumped(centre, names)
    sizes = np.bincount(codes)
    bounds = {"coarsest": ball.coarsest, "finest": ball.finest, "farthest": ball.farthest}
    counts = np.array(
        [
            np.bincount(3 * codes + fate, minlength=3 * len(sizes)).reshape(-1, 3)
            for fate in _fates(centre, np.array(list(bounds.values())))
        ]
    )
    right = counts.reshape(len(bounds), -1).cumsum(axis=1).reshape(counts.shape)
    fates = {"stay": "#CFE0EE", "join another cluster": PALETTE[1], "form new ones": PALETTE[6]}
    for fate, (name, shade) in enumerate(fates.items()):
        y, k = np.nonzero(counts[..., fate])
        end = right[y, k, fate]
        boxes = _boxes(end - counts[y, k, fate], end, y - 0.38, y + 0.38, facecolor=shade)
        ax.add_collection(boxes)
        ax.plot([], [], "s", color=shade, ms=9, mew=0, label=name)
    ax.vlines(sizes.cumsum()[:-1], -0.5, len(bounds) - 0.5, color="white", lw=1)
    ax.set(xlim=(0, len(centre)), ylim=(len(bounds) - 0.5, -0.5))
    name_clusters(ax, sizes, shown, 60)
    ax.set_yticks(
        range(len(bounds)),
        [f"{n}: {b.n_clusters:,} cluster{'s' * (b.n_clusters > 1)}" for n, b in bounds.items()],
    )
    ax.tick_params(length=0)
    ax.set_frame_on(False)
    key(ax)


def traces(ax: Axes, draws: Draws, trace: str, best: Estimate | None) -> None:
    """A line for each chain, thinned to what can be seen."""
    lengths = draws.chain_lengths[:_MOST_CHAINS]
    most = np.clip(_TRACE_CELLS / draws.n_items, 20 * len(lengths), _MOST_STEPS) / len(lengths)
    step = int(np.ceil(max(lengths) / most))
    for chain, (start, length) in enumerate(zip(np.cumsum([0, *lengths]), lengths, strict=False)):
        kept = slice(start, start + length, step)
        if best is None:
            values = {"n_clusters": draws.n_clusters, **draws.traces}[trace][kept]
        else:
            formula = VI().formula(draws.n_items)
            values = distances(draws.labels[kept], np.array(best), formula, best.n_jobs).round(12)
        x, style = np.arange(1, length + 1, step), "o" if length == 1 else "-"
        ax.plot(x, values, style, color=colour(chain), lw=0.8, alpha=0.85, label=f"{chain + 1}")
    ax.lines[-len(lengths)].set_label("chain 1")
    name = "distance (VI, bits)" if trace == DISTANCE else label(trace.replace("_", " "))
    ax.set(xlabel="draw", ylabel=name, xmargin=0.005)
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_locator(MaxNLocator(4, integer=trace == "n_clusters", steps=[1, 2, 5, 10]))
    if 1 < len(lengths) <= len(PALETTE):
        key(ax)


def _fates(centre: Ints, bounds: Ints) -> Ints:
    """(bound, item): 0 if it stays, 1 if it joins another cluster, and 2 if it joins none."""
    draws = Draws(bounds.astype(np.min_scalar_type(bounds.max())))
    matches, first, _ = match(draws, centre, 1)
    matched = np.array(
        [matches[first[t] : first[t + 1]][row] for t, row in enumerate(draws.labels)]
    )
    return np.where(matched == centre, 0, np.where(matched >= 0, 1, 2))


def _boxes(left: Any, right: Any, bottom: Any, top: Floats, facecolor: str) -> PolyCollection:
    """Many rectangles as one artist."""
    x = np.array([left, left, right, right])
    y = np.array(np.broadcast_arrays(bottom, top, top, bottom))
    return PolyCollection(list(np.array([x, y]).T), facecolors=facecolor, linewidths=0)
