"""`nnlv fit`."""

from typing import Annotated, Literal

import typer

from nnlv_ref.cli.options import DEFAULT_OUT, Out, Seed
from nnlv_ref.cli.table_options import Source, reads_table
from nnlv_ref.report.terminal import progress, say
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


@reads_table
def fit(
    source: Source,
    method: Annotated[Method, typer.Option(help=_METHOD_HELP)] = "default",
    horizon: Horizon = 12,
    compare: Compare = False,
    out: Out = DEFAULT_OUT,
    seed: Seed = 0,
) -> None:
    """Fit and forecast your own shares or abundances.

    Writes fit.json, fit.html and forecast.csv. Takes up to 100,000 rows and 100 series.
    """
    from nnlv_ref.forecast.analysis import analyse
    from nnlv_ref.forecast.results import fit_result
    from nnlv_ref.report.fit import fit_files, fit_summary
    from nnlv_ref.support.files import envelope, plain, write_files

    result = envelope("nnlv-fit/1", seed, source.contents())
    write_files(out, {})
    with blame(source.path):
        found = analyse(
            source.table, method, horizon, seed, compare, lambda runs: progress(runs, "Backtests")
        )
    result |= plain(fit_result(found, seed))
    write_files(out, fit_files(result))
    say(f"{fit_summary(result)}\n\nWrote fit.html, fit.json and forecast.csv in {out}")
