"""The options that commands share: where results go, the seed, and how to read a table and choose from it."""

import csv
import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Option

from nnlv_ref.report.terminal import say
from nnlv_ref.support.messages import InputError, blame

if TYPE_CHECKING:
    from nnlv_ref.tables import Table


def option(metavar: str, text: str, *names: str, **limits: Any) -> Any:
    """An option that takes a value, which the help calls `metavar`."""
    return Option(*names, metavar=metavar, help=text, **limits)


Text = str | None
Names = list[str] | None
File = Path | None
DEFAULT_OUT = Path("nnlv-out")
Out = Annotated[Path, option("DIR", "Folder for the results.")]
Seed = Annotated[int, option("N", "Seed of every random draw.", min=0, max=2**31 - 1)]


@dataclass(frozen=True)
class TableOptions:
    """Each field is a parameter of every command that reads a table."""

    file: Annotated[Path, typer.Argument(metavar="FILE", help="CSV, TSV or workbook, wide or long.")]
    preview: Annotated[bool, Option("--preview", help="Show how the file is read, and stop.")] = False
    columns: Annotated[
        Text, option("A,B", "The series to fit. Of shares, the rest become one remainder.")
    ] = None
    exclude: Annotated[Text, option("A,B", "Columns to ignore, in totals too.")] = None
    top: Annotated[
        int | None, option("N", "Fit the N largest series. [default: 8, if there are over 15]", min=1)
    ] = None
    keep: Annotated[Names, option("COLUMN=VALUE", "Take only these rows. May be repeated.")] = None
    start: Annotated[Text, option("TIME", "First time to keep, as 2015-03.", "--from")] = None
    end: Annotated[Text, option("TIME", "Last period to keep, as 2020.", "--to")] = None
    every: Annotated[
        Literal["year", "quarter", "month", "week"] | None, Option(help="Average the rows by period.")
    ] = None
    shares: Annotated[bool, Option("--shares", help="Turn counts into shares of each row's total.")] = False
    whole: Annotated[
        float | None, option("TOTAL", "The series are only some of the shares of this total.")
    ] = None
    subject: Annotated[Text, option("COLUMN", "Names each row's subject; all share one model.")] = None
    inputs: Annotated[Text, option("A,B", "Columns that act on growth, such as a drug.")] = None
    names: Annotated[Text, option("COLUMN", "In a long table, the series' names.")] = None
    values: Annotated[Text, option("COLUMN", "In a long table, the values.")] = None
    absent: Annotated[
        Literal["zero", "missing"] | None, Option(help="In a long table, what a series with no row is.")
    ] = None
    metadata: Annotated[File, option("FILE", "A sheet of each sample's time, subject and inputs.")] = None
    time: Annotated[Text, option("COLUMN", "The times, or none for evenly spaced rows.")] = None
    times: Annotated[Literal["across", "down"] | None, Option(help="Which way time runs.")] = None
    sheet: Annotated[Text, option("NAME", "The workbook's sheet. [default: the first with a table]")] = None
    encoding: Annotated[Text, option("NAME", "The text's encoding, such as cp1251.")] = None
    decimal: Annotated[Literal["point", "comma"] | None, Option(help="Settles numbers such as 1.234.")] = None
    dates: Annotated[
        Literal["day-first", "month-first"] | None, Option(help="Settles dates such as 01/02/24.")
    ] = None

    @property
    def paths(self) -> list[Path]:
        """Of the file, and of the sample sheet if there is one."""
        return [path for path in (self.file, self.metadata) if path]

    def read(self) -> "Table":
        """The table that these options choose."""
        from nnlv_ref.tables import Choice, read_table, select

        columns = _names(self.columns)
        choice = Choice(columns, self.top, self.start, self.end, self.every, self.shares, self.whole)
        of_file = ("sheet", "encoding", "decimal", "dates", "metadata")
        of_layout = ("time", "times", "subject", "names", "values", "absent")
        table = read_table(
            self.file,
            **{key: getattr(self, key) for key in (*of_file, *of_layout)},
            keep=_conditions(self.keep or []),
            inputs=_names(self.inputs),
            exclude=_names(self.exclude),
            columns=columns,
            others=True,
            average=True,
            periodic=self.every is not None,
        )
        with blame(self.file):
            return select(table, choice)


def reads_table(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the file and the options of a table, in place of its first, a `TableOptions`."""

    def run(**given: Any) -> None:
        options = TableOptions(**{field.name: given.pop(field.name) for field in fields(TableOptions)})
        if options.preview:
            from nnlv_ref.tables.table import preview

            say(preview(options.read()))
        else:
            command(options, **given)

    file, *shared = inspect.signature(TableOptions).parameters.values()
    _, *own = inspect.signature(command).parameters.values()
    parameters = [file, *own, *shared]
    run.__dict__["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    run.__name__ = command.__name__
    run.__doc__ = command.__doc__
    return run


def _names(text: str | None) -> list[str]:
    pieces = next(csv.reader([" ".join((text or "").split())], skipinitialspace=True))
    return [name for name in pieces if name]


def _conditions(texts: list[str]) -> dict[str, list[str]]:
    """The values to keep, by column."""
    kept: dict[str, list[str]] = {}
    for text in texts:
        column, equals, value = text.partition("=")
        if not (column and equals):
            raise InputError(f"--keep takes COLUMN=VALUE, not {text!r}")
        kept.setdefault(column.strip(), []).append(value.strip())
    return kept
