"""Long tables, subjects, times along the top and sample sheets, read as the command reads them."""

import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import typer
from numpy.testing import assert_allclose, assert_array_equal

from nnlv_ref.cli.options import TableOptions, reads_table
from nnlv_ref.support.messages import InputError
from nnlv_ref.tables import read_cells, read_table, spell_key

CASES = Path(__file__).parent / "cases"
OTUS = (
    "#OTU ID\tS1\tS2\tS3\tS4\tS5\tS6\tblank\ttaxonomy\n"
    "b1\t1\t2\t3\t4\t5\t6\t0\tk__a\nb2\t9\t7\t4\t8\t5\t1\t0\tk__b\n"
)
SHEET = (
    "#SampleID,mouse,day,drug,pH\n#q2:types,,,,\nS6,B,3,no,7\nS5,B,1.5,yes,6\n"
    "S4,B,0,no,7\nS1,A,0,no,5\nS2,A,1.5,no,6\nS3,A,3,no,8\n"
)


def case(number, **options):
    return TableOptions(next(CASES.glob(f"{number}_*")), **options).read()


def lines(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)])


@pytest.mark.parametrize(
    ("number", "options", "names", "rows", "last", "words"),
    [
        ("01", {}, "Alphatel Borea Cirrus", 10, [40000, 35333, 25666], "'Operator' names the series"),
        ("01b", {}, "zig zag", 10, [400, 350], "is long"),
        ("02", {"keep": ["entity=borvia"]}, "Peat Tide Steam", 10, [25, 40, 35], "10 of 20 rows"),
        ("02", {"values": "Peat"}, "Arland Borvia", 10, [40, 25], "'Tide' (not asked for)"),
        ("03", {"every": "month"}, "Red Blue Green", 10, [40.5, 34.5, 25], "are averaged"),
        ("03", {"subject": "none"}, "Red Blue Green", 10, [40.5, 34.5, 25], "are averaged"),
        ("05b", {"top": 1}, "Vibrio_z", 8, [827], "times run along row 1"),
        ("06", {"shares": True, "exclude": "Data use (TB)"}, "Alphatel Borea Cirrus", 10,
         [0.426, 0.335, 0.239], "'Borea' 31.8%"),
        ("07", {"columns": "prey,pred"}, "prey pred", 12, [14.6, 4.1], "abundances"),
        ("07b", {}, "prey pred", 12, [14.6, 4.1], "too few values: 'window'"),
        ("08", {}, "Arland Borvia Corsia", 10, [40, 35, 25], "column 13 ('2011-21')"),
        ("09", {"columns": "A,NR,AA"}, "A,NR,AA", 10, [80], "abundances"),
        ("10", {"columns": "Arland"}, "Arland", 10, [80], "abundances"),
        ("10", {}, "Arland Borvia Corsia", 10, [80, 105, np.nan], "'Corsia' ends at 2019"),
        ("11", {}, "prey_pop pred_pop", 24, [np.nan, 19.3], "'pred_pop' at 'pred_time'"),
        ("16", {}, "Rotifer_x Alga_y", 9, [5.41, 7.18], "averaged: 1995-03-15"),
        ("18", {}, "Elm Oak", 16, [62.5, 37.5], "1970 to 1985"),
    ],
)  # fmt: skip
def test_one_series(number, options, names, rows, last, words):
    table = case(number, **options)
    assert (table.names, len(table.t), table.subjects) == (tuple(names.split()), rows, ())
    assert_allclose(table.u[-1], last, atol=5e-4)
    assert words in " ".join(table.notes)


@pytest.mark.parametrize(
    ("number", "options", "subjects", "times", "start"),
    [
        ("02", {"subject": "Entity"}, ("Arland", "Borvia"), range(2012, 2022), [10, 60, 30]),
        ("04", {}, ("mouseA", "mouseB"), range(1, 20, 2), [142.2, 45.2]),
        ("05", {}, ("1", "2"), [0, 1, 2, 4, 7, 10, 14, 21], [239, 739, 37]),
    ],
)
def test_subjects(number, options, subjects, times, start):
    table = case(number, **options)
    second = table.experiments[1]
    assert (table.subjects, second.name) == (subjects, subjects[1])
    assert_array_equal(second.t, times)
    assert_array_equal(second.u[0], start)


@pytest.mark.parametrize(
    ("number", "options", "cause"),
    [
        ("02", {}, "'Entity' divides.*--keep Entity=Arland.*--subject Entity"),
        ("02", {"every": "year"}, "'Entity' divides"),
        ("02", {"keep": ["Entity=Mu"]}, "never holds 'Mu'; it holds 'Arland', 'Borvia'"),
        ("02", {"keep": ["Entity"]}, "COLUMN=VALUE"),
        ("02", {"names": "Entity"}, "--values Peat"),
        ("03", {}, "--subject none to average"),
        ("04", {"inputs": "drug"}, "no column 'drug'"),
        ("12", {}, 'column 7: "Dic\'25" is not a time'),
    ],
)
def test_cases_that_read_two_ways_or_none(number, options, cause):
    with pytest.raises(InputError, match=cause):
        case(number, **options)


