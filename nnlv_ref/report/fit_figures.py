"""Series against time. Names stay outside the figures, where the page can wrap them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from nnlv_ref.audit.charts import Chart, layer, panel
from nnlv_ref.report.drawing import COLOURS, draw
from nnlv_ref.report.fit_words import Result, values
from nnlv_ref.report.phase import draw_portraits
from nnlv_ref.support.arrays import Array

SHADE = "#f1f3f5"
INPUT_SHADE = "#fdf3d6"
UNLIKE = 20  # the ratio of two series' peaks from which abundances are drawn on a logarithmic scale
DECADES = 6  # the most that such a scale spans
RUNAWAY = 4  # times the data's peak: the most that a forecast may stretch a figure
OVERSHOOT = 1.3  # the same for a fitted curve
MORE_COLOURS = ("#b2182b", "#7fbc41", "#003f5c", "#f4a6c8", "#00b8b0", "#b8b000", "#000000")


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
    """The phase portrait of two or three series. SVG texts."""
    subjects = pd.DataFrame(values(result["observed"]["u"])).groupby(np.array(result["observed"]["subject"]))
    model = {key: result[key] for key in ("names", "whole", "r", "A", "rate_unit", "step", "equilibria")}
    # Series that were measured at different times need their gaps bridged.
    observed = [rows.interpolate(limit_area="inside").to_numpy() for _, rows in subjects]
    return draw_portraits(model | {"observed": observed, "forecast": [result["start"], *result["forecast"]]})
