"""The four commands: `audit`, `check`, `fit` and `search`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from nnlv_ref.cli.options import DEFAULT_OUT, File, Names, Out, Seed, TableOptions, Text, option, reads_table
from nnlv_ref.guard import PRECISIONS, RESTRICTIONS, RTOL, TIMEOUT
from nnlv_ref.report.terminal import progress, say
from nnlv_ref.support.messages import InputError, blame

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
Horizon = Annotated[int, option("H", "Steps to forecast, at most 1000.")]
Compare = Annotated[bool, typer.Option("--compare", help="Backtest a paper's method and ARIMA too.")]
Future = Annotated[File, option("FILE", "A table of the inputs at the times to forecast.")]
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


def audit(
    specs: Annotated[
        Names, typer.Argument(metavar="[SPEC]...", help="Spec files, or crypto or telecom. Default: both.")
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Leave out the claims that train networks.")] = False,
    claim: Annotated[Names, option("ID", "Judge only this claim; may be repeated.")] = None,
    data: Annotated[Names, option("NAME=FILE", "Replace a spec's data set.")] = None,
    original: Annotated[
        bool, typer.Option("--original", help="The --data file is the authors' own.")
    ] = False,
    copy: Annotated[Text, option("PAPER", "Copy a bundled spec and its data to --out.")] = None,
    init: Annotated[File, option("FILE", "Write a commented starter spec.")] = None,
    out: Out = DEFAULT_OUT,
    seed: Seed = 0,
) -> None:
    """Test a paper's claims, and report paper against reproduction."""
    if copy or init:
        from nnlv_ref.audit.loading import write_copy, write_starter

        written = (write_copy(copy, out) if copy else []) + (write_starter(init) if init else [])
        say(f"Wrote {', '.join(map(str, written))}. Edit the spec, then run: nnlv audit {written[0]}")
        return

    from nnlv_ref.audit import run
    from nnlv_ref.report.audit import renderings, summary
    from nnlv_ref.support.files import write_files

    pairs = [item.partition("=") for item in data or []]
    files = {name: Path(file).expanduser() for name, _, file in pairs if file}
    if len(files) < len(pairs):
        raise InputError("--data takes NAME=FILE, once for each name, such as crypto=shares.xlsx")
    write_files(out, {})
    result = run.audit(specs or (), run.Options(quick, claim or (), files, original, seed), progress)
    read = [*map(Path, specs or ()), *files.values()]
    write_files(out, renderings(result), keep=read)
    say(f"{summary(result)}\nReport: {out / 'audit.html'}, and for the authors {out / 'questions.md'}")
    raise typer.Exit(1 if result["unexpected"] else 0)


def _names(given: list[str] | None) -> list[str]:
    """The names in an option that may be repeated, and may hold several."""
    return ",".join(given or []).replace(",", " ").split()


