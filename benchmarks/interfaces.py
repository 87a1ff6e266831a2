"""Time each command and public function on small and ten-times inputs. Needs Linux.

python benchmarks/interfaces.py [commands] [functions]

"First" is a run with an empty numba cache, or a function's first call in a new process, imports included.
Memory is the peak of the resident sets of all the command's processes, added up.
"""

import os
import subprocess
import sys
import tempfile
import time
import timeit
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

import nnlv_ref as lv

ROOT = Path(__file__).parents[1]
ADAPTERS = ROOT / "examples" / "adapters"
CHECK = ["check", "--skip", "fit_network"]
FUNCTIONS = {  # on r, A, t, u
    "simulate": "lv.simulate(r, A, u[0], t)",
    "rhs, jacobian": "lv.rhs(r, A, u), lv.jacobian(r, A, u)",
    "equilibria": "lv.equilibria(r, A)",
    "basins": "lv.basins(r, A, u, [lv.equilibrium(r, A)], 100, 0.5)",
    "fit_gradient": "lv.fit_gradient(u, np.gradient(u, t, axis=0))",
    "fit_integral": "lv.fit_integral(t, u)",
    "fit_log_integral": "lv.fit_log_integral(t, u)",
    "fit_log_difference": "lv.fit_log_difference(t, u)",
    "fit_trajectory": "lv.fit_trajectory(t, u)",
    "fit_evolution": "lv.fit_evolution(t, u)",
    "fit_ffnn2hl": "lv.fit_ffnn2hl(t, u)",
    "fit_algorithm1": "lv.fit_algorithm1(t, u)",
    "search_architectures": "lv.search_architectures(t, u)",
    "arima": "lv.arima(u, 12)",
    "fit": "lv.fit(t, u)",
}


def series(rows, n, shares=False):
    rng, t = np.random.default_rng(0), np.arange(rows)
    walk = rng.normal(0, min(0.03, 0.7 / rows**0.5), (rows, n)).cumsum(axis=0)
    u = np.exp(walk + np.sin(t[:, None] / rng.uniform(8, 30, n)) / 2 + rng.normal(0, 0.02, (rows, n)))
    return t, u / u.sum(axis=1, keepdims=True) if shares else u


def commands(folder):
    def table(rows, shares):
        path = folder / f"{rows}-{shares}.csv"
        t, u = series(rows, 5, shares)
        np.savetxt(path, np.column_stack([t, 100 * u]), "%.6g", ",", header="day,a,b,c,d,e", comments="")
        return path

    return {
        "--help": ["--help"],
        "audit --quick": ["audit", "--quick"],
        "audit": ["audit"],
        "audit --claim crypto.eigenvalues": ["audit", "--claim", "crypto.eigenvalues"],
        "audit, the example spec": ["audit", ROOT / "examples" / "audit" / "pond.toml"],
        "check, NumPy module": [*CHECK, "--module", ADAPTERS / "lv_numpy.py"],
        "check, Octave": [*CHECK, "--", "octave-cli", "--quiet", "--path", ADAPTERS, "--eval", "lv_octave"],
        "check, NumPy module with fit_network": ["check", "--module", ADAPTERS / "lv_numpy.py"],
        **{f"fit, {rows} x 5 shares": ["fit", table(rows, True)] for rows in (200, 2000)},
        **{f"fit, {rows} x 5 abundances": ["fit", table(rows, False)] for rows in (200, 2000)},
        **{f"search, {rows} x 5": ["search", table(rows, True)] for rows in (200, 2000)},
    }


def run(arguments, folder, cache):
    """Seconds and megabytes."""
    started, peak = time.perf_counter(), 0
    command, env = [sys.executable, "-m", "nnlv_ref", *arguments], os.environ | {"NUMBA_CACHE_DIR": cache}
    process = psutil.Popen(command, cwd=folder, env=env, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(recursive=True)]))
        time.sleep(0.02 if time.perf_counter() - started < 1 else 0.2)  # looking takes processor time too
    assert process.returncode == 0, arguments
    return time.perf_counter() - started, peak / 2**20


def time_commands():
    print("| nnlv ... | first, s | warm, s | MB |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for number, (name, arguments) in enumerate(commands(Path(folder)).items()):
            (first, _), (warm, memory) = (run(arguments, folder, f"{folder}/{number}") for _ in range(2))
            print(f"| {name} | {first:.2g} | {warm:.2g} | {memory:.0f} |", flush=True)


def time_function(name):
    times = []
    for rows in 60, 600:
        t, u = series(rows, 4, shares=True)
        names = {"lv": lv, "np": np, "r": np.full(4, 0.3), "A": -0.1 - np.eye(4), "t": t, "u": u}
        times += timeit.repeat(FUNCTIONS[name], globals=names, number=1, repeat=2 if rows == 60 else 1)
    print(f"| {name} | " + " | ".join(f"{float(f'{1e3 * seconds:.2g}'):,g}" for seconds in times) + " |")


if __name__ == "__main__":
    wanted = sys.argv[1:] or ["commands", "functions"]
    if wanted[0] == "--one":
        time_function(wanted[1])
    if "commands" in wanted:
        time_commands()
    if "functions" in wanted:
        print("| function | first, ms | 60 x 4, ms | 600 x 4, ms |\n| --- | --- | --- | --- |", flush=True)
        for function in FUNCTIONS:
            subprocess.run([sys.executable, __file__, "--one", function], check=True)
