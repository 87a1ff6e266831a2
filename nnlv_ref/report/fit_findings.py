"""What a fitted model says, and how far the data bear it out, in sentences."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from nnlv_ref.report.fit_words import Result, number, span, values
from nnlv_ref.support.messages import joined

GOOD_FIT = 0.8  # of the variance
POOR_FIT = 0.5
SURE = 0.9  # the share of the coefficients that the data allow in which a statement must hold
LIKELY = 0.5  # the same, below which a destination is not worth naming
DISAGREEING = 3  # the rise in the coefficients' variance from which subjects are said to differ
LEAST_GAIN = 0.9  # a model whose squared error is over this part of no change's adds little to its restarts
CYCLIC = 3  # how much faster a disturbance must turn than fade or grow, to be called a cycle
FAR = 2  # times a series' peak: a limit beyond this is guessed, not seen
VANISHED = 1e-3  # of a series' peak
UNSETTLED = "The data do not determine where the series would settle"
DESCRIPTION = "Read the coefficients as a description of the past, and no more."
COMMON_DRIVER = "They may act on each other, but a hidden driver that they share would look the same."
NO_FORECAST = "That is the model's resting point, not a forecast."
OUT_OF_STEP = (
    "but the model does not stay in step with the data. If conditions changed on the way, fit the later rows "
    "alone with --from."
)
FREE_TOTAL = (
    "This method fits shares with their total left free, and holding the total can change its path, so do "
    "not rely on its equilibria. The default method holds the total throughout."
)
KINDS = {
    "singular": "singular: no isolated equilibrium",
    "centre": "centre (neutral cycles)",
    "non-hyperbolic": "neutral (non-hyperbolic)",
}


def quality(result: Result) -> tuple[str, str]:
    """How well the model fits: good, mixed or bad, and the same in words."""
    explained = result["explained"]
    restarts = result["restarts"]
    start = "each subject's start" if len(result["subjects"]) > 1 else "the start"
    how = {0: f"Run from {start}", 1: "Restarted once"}.get(restarts, f"Restarted {restarts:,} times")
    if any(None in row for row in result["fitted"]):
        return "bad", f"{how}, the model blows up."
    if explained <= 0:
        return "bad", f"{how}, the model fits the data worse than their mean does."
    text = f"{how}, the model explains {math.floor(100 * explained)}% of the variance"
    if result["logarithmic"]:
        text += " of the logarithms"
    if result["whole"]:
        text += f" (mean RMSE {number(float(np.nanmean(values(result['rmse']))))})"
    still = result["explained_by_no_change"]
    if still > 0 and 1 - explained > LEAST_GAIN * (1 - still):
        return "bad", f"{text}, but no change from each start explains {still:.0%}: the model adds little."
    if still > 0:
        text += f"; no change from each start explains {still:.0%}"
    return "good" if explained >= GOOD_FIT and not restarts else "mixed", f"{text}."


def interactions(result: Result) -> str:
    """The verdict of the test of interactions. Empty for one series."""
    test = result["test"]
    if len(result["names"]) == 1:
        return ""
    if test["obstacle"]:
        return f"We cannot tell whether the series interact: {test['obstacle']}. {DESCRIPTION}"
    p_value = f"p = {number(result['p_value'], digits=2)}"
    if result["interactions_help"]:
        return f"The series move together more than independent ones would ({p_value}). {COMMON_DRIVER}"
    wanders = test["p_wandering"] > test["significance"]
    rival = "independent series" if wanders else "series that each head for a limit of their own"
    if test["driven"]:
        rival += ", moved by a season or the inputs," if result["input_names"] else ", moved by a season,"
    p_value += f", where the test needs {test['significance']:g}"
    return f"The data do not show interactions: {rival} could look like this ({p_value}). {DESCRIPTION}"


def supported(result: Result) -> bool:
    """Whether the model may be interpreted: the test found interactions, or there is one series."""
    return bool(result["interactions_help"]) or len(result["names"]) == 1


def capacities(result: Result) -> str:
    """The carrying capacities, where there are any."""
    limits = zip(result["names"], result["competition"]["K"], _peaks(result)) if result["competition"] else []
    seen = [f"{name} {number(limit)}" for name, limit, peak in limits if 0 < (limit or 0) < FAR * peak]
    return f"The model's carrying capacities K: {', '.join(seen)}." if seen else ""


def pooling(result: Result) -> str:
    """That the subjects may not follow one model, if there is a sign of it."""
    advice = "To fit one alone, give --keep."
    if result["disagreement"] >= DISAGREEING:
        widening = number(math.sqrt(result["disagreement"]), digits=2)
        return f"The subjects differ, which makes the intervals {widening} times as wide. {advice}"
    if len(result["subjects"]) > 1 and result["explained"] < GOOD_FIT:
        return f"One model may not suit all the subjects. {advice}"
    return ""


def caveat(result: Result) -> str:
    """That the data leave a method's coefficients open, if they do."""
    if not result["undetermined"]:
        return ""
    why = ", since shares fix only r_i + A_ij" if result["whole"] else ""
    return (
        f"The data do not determine these coefficients: others fit as well within rounding{why}. "
        "Do not interpret their signs."
    )


def signs(bounds: Any) -> Any:
    """1 or -1 where an interval lies wholly on that side of zero, and otherwise 0."""
    lower, upper = values(bounds)
    return (lower > 0).astype(int) - (upper < 0)


def effect_bounds(result: Result) -> Any:
    """The bounds of the interactions that can be interpreted: A, or for shares the advantages."""
    if result["undetermined"] or result["bounds"] is None:
        return None
    return result["advantages"]["bounds"] if result["whole"] else values(result["bounds"])[:, :, 1:].tolist()


