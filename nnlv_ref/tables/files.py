"""A text file or a workbook as rows of cells, before anything is known of what they mean."""

import csv
import decimal
import io
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import islice
from numbers import Real
from pathlib import Path

from nnlv_ref.support.files import read_file
from nnlv_ref.support.messages import InputError, blame, listed
from nnlv_ref.tables.options import ReadOptions, Spell, spell_key
from nnlv_ref.tables.text import match_names, written
from nnlv_ref.tables.values import Cell, mostly

MAX_ROWS = 100_000
MAX_COLUMNS = 1_000
MAX_BYTES = 100_000_000
MARGIN = 200  # rows allowed for titles and footnotes
MOST_LINE_BREAKS = 3  # within a row's cells
FEWEST_NUMBERS = 8  # in a sheet that is more than a cover page
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# Commas come late because they also stand inside the numbers of files that use another separator.
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_ACCENTED_WORD = re.compile(r"\w{0,20}[^\x00-\x7f]\w{0,20}")
_GARBLED = re.compile(r"[^\x00-\x7f\s]{3,}")  # no Western word has three accents in a row

_RANGE = re.compile(r"([A-Z]{1,3})([1-9]\d{0,6})(?::([A-Z]{1,3})([1-9]\d{0,6}))?")


@dataclass(frozen=True)
class Line:
    """The cells of a row that is not empty, and its number as an editor or a spreadsheet shows it."""

    number: int
    cells: Sequence[Cell]

    def __getitem__(self, column: int) -> Cell:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def opening(self) -> str:
        """The first cell that holds anything."""
        return next((written(cell) for cell in self.cells if cell != ""), "")


def first_words(rows: Iterable[Line], row_word: str = "row") -> str:
    """Rows as a note lists them: by their number and their first words."""
    return listed(f"{row_word} {row.number} ({row.opening[:40]!r})" for row in rows)


def read_sheet(path: Path, options: ReadOptions) -> tuple[list[Line], str, str]:
    """The rows of a file or a sheet, the character between their cells if any, and a note on the reading."""
    content = read_file(path, MAX_BYTES)
    if path.suffix.lower() in WORKBOOKS:
        return _workbook(content, options)
    if options.sheet is not None:
        raise InputError(f"there is no sheet {options.sheet!r}: only workbooks have sheets, and this is text")
    return _text(content, options)


def read_cells(
    path: Path | str, cells: str, sheet: str | None = None, spell: Spell = spell_key
) -> list[list[Cell]]:
    """The rows of a range as a spreadsheet names it: texts, a workbook's numbers, and "" for empty cells.

    >>> read_cells("data/telecom_table1.csv", "A2:B3")
    [['1998a', '0.52'], ['1998b', '0.47']]
    """
    with blame(path):
        match = _RANGE.fullmatch(cells.strip().upper().replace("$", ""))
        if not match:
            raise InputError(f"{cells!r:.60} is not a range of cells such as 'B2:L12'")
        left, right = sorted(_column(letters) for letters in (match[1], match[3] or match[1]))
        top, bottom = sorted(int(digits) for digits in (match[2], match[4] or match[2]))
        check_size(bottom - top + 1, right - left + 1)
        rows = {row.number: row for row in read_sheet(Path(path), ReadOptions(sheet=sheet, spell=spell))[0]}
        if bottom > max(rows, default=0) or right >= max(len(row.cells) for row in rows.values()):
            raise InputError(f"the range {cells} reaches beyond the last row or column")
    chosen = (rows.get(number, Line(number, [])) for number in range(top, bottom + 1))
    return [[row[k] for k in range(left, right + 1)] for row in chosen]


def _column(letters: str) -> int:
    """A is 0, Z is 25 and AA is 26."""
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(letters[::-1])) - 1


def check_size(rows: int, columns: int) -> None:
    """Refuse a table past the limits."""
    if rows > MAX_ROWS:
        raise InputError(f"the table has more rows than the limit of {MAX_ROWS:,}")
    if columns > MAX_COLUMNS:
        raise InputError(f"the table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}")


