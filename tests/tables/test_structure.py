"""Arithmetic and layout say what a column is. A heading does not, and the advice of a refusal works."""

import re
import shlex
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from nnlv_ref.cli.options import TableOptions
from nnlv_ref.support.messages import InputError

CASES = Path(__file__).parent / "cases"
YEARS = np.arange(2000, 2016)


def case(name, **options):
    return TableOptions(CASES / name, **options).read()


def walks(seed, count):
    """Series (count, 16) of unlike sizes that wander by a few percent a year."""
    rng = np.random.default_rng(seed)
    return rng.uniform(50, 900, (count, 1)) * np.exp(rng.normal(0.02, 0.06, (count, 16)).cumsum(axis=1))


def by_year(chosen, columns, /, **options):
    return chosen(",".join(["Jahr", *columns]), zip(YEARS, *columns.values()), **options)


def advice(chosen, *table, **options):
    """The options that a refusal names, each as keywords."""
    with pytest.raises(InputError) as refusal:
        chosen(*table, **options)
    ways = re.findall(r'--(\w+) ("[^"]+"|\S+[^\s,]|\w)', str(refusal.value))
    return [{key: shlex.split(value) if key == "keep" else value.strip('"')} for key, value in ways]


def test_a_firm_may_be_called_total(chosen):
    assert case("firm_named_total.csv").names == ("Total", "Borea", "Cirrus", "Delta")
    text = "Firm,Year,Q1,Q2,Q3,Q4\nTotal,2020,1,2,3,4\nBorea,2020,9,8,9,7\nSum,,10,10,12,11"
    assert_array_equal(chosen(text).u.T, [[1, 2, 3, 4], [9, 8, 9, 7]])


def test_nested_totals_are_left_out():
    assert case("nested_totals.csv").names == ("mining", "factories", "shops", "state")


@pytest.mark.parametrize("decimals", [-1, 0, 2])
@pytest.mark.parametrize("seed", range(4))
def test_rounded_totals_are_found_in_any_order(chosen, seed, decimals):
    a, b, c, d, e = 10 * walks(seed, 5)
    columns = {"a": a, "b": b, "c": c, "d": d, "e": e, "Σ": a + b + c + d + e, "合計": a + c, "x": a + c + e}
    order = np.random.default_rng(seed).permutation(list(columns))
    table = by_year(chosen, {name: columns[name].round(decimals) for name in order})
    assert sorted(table.names) == list("abcde")


@pytest.mark.parametrize("seed", range(10))
def test_no_total_is_found_by_chance(chosen, seed):
    columns = dict(zip("abcdefghijklmn", (walks(seed, 14) / 10).round()))
    assert len(by_year(chosen, columns).names) == 14


def test_percentages_beside_their_amounts_are_left_out(chosen):
    u = walks(0, 3).round()
    p, q, r = (100 * u / u.sum(axis=0)).round(1)
    assert by_year(chosen, dict(zip("abcpqr", [*u, p, q, r]))).names == tuple("abc")
    assert by_year(chosen, dict(zip("apbqcr", [u[0], p, u[1], q, u[2], r]))).names == tuple("abc")


@pytest.mark.parametrize("heading", ["a_sd", "a (%)", "Rank", "Sample size", "Total market", "Dia", "dose"])
def test_a_heading_alone_drops_nothing(chosen, heading):
    a, b, c = walks(1, 3).round(1)
    columns = {"a": a, "b": b, heading: a + b + np.random.default_rng(0).permutation(c)}
    with pytest.raises(InputError, match=f'--exclude "?{re.escape(heading)}'):
        by_year(chosen, columns)
    assert by_year(chosen, columns, exclude=heading).names == ("a", "b")
    assert by_year(chosen, columns, columns=",".join(columns)).names == tuple(columns)


