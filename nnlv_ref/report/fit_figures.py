"""A fit's figures. Those against time leave the names outside, where the page can wrap them."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from nnlv_ref.audit.charts import FAINT, Chart, layer, panel
from nnlv_ref.model import growth, rhs, simulate
from nnlv_ref.report.drawing import COLOURS, draw
from nnlv_ref.report.fit_words import Result, values
from nnlv_ref.support.arrays import Array

SHADE = "#f1f3f5"
INPUT_SHADE = "#fdf3d6"
UNLIKE = 20  # the ratio of two series' peaks from which abundances are drawn on a logarithmic scale
DECADES = 6  # the most that such a scale spans
RUNAWAY = 4  # times the data's peak: the most that a forecast may stretch a figure
OVERSHOOT = 1.3  # the same for a fitted curve
MORE_COLOURS = ("#b2182b", "#7fbc41", "#003f5c", "#f4a6c8", "#00b8b0", "#b8b000", "#000000")
CORNERS = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])
ARROWS = 14  # along a side
ROWS_AHEAD = 200  # the length of the path that stands for a flow in three dimensions
LONGEST_NAME = 24


def colour(k: int) -> str:
    """The colour of series k in every figure."""
    palette = COLOURS + MORE_COLOURS
    return palette[k % len(palette)]


def logarithmic(result: Result) -> bool:
    """Whether the series range or differ too much in size to share a plain scale."""
    peaks = np.nan_to_num(values(result["observed"]["u"])).max(axis=0)
    unlike = not result["whole"] and bool(peaks.max() > UNLIKE * peaks[peaks > 0].min())
    return unlike or result["logarithmic"]


def _times(x: Sequence[Any]) -> Array:
    return np.array(x, "datetime64[s]" if isinstance(x[0], str) else float)


def _plain_range(data: Array, *others: Array) -> Chart:
    """An axis that a runaway model cannot stretch."""
    top = np.nan_to_num(data).max() or 1
    shown = np.concatenate([part.ravel() for part in (data, *others)]).clip(-top, RUNAWAY * top)
    if not (shown := shown[np.isfinite(shown)]).size:
        return {}
    margin = 0.05 * (np.ptp(shown) or top)
    return {"y_limits": (shown.min() - margin, shown.max() + margin)}


def _log_range(data: Array) -> Chart:
    top = np.nanmax(data)
    return {"log": "y", "y_limits": (max(data[data > 0].min(), top / 10**DECADES) / 2, 2 * top)}


def _ahead(forecast: Result, key: str) -> Array:
    """A forecast's line, which begins at the last row. A series that ended earlier has no value there."""
    return values([forecast["recent"]["u"][-1], *forecast[key]])


def _input_shades(inputs: Result, subject: int) -> list[Chart]:
    """The times at which an input is on, unless one always is."""
    rows = np.equal(inputs["subject"], subject)
    active = np.array([any(row) for row in inputs["v"]], bool)[rows]
    if active.all() or not active.any():
        return []
    return [layer("shade", "", _times(inputs["x"])[rows], active, colour=INPUT_SHADE)]


def history_figure(result: Result, subject: int, forecast: Result | None) -> str:
    """One subject's data as dots, the model as lines, and a forecast as dashes. SVG text."""
    observed = result["observed"]
    rows = np.equal(observed["subject"], subject)
    x = _times(observed["x"])[rows]
    u = values(observed["u"])[rows]
    n = u.shape[1]
    # One line a series, broken between the curves, draws far faster than one a curve.
    curves = [curve for curve in result["curves"] if curve["subject"] == subject]
    along = np.concatenate([_times([*curve["x"], curve["x"][-1]]) for curve in curves])
    model = np.vstack([values([*curve["u"], [None] * n]) for curve in curves])
    ahead = np.append(x[-1:], _times(forecast["forecast_x"])) if forecast else x[-1:]
    path = _ahead(forecast, "forecast") if forecast else u[-1:]

    small = len(result["subjects"]) > 1
    dot = float(np.clip(25 / len(x) ** 0.5, 1, 2.5 if small else 4))
    unseen_from = _times([result["split_x"]])[0] if "split_x" in result else x[-1]
    layers = [layer("shade", "", [unseen_from, ahead[-1]], [1, 1], colour=SHADE)]
    layers += _input_shades(result["input_values"], subject)
    for k in range(n):
        layers.append(layer("points", "", x, u[:, k], colour=colour(k), size=dot, opacity=0.6))
        layers.append(layer("line", "", along, model[:, k], colour=colour(k), width=1.1))
        layers.append(layer("line", "", ahead, path[:, k], colour=colour(k), dashed=True))
    if logarithmic(result):
        scale = _log_range(values(observed["u"]))
    else:
        scale = _plain_range(u, model.clip(0, OVERSHOOT * np.nanmax(u)), path)
    size = {"width": 4.6, "height": 2.7} if small else {"width": 7.2, "height": 3.6}
    return draw({"panels": [panel("", "", layers, grid=True, **scale)], **size})


def forecast_figure(result: Result, k: int) -> str:
    """One series' latest rows, and its forecast within its interval. SVG text."""
    x = _times(result["recent"]["x"])
    u = values(result["recent"]["u"])[:, k]
    ahead = np.append(x[-1:], _times(result["forecast_x"]))
    path, lower, upper = (_ahead(result, key)[:, k] for key in ("forecast", "lower", "upper"))
    seen = ~np.isnan(u)
    layers = [
        layer("band", "", ahead, [lower, upper], colour=colour(k)),
        layer("line", "", x[seen], u[seen], colour=colour(k), marker=".", width=0.9, size=3),
        layer("line", "", ahead, path, colour=colour(k), dashed=True, width=1.8),
    ]
    axes = panel("", "", layers, grid=True, **_plain_range(u, lower, upper))
    return draw({"panels": [axes], "width": 3.4, "height": 1.9})


