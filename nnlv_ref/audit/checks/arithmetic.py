"""The simplest checks: the value of an expression, and the claim that cannot be checked."""

from functools import partial

from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.judging import (
    Explanation,
    Question,
    compare,
    outside_bounds,
)
from nnlv_ref.audit.printed import Numbers, Words
from nnlv_ref.audit.proofs import Intervals, ends
from nnlv_ref.audit.scope import Scope
from nnlv_ref.audit.verdicts import Outcome
from nnlv_ref.audit.vocabulary import calculate
from nnlv_ref.errors import InputError


class Value(Check):
    """Expressions give the printed numbers. `explanations` maps a description to other expressions."""

    expression: Words
    printed: Numbers
    explanations: dict[str, Words] = {}

    def judge(self, scope: Scope) -> Outcome:
        printed = scope.printed(self.printed, len(self.expression))
        if any(len(other) != len(printed) for other in self.explanations.values()):
            raise InputError(f"wrong shape: each explanation needs {len(printed)} expressions")

        def refute() -> str | None:
            return outside_bounds(printed, ends(calculate(self.expression, Intervals(scope))))

        others = [Explanation(name, name, partial(calculate, it)) for name, it in self.explanations.items()]
        return compare(Question(partial(calculate, self.expression), printed, (), others, refute), scope)


class Missing(Check):
    """The claim needs something that is not available."""

    missing: str
    printed: Numbers | None = None

    def judge(self, scope: Scope) -> Outcome:
        printed = [number.text for number in scope.printed(self.printed or [])]
        return Outcome("not_checkable", self.missing, printed or None)
