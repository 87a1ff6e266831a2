"""Figures as data, so that the result holds all that its renderings show."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from nnlv_ref.support.arrays import Array

Chart = dict[str, Any]
Kind = Literal["line", "points", "bars", "band", "rule"]
GREY = 8  # in the report's palette


def rounded(values: ArrayLike, digits: int = 6) -> Array:
    """To so many significant digits, which keeps the result's file short."""
    return np.vectorize(lambda value: float(f"{value:.{digits}g}"), otypes=[float])(values)


def layer(kind: Kind, label: str, x: ArrayLike, y: ArrayLike = (), **style: Any) -> Chart:
    """One thing drawn. `style` may give `colour` (an index, or "black"), `dashed` and `marker`.

    Bars take their edges as x, a band takes y (2, m), and a rule is a vertical line.
    """
    return {"kind": kind, "label": label, "x": rounded(x), "y": rounded(y), **style}


def panel(x_label: str, y_label: str, layers: list[Chart], **axes: Any) -> Chart:
    """One pair of axes. `axes` may give `log` ("x", "y" or "xy"), `x_limits`, `y_limits` and `y_names`."""
    return {"x_label": x_label, "y_label": y_label, "layers": layers, **axes}


def chart(name: str, caption: str, panels: list[Chart], height: float) -> Chart:
    """A figure whose panels stand one above the other, each `height` inches tall."""
    return {"name": name, "caption": caption, "panels": panels, "height": height}
