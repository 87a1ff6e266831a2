"""The audit's result in words: what verdicts mean, how they are counted, and a claim's evidence."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from nnlv_ref.support.messages import LONGEST_WHOLE, counted, joined, number

Result = dict[str, Any]


class Label(NamedTuple):
    """Words for a reader, and the class of base.html that colours them."""

    tone: str
    text: str


class Value(NamedTuple):
    """One printed number, its name, and ours to as many digits.

    `gap` is the relative distance from the printed number to the nearest that we can obtain.
    """

    name: str
    printed: str
    computed: str
    gap: float = 0.0


VERDICTS = {
    "reproduced": Label("good", "It follows from the paper's printed inputs, within their rounding."),
    "consistent": Label("good", "It rests on something that the paper does not give, and lies in our range."),
    "explained": Label("mixed", "It does not hold as stated, but a named other computation gives it."),
    "contradicted": Label("bad", "The paper's own inputs rule it out, with no assumption of ours."),
    "not_reproduced": Label("bad", "We do not obtain it, but had to assume something: ask the authors."),
    "not_checkable": Label("", "Something needed is missing, or the test is too weak to tell."),
}
FAULTS = ("contradicted", "not_reproduced", "explained")
CONCLUSIONS = {
    "supported": "What holds",
    "unchanged": "Not as stated, but no conclusion changes",
    "weakened": "What weakens a conclusion",
    "open": "What cannot be settled",
}
ROLES = {
    "result": "Results",
    "read-back": "Read-backs of printed numbers",
    "textbook": "Textbook checks",
    "ours": "Our own checks",
}
BESIDE = "What we found beside the paper's claims"
HOW_TO_READ = (
    "A printed number stands for anything that rounds to it. Verdicts and their numbers are computed."
    " Findings, and whether they matter, are the auditor's judgement, recorded in the spec. A read-back only"
    " compares one part of a paper with another, and a textbook check tests standard mathematics, so both are"
    " counted apart from its results. A question answered yes or no is ours, and no claim of the paper's."
)
ABOUT_CONTROLS = (
    "A control runs our implementation of the method where the answer is known. The questions are ours,"
    " not the paper's, and they enter no count. Intervals are 95% intervals over the runs."
)
_OUTCOMES = {  # of one claim, and of several
    "reproduced": ("follows from the printed inputs", "follow from the printed inputs"),
    "consistent": ("lies in the range that we obtain", "lie in the range that we obtain"),
    "explained": ("holds only when computed another way", "hold only when computed another way"),
    "contradicted": ("is ruled out by the paper's own numbers", "are ruled out by the paper's own numbers"),
    "not_reproduced": ("does not come out under our assumptions", "do not come out under our assumptions"),
    "not_checkable": ("could not be checked", "could not be checked"),
}
_PRINTED = re.compile(r"[-+]?\d*+\.?(?P<decimals>\d*)(?:[eE](?P<power>[-+]?\d+))? ?(?P<percent>%?)")
_CONJUGATE = re.compile(r"±|\+/-")
_FORMULA = re.compile(r"\('|[*/]")  # which names a number only where it tells it from others
MOST_PLACES = 3  # named in a sentence
INPUT_DIGITS = 8


def spoken(verdict: str) -> str:
    """A verdict as it reads in a sentence."""
    return verdict.replace("_", " ")


def is_control(claim: Result) -> bool:
    """Whether the claim tests the method against known truth."""
    return claim["check"].startswith("control-")


def answer(control: Result) -> str:
    """A control tests nothing that the paper said, so it answers a question and gives no verdict."""
    return {"consistent": "yes", "not_reproduced": "no"}.get(control["verdict"], "cannot tell")


def basis(claim: Result) -> str:
    """How firm the verdict is, in brackets, where the evidence says."""
    return f"({claim['evidence']['basis']})" if "basis" in claim["evidence"] else ""


def title(claim: Result) -> str:
    """The claim's statement or, if the spec gives none, what it is about."""
    return claim["statement"] or f"{claim['subject'][0].upper()}{claim['subject'][1:]}."