@pytest.mark.parametrize("word", ["Total 2001", "Yhteensä", ""])
def test_a_row_of_sums_is_known_by_its_numbers(chosen, word):
    rows = [("2001-11", 1, 9), ("2001-12", 3, 8), (word, 4, 17), ("2002-01", 4, 6), ("2002-02", 6, 5)]
    assert_array_equal(chosen("month,a,b", rows).u[:, 0], [1, 3, 4, 6])
    rows[2] = (word, 5, 7)
    with pytest.raises(InputError, match="row 4"):
        chosen("month,a,b", rows)


def test_a_small_count_with_no_row_is_zero():
    assert_array_equal(case("sparse_counts.csv", shares=True).u[-3:], [[0, 1, 0]] * 3)
    assert np.isnan(case("sparse_counts.csv", absent="missing").u[-1, 0])


@pytest.mark.parametrize("ulmus", [[900, 800, 700], [9.5, 4.1, 0.3]])
def test_a_series_that_ends_may_be_zero_or_missing(chosen, ulmus):
    rows = [(2000 + k, "Ulmus", n) for k, n in enumerate(ulmus)]
    rows += [(2000 + k, "Acer", 50 + k * k) for k in range(5)]
    zero, missing = advice(chosen, "an,essence,n", rows)
    assert_array_equal(chosen("an,essence,n", rows, **zero).u[3:, 0], [0, 0])
    assert_array_equal(chosen("an,essence,n", rows, **missing).u[3:, 0], [np.nan, np.nan])


@pytest.mark.parametrize("ulmus", [{0: 900, 1: 800, 3: 700, 4: 650}, {0: 5, 1: 2, 3: 0, 4: 1}])
def test_a_gap_among_large_values_or_written_zeros_is_missing(chosen, ulmus):
    rows = [(2000 + k, "Ulmus", n) for k, n in ulmus.items()] + [(2000 + k, "Acer", 50 + k) for k in range(5)]
    assert np.isnan(chosen("an,essence,n", rows).u[2, 0])


def test_a_side_column_makes_no_groups(chosen):
    assert case("side_column.csv", columns="foxes,hares").u.shape == (40, 2)
    wet = np.random.default_rng(0).random(16) < 0.5
    columns = {"Wetter": np.where(wet, "nass", "trocken"), "a": walks(0, 1)[0] * (1 + wet)}
    assert by_year(chosen, columns).u.shape == (16, 1)


def test_numbers_as_names_raise_a_question():
    with pytest.raises(InputError, match="--times across"):
        case("numeric_otu_ids.tsv")
    table = case("numeric_otu_ids.tsv", times="across")
    assert (table.u.shape, table.names[0], table.u[2, 0]) == ((20, 8), "2878500", 10)


def test_numbers_as_names_under_years_or_beside_times(chosen):
    table = chosen("NUTS,2001,2002,2003,2004", [(276, 5, 6, 8, 7), (40, 9, 7, 4, 2), (56, 1, 1, 2, 3)])
    assert (table.names, table.labels[0]) == (("276", "40", "56"), "2001")
    assert chosen("day,1,2,3,4", zip(range(16), *walks(0, 4))).names == tuple("1234")


@pytest.mark.parametrize(("name", "first"), [("week53.csv", "2014-11-09"), ("week_gap.csv", "2015-11-15")])
def test_epidemiological_weeks_follow_each_other(name, first):
    table = case(name)
    assert (table.labels[0], np.diff(table.t).tolist()) == (first, [1] * 13)


@pytest.mark.parametrize("form", ["{}-W{:02}", "{}{:02}"])
@pytest.mark.parametrize(("year", "last", "weekday"), [(2015, 53, 0), (2025, 53, 6), (2009, 52, 6)])
def test_the_calendar_of_weeks_is_the_one_without_gaps(chosen, form, year, last, weekday):
    weeks = [(year, last - 1), (year, last), (year + 1, 1), (year + 1, 2)]
    table = chosen("week,a", [(form.format(*week), k * k) for k, week in enumerate(weeks)])
    assert (date.fromisoformat(table.labels[0]).weekday(), np.ptp(table.t)) == (weekday, 3)


