"""Spec files: reading one into tables, claims, checks and mistakes, and writing one to start from."""

import hashlib
import json
import re
import tomllib
from collections import Counter
from collections.abc import Container
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import count
from operator import getitem, or_
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError, create_model

from nnlv_ref.audit.checks import CHECKS
from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.datasets import HOME, locate
from nnlv_ref.audit.reruns import RERUNS
from nnlv_ref.audit.spec import sections
from nnlv_ref.audit.spec.mistakes import Mistakes, complaints, note_conflicts
from nnlv_ref.audit.spec.printed import Section, as_list
from nnlv_ref.audit.spec.sections import Claim, Figure, Finding, Tables
from nnlv_ref.support.files import read_file, write_files
from nnlv_ref.support.messages import InputError, blame, closest, pick

M = TypeVar("M", bound=BaseModel)
Table = dict[str, Any]
Claims = list[tuple[Claim, dict[str, Check]]]  # each with its check under each reading, by name
MOST_BYTES = 1_000_000
MOST_CLAIMS = 2000
ALL_CHECKS = CHECKS | RERUNS
BUNDLED = {path.stem: path for path in sorted((HOME / "specs").glob("*.toml"))}
_SECTIONS = [kind for kind in vars(sections).values() if isinstance(kind, type) and issubclass(kind, Section)]
_KEYS = {key for section in _SECTIONS for key in section.model_fields}
# What stands in for a table that has a mistake. Claims on it stop short, and so raise no complaint about it.
_STAND_INS: dict[str, Table] = {
    "models": {"outside": "it has a mistake"},
    "data": {"file": "a table with a mistake", "obtain": "mend it"},
    "scenarios": {},
    "baselines": {"method": "arima"},
}
HASH_DIGITS = 4
SCHEMA_FILE = "nnlv-spec.schema.json"
_ANSWERS = {"printed", "standard_errors", "intervals", "p_values", "noise"}


class Commentary(Section):
    """The tables of a spec that no check sees."""

    claims: list[Table] = Field(min_length=1, max_length=MOST_CLAIMS)
    findings: dict[str, Finding] = {}
    figures: list[Figure] = Field(default=[], max_length=20)


@dataclass(frozen=True)
class Spec:
    """`name` is what finds it again. If it has `mistakes`, the rest serves only to look for more."""

    name: str
    path: Path
    content: bytes
    tables: Tables
    claims: Claims
    places: dict[str, str]
    commentary: Commentary
    mistakes: Mistakes

    @cached_property
    def words(self) -> Counter[str]:
        """How often each word stands in the file."""
        return Counter(re.findall(r"\w+", self.content.decode()))

    @cached_property
    def training(self) -> set[str]:
        """The ids of the claims that train networks: in a rerun, or for a baseline that they name."""
        networks = {name for name, one in self.tables.baselines.items() if one.method == "neural-ode"}

        def trains(check: Check) -> bool:
            quoted = re.split("['\"]", str(list(dict(check).values())))
            return check.trains or not networks.isdisjoint(quoted)

        return {claim.id for claim, checks in self.claims if any(map(trains, checks.values()))}


def _without(table: Table, siblings: type[BaseModel]) -> Table:
    return {key: table[key] for key in table if key not in siblings.model_fields}


def _validate(kind: type[M], table: Table, siblings: type[BaseModel], mistakes: Mistakes) -> M | None:
    """The keys of `table` that do not belong to `siblings`, as a `kind` if they are right."""
    try:
        return kind.model_validate(_without(table, siblings))
    except ValidationError as failure:
        known: list[type[BaseModel]] = [kind, siblings, *(_SECTIONS if kind in (Tables, Commentary) else ())]
        mistakes.add("", *complaints(failure, table, {key for each in known for key in each.model_fields}))
        return None


def _errors(tables: Table) -> list[Any]:
    try:
        Tables.model_validate(tables)
    except ValidationError as failure:
        return failure.errors()
    return []


def _with_stand_ins(document: Table) -> Tables:
    """The tables as they were probably meant, with stand-ins for those that are beyond guessing."""
    tables = deepcopy(_without(document, Commentary))
    for error in _errors(tables):
        match error["type"], error["loc"]:
            case "extra_forbidden", (*path, key) if meant := closest(key, _KEYS - {key}):
                with suppress(LookupError):  # the path may name a type that was tried
                    table = reduce(getitem, path, tables)
                    table.setdefault(meant, table.pop(key))
            case "literal_error", (section, name, key) if key in ("solver", "status"):
                del tables[section][name][key]
            case _, ("models", name, "parameters", parameter, *_):
                tables["models"][name]["parameters"][parameter] = "1.0"
    for error in _errors(tables):
        match error["loc"]:
            case (str(section), name, *_) if section in _STAND_INS:
                tables[section][name] = _STAND_INS[section]
            case ("numbers", name, *_):
                tables["numbers"][name] = ["1.0"] * len(as_list(tables["numbers"][name]))
            case ("paper", key, *_) if key != "species":
                species = tables["paper"].get("species")
                tables["paper"] = {"id": "p", "title": "", "citation": "", "species": species}
    return Tables.model_validate(tables)


