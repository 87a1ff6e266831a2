"""What users' machines do to us: no compiler, a bad cache, other processors, signals and full disks."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import nnlv_ref
from nnlv_ref.support.cores import cores
from nnlv_ref.support.files import write_files

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")

KERNEL = """
from nnlv_ref.fast.compiler import compiled
from nnlv_ref.fast.lanes import WIDE

@compiled
def width():
    return WIDE

print(width())
"""
COMMAND = """
import os, signal, time
from nnlv_ref.cli import app, main

@app.command()
def wait():
    try:
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(60)
    finally:
        print("tidied")

main(["wait"])
"""
WITHOUT_NUMBA = """
import sys
sys.modules.update(numba=None, llvmlite=None)  # importing either now fails

import numpy as np
import nnlv_ref as lv

t = np.arange(20)
r, A = [0.5, 0.3], [[-0.5, -0.1], [-0.1, -0.3]]
u = lv.simulate(r, A, [0.1, 0.6], t, step=1).y
point = lv.equilibria(r, A)[0]
assert point.kind == "stable node"
assert lv.basins(r, A, u[0], [point.u], 100, step=1) == 0
assert np.allclose(lv.fit_log_integral(t, u).A, A, atol=0.02)
lv.fit_ffnn2hl(t, u, epochs=3, trainer="autograd")
best = lv.search_architectures(t, u, architectures=[(3,), (4,)], epochs=[2], trainer="autograd").top[0]
assert np.allclose(lv.fit_algorithm1(t, u, 0, best.hidden, best.rate, 2, trainer="autograd").A, best.A)
"""
FULL_CACHE = """
from numba.core.caching import IndexDataCacheFile

def refuse(*_):
    raise OSError(28, "No space left on device")

IndexDataCacheFile._open_for_write = refuse
"""
FAULT = """
from nnlv_ref.cli import app, main

@app.command()
def fail():
    1 / 0