def test_every_week_averages_from_monday_to_sunday(chosen):
    table = chosen("date,a", [(date(2024, 1, 6) + timedelta(k), k) for k in range(16)], every="week")
    assert (table.labels, table.unit) == (("2024-01-01", "2024-01-08", "2024-01-15"), "week")
    assert_allclose(table.u[:, 0], [0.5, 5, 12])
    with pytest.raises(InputError, match="needs days or weeks"):
        case("nested_totals.csv", every="week")


def test_counts_of_a_fixed_depth_become_shares_of_one():
    assert_allclose(case("fixed_depth.csv", shares=True).u[0], [13 / 15, 2 / 15])


@pytest.mark.parametrize(
    ("name", "encoding"), [("Κοσμοτέ", "cp1253"), ("Мегафон", "cp1251"), ("日本電信", "shift_jis")]
)
def test_another_script_needs_its_encoding(read, name, encoding):
    content = f"t,{name}\n1,2\n2,5\n".encode(encoding)
    with pytest.raises(InputError, match="--encoding"):
        read(content)
    assert read(content, encoding=encoding).names == (name,)
    for wrong in ("utf-8", "klingon", "hex"):
        with pytest.raises(InputError, match=f"cannot be read as '{wrong}'"):
            read(content, encoding=wrong)


def test_greek_names_and_a_doubtful_accent(read):
    assert case("cp1253.csv", encoding="cp1253").names == ("Κοσμοτέ", "Γουίντ")
    assert "'Plzeò'; give --encoding" in read("t,Plzeň\n1,2\n2,5\n".encode("cp1250")).notes[0]


def two_groups(names, times):
    return [
        (name, time, 10 + k * size, 50 - k * k / size)
        for name, size in zip(names, (1, 5))
        for k, time in enumerate(times)
    ]


@pytest.mark.parametrize("heading", ["tank", "aquarium", "Becken", "水槽"])
def test_the_heading_of_groups_changes_nothing(chosen, heading):
    header = f"{heading},day,a,b"
    for names in ("AB", "12", ("T9", "T10")):
        assert chosen(header, two_groups(names, range(6))).subjects == tuple(names)
        time_first = [(time, name, a, b) for name, time, a, b in two_groups(names, range(6))]
        assert chosen(f"day,{heading},a,b", time_first).subjects == tuple(names)
    for rows in (two_groups(("warm", "cold"), range(6)), two_groups("AB", [f"2020-0{k}" for k in "123456"])):
        assert {"subject": heading} in advice(chosen, header, rows)
    one_series = [row[:3] for row in two_groups("AB", range(6))]
    assert {"subject": heading} in advice(chosen, f"{heading},day,a", one_series)


def test_each_way_out_of_a_question_works(chosen):
    rows = two_groups(("Askit", "New Tally"), [f"2020-0{k}-15" for k in "123456"])
    ways = advice(chosen, "firm,date,Red,Blue", rows, every="month")
    tables = [chosen("firm,date,Red,Blue", rows, every="month", **way) for way in ways]
    assert [(table.names, len(table.t)) for table in tables] == [
        (("Red", "Blue"), 6),
        (("Red", "Blue"), 12),
        (("Askit", "New Tally"), 6),
        (("Red", "Blue"), 6),
    ]
    assert (ways[-1], tables[-1].u[1, 0]) == ({"subject": "none"}, 13)


def test_numbered_subjects_in_a_long_table(chosen):
    rows = [
        (run, day, name, run + day * len(name))
        for run in (1, 2)
        for day in range(5)
        for name in ("Alga", "Rotifer")
    ]
    table = chosen("Ansatz,Tag,Art,n", rows)
    assert (table.subjects, table.names, table.u[-1].tolist()) == (("1", "2"), ("Alga", "Rotifer"), [18, 30])


