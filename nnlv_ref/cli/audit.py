"""`nnlv audit`."""

from pathlib import Path
from typing import Annotated

import typer

from nnlv_ref.cli.options import DEFAULT_OUT, Out, Seed
from nnlv_ref.report.terminal import progress, say
from nnlv_ref.support.errors import InputError


def audit(
    specs: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SPEC]...", help="Spec files, or crypto or telecom. Default: both."),
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Leave out the claims that train networks.")] = False,
    claim: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Judge only this claim; may be repeated.")
    ] = None,
    data: Annotated[
        list[str] | None, typer.Option(metavar="NAME=FILE", help="Replace a spec's data set.")
    ] = None,
    original: Annotated[
        bool, typer.Option("--original", help="The --data file is the authors' own.")
    ] = False,
    copy: Annotated[
        str | None, typer.Option(metavar="PAPER", help="Copy a bundled spec and its data to --out.")
    ] = None,
    init: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a commented starter spec.")] = None,
    out: Out = DEFAULT_OUT,
    seed: Seed = 0,
) -> None:
    """Test a paper's claims, and report paper against reproduction."""
    if copy or init:
        from nnlv_ref.audit import scaffold

        written = (scaffold.copy(copy, out) if copy else []) + (scaffold.starter(init) if init else [])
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
