"""A seed gives an author, and the author writes a paper: a few claims of known truth."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from benchmarks.calibration.basics import Unsuitable, chance, pick, require, shuffled
from benchmarks.calibration.checks import TOPICS, TOPICS_OF_KIND
from benchmarks.calibration.conventions import COMMON, ONE_STEP, ORIGINS
from benchmarks.calibration.errors import INFLATED_RMSE, plant, plant_far_off
from benchmarks.calibration.fitters import FITTERS, SCIPY, Fitter
from benchmarks.calibration.markets import MARKETS, draw_market
from benchmarks.calibration.papers import Claim, Paper
from benchmarks.calibration.practice import Convention, Practice, following
from benchmarks.calibration.results import Numbers, Result
from benchmarks.calibration.study import Author, Study, draw_study
from benchmarks.calibration.unknown_conventions import UNKNOWN

STATING = ["honest", "imprecise", "mistaken"]  # authors who state their conventions
SILENT = ["common", "unknown", "wrong"]  # authors who leave them unsaid
AUTHORS = STATING + SILENT
TRUTHS = [*AUTHORS, "unmoved"]  # the last is a silent author's right claim that no convention moves
ECOLOGY = "ecology"
FAMILIES = [ECOLOGY, *MARKETS]
# How many of each 100 seeds go to each family and author.
SHARES = {
    ECOLOGY: {"honest": 48, "imprecise": 5, "mistaken": 8, "common": 9, "unknown": 5, "wrong": 7},
    "leslie": {"honest": 2, "mistaken": 2, "common": 1, "unknown": 1, "wrong": 1},
    "grey": {"honest": 2, "mistaken": 2, "common": 1, "unknown": 1, "wrong": 1},
    "curve": {"honest": 1, "mistaken": 1, "common": 1, "wrong": 1},
}
STRIDE = 37  # shares no factor with the rota's length, and so mixes it
ROTA = [(family, author) for family, own in SHARES.items() for author in own for _ in range(own[author])]

MOST_CLAIMS = 5
SILENT_LENGTHS = [1, 2, 3, 4, 5, 5]  # a lone number is the hardest to judge
MOST_SILENT_SPECIES = 8
THOROUGH_SHARE = 0.5  # only where nearly all is stated can a claim be `contradicted`
INFLATED_SHARE = 0.4  # of the wrong authors, whose first claim is an RMSE that is too large
SECOND_CONVENTION_SHARE = 0.3
STUDIES_PER_AUTHOR = 150  # after so many, the author's conventions are taken to fit no system together
TRIES = 12  # for a paper's first claim, before another study is drawn

# Each way to be imprecise, with the topics that it bears on.
HABITS = {
    "cut-digits": [name for name in TOPICS if name != "tableau"],
    "stopped-early": ["refit"],
    "read-off-figure": ["error", "regression"],
}
# Errors that few papers leave room for. Some papers are drawn again and again until they do.
RARE_ERRORS = {"truncated": list(TOPICS), "rounded-square": ["error", "error"]}
RARE_ERROR_SHARE = 0.15
# Likewise for topics, one of which then comes first.
RARE_TOPICS = ["signs", "attractor", "stable-states", "refit"]
RARE_TOPIC_SHARE = 0.1
# What a silent author reports on: results that some convention could move, and so no pure mathematics.
OPEN_TOPICS = ["error"] * 3 + ["fitted-value", "peak", "baseline", "scenario", "forecasts", "period"]
OPEN_TOPICS += ["lyapunov", "chaos", "regression", "threshold", "regression-uncertainty"]
OPEN_TOPICS += ["refit", "uncertainty", "estimates"]
# The fields of Practice that each family's authors could set otherwise.
SCORING = {"as_scored", "rmse", "mse", "mape", "r2", "standard_errors", "p_values"}
CHOICES = {
    ECOLOGY: set(vars(Practice())) - {"first_time"},
    "leslie": SCORING | {"has_drift", "arima"},
    "grey": SCORING | {"method", "scores_start"},
    "curve": SCORING | {"has_drift"},
}


def family_and_author(seed: int) -> tuple[str, str]:
    return ROTA[seed * STRIDE % len(ROTA)]


def draw_conventions(rng: Generator, family: str, name: str, may_have_second: bool) -> list[Convention]:
    """A silent author's conventions. The first is the one that the paper is sure to show."""
    common, unknown = (
        [one for one in known if one.changes.keys() <= CHOICES[family]] for known in (COMMON, UNKNOWN)
    )
    inherent = {"leslie": [ONE_STEP], "curve": [pick(rng, ORIGINS)]}.get(family, [])
    if name == "unknown":
        conventions = [pick(rng, unknown), *inherent]
    elif inherent or (name == "wrong" and chance(rng, 0.4)):
        conventions = inherent
    else:
        conventions = [pick(rng, common)]
    second = pick(rng, common)
    has_second = may_have_second and chance(rng, SECOND_CONVENTION_SHARE)
    if conventions and has_second and all(map(second.agrees_with, conventions)):
        conventions.append(second)
    return conventions


