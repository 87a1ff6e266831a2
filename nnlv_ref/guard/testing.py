"""The guard as tests in a user's own pytest run."""

import os
import shlex
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

import pytest

from nnlv_ref.guard import wording
from nnlv_ref.guard.options import CheckOptions
from nnlv_ref.guard.run import check
from nnlv_ref.support.messages import InputError, visible


def _fail(lines: Iterable[str]) -> NoReturn:
    """Fail the test. The lines may quote the code's output, so terminal escape codes are shown as text."""
    pytest.fail(visible("\n".join(lines)), pytrace=False)


def _split_command(command: str) -> list[str]:
    """Split a command line into arguments. On Windows, keep its backslashes: they belong to paths."""
    return shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)


def conformance(module: str | ModuleType | None = None, **options: Any) -> Callable[[str], None]:
    """A test for each operation, and one named "run" for the run as a whole. Assign it to a `test_` name.

    The options are those of `nnlv check`, such as against, precision, accepts, python, command, only and
    skip. The implementation runs once, when the first test needs it.

        test_my_code = conformance("my_code", against="nnlv-record.jsonl")
    """
    if "record" in options:
        raise InputError("a test that records could never fail: make the record with nnlv check --record")
    if isinstance(module, ModuleType):
        module = module.__name__ if module.__package__ else module.__file__
    if isinstance(options.get("command"), str):
        options["command"] = _split_command(options["command"])
    for name in options.keys() & {"answers", "known_failures", "against"}:
        options[name] = Path(options[name])
    if options.get("python"):
        options["python"] = str(options["python"])
    for name in options.keys() & {"only", "skip", "require", "accepts", "convention"}:
        options[name] = options[name].split(",") if isinstance(options[name], str) else options[name]
    chosen = CheckOptions(module, **options)

    @cache
    def attempt() -> dict[str, Any] | InputError:
        try:
            return check(chosen)
        except InputError as error:
            return error

    @pytest.mark.parametrize("operation", [*chosen.operations, "run"])
    def test(operation: str) -> None:
        result = attempt()
        if isinstance(result, InputError):  # this fails once, and not in every test
            if operation != "run":
                pytest.skip("the check could not be made: see the test named run")
            _fail([f"{result} (paths start from {Path.cwd()})"])
        if operation == "run":
            if result["problems"]:
                _fail(wording.closing(result))
            if result["stale"] or (chosen.known_failures and result["notes"]):
                pytest.xfail(visible("\n".join(wording.closing(result))))
            return
        outcome = result["operations"].get(operation)
        if outcome is None:
            pytest.skip(f"the record, or the file of answers, is older than {operation}")
        if outcome["new_failures"]:
            _fail([*wording.failure(operation, outcome), *wording.standard_error(result)])
        if outcome["example"]:
            pytest.xfail(f"known failures: {outcome['diagnosis'] or outcome['example']['id']}")
        if outcome["status"] == "unsupported":
            pytest.skip(f"the implementation declines {operation}")

    return test
