"""The usual values of a claim's open conventions, and which of them its paper's numbers establish.

A value counts only if its match beats chance. One that belongs to a model or a paper must also give more
claims than it loses. Several claims together can so establish a value that none could alone.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import comb, inf, prod
from typing import Any

import numpy as np

from nnlv_ref.audit.conventions import DIGITS, Convention
from nnlv_ref.audit.errors import NotCheckableError
from nnlv_ref.audit.evidence.causes import CUT_DIGITS
from nnlv_ref.audit.evidence.kinds import Assessment, Sample, Undecided, WeakWitness, Witness
from nnlv_ref.audit.evidence.suggestions import STANDS_OUT
from nnlv_ref.audit.study import Study
from nnlv_ref.audit.verdicts import ACCUSATIONS, favour, passes, verdict
from nnlv_ref.support.errors import InputError

BEATS_CHANCE = 0.025  # the most coincidences to expect, among all the values that were tried
HOPEFUL = 0.1  # the odds of a single coincidence, beyond which no witness is sought
ROUGH_MATCH = 5  # times the odds, if the numbers then lie within a leeway but their digits do not agree
MOST_CONFIRMED = 3
MOST_EXTENDED = 3  # departures from the likeliest conventions that are tried together with a second one
Departures = Mapping[str, Any]  # values, by the names of conventions


@dataclass(frozen=True)
class _Candidate:
    """`odds` is how often one try would come this near by chance, and `tries` counts each name's values."""

    departures: Departures
    odds: float
    tries: Mapping[str, int]

    def coincidences(self, apart_from: str = "") -> float:
        return self.odds * prod(count for name, count in self.tries.items() if name != apart_from)


