"""Likely causes when printed estimates are not the optimum: slips whose correction gives its loss."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from nnlv_ref.audit.evidence.causes import slips
from nnlv_ref.audit.evidence.kinds import Suggestions
from nnlv_ref.audit.evidence.optimality import Contest
from nnlv_ref.audit.spec.printed import Printed

MOST_CONFIRMED = 3  # corrections, those that come nearest to the refit
MOST_ESTIMATES = 200
STANDS_OUT = 0.2  # the share of its distance from the refit that a correction may leave


@dataclass(frozen=True)
class _Correction:
    cause: str
    text: str
    numbers: Mapping[str, Printed]


def _corrections(contest: Contest) -> Iterator[_Correction]:
    fit = contest.fit
    model = fit.model
    printed = {name: fit.numbers[name] for name in fit.unknowns if name in model.numbers}
    for name, number in printed.items():
        for cause, right in slips(number):
            text = f"With {right.text} for {model.short(name)}, which is printed as {number.text}"
            yield _Correction(cause, text, {name: right})
    mirrored: dict[str, Printed] = {}
    for i, j in combinations(fit.problem.species, 2):
        pair = f"{model.name}.A[{i},{j}]", f"{model.name}.A[{j},{i}]"
        if set(pair) <= printed.keys():
            mirrored |= {pair[0]: printed[pair[1]], pair[1]: printed[pair[0]]}
    if mirrored:
        yield _Correction("matrix-transposed", "With the printed A transposed", mirrored)


def misprinted_estimates(contest: Contest) -> Suggestions:
    """The corrections under which the printed numbers are the optimum, where chance would not make them."""
    fit = contest.fit
    if len(fit.own) > MOST_ESTIMATES:
        return Suggestions()
    best = dict(zip(fit.unknowns, contest.best.parameters))

    def distance(numbers: Mapping[str, Printed]) -> float:
        """Beyond rounding, each number's in proportion to its size."""
        gaps = [
            max(0, abs(number.value - best[name]) - number.half) / (abs(number.value) + abs(best[name]))
            for name, number in numbers.items()
        ]
        return float(np.linalg.norm(gaps))

    as_printed = {fit.unknowns[k]: fit.numbers[fit.unknowns[k]] for k in fit.own}
    corrections = list(_corrections(contest))
    corrections.sort(key=lambda correction: distance(as_printed | dict(correction.numbers)))
    causes: dict[str, str] = {}
    for correction in corrections[:MOST_CONFIRMED]:
        if distance(as_printed | dict(correction.numbers)) > STANDS_OUT * distance(as_printed):
            break
        model = replace(fit.model, numbers={**fit.model.numbers, **correction.numbers})
        if replace(contest, fit=replace(fit, model=model)).is_met:
            causes.setdefault(correction.cause, f"{correction.text}, the printed numbers are the optimum.")
    return Suggestions(list(causes.items()), len(corrections))
