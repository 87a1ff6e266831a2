"""The adapters and the starters, run for real. Needs Octave, R, Node, Julia, JAX and PyTorch."""

import shlex
import subprocess
from pathlib import Path

import pytest

from nnlv_ref.guard.options import CheckOptions
from nnlv_ref.guard.protocol import MODEL, NETWORKS, OPERATIONS, REGRESSIONS, SOLVERS
from nnlv_ref.guard.run import check
from nnlv_ref.guard.starters import write_starter
from nnlv_ref.guard.wording import summary

OCTAVE = ["octave-cli", "--quiet", "--eval"]
_OTHERS_IN_R = ("rmse", "differences", "block_bootstrap")
_NOT_IN_TORCH = (
    "rk4_forced",
    "simulate",
    "fit_log_difference",
    "fit_ridge",
    "fit_trajectory",
    "block_bootstrap",
)
_NOT_IN_JULIA = ("simulate", "fit_log_difference", "fit_network", "fit_ridge", "fit_trajectory", "evaluate")
ADAPTERS = {
    "reference": ({"module": "nnlv_ref.guard.reference"}, OPERATIONS),
    "numpy": ({"module": "lv_numpy"}, OPERATIONS),
    "octave": ({"command": [*OCTAVE, "lv_octave"]}, OPERATIONS),
    "r": ({"command": ["Rscript", "lv_desolve.R"]}, (*MODEL, *SOLVERS, *REGRESSIONS, *_OTHERS_IN_R)),
    "node": ({"command": ["node", "lv_node.cjs"]}, ("rhs", *SOLVERS)),
    "julia": ({"command": ["julia", "lv_julia.jl"]}, [op for op in OPERATIONS if op not in _NOT_IN_JULIA]),
    "jax": ({"module": "lv_jax"}, ("rhs", "jacobian", *SOLVERS, *NETWORKS, "adam", "fit_network")),
}


def assert_passes(**options):
    result = check(CheckOptions(**options))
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
def in_torch(pytestconfig):
    python = pytestconfig.getoption("torch_python")
    if not python:
        pytest.skip("needs --torch-python")
    return {"module": str(Path(__file__).with_name("lv_torch.py")), "python": python, "timeout": 120}


def test_pytorch_passes_in_single_precision(in_torch, seed):
    operations = [op for op in OPERATIONS if op not in _NOT_IN_TORCH]
    assert_passes(**in_torch, precision="single", require=operations, seed=seed)


def test_pytorch_is_told_about_single_precision(in_torch):
    result = check(CheckOptions(**in_torch, only=["rhs", "rk4", "fit_integral", "network_gradient", "adam"]))
    for outcome in result["operations"].values():
        assert "--precision single" in " ".join([*outcome["faults"].values(), *outcome["observations"]])


@pytest.fixture
def starter(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda language: write_starter(language, tmp_path)


@pytest.mark.parametrize("language", ["octave", "r", "javascript", "julia"])
def test_starter_passes_with_the_command_that_it_prints(starter, language):
    _, command = starter(language)
    assert_passes(command=shlex.split(command)[3:], require=["rhs"])


def test_matlab_starter_answers_through_files(starter):
    _, commands = starter("matlab")
    Path("requests.jsonl").write_text("".join(case.request for case in CheckOptions().select()))
    subprocess.run([*OCTAVE, shlex.split(commands.splitlines()[1])[-1]], check=True)
    assert_passes(answers=Path("answers.jsonl"), require=["rhs"])


def test_octaves_own_writer_is_named_where_it_loses_numbers(starter):
    path, command = starter("octave")
    path.write_text(path.read_text().replace("nnlv_json(feval", "jsonencode(feval"))
    outcome = check(CheckOptions(command=shlex.split(command)[3:], only=["rhs"]))["operations"]["rhs"]
    loses = subprocess.check_output([*OCTAVE, "disp(jsonencode(2e-20))"], text=True).strip() == "0"
    assert outcome["diagnosis"] == ("octave-jsonencode" if loses else None)
