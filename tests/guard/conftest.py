import json
import sys
from pathlib import Path
from types import ModuleType

import pytest

from nnlv_ref.guard import worker
from nnlv_ref.guard.expected import Bar
from nnlv_ref.guard.judge import Judge
from nnlv_ref.guard.mutations import under
from nnlv_ref.guard.options import select
from nnlv_ref.guard.routes import Transcript

EXAMPLE = Path(__file__).parents[2] / "examples/adapters/lv_numpy.py"


@pytest.fixture
def edited():
    """The NumPy example, which shares no code with the guard, after replacements in its source."""

    def build(*replacements, append=""):
        source = EXAMPLE.read_text()
        for old, new in zip(replacements[::2], replacements[1::2]):
            assert old in source, f"the example no longer holds {old!r}"
            source = source.replace(old, new)
        module = ModuleType("edited")
        module.source = source + append
        exec(module.source, vars(module))
        return module

    return build


@pytest.fixture
def judged():
    """An operation's entry in check.json, for a module served here that declines unless `accepts`.

    The case with 20,000 epochs is sent only if `long`.
    """

    def run(
        module,
        op,
        accepts=lambda args: True,
        seed=0,
        bar=None,
        in_python=True,
        restrictions=(),
        conventions=(),
        long=False,
    ):
        bar = bar or Bar()
        cases = [under(case, conventions) for case in select(op, seed, bar.single, restrictions)]
        cases = [case for case in cases if long or case.args.get("epochs", 0) < 1000]
        transcript = Transcript()
        for case in cases:
            line = worker.answer(module if accepts(case.args) else None, json.loads(case.request))
            transcript.read([line], {case.id})
        return Judge(bar, in_python)(cases, transcript.answers)

    return run


@pytest.fixture
def check(nnlv):
    """Run `nnlv check`, and return its exit status, what it printed, and check.json."""

    def run(*arguments):
        status, printed = nnlv("check", *arguments)
        path = Path("nnlv-out/check.json")
        return status, printed, json.loads(path.read_text()) if path.exists() else None

    return run


@pytest.fixture
def program(tmp_path):
    """A command that answers rhs and rmse, with statements run `before`, for `each` request, and `after`."""

    def write(before="pass", each="pass", after="pass"):
        (tmp_path / "program.py").write_text(f"""
import json, math, os, subprocess, sys, time
def rhs(r, A, u):
    return [x * (ri + sum(a * y for a, y in zip(row, u))) for x, ri, row in zip(u, r, A)]
def rmse(observed, predicted):
    return [math.dist(x, y) / len(x) ** 0.5 for x, y in zip(zip(*observed), zip(*predicted))]
{before}
for line in sys.stdin:
    request = json.loads(line)
    id, op = request["id"], request["op"]
    answer = {{"id": id, "unsupported": True}}
    if op in globals():
        answer = {{"id": id, "result": globals()[op](**request["args"])}}
    {each}
    print(json.dumps(answer))
{after}
""")
        return ["--", sys.executable, "-S", "program.py"]

    return write
