"""What all figures share: one look, and SVG that is the same on every run."""

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter

# Okabe and Ito's palette, which colour-blind readers can tell apart, and three more.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7a5195", "#8c6d31", "#666666")
_STYLE: Any = {
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "figure.constrained_layout.use": True,
    "font.size": 9.5,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "nnlv",
    "text.parse_math": False,  # a user's "$" is a dollar sign
}


@contextmanager
def figure(width: float, height: float) -> Iterator[Figure]:
    """A figure, sized in inches. Draw on it and call `to_svg` inside the block."""
    with mpl.rc_context(_STYLE):
        yield Figure((width, height))


def to_svg(drawn: Figure) -> str:
    """The figure as SVG text."""
    for axis in (axis for axes in drawn.axes for axis in (axes.xaxis, axes.yaxis)):
        if axis.get_scale() == "log":  # its own labels are written as mathematics
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter(LogFormatter())
    text = io.StringIO()
    drawn.savefig(text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    return text.getvalue()


def data_uri(svg: str) -> str:
    """An image source that keeps a page self-contained."""
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
