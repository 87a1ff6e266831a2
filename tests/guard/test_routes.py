"""Programs, modules and files that misbehave get a clear result, and leave nothing behind."""

import json
import signal
import subprocess
import sys
import time
import venv
from pathlib import Path

import numpy as np
import psutil
import pytest

from nnlv_ref.guard import process
from nnlv_ref.guard.protocol import METHODS, OPERATIONS, PIPELINE, near_miss

TWO = ("--only", "rhs,rmse")
CHILD = (
    "child = subprocess.Popen([sys.executable, '-S', '-c', 'import time; time.sleep(60)'],"
    " start_new_session={});"
    "open('pids', 'a').write(f'{{os.getpid()}} {{child.pid}} ')"
)


def statuses(result):
    return [outcome["status"] for outcome in result["operations"].values()]


def assert_all_ended():
    for pid in map(int, Path("pids").read_text().split()):
        for _ in range(500):
            try:
                if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                    break
            except psutil.NoSuchProcess:
                break
            time.sleep(0.01)
        else:
            pytest.fail(f"process {pid} is still running")


@pytest.mark.parametrize(
    "behaviour",
    [
        {"before": "print('Welcome!\\n{}\\n[1]\\n'); print('>> ', end='')"},
        {"each": "print('warning: ' + 'x' * 9999, file=sys.stderr)"},
        {"each": "print(json.dumps(answer | {'error': None}), end='\\r\\n'); continue"},
        {"before": "print = (kept := []).append", "after": "sys.stdout.write('\\n'.join(kept[::-1]))"},
    ],
)
def test_banners_warnings_and_answers_in_any_order_are_harmless(check, program, behaviour):
    status, _, result = check(*TWO, *program(**behaviour))
    assert (status, statuses(result)) == (0, ["passed", "passed"])


@pytest.mark.parametrize(
    ("each", "outcome", "words"),
    [
        ("answer['result'] = [math.nan] * len(answer['result'])", "failed", "is nan instead of"),
        ("answer['result'] = [None] * len(answer['result'])", "failed", "is nan instead of"),
        ("answer['result'] = [answer['result']] * 2", "failed", "has shape (2, 1) instead of (1,)"),
        ("answer['result'] = [[1], [1, 2]]", "failed", "not a rectangular array"),
        ("answer['result'] = ['1.0']", "failed", "not a rectangular array"),
        ("answer['result'] = json.loads('[' * 900 + ']' * 900)", "failed", "not a rectangular array"),
        ("answer = {'id': id, 'error': 'out of cheese'}", "errored", "out of cheese"),
        ("answer = {'id': id}", "errored", 'has no "result"'),
        ("print(json.dumps(answer))", "errored", "repeated"),
        ("print(json.dumps(answer)[:-2]); continue", "errored", "not valid JSON"),
        ("continue", "errored", "exited with status 0"),
        ("print(json.dumps(answer | {'id': 'other'}))", "passed", "unknown id"),
        ("sys.exit('last words')", "errored", "| last words"),
        ("os.abort()", "errored", "crashed with signal"),
        ("while True: os.write(1, b'y\\n' * 9999)", "errored", "flooded"),
        ("while True: print(json.dumps(answer))", "errored", "repeated"),
    ],
)
def test_bad_answers_fail_their_own_operation_and_say_why(check, program, monkeypatch, each, outcome, words):
    monkeypatch.setattr(process, "FLOOD", 1_000_000)
    status, printed, result = check(*TWO, *program(each=f"if op == 'rmse':\n        {each}"))
    assert (status, statuses(result)) == (1, ["passed", outcome])
    assert words in printed


def test_a_crash_costs_only_its_own_case_even_when_buffered_answers_are_lost(check, program):
    command = program(
        "sys.stdout = open(1, 'w', 1 << 20)", "if id == 'rmse/square': sys.stdout.flush(); os._exit(3)"
    )
    _, printed, result = check(*TWO, *command)
    assert result["operations"]["rmse"]["counts"]["errored"] == 1
    assert "rmse/square: no answer: the program exited with status 3" in printed
    command = program("sys.stdout = open(1, 'w', 1 << 20)", "if op == 'rmse': os._exit(3)")
    assert statuses(check(*TWO, *command)[2]) == ["passed", "errored"]


