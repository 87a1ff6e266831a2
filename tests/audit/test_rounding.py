"""Tolerances come from printed digits, and proofs hold for every rounding."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnlv_ref import equilibrium, jacobian
from nnlv_ref.audit.proofs import root_bounds, spectrum
from nnlv_ref.audit.scope import Scope
from nnlv_ref.audit.sections import Inputs
from nnlv_ref.model import split

PAPER = '[paper]\nid = "p"\ntitle = "T"\ncitation = "C"\nspecies = ["a", "b"]\n'


@pytest.mark.parametrize(
    ("number", "printed", "verdict", "thanks_to_rounding"),
    [
        ('"0.50"', '"1.0"', "reproduced", False),
        ('"0.50"', '"1.008"', "reproduced", True),
        ('"0.50"', '"1.011"', "contradicted", None),
        ('"0.5"', '"1.011"', "reproduced", True),
        ('{ value = "0.5", decimals = 2 }', '"1.011"', "contradicted", None),
        ('{ value = "0.5", exact = true }', '"1.001"', "contradicted", None),
        ('"50%"', '"100.9%"', "reproduced", True),
        ('"\N{MINUS SIGN}5.0e-1"', "-1", "reproduced", False),
    ],
)
def test_digits_set_the_tolerance(judged, number, printed, verdict, thanks_to_rounding):
    claim = judged(
        f'check = "value"\nexpression = "2 * x"\nprinted = {printed}', f"{PAPER}[numbers]\nx = {number}"
    )
    assert (claim["verdict"], claim["evidence"].get("thanks_to_rounding")) == (verdict, thanks_to_rounding)


def test_a_misquoted_last_digit_is_not_saved_by_a_tie(judged):
    claim = judged('check = "value"\nexpression = "x"\nprinted = "0.51"', f'{PAPER}[numbers]\nx = "0.50"')
    assert claim["verdict"] == "contradicted"


def test_values_that_are_each_in_range_must_also_hold_together(judged):
    keys = 'check = "value"\nexpression = ["x", "x"]\nprinted = ["0.496", "0.504"]'
    claim = judged(keys, f'{PAPER}[numbers]\nx = "0.50"')
    assert (claim["verdict"], claim["evidence"]["basis"]) == ("contradicted", "numerical search")


@pytest.mark.parametrize(("printed", "verdict"), [("0.94", "explained"), ("0.90", "contradicted")])
def test_an_explanation_must_give_the_printed_digits(judged, printed, verdict):
    model = f'{PAPER}[models.m]\nr = ["3.000", "0.200"]\nA = [[-1, 0], [0, -1]]'
    keys = f'check = "equilibrium"\nprinted = ["{printed}", "0.06"]\nexplanations = ["rescaled-root"]'
    assert judged(keys, model)["verdict"] == verdict


def test_a_kind_that_rounding_leaves_open_is_not_contradicted(judged):
    model = f'{PAPER}[models.m]\nr = ["1.1", "0.9"]\nA = [["-1.0", "-0.03"], ["0.1", "-1.0"]]'
    for kind in "node", "focus":
        claim = judged(f'check = "stability"\nkind = "{kind}"', model)
        assert (claim["verdict"], claim["evidence"].get("basis")) == ("reproduced", None)


@given(st.integers(1, 4), st.integers(0, 10**6))
def test_proved_bounds_hold_at_random_corners(n, seed):
    rng = np.random.default_rng(seed)
    A = (rng.uniform(-0.7, 0.7, (n, n)) - 1.5 * np.eye(n)).round(3)
    r = (-A @ rng.uniform(0.5, 1.5, n)).round(3)
    text = np.vectorize("{:.3f}".format)
    paper = {"id": "p", "title": "", "citation": "", "species": list("abcd"[:n])}
    model = {"r": text(r).tolist(), "A": text(A).tolist()}
    scope = Scope(Inputs.model_validate({"paper": paper, "models": {"m": model}}), {}, 0, None)
    face = list(range(rng.integers(1, n + 1)))
    r, A = split(np.column_stack([r, A]) + 5e-4 * rng.choice([-1, 1], (200, n, n + 1)))
    u = np.zeros((200, n))
    u[:, face] = equilibrium(r[:, face], A[:, face][..., face])
    bounds, discs = root_bounds(scope, face), spectrum(scope, face)
    assert ((bounds[:, 0] <= u) & (u <= bounds[:, 1])).all()
    distances = np.abs(np.linalg.eigvals(jacobian(r, A, u))[..., None] - discs.centres)
    assert (distances <= discs.radii + 1e-14).any(axis=-1).all()
