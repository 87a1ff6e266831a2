"""Figures and tables as data, so that a result holds all that is shown. report/drawing.py draws them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

Chart = dict[str, Any]
Groups = Mapping[str, Iterable[Any]]  # by the group's label, its runs in each row of a strip chart
Kind = Literal["line", "points", "band", "rule", "shade", "arrows", "regions", "text"]
GREY = 8  # in the report's palette
FAINT = "#9aa1aa"  # the colour of a flow
MARKERS = "ox+sd^"
# In inches: a strip chart's lines of points share SHORTEST, unless each would then be under LINE_HEIGHT.
LINE_HEIGHT = 0.12
SHORTEST = 1.3
UNDER_AXIS = 0.55
ROW_FILL = 0.7  # of the distance between rows: what the lines of one row's groups take up
AXIS_MARGIN = 1.3  # the factor by which a log axis reaches below its least point


def layer(kind: Kind, label: str, x: ArrayLike, y: ArrayLike = (), **style: Any) -> Chart:
    """One thing drawn, which the legend names if it has a label.

    `style` may give `colour` (a name, or an index in the palette), `dashed`, `width`, `opacity`, and a
    `marker` with its `size`, which may be `hollow`.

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


def strip_chart(
    name: str, caption: str, label: str, names: Sequence[str], groups: Groups, rule: str = "", **axes: Any
) -> Chart:
    """A row for each name, and in it a point for each run of each group, on a log scale.

    The figure is as tall as its rows need. `rule` labels a vertical line at 1, and `axes` go to its `panel`.
    """
    layers = []
    for k, (group, by_name) in enumerate(groups.items()):
        rows = list(by_name)
        shift = ROW_FILL * ((k + 0.5) / len(groups) - 0.5)
        heights = np.concatenate([np.full(np.size(runs), row + shift) for row, runs in enumerate(rows)])
        values = np.concatenate([np.ravel(runs) for runs in rows])
        layers.append(layer("points", group, values, heights, colour=k, marker=MARKERS[k % len(MARKERS)]))
    if rule:
        layers.append(layer("rule", rule, 1, colour="black", dashed=False))
    height = UNDER_AXIS + max(SHORTEST, LINE_HEIGHT * (len(groups) * len(names)))
    return chart(name, caption, [panel(label, "", layers, y_names=list(names), log="x", **axes)], height)


def table(caption: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> dict[str, Any]:
    """A table as the report draws it."""
    return {"caption": caption, "columns": list(columns), "rows": [list(map(str, row)) for row in rows]}