@dataclass(frozen=True, eq=False)
class Trial:
    """A claim on its own. `assess` judges it under the conventions that a study holds."""

    assess: Callable[[Study], Assessment]
    study: Study
    _assessed: dict[str, Assessment] = field(default_factory=dict, init=False)

    def under(self, departures: Departures) -> Assessment:
        key = repr(sorted(departures.items()))
        if key not in self._assessed:
            try:
                self._assessed[key] = self.assess(self.study.under(departures))
            except InputError as unsuitable:  # a convention that does not suit the claim is not the paper's
                if not departures:
                    raise
                self._assessed[key] = Assessment(Undecided(str(unsuitable)))
        return self._assessed[key]

    def passes_under(self, departures: Departures) -> bool:
        return passes(self.under(departures))

    def _assumed(self, departures: Departures) -> dict[str, Convention]:
        conventions = self.study.under(departures).conventions(self.under({}).dependencies)
        return {convention.name: convention for convention in conventions if convention.source == "assumed"}

    @cached_property
    def assumed(self) -> dict[str, Convention]:
        return self._assumed({})

    def may_take(self, name: str, value: Any) -> bool:
        convention = self.assumed.get(name)
        return convention is not None and (convention.shared or value in convention.others)

    @cached_property
    def likeliest(self) -> Assessment:
        """Under the likeliest conventions. Where logic allows only a few values, the kindest decides."""
        found = self.under({})
        for convention in self.assumed.values():
            if convention.complete and not passes(found):
                others = [self.under({convention.name: value}) for value in convention.others]
                found = min([found, *others], key=favour)
        return found

    def _candidate(self, departures: Departures, tries: Mapping[str, int]) -> _Candidate:
        first = self.under({})
        with suppress(NotCheckableError, InputError, np.linalg.LinAlgError):
            if first.odds:
                problems = self.study.under(departures).problems(first.dependencies)
                return _Candidate(departures, first.odds(problems), tries)
        return _Candidate(departures, inf, tries)

    def _extensions(self, base: _Candidate) -> list[_Candidate]:
        """Those of its departures and one more that come nearer, the nearest first."""
        tries = {**base.tries, "pairs": MOST_EXTENDED} if base.departures else {}
        found = [
            self._candidate({**base.departures, name: value}, {**tries, name: len(convention.others)})
            for name, convention in self._assumed(base.departures).items()
            for value in convention.others
        ]
        return sorted((one for one in found if one.odds < base.odds), key=lambda one: one.odds)

    def _confirmed(self, candidate: _Candidate) -> _Candidate | None:
        """The candidate if it gives the printed numbers: as it is, or else with their digits cut."""
        is_near = isinstance(self.under(candidate.departures).evidence, Undecided)
        cut = {**candidate.departures, DIGITS: "cut"}
        if is_near and DIGITS in self.assumed and isinstance(self.under(cut).evidence, Witness):
            candidate = replace(candidate, departures=cut)
        found = self.under(candidate.departures)
        if favour(found) >= favour(self.likeliest) or not (
            passes(found) or isinstance(found.evidence, WeakWitness)
        ):
            return None
        is_rough = isinstance(found.evidence, Sample) and not found.dependencies.is_unrepeatable
        return replace(candidate, odds=candidate.odds * ROUGH_MATCH) if is_rough else candidate

    def _confirmed_among(self, candidates: Iterable[_Candidate]) -> list[_Candidate]:
        hopeful = sorted((one for one in candidates if one.odds < HOPEFUL), key=_Candidate.coincidences)
        return [match for one in hopeful[:MOST_CONFIRMED] if (match := self._confirmed(one))]

    @cached_property
    def matches(self) -> list[_Candidate]:
        """The fewest departures that do better than the likeliest conventions, the firmest first.

        Cut digits are tried first, then single departures, and then the nearest of those with a second.
        """
        first = self.under({})
        could_do_better = verdict(first) == "consistent" and not first.dependencies.is_unrepeatable
        if not first.odds or (passes(self.likeliest) and not could_do_better):
            return []
        found = self._confirmed_among([replace(self._candidate({DIGITS: "cut"}, {}), departures={})])
        singles = self._extensions(_Candidate({}, inf, {}))
        found += self._confirmed_among(singles)
        if not (could_do_better or any(match.coincidences() < BEATS_CHANCE for match in found)):
            nearest_of_each = {tuple(one.departures): one for one in reversed(singles)}
            bases = sorted(nearest_of_each.values(), key=lambda one: one.odds)[:MOST_EXTENDED]
            bases = [
                base for base in bases if not any(base.departures == match.departures for match in found)
            ]
            found += self._confirmed_among(pair for base in bases for pair in self._extensions(base))
        return sorted(found, key=lambda match: (favour(self.under(match.departures)), match.odds))

    def is_shared(self, departures: Iterable[str]) -> bool:
        return any(self.assumed[name].shared for name in departures if name in self.assumed)

    @property
    def alone(self) -> Assessment:
        """Under the likeliest conventions, or others of the claim's own that give it beyond chance."""
        for match in self.matches:
            if match.coincidences() < BEATS_CHANCE and not self.is_shared(match.departures):
                return self.under(match.departures)
        return self.likeliest

    def support(self, name: str, value: Any) -> _Candidate | None:
        """A match under that value, which another claim may have proposed."""
        found = [match for match in self.matches if match.departures.get(name) == value]
        found = found or self._confirmed_among([self._candidate({name: value}, {})])
        return next((match for match in found if self.passes_under(match.departures)), None)


def _margin(name: str, value: Any, tries: int, trials: Sequence[Trial]) -> tuple[int, float] | None:
    """How many more claims the value gives than it loses, and how firmly; or None if chance could do it."""
    concerned = [trial for trial in trials if trial.may_take(name, value) and trial.under({}).odds]
    failing = [trial for trial in concerned if not passes(trial.likeliest)]
    gained = [match for trial in failing if (match := trial.support(name, value))]
    odds = prod(min(1, match.coincidences(apart_from=name)) for match in gained)
    coincidences = tries * comb(len(failing), len(gained)) * odds
    if not gained or coincidences > BEATS_CHANCE:
        return None
    lost = [trial for trial in concerned if trial not in failing and not trial.passes_under({name: value})]
    return len(gained) - len(lost), -coincidences


