"""Each way of writing time gives the right unit, even steps, and the right next label."""

import numpy as np
import pytest

from nnlv_ref.support.messages import InputError


def table_of(times, name="Date"):
    return f"{name};a\n" + "".join(f"{time};{k + 1}\n" for k, time in enumerate(times.split("|")))


@pytest.mark.parametrize(
    ("times", "unit", "step", "following"),
    [
        ("1999|2000|2001", "year", 1, "2002"),
        ("2018/19|2019/20|2020/21", "year", 1, "2021"),
        ("1998b|1999a|1999b", "year", 0.5, "2000a"),
        ("2019 H2|2020 H1|2020 H2", "year", 0.5, "2021-H1"),
        ("2018-12-31|2019-12-31|2020-12-31", "year", 1, "2021-12-31"),
        ("2019Q4|2020Q1|2020Q2", "quarter", 1, "2020-Q3"),
        ("Q4 '19|Q1 '20|Q2 '20", "quarter", 1, "2020-Q3"),
        ("2019.4|2020.1|2020.2", "quarter", 1, "2020-Q3"),
        ("201912|202003|202006", "quarter", 1, "2020-09"),
        ("196011|196012|196101", "month", 1, "1961-02"),
        ("2019-11|2019-12|2020-01", "month", 1, "2020-02"),
        ("2019.11|2019.12|2020.01", "month", 1, "2020-02"),
        ("2019M11|2019M12|2020M01", "month", 1, "2020-02"),
        ("Nov-65|Dec-65|Jan-66", "month", 1, "1966-02"),
        ("November 2019|December 2019|January 2020", "month", 1, "2020-02"),
        ("2019-11-30|2019-12-31|2020-01-31", "month", 1, "2020-02-29"),
        ("01/11/2019|01/12/2019|01/01/2020", "month", 1, "2020-02-01"),
        ("11/1/2019|12/1/2019|1/1/2020", "month", 1, "2020-02-01"),
        ("43770|43800|43831", "month", 1, "2020-02-01"),
        ("2019-12-22|2019-12-29|2020-01-05", "week", 1, "2020-01-12"),
        ("201951|201952|202001", "week", 1, "2020-01-06"),
        ("30.12.2019|31.12.2019|01.01.2020", "day", 1, "2020-01-02"),
        ("20191230|20191231|20200101", "day", 1, "2020-01-02"),
        ("Dec 30, 2019|Dec 31, 2019|Jan 1, 2020", "day", 1, "2020-01-02"),
        ("2020-01-01T22:00Z|2020-01-01T23:00Z|2020-01-02T00:00Z", "hour", 1, "2020-01-02 01:00:00"),
        ("31-Jan-70|31-Jan-71|31-Jan-72", "year", 1, "1973-01-31"),
        ("Jan 5, 69|Jan 6, 69|Jan 7, 69", "day", 1, "1969-01-08"),
        ("Jan-39|Jan-40|Jan-41", "year", 1, "1942-01"),
        ("2019 [YR2019]|2020 [YR2020]|2021 [YR2021]", "year", 1, "2022"),
        ("11:30 AM|12:30 PM|1:30 PM", "hour", 1, "14.5"),
        ("0:00:00|0:05:00|0:10:00", "minute", 5, "15"),
        ("Day 0|Day 2|Day 4", "day", 2, "6"),
        ("0,5|1|1,5", "time unit", 0.5, "2"),
    ],
)
def test_forms_of_time(read, times, unit, step, following):
    table = read(table_of(times))
    assert table.unit == unit
    assert np.diff(table.t).tolist() == [step, step]
    assert table.clock.label(table.t[-1] + step) == following


@pytest.mark.parametrize("months", [("12", "1", "2"), ("Dec", "Jan", "Feb")])
def test_year_and_month_in_two_columns(read, months):
    table = read("Year,Month,a\n2019,{},1\n2020,{},5\n,{},2\n".format(*months))
    assert (table.names, table.labels) == (("a",), ("2019-12", "2020-01", "2020-02"))


def test_dates_that_read_two_ways_need_an_option(read):
    text = table_of("01/02/2024|01/03/2024|01/04/2024")
    with pytest.raises(InputError, match="--dates"):
        read(text)
    assert read(text, dates="day-first").unit == "month"
    assert read(text, dates="month-first").unit == "day"


@pytest.mark.parametrize("times", ["2020-01-31|2020-02-28|2020-02-30", "2020-01|2020-02|2020-03-05"])
def test_a_wrong_date_is_named(read, times):
    with pytest.raises(InputError, match=f"row 4, column 'Date': '{times[-10:]}'"):
        read(table_of(times))
