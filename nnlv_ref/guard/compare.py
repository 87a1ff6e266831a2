"""Whether one answer is right, by the oracle or by its relation to the implementation's other answers."""

from collections.abc import Mapping

import numpy as np

from nnlv_ref.guard import estimates, methods, resampling
from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.expected import Bar, aligned, expected, first_wrong, tolerance
from nnlv_ref.guard.protocol import ESTIMATES, METHODS, Parts, shapes

Seen = Mapping[Case, Parts]  # an operation's answers
_OWN_ROUND_OFF = 1e-6  # of a wrong answer's error


def finite(found: Parts) -> bool:
    """Whether every entry is a number."""
    return all(np.isfinite(part).all() for part in found.values())


def usable(case: Case, found: Parts) -> bool:
    """Whether an answer has the right shape and holds only numbers. The run of a method may diverge."""
    needed = {name: part for name, part in found.items() if name != "rmse" or case.op not in METHODS}
    return shapes(found) == shapes(expected(case)) and finite(needed)


def usable_answers(seen: Seen) -> dict[Case, Parts]:
    """Those that can be compared with the right ones."""
    return {case: found for case, found in seen.items() if usable(case, found)}


def gaps(case: Case, found: Parts) -> Parts:
    """How far each entry of a usable answer is from the right one."""
    right = expected(case)
    return {name: np.abs(part - right[name]) for name, part in aligned(case, found, right).items()}


def relative_error(case: Case, found: Parts) -> float:
    """The largest gap over the largest right value; in simulate, over the state itself or else 1."""
    right = expected(case)
    if case.op == "simulate":
        return float((gaps(case, found)["result"] / np.maximum(right["result"], 1)).max())
    largest = max(np.abs(part).max() for part in right.values()) or 1.0
    return float(max(part.max() for part in gaps(case, found).values()) / largest)


def difference(case: Case, found: Parts, target: Parts, allowed: Parts) -> str | None:
    """Where `found` first differs from `target` by more than is allowed, if anywhere."""
    if found.keys() != target.keys():
        return f"the result holds {', '.join(found) or 'nothing'} instead of {', '.join(target)}"
    for name, part in target.items():
        if found[name].shape != part.shape:
            return f"{name} has shape {found[name].shape} instead of {part.shape}"
    if finite(found):
        found = aligned(case, found, target)
    else:  # what is not a number says more than what is off
        allowed = {name: np.where(np.isfinite(part), np.inf, allowed[name]) for name, part in found.items()}
    messages = (first_wrong(name, found[name], part, allowed[name]) for name, part in target.items())
    return next(filter(None, messages), None)


def _excess_loss(case: Case, found: Parts, bar: Bar) -> str | None:
    code = case.oracle
    u, du = case.args["u"], case.args["du"]
    gap = estimates.gap(code, found, expected(case), u, du)
    if gap <= estimates.NEAR or (bar.early_stops and estimates.stopped_early(case, code, found, u, du)):
        return None
    reached, least = (((estimates.fitted(code, fit, u) - du) ** 2).sum() for fit in (found, expected(case)))
    return f"the loss is {reached:.8g}, where {least:.8g} can be had"


def mismatch(case: Case, found: Parts, bar: Bar) -> str | None:
    """What is wrong with an answer taken alone, if anything."""
    if usable(case, found):
        if case.op == "block_bootstrap":
            return resampling.flaw(found["result"], case.args["n"], case.args["block"], case.conventions)
        if case.op in ESTIMATES:
            return estimates.flaw(case, found)
        if case.op in METHODS:
            return next((each.message for each in methods.differences(case, found, bar)), None)
        if bar.iterative:
            return _excess_loss(case, found, bar)
    allowed = tolerance(case, bar)
    if case.args.get("scheme") == "central":  # on uneven times, NumPy's differences are right too
        numpys = {"result": np.gradient(case.args["u"], case.args["t"], axis=0)}
        if not difference(case, found, numpys, allowed):
            return None
    return difference(case, found, expected(case), allowed)


def observed_order(seen: Seen) -> float | None:
    """The order of convergence that the ends of three runs show, each with half the step of the last."""
    results = {case.name: found.get("result", np.empty(0)) for case, found in seen.items()}
    for case in seen:
        if case.relation and case.relation.kind == "order":
            runs = [results.get(name, np.empty(0)) for name in (*case.relation.to, case.name)]
            if all(run.size and run.shape[1:] == case.args["u0"].shape for run in runs):
                coarse, fine = np.linalg.norm(np.diff([run[-1] for run in runs], axis=0), axis=1)
                if np.isfinite(order := np.log2(coarse / fine)):
                    return round(float(order), 2)
    return None


def verdict(case: Case, seen: Seen, bar: Bar) -> str | None:
    """What is wrong with a case's answer. A twin needs no oracle, if its base has been answered."""
    found = seen[case]
    if case.op == "fit_network":
        return mismatch(case, found, bar) or estimates.bias(case, usable_answers(seen))
    relation = case.relation
    base = next((seen[other] for other in seen if other.name == relation.to[0]), None) if relation else None
    if relation is None or base is None or not usable(case, found) or bar.iterative:
        return mismatch(case, found, bar)
    other = f"{case.op}/{relation.to[0]}"
    if relation.kind == "same-seed" and not np.array_equal(found["result"], base["result"]):
        return f"the same seed gives other indices than in {other}"
    if relation.kind == "other-seed" and np.array_equal(found["result"], base["result"]):
        return f"another seed gives the same indices as in {other}"
    if relation.carry and usable(case, base):
        target = relation.carry(base)
        # Either answer may be off by its tolerance, and a wrong answer has round-off of its own size.
        off = gaps(case, target)
        of_error = max(_OWN_ROUND_OFF, bar.precision.terms)
        allowed = {name: 2 * part + of_error * off[name].max() for name, part in tolerance(case, bar).items()}
        broken = difference(case, found, target, allowed)
        return broken and f"{relation.kind} in {other} does not carry over to the answer: {broken}"
    return mismatch(case, found, bar)
