"""The search for causes, a misprinted input among them, that give the digits where chance would not."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter

import numpy as np

from nnlv_ref.audit.dynamics.solvers import ACCURATE, Solver
from nnlv_ref.audit.evidence.box import Response, find_witness, linearised, response
from nnlv_ref.audit.evidence.causes import DEPEND_ON_THE_DIGITS, Variant, slips, variants
from nnlv_ref.audit.evidence.kinds import Misprint, Suggestions
from nnlv_ref.audit.evidence.question import Question, Target
from nnlv_ref.audit.problem import Problem
from nnlv_ref.audit.reasons import NotCheckableError, show
from nnlv_ref.audit.spec.printed import Digits, Printed, values_of
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import InputError

MOST_SUSPECTS = 24  # inputs, chosen by how nearly their slopes point along the miss
SCANNED = np.array([0.15, 0.3, 0.5, 0.7, 0.85, 1, 1.2, 1.5, 2, 3, 5, 8])  # times the printed value
HASTY = Solver(tolerance=1e-6, work=20_000)  # a wrong input can make a run as hard as any
MOST_TUNED = 12
NEWTON_STEPS = 5
KEPT = 3  # of the corrections of each sort
STANDS_OUT = 0.2  # the most coincidences to expect, among all the instances of a cause that were tried
AGREEMENT = {1: "the digits agree", 2: "both printed numbers agree"}
MOST_CONFIRMED = 4  # searches for a witness


def misprinted_inputs(question: Question, problem: Problem) -> Iterator[Variant]:
    """The best corrections of one input."""
    numbers = {name: number for name, number in problem.numbers.items() if number.half}
    if not numbers or question.quantity.dependencies.stepwise:
        return
    search = _InputSearch(question, problem, numbers)
    slipped = [(name, right) for name in search.suspects for _, right in slips(numbers[name])]
    yield from search.best(slipped, freedom=0, tried=sum(len(slips(number)) for number in numbers.values()))
    if len(question.printed) > 1:  # some value of some input would give any lone number
        yield from search.best(search.tuned(), freedom=1, tried=len(numbers))


class _InputSearch:
    """`units` are how far rounding moves each value. The slopes of the `suspects` point along the miss."""

    def __init__(self, question: Question, problem: Problem, numbers: dict[str, Printed]) -> None:
        self.question = question
        self.problem = problem
        self.numbers = numbers
        at_rounding = response(question.quantity, problem, Digits())
        _, slopes = linearised(at_rounding, question.aligned, np.zeros(at_rounding.box.size))
        slopes = np.nan_to_num(slopes, posinf=0, neginf=0)
        self.units = np.linalg.norm(slopes, axis=1) + question.target(Digits()).half

        miss = np.nan_to_num(self.misses(at_rounding.centre))
        columns = slopes[:, : len(numbers)] / self.units[:, None]
        alignment = np.nan_to_num(np.abs(miss @ columns) / np.linalg.norm(columns, axis=0))
        self.suspects = [list(numbers)[k] for k in np.argsort(-alignment)[:MOST_SUSPECTS]]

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
        sizes = np.linalg.norm(self.misses_with(names, values), axis=1)
        return np.where(np.isnan(sizes), np.inf, sizes)

    def tuned(self) -> list[tuple[str, Printed]]:
        """For the likeliest inputs, the values that come closest: a scan, and then Gauss-Newton steps."""
        scanned = values_of([self.numbers[name] for name in self.suspects])[:, None] * SCANNED
        misfits = self.misfits(np.repeat(self.suspects, len(SCANNED)).tolist(), scanned.ravel())
        misfits = misfits.reshape(scanned.shape)
        nearest = np.argsort(misfits.min(axis=1))
        chosen = np.union1d(nearest[: MOST_TUNED // 2], np.arange(len(nearest))[: MOST_TUNED // 2])
        names = [self.suspects[k] for k in chosen]
        values = scanned[chosen, misfits[chosen].argmin(axis=1)]
        steps = np.array([self.numbers[name].half for name in names])
        for _ in range(NEWTON_STEPS):
            here, there = np.split(self.misses_with(names * 2, np.append(values, values + steps)), 2)
            slope = (there - here) / steps[:, None]
            step = np.nan_to_num(-(slope * here).sum(axis=1) / (slope**2).sum(axis=1), posinf=0, neginf=0)
            longest = np.abs(values) + steps
            values = values + step.clip(-longest, longest)
        rights = [replace(self.numbers[name], text=show(x, 3), value=x) for name, x in zip(names, values)]
        return list(zip(names, rights))

    def best(self, corrections: list[tuple[str, Printed]], freedom: int, tried: int) -> Iterator[Variant]:
        names, rights = zip(*corrections)
        misfits = self.misfits(names, values_of(rights))
        for k in np.argsort(misfits)[:KEPT]:
            if np.isfinite(misfits[k]):
                name, right = corrections[k]
                about = "about " if freedom else ""
                text = f"With {about}{right.text} for {name}, which is printed as {self.numbers[name].text}"
                corrected = self.problem.reprinted({name: right})
                yield Variant("one-coefficient", text, self.question, corrected, freedom=freedom, tried=tried)


def chance(question: Question, problem: Problem, variant: Variant) -> float:
    """How often a miss as large as the claim's would, at random, end as near as it does under the variant."""
    try:
        values = variant.question.quantity.at(variant.problem)
    except NotCheckableError:
        return np.inf
    return variant.question.chance(question.misses(question.quantity.at(problem)), values, variant.freedom)


