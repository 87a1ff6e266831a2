"""Series against time. Names stay outside the figures, where the page can wrap them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from nnlv_ref.report.drawing import COLOURS, figure, to_svg
from nnlv_ref.report.fit_words import Result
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


def values(rows: Any) -> Array:
    """A result's numbers, with NaN where one is missing or has diverged."""
    return np.array(rows, float)


def logarithmic(result: Result) -> bool:
    """Whether the series range or differ too much in size to share a plain scale."""
    peaks = np.nan_to_num(values(result["observed"]["u"])).max(axis=0)
    unlike = not result["whole"] and bool(peaks.max() > UNLIKE * peaks[peaks > 0].min())
    return unlike or result["logarithmic"]


def _times(x: Sequence[Any]) -> Array:
    return np.array(x, "datetime64[s]" if isinstance(x[0], str) else float)


@contextmanager
def _chart(width: float, height: float) -> Iterator[tuple[Figure, Axes]]:
    """Fixed margins, since fitting them to the labels would double a figure's cost."""
    with figure(width, height, fit_margins=False) as drawn:
        drawn.subplots_adjust(
            left=0.62 / width, bottom=0.42 / height, right=1 - 0.2 / width, top=1 - 0.2 / height
        )
        axes = drawn.subplots()
        axes.grid(axis="y", color="#e9ebee")
        axes.ticklabel_format(axis="y", scilimits=(-3, 6), useOffset=False)
        yield drawn, axes


def _time_ticks(axes: Axes, x: Array, count: int) -> None:
    if x.dtype.kind == "M":
        locator = AutoDateLocator(minticks=2, maxticks=count + 2)
        within_a_year = np.ptp(x) < np.timedelta64(366, "D")
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, show_offset=within_a_year))
    else:
        axes.xaxis.set_major_locator(MaxNLocator(count, integer=bool(np.ptp(x) > count), steps=[1, 2, 5, 10]))
        axes.ticklabel_format(axis="x", useOffset=False)


def _plain_range(axes: Axes, data: Array, *others: Array) -> None:
    """A range that a runaway model cannot stretch."""
    top = np.nan_to_num(data).max() or 1
    shown = np.concatenate([part.ravel() for part in (data, *others)]).clip(-top, RUNAWAY * top)
    if (shown := shown[np.isfinite(shown)]).size:
        margin = 0.05 * (np.ptp(shown) or top)
        axes.set_ylim(shown.min() - margin, shown.max() + margin)


def _log_range(axes: Axes, data: Array) -> None:
    top = np.nanmax(data)
    axes.set_ylim(max(data[data > 0].min(), top / 10**DECADES) / 2, 2 * top)
    axes.set_yscale("log", nonpositive="mask")
    axes.yaxis.set_major_locator(LogLocator(numticks=DECADES + 3))
    axes.yaxis.set_minor_locator(NullLocator())


def _last_row(forecast: Result) -> list[float | None]:
    """Where a forecast's line begins. A series that ended earlier has no value there."""
    return list(forecast["recent"]["u"][-1])


def _shade_inputs(axes: Axes, inputs: Result, subject: int) -> None:
    """Mark the times at which an input is on, unless one always is."""
    rows = np.equal(inputs["subject"], subject)
    active = np.array([any(row) for row in inputs["v"]], bool)[rows]
    if active.any() and not active.all():
        until_the_next_row = active | np.append(False, active[:-1])
        style: dict[str, Any] = {"color": INPUT_SHADE, "zorder": 0, "transform": axes.get_xaxis_transform()}
        axes.fill_between(_times(inputs["x"])[rows], 0, active * 1, until_the_next_row, step="post", **style)


def history_figure(
    result: Result, subject: int = 0, forecast: Result | None = None, small: bool = False
) -> str:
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
    path = values([_last_row(forecast), *forecast["forecast"]]) if forecast else u[-1:]

    with _chart(*((4.6, 2.9) if small else (7.2, 3.8))) as (drawn, axes):
        dot = float(np.clip(30 / len(x) ** 0.5, 1.5, 3 if small else 4.5))
        for k in range(n):
            axes.plot(x, u[:, k], "o", color=colour(k), markersize=dot, markeredgewidth=0, alpha=0.6)
            axes.plot(along, model[:, k], color=colour(k), linewidth=1.1)
            axes.plot(ahead, path[:, k], "--", color=colour(k), linewidth=1.5)
        axes.axvspan(
            _times([result["split_x"]])[0] if "split_x" in result else x[-1], ahead[-1], color=SHADE, zorder=0
        )
        _shade_inputs(axes, result["input_values"], subject)
        _time_ticks(axes, np.append(x, ahead), 5 if small else 7)
        if logarithmic(result):
            _log_range(axes, values(observed["u"]))
        else:
            _plain_range(axes, u, model.clip(0, OVERSHOOT * np.nanmax(u)), path)
        return to_svg(drawn)


def forecast_figure(result: Result, k: int) -> str:
    """One series' latest rows, and its forecast within its interval. SVG text."""
    x = _times(result["recent"]["x"])
    u = values(result["recent"]["u"])[:, k]
    ahead = np.append(x[-1:], _times(result["forecast_x"]))
    path, lower, upper = (
        values([_last_row(result), *result[key]])[:, k] for key in ("forecast", "lower", "upper")
    )
    seen = ~np.isnan(u)
    with _chart(3.4, 2.1) as (drawn, axes):
        axes.fill_between(ahead, lower, upper, color=colour(k), alpha=0.18, linewidth=0)
        axes.plot(x[seen], u[seen], ".-", color=colour(k), linewidth=0.9, markersize=3)
        axes.plot(ahead, path, "--", color=colour(k), linewidth=1.8)
        axes.locator_params("y", nbins=4)
        _time_ticks(axes, np.append(x, ahead), 4)
        _plain_range(axes, u, lower, upper)
        return to_svg(drawn)


def phase_figures(result: Result) -> list[str]:
    """The phase portrait of two or three series. SVG texts."""
    u = values(result["observed"]["u"])
    subject = np.array(result["observed"]["subject"])
    model = {key: result[key] for key in ("names", "whole", "r", "A", "rate_unit", "step", "equilibria")}
    observed = [_joined(u[subject == k]) for k in np.unique(subject)]
    return draw_portraits(model | {"observed": observed, "forecast": [result["start"], *result["forecast"]]})


def _joined(u: Array) -> Array:
    """Rows with the gaps inside each series bridged, as series measured at different times need."""
    return pd.DataFrame(u).interpolate(limit_area="inside").to_numpy()
