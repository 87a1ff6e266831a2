"""Files: inputs of bounded size, strict JSON that says where it came from, and whole replacement."""

import hashlib
import json
import math
import platform
import re
import shutil
import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any

from nnlv_ref.support.messages import CONTROL, InputError

PACKAGES = ("nnlv-ref", "numpy", "scipy", "pandas", "autograd", "numba", "statsmodels")


def envelope(kind: str, seed: int, inputs: Mapping[str, bytes]) -> dict[str, Any]:
    """The keys that every result starts with. `kind` is its format, such as "nnlv-audit/1"."""
    return {
        "format": kind,
        "seed": seed,
        "versions": {"python": platform.python_version()} | {name: version(name) for name in PACKAGES},
        "inputs": {name: f"sha256:{hashlib.sha256(content).hexdigest()}" for name, content in inputs.items()},
    }


def plain(value: Any) -> Any:
    """`value` in JSON's own types: arrays and tuples become lists, and NaN and infinities become None."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def to_json(result: Mapping[str, Any]) -> str:
    """Strict JSON text, indented, with each list of numbers on one line."""
    text = json.dumps(plain(result), indent=1, ensure_ascii=False, allow_nan=False)
    text = CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)  # JSON itself escapes only some
    return re.sub(r"\n +(?=[-\dn])|(?<=[\dl])\n +(?=\])", " ", text) + "\n"


def read_file(path: Path, limit: int) -> bytes:
    """A user's file, if it has at most `limit` bytes."""
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from error
    if len(content) > limit:
        raise InputError(f"the file is larger than the limit of {limit / 10**6:g} MB")
    return content


def write_files(out: Path, files: Mapping[str, str], keep: Iterable[Path] = ()) -> None:
    """Write every file beside its place, then move each in. With no files, this tries the folder.

    If one would replace an input in `keep`, under any spelling of its path, none is written.
    """
    for name, kept in product(files, keep):
        with suppress(OSError):  # a file that does not exist is no other file
            if (out / name).samefile(kept):
                raise InputError(f"the result {name} would overwrite the input {kept}; choose another --out")
    # Not tempfile's folder: that is its owner's alone, and on Windows so is every file made in it.
    staging = out / f".nnlv-{uuid.uuid4().hex}"
    try:
        staging.mkdir(parents=True)
        for name, text in files.items():
            (staging / name).write_text(text, encoding="utf-8", errors="replace", newline="")
        for name in files:
            (staging / name).replace(out / name)
    except OSError as error:
        raise InputError(f"{out}: cannot write there: {error.strerror}") from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)
