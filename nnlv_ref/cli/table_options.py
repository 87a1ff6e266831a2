"""The options that `fit` and `search` share: how to read a file, and which of its rows and series to take."""

import csv
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from nnlv_ref.errors import blame

if TYPE_CHECKING:
    from nnlv_ref.tables import Table

File = Annotated[
    Path, typer.Argument(metavar="FILE", help="CSV, TSV or workbook: one row a time, one column a series.")
]
Columns = Annotated[
    str | None,
    typer.Option(metavar="A,B", help="The series to fit. Of shares, the rest become one remainder."),
]
Top = Annotated[
    int | None,
    typer.Option(metavar="N", min=1, help="Fit the N largest series. [default: 8, if there are over 15]"),
]
Start = Annotated[str | None, typer.Option("--from", metavar="TIME", help="First time to keep, as 2015-03.")]
End = Annotated[
    str | None, typer.Option("--to", metavar="TIME", help="Last time to keep; 2020 keeps all of it.")
]
Every = Annotated[
    Literal["year", "quarter", "month"] | None, typer.Option(help="Average the rows by period.")
]
Shares = Annotated[bool, typer.Option("--shares", help="Turn counts into shares of each row's total.")]
Whole = Annotated[
    float | None,
    typer.Option(metavar="TOTAL", help="The series are only some of the shares of this total, such as 100."),
]
Time = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="The column of times, or none for evenly spaced rows.")
]
Sheet = Annotated[
    str | None, typer.Option(metavar="NAME", help="The workbook's sheet. [default: the first with a table]")
]
Decimal = Annotated[Literal["point", "comma"] | None, typer.Option(help="Settles numbers such as 1.234.")]
Dates = Annotated[
    Literal["day-first", "month-first"] | None, typer.Option(help="Settles dates such as 01/02/24.")
]


def load(file: Path, options: dict[str, Any]) -> "Table":
    """The table that a command's parsed options choose."""
    from nnlv_ref.tables import Choice, read_table, select

    table = read_table(file, **{key: options[key] for key in ("time", "sheet", "decimal", "dates")})
    columns = next(csv.reader([" ".join((options["columns"] or "").split())], skipinitialspace=True))
    chosen = {key: options[key] for key in ("top", "start", "end", "every", "shares", "whole")}
    with blame(file):
        return select(table, Choice([name for name in columns if name], **chosen))
