"""What all plots share: their look, and how they are saved or put in a page."""

import base64
import io
from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stressorkit.formats.outputs import whole_file

BLUE, ORANGE, GREY = "#23589b", "#d4700a", "#8a93a1"


def new_figure(width: float, height: float) -> Figure:
    """A figure of so many inches, kept apart from pyplot's global state."""
    return Figure(figsize=(width, height), layout="constrained", dpi=150)


def tidy(axes: Axes, title: str = "") -> None:
    """Drop the top and right borders, and set the title at the left."""
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_title(title, loc="left", fontsize=11, parse_math=False)


def save_figure(figure: Figure, path: Path) -> None:
    """Write it whole or not at all, in the format that the suffix names."""
    with whole_file(path) as draft, rc_context({"pdf.fonttype": 42}):  # journals refuse Type 3 fonts
        figure.savefig(draft, format=path.suffix[1:].lower(), dpi=200)


def as_svg(figure: Figure) -> bytes:
    """Without the date and the creator that Matplotlib would stamp on it."""
    content = io.BytesIO()
    figure.savefig(content, format="svg", metadata={"Date": None, "Creator": None})
    return content.getvalue()


def embedded(figure: Figure | bytes) -> str:
    """The figure, or its SVG, as the address of an image that needs no file."""
    content = figure if isinstance(figure, bytes) else as_svg(figure)
    return "data:image/svg+xml;base64," + base64.b64encode(content).decode()
