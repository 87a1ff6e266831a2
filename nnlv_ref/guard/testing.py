"""The guard as tests in a user's own pytest run."""

import shlex
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from nnlv_ref.guard.run import Check, check
from nnlv_ref.report import check_text
from nnlv_ref.report.terminal import visible


def conformance(module: str | ModuleType | None = None, **options: Any) -> Callable[[str], None]:
    """A test for each operation, and one named "run" for the run as a whole. Assign it to a `test_` name.

    The options are those of `nnlv check`: command, answers, only, skip, require, known_failures, seed,
    rtol, atol and timeout. The implementation runs once, when the first test needs it.

        test_my_code = conformance("my_code", require=["rk4"])
    """
    if isinstance(module, ModuleType):
        module = module.__name__ if module.__package__ else module.__file__
    if isinstance(options.get("command"), str):
        options["command"] = shlex.split(options["command"])
    for name in options.keys() & {"answers", "known_failures"}:
        options[name] = Path(options[name])
    for name in options.keys() & {"only", "skip", "require"}:
        options[name] = options[name].split(",") if isinstance(options[name], str) else options[name]
    chosen = Check(module, **options)
    result = cache(lambda: check(chosen))

    @pytest.mark.parametrize("operation", [*chosen.operations, "run"])
    def test(operation: str) -> None:
        if operation == "run":
            remarks = visible("\n".join(check_text.closing(result())))
            if result()["problems"]:
                pytest.fail(remarks, pytrace=False)
            if result()["stale"]:
                pytest.xfail(remarks)
            return
        outcome = result()["operations"][operation]
        if outcome["new_failures"]:
            lines = [*check_text.failure(operation, outcome), *check_text.standard_error(result())]
            pytest.fail(visible("\n".join(lines)), pytrace=False)
        if outcome["example"]:
            pytest.xfail(f"known failures: {outcome['diagnosis'] or outcome['example']['id']}")
        if outcome["status"] == "unsupported":
            pytest.skip(f"the implementation declines {operation}")

    return test