def phase_figures(result: Result) -> list[str]:
    """SVG texts: a line for two shares, a triangle for three, and for abundances a plane for each pair."""
    n = len(result["names"])
    if n not in (2, 3):
        return []
    if result["whole"]:
        views = [_line(result) if n == 2 else _triangle(result)]
    else:
        views = [_plane(result, list(pair)) for pair in combinations(range(n), 2)]
    size = {"width": 5.4, "height": 4.0} if len(views) == 1 else {"width": 3.4, "height": 2.9}
    return [draw({"panels": [view], **size}) for view in views]


def _name(result: Result, k: int) -> str:
    name: str = result["names"][k]
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…"


def _states(result: Result, view: Array) -> list[Chart]:
    """The data, the forecast and the equilibria, projected by `view` (n, 2)."""

    def projected(states: Any) -> Array:
        """The rows of x and y. A series that is missing hides a point only where it is drawn."""
        drawn = view.any(axis=1)
        return (values(states)[..., drawn] @ view[drawn]).T

    layers = []
    observed = result["observed"]
    for _, rows in pd.DataFrame(values(observed["u"])).groupby(np.array(observed["subject"])):
        bridged = rows.interpolate(limit_area="inside")  # series may be measured at different times
        layers.append(layer("line", "", *projected(bridged), colour=0, marker=".", width=0.6, size=3))
    ahead = [result["start"], *result["forecast"]]
    layers.append(layer("line", "", *projected(ahead), colour=1, dashed=True, width=2))
    layers.append(layer("points", "", *projected(result["start"]), colour=1, marker="s"))
    for point in result["equilibria"]:
        if point["feasible"]:
            is_stable = point["kind"].startswith("stable")
            layers.append(layer("points", "", *projected(point["u"]), colour="black", hollow=not is_stable))
    return layers


def _arrows(places: Array, velocity: Array, spacing: Array) -> list[Chart]:
    """The flow's direction at `places` (..., 2), by arrows that fit between them."""
    length = np.linalg.norm(velocity / spacing, axis=-1)
    moving = length > 0
    extents = 0.7 * velocity[moving] / length[moving, None]
    x, y = np.stack([places[moving].T, extents.T], axis=1)
    return [layer("arrows", "", x, y, colour=FAINT)] if moving.any() else []


def _plane(result: Result, pair: list[int]) -> Chart:
    n = len(result["names"])
    r, A = values(result["r"]), values(result["A"])
    top = 1.25 * np.nanmax(values(result["observed"]["u"]), axis=0)[pair]
    if n == 2:
        spacing = top / ARROWS
        places = spacing * (np.moveaxis(np.indices((ARROWS, ARROWS)), 0, -1) + 0.5)
        flow = _arrows(places, rhs(r, A, places), spacing)
    else:  # a flow in three dimensions has no picture in two, but one trajectory has
        half_row = result["step"] / 2
        t = half_row * np.arange(2 * ROWS_AHEAD)
        path = simulate(r, A, values(result["start"]), t, half_row).y
        flow = [layer("line", "", *path[:, pair].T, colour=FAINT, width=1.2)]
    x_limits, y_limits = np.outer(top, [-0.03, 1])
    layers = flow + _states(result, np.eye(n)[:, pair])
    return panel(_name(result, pair[0]), _name(result, pair[1]), layers, x_limits=x_limits, y_limits=y_limits)


def _share_velocity(result: Result, u: Array) -> Array:
    """du/dt with the total held: each share grows by its advantage over the average."""
    rates = growth(values(result["r"]), values(result["A"]), u)
    average = (u * rates).sum(axis=-1, keepdims=True) / result["whole"]
    return u * (rates - average)


def _triangle(result: Result) -> Chart:
    view = CORNERS / result["whole"]
    lattice = [(i, j, ARROWS - i - j) for i in range(1, ARROWS) for j in range(1, ARROWS - i)]
    shares = result["whole"] * np.array(lattice) / ARROWS
    layers = _arrows(shares @ view, _share_velocity(result, shares) @ view, np.full(2, 1 / ARROWS))
    layers.append(layer("line", "", *CORNERS[[0, 1, 2, 0]].T, colour="#555d66", width=0.8))
    layers += _states(result, view)
    for k, (side, rise) in enumerate([("left", -0.07), ("right", -0.07), ("center", 0.04)]):
        layers.append(
            layer("text", "", CORNERS[k, 0], CORNERS[k, 1] + rise, text=_name(result, k), align=side)
        )
    return panel("", "", layers, bare=True, x_limits=(-0.04, 1.04), y_limits=(-0.1, 0.96))


def _line(result: Result) -> Chart:
    """Two shares are one number, so the portrait is its rate of change."""
    first = np.linspace(0, result["whole"], 100)
    shares = np.column_stack([first, result["whole"] - first])
    change = layer("line", "", first, _share_velocity(result, shares)[:, 0], colour=FAINT)
    states = _states(result, np.array([[1.0, 0], [0, 0]]))
    return panel(_name(result, 0), f"its change {result['rate_unit']}", [change, *states])
