"""On the example's tables: no verdict depends on what is beside the point, and no key is ignored."""

import tomllib

import numpy as np
import pytest
from scipy.optimize import least_squares

from nnlv_ref.audit.run import audit

from .conftest import EXAMPLE
from .spelling import digits, lotka_volterra, solution

R = np.array([0.818, 0.599])
A = -R[:, None] * [[1, 0.650], [0.401, 1]] / [[204.5], [149.4]]
FIELD = lotka_volterra(R, A)
DAYS = np.arange(24.0)
ON_COUNTS = {"model": "competition", "data": "counts"}


@pytest.fixture
def pond(spec):
    return tomllib.loads(spec.example)


@pytest.fixture
def counts(spec, tmp_path):
    return np.loadtxt(tmp_path / "pond.csv", delimiter=",", skiprows=2)[:, 1:]


def rmse(misses):
    return np.sqrt((misses**2).mean(axis=0))


def test_a_seeded_baseline_is_consistent_at_every_seed(gives, pond):
    pond["baselines"]["evolved"] = {"method": "evolution"}
    claim = {"check": "error", "data": "counts", "source": "evolved"}
    errors = gives("not_reproduced", pond, **claim, printed=["50", "50"])["computed"]
    for seed in 0, 1:
        gives("consistent", pond, seed, **claim, printed=digits(errors))


def test_an_unused_model_changes_no_estimate(gives, pond, counts):
    design = np.column_stack([np.ones(23), counts[:-1, 0]])
    slope = np.linalg.lstsq(design, np.diff(np.log(counts[:, 0])))[0][1]
    claim = {"check": "value", "data": "counts", "expression": "estimate('log-difference', 'green', 'green')"}
    alone = {"r": ["0.7", "0.5"], "A": [["-0.004", 0], [0, "-0.004"]]}
    for models in {"alone": alone}, {"linear": pond["models"]["linear"], "alone": alone}:
        gives("reproduced", pond | {"models": models, "scenarios": {}}, **claim, printed=digits(slope))


def test_the_order_of_splits_does_not_decide_the_signs(gives, pond):
    for splits in [[3, 2], [18, 6]], [[18, 6], [3, 2]]:
        pond["data"]["counts"]["splits"] = splits
        gives("reproduced", pond, check="signs", model="linear", data="counts")


def test_an_explanation_is_tried_on_rebuilt_data(gives, pond, counts):
    error = rmse(counts - solution(FIELD, counts[0], DAYS))[0]
    pond["data"]["digitised"]["splits"] = []
    claim = {"check": "error", "model": "competition", "data": "digitised", "series": "green"}
    gives("not_reproduced", pond, **claim, printed=digits(100 * error))
    gives("explained", pond, **claim, printed=digits(100 * error), explanations=["decimal-point"])


def test_a_spelt_out_explanation_is_tried_on_rebuilt_data(gives, pond):
    claim = {"check": "value", "data": "digitised", "expression": "value('data', 'green', '3')"}
    gives("explained", pond, **claim, printed="15.2", explanations={"Day 4": "value('data', 'green', '4')"})


def test_the_rounding_of_the_data_reaches_a_no_change_forecast(gives, pond, counts):
    error = rmse(counts[20:, 0] - (counts[19, 0] - 0.004))
    claim = {"check": "error", "data": "counts", "source": "no-change", "series": "green", "rows": "20.."}
    pond["data"]["counts"]["status"] = "rounded"
    gives("reproduced", pond, **claim, printed=digits(error, 5))
    pond["data"]["counts"]["status"] = "original"
    gives("not_reproduced", pond, **claim, printed=digits(error, 5))


def test_a_fitted_start_is_held_to_the_printed_one(gives, pond):
    claim = {"check": "refit", **ON_COUNTS, "start": "fitted", "loss": "log"}
    gives("reproduced", pond, **claim)
    pond["models"]["competition"]["start"] = ["1.94", "39.9"]
    gives("not_reproduced", pond, **claim)


