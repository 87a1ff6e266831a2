"""Wall time and peak memory of a whole command on a generated file. Needs a Unix.

python benchmarks/forecast_speed.py fit|search ROWS SERIES shares|abundances [OPTION...]
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np


def main(command: str, rows: int, n: int, kind: str, options: list[str]) -> None:
    rng, t = np.random.default_rng(0), np.arange(rows)
    walk = rng.normal(0, min(0.03, 0.7 / rows**0.5), (rows, n)).cumsum(axis=0)
    u = 100 * np.exp(walk + np.sin(t[:, None] / rng.uniform(8, 30, n)) / 2 + rng.normal(0, 0.02, (rows, n)))
    if kind == "shares":
        u *= 100 / u.sum(axis=1, keepdims=True)
    with tempfile.TemporaryDirectory() as folder:
        path, header = Path(folder, "series.csv"), ",".join(["day", *(f"s{k}" for k in range(n))])
        np.savetxt(path, np.column_stack([t, u]), "%.6g", ",", header=header, comments="")
        began = time.perf_counter()
        arguments = [sys.executable, "-m", "nnlv_ref", command, path, "--out", folder, *options]
        subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL)
        seconds = time.perf_counter() - began
    megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"{command} {rows} x {n} {kind} {' '.join(options)}: {seconds:.1f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4], sys.argv[5:])
