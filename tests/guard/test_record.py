"""--record and --against: no regression exits with 0."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

TWO = ("--only", "rhs,rmse")
RECORD = Path("record.jsonl")
DECLINE = "answer = {'id': id, 'unsupported': True}"
RAISE = "answer = {'id': id, 'error': 'no license'}"
NAN = "answer['result'][0] = math.nan"
RIGHT = "pass"


def times(factor):
    return f"answer['result'] = [x * {factor} for x in answer['result']]"


@pytest.fixture
def run(check, program):
    """A check of a program that does something to one case."""
    return lambda change, *options: check(*TWO, *options, *program(each=f"if id == 'rmse/square': {change}"))


@pytest.mark.parametrize(
    ("before", "now", "status"),
    [
        (times(2), times(2), 0),
        (times(2), times(2 + 1e-12), 0),
        (times(2), RIGHT, 0),
        (NAN, NAN, 0),
        (RAISE, RAISE, 0),
        (DECLINE, DECLINE, 0),
        ("answer['result'] = 'text'", "answer['result'] = 'text'", 0),
        (times(2), times(2.000001), 1),
        (times(2), DECLINE, 1),
        (times(2), RAISE, 1),
        (times(2), NAN, 1),
        (times(2), "answer['result'].pop()", 1),
        (NAN, NAN + "; answer['result'][1] = 7", 1),
        (RAISE, RAISE.replace("license", "memory"), 1),
        (RAISE, DECLINE, 1),
        (DECLINE, times(2), 1),
        (RIGHT, times(2), 1),
        (RIGHT, DECLINE, 1),
    ],
)
def test_a_case_passes_if_it_is_right_or_unchanged(run, before, now, status):
    assert run(before, "--record", RECORD)[0] == 0
    assert run(now, "--against", RECORD)[0] == status


def test_a_record_is_stable_and_a_change_shows_as_one_line(run):
    run(RIGHT, "--record", RECORD)
    before = RECORD.read_text().splitlines()
    run(times(2), "--record", RECORD)
    changed = [new for old, new in zip(before, RECORD.read_text().splitlines(), strict=True) if old != new]
    assert [(entry["id"], entry["wrong"]) for entry in map(json.loads, changed)] == [("rmse/square", True)]


def test_a_record_supplies_its_options_and_others_cannot_drop_its_cases(run):
    run(RIGHT, "--record", RECORD, "--seed", 4, "--precision", "single")
    status, _, result = run(RIGHT, "--against", RECORD)
    assert (status, result["seed"], result["precision"]) == (0, 4, "single")
    status, printed, _ = run(RIGHT, "--against", RECORD, "--seed", 5)
    assert status == 1
    assert "were not run" in printed


def test_a_record_is_renewed_only_by_a_run_that_passes(run):
    run(times(2), "--record", RECORD)
    before = RECORD.read_text()
    assert run(times(3), "--against", RECORD, "--record", RECORD)[0] == 1
    assert run("sys.exit(3)", "--record", RECORD)[0] == 1
    assert RECORD.read_text() == before
    assert f"--against {RECORD} --record {RECORD}" in run(RIGHT, "--against", RECORD)[1]
    assert run(RIGHT, "--against", RECORD, "--record", RECORD)[0] == 0
    assert run(times(2), "--against", RECORD)[0] == 1


def test_recording_one_operation_keeps_the_others(run, check, program):
    run(times(2), "--record", RECORD)
    before = RECORD.read_text()
    assert check("--only", "rhs", "--record", RECORD, *program())[0] == 0
    assert RECORD.read_text() == before


def test_other_files_are_neither_read_as_records_nor_overwritten(run):
    run(RIGHT, "--record", RECORD)
    for text, words in [("my notes\n", "not a record"), (RECORD.read_text() + "=======\n", "from a merge")]:
        RECORD.write_text(text)
        for option in ("--record", "--against"):
            status, printed, _ = run(RIGHT, option, RECORD)
            assert status == 2
            assert words in printed
        assert RECORD.read_text() == text


def test_a_ridge_of_ones_own_is_guarded(check, edited):
    def checked(ridge, option):
        solve = f"linalg.solve((X := terms(i)).T @ X + {ridge} * np.eye(len(X.T)), X.T @ y)"
        Path("own.py").write_text(edited("linalg.lstsq(terms(i), y)[0]", solve).source)
        return check("--module", "own", "--only", "fit_log_integral", option, RECORD)[0]

    assert checked("0.1", "--record") == 0
    assert checked("(1 - 0.9)", "--against") == 0
    assert checked("0.1001", "--against") == 1


LSTSQ = "linalg.lstsq(terms(i), y)[0]"
INVERTED = "np.linalg.inv(terms(i).T @ terms(i)) @ terms(i).T @ y"
BFGS = "minimize(lambda p: ((terms(i) @ p - y) ** 2).sum(), np.zeros(terms(i).shape[1])).x"
CIRCULAR = ("np.arange(n)", "np.arange(n + block - 1) % n")
IN_ANOTHER_ORDER = ("(replicates, n // block + 1))", "(n // block + 1, replicates)).T")


@pytest.mark.parametrize(
    ("op", "recorded", "harmless", "real"),
    [
        (
            "fit_integral",
            (LSTSQ, INVERTED),
            ("@ terms(i).T @ y", "@ (terms(i).T @ y)"),
            (".T @ y", ".T @ y * 1.0001"),
        ),
        (
            "fit_gradient",
            (LSTSQ, "1.5 * " + BFGS),
            ("((terms(i) @ p - y) ** 2).sum()", "(e := terms(i) @ p - y) @ e"),
            ("1.5 *", "1.51 *"),
        ),
        (
            "rk4",
            ("(u + a / 6", "(np.float32(u + a / 6", "d / 6)", "d / 6))"),
            ("a / 6 + b / 3", "(a + 2 * b) / 6"),
            ("u + c)", "u + b)"),
        ),
        (
            "block_bootstrap",
            CIRCULAR,
            IN_ANOTHER_ORDER,
            ("randint(len(windows),", "randint(len(windows) - 1,"),
        ),
    ],
)
def test_a_record_holds_through_round_off_and_notices_a_change(
    check, edited, monkeypatch, op, recorded, harmless, real
):
    def checked(option, kernel, *edits):
        monkeypatch.setenv("OPENBLAS_CORETYPE", kernel)
        Path("own.py").write_text(edited(*recorded, *edits).source)
        shutil.rmtree("__pycache__", ignore_errors=True)
        return check("--module", "own", "--only", op, option, RECORD)[0]

    assert checked("--record", "") == 0
    assert checked("--against", "Nehalem", *harmless) == 0
    assert checked("--against", "", *real) == 1


def test_the_command_that_records_a_meant_change_works(run, check):
    run(times(2), "--record", RECORD, "--seed", 4)
    status, printed, _ = run(times(3), "--against", RECORD)
    assert status == 1
    assert check(*shlex.split(re.search("as they are now: nnlv check (.*)", printed)[1]))[2]["recorded"]
    status, _, result = run(times(3), "--against", RECORD)
    assert (status, result["seed"]) == (0, 4)


def test_a_record_from_release_0_2_still_passes_and_still_guards(check, edited):
    stored = Path(__file__).with_name("record-0.2.jsonl")
    options = ("--module", "own", "--only", "rmse,fit_ridge", "--against", stored)
    wrong = ("len(observed)", "len(observed) - 1")
    Path("own.py").write_text(edited(*wrong).source)
    assert check(*options)[0] == 0
    Path("own.py").write_text(edited("len(observed)", "len(observed) + 1.0").source)
    assert check(*options)[0] == 1
