"""The phase portrait of a fit with two or three series."""

import warnings
from itertools import combinations

import numpy as np
from matplotlib.axes import Axes

from nnlv_ref.arrays import Array
from nnlv_ref.model import rhs, simulate
from nnlv_ref.report.drawing import COLOURS, data_uri, figure, to_svg
from nnlv_ref.report.fit_figures import values
from nnlv_ref.report.fit_words import Result
from nnlv_ref.report.terminal import visible

CORNERS = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])
FLOW, AHEAD = "#b4bac2", COLOURS[1]


def phase_figures(result: Result) -> list[str]:
    """A line for two shares, a triangle for three, and otherwise one plane for each pair of series."""
    n, found = len(result["names"]), []
    if n not in (2, 3):
        return []
    for pair in [None] if result["advantages"] else combinations(range(n), 2):
        # The browser draws the names, so it does not matter that the font used for layout lacks a script.
        with figure(*((3.4, 3.1) if pair and n == 3 else (4.8, 4.2))) as drawn, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
            axes = drawn.subplots()
            if pair:
                _plane(axes, result, list(pair))
            else:
                (_line if n == 2 else _triangle)(axes, result)
            found.append(data_uri(to_svg(drawn)))
    return found


def _name(result: Result, k: int) -> str:
    name = visible(result["names"][k])
    return name if len(name) <= 24 else f"{name[:23]}…"


def _overlay(axes: Axes, result: Result, view: Array) -> None:
    """The data, the forecast and the feasible equilibria, projected by `view` (n, 2)."""
    data, ahead = (
        values(result["observed"]["u"]) @ view,
        values([result["start"], *result["forecast"]]) @ view,
    )
    axes.plot(*data.T, ".-", color=COLOURS[0], linewidth=0.6, markersize=3)
    axes.plot(*ahead.T, "--", color=AHEAD, linewidth=2)
    axes.plot(*ahead[0], "s", color=AHEAD, markersize=5)
    for point in result["equilibria"]:
        if point["feasible"]:
            face = "black" if point["kind"].startswith("stable") else "white"
            axes.plot(*(point["u"] @ view), "o", color="black", markerfacecolor=face, zorder=5)


def _flow(axes: Axes, x: Array, y: Array, velocity: Array) -> None:
    if np.nanmax(abs(velocity)) > 0:
        along, up = np.moveaxis(velocity / np.nanmax(abs(velocity)), -1, 0)
        axes.streamplot(x, y, along, up, color=FLOW, linewidth=0.7, density=0.8, arrowsize=0.9)


def _plane(axes: Axes, result: Result, pair: list[int]) -> None:
    r, A, n = values(result["r"]), values(result["A"]), len(result["names"])
    top = 1.25 * np.nanmax(values(result["observed"]["u"]), axis=0)[pair]
    if n == 2:
        x, y = np.linspace(0, top, 40).T
        _flow(axes, x, y, rhs(r, A, np.stack(np.meshgrid(x, y), axis=-1)))
    else:  # a flow in three dimensions has no picture in two, but one trajectory has
        path = simulate(r, A, result["start"], result["step"] * np.arange(400) / 2).y
        axes.plot(*path[np.isfinite(path).all(axis=1)][:, pair].T, color=FLOW, linewidth=1.2)
    _overlay(axes, result, np.eye(n)[:, pair])
    axes.set(xlim=(-0.03 * top[0], top[0]), ylim=(-0.03 * top[1], top[1]))
    axes.set(xlabel=_name(result, pair[0]), ylabel=_name(result, pair[1]))


def _triangle(axes: Axes, result: Result) -> None:
    x, y = np.linspace(0, 1, 90), np.linspace(0, CORNERS[2, 1], 90)
    points = np.stack([*np.meshgrid(x, y), np.ones((90, 90))], axis=-1)
    shares = points @ np.linalg.inv(np.column_stack([CORNERS, np.ones(3)]))
    velocity = rhs(np.zeros(3), result["advantages"]["M"], shares) @ CORNERS
    _flow(axes, x, y, np.where((shares >= -1e-9).all(axis=-1, keepdims=True), velocity, np.nan))
    axes.fill(*CORNERS.T, fill=False, edgecolor="#555d66", linewidth=0.8)
    _overlay(axes, result, CORNERS / result["whole"])
    for k, (side, rise) in enumerate([("left", -0.07), ("right", -0.07), ("center", 0.04)]):
        axes.text(CORNERS[k, 0], CORNERS[k, 1] + rise, _name(result, k), horizontalalignment=side)
    axes.set(aspect="equal", xlim=(-0.04, 1.04), ylim=(-0.1, 0.96))
    axes.set_axis_off()


def _line(axes: Axes, result: Result) -> None:
    """Two shares are one number, so the portrait is its rate of change."""

    def speed(first: Array) -> Array:
        return rhs(result["r"], result["A"], np.column_stack([first, result["whole"] - first]))[:, 0]

    x = np.linspace(0, result["whole"], 100)
    axes.plot(x, speed(x), color=FLOW)
    _overlay(axes, result, np.array([[1.0, 0], [0, 0]]))
    axes.set(xlabel=_name(result, 0), ylabel=f"its change {result['rate_unit']}")
