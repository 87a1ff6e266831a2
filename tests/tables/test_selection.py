"""Choosing rows and series, shares and remainders."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from nnlv_ref.support.messages import InputError
from nnlv_ref.tables import Choice, select
from nnlv_ref.tables.table import fill, find_whole

SHARES = "month,a,b,c,d\n2019-11,60,30,6,4\n2019-12,55,30,10,5\n2020-01,50,29,15,6.1\n2020-02,40,25,30,5\n"
COUNTS = "year,a,b,c\n2001,300,100,0\n2002,200,200,100\n2003,100,300,400\n"


def test_shares_not_chosen_become_one_remainder(read):
    table = select(read(SHARES), Choice(["C", "a"]))
    assert table.names == ("c", "a", "Other")
    assert_allclose(table.u[0], [6, 60, 34])
    assert "'Other' is the sum of 'b', 'd'." in table.notes


def test_top_counts_a_newcomer_by_its_recent_size(read):
    assert select(read(SHARES), Choice(top=2)).names == ("a", "c", "Other")


def test_abundances_are_normalised_only_when_asked(read):
    assert_allclose(select(read(COUNTS), Choice(["a", "b"])).u[0], [300, 100])
    assert_allclose(select(read(COUNTS), Choice(["a"], shares=True)).u[1], [0.4, 0.6])
    assert_allclose(select(read(COUNTS), Choice(whole=1000)).u[0], [300, 100, 0, 600])


def test_a_wide_table_is_cut_to_its_largest_series(read):
    rows = [
        ",".join(map(str, [year, *(k * year % 97 + 100 * k for k in range(1, 17))])) for year in (1, 2, 3)
    ]
    table = select(read("\n".join(["t," + ",".join(f"s{k}" for k in range(1, 17)), *rows])), Choice())
    assert table.names == tuple(f"s{k}" for k in range(9, 17))
    assert "the 8 largest" in " ".join(table.notes)


def test_totals_constants_and_empty_rows_are_left_out_with_a_note(read):
    text = "year,a,b,none,All\n2000,0,0,0,0\n2001,60,40,0,100\n2002,30,70,0,100\n2003,25,75,0,100\n"
    table = select(read(text), Choice())
    assert (table.names, table.labels[0]) == (("a", "b"), "2001")
    for words in ("as totals: 'All'", "zero or missing: 2000", "constant or empty: 'none'", "add up to 100"):
        assert words in " ".join(table.notes)


@pytest.mark.parametrize(
    ("start", "end", "labels"),
    [
        ("2020", None, "2020-01 2020-02"),
        (None, "2019", "2019-11 2019-12"),
        ("2019-12", "2020-01-15", "2019-12 2020-01"),
    ],
)
def test_from_and_to_keep_whole_periods(read, start, end, labels):
    assert select(read(SHARES), Choice(start=start, end=end)).labels == tuple(labels.split())


def test_every_year_averages(read):
    table = select(read(SHARES), Choice(every="year"))
    assert (table.labels, table.unit) == (("2019", "2020"), "year")
    assert_allclose(table.u[:, 0], [57.5, 45])


@pytest.mark.parametrize(
    ("text", "choice", "cause"),
    [
        (COUNTS.replace("200,100", "-2,100"), Choice(), "column 'b' is negative at 2002"),
        ("t,a,b\n1,1,1\n2,3,3\n3,2,2\n", Choice(), "'a' and 'b' are duplicates"),
        ("t,a,b\n1,1,5\n2,3,5\n3,2,5\n", Choice(["a", "b"]), "column 'b' is constant"),
        ("t,a,b\n1,1,5\n2,1,5\n", Choice(), "every series is constant"),
        ("t,a,b\n1,1,5\n2,2,7\n", Choice(every="year"), "needs dates"),
        (COUNTS, Choice(["z"]), "no column 'z'; the columns are a, b, c"),
        (COUNTS, Choice(start="2010"), "runs from 2001 to 2003"),
        (COUNTS, Choice(end="soon"), "--to 'soon' is not a time"),
        (COUNTS, Choice(whole=500), "2003 adds up to 800"),
    ],
)
def test_refusals_name_the_cause(read, text, choice, cause):
    with pytest.raises(InputError, match=cause):
        select(read(text), choice)


@pytest.mark.parametrize(
    ("rows", "whole"),
    [
        ([[0.33, 0.66], [0.5, 0.51], [0.2, 0.8]], 1),
        ([[33, 66], [50, np.nan], [20, 80]], 100),
        ([[300, 350], [250, 400]], 650),
        ([[30, 50], [45, 55], [70, 60]], None),
        ([[300, 350], [250, 401]], None),
    ],
)
def test_the_whole_of_shares(rows, whole):
    assert find_whole(np.array(rows, float)) == whole


def test_options_that_clash_are_refused():
    with pytest.raises(InputError, match="not both"):
        Choice(["a"], top=1)


def test_gaps_are_interpolated_and_a_late_entrant_starts_from_zero():
    u = np.array([[1, np.nan], [np.nan, np.nan], [4, np.nan], [5, 2]])
    assert_allclose(fill(np.array([0, 1, 3, 4]), u), [[1, 0], [2, 0], [4, 0], [5, 2]])


def test_a_missing_share_is_what_its_row_lacks():
    u = np.array([[50, 50], [np.nan, 10], [50, 50]])
    assert_allclose(fill(np.arange(3), u, 100)[1], [90, 10])