def _decode(content: bytes, options: ReadOptions) -> tuple[str, str]:
    """The text, and a few words on its encoding."""
    if options.encoding:
        try:
            return content.decode(options.encoding).removeprefix("\ufeff"), options.encoding
        except (LookupError, ValueError) as error:
            raise InputError(f"this cannot be read as {options.encoding!r}: {error}") from error
    advice = options.advice(("encoding", "NAME", "(Central European cp1250, Cyrillic cp1251, Greek cp1253)"))
    unicode = "UTF-16" if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "UTF-8"
    with suppress(UnicodeError):
        if "\0" not in (text := content.decode(unicode)):
            return text.removeprefix("\ufeff"), unicode
    with suppress(UnicodeError):  # a few names cannot tell other code pages from this one
        text = content.decode("cp1252")
        if (word := _ACCENTED_WORD.search(text)) and "\0" not in text and not _GARBLED.search(text):
            return text, f"cp1252, which may misspell {word[0]!r}{advice}"
    raise InputError(f"this is not text in UTF-8, nor a workbook named {listed(WORKBOOKS)}{advice}")


def _text(content: bytes, options: ReadOptions) -> tuple[list[Line], str, str]:
    text, encoding = _decode(content, options)
    lines = islice(io.StringIO(text, None), MARGIN)
    sample = [line.strip(" ") for line in lines if line.strip() and line[0] != "#"]
    rows: list[Line] = []
    try:
        splits = {mark: [next(csv.reader([line], delimiter=mark)) for line in sample] for mark in SEPARATORS}
        separator = next((mark for mark in splits if mostly(len(cells) > 1 for cells in splits[mark])), ",")
        reader = csv.reader(io.StringIO(text, None), delimiter=separator, skipinitialspace=True)
        for cells in reader:
            if "".join(cells).count("\n") > MOST_LINE_BREAKS:  # the rows that it has swallowed would be lost
                raise csv.Error("a cell runs over many lines")
            if any(stripped := [cell.strip() for cell in cells]):
                rows.append(Line(reader.line_num, stripped))
                check_size(len(rows) - MARGIN, len(cells))
    except csv.Error as error:
        place = rows[-1].number + 1 if rows else 1
        raise InputError(f"row {place}: {error}; is a quotation mark left open?") from error
    return (rows, separator, f"Read as text separated by {SEPARATORS[separator]}, in {encoding}.")


def _workbook(content: bytes, options: ReadOptions) -> tuple[list[Line], str, str]:
    """The sheet that is asked for, or else the first visible one that is more than a cover page."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [found for found in book.sheets_metadata if found.typ == SheetTypeEnum.WorkSheet]
        names = [found.name for found in sheets]
        visible = [found.name for found in sheets if found.visible == SheetVisibleEnum.Visible]
        wanted = visible if options.sheet is None else match_names(names, [options.sheet])[0]
        if not wanted:
            raise InputError(f"there is no sheet {options.sheet or ''!r}; the sheets are {listed(names, 20)}")
        tables = {}
        for name in wanted:
            found = book.get_sheet_by_name(name, load_merged_cells=False)
            check_size(found.height - MARGIN, found.width)
            cells = ([as_cell(value) for value in row] for row in found.to_python(skip_empty_area=False))
            tables[name] = [Line(k, row) for k, row in enumerate(cells, 1) if any(c != "" for c in row)]
            numbers = sum(isinstance(cell, float) for row in tables[name][:MARGIN] for cell in row.cells)
            if numbers >= FEWEST_NUMBERS:
                break
        else:
            name = max(tables, key=lambda name: len(tables[name]))
    except CalamineError as error:
        raise InputError(f"cannot be opened as a workbook: {error}") from error
    others = [other for other in names if other != name]
    rest = f" Not read: {listed(others)}{options.advice(('sheet', 'NAME', 'for another'))}." if others else ""
    return (tables[name], "", f"Read sheet {name!r}.{rest}")


def as_cell(value: object) -> Cell:
    """A workbook's or a frame's value as a number, or as text that reads the same."""
    if isinstance(value, Real | decimal.Decimal) and not isinstance(value, bool):
        return float(value)
    if isinstance(value, date):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(abs(value).total_seconds(), 60)
        sign = "-" if value.total_seconds() < 0 else ""
        return f"{sign}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}".removesuffix(".000000")
    return str(value).strip()
