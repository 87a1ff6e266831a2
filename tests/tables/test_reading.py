"""A file as people save it reads as the clean one does, or is refused with its cause."""

import datetime
from contextlib import suppress
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from nnlv_ref.support.messages import InputError
from nnlv_ref.tables import Choice, files, read_table, select

CLEAN = "Year,Köln,Data\n2001,1200.5,3\n2002,1100.25,4\n2003,900,6\n2004,950,5\n"
VALUES = [[1200.5, 3], [1100.25, 4], [900, 6], [950, 5]]
HEADER, *BODY = CLEAN.splitlines(keepends=True)
SAVED = {
    "clean": CLEAN,
    "bare CR": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows code page": CLEAN.encode("cp1252"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"'),
    "thousands spaces": CLEAN.replace("1200.5", "1\u00a0200.5"),
    "ornaments": CLEAN.replace("900", "$900").replace(",4", ",4 %"),
    "spaces": CLEAN.replace(",", "   "),
    "title": "Sales, by city\n\n" + CLEAN,
    "export details": "Rows,4\nSaved,2024-01-05\n" + CLEAN,
    "comments": "# from the archive, 2017\n" + HEADER + BODY[0] + "# 2002,1,1\n" + "".join(BODY[1:]),
    "units": HEADER + ",(t),(t)\n" + "".join(BODY),
    "groups": ",West,East\n" + CLEAN,
    "total and footnote": CLEAN + "Total,4150.75,18\nSource: us\n",
    "newest first": HEADER + "".join(BODY[::-1]),
    "unsorted": HEADER + "".join(BODY[k] for k in (2, 0, 3, 1)),
    "row numbers": "," + HEADER + "".join(f"{k},{line}" for k, line in enumerate(BODY)),
    "text column": "Place," + HEADER + "".join(f"Rhine,{line}" for line in BODY),
    "time last": "Köln,Data,Year\n1200.5,3,2001\n1100.25,4,2002\n900,6,2003\n950,5,2004\n",
    "time across": "City,2001,2002,2003,2004\nKöln,1200.5,1100.25,900,950\nData,3,4,6,5\n",
}


@pytest.mark.parametrize("form", SAVED)
def test_saved_forms_read_alike(read, form):
    table = read(SAVED[form])
    assert (table.names, table.unit) == (("Köln", "Data"), "year")
    assert_array_equal(table.t, [2001, 2002, 2003, 2004])
    assert_array_equal(table.u, VALUES)


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ("title", "row 1 ('Sales')"),
        ("total and footnote", "row 6 ('Total'), row 7 ('Source: us')"),
        ("text column", "'Place' (text)"),
        ("newest first", "order of time"),
        ("decimal commas", "decimal comma"),
    ],
)
def test_nothing_is_dropped_or_changed_silently(read, form, words):
    assert words in " ".join(read(SAVED[form]).notes)


@pytest.mark.parametrize("name", ["CO₂", "µ", "Ω²", "Köln"])
def test_short_utf8_is_not_taken_for_a_code_page(read, name):
    assert read(f"t,{name}\n1,2\n2,5\n").names == (name,)


def test_missing_cells_are_nan_and_bounds_are_halved(read):
    table = read("t,a,b\n1,,<1\n2,n/a,2\n3,#DIV/0!,3\n4,-,4\n5,7\n")
    assert_array_equal(table.u.T, [[np.nan] * 4 + [7], [0.5, 2, 3, 4, np.nan]])


def test_a_file_without_header_or_times_says_so(read):
    table = read("5,1\n3,2\n4,4\n9,3\n")
    assert (table.names, table.unit, table.u.shape) == (("column 1", "column 2"), "row", (4, 2))
    assert "no column of times" in " ".join(table.notes)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (HEADER, "no rows of numbers"),
        (b"PK\x03\x04\0\0\0\xff\x81", "not text"),
        (CLEAN.replace("900", "about 900"), "row 4, column 'Köln': 'about 900' is not a number"),
        (CLEAN.replace("900", "1e999"), "row 4, column 'Köln'"),
        (CLEAN.replace("1200.5", "1,200.5"), "row 2 has 4 cells"),
        (CLEAN.replace("2003", "2002"), "rows 3 and 4: the time 2002 is repeated"),
        (CLEAN.replace("2003", ""), "row 4: the time is missing"),
        (CLEAN.replace("2004", "2004e"), "row 5, column 'Year': '2004e'"),
        (CLEAN.replace("Data", "Köln"), "duplicate column name 'Köln'"),
        (CLEAN.replace(",3\n", ',3,"note\n') + BODY[0], "quotation mark"),
        ("t;a\n1;1.234\n2;987\n", "--decimal"),
        ("a,b\n1,5\n2.5,3\n7,4\n20,1\n", "may be time or a series"),
        ("when,a,b\nspring,1,2\nsummer,2,1\n", "'spring' is not a time"),
    ],
)
def test_bad_files_are_refused_with_the_cause(read, content, cause):
    with pytest.raises(InputError, match=r"table\.csv: ") as refusal:
        read(content)
    assert cause in str(refusal.value)


def test_options_settle_what_the_file_does_not(read):
    assert read("t;a\n1;1.234\n2;987\n", decimal="comma").u[0, 0] == 1234
    assert read("t;a\n1;1.234\n2;987\n", decimal="point").u[0, 0] == 1.234
    assert read("a,b\n1,5\n2.5,3\n7,4\n20,1\n", time="A").names == ("b",)
    assert read("a,b\n1,5\n2.5,3\n7,4\n20,1\n", time="none").names == ("a", "b")


@pytest.mark.parametrize(("limit", "value"), [("MAX_ROWS", 3), ("MAX_COLUMNS", 2), ("MAX_BYTES", 20)])
def test_limits(read, monkeypatch, limit, value):
    monkeypatch.setattr(files, limit, value)
    with pytest.raises(InputError, match="limit"):
        read(CLEAN)


def test_a_workbook_is_read_from_the_sheet_that_holds_a_table(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    book.active.append(["About this file", 2024])
    for name, factor in (("Sales", 1), ("Doubled", 2)):
        sheet = book.create_sheet(name)
        sheet.append(["Date", "a", "b"])
        for month, (a, b) in enumerate(VALUES, 1):
            sheet.append([datetime.date(2020, month, 1), a * factor, str(b)])
    book.save(path)
    table = read_table(path)
    assert_array_equal(table.u, VALUES)
    assert (table.unit, table.labels[0]) == ("month", "2020-01-01")
    assert "Doubled" in table.notes[0]
    assert read_table(path, sheet="doubled").u[2, 0] == 1800
    with pytest.raises(InputError, match="the sheets are Sheet, Sales, Doubled"):
        read_table(path, sheet="Costs")


PIECES = [*',,;\t\n\n\n"#.-<%0 ', "2002", "2020-02-30", "1998a", "Q1 20", "Jan", "Month", "Total", "1e400"]


TEXTS = [text for text in SAVED.values() if isinstance(text, str)]
TEXTS += [path.read_text("latin-1") for path in sorted(Path(__file__).with_name("cases").iterdir())]


@settings(max_examples=150)
@given(st.sampled_from(TEXTS), st.data())
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, text, data):
    for _ in range(3):
        at = data.draw(st.integers(0, len(text)))
        text = text[:at] + data.draw(st.sampled_from(PIECES)) + text[at + data.draw(st.integers(0, 9)) :]
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_bytes(text.encode())
    with suppress(InputError):
        table = select(read_table(path, average=True), Choice())
        assert table.u.shape == (len(table.labels), len(table.names))
        assert all((np.diff(one.t) > 0).all() for one in table.experiments)
