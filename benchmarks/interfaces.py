"""Time every command and public function, on a small input and on one ten times larger.

    python benchmarks/interfaces.py [--against PYTHON] [--only PATTERN] [commands] [functions]

PYTHON is an interpreter with another version of nnlv-ref, which gets the same inputs, turn and turn about.
A time is the best of up to three runs. Memory is the peak of all a command's resident sets, added up.
"""

import argparse
import json
import math
import os
import re
import subprocess
import sys
import tempfile
import time
import timeit
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

import nnlv_ref as lv

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
RUNS = 3
ENOUGH = 4  # seconds spent on one row, after which it is not run again
FUNCTION_ROWS = 60, 600
COMMAND_ROWS = 200, 2000

# Each takes a series t (T) and u (T, 4), or T systems rs and As, or T of whatever else it has.
FUNCTIONS = {
    "rhs": "lv.rhs(r, A, u)",
    "jacobian": "lv.jacobian(r, A, u)",
    "simulate": "lv.simulate(r, A, u[0], t)",
    "rk4": "lv.rk4(lambda _, y: A @ y, u[0], t)",
    "equilibrium": "lv.equilibrium(rs, As)",
    "equilibria": "lv.equilibria(np.ones(species), -0.1 - np.eye(species))",
    "modes": "lv.modes(r, A, u)",
    "amplitudes": "lv.amplitudes(As, u)",
    "kind": "lv.kind(u[:, 0])",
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
    "block_bootstrap": "lv.block_bootstrap(len(t), 10, 5, 0)",
    "rmse": "lv.rmse(u, u[::-1])",
    "no_change": "lv.no_change(u, len(t))",
    "arima": "lv.arima(u, 12)",
    "fit": "lv.fit(t, u)",
}

R = [0.8, 0.6]
A = [[-0.4, -0.25], [-0.15, -0.4]]
SPEC = """
format = "nnlv-spec/1"
paper = {{ id = "bench", title = "A simulated competition", citation = "None", species = ["a", "b"] }}
data.counts = {{ file = "{file}", source = "Simulated" }}
models.printed = {{ r = ["0.80", "0.60"], A = [["-0.40", "-0.25"], ["-0.15", "-0.40"]] }}

[[claims]]
id = "bench.fit"
where = "Table 1"
statement = "The printed coefficients minimise the squared error."
check = "refit"
model = "printed"
data = "counts"

[[claims]]
id = "bench.error"
where = "Table 2"
statement = "The error is as printed."
check = "error"
model = "printed"
data = "counts"
series = "a"
printed = "0.025"
"""


def series(rows, n, shares=False):
    """Slow cycles and random walks, with 2% noise: like users' data, no model fits it exactly."""
    rng = np.random.default_rng(0)
    t = np.arange(rows)
    walk = rng.normal(0, min(0.03, 0.7 / rows**0.5), (rows, n)).cumsum(axis=0)
    cycle = np.sin(t[:, None] / rng.uniform(8, 30, n)) / 2
    u = np.exp(walk + cycle + rng.normal(0, 0.02, (rows, n)))
    return t, u / u.sum(axis=1, keepdims=True) if shares else u


def write_table(path, t, u):
    names = [chr(ord("a") + column) for column in range(u.shape[1])]
    np.savetxt(path, np.column_stack([t, u]), "%.6g", ",", header=",".join(["day", *names]), comments="")
    return path


def commands(folder):
    """Each command's arguments, with its inputs written in `folder`."""

    def table(rows, n, shares=True):
        t, u = series(rows, n, shares)
        return write_table(folder / f"{rows}-{n}-{shares}.csv", t, 100 * u)

    def spec(rows):
        t = np.linspace(0, 20, rows)
        u = lv.simulate(R, A, [0.1, 0.4], t).y
        u[1:] *= np.random.default_rng(0).lognormal(0, 0.02, u[1:].shape)
        path = folder / f"spec-{rows}.toml"
        path.write_text(SPEC.format(file=write_table(path.with_suffix(".csv"), t, u).name))
        return path

    from nnlv_ref.guard.protocol import OPERATIONS

    adapters = EXAMPLES / "adapters"
    octave = ["--", "octave-cli", "--quiet", "--path", adapters, "--eval", "lv_octave"]
    operations = [name for name in OPERATIONS if name not in ("ffnn2hl", "algorithm1")]
    parts = "--only", ",".join(operations)
    exact_parts = "--only", ",".join(name for name in operations if name != "fit_network")
    return {
        "--help": ["--help"],
        "audit": ["audit"],
        "audit --quick": ["audit", "--quick"],
        "audit --claim crypto.eigenvalues": ["audit", "--claim", "crypto.eigenvalues"],
        **{f"audit, a refit and an error on {rows} x 2": ["audit", spec(rows)] for rows in COMMAND_ROWS},
        "audit, 17 claims on a limit cycle": [
            "audit",
            Path(__file__).resolve().parent / "specs/holling.toml",
        ],
        "check, NumPy": ["check", "--module", adapters / "lv_numpy.py"],
        "check, NumPy, without the whole methods": ["check", *parts, "--module", adapters / "lv_numpy.py"],
        "check, Octave, without those or fit_network": ["check", *exact_parts, *octave],
        **{f"fit, {rows} x 5 shares": ["fit", table(rows, 5)] for rows in COMMAND_ROWS},
        **{f"fit, {rows} x 5 abundances": ["fit", table(rows, 5, shares=False)] for rows in COMMAND_ROWS},
        **{f"search, {rows} x 5": ["search", table(rows, 5)] for rows in COMMAND_ROWS},
        "search at its limit, 5000 x 20": ["search", table(5000, 20)],
    }


