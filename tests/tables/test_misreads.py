"""Tables that would fit without complaint if they were read naively, and give a wrong model."""

import pytest
from numpy.testing import assert_allclose, assert_array_equal

from nnlv_ref.support.messages import InputError

STEPS = range(8)
SALES = [(2010 + k, 90 - 7 * k, 20 + k * k, 5 + 3 * k, 40 - k) for k in STEPS]
SHARES = [(2010 + k, 60 - k, 30 - 2 * k, 10 + 3 * k) for k in STEPS]


@pytest.mark.parametrize(
    ("header", "row", "names"),
    [
        ("year,age,a,b", lambda y, a, b, c, d: (y, y - 2005, a, b), ("a", "b")),
        ("year,a,b,ab,c,d,all", lambda y, a, b, c, d: (y, a, b, a + b, c, d, a + b + c + d), tuple("abcd")),
        ("year,a,b,cd,c,d", lambda y, a, b, c, d: (y, a, b, c + d, c, d), tuple("abcd")),
        ("year,Marten,Mayfly,Octopus,Sepia", lambda *row: row, ("Marten", "Mayfly", "Octopus", "Sepia")),
    ],
)
def test_columns_that_restate_the_series_are_no_series(chosen, header, row, names):
    assert chosen(header, [row(*sales) for sales in SALES]).names == names


def test_a_derived_column_can_still_be_chosen(chosen):
    rows = [(year, 7 * a * year, b * year, a, 100 - a) for year, a, b, _ in SHARES]
    table = chosen("year,a,b,a %,b %", rows, columns="a %,b %")
    assert_array_equal(table.u[0], [60, 40])


def test_a_market_size_beside_shares_must_be_settled(chosen):
    rows = [(*row, 500 + 30 * k) for k, row in enumerate(SHARES)]
    with pytest.raises(InputError, match="--exclude Market"):
        chosen("year,a,b,c,Market", rows)
    assert chosen("year,a,b,c,Market", rows, columns="a,b,c,Market").u.shape == (8, 4)