def test_a_total_is_shown_by_name_and_size():
    notes = " ".join(case("06", shares=True, columns="Alphatel,Borea,Cirrus").notes)
    assert "'Data use (TB)' 33.1%" in notes
    assert "--exclude" in notes


def test_each_series_keeps_its_own_times():
    table = case("11")
    seen = ~np.isnan(table.u)
    assert_allclose([table.t[seen[:, 0]], table.t[seen[:, 1]]], np.arange(12) + np.array([[0.1], [0.4]]))


TWO_COVES = [(cove, day, 10 * cove + day, 50 - day * cove) for cove in (1, 5) for day in range(6)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (lines("cove,day,a,b", TWO_COVES), "'cove' divides"),
        (lines("day,a,b", [row[1:] for row in TWO_COVES]), "row 8: the times start again"),
        (lines("day,a,b", sorted(row[1:] for row in TWO_COVES)), "unlike values"),
        (lines("lake,day,a", [("XY"[day % 2], day, 100 ** (day % 2) + day) for day in range(12)]),
         "'lake' divides"),
        (lines("Treatment,day,n", [(f"x{row[0]}", *row[1:3]) for row in TWO_COVES]), "--keep Treatment=x1"),
        (lines("day,a,drug", [(day, 5 + day, day % 2) for day in range(6)]), "--inputs drug"),
        ("#OTU ID,1,2,3,4\nb1,5,3,4,8\nb2,1,9,2,2\n", "--metadata"),
        ("taxon,S1,S2,S3\nb1,5,3,4\nb2,1,9,2\n", "YYYY-MM-DD; give .* --metadata"),
        ("prey,1,2,4,7\npredator,5,3,2,1\n", "--times across"),
        ("2001,2002,2003,2004,name\n5,3,4,8,a\n1,9,2,2,b\n", "names in the first column"),
        ("name,2001,2002,2003,2003\na,5,3,4,0.8\nb,1,9,1,0.2\n", "heads an earlier column"),
        ("t,a\n22:00,1\n23:00,2\n0:00,4\n1:00,3\n", "'0:00' may be on the next day"),
    ],
)  # fmt: skip
def test_tables_that_could_be_misread_are_refused(chosen, text, cause):
    with pytest.raises(InputError, match=cause):
        chosen(text)


@pytest.mark.parametrize(
    "text",
    [
        lines("day,Weekday,mouse,owl", [(k, "MTWHFSU"[k % 7], 3 + 40 * (k % 7 > 4), k) for k in range(28)]),
        lines("day,warden,mouse,owl", [(k, "XY"[k > 9], 3 + k % 3, k * k) for k in range(28)]),
        lines("day,elapsed_time,mouse,owl", [(k, k / 7, 3 + k % 3, k * k) for k in range(28)]),
        lines("day,mouse,owl,,,", [(k, 3 + k % 3, k, "", *(["K", 50] if k < 2 else "")) for k in range(28)]),
    ],
)
def test_side_columns_are_neither_groups_nor_series(chosen, text):
    table = chosen(text)
    assert (table.names, table.subjects, len(table.t)) == (("mouse", "owl"), (), 28)


def test_a_long_table_with_subjects_an_input_and_a_slip_of_case(chosen):
    rows = [
        (mouse if (day, name) == (0, "Ba") else "", day, name, value)
        for mouse, size in (("M1", 1), ("M2", 3))
        for day in range(4)
        for name, value in (
            ("Ba", size + day),
            ("CO" if day == size == 3 else "Co", 9 - day),
            ("dose", day % 2),
        )
    ]
    table = chosen(lines("mouse,day,taxon,count", rows), inputs="dose")
    assert (table.names, table.inputs, table.subjects) == (("Ba", "Co"), ("dose",), ("M1", "M2"))
    assert_array_equal(np.hstack([table.u, table.v])[4:], [[3, 9, 0], [4, 8, 1], [5, 7, 0], [6, 6, 1]])


def test_a_long_table_whose_species_have_times_of_their_own(chosen):
    text = lines("species,day,n", [("XY"[day % 2], day, 10 + day) for day in range(8)])
    with pytest.raises(InputError, match="--names species"):
        chosen(text)
    table = chosen(text, names="species", absent="missing")
    assert_array_equal(table.u[:2], [[10, np.nan], [np.nan, 11]])


def test_two_columns_may_name_a_subject(chosen):
    rows = [
        (heat, rep, day, day + rep + len(heat))
        for heat in ("hot", "cold")
        for rep in (1, 2)
        for day in range(4)
    ]
    assert chosen(lines("Treatment,Rep,Day,N", rows), subject="Treatment,Rep").subjects[2] == "cold 1"


def test_a_column_of_codes_that_filters_rows_is_no_series(chosen):
    text = lines(
        "cove,day,a,b", [(cove, day, 10 * cove + day, 100 - 10 * cove - day) for cove, day, *_ in TWO_COVES]
    )
    table = chosen(text, keep=["cove=5.0"])
    assert (table.names, table.u[0].tolist()) == (("a", "b"), [50, 50])


