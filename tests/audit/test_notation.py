"""Numbers and formulas as papers print them, and the messages for those that cannot be read."""
# ruff: noqa: RUF001

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnlv_ref.audit.dynamics.equations import Equations
from nnlv_ref.audit.dynamics.solvers import MOST_WORK, Inputs, solve
from nnlv_ref.audit.intervals import Interval, UnboundedError
from nnlv_ref.audit.loading import read
from nnlv_ref.audit.spec.printed import Entry

from .spelling import paper


def single(equation, **keys):
    return {"paper": paper("x"), "models": {"m": {"equations": {"x": equation}, **keys}}}


@pytest.mark.parametrize(
    ("text", "value", "half"),
    [
        ("5.0×10^-1", 0.5, 0.005),
        ("5.0 × 10⁻¹", 0.5, 0.005),
        ("–5.0 x 10^{−1}", -0.5, 0.005),
        ("2.021 × 10−5", 2.021e-5, 5e-9),
        ("1.25·10³", 1250, 5),
        ("5.0*10**(-1)", 0.5, 0.005),
        ("-8/3", -8 / 3, 0),
        ("1,234.5", 1234.5, 0.05),
        ("1,234,567", 1234567, 0.5),
        ("12\N{THIN SPACE}345", 12345, 0.5),
    ],
)
def test_a_number_is_read_as_typeset(text, value, half):
    number = Entry(value=text).literal()
    assert (number.value, number.half) == pytest.approx((value, half))


@pytest.mark.parametrize("text", ["1,234", "0,5", "1/0", "1.5/2", "5 6", "0.5 ± 0.1", "<0.01"])
def test_what_could_mean_two_things_is_no_number(text):
    assert Entry(value=text).literal() is None


def test_a_fraction_serves_as_an_input_and_as_a_result(gives):
    tables = single("x*(b - x)", parameters={"b": "8/3"})
    gives("reproduced", tables, check="eigenvalues", printed="-8/3")
    gives("contradicted", tables, check="eigenvalues", printed="-7/3")


@pytest.mark.parametrize(
    "model",
    [
        {"equations": {"x": "2.0*x - 0.0230*x^2"}},
        {"equations": {"x": "2.0·x − 2.30×10⁻²·x²"}},
        {"r": ["2.0"], "A": [["-0.0230"]]},
        {"r": ["2.0*1"], "A": [["-0.0460/2"]]},
    ],
)
def test_precision_comes_from_the_digits_in_any_notation(gives, model):
    tables = {"paper": paper("x"), "models": {"m": model}}
    gives("reproduced", tables, check="equilibrium", printed="88.7")
    gives("contradicted", tables, check="equilibrium", printed="95.0")


def test_whole_numbers_and_plain_powers_are_exact(gives):
    gives("contradicted", single("2*x - x^2.0"), check="equilibrium", printed="2.02")
    gives("contradicted", single("2 - x^0.5"), check="equilibrium", printed="4.02")


def test_a_comment_ends_with_its_line(gives, nnlv, written):
    gives("reproduced", single("0.500*x # growth\n-0.100*x**2"), check="equilibrium", printed="5.00")
    status, printed = nnlv("audit", written(single("0.500*x # growth -0.100*x**2"), check="attractor"))
    assert (status, "dropped as a comment" in printed) == (2, True)


@pytest.mark.parametrize(
    ("numbers", "equation", "cause"),
    [
        ({"K": "20.0"}, "x*(1 - x/K)", "K is a parameter of m, and also in [numbers]"),
        ({"t": "20.0"}, "t - x/K", "t is in [numbers], and also the time"),
        ({"10": "20.0"}, "x*(1 - x/K)", "would hide that number"),
    ],
)
def test_no_name_hides_another(nnlv, written, numbers, equation, cause):
    tables = single(equation, parameters={"K": "10.0"}) | {"numbers": numbers}
    status, printed = nnlv("audit", written(tables, check="value", expression="K", printed="10"))
    assert (status, cause in printed) == (2, True), printed