def _established(convention: Convention, trials: Sequence[Trial]) -> Any:
    """The value that the paper's numbers single out, or None."""
    name = convention.name
    matches = [match for trial in trials for match in trial.matches if name in match.departures]
    proposed = {match.departures[name]: match.tries.get(name, 1) for match in matches}
    margins = {value: _margin(name, value, tries, trials) for value, tries in proposed.items()}
    rivals = {value: margin for value, margin in margins.items() if margin}
    if not rivals:
        return None
    best = max(rivals, key=rivals.__getitem__)
    if rivals[best][0] > 0:
        return best
    return convention.value if convention.shared else None


def _inferred(trial: Trial, peers: Callable[[], Sequence[Trial]]) -> Departures:
    """Of the claim's assumed conventions, those that the paper's numbers establish."""
    inferred = {}
    for name, convention in trial.assumed.items():
        is_proposed = any(name in match.departures for match in trial.matches)
        if is_proposed or (convention.is_open and (convention.others or convention.shared)):
            value = _established(convention, list(dict.fromkeys([trial, *peers()])))
            if value is not None and trial.may_take(name, value):
                inferred[name] = value
    return inferred


def conclude(trial: Trial, peers: Callable[[], Sequence[Trial]]) -> Assessment:
    """The claim's assessment, under the conventions that it and the paper's other claims establish.

    What is shared binds the claim. What other claims chose for themselves is only the likeliest for this one.
    """
    found = trial.alone
    rests_on_sharing = trial.matches and trial.is_shared(trial.matches[0].departures)
    if (not passes(found) or rests_on_sharing) and (inferred := _inferred(trial, peers)):
        shared = {name: value for name, value in inferred.items() if trial.is_shared([name])}
        bound = Trial(trial.assess, trial.study.under(shared)).alone if shared else found
        if inferred != shared and not passes(bound):
            bound = min(Trial(trial.assess, trial.study.under(inferred)).alone, bound, key=favour)
        found = bound if passes(bound) or not passes(found) else found
    elif verdict(found) in ACCUSATIONS and trial.matches:
        found = _with_a_doubt(found, trial)
    return _saying_so(found, trial)


def _with_a_doubt(found: Assessment, trial: Trial) -> Assessment:
    """An accusation, beside a match that does not beat chance.

    If one usual choice of the claim's own would do, its digits are too few to tell which was made.
    """
    match = min(trial.matches, key=_Candidate.coincidences)
    clauses = _clauses(trial.under(match.departures), trial)
    reason = f"{found.evidence.reason} It could agree if {clauses}, but chance would account for that."
    if (
        len(match.departures) == 1
        and not trial.is_shared(match.departures)
        and match.coincidences() < STANDS_OUT
    ):
        return replace(found, evidence=Undecided(f"{reason} The test is too weak."))
    return replace(found, evidence=replace(found.evidence, reason=reason))


def _departures(found: Assessment, trial: Trial) -> list[Convention]:
    likeliest = {convention.name: convention.value for convention in trial.under({}).conventions}
    inferred = [one for one in found.conventions if one.source == "inferred"]
    return [one for one in inferred if one.value != likeliest.get(one.name)]


def _clauses(found: Assessment, trial: Trial) -> str:
    return " and ".join(one.text for one in _departures(found, trial))


def _saying_so(found: Assessment, trial: Trial) -> Assessment:
    """The assessment, with evidence that says what was inferred.

    Cut digits explain a claim. A solver that we infer is one of many that come as near, so it is consistent.
    """
    shared = {one.key for one in _departures(found, trial) if one.shared}
    evidence = found.evidence
    if isinstance(evidence, Witness) and not evidence.cause and shared - {"digits"}:
        solver = " and ".join(one.text for one in found.conventions if one.key in ("solver", "step"))
        evidence = Sample(evidence.reason, True, details={**evidence.details, "solver": solver})
    elif isinstance(evidence, Witness) and not evidence.cause and shared:
        cause = {"name": "truncated", "text": CUT_DIGITS, "value": found.computed}
        evidence = Witness(evidence.reason, "truncated", details={**evidence.details, "explanation": cause})
    if clauses := _clauses(found, trial):
        evidence = replace(evidence, reason=f"The paper's numbers indicate that {clauses}. {evidence.reason}")
    return replace(found, evidence=evidence)