class Cost(NamedTuple):
    seconds: float
    megabytes: float


@dataclass(frozen=True)
class Version:
    """An installed nnlv-ref. It runs in `folder`, so that no checkout shadows it."""

    python: str
    folder: Path
    cpu: bool

    def command(self, arguments):
        """What one run costs, or NaN if it fails."""
        clock = children_cpu if self.cpu else time.perf_counter
        started = clock()
        line = [self.python, "-m", "nnlv_ref", *arguments]
        process = psutil.Popen(line, cwd=self.folder, stdout=subprocess.DEVNULL)
        peak = 0
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.1)
        return Cost(math.nan, math.nan) if process.returncode else Cost(clock() - started, peak / 10**6)

    def functions(self, names):
        """Each one's seconds at both sizes, from one process."""
        line = [self.python, Path(__file__).resolve(), "--here", *names, *["--cpu"] * self.cpu]
        return json.loads(subprocess.check_output(line, cwd=self.folder))


def children_cpu():
    return os.times().children_user + os.times().children_system


def time_here(name, rows, cpu):
    """The seconds that one call takes in this process."""
    t, u = series(rows, 4, shares=True)
    r = np.full(4, 0.3)
    A = -0.1 - np.eye(4)
    values = {"lv": lv, "np": np, "r": r, "A": A, "t": t, "u": u}
    values |= {"rs": r + u, "As": A - u[:, None], "species": int(math.log2(rows)) - 1}
    timer = timeit.Timer(
        FUNCTIONS[name], timer=time.process_time if cpu else time.perf_counter, globals=values
    )
    if rows == FUNCTION_ROWS[0]:
        timer.timeit(1)  # imports
    once = timer.timeit(1)
    if once > ENOUGH / 10:
        return once
    calls = math.ceil(0.02 / max(once, 1e-6))
    return min(timer.repeat(RUNS, calls)) / calls


def figure(value, digits=2):
    return "fails" if math.isnan(value) else f"{float(f'{value:.{digits}g}'):,g}"


def print_row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def time_commands(versions, pattern):
    comparison = ["other, s", "other, MB", "time / other's"] * (len(versions) - 1)
    print_header("nnlv ...", "s", "MB", *comparison)
    for name, arguments in commands(versions[0].folder).items():
        if not re.search(pattern, name):
            continue
        rounds = []
        started = time.perf_counter()
        while len(rounds) < RUNS and time.perf_counter() - started < ENOUGH:
            rounds.append([version.command(arguments) for version in versions])
        costs = [min(runs) for runs in zip(*rounds)]
        cells = [cell for cost in costs for cell in (figure(cost.seconds), figure(cost.megabytes, 3))]
        print_row(name, *cells, *[figure(costs[0].seconds / other.seconds) for other in costs[1:]])


def time_functions(versions, pattern):
    names = [name for name in FUNCTIONS if re.search(pattern, name)]
    ours, *others = (version.functions(names) for version in versions)
    sizes = [f"{rows} x 4, ms" for rows in FUNCTION_ROWS]
    print_header("function", *sizes, *["time / other's, small", "large"] * len(others))
    for name in names:
        ratios = [mine / theirs for other in others for mine, theirs in zip(ours[name], other[name])]
        print_row(f"`{name}`", *(figure(1e3 * seconds) for seconds in ours[name]), *map(figure, ratios))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", nargs="*", default=["commands", "functions"], help="commands, functions")
    parser.add_argument("--against", metavar="PYTHON", type=os.path.abspath)
    parser.add_argument("--only", metavar="PATTERN", default="", help="rows whose name matches")
    parser.add_argument("--cpu", action="store_true", help="count processor time, for a busy machine")
    parser.add_argument("--here", nargs="*", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.here is not None:
        times = {
            name: [time_here(name, rows, options.cpu) for rows in FUNCTION_ROWS] for name in options.here
        }
        print(json.dumps(times))
        return
    if untimed := {name for name in lv.__all__ if name.islower()} - set(FUNCTIONS):
        sys.exit(f"add {untimed} to FUNCTIONS")

    with tempfile.TemporaryDirectory() as folder:
        pythons = filter(None, [sys.executable, options.against])
        versions = [Version(python, Path(folder), options.cpu) for python in pythons]
        for version in versions:
            version.functions(["fit_algorithm1", "simulate"])  # fills numba's cache
        if "commands" in options.tables:
            time_commands(versions, options.only)
        if "functions" in options.tables:
            time_functions(versions, options.only)


if __name__ == "__main__":
    main()
