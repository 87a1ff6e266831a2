"""A spec file -> its tables, claims and checks, or a message that names the place and the cause."""

import difflib
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from nnlv_ref.audit.checks import CHECKS
from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.reruns import RERUNS
from nnlv_ref.audit.sources import HOME
from nnlv_ref.audit.spec import sections
from nnlv_ref.audit.spec.coherence import require_coherent
from nnlv_ref.audit.spec.naming import claim_id, pick
from nnlv_ref.audit.spec.printed import Section
from nnlv_ref.audit.spec.sections import Claim, Figure, Finding, Tables
from nnlv_ref.support.errors import InputError, blame
from nnlv_ref.support.files import read_file

M = TypeVar("M", bound=BaseModel)
MOST_BYTES = 1_000_000
MOST_CLAIMS = 2000
ALL_CHECKS = CHECKS | RERUNS
BUNDLED = {path.stem: path for path in sorted((HOME / "specs").glob("*.toml"))}
_SECTIONS = [kind for kind in vars(sections).values() if isinstance(kind, type) and issubclass(kind, Section)]
_EXPECTED = {
    "string_type": "text in quotes",
    "int_type": "a whole number",
    "float_type": "a number without quotes",
    "finite_number": "a finite number",
    "bool_type": "true or false",
    "list_type": "a list in square brackets",
    "dict_type": "a table",
    "model_type": "a table",
    "literal_error": "{expected}",
    "greater_than": "a number above {gt:g}",
    "greater_than_equal": "at least {ge:g}",
    "less_than": "a number below {lt:g}",
    "less_than_equal": "at most {le:g}",
    "too_short": "a list of at least {min_length}",
    "too_long": "a list of at most {max_length}",
    "string_too_long": "at most {max_length} characters",
}


class Commentary(Section):
    """The tables of a spec that no check sees."""

    claims: list[dict[str, Any]] = Field(min_length=1, max_length=MOST_CLAIMS)
    findings: dict[str, Finding] = {}
    figures: list[Figure] = Field(default=[], max_length=20)


@dataclass(frozen=True)
class Spec:
    """`name` is what finds it again. Each claim comes with its check under each reading, by name."""

    name: str
    path: Path
    content: bytes
    tables: Tables
    claims: list[tuple[Claim, dict[str, Check]]]
    findings: dict[str, Finding]
    figures: list[Figure]


def _place(location: tuple[str | int, ...], table: Any) -> str:
    """The keys and positions that lead to an error, without the names of the types that were tried."""
    place = ""
    for part in location:
        if isinstance(table, dict) and part in table:
            place += f".{part}"
            table = table[part]
        elif isinstance(table, list) and isinstance(part, int):
            place += f"[{part + 1}]"
            table = table[part]
    return place.lstrip(".")


def _complaints(failure: ValidationError, table: dict[str, Any], keys: set[str]) -> list[str]:
    """One for each place, unknown keys first."""
    complaints: dict[str, str] = {}
    errors = sorted(
        failure.errors(), key=lambda error: (error["type"] != "extra_forbidden", -len(error["loc"]))
    )
    for error in errors:
        place = _place(error["loc"], table)
        key = str(error["loc"][-1]) if error["loc"] else ""
        if error["type"] == "extra_forbidden":
            close = difflib.get_close_matches(key, keys - {key}, 1)
            complaints[place] = f"unknown key {place!r}" + (f" (did you mean {close[0]!r}?)" if close else "")
        elif error["type"] == "missing":
            place = f"{place}.{key}".lstrip(".")
            complaints[place] = f"key {place!r} is missing"
        elif not any(other.startswith(place) for other in complaints):
            expected = _EXPECTED.get(error["type"], "").format(**error.get("ctx", {}))
            why = f"expected {expected}, not {error['input']!r:.60}" if expected else error["msg"]
            complaints[place] = f"{place}: {why.removeprefix('Value error, ')}"
    return list(complaints.values())


def _validate(kind: type[M], table: dict[str, Any], siblings: type[BaseModel]) -> M:
    """The keys of `table` that do not belong to `siblings`, as a `kind`."""
    try:
        return kind.model_validate({key: table[key] for key in table if key not in siblings.model_fields})
    except ValidationError as failure:
        known: list[type[BaseModel]] = [kind, siblings, *(_SECTIONS if kind in (Tables, Commentary) else ())]
        keys = {key for section in known for key in section.model_fields}
        raise InputError("; ".join(_complaints(failure, table, keys)[:3])) from failure


def _claim(table: dict[str, Any], findings: dict[str, Finding]) -> tuple[Claim, dict[str, Check]]:
    if not isinstance(table.get("check"), str):
        raise InputError(f"key 'check' is missing; the claim's keys are: {', '.join(table)}")
    kind = ALL_CHECKS[pick(ALL_CHECKS, table["check"], "check")]
    first = _validate(kind, table, Claim)
    claim = _validate(Claim, table, kind)
    own_keys = {key: value for key, value in table.items() if key in kind.model_fields}
    checks = {claim.reading: first}
    for reading in claim.readings:
        changes = dict(reading)
        name = changes.pop("name", None)
        if not isinstance(name, str) or name in checks:
            raise InputError("each of `readings` needs a `name` of its own")
        with blame(f"reading {name!r}"):
            checks[name] = _validate(kind, own_keys | changes, Section)
    if claim.finding:
        pick(findings, claim.finding, "finding")
    return claim, checks


def _document(content: bytes) -> dict[str, Any]:
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError("not UTF-8 text, which TOML requires: save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise InputError(str(error)) from error


def load(name: str) -> Spec:
    """The spec at a path, or the bundled one of that name."""
    path = BUNDLED[name] if name in BUNDLED and not Path(name).is_file() else Path(name)
    with blame(path):
        if not path.exists():
            raise InputError(f"no such file; the bundled specs are {', '.join(BUNDLED)}")
        content = read_file(path, MOST_BYTES)
        document = _document(content)
        tables = _validate(Tables, document, Commentary)
        commentary = _validate(Commentary, document, Tables)
        require_coherent(tables)
        claims = []
        ids = {table["id"] for table in commentary.claims if isinstance(table.get("id"), str)}
        for number, table in enumerate(commentary.claims, 1):
            with blame(f"claim {table.get('id', number)}"):
                claim, checks = _claim(table, commentary.findings)
            keys = {key: table[key] for key in table if key not in Claim.model_fields}
            own_id = claim.id or claim_id(tables.paper.id, claim.check, keys, ids)
            ids.add(own_id)
            claims.append((claim.model_copy(update={"id": own_id}), checks))
    return Spec(name, path, content, tables, claims, commentary.findings, commentary.figures)