@pytest.mark.parametrize(
    ("header", "when", "labels"),
    [
        ("year,week", lambda k: (2021 + k // 3, (49 + k) % 52 + 1), ("2021-12-13", "2021-12-20")),
        ("year,doy", lambda k: (2020 + k // 4, 60 + 9 * (k % 4)), ("2020-02-29", "2020-03-09")),
        ("year,half", lambda k: (2020 + k // 2, k % 2 + 1), ("2020-H1", "2020-H2")),
        ("date,year,month", lambda k: (f"2020-01-1{k}", 2020, 1), ("2020-01-10", "2020-01-11")),
        ("saved,period", lambda k: ("12/03/24 23:00", 2001 + k), ("2001", "2002")),
        ("timestamp", lambda k: [1000 * (1_577_836_800 + 86_400 * k)], ("2020-01-01", "2020-01-02")),
        ("time", lambda k: [f"{1.5 * k:g} h"], ("0 h", "1.5 h")),
    ],
)
def test_every_row_keeps_its_own_time(chosen, header, when, labels):
    table = chosen(f"{header},a,b", [(*when(k), *SALES[k][1:3]) for k in STEPS])
    assert table.labels[:2] == labels
    assert_array_equal(table.u, [row[1:3] for row in SALES])


@pytest.mark.parametrize(
    "text",
    [
        "Brand,Year,Q1,Q2,Q3,Q4,Total\na,2020,1,2,3,4,10\nb,2020,9,8,9,8,34\na,2021,5,6,7,8,26\nb,2021,7,6,7,6,26",
        ",2020,,,,2021,,,\nBrand,Q1,Q2,Q3,Q4,Q1,Q2,Q3,Q4\na,1,2,3,4,5,6,7,8\nb,9,8,9,8,7,6,7,6",
    ],
)
def test_quarters_along_the_top_are_times(chosen, text):
    table = chosen(text)
    assert (table.names, table.labels[0], table.labels[-1]) == (("a", "b"), "2020-Q1", "2021-Q4")
    assert_array_equal(table.u.T, [[1, 2, 3, 4, 5, 6, 7, 8], [9, 8, 9, 8, 7, 6, 7, 6]])


def test_numbered_subjects_at_times_of_their_own(chosen):
    rows = [(k % 2 + 1, k, 10 + k + 200 * (k % 2), 50 - k) for k in range(12)]
    assert chosen("mouse,day,a,b", rows).subjects == ("1", "2")
    assert chosen("crate,day,a,b", rows).subjects == ("1", "2")


def test_a_rare_species_is_no_code(chosen):
    rows = [(1 + k // 2 % 3, k, 10 + k) for k in range(18)]
    assert chosen("mouse,day,owl", rows).names == ("mouse", "owl")


MARKETS = [
    (year, region, brand, size * units)
    for year, *sales in SALES
    for region, size in (("North", 1), ("South", 3))
    for brand, units in zip("ab", sales)
]
NORTH = [(year, brand, units) for year, region, brand, units in MARKETS if region == "North"]


@pytest.mark.parametrize(
    ("header", "rows", "cause"),
    [
        ("year,Region,Brand,units", MARKETS, "--names Region, or --names Brand"),
        ("year,Brand,units", [(y, b, n) for y, _, b, n in MARKETS], "unlike values"),
        ("year,Brand,rank,units", [(y, b, n % 3, n) for y, b, n in NORTH], "--values units if"),
        ("year,day,a", [(2020 + k // 4, 100 + 9 * k, 50 + k) for k in range(12)], "--time day"),
        ("year,a,b,c,d", [*SALES[:4], ("year", *"pqrs"), *SALES[4:]], "row 6 heads another table"),
        ("year,a,b,c,d", [*SALES, (2018, -999, 1, 2, 3)], "leave a missing value's cell empty"),
    ],
)  # fmt: skip
def test_advice_suits_the_table(chosen, header, rows, cause):
    with pytest.raises(InputError, match=cause):
        chosen(header, rows)


def test_a_repeated_header_is_passed_over(chosen):
    assert len(chosen("year,a,b,c,d", [*SALES[:4], ("year", *"abcd"), *SALES[4:]]).t) == 8


@pytest.mark.parametrize(
    ("first", "second", "levels"),
    [("chow", "Lard", [0, 1]), ("drug", "none", [1, 0]), ("yes", "No", [1, 0]), ("0.5", "2", [0.5, 2])],
)
def test_an_input_may_be_two_words(chosen, first, second, levels):
    rows = [(*row[:3], first if k < 4 else second) for k, row in enumerate(SALES)]
    assert_allclose(chosen("year,a,b,diet", rows, inputs="diet").v[[0, -1], 0], levels)


@pytest.mark.parametrize("heading", ["", "#REF!", "ca. 2019"])
def test_values_under_no_time_are_not_dropped(chosen, heading):
    rows = [("a", 5, 6, 7, 8, 9), ("b", 9, 7, 5, 3, 2)]
    with pytest.raises(InputError, match="row 1, column 2"):
        chosen(f"name,{heading},2020,2021,2022,2023", rows)
    assert chosen("name,Code (M49),2020,2021,2022,2023", rows).u.shape == (4, 2)


def test_an_empty_first_column_changes_nothing(chosen):
    table = chosen(",Year,Q1,Q2,Q3,Q4", [("", *row) for row in SALES])
    assert_array_equal(table.u[:, 0], [value for row in SALES for value in row[1:]])


def test_months_down_and_years_across_are_one_series(chosen):
    table = chosen("Month,2018,2019,2020,2021", [(f"Q{q}", q, 4 + q, 8 + q, 12 + q) for q in range(1, 5)])
    assert_array_equal(table.u[:, 0], range(1, 17))
    assert table.labels[4] == "2019-Q1"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Year,Nov,Dec,Jan,Feb\n2020,1,2,3,4\n2021,5,6,7,8", "no calendar year"),
        (",2020,,,\nBrand,Nov,Dec,Jan,Feb\na,1,2,3,4\nb,5,6,7,9", "no calendar year"),
        ("Outlet,sales_2019,sales_2020,sales_2021\na,1,2,3\nb,5,6,8", "along the top.* YYYY-MM$"),
        ("date,a,b\n10-Jan,1,2\n11-Jan,2,4\n12-Jan,4,3", "a day without its year"),
    ],
)
def test_times_that_lack_their_year_are_refused(chosen, text, cause):
    with pytest.raises(InputError, match=cause):
        chosen(text)


def test_a_long_table_saved_with_its_index(chosen):
    table = chosen('"",Year,Kind,N', [(k + 1, *row) for k, row in enumerate(NORTH)])
    assert_array_equal(table.u, [row[1:3] for row in SALES])


@pytest.mark.parametrize(
    "counts",
    [
        "S1\tS2\tS3\nb1\t1\t2\t3\nb2\t9\t7\t4",  # as R's write.table saves it
        "b1\tb2\nS1\t1\t9\nS2\t2\t7\nS3\t3\t4",
        "label,Group,b1,b2\n0.03,S1,1,9\n0.03,S2,2,7\n0.03,S3,3,4",
        "taxon,sample,count\nb1,S1,1\nb1,S2,2\nb1,S3,3\nb2,S1,9\nb2,S2,7\nb2,S3,4",
        "clade,S1,S2,S3\nk,20,30,40\nk|b1,1,2,3\nk|b2,9,7,4",
    ],
)
def test_each_sample_keeps_its_own_counts(chosen, tmp_path, counts):
    (tmp_path / "sheet.csv").write_text("SampleID,day\nS1,0\nS2,2\nS3,5\n")
    table = chosen(counts, metadata=tmp_path / "sheet.csv")
    assert_array_equal(table.t, [0, 2, 5])
    assert_array_equal(table.u.T, [[1, 2, 3], [9, 7, 4]])


def test_times_along_the_top_without_a_corner(chosen):
    table = chosen("0\t2\t4\t6\t8\na\t1\t2\t3\t4\t6\nb\t9\t7\t4\t3\t1")
    assert_array_equal(table.t, [0, 2, 4, 6, 8])
    assert_array_equal(table.u[0], [1, 9])


def test_a_samples_counts_are_not_taken_for_names(chosen, tmp_path):
    (tmp_path / "sheet.csv").write_text("SampleID,day\nS1,0\nS2,2\nS3,5\n")
    with pytest.raises(InputError, match="first column is sample 'S1'"):
        chosen("S1,S2,S3,taxon\n1,2,3,b1\n9,7,4,b2", metadata=tmp_path / "sheet.csv")


def test_a_foreign_month_is_not_dropped(chosen):
    with pytest.raises(InputError, match="'Mrz' stands among months"):
        chosen("Jahr,Jan,Feb,Mrz,Apr,Jun", [(*row, 7) for row in SALES])
