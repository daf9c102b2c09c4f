"""A self-contained HTML page of sections: words, tables and charts."""

import base64
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import resources
from typing import TYPE_CHECKING, Any

import pandas as pd

from partita.report.text import printable

if TYPE_CHECKING:
    from jinja2 import Template


@dataclass(frozen=True)
class Chart:
    """A figure, not yet drawn. `draw` is given what `Figure.subplots(*panels)` returns.

    `size` is in inches, and the page is 8 wide. The caption also describes the image to those who
    cannot see it. Pass users' text through `partita.report.text.label` before drawing it.
    """

    draw: Callable[[Any], object]
    caption: str
    size: tuple[float, float] = (8, 3.2)
    panels: tuple[int, int] = (1, 1)


@dataclass(frozen=True)
class Section:
    """A heading, then `text`, `table`, `note` and `figures`. All text is plain, never markup.

    Blank lines part the paragraphs. The table is shown whole and without its index, so keep it
    short; floats get four significant digits, and other cells are shown as they are. `code` is
    shown as typed, and `warning` makes the section stand out.
    """

    title: str
    text: str = ""
    table: pd.DataFrame | None = None
    figures: Sequence[Chart] = ()
    note: str = ""
    code: str = ""
    warning: bool = False


def render(title: str, sections: Sequence[Section]) -> str:
    """The page. A chart that cannot be drawn costs a warning, and leaves its caption."""
    return _template().render(title=title, sections=sections)


def _template() -> "Template":
    """The compiled template, which escapes everything that it is given."""
    from jinja2 import Environment, StrictUndefined

    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if hasattr(value, "__html__") else printable(str(value)),
    )
    environment.filters |= {"image": _image, "cell": cell_text, "parts": _parts}
    return environment.from_string(
        resources.files("partita.report").joinpath("page.html").read_text("utf-8")
    )


def _image(chart: Chart) -> str | None:
    try:
        from partita.report.canvas import as_svg

        svg = as_svg(chart.draw, chart.size, chart.panels)
    except Exception as error:  # the result matters more than its picture
        warnings.warn(f"A figure is missing from the report: {error!r}", stacklevel=1)
        return None
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


def _parts(table: pd.DataFrame) -> list[pd.DataFrame]:
    """A long and narrow table as two halves, to stand side by side."""
    half = (len(table) + 1) // 2
    return [table.iloc[:half], table.iloc[half:]] if half > 10 and table.shape[1] <= 5 else [table]


def cell_text(value: object) -> str:
    """How a section's table shows a value."""
    if pd.isna(value) is True:
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
    return str(value)
