"""The example specs that need no data give their expected verdicts, and the values that SciPy does."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import odeint, solve_ivp
from scipy.linalg import eigvals, solve
from scipy.signal import find_peaks

from nnlv_ref.audit.run import audit
from nnlv_ref.audit.verdicts import ACCUSATIONS
from nnlv_ref.support.messages import InputError


def assert_as_expected(claims):
    assert {name: claim["verdict"] for name, claim in claims.items()} == {
        name: claim["expect"] for name, claim in claims.items()
    }


def test_vano(judge):
    claims = judge("vano2006")
    assert_as_expected(claims)
    a = [[1, 1.09, 1.52, 0], [0, 1, 0.44, 1.36], [2.33, 0, 1, 0.47], [1.21, 0.51, 0.35, 1]]
    assert_allclose(claims["equilibrium"]["computed"], solve(a, np.ones(4)))


def test_leslies_yeasts(judge):
    claims = judge("leslie-yeasts")
    assert_as_expected(claims)
    cerevisiae = (1.2439 - 1) / 0.0188
    pombe = (1.0626 - 1) / 0.0108
    assert_allclose(claims["alone"]["computed"], [cerevisiae, 0])
    assert_allclose(claims["invasion"]["computed"], 1.0626 / (1 + 0.0047 * cerevisiae))
    assert_allclose(
        claims["resists.pombe"]["computed"], [[1.2439 / (1 + 0.0591 * pombe), 0], [1 / 1.0626, 0]]
    )


def test_the_cookbook(judge):
    claims = judge("scipy-cookbook")
    assert_as_expected(claims)
    assert_allclose(claims["period"]["computed"], 2 * np.pi / eigvals([[0, -2], [0.75, 0]]).imag.max())
    run = solve_ivp(
        lambda t, x: x * [1 - 0.1 * x[1], 0.075 * x[0] - 1.5], (0, 15), [6, 3], rtol=1e-10, atol=0
    )
    u, v = run.y[:, -1]
    assert_allclose(claims["invariant"]["computed"][0], u**1.5 * v * np.exp(-0.1 * (0.75 * u + v)), 1e-6)


def test_cable_shares(judge):
    claims = judge("cable-shares")
    assert_as_expected(claims)
    switching = np.array([[0.92, 0.08], [0.26, 0.74]])
    for name, steps in (("1995", 1), ("2000", 2), ("long-run", 200)):
        assert_allclose(
            claims[name]["computed"], [0.564, 0.436] @ np.linalg.matrix_power(switching, steps), 1e-6
        )


def test_the_food_chains_exponent_and_period(judge):
    def with_tangent(state, t):
        """The chain, a unit vector that its flow carries along, and the log of that vector's stretch."""
        u = state[:3]
        tangent = state[3:6]
        moved = chain(u + 1e-20j * tangent)
        change = moved.imag / 1e-20
        stretch = tangent @ change / (tangent @ tangent)
        return [*moved.real, *(change - stretch * tangent), stretch]

    def chain(u):
        x, y, z = u.tolist()
        grazing = 5 * x / (1 + 3 * x) * y
        predation = 0.1 * y / (1 + 2 * y) * z
        return np.array([x * (1 - x) - grazing, grazing - predation - 0.4 * y, predation - 0.01 * z])

    claims = judge("food-chain")
    assert_as_expected(claims)
    t = np.arange(20_001.0)
    path = odeint(with_tangent, [0.7, 0.2, 8, 1, 0, 0, 0], t, rtol=1e-6)
    assert_allclose(claims["chaos"]["computed"], path[-1, -1] / t[-1], 0.3)
    peaks, _ = find_peaks(path[:, 2], prominence=1)
    assert_allclose(claims["period"]["computed"], np.diff(peaks).mean(), 0.1)


@pytest.mark.parametrize(
    ("name", "claim", "old", "new"),
    [
        ("vano2006", "vano.equilibrium", '"0.4586", "0.1307"', '"0.4856", "0.1307"'),
        ("leslie-yeasts", "yeasts.alone", '["13.0", 0]', '["14.0", 0]'),
        ("scipy-cookbook", "cookbook.period", '"5.130199"', '"5.310199"'),
        ("cable-shares", "cable.2000", '"0.6773"', '"0.6873"'),
    ],
)
def test_a_misprint_is_contradicted(judge, name, claim, old, new):
    (judged,) = judge(name, printed={old: new}, claims=[claim]).values()
    assert judged["verdict"] == "contradicted"


def test_a_wrong_symbol_is_refused(judge):
    with pytest.raises(InputError, match=r"models\..*'c3'"):
        judge("leslie-yeasts", printed={"c1 * pombe": "c3 * pombe"})


def test_the_benchmark_of_a_limit_cycle_accuses_just_its_wrong_claims():
    claims = audit([str(Path(__file__).parents[2] / "benchmarks" / "specs" / "holling.toml")])["claims"]
    for claim in claims:
        assert claim["verdict"] in (ACCUSATIONS if ".wrong." in claim["id"] else ["reproduced"]), claim["id"]
