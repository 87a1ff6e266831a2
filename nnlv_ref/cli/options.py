"""Options that every command takes."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_OUT = Path("nnlv-out")
Out = Annotated[Path, typer.Option(metavar="DIR", help="Folder for the results.")]
Seed = Annotated[int, typer.Option(metavar="N", min=0, max=2**31 - 1, help="Seed of every random draw.")]
