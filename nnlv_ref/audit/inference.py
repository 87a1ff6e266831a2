"""The usual values of a claim's open conventions, and which of them its paper's numbers establish.

A value counts only if its match beats chance. One that belongs to a model or a paper must also give more
claims than it loses. Several claims together can so establish a value that none could alone.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import comb, inf, prod
from typing import Any

import numpy as np

from nnlv_ref.audit.conventions import DIGITS, Convention
from nnlv_ref.audit.evidence.causes import CUT_DIGITS
from nnlv_ref.audit.evidence.kinds import Assessment, Sample, Undecided, WeakWitness, Witness
from nnlv_ref.audit.reasons import NotCheckableError
from nnlv_ref.audit.study import Study
from nnlv_ref.audit.verdicts import ACCUSATIONS, favour, passes, verdict
from nnlv_ref.support.messages import InputError

BEATS_CHANCE = 0.025  # the most coincidences to expect, among all the values that were tried
FIRM = 0.002  # a claim's own match with fewer than these needs no support from the others
HOPEFUL = 0.1  # with more, a match is not even a doubt
ROUGH_MATCH = 5  # times the odds, if the numbers then lie within a leeway but their digits do not agree
OF_ONE_CLAIM = {"rows", "extremes", "cycle"}  # other claims say nothing of these
# An honest paper may vary these from claim to claim, so its other claims cannot refute a value.
MAY_VARY = {"prediction", "start", "scored", "scale", "loss", "weights"}
MOST_CONFIRMED = 3
MOST_EXTENDED = 3  # departures from the likeliest conventions that are tried together with a second one
Departures = Mapping[str, Any]  # values, by the names of conventions


@dataclass(frozen=True)
class _Proposal:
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

    def under(self, departures: Departures) -> Assessment:
        key = self, repr(sorted(departures.items()))
        try:
            return self.study.once(key, lambda: self.assess(self.study.under(departures)))
        except InputError as unsuitable:  # a convention that does not suit the claim is not the paper's
            if not departures:
                raise
            return Assessment(Undecided(str(unsuitable)))

    def _assumed(self, departures: Departures) -> dict[str, Convention]:
        conventions = self.study.under(departures).conventions(self.under({}).dependencies)
        return {name: one for name, one in conventions.members.items() if one.source == "assumed"}

    @property
    def assumed(self) -> dict[str, Convention]:
        return self.study.once((self, "assumed"), lambda: self._assumed({}))

    def may_take(self, name: str, value: Any) -> bool:
        convention = self.assumed.get(name)
        return convention is not None and (convention.shared or value in convention.others)

    @property
    def likeliest(self) -> Assessment:
        """Under the likeliest conventions. Where logic allows only a few values, the kindest decides."""
        found = self.under({})
        for convention in self.assumed.values():
            if convention.complete and not passes(found):
                others = [self.under({convention.name: value}) for value in convention.others]
                found = min([found, *others], key=favour)
        return found

    def _candidate(self, departures: Departures, tries: Mapping[str, int]) -> _Proposal:
        first = self.under({})
        with suppress(NotCheckableError, InputError, np.linalg.LinAlgError):
            if first.odds:
                problems = self.study.under(departures).problems(first.dependencies)
                return _Proposal(departures, first.odds(problems), tries)
        return _Proposal(departures, inf, tries)

    def _extensions(self, base: _Proposal) -> list[_Proposal]:
        """Those of its departures and one more that come nearer, the nearest first."""
        tries = {**base.tries, "pairs": MOST_EXTENDED} if base.departures else {}
        found = [
            self._candidate({**base.departures, name: value}, {**tries, name: len(convention.others)})
            for name, convention in self._assumed(base.departures).items()
            for value in convention.others
        ]
        return sorted((one for one in found if one.odds < base.odds), key=lambda one: one.odds)

    def _confirmed(self, candidate: _Proposal) -> _Proposal | None:
        """The candidate if it gives the printed numbers: as it is, or else with their digits cut."""
        is_near = isinstance(self.under(candidate.departures).evidence, Undecided)
        cut = {**candidate.departures, DIGITS: "cut"}
        if is_near and DIGITS in self.assumed and isinstance(self.under(cut).evidence, Witness):
            tries = {**candidate.tries, "pairs": MOST_EXTENDED} if candidate.departures else {}
            candidate = _Proposal(cut, candidate.odds, tries)
        found = self.under(candidate.departures)
        agrees = passes(found) or isinstance(found.evidence, WeakWitness)
        if favour(found) >= favour(self.likeliest) or not agrees:
            return None
        is_rough = isinstance(found.evidence, Sample) and not found.dependencies.is_unrepeatable
        return replace(candidate, odds=candidate.odds * ROUGH_MATCH) if is_rough else candidate

    def _confirmed_among(self, candidates: Iterable[_Proposal]) -> list[_Proposal]:
        hopeful = sorted((one for one in candidates if one.odds < HOPEFUL), key=_Proposal.coincidences)
        return [match for one in hopeful[:MOST_CONFIRMED] if (match := self._confirmed(one))]

    @property
    def singles(self) -> list[_Proposal]:
        return self.study.once((self, "singles"), lambda: self._extensions(_Proposal({}, inf, {})))

    @property
    def matches(self) -> list[_Proposal]:
        return self.study.once((self, "matches"), self._matches)

    def _matches(self) -> list[_Proposal]:
        """The fewest departures that do better than the likeliest conventions, the firmest first.

        Cut digits are tried first, then single departures, and then the nearest of those with a second.
        """
        first = self.under({})
        could_do_better = verdict(first) == "consistent" and not first.dependencies.is_unrepeatable
        is_undetermined = isinstance(first.evidence, WeakWitness) and first.dependencies.optimiser
        if not first.odds or is_undetermined or (passes(self.likeliest) and not could_do_better):
            return []
        found = self._confirmed_among([replace(self._candidate({DIGITS: "cut"}, {}), departures={})])
        found += self._confirmed_among(self.singles)
        if not (could_do_better or any(match.coincidences() < BEATS_CHANCE for match in found)):
            nearest_of_each = {tuple(one.departures): one for one in reversed(self.singles)}
            bases = sorted(nearest_of_each.values(), key=lambda one: one.odds)[:MOST_EXTENDED]
            bases = [base for base in bases if base.departures not in [match.departures for match in found]]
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

    def support(self, name: str, value: Any) -> _Proposal | None:
        """A match under that value, which another claim may have proposed."""
        found = [match for match in self.matches if match.departures.get(name) == value]
        found = found or self._confirmed_among([self._candidate({name: value}, {})])
        return next((match for match in found if passes(self.under(match.departures))), None)


def _margin(name: str, value: Any, tries: int, trials: Sequence[Trial]) -> tuple[int, float] | None:
    """How many more claims the value gives than it loses, and how firmly; or None if chance could do it."""
    concerned = [trial for trial in trials if trial.may_take(name, value) and trial.under({}).odds]
    failing = [trial for trial in concerned if not passes(trial.likeliest)]
    gained = [match for trial in failing if (match := trial.support(name, value))]
    odds = prod(min(1, match.coincidences(apart_from=name)) for match in gained)
    coincidences = tries * comb(len(failing), len(gained)) * odds
    if not gained or coincidences > BEATS_CHANCE:
        return None
    lost = [trial for trial in concerned if trial not in failing and not passes(trial.under({name: value}))]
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
    margin, firmness = rivals[best]
    if margin <= 0:
        return None if convention.key in MAY_VARY else convention.value
    return best if convention.shared or margin > 1 or -firmness < FIRM else None


def _inferred(trial: Trial, peers: Callable[[], Sequence[Trial]]) -> Departures:
    """Of the claim's assumed conventions, those that the paper's numbers establish."""
    inferred = {}
    for name, convention in trial.assumed.items():
        is_proposed = any(name in match.departures for match in trial.matches)
        has_rivals = convention.is_open and (convention.others or convention.shared)
        if name not in OF_ONE_CLAIM and (is_proposed or has_rivals):
            value = _established(convention, list(dict.fromkeys([trial, *peers()])))
            if value == convention.value or (value is not None and trial.may_take(name, value)):
                inferred[name] = value
    return inferred


def conclude(trial: Trial, peers: Callable[[], Sequence[Trial]]) -> Assessment:
    """The claim's assessment, under the conventions that it and the paper's other claims establish.

    What is shared binds the claim. What other claims chose for themselves overrules only a match that is not
    firm, and is otherwise the likeliest for this one.
    """
    found = trial.alone
    best = trial.matches[0] if trial.matches else None
    is_firm = best is None or (best.coincidences() < FIRM and not trial.is_shared(best.departures))
    if passes(trial.likeliest) or (passes(found) and is_firm):
        return _saying_so(found, trial)
    inferred = _inferred(trial, peers)
    shared = {name: value for name, value in inferred.items() if trial.is_shared([name])}
    bound = Trial(trial.assess, trial.study.under(inferred)).alone if inferred else found
    if shared and shared != inferred and not passes(bound):
        bound = min(bound, Trial(trial.assess, trial.study.under(shared)).under({}), key=favour)
    if verdict(bound) in ACCUSATIONS and not inferred:
        return _qualified(bound, trial, peers())
    return _saying_so(bound, trial)


def _qualified(accused: Assessment, trial: Trial, peers: Sequence[Trial]) -> Assessment:
    """An accusation, in the light of the departures that come near.

    If one gives the digits but does not beat chance, they are too few to tell. If one comes far nearer
    without giving them, or comes nearer and is used elsewhere in the paper, the authors are better asked
    about its numbers, which also show a slip more clearly.
    """
    if trial.matches:
        match = min(trial.matches, key=_Proposal.coincidences)
        clauses = _clauses(trial.under(match.departures), trial)
        reason = f"{accused.evidence.reason} It could agree if {clauses}, but chance would account for that."
        if len(match.departures) == 1 and match.coincidences() < HOPEFUL:
            return replace(accused, evidence=Undecided(f"{reason} The test is too weak."))
        return replace(accused, evidence=replace(accused.evidence, reason=reason))
    used = [
        {one.name: one.value} for peer in peers for one in peer.alone.conventions if one.source != "assumed"
    ]
    for nearer in sorted(trial.singles, key=_Proposal.coincidences):
        is_the_papers = nearer.departures in used and verdict(trial.under(nearer.departures)) in ACCUSATIONS
        if is_the_papers or nearer.coincidences() < FIRM**2:
            return _saying_so(trial.under(nearer.departures), trial, "We come nearest if")
    return accused


def _departures(found: Assessment, trial: Trial) -> list[Convention]:
    likeliest = {convention.name: convention.value for convention in trial.under({}).conventions}
    inferred = [one for one in found.conventions if one.source == "inferred"]
    return [one for one in inferred if one.value != likeliest.get(one.name)]


def _clauses(found: Assessment, trial: Trial) -> str:
    return " and ".join(one.text for one in _departures(found, trial))


def _saying_so(
    found: Assessment, trial: Trial, opening: str = "The paper's numbers indicate that"
) -> Assessment:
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
        opening = "It could agree if" if isinstance(evidence, WeakWitness) else opening
        evidence = replace(evidence, reason=f"{opening} {clauses}. {evidence.reason}")
    return replace(found, evidence=evidence)
