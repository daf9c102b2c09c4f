"""Draw a page's figure once, as SVG, with no pyplot and no layout pass."""

import io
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
    "font.size": 9,
    "axes.titlesize": 9,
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
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(size)
        draw(figure.subplots(*panels))
        _set_margins(figure)
        svg = io.BytesIO()
        FigureCanvasSVG(figure).print_svg(svg, metadata={"Date": None, "Creator": None})
    return svg.getvalue()


def _set_margins(figure: Figure) -> None:
    """Leave room for the labels by counting their letters, which is cheaper than measuring."""
    width, height = figure.get_size_inches()
    left = max(map(_left_margin, figure.axes))
    top = 0.35 if any(ax.get_title() or ax.get_title("left") for ax in figure.axes) else 0.12
    figure.subplots_adjust(left / width, 0.5 / height, 1 - 0.2 / width, 1 - top / height, 0.3, 0.5)


def _left_margin(ax: Axes) -> float:
    labels = ax.yaxis.get_major_formatter().format_ticks(list(ax.get_yticks()))
    return 0.2 + 0.22 * bool(ax.get_ylabel()) + _LETTER * max(map(len, labels), default=0)