def _claim(table: Table) -> tuple[Claim, dict[str, Check]]:
    if not isinstance(table.get("check"), str):
        raise InputError(f"key 'check' is missing; it is one of: {', '.join(ALL_CHECKS)}")
    kind = ALL_CHECKS[pick(ALL_CHECKS, table["check"], "check")]
    mistakes = Mistakes()
    first = _validate(kind, table, Claim, mistakes)
    own_keys = {key: value for key, value in table.items() if key in kind.model_fields}
    claim = _validate(Claim, {key: table[key] for key in table if key in Claim.model_fields}, kind, mistakes)
    mistakes.refuse()
    assert first
    assert claim
    checks = {claim.reading: first}
    for reading in claim.readings:
        changes = dict(reading)
        name = changes.pop("name", None)
        if not isinstance(name, str) or name in checks:
            raise InputError("each of `readings` needs a `name` of its own")
        of_reading = Mistakes()
        checks[name] = _validate(kind, own_keys | changes, Section, of_reading) or first
        mistakes.add(f"reading {name!r}", *of_reading.lines)
    mistakes.refuse()
    return claim, checks


def _claim_id(paper: str, check: str, keys: dict[str, Any], taken: Container[str]) -> str:
    """An id that survives the reordering of claims, new wording and the mending of a printed number."""
    answers = {key: list(keys[key]) if isinstance(keys[key], dict) else "" for key in keys.keys() & _ANSWERS}
    question = json.dumps(keys | answers, sort_keys=True, default=str)
    stem = f"{paper}.{check}-{hashlib.sha256(question.encode()).hexdigest()[:HASH_DIGITS]}"
    candidates = (f"{stem}-{k}" if k > 1 else stem for k in count(1))
    return next(name for name in candidates if name not in taken)


def _claims(document: Table, paper: str, mistakes: Mistakes) -> tuple[Claims, dict[str, str]]:
    """Those that are right, each with an id; and by that id, how a reader finds each in the file."""
    tables = [table for table in as_list(document.get("claims")) if isinstance(table, dict)][:MOST_CLAIMS]
    ids = {table["id"] for table in tables if isinstance(table.get("id"), str)}
    claims: Claims = []
    places = {}
    for number, table in enumerate(tables, 1):
        place = f"claim {table['id']}" if "id" in table else f"claim {number} ({table.get('check', '?')})"
        with mistakes.noted(place):
            claim, checks = _claim(table)
            if claim.finding and isinstance(findings := document.get("findings", {}), dict):
                pick(findings, claim.finding, "finding")
            own_id = claim.id or _claim_id(paper, claim.check, _without(table, Claim), ids)
            ids.add(own_id)
            places[own_id] = place
            claims.append((claim.model_copy(update={"id": own_id}), checks))
    return claims, places


def _document(content: bytes) -> Table:
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError("not UTF-8 text, which TOML requires: save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"not valid TOML: {error}. Text and printed numbers go in straight quotes"
        ) from error


def read(name: str) -> Spec:
    """The spec at a path, or the bundled one of that name, as far as its mistakes let it be read."""
    path = BUNDLED[name] if name in BUNDLED and not Path(name).is_file() else Path(name)
    with blame(path):
        if not path.exists():
            raise InputError(f"no such file; the bundled specs are {', '.join(BUNDLED)}")
        content = read_file(path, MOST_BYTES)
        document = _document(content)
    mistakes = Mistakes()
    tables = _validate(Tables, document, Commentary, mistakes)
    commentary = _validate(Commentary, document, Tables, mistakes) or Commentary(claims=[{}])
    with suppress(ValidationError):
        tables = tables or _with_stand_ins(document)
    if tables:
        note_conflicts(tables, mistakes)
    claims, places = _claims(document, tables.paper.id if tables else "", mistakes)
    if not tables:
        mistakes.refuse(path)
    assert tables
    return Spec(name, path, content, tables, claims, places, commentary, mistakes)


def schema() -> str:
    """The JSON Schema of a spec, which lets an editor complete it."""
    names: Any = Literal
    claims = [
        create_model(f"{name} claim", __base__=(Claim, kind), __doc__=kind.__doc__, check=(names[name], ...))
        for name, kind in ALL_CHECKS.items()
    ]
    any_claim: Any = reduce(or_, claims)
    whole = create_model("nnlv-ref spec", __base__=(Tables, Commentary), claims=(list[any_claim], ...))
    return json.dumps(whole.model_json_schema(), indent=1) + "\n"


def _write_new(spec: Path, text: str, others: dict[str, str]) -> list[Path]:
    """Write a spec and what goes beside it, replacing nothing that a user may have edited."""
    files = {spec.name: f"#:schema {SCHEMA_FILE}\n{text}", **others}
    for name, content in files.items():
        path = spec.parent / name
        if path.exists() and not (path.is_file() and path.read_bytes() == content.encode()):
            raise InputError(f"{path}: already exists; move it, or choose another place")
    files[SCHEMA_FILE] = schema()
    write_files(spec.parent, files)
    return [spec.parent / name for name in files]


def write_copy(paper: str, out: Path) -> list[Path]:
    """An editable copy of a bundled spec, with its data and their sources."""
    spec = read(str(BUNDLED[pick(BUNDLED, paper, "bundled paper")]))
    paths = [locate(data, spec.path.parent).path for data in spec.tables.data.values()]
    paths += [path.with_name("SOURCES.md") for path in paths]
    others = {path.name: path.read_text("utf-8") for path in paths}
    return _write_new(out / spec.path.name, spec.content.decode(), others)


def write_starter(path: Path) -> list[Path]:
    """A commented spec that runs as it stands."""
    return _write_new(path, Path(__file__).with_name("starter.toml").read_text("utf-8"), {})
