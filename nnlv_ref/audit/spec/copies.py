"""The numbers that a spec copies from its paper, and those on which each claim rests."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from nnlv_ref.audit.paper_text import Number, numbers_in, plain_text
from nnlv_ref.audit.spec.printed import Entry, Section
from nnlv_ref.audit.spec.sections import Tables

Place = tuple[str, ...]  # the keys that lead to something, such as ("models", "eq21", "A")

_SIGNS = {"": {"", "plus"}, "plus": {"", "plus"}, "-": {"-", "minus"}, "minus": {"-", "minus"}}
_FORMULA_KEYS = {"equations", "map", "curves", "expression", "holds", "explanations"}
_TOO_COMMON = re.compile(r"\d|10+")  # such a number may be spelt out or implied, and stands on every page
_PART_OF_A_FORMULA = re.compile(r"\d\d|0\.5")


@dataclass(frozen=True)
class Copy:
    """A number in a spec, and the signs with which the paper may print it.

    One in a claim's formula `may_be_ours`: a threshold, say, that the auditor chose.
    """

    number: Number
    place: Place
    signs: frozenset[str]
    may_be_ours: bool

    def agrees_with(self, printed: Number) -> bool:
        """Given that their digits agree. "41%" may stand for a bare 41 or 0.41, but not for 0.41%."""
        same_unit = printed.size == self.number.size or printed.percent != self.number.percent
        return same_unit and (printed.sign in self.signs or "either" in (printed.sign, self.number.sign))


def _texts(part: Any, place: Place = ()) -> Iterator[tuple[Place, str, bool]]:
    """Every text in a part of a spec, with its place and whether it is a printed entry."""
    if isinstance(part, Entry):
        literal = part.literal()
        yield place, literal.text if literal else part.value, True
    elif isinstance(part, str):
        yield place, part, False
    elif isinstance(part, list):
        for item in part:
            yield from _texts(item, place)
    elif isinstance(part, dict | Section):
        for key, item in dict(part).items():
            yield from _texts(item, (*place, key))


def copies_in(part: Any, place: Place) -> Iterator[Copy]:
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


def mentions(part: Any) -> set[str]:
    """The names to which a part of a spec may refer."""
    texts = [text for _, text, _ in _texts(part)]
    all_of_it = " ".join(texts)
    return {*texts, *re.split("['\"]", all_of_it), *re.findall(r"\w+", all_of_it)}


@dataclass(frozen=True)
class Reach:
    """What a claim uses: what its own keys name, its models, whether it runs them, and what it compares."""

    claim: str
    names: set[str]
    models: Collection[str]
    runs: bool
    published: Collection[str]

    def among(self, copies: list[Copy], tables: Tables) -> list[Copy]:
        """Those on which the claim rests."""
        only_one = len(tables.scenarios) == 1
        scenarios = [name for name in tables.scenarios if self.runs and (name in self.names or only_one)]
        names = self.names | mentions([tables.models[name] for name in self.models])
        names |= mentions([tables.scenarios[name] for name in scenarios])

        def is_used(copy: Copy) -> bool:
            kind, name, *keys = copy.place
            if kind != "models":
                return name in {"claims": {self.claim}, "numbers": names, "scenarios": set(scenarios)}[kind]
            if name in self.models:
                return self.runs or keys != ["start"]
            is_its_model = name in names or len(tables.models) == 1
            return is_its_model and (keys[-1] in self.names or copy.number.text in self.published)

        return list(filter(is_used, copies))