def test_a_run_is_accurate_from_a_start_far_from_the_data(gives, pond, counts):
    pond["models"]["competition"]["start"] = ["9000.0", "7000.0"]
    errors = rmse((counts - solution(FIELD, [9000, 7000], DAYS))[1:])
    gives(
        "reproduced", pond, check="error", **ON_COUNTS, start="printed", rows="1..", printed=digits(errors, 6)
    )


def test_a_missing_claim_may_mention_a_baseline(gives, pond):
    gives("not_checkable", pond, check="missing", missing="The order of 'arima' is not given.")


def test_a_root_with_a_negative_entry_is_remarked_on(gives, pond):
    pond["models"]["competition"]["parameters"]["a21"] = "0.901"
    blue = (149.4 - 0.901 * 204.5) / (1 - 0.901 * 0.650)
    claim = gives(
        "reproduced",
        pond,
        check="value",
        model="competition",
        expression="root('blue')",
        printed=digits(blue),
    )
    assert "negative" in " ".join(claim["notes"])


def test_a_root_may_be_that_of_some_species(gives, pond):
    gives(
        "reproduced", pond, check="value", expression="root('green', 'competition', 'green')", printed="204.5"
    )


@pytest.mark.parametrize("scale", ["plain", "log"])
def test_an_error_from_a_fitted_start(gives, pond, counts, scale):
    scaled = np.log if scale == "log" else np.asarray
    fit = least_squares(
        lambda start: (scaled(solution(FIELD, start, DAYS)) - scaled(counts)).ravel(), counts[0]
    )
    errors = rmse(fit.fun.reshape(-1, 2))
    claim = {"check": "error", **ON_COUNTS, "start": "fitted", "scale": scale}
    gives("reproduced", pond, **claim, printed=digits(errors))
    gives("not_reproduced", pond, **claim, printed=digits(errors / 1.5))


def test_an_expression_knows_pi(gives, pond):
    gives("reproduced", pond, check="value", model="competition", expression="2 * pi / r1", printed="7.68")


def test_refitted_numbers_are_named(gives, pond):
    claim = gives("reproduced", pond, check="refit", **ON_COUNTS, start="fitted", loss="log")
    assert "K2 = 149.38" in claim["shown"]


def test_a_regression_refuses_a_scale(nnlv, written, pond):
    keys = {"check": "error", "data": "counts", "source": "integral", "scale": "log", "printed": ["1", "1"]}
    status, printed = nnlv("audit", written(pond, **keys))
    assert status == 2
    assert "takes no `scale`" in printed


@pytest.mark.parametrize(
    "rows",
    [
        "green,blue\n1.5,40\n2.9,58\n2.4,50\n",
        "day,green,blue\n0,1.5,40\n0,2.9,58\n1,2.4,50\n",
        "day,site,green,blue\n0,a,1.5,40\n0,b,2.9,58\n1,a,2.4,50\n1,b,7,9\n",
        "day,green,blue\n01/02/2020,1.5,40\n01/03/2020,2.9,58\n02/04/2020,2.4,50\n",
        "day;green;blue\n1;1.500;40\n2;2.900;58\n3;2,400;50\n",
    ],
)
def test_a_message_about_data_advises_no_option_of_fit(nnlv, written, pond, tmp_path, rows):
    path = written(pond, check="error", **ON_COUNTS, printed=["1", "1"])
    (tmp_path / "pond.csv").write_text(rows)
    status, printed = nnlv("audit", path)
    assert status == 2
    assert " --" not in printed


def test_the_example_gives_the_verdicts_and_the_values_that_it_expects():
    path = EXAMPLE / "pond.toml"
    for written, found in zip(tomllib.loads(path.read_text("utf-8"))["claims"], audit([str(path)])["claims"]):
        assert found["verdict"] == written["expect"], found["reason"]
        if "expect_value" in written:
            expected = np.array(written["expect_value"], float)
            assert np.ravel(found["computed"]) == pytest.approx(expected.ravel(), rel=1e-3)
