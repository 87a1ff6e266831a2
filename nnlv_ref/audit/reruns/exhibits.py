"""Tables and figures of runs."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nnlv_ref.audit.charts import Chart, chart, layer, panel
from nnlv_ref.audit.reruns.uncertainty import TAIL
from nnlv_ref.audit.words import show_ranges
from nnlv_ref.support.arrays import Array

MARKERS = "ox+sd^"
# In inches: a strip chart's lines of points share SHORTEST, unless each would then be under LINE_HEIGHT.
LINE_HEIGHT = 0.12
SHORTEST = 1.3
UNDER_AXIS = 0.55
ROW_FILL = 0.7  # of the distance between rows: what the lines of one row's groups take up
AXIS_MARGIN = 1.3  # the factor by which a log axis reaches below its least point


def table(caption: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> dict[str, Any]:
    """A table as the report draws it."""
    return {"caption": caption, "columns": list(columns), "rows": [list(map(str, row)) for row in rows]}


def span(values: ArrayLike, digits: int = 2) -> str:
    """The lowest to the highest."""
    return show_ranges([(np.min(values), np.max(values))], digits)


def strips(
    label: str, names: Sequence[str], groups: Mapping[str, Iterable[Array]], rules: Mapping[str, float]
) -> Chart:
    """A panel with a row for each name, and in it a point for each run of each group, on a log scale."""
    layers = []
    for k, (group, by_name) in enumerate(groups.items()):
        rows = list(by_name)
        shift = ROW_FILL * ((k + 0.5) / len(groups) - 0.5)
        heights = np.concatenate([np.full(np.size(runs), row + shift) for row, runs in enumerate(rows)])
        values = np.concatenate([np.ravel(runs) for runs in rows])
        layers.append(layer("points", group, values, heights, colour=k, marker=MARKERS[k % len(MARKERS)]))
    for k, (name, value) in enumerate(rules.items()):
        layers.append(layer("rule", name, value, colour="black", dashed=bool(k)))
    return panel(label, "", layers, y_names=list(names), log="x")


def strip_chart(name: str, caption: str, axes: Chart) -> Chart:
    """A figure of one such panel, as tall as its rows need."""
    groups = sum(drawn["kind"] == "points" for drawn in axes["layers"])
    lines = groups * len(axes["y_names"])
    return chart(name, caption, [axes], UNDER_AXIS + max(SHORTEST, LINE_HEIGHT * lines))


def loss_curves(losses: Array, epochs: int, caption: str) -> Chart:
    """The median of the curves (runs, points), within their central 95%."""
    x = np.linspace(0, epochs, losses.shape[1] + 1)[1:]
    layers = [
        layer("band", "central 95%", x, np.quantile(losses, [TAIL, 1 - TAIL], axis=0), colour=0),
        layer("line", "median", x, np.median(losses, axis=0), colour=0),
    ]
    return chart("loss", caption, [panel("epoch", "loss", layers, log="y")], 2.6)
