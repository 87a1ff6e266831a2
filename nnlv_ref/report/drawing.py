"""The one way to a figure: a chart, as audit/charts.py describes it, becomes SVG that never varies.

Matplotlib is used as if its user had no settings, and their own plots keep those that they have.
"""

import io
import os
import warnings
from contextlib import AbstractContextManager, chdir, suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from sys import modules
from typing import TYPE_CHECKING, Any

import numpy as np

from nnlv_ref.audit.charts import Chart
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import visible

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

# Okabe and Ito's palette, which colour-blind readers can tell apart, and three more.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7a5195", "#8c6d31", "#666666")
GRID = "#e9ebee"
SHORT_LOG_AXIS = 100  # the ratio of its ends
KEPT = ("backend", "date.epoch")  # no SVG shows these settings, and Matplotlib would never give them back
STYLE = {
    "axes.formatter.limits": (-5, 6),
    "axes.formatter.useoffset": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9.5,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "nnlv",
    "text.parse_math": False,  # a user's "$" is a dollar sign
}

# In inches. Margins are fixed, because fitting them to the labels would draw each figure twice.
WIDTH = 6.4
BESIDE_TICKS = 0.62
UNDER_TICKS = 0.4
RIGHT = 0.25
TEXT_LINE = 0.21
LETTER = 0.068
BETWEEN_TICKS = 0.85


def _first_import() -> None:
    """Matplotlib reads MPLBACKEND and a matplotlibrc as it is imported, and fails on any that is unusable.

    So it is imported beside its own default file, which then comes first, and is given the user's afterwards.
    """
    package: Any = find_spec("matplotlib")
    backend = os.environ.pop("MPLBACKEND", None)
    try:
        with chdir(Path(package.origin).parent / "mpl-data"):
            library = import_module("matplotlib")
    finally:
        if backend is not None:
            os.environ["MPLBACKEND"] = backend
    with suppress(ValueError, OSError):
        own = library.rc_params_from_file(library.matplotlib_fname(), use_default_template=False)
        library.rcParams.update(own)
        library.rcParamsOrig.update(own)
    if backend:
        with suppress(ValueError):
            library.rcParams["backend"] = backend


def _default_settings() -> AbstractContextManager[None]:
    """A block in which Matplotlib has its default settings and our style. Import its parts only inside."""
    if "matplotlib" not in modules:
        _first_import()
    library = import_module("matplotlib")
    defaults = {key: library.rcParamsDefault[key] for key in library.rcParamsDefault if key not in KEPT}
    return library.rc_context(defaults | STYLE)


def draw(chart: Chart) -> str:
    """The chart as SVG. Control characters in its labels, which XML forbids, are spelt out."""
    svg = io.StringIO()
    with _default_settings(), warnings.catch_warnings():
        # The browser draws the text, so it does not matter that the font used for layout lacks a script.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        no_metadata = dict.fromkeys(["Date", "Creator", "Format", "Type"])
        _figure(chart).savefig(svg, format="svg", metadata=no_metadata)
    return visible(svg.getvalue())


def _figure(chart: Chart) -> Any:
    """The panels, one above the other and under one legend."""
    from matplotlib.figure import Figure

    panels = chart["panels"]
    width = chart.get("width", WIDTH)
    labels = {layer["label"] for panel in panels for layer in panel["layers"]} - {""}
    columns = 3 if max(map(len, labels), default=0) < 22 else 2
    above = TEXT_LINE * (1 + np.ceil(len(labels) / columns))
    below = UNDER_TICKS + TEXT_LINE * any(panel["x_label"] for panel in panels)
    longest_name = max((len(name) for panel in panels for name in panel.get("y_names", ())), default=0)
    least_left = BESIDE_TICKS + TEXT_LINE * any(panel["y_label"] for panel in panels)
    left = np.clip(LETTER * (longest_name + 2), least_left, width / 2)
    height = above + chart["height"] * len(panels)

    figure = Figure((width, height))
    legend: dict[str, Artist] = {}
    for rows_under, panel in zip(reversed(range(len(panels))), panels):
        bottom = rows_under * chart["height"] + below
        inches = np.array([left, bottom, width - left - RIGHT, chart["height"] - below])
        axes = figure.add_axes(tuple(inches / [width, height, width, height]))
        legend |= {layer["label"]: _layer(axes, layer) for layer in panel["layers"]}
        _scales(axes, panel, ticks=int(width / BETWEEN_TICKS))
    legend.pop("", None)
    if legend:
        figure.legend(list(legend.values()), list(legend), loc="upper center", ncols=columns)
    return figure


