"""One test for each claim of each shipped spec. A new claim needs no code here."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from nnlv_ref import rhs
from nnlv_ref.audit.figures import solver_errors
from nnlv_ref.audit.run import audit
from nnlv_ref.audit.spec import BUNDLED, load
from nnlv_ref.model import jacobian, split

ROOT = Path(__file__).parents[2]
NAMES = [*BUNDLED, str(ROOT / "examples" / "audit" / "pond.toml")]
CLAIMS = [pytest.param(name, claim, id=claim.id) for name in NAMES for claim, _ in load(name).claims]


@cache
def entries(name):
    return {claim["id"]: claim for claim in audit([name])["claims"]}


@pytest.mark.parametrize(("name", "claim"), CLAIMS)
def test_claim(name, claim):
    found = entries(name)[claim.id]
    assert found["verdict"] == claim.expect, f"{claim.id} is {found['verdict']}: {found['reason']}"
    computed = [] if found["computed"] is None else np.ravel(found["computed"]).tolist()
    recorded = [entry.literal() for entry in claim.expect_value or []]
    assert computed == [pytest.approx(number.value, abs=2 * number.half + 1e-12) for number in recorded]
    assert name not in BUNDLED or found["conclusion"] != "not assessed", "it needs a finding"


def test_the_committed_report_has_todays_claims_and_verdicts():
    committed = json.loads((ROOT / "reports" / "audit.json").read_text("utf-8"))["claims"]
    current = [claim for name in BUNDLED for claim in entries(name).values()]
    assert [(c["id"], c["statement"], c["verdict"]) for c in committed] == [
        (c["id"], c["statement"], c["verdict"]) for c in current
    ]


def test_one_set_of_coefficients_gives_the_printed_equilibrium_and_eigenvalues():
    """Worked again from the reported inputs, without the audit's machinery."""
    inputs, claim = load("crypto").inputs, entries("crypto")["crypto.eigenvalues"]
    r, A = split(np.reshape(list(claim["evidence"]["inputs"].values()), (3, 4)))
    point = np.linalg.solve(A, -r) / np.linalg.solve(A, -r).sum()
    eigenvalues = np.linalg.eigvals(jacobian(r, A, point))
    found = [*r, *A.ravel(), *point, *np.real_if_close(np.sort(eigenvalues))]
    model = inputs.models["eq21"]
    printed = [*model.r, *np.ravel(model.A), *inputs.numbers["equilibrium"], *inputs.numbers["eigenvalues"]]
    assert [f"{value:.4f}" for value in found] == [entry.value for entry in printed]
    assert np.abs(rhs(r, A, point)).max() > 0.01


@pytest.mark.parametrize("name", ["equilibrium", "eigenvalues", "node", "locally-stable", "unique-attractor"])
def test_algebraic_claims_are_proved(name):
    assert entries("crypto")[f"crypto.{name}"]["evidence"]["basis"] == "proved"


@pytest.mark.parametrize(("paper", "model"), [(p, m) for p in BUNDLED for m in load(p).inputs.models])
def test_rk4_has_order_four_against_dop853_on_each_published_system(paper, model):
    table = load(paper).inputs.models[model]
    r, A = (np.vectorize(lambda entry: entry.literal().value)(part) for part in (table.r, table.A))
    counts = np.array([80, 160, 320, 640])
    start = np.array([0.3, 0.6, 0.1])  # far from rest, so that RK4's error stays above DOP853's own
    slope = np.polyfit(np.log(counts), np.log(solver_errors(r, A, start, 10, counts)), 1)[0]
    assert -slope == pytest.approx(4, abs=0.1)