def test_a_models_own_names_come_first_in_its_equations(gives):
    tables = single("x*(1 - x/K)", parameters={"K": "10.0"}) | {"numbers": {"K": "20.0", "x": "10.0"}}
    gives("reproduced", tables, check="equilibrium", printed="x")


def test_coefficients_beside_outside_are_said_to_be_unused(gives):
    tables = {"paper": paper("x"), "models": {"m": {"r": [1], "A": [[-1]], "outside": "it has a delay"}}}
    assert "r and A played no part" in gives("not_checkable", tables, check="attractor")["reason"]


MANY_MISTAKES = """
paper = { id = "p", titel = "T", citation = "C", species = ["x", "y"] }
data.d = { file = "d.csv" }
data.e = { file = "e.csv", stauts = "original" }
models.a = { parameters = { r = "0,50" }, equations = { x = "x*(1 - z)", y = "2y" }, start = ["1"] }
models.b = { r = [0.5, "1"], A = [[-1, 0], [0, -1]] }
models.c = { r = [1, 1], A = [[-1, 0], [0, -1]], start_time = 3 }
claims = [
  { check = "equilibrium", model = "a", printed = ["1", "1"] },
  { check = "equilibrium", model = "b", printed = ["1", "1"] },
  { check = "equilibrium", model = "c", printed = ["1"] },
  { check = "equilibrium", model = "c", printed = ["14,429", "6,546"] },
  { check = "stabilty", kind = "stable" },
  { check = "error", model = "c", data = "d", metric = "rms", expect = "true", printed = "1" },
  { check = "error", model = "c", data = "d", printed = ["1", "1"] },
  { check = "error", model = "c", data = "e", printed = ["1", "1"] },
]
"""


def test_one_run_reports_every_mistake_once(nnlv, tmp_path):
    (tmp_path / "d.csv").write_text("t,x,y\n0,1,2\n24,2,3\n24,3,4\n48,4,5\n")
    (tmp_path / "e.csv").write_text("t,x,y\n0,1,2\n1,2,3\n")
    (tmp_path / "spec.toml").write_text(MANY_MISTAKES)
    status, printed = nnlv("audit", tmp_path / "spec.toml")
    causes = [
        "did you mean 'title'",
        "'paper.title' is missing",
        "did you mean 'status'",
        "24 is repeated",
        'write "0.50" for a decimal comma',
        '"14429" for thousands',
        '"6546" for thousands',
        "unknown symbol 'z'",
        "write every product with *",
        "start has 1 entries",
        "write 0.5 in quotes",
        "`start_time` is the time of `start`",
        "claim 3 (equilibrium): wrong shape",
        "did you mean 'stability'",
        "claim 6 (error): metric",
        "claim 6 (error): expect",
    ]
    assert status == 2
    assert [printed.count(cause) for cause in causes] == [1] * len(causes), printed
    assert printed.count("spec.toml") == len(causes), printed


def test_a_generated_id_survives_reordering_and_a_mended_number(tmp_path):
    def ids(*claims):
        tables = "paper = { id = 'p', title = 'T', citation = 'C', species = ['x'] }\n"
        lines = [f"[[claims]]\ncheck = 'value'\nexpression = '{e}'\nprinted = '{p}'\n" for e, p in claims]
        (tmp_path / "spec.toml").write_text(tables + "".join(lines))
        return [claim.id for claim, _ in read(str(tmp_path / "spec.toml")).claims]

    first, second = ids(("1 + 1", "2"), ("pi", "3.41"))
    assert ids(("pi", "3.14"), ("2", "2"), ("1 + 1", "2"))[::2] == [second, first]
    assert len(set(ids(("pi", "3.14"), ("pi", "3.1")))) == 2


