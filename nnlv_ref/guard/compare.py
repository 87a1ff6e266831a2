"""Whether one answer is right, by the oracle or by its relation to the implementation's other answers."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from nnlv_ref.guard import estimates, methods, resampling
from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.expected import Bar, aligned, compute, expected, first_wrong, tolerance
from nnlv_ref.guard.mutations import mistakes, mutant
from nnlv_ref.guard.protocol import ESTIMATES, METHODS, Parts, parts, shapes

Seen = Mapping[Case, Parts]  # an operation's answers
ORDER = 4
ORDER_BAND = 0.3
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


def named(seen: Seen, name: str) -> Parts | None:
    """The answer to the case of this name."""
    return next((found for case, found in seen.items() if case.name == name), None)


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


@cache
def _also_right(case: Case) -> list[Parts]:
    """Other answers that the protocol allows."""
    if case.op != "differences":
        return []
    allowed = [mutation for mutation in mistakes() if mutation.allowed]
    return [parts(case.op, compute(case, mutant=mutant(case, [mutation]))) for mutation in allowed]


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
    if any(not difference(case, found, other, allowed) for other in _also_right(case)):
        return None
    return difference(case, found, expected(case), allowed)


def observed_order(case: Case, seen: Seen) -> float | None:
    """The order of convergence that the ends of three runs show, each with half the step of the last."""
    if not case.relation or case.relation.kind != "order":
        return None
    runs = [(named(seen, name) or {}).get("result", np.empty(0)) for name in (*case.relation.to, case.name)]
    if any(run.ndim != 2 or not run.size or run.shape[1] != len(case.args["u0"]) for run in runs):
        return None
    coarse, fine = np.linalg.norm(np.diff([run[-1] for run in runs], axis=0), axis=1)
    order = np.log2(coarse / fine)
    return float(order) if np.isfinite(order) else None


def carried(case: Case, seen: Seen) -> Parts | None:
    """What the implementation's answer to a twin's base implies for the twin."""
    if not case.relation or not case.relation.carry:
        return None
    base = named(seen, case.relation.to[0])
    return case.relation.carry(base) if base and usable(case, base) else None


def verdict(case: Case, seen: Seen, bar: Bar) -> str | None:
    """What is wrong with a case's answer. A twin needs no oracle, if its base has been answered."""
    found = seen[case]
    if case.op == "fit_network":
        return mismatch(case, found, bar) or estimates.bias(case, usable_answers(seen))
    relation = case.relation
    base = named(seen, relation.to[0]) if relation else None
    if relation is None or base is None or not usable(case, found) or bar.iterative:
        return mismatch(case, found, bar)
    other = f"{case.op}/{relation.to[0]}"
    if relation.kind == "order":
        order = observed_order(case, seen)
        if order is not None and abs(order - ORDER) > ORDER_BAND:
            return f"halving the step shows order {order:.1f} instead of {ORDER}"
    elif relation.kind == "same-seed" and not np.array_equal(found["result"], base["result"]):
        return f"the same seed gives other indices than in {other}"
    elif relation.kind == "other-seed" and np.array_equal(found["result"], base["result"]):
        return f"another seed gives the same indices as in {other}"
    elif target := carried(case, seen):
        # Either answer may be off by its tolerance, and a wrong answer has round-off of its own size.
        off = gaps(case, target)
        of_error = max(_OWN_ROUND_OFF, bar.precision.terms)
        allowed = {name: 2 * part + of_error * off[name].max() for name, part in tolerance(case, bar).items()}
        broken = difference(case, found, target, allowed)
        return broken and f"{relation.kind} in {other} does not carry over to the answer: {broken}"
    return mismatch(case, found, bar)
