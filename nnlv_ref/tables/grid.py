"""A text file or a workbook as rows of cells, before anything is known of what they mean."""

import csv
import datetime
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from numbers import Real
from pathlib import Path

from nnlv_ref.support.errors import InputError
from nnlv_ref.support.files import read_file
from nnlv_ref.tables.options import ReadOptions
from nnlv_ref.tables.words import Cell, listed, mostly, written

MAX_ROWS = 100_000
MAX_COLUMNS = 1_000
MAX_BYTES = 100_000_000
MARGIN = 200  # rows allowed for titles and footnotes
MOST_LINE_BREAKS = 3  # within a row's cells
FEWEST_NUMBERS = 8  # in a sheet that is more than a cover page
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# Strictest first. A few names are too little text to tell more code pages apart.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# Commas come late because they also stand inside the numbers of files that use another separator.
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}


@dataclass(frozen=True)
class Row:
    """The cells of a row that is not empty, and its number as an editor or a spreadsheet shows it."""

    number: int
    cells: Sequence[Cell]

    def __getitem__(self, column: int) -> Cell:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def opening(self) -> str:
        """The first cell that holds anything."""
        return next((written(cell) for cell in self.cells if cell != ""), "")


@dataclass(frozen=True)
class Grid:
    """Rows, the character that separated their cells (none in a workbook), and how they were read."""

    rows: list[Row]
    separator: str
    notes: list[str]


def read_grid(path: Path, sheet: str | None, options: ReadOptions) -> Grid:
    """The rows of a file, or of one sheet of a workbook."""
    content = read_file(path, MAX_BYTES)
    if path.suffix.lower() in WORKBOOKS:
        return _workbook(content, sheet, options)
    if sheet is not None:
        raise InputError(f"there is no sheet {sheet!r}: this is a text file, and only workbooks have sheets")
    return _text(content)


def with_corner(rows: list[Row], at: int) -> list[Row]:
    """R's write.table gives the rows' names no heading, so that the header `at` is a cell too short."""
    header = rows[at]
    if any(len(row.cells) != len(header.cells) + 1 for row in rows[at + 1 : at + MARGIN]):
        return rows
    return [*rows[:at], Row(header.number, ["", *header.cells]), *rows[at + 1 :]]


def check_size(rows: int, columns: int) -> None:
    """Refuse a table past the limits."""
    if rows > MAX_ROWS:
        raise InputError(f"the table has more rows than the limit of {MAX_ROWS:,}")
    if columns > MAX_COLUMNS:
        raise InputError(f"the table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}")


def _text(content: bytes) -> Grid:
    from charset_normalizer import from_bytes

    valid = from_bytes(content, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    decoded = min(valid, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    if decoded is None or "\0" in (text := str(decoded)):
        raise InputError(
            f"this is not text in UTF-8, or a workbook named {listed(WORKBOOKS)}; save it as one"
        )
    sample = [line for line in islice(io.StringIO(text, None), MARGIN) if line.strip() and line[0] != "#"]
    rows: list[Row] = []
    try:
        separator = next((mark for mark in SEPARATORS if _separates(mark, sample)), ",")
        reader = csv.reader(io.StringIO(text, None), delimiter=separator, skipinitialspace=True)
        for cells in reader:
            if "".join(cells).count("\n") > MOST_LINE_BREAKS:  # the rows that it has swallowed would be lost
                raise csv.Error("a cell runs over many lines")
            if any(stripped := [cell.strip() for cell in cells]):
                rows.append(Row(reader.line_num, stripped))
                check_size(len(rows) - MARGIN, len(cells))
    except csv.Error as error:
        place = rows[-1].number + 1 if rows else 1
        raise InputError(f"row {place}: {error}; is a quotation mark left open?") from error
    encoding = decoded.encoding.replace("_", "-").upper()
    return Grid(rows, separator, [f"Read as {encoding} text separated by {SEPARATORS[separator]}."])


def _separates(mark: str, lines: list[str]) -> bool:
    return mostly([len(next(csv.reader([line.strip(" ")], delimiter=mark))) > 1 for line in lines])


def _workbook(content: bytes, sheet: str | None, options: ReadOptions) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [found for found in book.sheets_metadata if found.typ == SheetTypeEnum.WorkSheet]
        names = [found.name for found in sheets]
        if sheet is None:
            wanted = [found.name for found in sheets if found.visible == SheetVisibleEnum.Visible]
        elif not (wanted := [name for name in names if name.casefold() == sheet.casefold()]):
            raise InputError(f"there is no sheet {sheet!r}; the sheets are {listed(names, 20)}")
        tables = {}
        for name in wanted:
            found = book.get_sheet_by_name(name, load_merged_cells=False)
            check_size(found.height - MARGIN, found.width)
            cells = ([as_cell(value) for value in row] for row in found.to_python(skip_empty_area=False))
            tables[name] = [Row(k, row) for k, row in enumerate(cells, 1) if any(c != "" for c in row)]
            if _holds_series(tables[name]):
                break
    except CalamineError as error:
        raise InputError(f"cannot be opened as a workbook: {error}") from error
    if not tables:
        raise InputError("the workbook has no visible sheet" + options.advice(("sheet", "NAME", "")))
    name = max(tables, key=lambda name: (_holds_series(tables[name]), len(tables[name])))
    others = [other for other in names if other != name]
    rest = f" Not read: {listed(others)}{options.advice(('sheet', 'NAME', 'for another'))}." if others else ""
    return Grid(tables[name], "", [f"Read sheet {name!r}.{rest}"])


def _holds_series(rows: list[Row]) -> bool:
    return sum(isinstance(cell, float) for row in rows[:MARGIN] for cell in row.cells) >= FEWEST_NUMBERS


def as_cell(value: object) -> Cell:
    """A workbook's or a frame's value as a number, or as text that reads the same."""
    if isinstance(value, Real | Decimal) and not isinstance(value, bool):
        return float(value)
    if isinstance(value, datetime.date):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(abs(value).total_seconds(), 60)
        sign = "-" if value.total_seconds() < 0 else ""
        return f"{sign}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}".removesuffix(".000000")
    return str(value).strip()
