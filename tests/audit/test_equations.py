"""Equations and maps under every check, each against a computation of its own."""

import numpy as np
import pytest
from scipy.optimize import fsolve, least_squares

from .spelling import digits, jacobian, named, paper, solution

TIMES = np.arange(16.0)
START = np.array([2.0, 1.0])
NOISE = np.random.default_rng(0).lognormal(0, 0.03, (len(TIMES), 2))
NOISE[0] = 1


class Holling:
    """A predator that saturates. Its equilibrium is a stable focus."""

    names = "r K a h e m"
    values = np.array([1.2, 4.0, 0.9, 0.4, 0.6, 0.5])
    form = {
        "equations": {"x": "r*x*(1 - x/K) - a*x*y/(1 + h*x)", "y": "e*a*x*y/(1 + h*x) - m*y"},
        "solver": "adaptive",
    }
    kind, other_kind = "stable focus", "unstable"
    alone = np.array([4.0, 0.0])

    def rule(self, u, values=values):
        r, K, a, h, e, m = values
        eaten = a * u[0] * u[1] / (1 + h * u[0])
        return np.array([r * u[0] * (1 - u[0] / K) - eaten, e * eaten - m * u[1]])

    def drift(self, u):
        return self.rule(u)

    def run(self, start, values=values):
        return solution(lambda _, u: self.rule(u, values), start, TIMES)


class Leslie:
    """Competition in discrete time. Both eigenvalues are positive, and below 1."""

    names = "p b c q d f"
    values = np.array([1.8, 0.1, 0.04, 1.6, 0.03, 0.12])
    form = {"map": {"x": "p*x/(1 + b*x + c*y)", "y": "q*y/(1 + d*x + f*y)"}}
    kind, other_kind = "stable node", "saddle"
    alone = np.array([8.0, 0.0])

    def rule(self, u, values=values):
        p, b, c, q, d, f = values
        return u * [p, q] / (1 + np.array([[b, c], [d, f]]) @ u)

    def drift(self, u):
        return self.rule(u) - u

    def run(self, start, values=values):
        states = [np.array(start)]
        for _ in TIMES[1:]:
            states.append(self.rule(states[-1], values))
        return np.array(states)


@pytest.fixture(params=[Holling(), Leslie()], ids=["equations", "map"])
def system(request):
    return request.param


def tables_of(system, values=None, **more):
    parameters = named(system.names, system.values if values is None else values)
    model = {**system.form, "parameters": parameters, "start": digits(START)}
    return {"paper": paper("x", "y"), "models": {"m": model}, "scenarios": {"s": {}}, **more}


def root_of(system):
    return fsolve(system.drift, system.run(START)[-1], xtol=1e-12)


def printed_eigenvalues(values):
    return [f"{z.real:#.3g}{z.imag:+#.3g}i" if z.imag else f"{z.real:#.3g}" for z in values]


def true_claims(system):
    """Each check's keys, and the values that it should find."""
    root = root_of(system)
    slopes = jacobian(system.rule, root)
    run = system.run(START)
    return {
        "equilibrium": ({"check": "equilibrium"}, root),
        "boundary": ({"check": "equilibrium", "present": "x"}, system.alone),
        "root": ({"check": "value", "expression": "root('x') / root('y')"}, root[0] / root[1]),
        "invasion": ({"check": "invasion", "invader": "y"}, jacobian(system.rule, system.alone)[1, 1]),
        "state": ({"check": "scenario", "time": 7}, run[7]),
        "total": ({"check": "scenario", "time": 7, "combine": "total"}, run[7].sum()),
        "end": ({"check": "scenario"}, root),
        "state()": ({"check": "value", "expression": "state('s', 'y', 4)"}, run[4, 1]),
        "final()": ({"check": "value", "expression": "final('s', '*')"}, root.sum()),
        "eigenvalues": ({"check": "eigenvalues"}, np.linalg.eigvals(slopes)),
    }


