"""Criteria for choosing a model."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from partita.report.colours import PALETTE, colour, marker
from partita.report.figures.common import key


def criteria(ax: Axes, models: pd.DataFrame, best: Mapping[str, float], chosen: str) -> None:
    """How far `models` fall below the `best` score on each criterion."""
    k = models["n_classes"].to_numpy()
    for place, (name, score) in enumerate(best.items()):
        weight = {"lw": 2.4, "ms": 7, "zorder": 3} if name == chosen else {"lw": 1, "ms": 4.5}
        below = models[name].to_numpy() - score
        ax.plot(k, below, marker=marker(place), color=colour(place), label=name, **weight)  # type: ignore[arg-type]
    ax.set_yscale("symlog", linthresh=10, linscale=0.7)
    ax.yaxis.set_major_formatter(lambda y, _: f"{y:,.0f}".replace("-", "\N{MINUS SIGN}"))
    gaps = models[list(best)].to_numpy() - list(best.values())
    ax.set_ylim(min(1.4 * gaps.min(), -11), max(1.4 * gaps.max(), 1.5))
    ax.minorticks_off()
    ax.set_xticks(k[:: -(-len(k) // 15)])
    ax.set(xlabel="classes", ylabel="score, less the best")
    key(ax)


def approximations(ax: Axes, errors: Mapping[str, float]) -> None:
    """A bar for each approximation's excess over the exact value."""
    values = np.array(list(errors.values()))
    bars = ax.barh(list(errors), values, 0.6, color=PALETTE[0])
    written = [f"{value:+,.3f}".replace("-", "\N{MINUS SIGN}") for value in values]
    ax.bar_label(bars, written, padding=4)
    ax.axvline(0, color="black", lw=0.8)
    room = 0.18 * (np.ptp([0, *values]) or 1)
    ax.set_xlim(min(0, *values) - room, max(0, *values) + room)
    ax.set(ylim=(len(values) - 0.4, -0.6), xlabel="approximation less the exact IL")
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    ax.tick_params("y", length=0)
    ax.spines["left"].set_visible(False)
