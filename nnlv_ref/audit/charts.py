"""Figures as data, so that the result holds all that its renderings show."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

Chart = dict[str, Any]
Kind = Literal["line", "points", "bars", "band", "rule", "regions"]


def layer(kind: Kind, label: str, x: ArrayLike, y: ArrayLike = (), **style: Any) -> Chart:
    """One thing drawn. `style` may give `colour` (an index, or "black"), `dashed`, `marker`, `faint` and `z`.

    Bars take their edges as x, a band takes y (2, m), and a rule is a vertical line.
    """
    short = np.vectorize(lambda value: float(f"{value:.6g}"), otypes=[float])
    return {"kind": kind, "label": label, "x": short(x), "y": short(y), **style}


def panel(x_label: str, y_label: str, layers: list[Chart], **axes: Any) -> Chart:
    """One pair of axes. `axes` may give `title`, `log` ("x", "y" or "xy"), `y_limits` and `y_names`."""
    return {"x_label": x_label, "y_label": y_label, "layers": layers, **axes}


def chart(name: str, caption: str, panels: list[Chart], height: float) -> Chart:
    """A figure whose panels stand one above the other, each `height` inches tall."""
    return {"name": name, "caption": caption, "panels": panels, "height": height}
