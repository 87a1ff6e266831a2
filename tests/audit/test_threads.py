"""Claims are judged on several threads, which share Python's warning filters."""

import warnings

import pytest

from nnlv_ref.audit.claims import _background


@pytest.mark.parametrize("action", ["error", "always"])
def test_threads_that_undo_each_others_filters_neither_warn_nor_change_the_callers(action):
    first, second = (warnings.catch_warnings(action="ignore") for _ in range(2))
    with warnings.catch_warnings(record=True, action=action) as shown:
        callers = list(warnings.filters)
        with _background([]):
            first.__enter__()
            warnings.filterwarnings("always", category=RuntimeWarning)  # as importing statsmodels does
            second.__enter__()
            first.__exit__()
            warnings.warn("the second thread meant to ignore this", stacklevel=1)
            second.__exit__()
            warnings.warn("a filter that should have ended shows this", RuntimeWarning, stacklevel=1)
        assert warnings.filters == callers
    assert shown == []
