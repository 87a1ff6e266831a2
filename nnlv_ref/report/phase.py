"""The phase portrait of a fit of two or three series.

A portrait is a dict of plain values, in which None stands for a missing one.

    names        one for each series
    whole        the total of shares, which are drawn on a line or in a triangle. Otherwise pairs get planes
    r, A         the model whose flow is drawn; `rate_unit` names its unit, and `step` is a row's length
    observed     the rows of each subject
    forecast     rows, from the last observed one
    equilibria   each with `u`, `feasible` and `kind`
"""

from itertools import combinations
from typing import Any

import numpy as np

from nnlv_ref.audit.charts import FAINT, Chart, layer, panel
from nnlv_ref.model import growth, rhs, simulate
from nnlv_ref.report.drawing import draw
from nnlv_ref.support.arrays import Array

Portrait = dict[str, Any]

CORNERS = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])
ARROWS = 14  # along a side
ROWS_AHEAD = 200  # the length of the path that stands for a flow in three dimensions
LONGEST_NAME = 24


def draw_portraits(portrait: Portrait) -> list[str]:
    """SVG texts: a line for two shares, a triangle for three, and otherwise a plane for each pair."""
    n = len(portrait["names"])
    if n not in (2, 3):
        return []
    portrait = portrait | {key: np.array(portrait[key], float) for key in ("r", "A", "forecast")}
    if portrait["whole"]:
        views = [_line(portrait) if n == 2 else _triangle(portrait)]
    else:
        views = [_plane(portrait, list(pair)) for pair in combinations(range(n), 2)]
    size = {"width": 5.4, "height": 4.0} if len(views) == 1 else {"width": 3.4, "height": 2.9}
    return [draw({"panels": [view], **size}) for view in views]


def _name(portrait: Portrait, k: int) -> str:
    name: str = portrait["names"][k]
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…"


def _states(portrait: Portrait, view: Array) -> list[Chart]:
    """The data, the forecast and the equilibria, projected by `view` (n, 2)."""

    def projected(states: Any) -> Array:
        """The rows of x and y. A series that is missing hides a point only where it is drawn."""
        drawn = view.any(axis=1)
        return (np.array(states, float)[..., drawn] @ view[drawn]).T

    layers = [
        layer("line", "", *projected(rows), colour=0, marker=".", width=0.6, size=3)
        for rows in portrait["observed"]
    ]
    layers.append(layer("line", "", *projected(portrait["forecast"]), colour=1, dashed=True, width=2))
    layers.append(layer("points", "", *projected(portrait["forecast"][0]), colour=1, marker="s"))
    for point in portrait["equilibria"]:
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


def _plane(portrait: Portrait, pair: list[int]) -> Chart:
    n = len(portrait["names"])
    observed = np.vstack([np.array(rows, float) for rows in portrait["observed"]])
    top = 1.25 * np.nanmax(observed, axis=0)[pair]
    if n == 2:
        spacing = top / ARROWS
        places = spacing * (np.moveaxis(np.indices((ARROWS, ARROWS)), 0, -1) + 0.5)
        flow = _arrows(places, rhs(portrait["r"], portrait["A"], places), spacing)
    else:  # a flow in three dimensions has no picture in two, but one trajectory has
        half_row = portrait["step"] / 2
        t = half_row * np.arange(2 * ROWS_AHEAD)
        path = simulate(portrait["r"], portrait["A"], portrait["forecast"][0], t, half_row).y
        flow = [layer("line", "", *path[:, pair].T, colour=FAINT, width=1.2)]
    x_limits, y_limits = np.outer(top, [-0.03, 1])
    layers = flow + _states(portrait, np.eye(n)[:, pair])
    return panel(
        _name(portrait, pair[0]), _name(portrait, pair[1]), layers, x_limits=x_limits, y_limits=y_limits
    )


def _share_velocity(portrait: Portrait, u: Array) -> Array:
    """du/dt with the total held: each share grows by its advantage over the average."""
    rates = growth(portrait["r"], portrait["A"], u)
    average = (u * rates).sum(axis=-1, keepdims=True) / portrait["whole"]
    return u * (rates - average)


def _triangle(portrait: Portrait) -> Chart:
    view = CORNERS / portrait["whole"]
    lattice = [(i, j, ARROWS - i - j) for i in range(1, ARROWS) for j in range(1, ARROWS - i)]
    shares = portrait["whole"] * np.array(lattice) / ARROWS
    layers = _arrows(shares @ view, _share_velocity(portrait, shares) @ view, np.full(2, 1 / ARROWS))
    layers.append(layer("line", "", *CORNERS[[0, 1, 2, 0]].T, colour="#555d66", width=0.8))
    layers += _states(portrait, view)
    for k, (side, rise) in enumerate([("left", -0.07), ("right", -0.07), ("center", 0.04)]):
        layers.append(
            layer("text", "", CORNERS[k, 0], CORNERS[k, 1] + rise, text=_name(portrait, k), align=side)
        )
    return panel("", "", layers, bare=True, x_limits=(-0.04, 1.04), y_limits=(-0.1, 0.96))


def _line(portrait: Portrait) -> Chart:
    """Two shares are one number, so the portrait is its rate of change."""
    first = np.linspace(0, portrait["whole"], 100)
    shares = np.column_stack([first, portrait["whole"] - first])
    change = layer("line", "", first, _share_velocity(portrait, shares)[:, 0], colour=FAINT)
    states = _states(portrait, np.array([[1.0, 0], [0, 0]]))
    return panel(_name(portrait, 0), f"its change {portrait['rate_unit']}", [change, *states])
