"""A seed gives a paper: a few claims of known truth, as a spec and its data."""

import json
import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from benchmarks.calibration.basics import Keys, Unsuitable, chance, pick, shuffled
from benchmarks.calibration.checks import CHECKS
from benchmarks.calibration.data import FILE
from benchmarks.calibration.errors import plant
from benchmarks.calibration.results import Numbers, Result
from benchmarks.calibration.study import Study, draw_study

AUTHORS = ["honest"] * 5 + ["imprecise", "mistaken"] * 2  # by the seed's remainder
CLAIMS_PER_PAPER = 5
# Each way to be imprecise, with the checks that it bears on. A check that is listed twice may be used twice.
HABITS = {
    "cut-digits": [name for name in CHECKS if name != "tableau"],
    "euler": ["error", "error", "scenario", "refit"],
    "loose-solver": ["error", "error", "scenario"],
    "stopped-early": ["refit"],
    "read-off-figure": ["error", "regression"],
}
# Errors that few papers leave room for. Some papers are drawn again and again until they do.
RARE_ERRORS = {"truncated": list(CHECKS), "rounded-square": ["error", "error"]}
RARE_ERROR_SHARE = 0.15
# Likewise for checks, one of which then comes first.
RARE_CHECKS = ["signs", "attractor", "stable-states", "refit"]
RARE_CHECK_SHARE = 0.15


@dataclass(frozen=True)
class Claim:
    check: str
    keys: Keys
    flaw: str | None  # the author's habit, or the planted error
    id: str = ""


@dataclass(frozen=True)
class Paper:
    seed: int
    study: Study
    claims: list[Claim]

    def write(self, folder: Path) -> Path:
        """Write the spec, and the data if a claim uses them. Return the spec's path."""
        folder.mkdir(parents=True, exist_ok=True)
        if any("data" in claim.keys for claim in self.claims):
            (folder / FILE).write_text(self.study.data.csv(self.study.system), "utf-8")
        path = folder / "spec.toml"
        path.write_text(self.spec(), "utf-8")
        return path

    def spec(self) -> str:
        study = self.study
        paper = {"id": f"p{self.seed}", "title": "An invented paper", "citation": "Not a real paper"}
        tables: dict[str, Keys] = {"paper": paper | {"species": study.system.species}}
        if study.stated_digits:
            tables["paper"]["digits"] = study.stated_digits
        entries = [self.entry(claim, f"c{number}", tables) for number, claim in enumerate(self.claims)]
        sections = [section(f"[{name}]", table) for name, table in tables.items()]
        sections += [section("[[claims]]", entry) for entry in entries]
        return "\n".join(['format = "nnlv-spec/1"\n', *sections])

    def entry(self, claim: Claim, name: str, tables: dict[str, Keys]) -> Keys:
        """A claim's keys in the spec. The tables that it needs are added, its own under `name`."""
        keys: Keys = {
            "id": claim.id,
            "where": "Results",
            "statement": "It is as printed.",
            "check": claim.check,
        }
        keys |= claim.keys
        if "model" not in claim.keys:
            tables["models.m"] = self.study.model()
            keys["model"] = "m"
        elif model := keys.pop("model"):
            tables[f"models.{name}"] = model
            keys["model"] = name
        if "scenario" in keys:
            tables[f"scenarios.{name}"] = {"model": "m"} | claim.keys["scenario"]
            keys["scenario"] = name
        if "data" in keys:
            tables["data.d"] = self.study.data.table(self.study.system)
        return keys


def section(heading: str, table: Keys) -> str:
    return "".join([f"{heading}\n", *(f"{key} = {toml(value)}\n" for key, value in table.items())])


def toml(value: object) -> str:
    """Apart from its tables, TOML writes these values as JSON does."""
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)


def author_of(seed: int) -> str:
    return AUTHORS[seed % len(AUTHORS)]


def faithfully(study: Study, result: Result) -> Keys:
    if isinstance(result, Numbers):
        return result.keys(study.print_results(result.compute(study.truth)))
    if result.true is None or study.habit:  # imprecision is measured where it shows: in digits
        raise Unsuitable
    return result.true


def draw_claim(rng: Generator, study: Study, check: str, seed: int, rare_error: str | None) -> Claim:
    draw_result, _ = CHECKS[check]
    result = draw_result(rng, study)
    if author_of(seed) == "mistaken":
        keys, flaw = plant(rng, study, result, only=rare_error)
        return Claim(check, keys, flaw)
    return Claim(check, faithfully(study, result), study.habit)


def draw_claims(rng: Generator, study: Study, seed: int, rare: str | None) -> list[Claim]:
    """Up to five claims. `rare` is an error that they must all have, or a check that the first must use."""
    rare_error = rare if rare in RARE_ERRORS else None
    checks = (HABITS | RARE_ERRORS).get(study.habit or rare_error or "", list(CHECKS))
    claims = [draw_claim(rng, study, rare, seed, None)] if rare and not rare_error else []
    for check in shuffled(rng, checks, [CHECKS[check][1] for check in checks]):
        with suppress(Unsuitable, np.linalg.LinAlgError):
            if check != rare:
                claims.append(draw_claim(rng, study, check, seed, rare_error))
        if len(claims) == CLAIMS_PER_PAPER:
            break
    return [replace(claim, id=f"p{seed}.{number}.{claim.check}") for number, claim in enumerate(claims)]


def generate(seed: int) -> Paper:
    """The paper of this seed."""
    rng = np.random.default_rng(seed)
    habit = pick(rng, ["cut-digits", *HABITS]) if author_of(seed) == "imprecise" else None
    rare = None
    if author_of(seed) == "mistaken" and chance(rng, RARE_ERROR_SHARE):
        rare = pick(rng, list(RARE_ERRORS))
    elif habit is None and chance(rng, RARE_CHECK_SHARE):
        rare = pick(rng, RARE_CHECKS)
    while True:
        # A draw that overflows or cannot be solved is dropped, so its warnings say nothing.
        with suppress(Unsuitable, np.linalg.LinAlgError), warnings.catch_warnings(action="ignore"):
            study = draw_study(rng, habit)
            if claims := draw_claims(rng, study, seed, rare):
                return Paper(seed, study, claims)
