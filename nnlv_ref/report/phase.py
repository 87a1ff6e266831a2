"""The phase portrait of two or three series, for a fit and for an audit alike.

A portrait is a dict of plain values, in which None stands for a missing one. Only `names` is required.

    names        one for each series
    whole        the total of shares, which are drawn on a line or in a triangle. Otherwise pairs get planes
    planes       the pairs [x, y] to draw, by default all
    r, A         the model whose flow is drawn; `rate_unit` names its unit, and `step` is a row's length
    paths        trajectories, each (T, n)
    observed     the rows of each subject
    forecast     rows, from the last observed one
    equilibria   each with `u`, `feasible` and `kind`; one with a `label` takes a colour, and is in the legend
    marks        other points, each with `u` and `label`
    basins       over a plane's grid `x` and `y`, `z` is the index of the equilibrium reached, or -1
"""

from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from nnlv_ref.model import growth, rhs, simulate
from nnlv_ref.report.drawing import COLOURS, figure, to_svg
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.text import visible

Portrait = dict[str, Any]

CORNERS = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])
FLOW = "#9aa1aa"
OBSERVED = COLOURS[0]
FORECAST = COLOURS[1]
ARROWS = 14  # along a side
ROWS_AHEAD = 200  # the length of the path that stands for a flow in three dimensions
LONGEST_NAME = 24


def draw_portraits(portrait: Portrait) -> list[str]:
    """SVG texts: a line for two shares, a triangle for three, and otherwise a plane for each pair."""
    n = len(portrait["names"])
    if n not in (2, 3):
        return []
    views = [None] if portrait.get("whole") else portrait.get("planes", list(combinations(range(n), 2)))
    return [_draw(portrait, pair, alone=len(views) == 1) for pair in views]


def _draw(portrait: Portrait, pair: tuple[int, int] | None, alone: bool) -> str:
    width, height = (5.4, 4.2) if alone else (3.4, 3.1)
    with figure(width, height, fit_margins=False) as drawn:
        drawn.subplots_adjust(left=0.85 / width, bottom=0.55 / height, right=1 - 0.22 / width, top=0.95)
        axes = drawn.subplots()
        if pair:
            _plane(axes, portrait, list(pair))
        elif len(portrait["names"]) == 2:
            _line(axes, portrait)
        else:
            _triangle(axes, portrait)
        if axes.get_legend_handles_labels()[1]:
            axes.legend(loc="upper right", fontsize=8.5, frameon=True)
        return to_svg(drawn)


def _numbers(values: Any) -> Array:
    return np.array(values, float)


def _name(portrait: Portrait, k: int) -> str:
    name = visible(portrait["names"][k])
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…"


def _overlay(axes: Axes, portrait: Portrait, view: Array) -> None:
    """Everything that is given as states, projected by `view` (n, 2)."""

    def projected(states: Any) -> Array:
        """The rows of x and y. A series that is missing hides a point only where it is drawn."""
        drawn = view.any(axis=1)
        return (_numbers(states)[..., drawn] @ view[drawn]).T

    if paths := portrait.get("paths"):
        gap = [[None] * len(view)]  # lifts the pen, so that all are one line
        axes.plot(*projected([row for path in paths for row in [*path, *gap]]), color=FLOW, linewidth=0.7)
    for rows in portrait.get("observed", []):
        axes.plot(*projected(rows), ".-", color=OBSERVED, linewidth=0.6, markersize=3)
    if forecast := portrait.get("forecast"):
        axes.plot(*projected(forecast), "--s", color=FORECAST, linewidth=2, markersize=5, markevery=[0])
    for k, point in enumerate(portrait.get("equilibria", [])):
        if point["feasible"]:
            colour = COLOURS[k % len(COLOURS)] if "label" in point else "black"
            face = colour if point["kind"].startswith("stable") else "white"
            style = {"color": colour, "markerfacecolor": face, "label": point.get("label"), "zorder": 5}
            axes.plot(*projected(point["u"]), "o", **style)
    for mark in portrait.get("marks", []):
        axes.plot(*projected(mark["u"]), "x", color="black", label=mark["label"], zorder=6)


