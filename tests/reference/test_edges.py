"""The compiler's cache, its off switch, other processors, signals, and written files."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import nnlv_ref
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


def python(*arguments, folder=None, **environment):
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)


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
