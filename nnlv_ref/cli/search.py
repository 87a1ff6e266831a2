"""`nnlv search`."""

from functools import partial
from typing import Annotated, Literal

import typer

from nnlv_ref.cli.fit import Horizon, contents
from nnlv_ref.cli.options import DEFAULT_OUT, Out, Seed
from nnlv_ref.cli.table_options import TableOptions, reads_table
from nnlv_ref.report.terminal import progress, say
from nnlv_ref.support.errors import blame

RankOn = Annotated[
    Literal["train", "test"],
    typer.Option(help="Rows whose error ranks the candidates. With test, no rows are held out."),
]
Outputs = Annotated[Literal["derivatives", "shares"], typer.Option(help="What the network learns.")]
States = Annotated[
    Literal["observed", "network"], typer.Option(help="The states that gradient matching takes.")
]
Weights = Annotated[
    Literal["small", "glorot"], typer.Option(help="Initial weights: a deviation of 0.1, or Glorot's.")
]
Normalise = Annotated[bool, typer.Option("--normalise", help="Z-score time and the network's targets.")]


@reads_table
def search(
    source: TableOptions,
    rank_on: RankOn = "train",
    outputs: Outputs = "derivatives",
    states: States = "observed",
    weights: Weights = "small",
    normalise: Normalise = False,
    horizon: Horizon = 12,
    out: Out = DEFAULT_OUT,
    seed: Seed = 0,
) -> None:
    """Run the crypto paper's search over 864 networks on your own data.

    Writes search.json, search.html and the winner's forecast.csv. Takes 16 to 5,000 rows and up to 20 series.
    """
    from nnlv_ref.algorithm2 import ARCHITECTURES
    from nnlv_ref.forecast.results import search_result
    from nnlv_ref.reading import Reading
    from nnlv_ref.report.fit import search_files, search_summary
    from nnlv_ref.support.files import envelope, plain, write_files

    table = source.read()
    result = envelope("nnlv-search/1", seed, contents(source.paths))
    write_files(out, {})
    reading = Reading(outputs, states, Reading.scale if weights == "small" else None, normalise)
    watch = partial(progress, description="Training", total=len(ARCHITECTURES))
    with blame(source.file):
        found = search_result(table, reading, rank_on, horizon, seed, watch)
    result |= plain(found)
    write_files(out, search_files(result), keep=source.paths)
    say(f"{search_summary(result)}\n\nWrote search.html, search.json and forecast.csv in {out}")
