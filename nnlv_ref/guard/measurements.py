"""What can be measured of an operation's failures, whether or not a known fault explains them."""

from collections.abc import Iterator, Sequence
from math import ceil, floor, log10

import numpy as np

from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.compare import Seen, carried, gaps, observed_order, relative_error, usable, verdict
from nnlv_ref.guard.expected import Bar, aligned, expected


def order(cases: Sequence[Case], seen: Seen) -> float | None:
    """The order of convergence, from the first set of halved steps that was answered."""
    return next(
        (round(found, 2) for case in cases if (found := observed_order(case, seen)) is not None), None
    )


def largest_error(cases: Sequence[Case], seen: Seen) -> float | None:
    """The largest relative error among answers that have one."""
    errors = [relative_error(case, seen[case.name]) for case in _comparable(cases, seen)]
    return max(filter(np.isfinite, errors), default=None)


def rounded_up(error: float) -> str:
    """To one digit, as in 2e-3."""
    power = floor(log10(error))
    digit = ceil(error / 10**power)
    return f"{digit}e{power}" if digit < 10 else f"1e{power + 1}"


def _comparable(cases: Sequence[Case], seen: Seen) -> list[Case]:
    answered = [case for case in cases if case.name in seen and case.op != "block_bootstrap"]
    return [case for case in answered if usable(case, seen[case.name])]


def _common_factor(wrong: Sequence[Case], seen: Seen) -> float | None:
    """The one number that turns every right answer into the given one, if there is one."""
    factors = []
    for case in wrong:
        right = expected(case)
        found, ours = (
            np.concatenate([group[name].ravel() for name in right])
            for group in (aligned(case, seen[case.name], right), right)
        )
        factors.append(found @ ours / (ours @ ours))
        error = max(part.max() for part in gaps(case, seen[case.name]).values())
        if not np.abs(found - factors[-1] * ours).max() < 0.01 * error:
            return None
    return float(factors[0]) if len(factors) > 2 and np.ptp(factors) < 0.01 * abs(factors[0] - 1) else None


def observations(failed: Sequence[Case], passed: Sequence[Case], seen: Seen, bar: Bar) -> Iterator[str]:
    """Sentences that state facts and offer no cause."""
    measured = order([*failed, *passed], seen)
    if measured is not None:
        yield f"Observed order of convergence: {measured:.1f}."
    error = largest_error(failed, seen)
    if error:
        yield f"Largest relative error: {error:.1e}."
    factor = _common_factor(
        _comparable([case for case in failed if not (case.relation or case.undetermined)], seen), seen
    )
    if factor is not None:
        yield f"Each wrong answer is the right one times {factor:.9g}."
    broken = {
        case.relation.kind
        for case in _comparable(failed, seen)
        if case.relation and case.relation.carry and carried(case, seen) and verdict(case, seen, bar)
    }
    for kind in sorted(broken):
        yield f"The answers disagree with each other after {kind}."
    for trait in sorted(set.intersection(*(case.traits for case in failed))):
        if sum(trait not in case.traits for case in passed) > len(passed) / 2:
            yield f"Only cases with {trait} fail."
