"""What all figures share: one look, and SVG that is the same on every run."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from nnlv_ref.support.text import visible

# Okabe and Ito's palette, which colour-blind readers can tell apart, and three more.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7a5195", "#8c6d31", "#666666")
SHORT_LOG_AXIS = 100  # the ratio of its ends
_STYLE: Any = {
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9.5,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "nnlv",
    "text.parse_math": False,  # a user's "$" is a dollar sign
}


@contextmanager
def figure(width: float, height: float, fit_margins: bool = True) -> Iterator[Figure]:
    """A figure, sized in inches. Draw on it and call `to_svg` inside the block."""
    with mpl.rc_context(_STYLE):
        yield Figure((width, height), layout="constrained" if fit_margins else None)


def _label_plainly(axis: Axis) -> None:
    """A log axis's own labels are written as mathematics, and collide when it is short."""
    low, high = sorted(axis.get_view_interval())
    if high < SHORT_LOG_AXIS * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 3, 5)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(NullFormatter())


def to_svg(drawn: Figure) -> str:
    """The figure as SVG text. Control characters in its labels, which XML forbids, are spelt out."""
    for axis in (axis for axes in drawn.axes for axis in (axes.xaxis, axes.yaxis)):
        if axis.get_scale() == "log":
            _label_plainly(axis)
    text = io.StringIO()
    with warnings.catch_warnings():
        # The browser draws the text, so it does not matter that the font used for layout lacks a script.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        drawn.savefig(text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    return visible(text.getvalue())
