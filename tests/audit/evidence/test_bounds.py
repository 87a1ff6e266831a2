"""What is called proved holds every value that a sample of the inputs gives."""

from decimal import Decimal, localcontext

import numpy as np
import pytest

from nnlv_ref.audit.dynamics.lotka_volterra import eigenvalue_discs, root_bounds
from nnlv_ref.audit.intervals import Interval, UnboundedError, lift

SAMPLES = 400
FORMULAS = {
    "arithmetic": lambda x, y: (x - y) * (x + 2) / (y * y + 40),
    "powers": lambda x, y: x**2 - y**3 + (abs(x) + 1) ** y,
    "exponentials": lambda x, y: np.exp(x) - np.log(abs(y) + 0.1) + np.sqrt(abs(x) + 1),
    "waves": lambda x, y: np.sin(3 * x) * np.cos(y) + np.tanh(x * y),
    "extremes": lambda x, y: np.minimum(x, -y) - np.maximum(x, y),
}


def points_in(rng, interval):
    """Corners and inner points."""
    shares = rng.random((SAMPLES, *interval.low.shape))
    shares[::2] = shares[::2].round()
    return (interval.low + shares * (interval.high - interval.low)).clip(interval.low, interval.high)


def holds(interval, values):
    return ((interval.low <= values) & (values <= interval.high)).all()


@pytest.mark.parametrize("name", FORMULAS)
def test_an_interval_holds_every_value_of_its_formula(name):
    rng = np.random.default_rng(0)
    lows = rng.uniform(-3, 3, (2, 200))
    x, y = (Interval(low, low + 10 ** rng.uniform(-6, 0, 200)) for low in lows)
    assert holds(FORMULAS[name](x, y), FORMULAS[name](points_in(rng, x), points_in(rng, y)))


@pytest.mark.parametrize(("function", "exact"), [(np.exp, "exp"), (np.log, "ln"), (np.sqrt, "sqrt")])
def test_a_function_is_bounded_in_its_last_digit(function, exact):
    x = np.random.default_rng(1).uniform(0.01, 50, 500)
    bounds = function(lift(x))
    with localcontext(prec=60):
        for value, low, high in zip(x, bounds.low, bounds.high):
            assert Decimal(low) < getattr(Decimal(value), exact)() < Decimal(high)


@pytest.mark.parametrize("formula", [lambda x: 1 / x, np.log, lambda x: x**-2, lambda x: x**0.5])
def test_a_pole_or_the_end_of_a_domain_gives_no_bound(formula):
    with np.errstate(invalid="ignore"), pytest.raises(UnboundedError):
        formula(Interval(np.array([-0.1]), np.array([0.1])))


@pytest.mark.parametrize("n", [2, 3, 8, 30])
@pytest.mark.parametrize("absent", [0, 1])
def test_bounds_hold_the_root_and_discs_its_eigenvalues_and_neither_is_idly_wide(n, absent):
    rng = np.random.default_rng(n)
    half = 1e-5
    r = rng.uniform(0.5, 1.5, n)
    A = -np.eye(n) + rng.normal(0, 0.3 / np.sqrt(n), (n, n))
    r, A = (Interval(x - half, x + half) for x in (r, A))
    face = tuple(range(n - absent))
    present = slice(0, len(face))

    rates = points_in(rng, r)
    effects = points_in(rng, A)
    roots = np.zeros((SAMPLES, n))
    roots[:, present] = -np.linalg.solve(effects[:, present, present], rates[:, present, None])[..., 0]
    growth = rates + (effects @ roots[..., None])[..., 0]
    eigenvalues = np.linalg.eigvals(roots[..., None] * effects + growth[..., None] * np.eye(n))

    bounds = root_bounds(r, A, face)
    assert holds(bounds, roots)
    assert (bounds.high - bounds.low <= 20 * np.ptp(roots, axis=0)).all()
    discs = eigenvalue_discs(r, A, face, tuple(range(len(face), n)))
    assert (np.abs(eigenvalues[..., None] - discs.centres) <= discs.radii).any(axis=-1).all()
    assert holds(discs.largest_real_part(), eigenvalues.real.max(axis=1))
    assert discs.radii.max() < 0.2