@pytest.mark.parametrize(
    ("behaviour", "words"),
    [
        ({"after": "sys.exit(4)"}, "After its last answer, the program exited with status 4"),
        ({"before": "count = iter(range(70))", "each": "next(count)"}, "Given all the requests at once"),
    ],
)
def test_a_crash_that_no_case_explains_still_fails_the_run(check, program, behaviour, words):
    status, printed, result = check(*TWO, *program(**behaviour))
    assert (status, statuses(result)) == (1, ["passed", "passed"])
    assert words in printed


def test_a_program_that_cannot_start_is_reported_once_with_its_standard_error(check, program):
    status, printed, result = check(*program("import no_such_library"))
    assert (status, set(statuses(result))) == (1, {"errored"})
    assert printed.count("No module named 'no_such_library'") == 1
    assert "Nothing was checked" in printed


def test_a_hang_is_stopped_with_its_children_and_the_other_operations_are_checked(check, program):
    command = program(
        each=f"if op == 'rhs': {CHILD.format(True)}; print('stuck', file=sys.stderr); time.sleep(60)"
    )
    status, printed, result = check(*TWO, "--timeout", 1.5, *command)
    assert (status, statuses(result)) == (1, ["errored", "passed"])
    assert "timed out after 1.5 s" in printed
    assert "| stuck" in printed
    assert_all_ended()


@pytest.mark.parametrize("after", ["pass", "time.sleep(60)"])
def test_what_lingers_after_the_last_answer_is_ended(check, program, monkeypatch, after):
    monkeypatch.setattr(process, "GRACE", 0.3)
    assert check(*TWO, *program(CHILD.format(False), after=after))[0] == 0
    assert_all_ended()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without a signal")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_interrupting_the_guard_ends_the_program(program, tmp_path, monkeypatch, name):
    number = getattr(signal, name)
    monkeypatch.chdir(tmp_path)
    command = [
        sys.executable,
        "-m",
        "nnlv_ref",
        "check",
        *TWO,
        *program(CHILD.format(False), "time.sleep(60)"),
    ]
    handler = signal.signal(number, signal.SIG_DFL)  # a signal that is ignored here would be ignored there
    guard = subprocess.Popen(command)
    signal.signal(number, handler)
    with guard:
        while guard.poll() is None and not (Path("pids").exists() and Path("pids").read_text()):
            time.sleep(0.02)
        guard.send_signal(number)
    assert guard.returncode == 128 + number
    assert not Path("nnlv-out/check.json").exists()
    assert_all_ended()


def test_a_module_may_print_raise_decline_and_crash(check):
    Path("model.py").write_text("""
import os
print('{"id": "a banner"}')
def rhs(r, A, u):
    os.write(1, b"noise")
    return u * (r + A @ u)
def jacobian(r, A, u):
    os._exit(9) if len(r) == 20 else 1 / 0
def equilibrium(r, A):
    raise NotImplementedError
def eigenvalues(r, A):
    return 1j * r
""")
    status, printed, result = check("--module", "model", "--only", "rhs,jacobian,equilibrium,eigenvalues")
    assert (status, statuses(result)) == (1, ["passed", "errored", "unsupported", "errored"])
    assert "ZeroDivisionError (line 8)" in printed
    assert "not complex" in printed
    assert not result["problems"]


def test_a_hang_names_its_case_even_when_answers_are_buffered(check, program):
    command = program("sys.stdout = open(1, 'w', 1 << 20)", "if id == 'rmse/square': time.sleep(60)")
    _, printed, result = check("--only", "rmse", "--timeout", 1, *command)
    assert "rmse/square: no answer: the program timed out" in printed
    assert "1 errored" in printed
    assert result["operations"]["rmse"]["cases"][-1]["message"].startswith("not run")


@pytest.mark.parametrize(
    ("name", "op"), [("jacobain", "jacobian"), ("RK4", "rk4"), ("fitIntegral", "fit_integral")]
)
def test_a_misspelt_function_is_an_error_and_cannot_be_recorded(check, name, op):
    Path("model.py").write_text(f"def rhs(r, A, u):\n    return u * (r + A @ u)\n{name} = rhs\n")
    status, printed, _ = check("--module", "model", "--only", f"rhs,{op}", "--record", "record.jsonl")
    assert status == 1
    assert f"there is no {op}, but there is {name}" in printed
    assert not Path("record.jsonl").exists()


