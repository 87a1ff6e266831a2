"""The compiled trainer against the autograd one, which also audits telecom Eq. 11-17."""

import numpy as np
import pytest
from autograd.misc import flatten
from numpy.testing import assert_allclose

from nnlv_ref import InputError, network
from nnlv_ref.fast import kernel
from nnlv_ref.fast.trainer import train

SHAPES = [([1, 7, 7, 3], 19), ([1, 10, 6, 9, 3], 65), ([1, 1], 1), ([1, 4, 10], 40), ([1, 30, 2, 1], 21)]


def problem(sizes, points):
    rng = np.random.default_rng(points)
    start = network.initial(sizes, None, rng)
    return (
        start + rng.normal(0, 0.1, start.shape),
        rng.uniform(-2, 2, points),
        rng.normal(size=(points, sizes[-1])),
    )


def assert_same(parameters, sizes, layers, tolerance):
    assert_allclose(
        flatten(network.unflatten(parameters, sizes))[0], flatten(layers)[0], rtol=0, atol=tolerance
    )


def test_the_rational_tanh_is_exact_to_round_off():
    x = np.concatenate([np.linspace(-25, 25, 5001), [1e-300, 1e300, -np.inf]])
    assert_allclose([kernel.tanh.py_func(value) for value in x], np.tanh(x), rtol=1e-15)


@pytest.mark.parametrize(("sizes", "points"), SHAPES)
def test_gradient_and_loss_are_autograds(sizes, points):
    start, t, target = problem(sizes, points)
    trained, layers = train(start, sizes, t, target, 0.01, [1]), network.unflatten(start[0], sizes)
    assert_same(trained.gradient[0], sizes, network.gradient(layers, t, target), 1e-12)
    assert trained.losses[0, 0] == pytest.approx(network.loss(layers, t, target), rel=1e-13)


@pytest.mark.parametrize(("sizes", "points"), SHAPES)
def test_steps_are_autograds_and_short_runs_are_prefixes(sizes, points):
    start, t, target = problem(sizes, points)
    trained = train(start, sizes, t, target, 0.01, [3, 40])
    for kept, epochs in zip(trained.parameters[0], [3, 40]):
        expected = network.train(network.unflatten(start[0], sizes), t, target, 0.01, epochs)
        assert_same(kept, sizes, expected, 1e-10)


def test_counts_equal_training_on_the_repeated_sample():
    sizes = [1, 5, 2]
    start, t, target = problem(sizes, 50)
    sample = np.random.default_rng(0).integers(50, size=50)
    trained = train(start, sizes, t, target, 0.01, [10], [np.bincount(sample, minlength=50)])
    expected = network.train(network.unflatten(start[0], sizes), t[sample], target[sample], 0.01, 10)
    assert_same(trained.parameters[0, 0], sizes, expected, 1e-11)
    assert_allclose(trained.outputs[0, 0], network.output(expected, t), atol=1e-10)


def test_a_small_network_and_its_time_derivative_have_their_closed_form():
    layers, t = (
        [(np.array([[2.0]]), np.array([1.0])), (np.array([[3.0]]), np.array([5.0]))],
        np.arange(-2.0, 2),
    )
    u, du = network.output_and_derivative(layers, t)
    assert_allclose(u[:, 0], 3 * np.tanh(2 * t + 1) + 5)
    assert_allclose(du[:, 0], 6 / np.cosh(2 * t + 1) ** 2)


@pytest.mark.parametrize(("scale", "expected"), [(0.3, 0.3), (None, 0.1)])
def test_initial_weights_have_their_scale_and_biases_are_zero(scale, expected):
    [(W, b)] = network.unflatten(network.initial([50, 150], scale, np.random.default_rng(0)), [50, 150])
    assert (W.mean(), W.std()) == pytest.approx((0, expected), abs=0.03 * expected)
    assert not b.any()


@pytest.mark.parametrize(("sizes", "epochs"), [([1, 6, 2], [5]), ([1, 5, 2], [5, 5]), ([1, 5, 2], [0])])
def test_the_kernel_is_never_given_shapes_that_do_not_fit(sizes, epochs):
    start, t, target = problem([1, 5, 2], 8)
    with pytest.raises(InputError):
        train(start, sizes, t, target, 0.01, epochs)
