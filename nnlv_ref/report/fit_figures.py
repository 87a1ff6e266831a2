"""Series against time. Names stay outside the figures, where the page can wrap them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator

from nnlv_ref.arrays import Array
from nnlv_ref.report.drawing import COLOURS, data_uri, figure, to_svg
from nnlv_ref.report.fit_words import Result


def colour(k: int) -> str:
    """The colour of series k in every figure."""
    return COLOURS[k % len(COLOURS)]


def values(rows: Any) -> Array:
    """A result's numbers, with NaN where one is missing or has diverged."""
    return np.array(rows, float)


def _times(x: Sequence[Any]) -> Array:
    return np.array(x, "datetime64[s]" if isinstance(x[0], str) else float)


def _finish(axes: Axes, x: Array, shown: Array, data: Array, ticks: int) -> None:
    """Ticks that suit the times, and a range that a runaway model cannot stretch."""
    if x.dtype.kind == "M":
        locator = AutoDateLocator(minticks=2, maxticks=ticks + 2)
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(
            ConciseDateFormatter(locator, show_offset=np.ptp(x) < np.timedelta64(366, "D"))
        )
    else:
        axes.xaxis.set_major_locator(MaxNLocator(ticks, integer=bool(np.ptp(x) > ticks), steps=[1, 2, 5, 10]))
        axes.ticklabel_format(axis="x", useOffset=False)
    top = np.fmax.reduce(data, axis=None, initial=0) or 1
    low, high = (reduce(shown.clip(-top, 4 * top), axis=None) for reduce in (np.fmin.reduce, np.fmax.reduce))
    if np.isfinite(low):
        margin = 0.05 * (high - low) or 0.05 * top
        axes.set_ylim(low - margin, high + margin)
    axes.grid(axis="y", color="#e9ebee")


def history_figure(result: Result) -> str:
    """The data as dots and the model as lines, then the forecast, or a search's test rows."""
    x, u = _times(result["observed"]["x"]), values(result["observed"]["u"])
    shown = [u.ravel()]
    with figure(7.2, 3.8) as drawn:
        axes = drawn.subplots()
        for k in range(u.shape[1]):
            size = float(np.clip(30 / len(x) ** 0.5, 1.5, 4))
            axes.plot(x, u[:, k], "o", color=colour(k), markersize=size, markeredgewidth=0, alpha=0.6)
        if curves := result["curves"]:
            # One line a series, broken between the curves, draws far faster than one a curve.
            along = np.concatenate([_times([*curve["x"], curve["x"][-1]]) for curve in curves])
            model = np.vstack([values([*curve["u"], [None] * u.shape[1]]) for curve in curves])
            axes.plot(along, model, linewidth=1.1)
            shown.append(model.ravel().clip(0, 1.3 * np.nanmax(u)))
        if "forecast" in result:
            ahead = _times([result["observed"]["x"][-1], *result["forecast_x"]])
            path = values([result["start"], *result["forecast"]])
            axes.set_prop_cycle(None)
            axes.plot(ahead, path, "--", linewidth=1.6)
            axes.axvspan(ahead[0], ahead[-1], color="#f1f3f5", zorder=0)
            shown.append(path.ravel())
        else:
            axes.axvspan(_times([result["split_x"]])[0], x[-1], color="#f1f3f5", zorder=0)
        _finish(axes, x, np.concatenate(shown), u, 7)
        return data_uri(to_svg(drawn))


def forecast_figure(result: Result, k: int) -> str:
    """One series' latest rows, and its forecast within its interval."""
    x, u = _times(result["recent"]["x"]), values(result["recent"]["u"])[:, k]
    ahead = _times([result["recent"]["x"][-1], *result["forecast_x"]])
    path, lower, upper = (
        values([result["start"][k], *(row[k] for row in result[key])])
        for key in ("forecast", "lower", "upper")
    )
    with figure(3.4, 2.0) as drawn:
        axes = drawn.subplots()
        axes.fill_between(ahead, lower, upper, color=colour(k), alpha=0.18, linewidth=0)
        axes.plot(x, u, ".-", color=colour(k), linewidth=0.9, markersize=3)
        axes.plot(ahead, path, "--", color=colour(k), linewidth=1.8)
        _finish(axes, np.append(x, ahead), np.concatenate([u, lower, upper]), u, 4)
        return data_uri(to_svg(drawn))
