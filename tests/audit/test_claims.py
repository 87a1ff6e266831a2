"""One test for each claim of each shipped spec, which judges that claim alone."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from nnlv_ref.audit.claims import judge
from nnlv_ref.audit.entries import claim_entry
from nnlv_ref.audit.figures import STEP_COUNTS, solver_errors
from nnlv_ref.audit.loading import BUNDLED, load
from nnlv_ref.audit.quantities.equilibria import printed_dynamics
from nnlv_ref.audit.quantities.series import series
from nnlv_ref.audit.run import Options, study_of
from nnlv_ref.metrics import rmse
from nnlv_ref.model import jacobian, rhs, split
from nnlv_ref.support.files import plain

ROOT = Path(__file__).parents[2]
SPECS = {name: load(name) for name in [*BUNDLED, str(ROOT / "examples" / "audit" / "pond.toml")]}
CLAIMS = {claim.id: (name, claim, checks) for name, spec in SPECS.items() for claim, checks in spec.claims}


@cache
def study(name):
    """Shared, so that claims which rest on the same searches run them once."""
    return study_of(SPECS[name], Options())


@np.errstate(all="ignore")
def entry(claim_id):
    name, claim, checks = CLAIMS[claim_id]
    return plain(claim_entry(judge(claim, checks, SPECS[name], study(name)), name, command=""))


@pytest.mark.parametrize("claim_id", CLAIMS)
def test_claim(claim_id):
    name, claim, _ = CLAIMS[claim_id]
    found = entry(claim_id)
    assert found["verdict"] == claim.expect, f"{claim_id} is {found['verdict']}: {found['reason']}"
    if claim.expect_value:
        recorded = [number.literal() for number in claim.expect_value]
        close = [pytest.approx(number.value, abs=2 * number.half + 1e-12) for number in recorded]
        assert np.ravel(found["computed"]).tolist() == close
    if name in BUNDLED and claim.expect not in ("reproduced", "consistent"):
        assert claim.finding, f"{claim_id} needs a finding, which says whether it matters"


def test_the_committed_report_has_the_specs_claims_and_verdicts():
    committed = json.loads((ROOT / "reports" / "audit.json").read_text("utf-8"))["claims"]
    assert [(claim["id"], claim["statement"], claim["verdict"]) for claim in committed] == [
        (claim.id, claim.statement, claim.expect) for name in BUNDLED for claim, _ in SPECS[name].claims
    ]


def test_one_set_of_coefficients_gives_the_printed_equilibrium_and_eigenvalues():
    """Worked again from the reported inputs, without the audit's machinery."""
    tables = SPECS["crypto"].tables
    inputs = entry("crypto.eigenvalues")["evidence"]["inputs"]
    r, A = split(np.reshape(list(inputs.values()), (3, 4)))
    root = np.linalg.solve(A, -r)
    point = root / root.sum()
    eigenvalues = np.linalg.eigvals(jacobian(r, A, point))
    found = [*r, *A.ravel(), *point, *np.real_if_close(np.sort(eigenvalues))]
    model = tables.models["eq21"]
    printed = [*model.r, *np.ravel(model.A), *tables.numbers["equilibrium"], *tables.numbers["eigenvalues"]]
    assert [f"{value:.4f}" for value in found] == [number.value for number in printed]
    assert np.abs(rhs(r, A, point)).max() > 0.01


def test_the_scoring_finding_counts_the_wins_over_arima_rightly():
    crypto = study("crypto")
    data = series(crypto, "data", "test")

    def errors(*source_and_rows):
        predicted = series(crypto, *source_and_rows)
        problems = crypto.problems(predicted.dependencies)
        return np.array([rmse(data.at(problem), predicted.at(problem)) for problem in problems])

    arima = errors("arima212", "test")
    late, early = ((errors("eq21", "test", start) < arima).sum() for start in ("window", "first"))
    sentence = f"wins {late} of our {arima.size} comparisons, where from August 2015 it wins {early}."
    assert sentence in SPECS["crypto"].findings["scoring"].text


@pytest.mark.parametrize("name", ["equilibrium", "eigenvalues", "node", "locally-stable", "second-state"])
def test_algebraic_claims_are_proved(name):
    assert entry(f"crypto.{name}")["evidence"]["basis"] == "proved"


@pytest.mark.parametrize(("paper", "model"), [(p, m) for p in BUNDLED for m in SPECS[p].tables.models])
def test_rk4_has_order_four_against_dop853_on_each_published_system(paper, model):
    start = np.array([0.3, 0.6, 0.1])  # far from rest, so that RK4's error stays above DOP853's own
    errors = solver_errors(printed_dynamics(study(paper).model(model)), start, np.empty(0), (0, 10))
    slope = np.polyfit(np.log(STEP_COUNTS), np.log(errors), 1)[0]
    assert -slope == pytest.approx(4, abs=0.1)
