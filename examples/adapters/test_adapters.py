"""The adapters and the starters, run for real. Needs Octave, R, Node and JAX: see docs/guard.md."""

import shlex
import subprocess
from pathlib import Path

import pytest

from nnlv_ref.guard.protocol import FITS, MODEL, NETWORKS, OPERATIONS, SOLVERS
from nnlv_ref.guard.run import Check, check
from nnlv_ref.guard.starters import write_starter
from nnlv_ref.report.check_text import summary

OCTAVE = ["octave-cli", "--quiet", "--eval"]
ADAPTERS = {
    "reference": ({"module": "nnlv_ref.guard.reference"}, OPERATIONS),
    "numpy": ({"module": "lv_numpy"}, OPERATIONS),
    "octave": ({"command": [*OCTAVE, "lv_octave"]}, OPERATIONS),
    "r": ({"command": ["Rscript", "lv_desolve.R"]}, (*MODEL, *SOLVERS, *FITS, "rmse", "block_bootstrap")),
    "node": ({"command": ["node", "lv_node.cjs"]}, ("rhs", *SOLVERS)),
    "jax": ({"module": "lv_jax"}, ("rhs", "jacobian", *SOLVERS, *NETWORKS, "adam", "fit_network")),
}


def assert_passes(**options):
    result = check(Check(**options))
    assert result["passed"], "\n".join(summary(result))


@pytest.mark.parametrize("name", ADAPTERS)
def test_adapter_passes_every_case_of_its_operations(name, seed, monkeypatch, tmp_path_factory):
    monkeypatch.chdir(Path(__file__).parent)
    # JAX compiles once for each shape of input, and the seeds share most shapes.
    monkeypatch.setenv("JAX_COMPILATION_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "jax"))
    monkeypatch.setenv("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    route, operations = ADAPTERS[name]
    assert_passes(**route, require=operations, seed=seed, timeout=60)


@pytest.fixture
def starter(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda language: write_starter(language, tmp_path)


@pytest.mark.parametrize("language", ["octave", "r", "javascript"])
def test_starter_passes_with_the_command_that_it_prints(starter, language):
    _, command = starter(language)
    assert_passes(command=shlex.split(command)[3:], require=["rhs"])


def test_matlab_starter_answers_through_files(starter):
    _, commands = starter("matlab")
    Path("requests.jsonl").write_text("".join(case.request for case in Check().select()))
    subprocess.run([*OCTAVE, shlex.split(commands.splitlines()[1])[-1]], check=True)
    assert_passes(answers=Path("answers.jsonl"), require=["rhs"])


def test_octaves_own_writer_is_named_where_it_loses_numbers(starter):
    path, command = starter("octave")
    path.write_text(path.read_text().replace("nnlv_json(feval", "jsonencode(feval"))
    outcome = check(Check(command=shlex.split(command)[3:], only=["rhs"]))["operations"]["rhs"]
    loses = subprocess.check_output([*OCTAVE, "disp(jsonencode(2e-20))"], text=True).strip() == "0"
    assert outcome["diagnosis"] == ("octave-jsonencode" if loses else None)
