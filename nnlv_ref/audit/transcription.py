"""Whether a spec's printed numbers stand in the paper's text, and which of the paper's it leaves out."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal, DecimalTuple
from typing import Any

import numpy as np

from nnlv_ref.audit import paper_text
from nnlv_ref.audit.claims import Judgement
from nnlv_ref.audit.entries import Entry, text_source
from nnlv_ref.audit.loading import Spec
from nnlv_ref.audit.paper_text import Number, numbers_in, plain_text
from nnlv_ref.audit.reasons import NotCheckableError, listed
from nnlv_ref.audit.spec import printed
from nnlv_ref.audit.study import Study
from nnlv_ref.audit.verdicts import ACCUSATIONS
from nnlv_ref.support.messages import InputError, closest

Place = tuple[str, ...]  # the keys that lead to something, such as ("models", "eq21", "A")

MOST_MISCOPIED = 0.1  # of a data set's values; if the text lacks more, it does not print that table
_SIGNS = {"": {"", "plus"}, "plus": {"", "plus"}, "-": {"-", "minus"}, "minus": {"-", "minus"}}
_FORMULA_KEYS = {"equations", "map", "curves", "expression", "holds", "explanations"}
_TOO_COMMON = re.compile(r"\d|10+")  # such a number may be spelt out or implied, and stands on every page
_PART_OF_A_FORMULA = re.compile(r"\d\d|0\.5")


@dataclass(frozen=True)
class Copy:
    """A number in a spec, and the signs with which the paper may print it."""

    number: Number
    place: Place
    signs: frozenset[str]
    may_be_ours: bool  # as a threshold in a claim's formula may

    def agrees_with(self, other: Number) -> bool:
        """Given that their digits agree. "41%" may stand for a bare 41 or 0.41, but not for 0.41%."""
        same_unit = other.size == self.number.size or other.percent != self.number.percent
        return same_unit and (other.sign in self.signs or "either" in (other.sign, self.number.sign))


def _texts(part: Any, place: Place = ()) -> Iterator[tuple[Place, str, bool]]:
    """Every text in a part of a spec, with its place and whether it is a printed entry."""
    if isinstance(part, printed.Entry):
        literal = part.literal()
        yield place, literal.text if literal else part.value, True
    elif isinstance(part, str):
        yield place, part, False
    elif isinstance(part, list):
        for item in part:
            yield from _texts(item, place)
    elif isinstance(part, dict | printed.Section):
        for key, item in dict(part).items():
            yield from _texts(item, (*place, key))


def _copies(part: Any, place: Place) -> Iterator[Copy]:
    """The numbers in the printed entries and the formulas of that part of a spec."""
    for keys, text, is_entry in _texts(part, place):
        if not (is_entry or _FORMULA_KEYS & set(keys[2:])):
            continue
        arithmetic = re.sub(r"'[^']*'|\"[^\"]*\"|,", ";", text.replace("**", "^"))
        is_subtracted = keys[-1] == "A" and getattr(part, "sign", "") == "r - Au"
        for number in numbers_in(plain_text(arithmetic)):
            digits = number.text.lstrip("-")
            if _TOO_COMMON.fullmatch(digits) or (not is_entry and _PART_OF_A_FORMULA.fullmatch(digits)):
                continue
            signs = set(_SIGNS.get(number.sign, ()))
            if keys[0] == "numbers" or "parameters" in keys or is_subtracted:
                signs |= {"plus", "minus"}  # the paper may print it as a term, with the model's own sign
            if not is_entry:
                signs.add("")  # and a term that is subtracted may stand bare in a table
            yield Copy(number, keys, frozenset(signs), keys[0] == "claims" and not is_entry)


def _mentions(part: Any) -> set[str]:
    """The names to which a part of a spec may refer."""
    texts = [text for _, text, _ in _texts(part)]
    return {*texts, *re.split("['\"]", " ".join(texts)), *re.findall(r"\w+", " ".join(texts))}


def _digits(number: Number) -> set[DecimalTuple]:
    """Its digits and their place, as written and, if it is in per cent, as a fraction."""
    return {number.size.as_tuple(), number.size.scaleb(-2 * number.percent).as_tuple()}


def _data_values(study: Study, name: str) -> set[float]:
    """The values of a data set."""
    with suppress(NotCheckableError, InputError):  # which are reported with the spec's other mistakes
        runs = study.with_data(name, None).selections()[0].experiments
        return {_tidy(value) for run in runs for value in run.restored(run.u).flat if np.isfinite(value)}
    return set()


def _tidy(value: float) -> float:
    """Without the noise of arithmetic."""
    return float(f"{value:.10g}")


class Transcription:
    """A spec beside its paper's text. With no text, nothing is looked for and nothing is `missing`."""

    def __init__(self, spec: Spec, study: Study) -> None:
        self.tables = tables = spec.tables
        self.checks = {claim.id: checks for claim, checks in spec.claims}
        source = text_source(spec)
        self.pages, self.printed = paper_text.read(source.path) if source else ({}, [])
        self.by_digits: dict[DecimalTuple, list[Number]] = defaultdict(list)
        for number in self.printed:
            for digits in _digits(number):
                self.by_digits[digits].append(number)

        parts: dict[str, Mapping[str, object]] = {
            "numbers": tables.numbers,
            "models": tables.models,
            "scenarios": tables.scenarios,
            "claims": {claim.id: checks for claim, checks in spec.claims if claim.role != "ours"},
        }
        self.found = {
            copy: list(filter(copy.agrees_with, self._alike(copy)))
            for kind, table in (parts if source else {}).items()
            for name, part in table.items()
            for copy in _copies(part, (kind, name))
        }
        self.data = {name: _data_values(study, name) for name in (tables.data if source else ())}
        self.found |= {copy: [] for name in self.data for copy in self._miscopied_cells(name)}
        vouched = {number.size for text in tables.paper.vouched for number in numbers_in(plain_text(text))}
        absent = [copy for copy in self.found if not self.found[copy] and copy.number.size not in vouched]
        self.missing = {copy: self._not_found(copy) for copy in absent}

    def checked(self, claim: Entry, judgement: Judgement) -> Entry:
        """The claim's entry, with no verdict if it rests on a number that the paper's text lacks."""
        is_faulted = claim["verdict"] in (*ACCUSATIONS, "explained")
        missing = self._missing_from(claim, judgement)
        not_found = [self.missing[copy] for copy in missing if is_faulted or not copy.may_be_ours]
        if not not_found:
            return claim | {"not_found": []}
        nearest = listed([f"{each['number']} (the nearest is {each['nearest']})" for each in not_found])
        return claim | {
            "verdict": "not_checkable",
            "reason": f"The paper's text lacks {nearest}. Correct the spec, or vouch for it in `vouched`.",
            "not_found": not_found,
            "evidence": {},
            "causes": [],
            "readings": [],
            "changed": claim["expect"] not in (None, "not_checkable"),
        }

    def entry(self, claims: list[Entry]) -> Entry:
        """What the paper's entry says of its text."""
        not_found = [each for copy, each in self.missing.items() if not copy.may_be_ours]
        not_found += [each for claim in claims for each in claim["not_found"]]
        paged = {copy: found for copy, found in self.found.items() if found and found[0].page}
        return {
            "not_found": list({(each["number"], each["place"]): each for each in not_found}.values()),
            "uncovered": self._uncovered() if self.pages else [],
            "pages": {copy.number.text: sorted({number.page for number in paged[copy]}) for copy in paged},
        }

    def _miscopied_cells(self, name: str) -> list[Copy]:
        """The values of a data set that the text lacks, if it has so many that they were copied from it."""
        in_text = {float(number.size) for number in self.printed}
        absent = [value for value in self.data[name] if not {abs(value), _tidy(100 * abs(value))} & in_text]
        if len(absent) > MOST_MISCOPIED * len(self.data[name]):
            return []
        cells = [numbers_in(f"{value:.10g}")[0] for value in sorted(absent) if value]
        return [Copy(cell, ("data", name), frozenset(), may_be_ours=True) for cell in cells]

    def _missing_from(self, claim: Entry, judgement: Judgement) -> Iterator[Copy]:
        """Among the claim's own numbers, those that it names, and those of its models and scenarios."""
        tables = self.tables
        used = judgement.assessment.dependencies
        runs = used.solver or used.data or any(".start[" in name for name in used.numbers)
        own = _mentions(self.checks[claim["id"]])
        scenarios = {one for one in tables.scenarios if runs and (one in own or len(tables.scenarios) == 1)}
        named = own | _mentions([*map(tables.models.get, used.models), *map(tables.scenarios.get, scenarios)])
        for copy in self.missing:
            kind, name, *keys = copy.place
            if kind == "data":
                is_used = used.data or used.row_of_data
            elif kind != "models":
                is_used = name in {"claims": {claim["id"]}, "numbers": named, "scenarios": scenarios}[kind]
            elif name in used.models:
                is_used = runs or keys != ["start"]
            else:  # a formula may name its parameters, and a regression is set against its coefficients
                is_its_model = name in named or len(tables.models) == 1
                is_compared = copy.number.text in np.ravel(claim["published"])
                is_used = is_its_model and (keys[-1] in own or is_compared)
            if is_used:
                yield copy

    def _alike(self, copy: Copy) -> list[Number]:
        return [number for digits in _digits(copy.number) for number in self.by_digits.get(digits, [])]

    def _located(self, number: Number) -> Entry:
        sentence = paper_text.sentence_around(number, self.pages[number.page])
        return {"page": number.page or None, "sentence": sentence}

    def _not_found(self, copy: Copy) -> Entry:
        """A missing number, and the nearest by its digits, or else by its spelling, or else by size."""
        digits = sorted(copy.number.size.as_tuple().digits)
        by_size = sorted(self.printed, key=lambda other: abs(other.size - copy.number.size))
        rearranged = [other for other in by_size if sorted(other.size.as_tuple().digits) == digits]
        spellings = {other.text: other for other in reversed(rearranged or by_size)}
        nearest = spellings.get(closest(copy.number.text, spellings) or "", (rearranged or by_size)[0])
        place = ".".join(copy.place) if copy.place[0] != "claims" else f"claim {copy.place[1]}"
        return {"number": copy.number.text, "place": place, "nearest": nearest.text} | self._located(nearest)

    def _uncovered(self) -> list[Entry]:
        """The first mention of each result-like number that no claim uses, outside the rows of the data."""
        named = _mentions([self.checks, self.tables.models, self.tables.scenarios])
        used = [copy for copy in self.found if copy.place[0] != "numbers" or copy.place[1] in named]
        covered = {number for copy in used for number in self._alike(copy)}
        sentences = defaultdict(list)
        for number in paper_text.results_among(self.printed, self.pages):
            if number not in covered:
                sentences[self._located(number)["sentence"]].append(number)
        data = {_tidy(unit * value) for values in self.data.values() for value in values for unit in (1, 100)}
        first: dict[Decimal, Number] = {}
        for numbers in sentences.values():
            if not all(float(number.size) in data for number in numbers):
                first |= {number.size: number for number in numbers if number.size not in first}
        return [{"number": number.text} | self._located(number) for number in first.values()]
