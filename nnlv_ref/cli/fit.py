"""`nnlv fit`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from nnlv_ref.cli.options import DEFAULT_OUT, Out, Seed
from nnlv_ref.cli.table_options import TableOptions, reads_table
from nnlv_ref.report.terminal import say
from nnlv_ref.support.errors import blame

# Spelt out, because importing the methods themselves would slow `nnlv --help`.
Method = Literal[
    "default",
    "gradient",
    "integral",
    "log-integral",
    "log-difference",
    "trajectory",
    "evolution",
    "ffnn2hl",
    "algorithm1",
]
_METHOD_HELP = (
    "The default allows for noise, and its forecast cannot diverge. ffnn2hl and algorithm1 are the papers' "
    "methods as we read them, and evolution is a stand-in for a genetic algorithm."
)
Horizon = Annotated[int, typer.Option(metavar="H", help="Steps to forecast, at most 1000.")]
Compare = Annotated[bool, typer.Option("--compare", help="Backtest a paper's method and ARIMA too.")]
Future = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A table of the inputs at the times to forecast.")
]


def contents(paths: list[Path]) -> dict[str, bytes]:
    """Each file's bytes by its name, or by its path if an earlier file has that name."""
    found: dict[str, bytes] = {}
    for path in paths:
        found[str(path) if path.name in found else path.name] = path.read_bytes()
    return found


@reads_table
def fit(
    source: TableOptions,
    method: Annotated[Method, typer.Option(help=_METHOD_HELP)] = "default",
    horizon: Horizon = 12,
    compare: Compare = False,
    future: Future = None,
    out: Out = DEFAULT_OUT,
    seed: Seed = 0,
) -> None:
    """Fit and forecast your own shares or abundances.

    Writes fit.json, fit.html and forecast.csv. Takes up to 100,000 rows and 100 series.
    """
    from nnlv_ref.forecast.analysis import analyse
    from nnlv_ref.forecast.observations import read_plan
    from nnlv_ref.forecast.results import fit_result
    from nnlv_ref.report.fit import fit_files, fit_summary
    from nnlv_ref.support.files import envelope, plain, write_files
    from nnlv_ref.tables import read_table

    table = source.read()
    inputs = [*source.paths, future] if future else source.paths
    write_files(out, {})
    plan = None
    if future:
        as_the_data = {key: getattr(source, key) for key in ("encoding", "decimal", "dates")}
        plan = read_plan(partial(read_table, future, **as_the_data), table, source.subject)
    result = envelope("nnlv-fit/1", seed, contents(inputs))
    with blame(source.file):
        found = analyse(table, method, horizon, seed, compare, plan)
    result |= plain(fit_result(found, seed))
    write_files(out, fit_files(result), keep=inputs)
    say(f"{fit_summary(result)}\n\nWrote fit.html, fit.json and forecast.csv in {out}")