def _coordinates(values: Any) -> Array:
    """Dates, or numbers with NaN for those that are missing."""
    array = np.asarray(values)
    return array if array.dtype.kind == "M" else array.astype(float)


def _layer(axes: "Axes", layer: Chart) -> "Artist":
    """Draw a layer, and return what stands for it in the legend."""
    x = _coordinates(layer["x"])
    y = _coordinates(layer["y"])
    colour = layer.get("colour", 0)
    if not isinstance(colour, str):
        colour = COLOURS[colour % len(COLOURS)]
    pen: Chart = {
        "color": colour,
        "linestyle": "--" if layer.get("dashed") else "-",
        "linewidth": layer.get("width", 1.4),
    }
    marks: Chart = {
        "markersize": layer.get("size", 5),
        "markerfacecolor": "white" if layer.get("hollow") else colour,
        "alpha": layer.get("opacity"),
    }
    full_height = axes.get_xaxis_transform()
    match layer["kind"]:
        case "band":
            return axes.fill_between(x, y[0], y[1], alpha=0.2, linewidth=0, color=colour)
        case "shade":
            return axes.fill_between(x, y, step="post", color=colour, lw=0, zorder=0, transform=full_height)
        case "rule":
            return axes.vlines(x, 0, 1, transform=full_height, **pen)
        case "arrows":
            to_scale: Chart = {"angles": "xy", "scale_units": "xy", "scale": 1, "pivot": "middle"}
            return axes.quiver(x[0], y[0], x[1], y[1], color=colour, width=0.003, headwidth=4.5, **to_scale)
        case "regions":
            from matplotlib.colors import ListedColormap

            tints: Chart = {"cmap": ListedColormap(COLOURS), "vmin": 0, "vmax": len(COLOURS), "alpha": 0.25}
            axes.use_sticky_edges = False  # or a point on an edge would be cut in half
            return axes.pcolormesh(x, y, np.ma.masked_less(layer["z"], 0), rasterized=True, **tints)
        case "text":
            return axes.text(float(x), float(y), layer["text"], horizontalalignment=layer["align"])
        case "points":
            return axes.plot(x, y, layer.get("marker", "o"), color=colour, zorder=3, **marks)[0]
    return axes.plot(x, y, marker=layer.get("marker"), **pen, **marks)[0]


def _scales(axes: "Axes", panel: Chart, ticks: int) -> None:
    """Give a panel its scales, limits and labels, with about so many ticks along x."""
    axes.set(xlabel=panel["x_label"], ylabel=panel["y_label"])
    _x_ticks(axes, np.asarray(panel["layers"][0]["x"]).dtype.kind == "M", ticks)
    for name, axis in {"x": axes.xaxis, "y": axes.yaxis}.items():
        is_log = name in panel.get("log", "")
        limits = panel.get(f"{name}_limits", ())
        if None not in limits and len(set(limits)) == 2:
            axes.set(**{f"{name}lim": limits})
        if is_log:
            getattr(axes, f"set_{name}scale")("log", nonpositive="mask")
            _log_ticks(axis)
    if names := panel.get("y_names"):
        axes.set_yticks(range(len(names)), names, fontsize=8)
        axes.set_ylim(len(names) - 0.5, -0.5)
    if names or panel.get("grid"):
        axes.grid(axis="y", color=GRID)
    if panel.get("bare"):
        axes.set(position=(0, 0, 1, 1), aspect="equal")
        axes.set_axis_off()


def _x_ticks(axes: "Axes", are_dates: bool, count: int) -> None:
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    span = np.ptp(axes.dataLim.intervalx)
    if are_dates:
        locator = AutoDateLocator(minticks=2, maxticks=count + 2)
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, show_offset=span < 366))
    else:  # years stay whole
        axes.locator_params("x", nbins=count, integer=bool(span > count), steps=[1, 2, 5, 10])


def _log_ticks(axis: "Axis") -> None:
    """A log axis's own labels are written as mathematics, and collide when it is short."""
    from matplotlib.ticker import LogLocator, NullLocator

    low, high = sorted(axis.get_view_interval())
    is_short = high < SHORT_LOG_AXIS * low
    axis.set_major_locator(LogLocator(subs=(1, 2, 3, 5) if is_short else (1,), numticks=9))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(NullLocator())
