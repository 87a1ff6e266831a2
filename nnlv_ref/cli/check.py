"""`nnlv check`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from nnlv_ref.cli.options import DEFAULT_OUT, Out, Seed
from nnlv_ref.guard import PRECISIONS, RESTRICTIONS, RTOL, TIMEOUT
from nnlv_ref.report.terminal import say
from nnlv_ref.support.errors import InputError


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


def _names(given: list[str] | None) -> list[str]:
    """The names in an option that may be repeated, and may hold several."""
    return ",".join(given or []).replace(",", " ").split()


File = Path | None
Names = list[str] | None


def check(
    command: Annotated[
        Names, typer.Argument(metavar="-- COMMAND", help="A program that speaks the protocol.")
    ] = None,
    module: Annotated[str | None, _option("NAME", "A Python module, or a .py file.")] = None,
    python: Annotated[str | None, _option("PATH", "The Python that runs it. It needs only NumPy.")] = None,
    export: Annotated[File, _option("FILE", "Write the requests, and stop.")] = None,
    answers: Annotated[File, _option("FILE", "Answers to exported requests.")] = None,
    init: Annotated[
        str | None, _option("LANGUAGE", "A starter adapter: python, octave, matlab, r, julia or javascript.")
    ] = None,
    record: Annotated[File, _option("FILE", "Store the answers, right or wrong.")] = None,
    against: Annotated[File, _option("FILE", "Pass if each case is right or as in this record.")] = None,
    precision: Annotated[str, _option("|".join(PRECISIONS), "Use single for float32 code.")] = "double",
    accepts: Annotated[
        Names, _option("WHAT,...", f"For code that takes only: {', '.join(RESTRICTIONS)}.")
    ] = None,
    convention: Annotated[
        Names, _option("NAME,...", "Valid conventions that the code keeps to, such as keras-epsilon.")
    ] = None,
    only: Annotated[Names, _option("OP,...", "Check just these operations.")] = None,
    skip: Annotated[Names, _option("OP,...", "Leave these operations out.")] = None,
    case: Annotated[str | None, _option("ID", "Replay one case.")] = None,
    require: Annotated[Names, _option("OP,...", "Fail if one of these declines a case.")] = None,
    known_failures: Annotated[
        File, _option("FILE", "Failures that do not fail the run, one id a line.")
    ] = None,
    rtol: Annotated[float, _option("X", "Relative error allowed in simulate.")] = RTOL,
    atol: Annotated[float | None, _option("X", "Absolute error allowed there.  [default: --rtol]")] = None,
    timeout: Annotated[
        float,
        _option("SECONDS", "Longest wait for an answer; longer where code searches or trains."),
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