def moving_convention(study: Study, numbers: Numbers, texts: list[str]) -> Convention | None:
    """The first of the unsaid conventions without which the numbers would be printed otherwise."""
    conventions = study.author.conventions
    for convention in study.author.unsaid:
        if convention.changes.keys() & set(numbers.moved_by):
            return convention
        others = [other for other in conventions if other is not convention]
        inputs = replace(study.truth, practice=following(Practice(step=study.practice.step), others))
        try:
            if study.print_results(numbers.compute(inputs)) != texts:
                return convention
        except Unsuitable:
            return convention
    return None


def faithfully(study: Study, topic: str, result: Result) -> Claim:
    author = study.author
    if not isinstance(result, Numbers):
        if result.true is None or author.habit:  # imprecision is measured where it shows: in digits
            raise Unsuitable
        return Claim(topic, result.true, "honest")
    texts = study.print_results(result.compute(study.truth))
    if not author.is_silent:
        return Claim(topic, result.keys(texts), "imprecise" if author.habit else "honest", author.habit)
    if convention := moving_convention(study, result, texts):
        return Claim(
            topic, result.keys(texts), "common" if convention in COMMON else "unknown", convention.name
        )
    return Claim(topic, result.keys(texts), "unmoved")


@dataclass(frozen=True)
class Writer:
    """An author at work on one study."""

    rng: Generator
    study: Study

    def claim(self, topic: str, truth: str = "honest", only_error: str | None = None) -> Claim:
        study = self.study
        require(topic in TOPICS_OF_KIND.get(study.kind, TOPICS))
        if topic == "estimates":  # they are the model itself
            study = replace(study, result_digits=study.digits)
        result = TOPICS[topic][0](self.rng, study)
        if truth == "mistaken":
            keys, flaw = plant(self.rng, study, result, only_error)
        elif truth == "wrong" and isinstance(result, Numbers):
            keys, flaw = plant_far_off(self.rng, study, result)
        else:
            return faithfully(study, topic, result)
        return Claim(topic, keys, truth, flaw)

    def in_random_order(self, topics: Sequence[str]) -> list[str]:
        return shuffled(self.rng, topics, [TOPICS[topic][1] for topic in topics])

    def fill(
        self, claims: list[Claim], topics: Iterable[str], draw: Callable[[str], Claim], most: int
    ) -> None:
        """Add a claim on each topic that suits the study, but none on a result that is already claimed."""
        for topic in topics:
            if len(claims) >= most:
                return
            with suppress(Unsuitable, np.linalg.LinAlgError):
                claim = draw(topic)
                if not any(is_same_result(claim, other) for other in claims):
                    claims.append(claim)

    def stated_claims(self, name: str, rare: str | None) -> list[Claim]:
        """`rare` is an error that the claims must all have, or the topic of the first."""
        rare_error = rare if rare in RARE_ERRORS else None
        usual = TOPICS_OF_KIND.get(self.study.kind, list(TOPICS))
        topics = (HABITS | RARE_ERRORS).get(self.study.author.habit or rare_error or "", usual)
        claims = [self.claim(rare, name)] if rare and not rare_error else []
        topics = self.in_random_order([topic for topic in topics if topic != rare])
        self.fill(claims, topics, lambda topic: self.claim(topic, name, rare_error), MOST_CLAIMS)
        return claims

    def showing(self, flaw: str, topics: Sequence[str], truth: str = "honest") -> Claim:
        """A claim whose numbers this convention or error has moved."""
        for _ in range(TRIES):
            with suppress(Unsuitable):
                if (claim := self.claim(pick(self.rng, topics), truth)).flaw == flaw:
                    return claim
        raise Unsuitable

    def silent_claims(self, name: str) -> list[Claim]:
        """Half of the wrong authors are wrong throughout, and the others in their first claim only."""
        rng = self.rng
        conventions = self.study.author.conventions
        require(self.study.system.size <= MOST_SILENT_SPECIES)
        most = MOST_CLAIMS if self.study.estimates else pick(rng, SILENT_LENGTHS)
        affected = [topic for convention in conventions for topic in convention.topics]
        if name != "wrong":
            claims = [self.showing(conventions[0].name, conventions[0].topics)]
            self.fill(claims, rng.permutation(affected).tolist(), self.claim, most - 1)
            self.fill(claims, self.in_random_order(OPEN_TOPICS), self.claim, most)
            return claims
        claims = [self.showing(INFLATED_RMSE, ["error"], "wrong")] if chance(rng, INFLATED_SHARE) else []
        topics = iter(rng.permutation(OPEN_TOPICS + affected).tolist())
        self.fill(claims, topics, lambda topic: self.claim(topic, "wrong"), pick(rng, [1, most]))
        require(claims)
        self.fill(claims, topics, self.claim, most)
        return claims


