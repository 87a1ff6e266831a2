"""Specs to start from, and the schema that lets an editor complete them."""

import json
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Any, Literal

from pydantic import create_model

from nnlv_ref.audit.datasets import locate
from nnlv_ref.audit.loading import ALL_CHECKS, BUNDLED, Commentary, load
from nnlv_ref.audit.spec.mistakes import pick
from nnlv_ref.audit.spec.sections import Claim, Tables
from nnlv_ref.support.errors import InputError
from nnlv_ref.support.files import write_files

SCHEMA_FILE = "nnlv-spec.schema.json"


def schema() -> str:
    """The JSON Schema of a spec."""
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


def copy(paper: str, out: Path) -> list[Path]:
    """An editable copy of a bundled spec, with its data and their sources."""
    spec = load(str(BUNDLED[pick(BUNDLED, paper, "bundled paper")]))
    paths = [locate(data, spec.path.parent).path for data in spec.tables.data.values()]
    paths += [path.with_name("SOURCES.md") for path in paths]
    others = {path.name: path.read_text("utf-8") for path in paths}
    return _write_new(out / spec.path.name, spec.content.decode(), others)


def starter(path: Path) -> list[Path]:
    """A commented spec that runs as it stands."""
    return _write_new(path, Path(__file__).with_name("starter.toml").read_text("utf-8"), {})
