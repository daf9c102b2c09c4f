"""Draw a page's figure once, as SVG, with no pyplot and no layout pass."""

import io
import unicodedata
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # text stays text, so the browser's fonts supply any script
    "svg.hashsalt": "partita",  # the same run gives the same bytes
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titley": 1.0,  # or else every tick label is measured to place it
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "0.4",
    "legend.frameon": False,
}
_LETTER = 0.075  # inches


def as_svg(
    draw: Callable[[Any], object], size: tuple[float, float], panels: tuple[int, int]
) -> bytes:
    """What `draw` puts on a grid of `panels`, whatever the user's Matplotlib settings."""
    with matplotlib.rc_context(_defaults() | _STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(size)
        draw(figure.subplots(*panels))
        _set_margins(figure)
        svg = io.BytesIO()
        FigureCanvasSVG(figure).print_svg(svg, metadata={"Date": None, "Creator": None})
    return svg.getvalue()


def _defaults() -> dict[Any, Any]:
    """Matplotlib's own value of each setting that the user has changed."""
    usual, now = matplotlib.rcParamsDefault, matplotlib.rcParams
    return {name: usual[name] for name in usual if name != "backend" and now[name] != usual[name]}


def _set_margins(figure: Figure) -> None:
    """Leave room for the labels by counting their letters, which is cheaper than measuring."""
    width, height = figure.get_size_inches()
    left = min(max(map(_left_margin, figure.axes)), 0.6 * width)
    bottom = 0.5 if any(ax.get_xlabel() or len(ax.get_xticks()) for ax in figure.axes) else 0.1
    top = 0.35 if any(map(_is_headed, figure.axes)) else 0.12
    figure.subplots_adjust(
        left / width, bottom / height, 1 - 0.2 / width, 1 - top / height, 0.3, 0.5
    )


def _is_headed(ax: Axes) -> bool:
    return bool(ax.get_title() or ax.get_title("left") or ax.get_legend())


def _left_margin(ax: Axes) -> float:
    labels = ax.yaxis.get_major_formatter().format_ticks(list(ax.get_yticks()))
    return 0.2 + 0.22 * bool(ax.get_ylabel()) + max(map(_width, labels), default=0)


def _width(text: str) -> float:
    return _LETTER * sum(
        1.8 if unicodedata.east_asian_width(letter) in "WF" else 1.25 if letter.isupper() else 1
        for letter in text
    )