def check(
    command: Annotated[
        Names, typer.Argument(metavar="-- COMMAND", help="A program that speaks the protocol.")
    ] = None,
    module: Annotated[Text, option("NAME", "A Python module, or a .py file.")] = None,
    python: Annotated[Text, option("PATH", "The Python that runs it. It needs only NumPy.")] = None,
    export: Annotated[File, option("FILE", "Write the requests, and stop.")] = None,
    answers: Annotated[File, option("FILE", "Answers to exported requests.")] = None,
    init: Annotated[
        Text, option("LANGUAGE", "A starter adapter: python, octave, matlab, r, julia or javascript.")
    ] = None,
    record: Annotated[File, option("FILE", "Store the answers, right or wrong.")] = None,
    against: Annotated[File, option("FILE", "Pass if each case is right or as in this record.")] = None,
    precision: Annotated[str, option("|".join(PRECISIONS), "Use single for float32 code.")] = "double",
    accepts: Annotated[
        Names, option("WHAT,...", f"For code that takes only: {', '.join(RESTRICTIONS)}.")
    ] = None,
    convention: Annotated[
        Names, option("NAME,...", "Valid conventions that the code keeps to, such as keras-epsilon.")
    ] = None,
    only: Annotated[Names, option("OP,...", "Check just these operations.")] = None,
    skip: Annotated[Names, option("OP,...", "Leave these operations out.")] = None,
    case: Annotated[Text, option("ID", "Replay one case.")] = None,
    require: Annotated[Names, option("OP,...", "Fail if one of these declines a case.")] = None,
    known_failures: Annotated[
        File, option("FILE", "Failures that do not fail the run, one id a line.")
    ] = None,
    rtol: Annotated[float, option("X", "Relative error allowed in simulate.")] = RTOL,
    atol: Annotated[float | None, option("X", "Absolute error allowed there.  [default: --rtol]")] = None,
    timeout: Annotated[
        float, option("SECONDS", "Longest wait for an answer; longer where code searches or trains.")
    ] = TIMEOUT,
    out: Out = DEFAULT_OUT,
    seed: Seed = 0,
) -> None:
    """Check another implementation, in any language, and name its mistakes.

    Start with --init. For CI, --record once and then check --against that file. A --seed other than 0 adds
    further cases to the fixed ones.
    """
    from nnlv_ref.guard import run, starters, wording
    from nnlv_ref.guard.options import CheckOptions
    from nnlv_ref.report import check_files
    from nnlv_ref.support.files import write_files

    if sum(map(bool, (command, module, export, answers, init))) != 1:
        raise InputError(
            "give one of --module NAME, -- COMMAND, --export FILE, --answers FILE, --init LANGUAGE"
        )
    if record and (export or init):
        raise InputError("--record needs answers: give it with --module, --answers or a command")
    if init:
        path, commands = starters.write_starter(init, Path() if out == DEFAULT_OUT else out)
        say(f"Wrote {path}. Call your own code from it, then run in its folder:\n{commands}")
        return
    options = CheckOptions(
        module=module,
        python=python,
        command=command or (),
        answers=answers,
        record=record,
        against=against,
        precision=precision,
        accepts=_names(accepts),
        convention=_names(convention),
        only=_names(only),
        skip=_names(skip),
        case=case,
        require=_names(require),
        known_failures=known_failures,
        seed=seed,
        rtol=rtol,
        atol=atol,
        timeout=timeout,
    )
    if export:
        say(f"Wrote {run.export(options, export)} requests to {export}. Check their answers with --answers.")
        return
    write_files(out, {})
    result = run.check(options)
    files = check_files.files(result)
    if known_failures and known_failures.resolve() == (out / "failures.txt").resolve():
        del files["failures.txt"]  # written again, the list would take in every new failure
    write_files(out, files, keep=[path for path in (answers, known_failures, against, record) if path])
    say("\n".join([*wording.summary(result), f"Report: {out / 'check.html'}"]))
    raise typer.Exit(0 if result["passed"] else 1)


def _contents(paths: list[Path]) -> dict[str, bytes]:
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
    result = envelope("nnlv-fit/1", seed, _contents(inputs))
    with blame(source.file):
        found = analyse(table, method, horizon, seed, compare, plan)
    result |= plain(fit_result(found, seed))
    write_files(out, fit_files(result), keep=inputs)
    say(f"{fit_summary(result)}\n\nWrote fit.html, fit.json and forecast.csv in {out}")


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
    result = envelope("nnlv-search/1", seed, _contents(source.paths))
    write_files(out, {})
    reading = Reading(outputs, states, Reading.scale if weights == "small" else None, normalise)
    watch = partial(progress, description="Training", total=len(ARCHITECTURES))
    with blame(source.file):
        found = search_result(table, reading, rank_on, horizon, seed, watch)
    result |= plain(found)
    write_files(out, search_files(result), keep=source.paths)
    say(f"{search_summary(result)}\n\nWrote search.html, search.json and forecast.csv in {out}")