def _arrows(axes: Axes, places: Array, velocity: Array, spacing: Array) -> None:
    """The flow's direction at `places` (..., 2), by arrows that fit between them."""
    length = np.linalg.norm(velocity / spacing, axis=-1)
    moving = length > 0
    if moving.any():
        arrows = 0.7 * velocity[moving] / length[moving, None]
        to_scale: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1, "pivot": "middle"}
        axes.quiver(*places[moving].T, *arrows.T, color=FLOW, width=0.003, headwidth=4.5, **to_scale)


def _extent(portrait: Portrait) -> Array:
    """How far each series' axis runs: a little beyond the data or, with none, beyond all that is drawn."""
    if portrait.get("observed"):
        return 1.25 * np.nanmax(np.vstack([_numbers(rows) for rows in portrait["observed"]]), axis=0)
    points = [point["u"] for point in portrait.get("equilibria", []) + portrait.get("marks", [])]
    return 1.05 * np.nanmax(np.vstack([_numbers(u) for u in points + portrait.get("paths", [])]), axis=0)


def _plane(axes: Axes, portrait: Portrait, pair: list[int]) -> None:
    n = len(portrait["names"])
    top = _extent(portrait)[pair]
    if basins := portrait.get("basins"):
        reached = np.ma.masked_less(basins["z"], 0)
        tints: dict[str, Any] = {"cmap": ListedColormap(COLOURS), "vmin": 0, "vmax": len(COLOURS)}
        axes.pcolormesh(basins["x"], basins["y"], reached, alpha=0.25, rasterized=True, **tints)
    if "r" in portrait:
        r = _numbers(portrait["r"])
        A = _numbers(portrait["A"])
        if n == 2:
            spacing = top / ARROWS
            places = spacing * (np.moveaxis(np.indices((ARROWS, ARROWS)), 0, -1) + 0.5)
            _arrows(axes, places, rhs(r, A, places), spacing)
        else:  # a flow in three dimensions has no picture in two, but one trajectory has
            half_row = portrait["step"] / 2
            t = half_row * np.arange(2 * ROWS_AHEAD)
            path = simulate(r, A, _numbers(portrait["forecast"][0]), t, half_row).y
            axes.plot(*path[:, pair].T, color=FLOW, linewidth=1.2)
    _overlay(axes, portrait, np.eye(n)[:, pair])
    axes.set(xlim=(-0.03 * top[0], top[0]), ylim=(-0.03 * top[1], top[1]))
    axes.set(xlabel=_name(portrait, pair[0]), ylabel=_name(portrait, pair[1]))


def _share_velocity(portrait: Portrait, u: Array) -> Array:
    """du/dt with the total held: each share grows by its advantage over the average."""
    rates = growth(_numbers(portrait["r"]), _numbers(portrait["A"]), u)
    average = (u * rates).sum(axis=-1, keepdims=True) / portrait["whole"]
    return u * (rates - average)


def _triangle(axes: Axes, portrait: Portrait) -> None:
    view = CORNERS / portrait["whole"]
    if "r" in portrait:
        lattice = [(i, j, ARROWS - i - j) for i in range(1, ARROWS) for j in range(1, ARROWS - i)]
        shares = portrait["whole"] * np.array(lattice) / ARROWS
        _arrows(axes, shares @ view, _share_velocity(portrait, shares) @ view, np.full(2, 1 / ARROWS))
    axes.fill(*CORNERS.T, fill=False, edgecolor="#555d66", linewidth=0.8)
    _overlay(axes, portrait, view)
    for k, (side, rise) in enumerate([("left", -0.07), ("right", -0.07), ("center", 0.04)]):
        axes.text(CORNERS[k, 0], CORNERS[k, 1] + rise, _name(portrait, k), horizontalalignment=side)
    axes.set(position=(0, 0, 1, 1), aspect="equal", xlim=(-0.04, 1.04), ylim=(-0.1, 0.96))
    axes.set_axis_off()


def _line(axes: Axes, portrait: Portrait) -> None:
    """Two shares are one number, so the portrait is its rate of change."""
    first = np.linspace(0, portrait["whole"], 100)
    shares = np.column_stack([first, portrait["whole"] - first])
    axes.plot(first, _share_velocity(portrait, shares)[:, 0], color=FLOW)
    _overlay(axes, portrait, np.array([[1.0, 0], [0, 0]]))
    axes.set(xlabel=_name(portrait, 0), ylabel=f"its change {portrait['rate_unit']}")