@pytest.mark.parametrize("name", true_claims(Leslie()))
def test_a_true_number_is_reproduced_and_a_false_one_contradicted(gives, system, name):
    keys, truth = true_claims(system)[name]
    spelt = printed_eigenvalues if name == "eigenvalues" else lambda values: digits(values, 3)
    gives("reproduced", tables_of(system), **keys, printed=spelt(truth))
    stated = {"end": {"measured": "limit"}, "invasion": {"growth": "factor"} if "map" in system.form else {}}
    gives("contradicted", tables_of(system), **keys, **stated.get(name, {}), printed=spelt(1.15 * truth))


def test_the_kind_of_each_equilibrium(gives, system):
    tables = tables_of(system)
    gives("reproduced", tables, check="stability", kind=system.kind)
    gives("contradicted", tables, check="stability", kind=system.other_kind)
    gives("reproduced", tables, check="stability", present="x", kind="saddle")
    gives("reproduced", tables, check="stability", present="x", among="present", kind="stable")
    gives("contradicted", tables, check="stability", present="x", among="all", kind="stable")
    gives("reproduced", tables, check="stability", present=[], kind="unstable")
    gives("contradicted", tables, check="stability", present=[], kind="stable")


def test_the_one_stable_state_attracts_every_start(gives, system):
    gives("reproduced", tables_of(system), check="stable-states", printed=1)
    gives("reproduced", tables_of(system), check="attractor")


def test_errors_and_a_refit(gives, save, system):
    rows = (system.run(START) * NOISE).round(4)
    data = save("t,x,y", np.column_stack([TIMES, rows]))
    errors = np.sqrt(((rows - system.run(START)) ** 2).mean(axis=0))
    gives("reproduced", tables_of(system, data=data), check="error", printed=digits(errors))
    gives("not_reproduced", tables_of(system, data=data), check="error", printed=digits(errors / 2))

    best = least_squares(lambda values: (system.run(START, values) - rows).ravel(), system.values).x
    gives("reproduced", tables_of(system, best, data=data), check="refit")
    gives("not_reproduced", tables_of(system, best * [1.3, 1, 1, 1, 1, 1], data=data), check="refit")


def test_the_amplitudes_of_a_map(gives):
    system = Leslie()
    root = root_of(system)
    values, vectors = np.linalg.eig(jacobian(system.rule, root))
    amplitudes = np.linalg.solve(vectors[:, values.argsort()], START - root)
    gives("reproduced", tables_of(system), check="amplitudes", printed=digits(amplitudes, 3))
    gives("not_reproduced", tables_of(system), check="amplitudes", printed=digits(1.2 * amplitudes, 3))


def test_the_period_of_small_oscillations(gives):
    system = Holling()
    period = 2 * np.pi / np.linalg.eigvals(jacobian(system.rule, root_of(system))).imag.max()
    gives("reproduced", tables_of(system), check="period", printed=digits(period, 3))
    gives("not_reproduced", tables_of(system), check="period", printed=digits(1.1 * period, 3))


def test_the_period_of_a_limit_cycle(gives):
    system = Holling()
    enriched = system.values * [1, 2, 1, 1, 1, 1]
    times = np.linspace(0, 600, 60001)
    prey = solution(lambda _, u: system.rule(u, enriched), START, times)[:, 0]
    crossings = times[1:][(prey[:-1] < 2) & (prey[1:] >= 2)]
    period = np.diff(crossings[-20:]).mean()
    tables = tables_of(system, enriched)
    gives("reproduced", tables, check="period", scenario="s", printed=digits(period, 3))
    gives("not_reproduced", tables, check="period", scenario="s", printed=digits(1.2 * period, 3))
    gives("contradicted", tables, check="attractor")
    assert "oscillating" in gives("not_checkable", tables, check="scenario", printed=["1.5", "1.7"])["reason"]


def one_species(form, rule, **parameters):
    model = {form: {"x": rule}, "parameters": parameters, "start": "0.300"}
    return {"paper": paper("x"), "models": {"m": model}, "scenarios": {"s": {}}}


