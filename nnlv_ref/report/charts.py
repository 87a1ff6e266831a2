"""The audit's figures, drawn from their description in its result."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from nnlv_ref.report.drawing import COLOURS, figure, to_svg


def _layer(axes: Axes, layer: dict[str, Any]) -> Any:
    """Draw a layer, and return what stands for it in the legend."""
    x, y, kind = np.array(layer["x"], float), np.array(layer["y"], float), layer["kind"]
    colour = layer.get("colour", 0)
    style: dict[str, Any] = {"color": colour if isinstance(colour, str) else COLOURS[colour % len(COLOURS)]}
    if kind == "regions":
        style = {"cmap": ListedColormap(COLOURS), "vmin": 0, "vmax": len(COLOURS), "rasterized": True}
        return axes.pcolormesh(x, y, np.ma.masked_less(layer["z"], 0), alpha=0.25, **style)
    if kind == "bars":
        return axes.stairs(y, x, fill=True, **style)
    if kind == "band":
        return axes.fill_between(x, y[0], y[1], alpha=0.2, linewidth=0, **style)
    style |= {
        "linestyle": "--" if layer.get("dashed") else "-",
        "linewidth": 0.5 if layer.get("faint") else 1.4,
    }
    if kind == "rule":
        return axes.vlines(x, 0, 1, transform=axes.get_xaxis_transform(), **style)
    if kind == "points":
        style |= {"linestyle": "", "markersize": 5, "zorder": 3}
    return axes.plot(x, y, marker=layer.get("marker", "o" if kind == "points" else None), **style)[0]


def draw(chart: dict[str, Any]) -> str:
    """A chart as SVG, with one legend above its panels."""
    panels = chart["panels"]
    legend: dict[str, Any] = {}
    with figure(6.2, chart["height"] * len(panels) + 0.4) as drawn:
        for axes, panel in zip(drawn.subplots(len(panels), squeeze=False)[:, 0], panels):
            legend |= {layer["label"]: _layer(axes, layer) for layer in panel["layers"]}
            axes.locator_params("x", steps=[1, 2, 5, 10])  # so that years stay whole
            scales = {f"{axis}scale": "log" for axis in panel.get("log", "")}
            axes.set(xlabel=panel["x_label"], ylabel=panel["y_label"], **scales)
            for axis in "xy":
                if len(set(limits := panel.get(f"{axis}_limits", ()))) == 2:
                    axes.set(**{f"{axis}lim": limits})
            if names := panel.get("y_names"):
                axes.set_yticks(range(len(names)), names, fontsize=8)
                axes.invert_yaxis()
                axes.grid(axis="y", linewidth=0.3)
        legend.pop("", None)
        drawn.legend(
            list(legend.values()),
            list(legend),
            loc="outside upper center",
            ncols=3 if max(map(len, legend), default=0) < 24 else 2,
        )
        return to_svg(drawn)