def placed_title(claim: Result) -> str:
    """The same, after the place in the paper."""
    return ": ".join(filter(None, [claim["where"], title(claim)]))


def grouped(entries: list[Result], key: str, order: Iterable[str]) -> dict[str, list[Result]]:
    """The entries by their value of a key, for those values in `order` that occur."""
    return {value: members for value in order if (members := [one for one in entries if one[key] == value])}


def counts(claims: list[Result]) -> dict[str, int]:
    """How many claims have each verdict that occurs, in the order of VERDICTS."""
    return {verdict: len(members) for verdict, members in grouped(claims, "verdict", VERDICTS).items()}


def key(claims: list[Result]) -> str:
    """What the verdicts of these claims mean."""
    found = counts([claim for claim in claims if not is_control(claim)])
    return " ".join(f"{spoken(verdict).capitalize()}: {VERDICTS[verdict].text}" for verdict in found)


def tally(claims: list[Result]) -> str:
    """Those counts as a phrase."""
    return ", ".join(f"{count} {spoken(verdict)}" for verdict, count in counts(claims).items())


def computed_answer(claims: list[Result], weakened: list[Result]) -> str:
    """What holds of a paper's claims, what does not, and whether that is known to matter."""

    def outcomes(*verdicts: str) -> str:
        found = counts([claim for claim in claims if claim["verdict"] in verdicts])
        return joined([f"{count} {_OUTCOMES[verdict][count > 1]}" for verdict, count in found.items()])

    if not claims:
        return "None of the paper's own claims was checked in this run."
    opening = f"We examined {counted(len(claims), 'claim')} in the paper"
    faulted = [claim for claim in claims if claim["verdict"] in FAULTS]
    holding = outcomes("reproduced", "consistent")
    if not faulted:
        return f"{opening}: {outcomes(*VERDICTS)}." + " None counts against it." * bool(holding)
    places = list(dict.fromkeys(claim["where"] for claim in faulted))
    where = f" ({'; '.join(places)})" if all(places) and len(places) <= MOST_PLACES else ""
    doubts = ", and ".join(filter(None, [outcomes(*FAULTS) + where, outcomes("not_checkable")]))
    if weakened:
        matters = f"A conclusion is weakened: {weakened[0]['title']}"
    elif all(claim["conclusion"] == "unchanged" for claim in faulted):
        matters = "In the auditor's judgement, no conclusion changes."
    else:
        matters = "Whether that changes a conclusion is not settled here."
    return f"{opening}: {holding}. But {doubts}. {matters}" if holding else f"{opening}: {doubts}. {matters}"


def like(printed: str, value: float | list[float] | None) -> str:
    """A value in the form of a printed number, and to its digits, so long as one of its own is left."""
    if isinstance(value, list):  # the two parts of an eigenvalue
        finest = max(re.findall(r"[\d.]+(?:[eE][-+]?\d+)?", printed), key=len)
        real, imaginary = (like(finest, part) if part else "0" for part in value)
        return f"{real}{'' if imaginary[0] == '-' else '+'}{imaginary}i" if value[1] else real
    form = _PRINTED.fullmatch(printed)
    if value is None or not form or not re.search(r"\d", printed):
        return number(value)
    if form["power"] and value:
        return re.sub(r"e\+?(-?)0*(?=\d)", r"e\1", f"{value:.{len(form['decimals'])}e}")
    scaled = value
    if form["percent"]:  # it was computed either as a fraction or in per cent
        is_a_fraction = abs(scaled) < abs(float(printed.rstrip(" %"))) / 10
        scaled *= 100 if is_a_fraction else 1
    digits = f"{scaled + 0.0:.{len(form['decimals'])}f}"
    is_lost = not float(digits) and float(printed.rstrip(" %"))
    if is_lost or abs(scaled) >= LONGEST_WHOLE:
        digits = number(scaled, 2)
    return (digits if float(digits) else digits.lstrip("-")) + form["percent"]


