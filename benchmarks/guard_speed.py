"""Wall time of `nnlv check`, start-up and reports included: the median and the worst of five runs."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ADAPTERS = Path(__file__).parents[1] / "examples/adapters"
QUICK = ["--skip", "fit_network"]
OCTAVE = ["--", "octave-cli", "--quiet", "--eval", "lv_octave"]

with tempfile.TemporaryDirectory() as folder:
    wrong = Path(folder, "wrong.py")
    source = (ADAPTERS / "lv_numpy.py").read_text()
    wrong.write_text(
        source.replace("u + c)", "u + b)").replace("(A * np", "(A.T * np").replace("[0] for", "[0] * 2 for")
    )
    runs = {
        "NumPy module": (0, [*QUICK, "--module", "lv_numpy"]),
        "the reference": (0, [*QUICK, "--module", "nnlv_ref.guard.reference"]),
        "Octave command": (0, [*QUICK, *OCTAVE]),
        "module with 8 wrong operations": (1, [*QUICK, "--module", str(wrong)]),
        "NumPy module, with fit_network": (0, ["--module", "lv_numpy"]),
    }
    for name, (status, options) in runs.items():
        seconds = []
        for _ in range(5):
            start = time.perf_counter()
            command = [sys.executable, "-m", "nnlv_ref", "check", "--out", folder, *options]
            assert subprocess.run(command, cwd=ADAPTERS, capture_output=True).returncode == status
            seconds.append(time.perf_counter() - start)
        print(f"{name:32} {statistics.median(seconds):.1f} s, at worst {max(seconds):.1f} s")
