"""A DataFrame reads as its file would, and its kind of index comes back."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from nnlv_ref.support.messages import InputError
from nnlv_ref.tables import read_frame

VALUES = {"a": [1.5, 2, 4, 3], "b": pd.array([9, pd.NA, 6, 7], "Int64")}
READ = [[1.5, 9], [2, np.nan], [4, 6], [3, 7]]


@pytest.mark.parametrize(
    ("index", "unit"),
    [
        (pd.date_range("2021-01-31", periods=5, freq="ME"), "month"),
        (pd.date_range("2021-03-26", periods=5, tz="Europe/Oslo"), "day"),
        (pd.date_range("2021-03-28", periods=5, freq="h", tz="Europe/Oslo"), "hour"),
        (pd.date_range("2021-01-01", periods=5, freq="250ms"), "second"),
        (pd.period_range("2020Q3", periods=5, freq="Q-MAR"), "quarter"),
        (pd.period_range("2020", periods=5, freq="Y"), "year"),
        (pd.period_range("2020-01-06", periods=5, freq="W"), "week"),
        (pd.timedelta_range("0h", periods=5, freq="18h"), "hour"),
        (pd.Index([2001, 2002, 2003, 2004, 2005]), "year"),
        (pd.Index([0, 0.5, 1, 1.5, 2], name="day"), "day"),
        (pd.RangeIndex(5), "time unit"),
    ],
)
def test_kinds_of_index(index, unit):
    table = read_frame(pd.DataFrame(VALUES, index[:4]))
    assert (table.names, table.unit) == (("a", "b"), unit)
    assert_array_equal(table.u, READ)
    step = table.t[1] - table.t[0]
    assert list(table.clock.index(table.t[0] + step * np.arange(5))) == list(index)


def test_times_in_a_column_under_the_default_index():
    table = read_frame(pd.DataFrame({"when": ["2020-01", "2020-02", "2020-03", "2020-04"]} | VALUES))
    assert (table.names, table.unit) == (("a", "b"), "month")


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_an_index_of_subject_and_time(order):
    index = pd.MultiIndex.from_product([["x", "y"], [0, 3]], names=["cove", "day"])
    table = read_frame(pd.DataFrame(VALUES, index).reorder_levels(order), inputs="a")
    assert (table.subjects, table.names, table.inputs) == (("x", "y"), ("b",), ("a",))
    assert_array_equal(table.t, [0, 3, 0, 3])


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        ([[1, 2]], "expected a DataFrame"),
        (pd.DataFrame(), "empty"),
        (pd.DataFrame(VALUES, pd.to_datetime(["2020", "2021", None, "2023"])), "row 3: the time is missing"),
        (pd.DataFrame(VALUES, list("wxyz")), "'w' is not a time"),
        (pd.DataFrame({"a": [1, np.inf, 2]}), "row 2, column 'a'"),
        (pd.DataFrame(VALUES | {"cove": ["east", "east", "west", "west"]}, [0.0, 1, 0, 1]), "subject='cove'"),
    ],
)
def test_bad_frames_are_refused_with_the_cause(frame, cause):
    with pytest.raises(InputError, match=cause):
        read_frame(frame)