def test_years_along_the_top_are_filtered_or_stacked_by_a_column(chosen):
    text = (
        "Firm,Market,X2001,X2002,X2003,X2004\nP,east,1,2,3,4\n"
        "Q,east,9,7,6,2\nP,west,5,6,8,9\nQ,west,3,3,2,1\n"
    )
    with pytest.raises(InputError, match="no one column names the rows"):
        chosen(text)
    assert_array_equal(chosen(text, keep=["Market=west"]).u[0], [5, 3])
    assert_array_equal(chosen(text, subject="Market").experiments[1].u[0], [5, 3])


@pytest.mark.parametrize(
    "counts", [OTUS, "sample,b1,b2\nS1,1,9\nS2,2,7\nS3,3,4\nS4,4,8\nS5,5,5\ns6,6,1\nblank,0,0\n"]
)
def test_a_sample_sheet_gives_times_subjects_and_inputs(chosen, tmp_path, counts):
    (tmp_path / "sheet.csv").write_text(SHEET)
    table = chosen(counts, metadata=tmp_path / "sheet.csv", inputs="drug")
    assert (table.names, table.subjects, table.unit) == (("b1", "b2"), ("A", "B"), "day")
    assert_array_equal(
        np.column_stack([table.t, table.u, table.v])[3:], [[0, 4, 8, 0], [1.5, 5, 5, 1], [3, 6, 1, 0]]
    )
    assert "does not list them: 'blank'" in " ".join(table.notes)


def test_a_column_that_is_not_asked_for_may_hold_anything(chosen):
    text = "day,a,b,c\n1,1,5,-3\n2,2,4,soon\n3,4,4,2\n"
    assert chosen(text, columns="a,b").names == ("a", "b")
    with pytest.raises(InputError, match="'soon' is not a number"):
        chosen(text)


def test_means_and_gaps_stay_within_a_subject(chosen):
    text = (
        "subject,date,a\nA,2020-01-01,1\nA,2020-01-20,3\n"
        "A,2020-02-01,4\nB,2020-01-01,\nB,2020-02-01,50\nB,2020-03-01,60\n"
    )
    assert_array_equal(chosen(text, every="month").u[:, 0], [2, 4, 50, 60])


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [
        ["Cage", 1, 1, 1, 2, 2, 2],
        ["ID", 7, 7, 7, 8, 8, 8],
        ["time (in d)", 0, 2, 3, 0, 2, 6],
        ["Densities:"],
        ["Ba", 0.25, 0, 3, 4, 5, 6],
        ["Other", 9, 7, 4, 8, 5, 1],
        ["Ones", 1, 1, 1, 1, 1, 1],
        ["Drug signal", 1, 0, 0, 0, 0, 0],
    ]:
        book.active.append(row)
    clock = book.create_sheet("Clock")
    clock.append(["Elapsed", "a"])
    for k in range(4):
        clock.append([datetime.timedelta(hours=10 * k, minutes=30), k * k])
    book.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


def test_wanted_columns_are_read_as_they_stand(workbook):
    table = read_table(workbook, subject="ID", inputs=["Drug signal"], columns=["other", "Ba"])
    assert (table.names, table.subjects, table.unit) == (("Other", "Ba"), ("7", "8"), "day")
    assert_array_equal(np.hstack([table.u, table.v])[:2], [[9, 0.25, 1], [7, 0, 0]])


def test_a_workbooks_durations(workbook):
    table = read_table(workbook, sheet="Clock")
    assert (table.unit, table.t.tolist()) == ("hour", [0.5, 10.5, 20.5, 30.5])


def test_a_range_of_cells(workbook):
    assert read_cells(workbook, "a4:B5") == [["Densities:", ""], ["Ba", 0.25]]
    assert read_cells(CASES / "02_entities.csv", "D2") == [["60.0"]]
    for cells, cause in [("B2-C3", "not a range"), ("A1:Z2", "beyond"), ("A1:A9999999", "limit")]:
        with pytest.raises(InputError, match=cause):
            read_cells(workbook, cells)


def test_advice_is_spelt_as_the_caller_wishes():
    with pytest.raises(InputError) as refusal:
        read_table(CASES / "02_entities.csv", spell=spell_key)
    assert 'give keep = { "Entity" = "Arland" } for one of them, or subject = "Entity"' in str(refusal.value)


def test_preview_shows_the_reading_in_place_of_the_command(capsys):
    app = typer.Typer()

    @app.command()
    @reads_table
    def count(source: TableOptions, factor: int = 1):
        print(factor * len(source.read().t))

    file = str(CASES / "04_subjects_interleaved.csv")
    app([file, "--factor", "2", "--keep", "subject=mouseA"], standalone_mode=False)
    assert capsys.readouterr().out == "20\n"
    app([file, "--preview"], standalone_mode=False)
    shown = capsys.readouterr().out
    assert "mouseB: 10 rows, 1 to 19" in shown
    assert "995.5" in shown
