"""The kinds of evidence, and the assessment in which a check hands one back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from nnlv_ref.audit.charts import Chart
from nnlv_ref.audit.conventions import Convention
from nnlv_ref.audit.problem import Dependencies, Problem
from nnlv_ref.audit.spec.printed import Printed


@dataclass(frozen=True)
class Evidence:
    """`reason` says it in sentences, and `details` for programs.

    It is `rigorous` if exact or interval arithmetic shows it for every rounding of the inputs.
    """

    reason: str
    details: Mapping[str, Any] = field(default_factory=dict, kw_only=True)
    rigorous: bool = field(default=False, kw_only=True)


@dataclass(frozen=True)
class Witness(Evidence):
    """Inputs that give what is printed, in a test that could have failed; with a `cause`, only through it."""

    cause: str | None = None


class Enclosure(Evidence):
    """A set that holds every possible value, and not the printed one."""


class CounterExample(Evidence):
    """A case in which the claim fails, whatever the rounding."""


@dataclass(frozen=True)
class Sample(Evidence):
    """Runs over what the paper does not give, and whether the claim lies `inside` their range."""

    inside: bool


def accuses(evidence: Evidence) -> bool:
    """Whether the runs leave the claim outside their range."""
    return isinstance(evidence, Sample) and not evidence.inside


class Undecided(Evidence):
    """Something is missing, the test is too weak, our solver failed, or nothing was found either way."""


class WeakWitness(Undecided):
    """Inputs that give what is printed, in a test that could hardly have failed."""


@dataclass(frozen=True)
class Misprint:
    """A correction of an input, in words, and how many such matches chance would give the claim it mends."""

    numbers: Mapping[str, Printed]
    text: str
    coincidences: float


@dataclass(frozen=True)
class Suggestions:
    """Likely causes as (id, text), likeliest first, out of so many that were `tried`.

    `comes_near` says whether a misprint, which another claim may show, would bring this one far nearer.
    """

    causes: Sequence[tuple[str, str]] = ()
    tried: int = 0
    misprint: Misprint | None = None
    comes_near: Callable[[Misprint], bool] = lambda misprint: False


@dataclass(frozen=True)
class Assessment:
    """`computed` is a number or a list of them, and `shown` the same in words. `notes` are sentences.

    `names` has one for each published number. `suggest` looks for causes, which is worth its cost only if
    the verdict accuses. `odds` says how often chance would bring the numbers as near as they come in other
    problems. `obstacle` is what stopped the check short. No check gives the `conventions`: they are derived.
    """

    evidence: Evidence
    dependencies: Dependencies = field(default_factory=Dependencies)
    published: str | list[str] | None = None
    computed: Any = None
    shown: str = ""
    notes: Sequence[str] = ()
    charts: Sequence[Chart] = ()
    suggest: Callable[[], Suggestions] = Suggestions
    names: Sequence[str] = ()
    odds: Callable[[Sequence[Problem]], float] | None = None
    conventions: Sequence[Convention] = ()
    obstacle: Exception | None = None