def findings(result: Result) -> list[str]:
    """The signs that the intervals settle, if the test supports interactions."""
    if (bounds := effect_bounds(result)) is None or not supported(result):
        return []
    names = result["names"]
    of_growth = {1: "raises the growth of", -1: "lowers the growth of"}
    verbs = {1: "can be invaded by", -1: "can keep out"} if result["whole"] else of_growth
    of_inputs = signs(result["B_bounds"]).T
    causes = [(name, of_growth, effects) for name, effects in zip(result["input_names"], of_inputs)]
    holder = "A market held by {}" if result["whole"] else "{}"
    causes += [(holder.format(name), verbs, effects) for name, effects in zip(names, signs(bounds).T)]
    found = []
    for cause, words, effects in causes:
        parts = [
            f"{words[side]} {joined(['itself' if name == cause else name for name in affected])}"
            for side in (1, -1)
            if (affected := [name for name, own in zip(names, effects) if own == side])
        ]
        found += [f"{cause} {'; and '.join(parts)}."] if parts else []
    return found


def determined(result: Result) -> str:
    """How many interactions have a sign. Empty without intervals, or without the test's support."""
    if (bounds := effect_bounds(result)) is None or not result["interactions_help"]:
        return ""
    n = len(result["names"])
    settled = np.count_nonzero(signs(bounds)[~np.eye(n, dtype=bool)])
    return f"The 90% intervals exclude zero for {settled} of the {n * (n - 1)} effects between series."


def destination(result: Result) -> str:
    """Where the model goes from the last row, and how sure that is."""
    run = result["long_run"]
    opening = f"Left to run{' with its inputs off' if result['input_names'] else ''}, the model"
    if not supported(result):
        return f"{UNSETTLED}."
    if result["fitted_with_free_total"]:
        return FREE_TOTAL
    if result["explained"] < POOR_FIT and result["method"] != "default":  # it has no draws to doubt it by
        return "The model follows the data too poorly to say where the series would settle."
    point = _rest_point(result)
    if point and _circled(point) and _cycles_seen(result, point):
        return f"{opening} {_cycles(result, point)}"
    if run["mean"] is None:
        return f"{opening} diverges within {run['steps']} steps, so it says nothing of the long run."
    if point is None or not point["kind"].startswith("stable"):
        return f"{opening} does not settle within {run['steps']} steps."
    if not result["whole"] and (point["u"] > FAR * _peaks(result)).any():
        return f"{UNSETTLED}: the model's answer lies far beyond them."
    doubt = f"{point['support'] or 0:.0%} of the models that the data allow"
    if not _holds(point, LIKELY):
        return f"{UNSETTLED}: this model's answer holds in {doubt}."
    settles = f"{opening} settles at {state(result, point['u'])}. {NO_FORECAST}"
    growth, turning = max(point["eigenvalues"])
    if abs(turning) > abs(growth) and _cycles_seen(result, point):
        settles += f" The model gets there through fading cycles. {_period(result, point)}"
    return settles if _holds(point, SURE) else f"{settles} Only {doubt} have such a stable state."


def _holds(point: dict[str, Any], share: float) -> bool:
    return point["support"] is None or point["support"] >= share


def _cycles(result: Result, point: dict[str, Any]) -> str:
    fate = "The cycles fade." if point["kind"].startswith("stable") else "The cycles do not fade."
    if not _holds(point, SURE):
        fate = "The data do not say whether the cycles fade."
    return f"cycles about {state(result, point['u'])}. {_period(result, point)} {fate}"


def _turn(point: dict[str, Any]) -> float:
    """The time of one small cycle about an equilibrium."""
    return math.tau / abs(max(point["eigenvalues"])[1])


def _cycles_seen(result: Result, point: dict[str, Any]) -> bool:
    """Whether the data bear out cycles about an equilibrium, and last for half of one."""
    likely = point["exists"] is None or point["exists"] >= SURE
    return likely and _turn(point) <= 2 * result["duration"]


def _period(result: Result, point: dict[str, Any]) -> str:
    own = f"Small swings have a period near {span(result, _turn(point))}"
    return f"{own}, {OUT_OF_STEP}" if result["restarts"] else f"{own}."


def _circled(point: dict[str, Any]) -> bool:
    growth, turning = max(point["eigenvalues"])
    return abs(turning) > CYCLIC * abs(growth)


def _rest_point(result: Result) -> dict[str, Any] | None:
    """The stable equilibrium nearest to the long run's mean or, failing that, the one that it circles."""
    run = result["long_run"]
    feasible = [point for point in result["equilibria"] if point["feasible"]]
    if run["mean"] is None:  # it may have spiralled outwards
        return next((point for point in feasible if len(point["present"]) == len(result["names"])), None)
    sizes = _peaks(result) if not result["whole"] else 1

    def distance(point: dict[str, Any]) -> float:
        return float(np.linalg.norm(np.subtract(point["u"], run["mean"]) / sizes))

    stable = [point for point in feasible if point["kind"].startswith("stable")]
    reached = [point for point in stable if set(point["present"]) <= set(run["survivors"])]
    circled = [point for point in feasible if point["present"] == run["survivors"] and _circled(point)]
    return min(reached or circled, key=distance, default=None)


def _peaks(result: Result) -> Any:
    peaks = np.nan_to_num(values(result["observed"]["u"])).max(axis=0)
    return np.where(peaks > 0, peaks, 1)


def state(result: Result, u: Sequence[float]) -> str:
    """A state in words, without the series that have all but vanished."""
    left = np.flatnonzero(np.greater(u, VANISHED * _peaks(result))).tolist()
    text = ", ".join(f"{result['names'][k]} {number(u[k])}" for k in left)
    if len(left) == len(u):
        return text
    return f"{text}, with the rest near zero" if text else "zero in every series"