@pytest.mark.parametrize("heading", ["Experiment", "rep", "Host ID", "pond"])
def test_a_spec_that_lists_its_species_keeps_its_subjects(read, heading):
    rows = two_groups(("east", "west"), range(2001, 2007))
    text = "\n".join([f"year,a,b,{heading}", *(f"{t},{a},{b},{name}" for name, t, a, b in rows)])
    assert read(text, columns=["a", "b"]).subjects == ("east", "west")


@pytest.mark.parametrize(
    ("header", "first", "names"),
    [
        ("gen,M1,M2,M3,M4", range(16), "M1 M2 M3 M4"),
        ("an,T,a,b,c", YEARS, "T a b c"),
        ("year,Yes,No,Maybe,Never", YEARS, "Yes No Maybe Never"),
    ],
)
def test_series_may_be_named_like_times_or_row_numbers(chosen, header, first, names):
    rising = np.arange(16)
    columns = [50 + rising**2, 90 - rising, *walks(3, 2).round()]
    assert chosen(header, zip(first, *columns)).names == tuple(names.split())


@pytest.mark.parametrize("header", ["OTU,S1,S2,S3,S4", ",1,2,3,4", "feature,17,12,30,11"])
def test_codes_down_the_side_are_not_taken_for_a_series(chosen, header):
    with pytest.raises(InputError, match="--metadata"):
        chosen(header, [(code, *row[:4].round()) for code, row in zip((8120, 77, 4301), walks(0, 3))])


def test_weeks_beside_a_year_are_never_averaged_away(chosen):
    weeks = [(2014, week) for week in range(46, 54)] + [(2015, week) for week in range(1, 7)]
    rows = [(*week, 10 + k * k) for k, week in enumerate(weeks)]
    assert chosen("MMWR Year,MMWR Week,a", rows).u.shape == (14, 1)
    with pytest.raises(InputError, match="'viikko' tells apart rows"):
        chosen("vuosi,viikko,a", rows)


def test_a_row_of_zeros_among_small_counts_is_an_observation(chosen):
    rows = [(0, 3, 1), (1, 1, 0), (2, 0, 0), (3, 2, 1), (4, 5, 3)]
    assert chosen("day,flu,cold", rows).t.tolist() == [0, 1, 2, 3, 4]
    assert chosen("day,flu,cold", rows, shares=True).t.tolist() == [0, 1, 3, 4]
    assert chosen("day,flu,cold", [(t, 90 * a, 70 * b) for t, a, b in rows]).t.tolist() == [0, 1, 3, 4]


@pytest.mark.parametrize("times", [[50, 51, 52, 1, 2, 3], [2014, 2015, 2106, 2017, 2018, 2019]])
def test_a_leap_back_in_time_is_not_sorted_away(chosen, times):
    with pytest.raises(InputError, match="leap back"):
        chosen("t,a,b", [(time, 10 + k * k, 50 - k) for k, time in enumerate(times)])


def test_codes_that_may_be_weeks_or_months_are_what_the_file_calls_them(chosen):
    rows = [(202101 + k, 10 + k * k, 50 - k) for k in range(8)]
    assert [chosen(f"{heading},a,b", rows).unit for heading in ("Week", "Month")] == ["week", "month"]


@pytest.mark.parametrize("parts", [1, 3], ids=["sum", "mean"])
def test_an_aggregate_with_a_slip_in_it_is_asked_about(chosen, parts):
    series = [(900 - 7 * k * k, 500 + 13 * k, 200 + 31 * (k % 4)) for k in range(10)]
    rows = [(2000 + k, *u, round(sum(u) / parts + 90 * (k == 4), 1)) for k, u in enumerate(series)]
    with pytest.raises(InputError, match=r"'z' is the (sum|mean)"):
        chosen("year,a,b,c,z", rows)