main(["fail"])
"""


def python(*arguments, folder=None, **environment):
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)


def test_the_papers_methods_need_no_compiler():
    ran = python("-c", WITHOUT_NUMBA)
    assert ran.returncode == 0, ran.stderr


@pytest.mark.parametrize(
    ("suffix", "damage"),
    [
        ("nbi", lambda stored: b""),
        ("nbc", lambda stored: stored[:100]),
        ("nbc", lambda stored: stored[:900] + bytes(50) + stored[950:]),
    ],
    ids=["empty index", "cut short", "zeros inside"],
)
def test_a_damaged_cache_is_mended(suffix, damage, tmp_path):
    (tmp_path / "kernel.py").write_text(KERNEL)
    right = python("kernel.py", folder=tmp_path, NUMBA_CACHE_DIR=str(tmp_path)).stdout
    [file] = tmp_path.rglob(f"*.{suffix}")
    damaged = damage(file.read_bytes())
    file.write_bytes(damaged)
    ran = python("kernel.py", folder=tmp_path, NUMBA_CACHE_DIR=str(tmp_path))
    assert (ran.stdout, ran.stderr) == (right, "")
    assert file.read_bytes() != damaged


def test_a_cache_that_cannot_be_filled_goes_unused(tmp_path):
    (tmp_path / "kernel.py").write_text(FULL_CACHE + KERNEL)
    ran = python("kernel.py", folder=tmp_path, NUMBA_CACHE_DIR=str(tmp_path))
    assert (ran.returncode, ran.stderr) == (0, "")
    assert not list(tmp_path.rglob("*.nbc"))


def test_an_empty_limit_on_cores_is_none_and_a_senseless_one_is_named(monkeypatch):
    monkeypatch.delenv("LOKY_MAX_CPU_COUNT", raising=False)
    unlimited = cores()
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "")
    assert cores() == unlimited
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "all")
    with pytest.raises(nnlv_ref.InputError, match="LOKY_MAX_CPU_COUNT must be a whole number"):
        cores()


def run_into(output, *arguments, folder):
    command = [sys.executable, "-m", "nnlv_ref", *arguments]
    return subprocess.run(command, cwd=folder, stdout=output, stderr=subprocess.PIPE, text=True)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("arguments", [["--help"], ["audit", "--init", "paper.toml"]], ids=" ".join)
def test_a_full_standard_output_is_no_changed_verdict(arguments, tmp_path):
    with Path("/dev/full").open("w") as full:
        ran = run_into(full, *arguments, folder=tmp_path)
    assert ran.returncode == 2
    assert ran.stderr.startswith("error:")
    assert len(ran.stderr.splitlines()) == 1


@posix_only
def test_a_reader_that_has_left_changes_no_status(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    ran = run_into(writing, "audit", "--init", "paper.toml", folder=tmp_path)
    os.close(writing)
    assert (ran.returncode, ran.stderr) == (0, "")


def test_a_fault_of_ours_is_no_changed_verdict():
    ran = python("-c", FAULT)
    assert ran.returncode == 70
    assert "ZeroDivisionError" in ran.stderr


def test_a_kernel_is_compiled_again_when_any_source_changes_even_with_the_jit_disabled(tmp_path):
    package = tmp_path / "nnlv_ref"
    shutil.copytree(Path(nnlv_ref.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "kernel.py").write_text(KERNEL)
    before = int(python("kernel.py", folder=tmp_path).stdout)
    with (package / "fast" / "lanes.py").open("a") as source:
        source.write("WIDE += 4\n")
    assert int(python("kernel.py", folder=tmp_path, NUMBA_DISABLE_JIT="1").stdout) == before + 4


def test_the_compiled_methods_run_with_the_jit_disabled():
    series = "range(4), [[1], [2], [3], [3.5]]"
    code = f"import nnlv_ref as lv; print(lv.fit_ffnn2hl({series}).r, lv.fit_trajectory({series}).r)"
    expected = [
        fit(range(4), [[1], [2], [3], [3.5]]).r for fit in (nnlv_ref.fit_ffnn2hl, nnlv_ref.fit_trajectory)
    ]
    assert python("-c", code, NUMBA_DISABLE_JIT="1").stdout.split() == [str(r) for r in expected]


def test_the_kernels_are_right_on_a_processor_without_wide_registers():
    tests = [Path(__file__).with_name(name) for name in ("test_training.py", "test_shooting.py")]
    ran = python("-m", "pytest", *tests, "-k", "tiled or gradient or sensitivities", NUMBA_CPU_NAME="generic")
    assert ran.returncode == 0, ran.stdout


@posix_only
def test_a_terminated_command_tidies_up_and_reports_the_signal():
    ended = python("-c", COMMAND)
    assert (ended.stdout, ended.stderr, ended.returncode) == ("tidied\n", "", 128 + signal.SIGTERM)


def test_written_files_have_the_rights_of_any_other_and_leave_nothing_behind(tmp_path):
    (tmp_path / "plain").write_text("")
    write_files(tmp_path, {"result": "text"})
    assert {path.name for path in tmp_path.iterdir()} == {"plain", "result"}
    assert (tmp_path / "result").stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_a_failed_write_replaces_nothing(tmp_path):
    write_files(tmp_path, {"result": "old"})
    with pytest.raises(nnlv_ref.InputError, match="cannot write"):
        write_files(tmp_path, {"result": "new", "no/such/folder": ""})
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_no_result_replaces_an_input_however_its_path_is_spelt(tmp_path):
    write_files(tmp_path / "out", {"forecast.csv": "the user's"})
    given = tmp_path / "out" / ".." / "out" / "forecast.csv"
    with pytest.raises(nnlv_ref.InputError, match="would overwrite the input"):
        write_files(tmp_path / "out", {"fit.json": "", "forecast.csv": "ours"}, keep=[given])
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == ["the user's"]
