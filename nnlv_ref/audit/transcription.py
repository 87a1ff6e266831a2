"""Whether a spec's printed numbers stand in the paper's text, and which of the paper's it leaves out."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from decimal import Decimal, DecimalTuple

import numpy as np

from nnlv_ref.audit import paper_text
from nnlv_ref.audit.claims import Judgement
from nnlv_ref.audit.entries import Entry, text_source
from nnlv_ref.audit.errors import NotCheckableError
from nnlv_ref.audit.loading import Spec
from nnlv_ref.audit.paper_text import Number, numbers_in, plain_text, sentence_around
from nnlv_ref.audit.spec.copies import Copy, Reach, copies_in, mentions
from nnlv_ref.audit.study import Study
from nnlv_ref.audit.verdicts import ACCUSATIONS
from nnlv_ref.audit.words import listed
from nnlv_ref.support.errors import InputError


def _digits(number: Number) -> set[DecimalTuple]:
    """Its digits and their place, as written and, if it is in per cent, as a fraction."""
    return {number.size.as_tuple(), number.size.scaleb(-2 * number.percent).as_tuple()}


def _slips(size: Decimal) -> list[Decimal]:
    """What it would be with its point moved, two digits exchanged, or one changed, added or lost."""
    text = f"{size:f}"
    texts = set()
    for k in range(len(text) + 1):
        head, tail = text[:k], text[k:]
        texts |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        texts |= {head + digit + rest for digit in "0123456789" for rest in (tail, tail[1:])}
    return [*(size.scaleb(power) for power in range(-9, 10)), *map(Decimal, sorted(texts - {""}))]


def _data_values(study: Study) -> set[float]:
    """The values of the data sets, also in per cent."""
    values = set()
    for name in study.tables.data:
        with suppress(NotCheckableError):
            for run in study.with_data(name, None).selections()[0].experiments:
                rows = run.restored(run.u)
                values |= {float(f"{value:.10g}") for value in np.outer(rows, [1, 100]).flat}
    return values


class Transcription:
    """A spec beside its paper's text. With no text, nothing is looked for and nothing is `missing`."""

    def __init__(self, spec: Spec) -> None:
        self.tables = tables = spec.tables
        self.source = text_source(spec)
        self.pages = paper_text.read_pages(self.source.path) if self.source else []
        self.has_pages = len(self.pages) > 1 or str(tables.paper.text).lower().endswith(".pdf")
        every = (number for k, text in enumerate(self.pages, 1) for number in numbers_in(text, k))
        self.printed = [n for n in every if not paper_text.is_a_pointer(n, self.pages[n.page - 1])]
        if self.source and not self.printed:
            raise InputError(
                f"{self.source.path}: it has no text with numbers. If it is a scan, run OCR on it"
            )
        self.by_digits: dict[DecimalTuple, list[Number]] = defaultdict(list)
        for number in self.printed:
            for digits in _digits(number):
                self.by_digits[digits].append(number)

        self.checks = {claim.id: checks for claim, checks in spec.claims}
        self.names_used = mentions([self.checks, tables.models, tables.scenarios])
        parts: dict[str, Mapping[str, object]] = {
            "numbers": tables.numbers,
            "models": tables.models,
            "scenarios": tables.scenarios,
            "claims": {claim.id: checks for claim, checks in spec.claims if claim.role != "ours"},
        }
        self.found = {
            copy: list(filter(copy.agrees_with, self._alike(copy)))
            for kind, table in (parts if self.source else {}).items()
            for name, part in table.items()
            for copy in copies_in(part, (kind, name))
        }
        self.copied = {number for numbers in self.found.values() for number in numbers}
        vouched = {number.size for text in tables.paper.vouched for number in numbers_in(plain_text(text))}
        absent = [copy for copy, found in self.found.items() if not found]
        self.missing = [copy for copy in absent if copy.number.size not in vouched]

    def checked(self, claim: Entry, judgement: Judgement) -> Entry:
        """The claim's entry, with no verdict if it rests on a number that the paper's text lacks."""
        used = judgement.assessment.dependencies
        runs = used.solver or used.data or any(".start[" in name for name in used.numbers)
        published = np.ravel(claim["published"]).tolist()
        reach = Reach(claim["id"], mentions(self.checks[claim["id"]]), used.models, runs, published)
        is_faulted = claim["verdict"] in (*ACCUSATIONS, "explained")
        missing = [
            copy for copy in reach.among(self.missing, self.tables) if is_faulted or not copy.may_be_ours
        ]
        if not missing:
            return claim | {"not_found": []}
        not_found = [self._not_found(copy) for copy in missing]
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

    def entry(self, study: Study, claims: list[Entry]) -> Entry:
        """What the paper's entry says of its text."""
        not_found = [self._not_found(copy) for copy in self.missing if not copy.may_be_ours]
        not_found += [each for claim in claims for each in claim["not_found"]]
        return {
            "not_found": list({(each["number"], each["place"]): each for each in not_found}.values()),
            "uncovered": self._uncovered(_data_values(study)) if self.source else [],
            "pages": self._pages_of_numbers(),
        }

    def _alike(self, copy: Copy) -> list[Number]:
        return [number for digits in _digits(copy.number) for number in self.by_digits.get(digits, [])]

    def _located(self, number: Number) -> Entry:
        page = number.page if self.has_pages else None
        return {"page": page, "sentence": sentence_around(number, self.pages[number.page - 1])}

    def _not_found(self, copy: Copy) -> Entry:
        """A missing number, and the nearest in the paper: one that is a slip away, if there is any."""
        size = copy.number.size

        def gap(other: Number) -> Decimal:
            return abs(other.size - size)

        def unlikeliness(other: Number) -> tuple[bool, bool, Decimal]:
            has_other_digits = sorted(other.size.as_tuple().digits) != sorted(size.as_tuple().digits)
            return other in self.copied, has_other_digits, gap(other)

        slips = [number for slip in _slips(size) for number in self.by_digits.get(slip.as_tuple(), [])]
        nearest = min(slips, key=unlikeliness) if slips else min(self.printed, key=gap)
        place = ".".join(copy.place) if copy.place[0] != "claims" else f"claim {copy.place[1]}"
        return {"number": copy.number.text, "place": place, "nearest": nearest.text} | self._located(nearest)

    def _pages_of_numbers(self) -> dict[str, list[int]]:
        """The pages on which each number that was found stands, if the text has pages."""
        found = self.found if self.has_pages else {}
        return {copy.number.text: sorted({n.page for n in found[copy]}) for copy in found if found[copy]}

    def _uncovered(self, data: Collection[float]) -> list[Entry]:
        """The first mention of each result-like number that no claim uses, outside the rows of the data."""
        used = [copy for copy in self.found if copy.place[0] != "numbers" or copy.place[1] in self.names_used]
        covered = {number for copy in used for number in self._alike(copy)}
        sentences = defaultdict(list)
        for number in paper_text.results_among(self.printed, self.pages):
            if number not in covered:
                sentences[self._located(number)["sentence"]].append(number)
        first: dict[Decimal, Number] = {}
        for numbers in sentences.values():
            if not all(float(number.size) in data for number in numbers):
                first |= {number.size: number for number in numbers if number.size not in first}
        return [{"number": number.text} | self._located(number) for number in first.values()]
