"""Witnesses and enclosures on functions whose range is known."""

import numpy as np
import pytest

from nnlv_ref.audit.evidence.box import find_witness, response
from nnlv_ref.audit.evidence.enclosures import excludes
from nnlv_ref.audit.evidence.question import Target
from nnlv_ref.audit.models import printed_values
from nnlv_ref.audit.problem import Dependencies, Problem, Quantity
from nnlv_ref.audit.spec.printed import Digits, Printed


def over_a_box(function, count, misfit=False):
    """The response of function(x), for x (m, count) between 0.95 and 1.05."""
    numbers = {f"x{k}": Printed("1.0", 1.0, 0.05) for k in range(count)}

    def compute(problem):
        return function(np.column_stack(list(problem.parameters.values())))

    problem = Problem({}, numbers, printed_values(numbers))
    return response(Quantity(compute, Dependencies(numbers, misfit=misfit)), problem, Digits())


def near(values, half=1e-5):
    return Target(np.subtract(values, half), np.add(values, half))


@pytest.mark.parametrize("seed", range(20))
def test_what_some_inputs_give_has_a_witness_and_is_never_excluded(seed):
    rng = np.random.default_rng(seed)
    mixing = rng.normal(size=(6, 3))

    def function(x):
        return np.sin(2 * x @ mixing) + (x @ mixing) ** 2

    at_rounding = over_a_box(function, 6)
    target = near(function(1 + 0.049 * rng.choice([-1, 1], (1, 6)))[0], 1e-3)
    point = find_witness(at_rounding, target)
    assert np.abs(point).max() <= 1
    assert target.met(function(1 + 0.05 * point))
    assert not excludes(at_rounding, target)


def test_values_that_are_each_in_reach_are_excluded_together():
    at_rounding = over_a_box(lambda x: np.column_stack([x[:, 0] + x[:, 1], x[:, 0] - x[:, 1]]), 2)
    assert find_witness(at_rounding, near([2.08, 0.01])) is not None
    assert find_witness(at_rounding, near([2.08, 0.08])) is None
    assert excludes(at_rounding, near([2.08, 0.08]))


def test_a_function_with_no_slope_at_the_printed_inputs_still_has_a_reach():
    at_rounding = over_a_box(lambda x: ((x - 1) ** 2).sum(axis=1, keepdims=True), 4)
    assert not excludes(at_rounding, near([0.0099]))
    assert excludes(at_rounding, near([0.05]))


def test_a_misfit_is_not_excluded_at_its_floor_though_its_tangent_falls_through_zero():
    def misfit(x):
        return np.sqrt(1 + (100 * (x - 1.005).sum(axis=1, keepdims=True)) ** 2)

    assert not excludes(over_a_box(misfit, 3, misfit=True), near([1.001]))
