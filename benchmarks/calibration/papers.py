"""A paper of known truth, written as a spec and its data."""

import json
from dataclasses import dataclass
from pathlib import Path

from benchmarks.calibration.basics import Keys
from benchmarks.calibration.data import FILE
from benchmarks.calibration.study import Study


@dataclass(frozen=True)
class Claim:
    topic: str
    keys: Keys
    truth: str  # one of authors.TRUTHS
    flaw: str | None = None  # the habit, the convention or the error that moves its numbers
    id: str = ""


@dataclass(frozen=True)
class Paper:
    id: str
    study: Study
    claims: list[Claim]

    def write(self, folder: Path) -> Path:
        """Write the spec, and the data if it uses them. Return the spec's path."""
        folder.mkdir(parents=True, exist_ok=True)
        spec = self.spec()
        if FILE in spec:
            (folder / FILE).write_text(self.study.data.csv(self.study.system), "utf-8")
        path = folder / "spec.toml"
        path.write_text(spec, "utf-8")
        return path

    def spec(self) -> str:
        study = self.study
        paper = {"id": self.id, "title": "An invented paper", "citation": "Not a real paper"}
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
            "check": claim.topic,
        }
        keys |= claim.keys
        main_model = self.study.model()
        if model := keys.pop("model", main_model):
            keys["model"] = "m" if model == main_model else name
            tables[f"models.{keys['model']}"] = model
        if "scenario" in keys:
            tables[f"scenarios.{name}"] = {"model": "m"} | keys["scenario"]
            keys["scenario"] = name
        if isinstance(keys.get("source"), dict):
            tables[f"baselines.{name}"] = keys["source"]
            keys["source"] = name
        if "data" in keys or "data" in claim.keys.get("scenario", {}):
            tables["data.d"] = self.study.data.table(self.study.system)
        return keys


def section(heading: str, table: Keys) -> str:
    return "".join([f"{heading}\n", *(f"{key} = {toml(value)}\n" for key, value in table.items())])


def toml(value: object) -> str:
    """Apart from its tables, TOML writes these values as JSON does."""
    if not isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    if not value:
        return "{}"
    pairs = [f"{key if key.isidentifier() else toml(key)} = {toml(item)}" for key, item in value.items()]
    return "{ " + ", ".join(pairs) + " }"