def values(claim: Result) -> list[Value]:
    """The claim's printed numbers beside ours. If they do not pair off, there are none."""
    printed = claim["published"] if isinstance(claim["published"], list) else [claim["published"]]
    computed = claim["computed"] if isinstance(claim["computed"], list) else [claim["computed"]]
    names = [name for name in claim["names"] if len(printed) > 1 or not _FORMULA.search(name)]
    if claim["check"] == "eigenvalues":
        conjugates = (dict.fromkeys(_CONJUGATE.sub(sign, text or "") for sign in "-+") for text in printed)
        printed = [text for pair in conjugates for text in pair]
        names = names or [f"λ{k}" for k in range(1, len(printed) + 1)]
    is_in_words = re.search("[a-z]{2}", re.sub(r"\S+ =|median| to |and \d+ more", "", claim["shown"]))
    if claim["published"] is None or not claim["shown"] or is_in_words or len(printed) != len(computed):
        return []
    ours = list(map(like, printed, computed))
    ranges = claim["evidence"].get("range", [])
    reach = [[text] for text in ours]
    if len(ranges) == len(printed):
        reach = [[like(text, end) for end in ends] for text, ends in zip(printed, ranges)]
    if "runs" in claim["evidence"]:
        ours = [" to ".join(dict.fromkeys(ends)) for ends in reach]
    names = names if len(names) == len(printed) else [""] * len(printed)
    return list(map(Value, names, printed, ours, map(_gap, printed, reach)))


def _gap(printed: str, reach: list[str]) -> float:
    try:
        theirs, *ends = (float(text.rstrip(" %")) for text in (printed, *reach))
    except ValueError:  # a bound, or a complex number
        return float(printed not in reach)
    ours = min(max(theirs, min(ends)), max(ends))
    return abs(theirs - ours) / (max(abs(theirs), abs(ours)) or 1)


def differing(claim: Result) -> list[Value]:
    """The values that we cannot obtain. If each can be had but not all at once, they all differ."""
    every = values(claim)
    return [value for value in every if value.gap] or every


def count_agreeing(claims: list[Result]) -> int:
    """How many of these claims' numbers we do obtain."""
    return sum(len(values(claim)) - len(differing(claim)) for claim in claims)


def first_of(every: list[Value], most: int) -> list[Value]:
    """All the values or, of a long list, those furthest from ours."""
    if len(every) <= most:
        return every
    furthest = sorted(range(len(every)), key=lambda k: -every[k].gap)[: most - 1]
    return [*(every[k] for k in sorted(furthest)), Value("", f"and {len(every) - len(furthest)} more", "")]


def sides(claim: Result) -> list[Value]:
    """Its values, or else what the paper says beside what we find, in words."""
    printed = claim["published"] or ""
    return values(claim) or [
        Value("", printed if isinstance(printed, str) else ", ".join(printed), claim["shown"])
    ]


def conventions(claim: Result, *sources: str) -> str:
    """Those of the claim's conventions that are stated, inferred or assumed, as clauses."""
    return "; ".join(
        dict.fromkeys(each["text"] for each in claim["conventions"] if each["source"] in sources)
    )


def assumptions(claim: Result) -> tuple[str, ...]:
    """Those that the authors may have chosen in a way that we have not tried."""
    return tuple(dict.fromkeys(each["text"] for each in claim["conventions"] if each["open"]))


def explanation(claim: Result) -> str:
    """The other computation that gives an explained claim, as the start of a sentence."""
    found = claim["evidence"].get("explanation", {})
    return found.get("text", "") if claim["verdict"] == "explained" else ""


def sentences(claim: Result) -> list[str]:
    """Those of the claim's reason, but for the one that lists our assumptions, which are shown apart."""
    every = re.split(r"(?<=\.) (?=[A-Z])", claim["reason"])
    return [sentence for sentence in every if not sentence.startswith("We assumed that")]