def _instances(question: Question, problem: Problem, causes: Collection[str] | None) -> list[Variant]:
    """Those of these causes, or of all."""
    found = [v for v in variants(question, problem) if causes is None or v.cause in causes]
    # An instance that leaves the worst miss alone could not have mended the claim, so it is no try.
    worst = int(np.argmax(question.misses(question.quantity.at(problem)) / question.target(Digits()).half))
    tries = Counter(v.cause for v in found if v.question.printed[worst] != question.printed[worst])
    found = [replace(variant, tried=max(1, tries[variant.cause])) for variant in found]
    if causes is None or "one-coefficient" in causes:
        found += misprinted_inputs(question, problem)
    return found


def _ranked(question: Question, problem: Problem, instances: list[Variant]) -> list[tuple[float, Variant]]:
    """Each after the coincidences to expect among those that were tried, the fewest first."""
    ranked = [(0.0 if v.cut else v.tried * chance(question, problem, v), v) for v in instances]
    return sorted(ranked, key=itemgetter(0))


def named_variants(question: Question, problems: Sequence[Problem], causes: Sequence[str]) -> list[Variant]:
    """The instances of the causes that a spec names, and its own other expressions, that beat chance."""
    ranked = []
    for problem in problems:
        found = _instances(question, problem, causes) if causes else []
        for name, quantity in question.alternatives.items():
            text = f"Taken as {_within_a_sentence(name)}"
            found.append(Variant(name, text, replace(question, quantity=quantity), problem))
        ranked += _ranked(question, problem, found)
    require_bearing(causes, {variant.cause for _, variant in ranked} | DEPEND_ON_THE_DIGITS)
    ranked.sort(key=itemgetter(0))
    return [variant for coincidences, variant in ranked if coincidences < STANDS_OUT]


def require_bearing(named: Sequence[str], possible: set[str]) -> None:
    """A cause that could never apply to a claim would be silently ignored."""
    if idle := set(named) - possible:
        raise InputError(f"the explanation {min(idle)!r} has no bearing on this claim")


def _within_a_sentence(phrase: str) -> str:
    phrase = phrase.rstrip(",")
    opens_with_a_word = phrase[1:2].islower()  # rather than with a symbol, as "K1" does
    return phrase[0].lower() + phrase[1:] if opens_with_a_word else phrase


@dataclass(frozen=True, eq=False)
class _Joint(Target):
    """Two targets, for a quantity whose last values belong to the second."""

    first: Target

    def aligned(self, values: Array) -> Array:
        extra = len(self.low) - len(self.first.low)
        return np.concatenate([self.first.aligned(values[..., :-extra]), values[..., -extra:]], axis=-1)


def match(variant: Variant, moving: bool) -> tuple[Response, Array] | None:
    """A response and a witness under the variant: with no input moved, or with them `moving` in rounding."""
    question = variant.question
    digits = Digits(coarse=True, cut=True) if variant.cut else variant.problem.conventions.rounded_digits[-1]
    quantity = question.quantity
    target = question.target(digits)
    if question.also:
        quantity = quantity.beside(question.also.quantity)
        second = question.also.target(digits)
        low, high = np.append([target.low, target.high], [second.low, second.high], axis=1)
        target = _Joint(low, high, target)
    at_rounding = response(quantity, variant.problem, digits)
    if not (moving or target.met(at_rounding.centre)):
        return None
    point = find_witness(at_rounding, target, persist=False)
    return None if point is None else (at_rounding, point)


def suggest(question: Question, problems: Sequence[Problem]) -> Suggestions:
    """The causes that stand out from chance and have a witness, in the problem that comes closest."""
    problem = min(problems, key=lambda problem: np.log(question.misses(question.quantity.at(problem))).sum())
    instances = _instances(replace(question, also=None), problem, None)
    if problem.conventions.loosest_digits.cut:  # the enclosure has ruled that out already
        instances = [variant for variant in instances if not variant.cut]
    tried = Counter(variant.cause for variant in instances)
    tried["one-coefficient"] = sum({v.tried for v in instances if v.cause == "one-coefficient"})
    causes: dict[str, str] = {}
    misprint = None
    for coincidences, variant in _ranked(question, problem, instances)[:MOST_CONFIRMED]:
        is_worth_a_search = coincidences < STANDS_OUT and variant.cause not in causes
        if is_worth_a_search and (found := match(variant, moving=True)):
            count = len(variant.question.published or variant.question.printed)
            agree = AGREEMENT.get(count, f"all {count} printed numbers agree")
            how = " within rounding" if found[1].any() else ""
            causes[variant.cause] = f"{variant.text}, {agree}{how}."
            if variant.cause == "one-coefficient":
                changed = dict(variant.problem.numbers.items() - problem.numbers.items())
                misprint = Misprint(changed, variant.text, coincidences)

    def comes_near(other: Misprint) -> bool:
        corrected = Variant("one-coefficient", other.text, question, problem.reprinted(other.numbers))
        is_an_input = other.numbers.keys() <= problem.numbers.keys()
        return is_an_input and chance(question, problem, corrected) < STANDS_OUT

    return Suggestions(list(causes.items()), tried.total(), misprint, comes_near)


def reconciled(own: Suggestions, others: Iterable[Suggestions]) -> Suggestions:
    """One misprint may spoil many claims. The one that some claim shows most firmly replaces its rivals."""
    misprints = [found.misprint for found in (own, *others) if found.misprint]
    for misprint in sorted(misprints, key=lambda one: one.coincidences):
        if own.misprint and own.misprint.numbers.keys() == misprint.numbers.keys():
            break
        if own.comes_near(misprint):
            text = f"{misprint.text}, this claim comes far nearer, and another agrees."
            return replace(own, causes=list((dict(own.causes) | {"one-coefficient": text}).items()))
    return own
