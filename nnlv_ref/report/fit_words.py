"""What a fit's numbers say, in sentences that the terminal and the page share."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

Result = Mapping[str, Any]

TIE = 0.05  # six origins cannot tell errors this close apart
RIVALS = {
    "ARIMA": "ARIMA(2,1,2)",
    "algorithm1": "Algorithm 1 (crypto paper)",
    "ffnn2hl": "FFNN2HL (telecom paper)",
}
KINDS = {
    "none": "none with this total",
    "singular": "singular: no isolated equilibrium",
    "centre": "centre (neutral cycles)",
    "non-hyperbolic": "neutral (non-hyperbolic)",
}


def number(value: float | None, digits: int = 3) -> str:
    """A number for reading. In a result, only a diverged value is None."""
    if value is None or not math.isfinite(value):
        return "diverged"
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e12 else f"{value + 0.0:.{digits}g}"


def columns(rows: Sequence[Sequence[str]]) -> str:
    """Rows of cells, lined up for a terminal."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = ([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in rows)
    return "\n".join("  " + "  ".join(line) for line in lines)


def overview(result: Result) -> str:
    """What was fitted."""
    kind = f"shares of {result['whole']:g}" if result["whole"] else "abundances"
    rows = f"{result['n_observations']:,} rows from {result['first']} to {result['last']}"
    return f"{len(result['names'])} series ({kind}), {rows}."


def verdict(result: Result) -> tuple[str, str]:
    """How the method did in the backtest: good, mixed or bad, and the same in words."""
    test = result["backtest"]
    scores = {row["method"]: row for row in test["results"]}
    if (own := scores.get(result["method"])) is None:
        return "mixed", "There are too few rows for a backtest, so this forecast is untested."
    count = len(test["origins"])
    tried = f"In {count} backtest{'s' * (count > 1)} of {test['lead']} row{'s' * (test['lead'] > 1)}"
    if own["diverged"]:
        return "bad", f"{tried}, this method diverged in {own['diverged']}: it loses to assuming no change."
    ratio = own["relative"]
    if ratio > 1 + TIE:
        grade, text = "bad", f"loses to assuming no change: its error was {number(ratio)} times as large"
    elif ratio < 1 - TIE:
        grade, text = "good", f"beats assuming no change: its error was {1 - ratio:.0%} smaller"
    else:
        grade, text = (
            "mixed",
            f"is about level with assuming no change: its error was {ratio:.2f} times as large",
        )
    better = [
        f" It loses to {title}, whose error was {1 - scores[name]['relative'] / ratio:.0%} smaller."
        for name, title in RIVALS.items()
        if name in scores and (scores[name]["relative"] or math.inf) < (1 - TIE) * ratio
    ]
    return "mixed" if better and grade == "good" else grade, f"{tried}, this method {text}.{''.join(better)}"


def warnings(result: Result) -> list[str]:
    """What is wrong with the forecast itself. The default method gives cause for none of these."""
    found, forecast = [], np.array(result["forecast"], float)
    finite = forecast[np.isfinite(forecast).all(axis=1)]
    if result["diverged"]:
        found.append(
            f"The forecast diverges at {result['forecast_times'][len(finite)]}, and has no values from then."
        )
    if (finite < 0).any():
        found.append("The forecast has negative values.")
    if result["whole"] and (abs(finite.sum(axis=1) / result["whole"] - 1) > 0.03).any():
        found.append("The forecast shares do not add up to the whole.")
    if result["undetermined"]:
        found.append(
            "The data do not determine these coefficients: others fit as well within rounding"
            + (", since shares fix only r_i + A_ij." if result["whole"] else ".")
            + " Do not interpret their signs or the equilibria."
        )
    return found


def sign(bounds: Sequence[float]) -> int:
    """1 or -1 if an interval lies wholly on that side of zero, and otherwise 0."""
    return (bounds[0] > 0) - (bounds[1] < 0)


def findings(result: Result) -> list[str]:
    """The signs that the intervals settle, and no others."""
    if result["bounds"] is None or result["undetermined"]:
        return []
    names, bounds = result["names"], np.moveaxis(np.array(result["bounds"]), 0, -1).tolist()
    pairs = [(i, j) for i in range(len(names)) for j in range(len(names))]
    if result["advantages"]:
        sides = [sign(row[0]) * (start > 0) for row, start in zip(bounds, result["start"])]
        found = [
            f"{title} now: {', '.join(movers)}."
            for title, side in (("Gaining share", 1), ("Losing share", -1))
            if (movers := [name for name, own in zip(names, sides) if own == side])
        ]
        lower = result["advantages"]["bounds"][0]
        for i, name in enumerate(names if result["interactions_help"] else []):
            if losers := [other for j, other in enumerate(names) if j != i and lower[i][j] > 0]:
                found.append(f"{name} gains from {', '.join(losers)}.")
        return found
    if result["whole"] or result["interactions_help"] is False:
        return []
    verbs = {1: "raises", -1: "lowers"}
    return [
        f"{names[j]} {verbs[side]} {'its own growth' if i == j else f'the growth of {names[i]}'}."
        for i, j in pairs
        if (side := sign(bounds[i][j + 1]))
    ]


def state(result: Result, u: Sequence[float]) -> str:
    """A state in words, without the series that have all but vanished."""
    peaks = np.fmax.reduce(np.array(result["observed"]["u"], float))
    left = [f"{name} {number(x)}" for name, x, peak in zip(result["names"], u, peaks) if abs(x) > peak / 1000]
    if len(left) == len(u):
        return ", ".join(left)
    return f"{', '.join(left)}, with the rest near zero" if left else "zero in every series"