def why(claim: Result) -> str:
    """The reason for a verdict, short enough for a row that shows the numbers."""
    if claim["gist"] or is_control(claim):
        return claim["gist"]
    if how := explanation(claim):
        return f"{how}, it holds."
    if claim["causes"]:
        return f"Possible cause: {claim['causes'][0]['text']}"
    if claim["verdict"] == "reproduced":
        if inferred := conventions(claim, "inferred"):
            return f"It holds if {inferred}."
        if claim["evidence"].get("thanks_to_rounding"):
            return "Within the rounding of its inputs."
        if "excess" in claim["evidence"]:
            return f"They fit as well as our refit: their loss is {claim['evidence']['excess']:.2%} above it."
    said = [sentence for sentence in sentences(claim) if "`" not in sentence or claim["not_found"]]
    if values(claim) and claim["verdict"] != "not_checkable":  # the row has the numbers already
        said = [sentence for sentence in said if not re.search(r"\d\.\d|gives -?\d", sentence)]
        said += ["The range is over rebuilt data."] * ("data_readings" in claim["evidence"])
    if claim["verdict"] in FAULTS and (agreeing := count_agreeing([claim])):
        said.append(f"{agreeing} of its {len(values(claim))} numbers agree.")
    if claim["verdict"] == "not_reproduced" and assumptions(claim):
        said.append("We had to assume how it was computed, so it is a question for the authors.")
    return " ".join(said) or VERDICTS[claim["verdict"]].text


def evidence_lines(claim: Result) -> list[str]:
    """A claim's evidence in sentences."""
    evidence = claim["evidence"]
    lines = list(claim["notes"])
    spans = [dict.fromkeys(map(number, ends)) for ends in evidence.get("range", [])]
    if any(len(span) > 1 for span in spans) and not ("runs" in evidence and values(claim)):
        kind = "Range over runs or readings" if "runs" in evidence else "Range under rounding"
        if claim["check"] == "eigenvalues":
            kind += " (real parts, then imaginary ones)"
        lines.append(f"{kind}: {'; '.join(' to '.join(span) for span in spans)}.")
    if "bound" in evidence:
        lines.append(f"Proved: {evidence['bound']}.")
    if inputs := evidence.get("inputs"):
        moved = ", ".join(f"{name} = {number(value, INPUT_DIGITS)}" for name, value in inputs.items())
        lines.append(f"Inputs within rounding: {moved}.")
    return lines


def notices(result: Result) -> list[str]:
    """What a reader must know before any verdict."""
    whose = "declared to be the authors' own" if result["original"] else "not taken to be the authors' own"
    lines = [f"Data set {name} is replaced by {file}, {whose}." for name, file in result["replaced"].items()]
    lines += dict.fromkeys(
        f"Spec {paper['id']} reads a file outside its own folder: {data['path']}."
        " Check that you may share what this report shows of it."
        for paper in result["papers"]
        for data in paper["data"]
        if data["outside"] and data["name"] not in result["replaced"]
    )
    for paper in result["papers"]:
        if lost := paper["not_found"]:
            first = f"{lost[0]['number']} (the nearest is {lost[0]['nearest']})"
            lines.append(
                f"Spec {paper['id']} has {counted(len(lost), 'number')} that the paper's text lacks:"
                f" {first}{', and others' * (len(lost) > 1)}. No claim that rests on one is judged."
            )
    if skipped := result["skipped"]:
        lines.append(f"A quick audit: it leaves out the claims that train networks, {len(skipped)} in all.")
        if any(paper["summary"] for paper in result["papers"]):
            lines[-1] += " What a summary says of those was not tested in this run."
    for claim in result["claims"]:
        if claim["changed"]:
            where = " on its own data" if claim["uses_replaced_data"] else ""
            lines.append(
                f"{claim['id']} is {claim['verdict']}, where the spec expects {claim['expect']}{where}."
            )
    return lines