def test_ordinary_helpers_are_not_misspellings():
    helpers = ["rk2", "rk45", "mse", "rk4_step", "fit", "loss", "eigvals", "gradient", "adamw", "main"]
    assert not any(near_miss(op, helpers) for op in OPERATIONS)


def test_a_librarys_not_implemented_error_is_not_a_decline(check):
    Path("library.py").write_text("def solve():\n    raise NotImplementedError('no kernel for Long')\n")
    Path("model.py").write_text("import library\ndef rhs(r, A, u):\n    return library.solve()\n")
    _, printed, result = check("--module", "model", "--only", "rhs")
    assert statuses(result) == ["errored"]
    assert "no kernel for Long" in printed


def test_another_python_needs_numpy_and_nothing_else(check, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    venv.create("own")
    Path("model.py").write_text("""
import importlib.util
assert not importlib.util.find_spec("nnlv_ref") and not importlib.util.find_spec("scipy")
def rhs(r, A, u):
    return u * (r + A @ u)
""")
    options = ("--module", "model", "--only", "rhs", "--python", "own")
    status, printed, _ = check(*options)
    assert status == 2
    assert "has no NumPy" in printed
    packages = next(Path("own").rglob("site-packages"))
    for folder in Path(np.__file__).parents[1].glob("numpy*"):
        (packages / folder.name).symlink_to(folder)
    assert check(*options)[0] == 0


def test_a_module_that_hangs_is_stopped(check):
    Path("code").mkdir()
    Path("code/slow.py").write_text("import time\ndef rhs(r, A, u):\n    time.sleep(60)\n")
    status, printed, _ = check("--module", "code/slow.py", "--only", "rhs", "--timeout", 1)
    assert status == 1
    assert "timed out" in printed


@pytest.fixture
def answers(nnlv, program):
    """The lines that answer an export."""
    assert nnlv("check", *TWO, "--seed", 4, "--export", "requests.jsonl")[0] == 0
    return subprocess.check_output(
        program()[1:], input=Path("requests.jsonl").read_text(), text=True
    ).splitlines()


def test_exported_requests_come_back_as_a_file_saved_on_windows(check, answers):
    Path("answers.jsonl").write_text("\r\n".join(answers) + "\r\n\r\n", encoding="utf-8-sig", newline="")
    status, _, result = check(*TWO, "--seed", 4, "--answers", "answers.jsonl")
    assert (status, result["notes"]) == (0, [])
    assert sum(outcome["counts"]["passed"] for outcome in result["operations"].values()) == len(answers)
    status, printed, result = check("--only", "rhs", "--answers", "answers.jsonl")
    assert (status, result["seed"]) == (0, 4)
    assert "cases that these options leave out" in printed


def test_answers_from_before_the_pipelines_operations_still_pass(nnlv, check, program):
    nnlv("check", "--skip", ",".join([*PIPELINE, *METHODS]), "--export", "requests.jsonl")
    answered = subprocess.check_output(program()[1:], input=Path("requests.jsonl").read_bytes())
    Path("answers.jsonl").write_bytes(answered)
    status, _, result = check("--answers", "answers.jsonl")
    assert (status, result["left_out"]) == (0, [*PIPELINE, *METHODS])


def test_a_file_that_lacks_an_answer_fails(check, answers):
    Path("answers.jsonl").write_text("\n".join(answers[1:]))
    status, printed, _ = check(*TWO, "--answers", "answers.jsonl")
    assert status == 1
    assert f"{json.loads(answers[0])['id']}: the file has no answer" in printed


def test_files_that_are_not_answers_are_refused(nnlv, answers):
    Path("wide.jsonl").write_text("\n".join(answers), encoding="utf-16")
    Path("empty.jsonl").touch()
    for name, words in [
        ("requests", "are the requests"),
        ("wide", "UTF-16"),
        ("empty", "no line"),
        ("no", "cannot be read"),
    ]:
        status, printed = nnlv("check", *TWO, "--answers", f"{name}.jsonl")
        assert status == 2
        assert f"{name}.jsonl: " in printed
        assert words in printed
