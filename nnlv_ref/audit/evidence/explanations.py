"""The causes that a spec names for a claim, so far as they stand out from chance."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from nnlv_ref.audit.evidence.causes import DEPEND_ON_THE_DIGITS, Variant
from nnlv_ref.audit.evidence.question import Question
from nnlv_ref.audit.evidence.suggestions import Candidate, candidates, chance
from nnlv_ref.audit.problem import Problem
from nnlv_ref.audit.study import Study
from nnlv_ref.support.errors import InputError

STANDS_OUT = 0.2  # the most coincidences to expect; the spec's author has looked, and vouches for the cause


def named_variants(
    question: Question, problems: Sequence[Problem], study: Study, causes: Sequence[str]
) -> list[Variant]:
    """The instances of those causes, and the spec's own other expressions, the least by chance first."""
    found: list[Candidate] = []
    for problem in problems:
        found += candidates(question, problem, study, causes) if causes else []
        found += _spelt_out(question, problem)
    require_bearing(causes, {candidate.variant.cause for candidate in found} | DEPEND_ON_THE_DIGITS)
    found.sort(key=lambda candidate: candidate.coincidences)
    return [candidate.variant for candidate in found if candidate.coincidences < STANDS_OUT]


def require_bearing(named: Sequence[str], possible: set[str]) -> None:
    """A cause that could never apply to a claim would be silently ignored."""
    if idle := set(named) - possible:
        raise InputError(f"the explanation {min(idle)!r} has no bearing on this claim")


def _spelt_out(question: Question, problem: Problem) -> Iterator[Candidate]:
    for name, quantity in question.alternatives.items():
        text = f"Taken as {_within_a_sentence(name)}"
        variant = Variant(name, text, replace(question, quantity=quantity), problem)
        yield Candidate(variant, 1, chance(question, problem, variant))


def _within_a_sentence(phrase: str) -> str:
    phrase = phrase.rstrip(",")
    opens_with_a_word = phrase[1:2].islower()  # rather than with a symbol, as "K1" does
    return phrase[0].lower() + phrase[1:] if opens_with_a_word else phrase
