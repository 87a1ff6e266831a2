"""Figures as data, so that a result holds all that its renderings show. report/drawing.py draws them."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

Chart = dict[str, Any]
Kind = Literal["line", "points", "bars", "band", "rule", "shade", "arrows", "regions", "text"]
GREY = 8  # in the report's palette
FAINT = "#9aa1aa"  # the colour of a flow


def layer(kind: Kind, label: str, x: ArrayLike, y: ArrayLike = (), **style: Any) -> Chart:
    """One thing drawn, which the legend names if it has a label.

    `style` may give `colour` (a name, or an index in the palette), `dashed`, `width`, `opacity`, and a
    `marker` with its `size`, which may be `hollow`.

        bars     have their edges in x
        band     lies between the two rows of y
        rule     is a vertical line at each x
        shade    fills the panel's height from each x to the next, wherever y is 1
        arrows   have their middles in the first rows of x and y, and their extents in the second
        regions  tint the grid of x and y by `z`, an index in the palette or -1
        text     puts `text` at a point, and `align`s it there
    """
    return {"kind": kind, "label": label, "x": x, "y": y, **style}


def panel(x_label: str, y_label: str, layers: list[Chart], **axes: Any) -> Chart:
    """One pair of axes, or none if it is `bare`.

    `axes` may also give `log` ("x", "y" or "xy"), `x_limits`, `y_limits`, `y_names` and `grid`.
    """
    return {"x_label": x_label, "y_label": y_label, "layers": layers, **axes}


def chart(name: str, caption: str, panels: list[Chart], height: float) -> Chart:
    """A result's figure, whose panels stand one above the other, each `height` inches tall."""
    short = [each | {"layers": [_shortened(drawn) for drawn in each["layers"]]} for each in panels]
    return {"name": name, "caption": caption, "panels": short, "height": height}


def _shortened(drawn: Chart) -> Chart:
    """Six significant digits keep the result's file short."""
    rounded = np.vectorize(lambda value: float(f"{value:.6g}"), otypes=[float])
    return drawn | {"x": rounded(drawn["x"]), "y": rounded(drawn["y"])}
