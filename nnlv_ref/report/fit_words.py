"""What a forecast's numbers say, in sentences that the terminal and the page share."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from nnlv_ref.forecast.prediction import MODEL
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import counted
from nnlv_ref.support.messages import number as any_number

Result = Mapping[str, Any]
number = partial(any_number, digits=3)

TIE = 0.05  # six origins cannot tell errors this close apart
CALENDAR = ("year", "quarter", "month", "week", "day", "hour", "minute", "second", "step", "row")
RIVALS = {
    MODEL: "the Lotka-Volterra model alone",
    "last season": "repeating the last season",
    "ARIMA": "ARIMA(2,1,2)",
    "algorithm1": "Algorithm 1 (crypto paper)",
    "ffnn2hl": "FFNN2HL (telecom paper)",
}
PLANNED = "The forecast is the model's run under the planned inputs, which hold after their last row."
PLAN_IGNORED = (
    "We cannot tell what the planned inputs would do, so this forecast ignores them. Only the Lotka-Volterra "
    "model knows the inputs, and it diverges or forecasts far worse than methods that do not."
)
TOTAL_HELD = (
    "The coefficients are the method's own, but the forecast holds the total at the whole: shares do not "
    "determine how the total behaves, and left free it usually blows up."
)


def values(rows: Any) -> Array:
    """A result's numbers, with NaN where one is missing or has diverged."""
    return np.array(rows, float)


def columns(rows: Sequence[Sequence[str]]) -> str:
    """Rows of cells, lined up for a terminal."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = ([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in rows)
    return "\n".join("  " + "  ".join(line).rstrip() for line in lines)


def overview(result: Result) -> str:
    """What was fitted."""
    kind = f"shares of {result['whole']:g}" if result["whole"] else "abundances"
    subjects = f" of {len(result['subjects'])} subjects" if len(result["subjects"]) > 1 else ""
    rows = f"{result['n_observations']:,} rows{subjects} from {result['first']} to {result['last']}"
    inputs = f" Inputs: {', '.join(result['input_names'])}." if result["input_names"] else ""
    return f"{len(result['names'])} series ({kind}), {rows}.{inputs}"


def whose(result: Result) -> str:
    """The words after "Forecast" that name its subject, if there are several."""
    return f" for subject {result['forecast_subject']}" if len(result["subjects"]) > 1 else ""


def latest(result: Result, k: int) -> str:
    """A series' last observed value, with its time if that is before the last row."""
    value = result["latest"]["u"][k]
    time = result["latest"]["times"][k]
    if value is None:
        return "not observed"
    return number(value, digits=4) + ("" if time == result["forecast_from"] else f" (at {time})")


def forecast_table(result: Result) -> str:
    """Each series' latest value and the end of its forecast, for a terminal."""
    horizon = result["forecast_times"][-1]
    rows = [
        ["", f"last ({result['forecast_from']})", f"forecast ({horizon})", f"{result['level']:.0%} interval"]
    ]
    for k, name in enumerate(result["names"]):
        end, lower, upper = (result[key][-1][k] for key in ("forecast", "lower", "upper"))
        interval = "" if end is None else f"{number(lower)} to {number(upper)}"
        rows.append([name, latest(result, k), number(end, digits=4), interval])
    return columns(rows)


def assumptions(result: Result) -> list[str]:
    """What the forecast takes for granted."""
    found = [TOTAL_HELD] if result["total_held"] and not result["weights"] else []
    if result["input_names"] and not _ignores_plan(result):
        found.append(PLANNED if result["planned_inputs"] else "Inputs keep their last values.")
    if result["season"]:
        found.append(f"The forecast has a season of {result['season']:g} steps.")
    if result["period"]:
        found.append(f"The forecast follows a cycle of {span(result, result['period'])}.")
    return found


def _ignores_plan(result: Result) -> bool:
    return bool(result.get("planned_inputs")) and result["weights"].get("interactions") == 0


def span(result: Result, length: float) -> str:
    """A length of time, with its unit."""
    unit = result["time_unit"]
    return f"{number(length)} {unit}s" if unit in CALENDAR else f"{number(length)} ({unit})"


def verdict(result: Result) -> tuple[str, str]:
    """How the forecast, and the model alone, did in the backtest: good, mixed or bad, and in words."""
    test = result["backtest"]
    scores = {row["method"]: row for row in test["results"]}
    if (own := scores.get(result["method"])) is None:
        return "mixed", "There are too few rows for a backtest, so this forecast is untested."
    grade, outcome = _against_no_change(own)
    tried = f"{counted(len(test['origins']), 'backtest')} of {counted(test['lead'], 'row')}"
    text = f"In {tried}, the forecast {outcome}."
    for name, title in RIVALS.items():
        if name == MODEL and name in scores:
            text += f" The Lotka-Volterra model alone {_against_no_change(scores[name])[1]}."
        elif name in scores and (scores[name]["relative"] or math.inf) < (1 - TIE) * (own["relative"] or 0):
            gain = 1 - scores[name]["relative"] / own["relative"]
            text += f" The forecast loses to {title}, whose error was {gain:.0%} smaller."
            grade = "mixed" if grade == "good" else grade
    return grade, text


def _against_no_change(score: Result) -> tuple[str, str]:
    ratio = score["relative"]
    if score["diverged"]:
        return "bad", f"diverged in {score['diverged']}: it loses to assuming no change"
    if ratio > 1 + TIE:
        return "bad", f"loses to assuming no change: its error was {number(ratio)} times as large"
    if ratio < 1 - TIE:
        return "good", f"beats assuming no change: its error was {min(1 - ratio, 0.99):.0%} smaller"
    return "mixed", f"is about level with assuming no change: its error was {ratio:.2f} times as large"


def warnings(result: Result) -> list[str]:
    """What is wrong with the forecast itself."""
    found = [PLAN_IGNORED] if _ignores_plan(result) else []
    if result["diverged"]:
        time = next(time for time, row in zip(result["forecast_times"], result["forecast"]) if None in row)
        found.append(f"The forecast diverges at {time}, and has no values from then.")
    return found
