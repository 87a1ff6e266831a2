"""Serves a Python module over the protocol, in a process of its own so that it can be stopped.

Usage: python worker.py MODULE FOLDER...

This file runs in the user's environment, so it imports only NumPy, and keeps to Python 3.8.
"""

from __future__ import annotations

import dis
import importlib
import inspect
import json
import os
import sys
import traceback
from pathlib import Path
from typing import Any

NO_MODULE = 66  # exit statuses
NO_NUMPY = 67
LAYERED = ("weights", "biases")  # arguments that are lists with one array a layer

try:
    import numpy as np  # before the user's folders can shadow what it loads
except ModuleNotFoundError:
    sys.exit(NO_NUMPY)


def arguments(args: dict[str, Any]) -> dict[str, Any]:
    """Lists as new arrays, of integers only where every number is written as one."""

    def convert(name: str, value: Any) -> Any:
        if name in LAYERED and "samples" in args:  # a network for each replicate
            return [[np.array(layer) for layer in network] for network in value]
        if name in LAYERED:
            return [np.array(layer) for layer in value]
        return np.array(value) if isinstance(value, (list, np.ndarray)) else value

    return {name: convert(name, value) for name, value in args.items()}


def answer(module: object, request: dict[str, Any]) -> str:
    """The line that answers a request."""
    function = getattr(module, request["op"], None)
    if not callable(function):
        return json.dumps({"id": request["id"], "unsupported": True, "offers": _functions(module)})
    args = arguments(request["args"])
    own_files = {getattr(module, "__file__", None), _file_of(function)}
    try:
        result = function(**args)
        changed = [name for name, value in args.items() if not _same(value, request["args"][name])]
        return json.dumps({"id": request["id"], "result": result, "changed": changed}, default=_listed)
    except Exception as error:
        if _declines(error, own_files):
            return json.dumps({"id": request["id"], "unsupported": True})
        traceback.print_exc()
        own = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in own_files]
        place = f" (line {own[-1].lineno})" if own else ""
        return json.dumps({"id": request["id"], "error": f"{type(error).__name__}{place}: {error}"})


def _functions(module: object) -> list[str]:
    """The names of a module's public functions."""
    members = getattr(module, "__dict__", {})
    public = [name for name in members.get("__all__", members) if not name.startswith("_")]
    return [name for name in public if callable(members.get(name)) and not inspect.isclass(members[name])]


def _file_of(function: Any) -> str | None:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return code.co_filename if code else None


def _declines(error: Exception, own_files: set[str | None]) -> bool:
    """Whether the user's own code raised NotImplementedError. A library's is a failure like any other."""
    trace = error.__traceback__
    if not isinstance(error, NotImplementedError) or trace is None:
        return False
    while trace.tb_next:
        trace = trace.tb_next
    code = trace.tb_frame.f_code
    # A compiled library has no frame, so its errors seem to come from the line that called it.
    return code.co_filename in own_files and dis.opname[code.co_code[trace.tb_lasti]] == "RAISE_VARARGS"


def _same(now: Any, before: Any) -> bool:
    if isinstance(now, list):
        return len(now) == len(before) and all(map(_same, now, before))
    return np.array_equal(now, before)


def _listed(value: Any) -> Any:
    listed = (value if hasattr(value, "tolist") else np.asarray(value)).tolist()
    if not isinstance(listed, (list, int, float)):
        raise TypeError(f"a result holds real numbers, arrays, lists and dicts, not {type(value).__name__}")
    return listed


def serve(name: str, folders: list[str]) -> None:
    """Answer standard input's requests. The module's own prints go to standard error."""
    requests = sys.stdin.buffer.readlines()
    answers = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    here = Path(__file__).resolve().parent
    sys.path[:] = [*folders, *(folder for folder in sys.path if Path(folder).resolve() != here)]
    del sys.argv[1:]
    sys.modules.pop(name, None)  # the user's file may share its name with a module that NumPy loads
    try:
        module = importlib.import_module(name)
    except ModuleNotFoundError as error:
        if f"{name}.".startswith(f"{error.name}."):
            sys.exit(NO_MODULE)
        advice = "Install it there, or name your own environment with --python."
        sys.exit(f"ModuleNotFoundError: {error} in {sys.executable}. {advice}")
    for line in requests:
        print(answer(module, json.loads(line)), file=answers, flush=True)


if __name__ == "__main__":
    serve(sys.argv[1], sys.argv[2:])