ENDS = st.lists(st.integers(-12, 12).map(lambda k: k / 4), min_size=2, max_size=2).map(sorted)
EXPONENTS = st.one_of(ENDS, st.integers(-3, 4).map(lambda k: [k, k]))


@given(st.lists(st.tuples(ENDS, EXPONENTS), min_size=1, max_size=3))
def test_a_power_of_intervals_holds_every_value(pairs):
    bases, exponents = np.transpose(np.array(pairs, float), (1, 2, 0))
    try:
        with np.errstate(all="ignore"):
            bounds = Interval(*bases) ** Interval(*exponents)
    except UnboundedError:
        assert (bases[0] <= 0).any()
        return
    grid = np.concatenate([np.linspace(*bases, 25), np.clip(0, *bases)[None]])
    values = grid[:, None] ** np.linspace(*exponents, 5)
    assert ((bounds.low <= values) & (values <= bounds.high)).all()


def test_each_exponent_counts_as_even_or_odd_by_itself():
    exponents = np.array([2.0, 3.0])
    bounds = Interval(np.array([-1.0, -1.0]), np.array([2.0, 2.0])) ** exponents
    np.testing.assert_allclose([bounds.low, bounds.high], [[0, -1], [4, 8]], atol=1e-12)


def test_a_solver_gives_up_early_along_a_jump_but_not_on_stiff_equations():
    calls = []

    def run(formulas, start, end):
        class Counted(Equations):
            def under(self, v, count):
                field = super().under(v, count)
                return lambda t, u: calls.append(t) or field(t, u)

        return solve(
            Counted(formulas, {}), np.array([start]), np.array([0, end]), Inputs.constant(np.zeros(0))
        )

    with np.errstate(all="ignore"):
        assert np.isnan(run([lambda at: -at.u[0] / abs(at.u[0])], [1.0], 10.0)[0, -1]).all()
        assert len(calls) < MOST_WORK / 20
        van_der_pol = [lambda at: at.u[1], lambda at: 1000 * (1 - at.u[0] ** 2) * at.u[1] - at.u[0]]
        assert run(van_der_pol, [2.0, 0.0], 3000.0)[0, -1, 0] == pytest.approx(-1.5106, abs=1e-4)


@pytest.mark.parametrize(
    ("equation", "slope"),
    [
        ("abs(x - 3) - 1", -1),
        ("min(x, 5) - max(2*x - 2, 0)", -1),
        ("(x - 3)^3 + 1", 3),
        ("sqrt(x/2) - exp(x - 2) + log(x/2)*cos(x - 2) + tanh(sin(x - 2))", 0.75),
    ],
)
def test_every_function_has_its_derivative(gives, equation, slope):
    gives("reproduced", single(equation), check="eigenvalues", near=[2], printed=f"{slope:.9f}")


def test_a_cusp_has_no_eigenvalue(gives):
    gives("not_checkable", single("sqrt(x) - x"), check="stability", present=[], kind="unstable")


def test_a_misspelt_key_hides_no_mistake_in_its_table(nnlv, written):
    tables = single("x*(1 - z)", solver="ode45", strat=["1"]) | {"scenario": {"s": {}}}
    _, printed = nnlv("audit", written(tables, check="scenario", time=1, printed=["1", "2"]))
    for cause in ["mean 'start'", "mean 'scenarios'", 'is "adaptive"', "unknown symbol 'z'", "wrong shape"]:
        assert cause in printed


def test_keys_and_parameters_that_play_no_part_are_pointed_out(gives):
    tables = single("x*(1 - x/K)", parameters={"K": "10.0", "crowding": "0.30"})
    assert "crowding: is a term missing" in str(
        gives("reproduced", tables, check="equilibrium", printed="10.0")
    )
    euler = {"c": ["0"], "a": [], "b": ["1"], "order": 1}
    assert "`model` plays no part" in str(gives("reproduced", tables, check="tableau", model="m", **euler))
