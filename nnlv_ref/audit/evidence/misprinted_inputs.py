"""The cause `one-coefficient`: a single input, printed otherwise, would mend the claim."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nnlv_ref.audit.dynamics.solvers import ACCURATE, Solver
from nnlv_ref.audit.evidence.box import response
from nnlv_ref.audit.evidence.causes import Variant, slips
from nnlv_ref.audit.evidence.question import Question
from nnlv_ref.audit.evidence.targets import linearised
from nnlv_ref.audit.problem import Problem
from nnlv_ref.audit.spec.printed import Digits, Printed, values_of
from nnlv_ref.audit.words import show
from nnlv_ref.support.arrays import Array

MOST_SUSPECTS = 24  # inputs, chosen by how nearly their slopes point along the miss
SCANNED = np.array([0.15, 0.3, 0.5, 0.7, 0.85, 1, 1.2, 1.5, 2, 3, 5, 8])  # times the printed value
HASTY = Solver(tolerance=1e-6, work=20_000)  # a wrong input can make a run as hard as any
MOST_TUNED = 12
NEWTON_STEPS = 5
KEPT = 3  # of the corrections of each sort


def misprinted_inputs(question: Question, problem: Problem) -> Iterator[tuple[Variant, int]]:
    """The best corrections of one input, each with the number of its sort that could have been chosen."""
    numbers = {name: number for name, number in problem.numbers.items() if number.half}
    if not numbers or question.quantity.dependencies.stepwise:
        return
    search = _Search(question, problem, numbers)
    slipped = [(name, right) for name in search.suspects for _, right in slips(numbers[name])]
    for variant in search.best(slipped, freedom=0):
        yield variant, sum(len(slips(number)) for number in numbers.values())
    if len(question.printed) > 1:  # some value of some input would give any lone number
        for variant in search.best(search.tuned(), freedom=1):
            yield variant, len(numbers)


@dataclass(frozen=True, eq=False)
class _Search:
    question: Question
    problem: Problem
    numbers: dict[str, Printed]

    @cached_property
    def slopes(self) -> Array:
        """Of the values, for each radius of each rounded input."""
        at_rounding = response(self.question.quantity, self.problem, Digits())
        slopes = linearised(at_rounding, self.question.aligned, np.zeros(at_rounding.box.size))[1]
        return np.nan_to_num(slopes, posinf=0, neginf=0)

    @cached_property
    def units(self) -> Array:
        """How far rounding moves each value."""
        return np.linalg.norm(self.slopes, axis=1) + self.question.target(Digits()).half

    @cached_property
    def suspects(self) -> list[str]:
        miss = self.misses(self.question.quantity.at(self.problem))
        columns = self.slopes[:, : len(self.numbers)] / self.units[:, None]
        alignment = np.abs(np.nan_to_num(miss) @ columns) / np.linalg.norm(columns, axis=0)
        order = np.argsort(-np.nan_to_num(alignment))
        return [list(self.numbers)[k] for k in order[:MOST_SUSPECTS]]

    def misses(self, values: Array) -> Array:
        return (self.question.aligned(values) - values_of(self.question.printed)) / self.units

    def misses_with(self, names: Sequence[str], values: Array) -> Array:
        """In row k, input names[k] has values[k]."""
        numbers = self.numbers
        changed = {name: np.where(np.equal(names, name), values, numbers[name].value) for name in set(names)}
        problem = self.problem
        is_accurate = all(problem.solver_of(model) == ACCURATE for model in problem.models)

        def settings(part: slice) -> Problem:
            moved = problem.moved({name: column[part] for name, column in changed.items()})
            return replace(moved, within_rounding=False, solver=HASTY if is_accurate else problem.solver)

        return self.misses(self.question.quantity.over(problem, settings, len(names)))

    def misfits(self, names: Sequence[str], values: Array) -> Array:
        return np.nan_to_num(
            np.linalg.norm(self.misses_with(names, values), axis=1), nan=np.inf, posinf=np.inf
        )

    def tuned(self) -> list[tuple[str, Printed]]:
        """For the likeliest inputs, the values that come closest: a scan, and then Gauss-Newton steps."""
        scanned = values_of([self.numbers[name] for name in self.suspects])[:, None] * SCANNED
        misfits = self.misfits(np.repeat(self.suspects, len(SCANNED)).tolist(), scanned.ravel())
        misfits = misfits.reshape(scanned.shape)
        nearest = np.argsort(misfits.min(axis=1))
        chosen = np.union1d(nearest[: MOST_TUNED // 2], np.arange(len(nearest))[: MOST_TUNED // 2])
        names = [self.suspects[k] for k in chosen]
        values = scanned[chosen, misfits[chosen].argmin(axis=1)]
        nudges = np.array([self.numbers[name].half for name in names])
        for _ in range(NEWTON_STEPS):
            here, there = np.split(self.misses_with(names * 2, np.append(values, values + nudges)), 2)
            slope = (there - here) / nudges[:, None]
            step = np.nan_to_num(-(slope * here).sum(axis=1) / (slope**2).sum(axis=1), posinf=0, neginf=0)
            longest = np.abs(values) + nudges
            values = values + step.clip(-longest, longest)
        return [
            (name, replace(self.numbers[name], text=show(x, 3), value=x)) for name, x in zip(names, values)
        ]

    def best(self, corrections: list[tuple[str, Printed]], freedom: int) -> Iterator[Variant]:
        names, rights = zip(*corrections)
        misfits = self.misfits(names, values_of(rights))
        for k in np.argsort(misfits)[:KEPT]:
            if np.isfinite(misfits[k]):
                name, right = corrections[k]
                about = "about " if freedom else ""
                text = f"With {about}{right.text} for {name}, which is printed as {self.numbers[name].text}"
                corrected = self.problem.reprinted({name: right})
                yield Variant("one-coefficient", text, self.question, corrected, freedom=freedom)