def test_near_picks_one_of_several_equilibria(gives):
    allee = one_species("equations", "r*x*(x/L - 1)*(1 - x/K)", r="0.500", L="2.00", K="10.0")
    assert "`near`" in gives("not_checkable", allee, check="stability", kind="stable")["reason"]
    gives("reproduced", allee, check="stability", near=[9], kind="stable")
    gives("contradicted", allee, check="stability", near=[2.5], kind="stable")
    gives("reproduced", allee, check="stability", near=[0], kind="stable")
    gives("reproduced", allee, check="eigenvalues", near=[2], printed="0.400")
    gives("reproduced", allee, check="equilibrium", printed="2.00")
    gives("reproduced", allee, check="equilibrium", printed="10.0")
    gives("contradicted", allee, check="equilibrium", printed="6.00")
    gives("reproduced", allee, check="stable-states", printed=2)
    gives("contradicted", allee, check="stable-states", printed=1)
    gives("reproduced", allee, check="stable-states", count="all", printed=3)
    gives("not_reproduced", allee, check="attractor")


@pytest.mark.parametrize(
    ("r", "kind", "opposite"), [("1.80", "stable", "unstable"), ("2.20", "unstable", "stable")]
)
def test_a_map_is_stable_by_the_modulus(gives, r, kind, opposite):
    ricker = one_species("map", "x*exp(r*(1 - x/K))", r=r, K="5.00")
    gives("reproduced", ricker, check="stability", kind=kind)
    gives("contradicted", ricker, check="stability", kind=opposite)


def test_the_lyapunov_exponent_of_the_logistic_map(gives):
    x = 0.3
    stretches = []
    for _ in range(50_000):
        x = 3.9 * x * (1 - x)
        stretches.append(abs(3.9 * (1 - 2 * x)))
    exponent = np.log(stretches).mean()
    logistic = one_species("map", "r*x*(1 - x)", r="3.900")
    gives("consistent", logistic, check="lyapunov", printed=digits(exponent, 2))
    gives("not_reproduced", logistic, check="lyapunov", printed=digits(-exponent, 2))


def test_equations_may_depend_on_time(gives):
    forced = one_species("equations", "x*(r + s*sin(2*pi*t) - x)", r="1.000", s="0.8000")
    state = solution(lambda t, x: x * (1 + 0.8 * np.sin(2 * np.pi * t) - x), [0.3], [0, 5.25])[-1]
    gives("reproduced", forced, check="scenario", time=5.25, printed=digits(state))
    gives("not_reproduced", forced, check="scenario", time=5.25, printed=digits(state / 2))
    assert "time" in gives("not_checkable", forced, check="equilibrium", printed="1.00")["reason"]


def test_an_equilibrium_may_be_negative(gives):
    spring = {"equations": {"x": "y", "y": "-k*(x + c) - y"}, "parameters": {"k": "2.00", "c": "1.50"}}
    tables = {"paper": paper("x", "y"), "models": {"m": spring}}
    gives("reproduced", tables, check="equilibrium", printed=["-1.50", "0"])
    gives("reproduced", tables, check="stability", near=[-1.5, 0], kind="stable focus")


def test_a_species_that_is_supplied_from_outside(gives):
    chemostat = {
        "equations": {"s": "D*(S - s) - g*s*x/(k + s)", "x": "g*s*x/(k + s) - D*x"},
        "parameters": {"D": "0.200", "S": "10.0", "g": "0.800", "k": "3.00"},
    }
    tables = {"paper": paper("s", "x"), "models": {"m": chemostat}}
    gives("reproduced", tables, check="equilibrium", printed=["1.00", "9.00"])
    gives("reproduced", tables, check="invasion", invader="x", printed=digits(8 / 13 - 0.2, 3))
    gives("reproduced", tables, check="stable-states", count="all", printed=2)
    gives("reproduced", tables, check="attractor")