def is_same_result(claim: Claim, other: Claim) -> bool:
    """Two claims on one result would either repeat or contradict each other."""
    if claim.topic != other.topic:
        return False
    if claim.topic == "error":
        return all(claim.keys[key] == other.keys[key] for key in ("metric", "rows", "scale"))
    if claim.topic == "uncertainty" and "model" not in claim.keys:
        return claim.keys.keys() == other.keys.keys()
    if claim.topic in ("baseline", "peak", "invasion"):
        return all(
            claim.keys.get(key) == other.keys.get(key)
            for key in ("series", "expression", "invader", "metric")
        )
    return True


def draw_author(rng: Generator, family: str, name: str, fitter: Fitter) -> tuple[Author, str | None]:
    """The author, and any rare error or topic that the paper must have."""
    author = Author(is_thorough=name != "wrong" and chance(rng, THOROUGH_SHARE), fitter=fitter)
    if name in SILENT:
        conventions = draw_conventions(rng, family, name, may_have_second=not author.is_thorough)
        return replace(author, is_silent=True, conventions=conventions), None
    if name == "imprecise":
        return replace(author, habit=pick(rng, ["cut-digits", *HABITS])), None
    if family != ECOLOGY:
        return author, None
    if name == "mistaken" and chance(rng, RARE_ERROR_SHARE):
        return author, pick(rng, list(RARE_ERRORS))
    return author, pick(rng, RARE_TOPICS) if chance(rng, RARE_TOPIC_SHARE) else None


def generate(seed: int, fitter: Fitter = SCIPY) -> Paper:
    """The paper of this seed. Each fitter has market papers of its own, so that none is counted twice."""
    rng = np.random.default_rng([seed, list(FITTERS).index(fitter.name)])
    family, name = family_and_author(seed)
    paper_id = f"p{seed}" if fitter is SCIPY else f"p{seed}{fitter.name}"
    while True:
        author, rare = draw_author(rng, family, name, fitter)
        for _ in range(STUDIES_PER_AUTHOR):
            # A draw that overflows or cannot be solved is dropped, so its warnings say nothing.
            with suppress(Unsuitable, np.linalg.LinAlgError), warnings.catch_warnings(action="ignore"):
                study = draw_study(rng, author) if family == ECOLOGY else draw_market(rng, author, family)
                writer = Writer(rng, study)
                claims = writer.silent_claims(name) if author.is_silent else writer.stated_claims(name, rare)
                require(claims)
                named = [replace(one, id=f"{paper_id}.{k}.{one.topic}") for k, one in enumerate(claims)]
                return Paper(paper_id, study, named)
