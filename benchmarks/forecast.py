"""The forecast comparison and the interval coverage of docs/performance.md.

python benchmarks/forecast.py [--abundances] [--methods A,B] FILE...
"""

import argparse
from pathlib import Path

import numpy as np

from nnlv_ref import fit
from nnlv_ref.forecast import backtest
from nnlv_ref.forecast.fitting import prepare
from nnlv_ref.forecast.outcome import Task
from nnlv_ref.tables import Choice, read_table, select

HORIZON = 12


def coverage(task: Task, method: str) -> float:
    """The share of values inside their interval, over the backtest's origins, of evenly spaced rows."""
    cuts, lead = backtest.plan(len(task.t), HORIZON)
    inside = []
    for cut in cuts:
        found, later = fit(task.t[:cut], task.u[:cut], method, lead), task.u[cut : cut + lead]
        inside += list(((found.lower <= later) & (later <= found.upper))[~np.isnan(later)])
    return float(np.mean(inside))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--abundances", action="store_true", help="do not turn counts into shares")
    parser.add_argument("--methods", default="default,ARIMA,log-integral,algorithm1,ffnn2hl")
    options = parser.parse_args()
    methods, rows = options.methods.split(","), []

    def show(*cells: object) -> None:
        texts = [f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells]
        print("|", " | ".join("diverges" if text == "inf" else text for text in texts), "|")

    show("series", "rows x series", *methods, f"coverage of {methods[0]}")
    for path in options.files:
        table = select(read_table(path), Choice(shares=not options.abundances))
        task = prepare(table.t, table.u, "default", HORIZON, seed=0)
        baseline = backtest.errors(task, "no change").mean()
        ratios = [backtest.errors(task, method).mean() / baseline for method in methods]
        rows.append([*ratios, coverage(task, methods[0])])
        show(path.stem, "{} x {}".format(*table.u.shape), *rows[-1])
    ratios, covered = np.array(rows)[:, :-1], np.mean(np.array(rows)[:, -1])
    show("geometric mean", "", *np.exp(np.log(ratios).mean(axis=0)), covered)
    show("median", "", *np.median(ratios, axis=0), "")
    show("worst", "", *ratios.max(axis=0), min(row[-1] for row in rows))
    show("series with a divergence", "", *np.isinf(ratios).sum(axis=0), "")


if __name__ == "__main__":
    main()
