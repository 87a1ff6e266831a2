"""Serves a Python module over the protocol, in a process of its own so that it can be stopped.

Usage: python -m nnlv_ref.guard.worker MODULE FOLDER...
"""

import importlib
import json
import os
import sys
import traceback
from typing import Any

import numpy as np

from nnlv_ref.guard.protocol import LAYERED, arguments

NOT_FOUND = 66  # the exit status when there is no such module


def answer(module: object, request: dict[str, Any]) -> str:
    """The line that answers a request. Its extra key `changed` lists arguments that the call overwrote."""
    reply: dict[str, Any] = {"id": request["id"]}
    function, args = getattr(module, request["op"], None), arguments(request["args"])
    try:
        if not callable(function):
            raise NotImplementedError
        result = function(**args)
        changed = [name for name, value in args.items() if not _same(name, value, request["args"][name])]
        return json.dumps(reply | {"result": result, "changed": changed}, default=_listed)
    except NotImplementedError:
        return json.dumps(reply | {"unsupported": True})
    except Exception as error:
        traceback.print_exc()
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.filename == getattr(module, "__file__", None)]
        place = f" (line {own[-1].lineno})" if own else ""
        return json.dumps(reply | {"error": f"{type(error).__name__}{place}: {error}"})


def _same(name: str, now: Any, before: Any) -> bool:
    if name in LAYERED:
        return len(now) == len(before) and all(map(np.array_equal, now, before))
    return np.array_equal(now, before)


def _listed(value: Any) -> Any:
    listed = (value if hasattr(value, "tolist") else np.asarray(value)).tolist()
    if not isinstance(listed, list | int | float):
        raise TypeError(f"a result holds real numbers, arrays, lists and dicts, not {type(value).__name__}")
    return listed


def serve(name: str, folders: list[str]) -> None:
    """Answer standard input's requests. The module's own prints go to standard error."""
    requests, answers = sys.stdin.buffer.readlines(), os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    sys.path[:0], sys.argv[1:] = folders, []
    sys.modules.pop(name, None)  # the user's file may share its name with a module that NumPy loads
    try:
        module = importlib.import_module(name)
    except ModuleNotFoundError as error:
        if f"{name}.".startswith(f"{error.name}."):
            sys.exit(NOT_FOUND)
        raise
    for line in requests:
        print(answer(module, json.loads(line)), file=answers, flush=True)


if __name__ == "__main__":
    serve(sys.argv[1], sys.argv[2:])
