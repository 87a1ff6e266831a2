"""The four rules of conventions: what is listed, what may contradict, and what numbers establish."""

import numpy as np
import pytest
from scipy.optimize import curve_fit

from nnlv_ref.audit.run import Options, audit

from .spelling import digits, paper, toml

TIMES = np.arange(9) / 2
COUNTS = (1 / (1 + 9 * np.exp(-2 * TIMES)) + np.random.default_rng(0).normal(0, 0.02, 9) * (TIMES > 0)).round(
    4
)
LOGISTIC = {"r": ["2.00000"], "A": [["-2.00000"]], "start": "0.100000"}
RUNS = {"paper": paper("x"), "models": {"m": LOGISTIC}, "scenarios": {"s": {}}}


def exactly(time):
    return 1 / (1 + 9 * np.exp(-2 * time))


def by_euler(time, step=0.25):
    x = 0.1
    for _ in range(round(time / step)):
        x += step * 2 * x * (1 - x)
    return x


def state(time, value, count=4):
    return {"check": "scenario", "time": time, "printed": digits(value, count)}


def sources(claim):
    return {one["key"]: (one["value"], one["source"]) for one in claim["conventions"]}


@pytest.fixture
def audited(tmp_path):
    """The entries of several claims on the same tables."""

    def run(tables, *claims, only=()):
        document = tables | {"claims": [{"id": f"c{k}", **claim} for k, claim in enumerate(claims)]}
        path = tmp_path / "paper.toml"
        path.write_text("".join(f"{key} = {toml(value)}\n" for key, value in document.items()))
        return audit([str(path)], Options(claims=only))["claims"]

    return run


@pytest.fixture
def fitted(save):
    return {"paper": paper("x"), "models": {"m": dict(LOGISTIC)}, "data": save("t,x", zip(TIMES, COUNTS))}


@pytest.mark.parametrize(
    "claim",
    [
        {"check": "error", "printed": "0.5000"},
        {"check": "error", "metric": "r2", "printed": "0.1000"},
        {"check": "value", "expression": "highest('m', 'x')", "printed": "3.000"},
        {"check": "relation", "holds": "rmse('m') > 1"},
        {"check": "regression", "method": "central-difference"},
        {"check": "refit", "fixed": "r[x]", "loss": "log", "tolerance": 1e-6},
    ],
    ids=lambda claim: claim["check"],
)
def test_stating_what_we_assumed_settles_a_claim(gives, fitted, claim):
    open_keys = [one for one in gives("not_reproduced", fitted, **claim)["conventions"] if one["open"]]
    reason = gives("not_reproduced", fitted, **claim)["reason"]
    claim = dict(claim)
    for one in open_keys:
        assert one["text"] in reason
        assert f"{one['key']}`" in reason
        (fitted["models"]["m"] if one["table"] else claim)[one["key"]] = one["value"]
    settled = gives("contradicted", fitted, **claim)
    assert {one["key"] for one in settled["conventions"] if one["source"] != "stated"} == {"digits"}


def test_pure_mathematics_keeps_its_proof(gives):
    claim = gives("contradicted", RUNS, check="equilibrium", printed="1.200")
    assert (claim["evidence"]["basis"], list(sources(claim))) == ("proved", ["digits"])


def test_a_convention_that_we_do_not_know_is_never_contradicted(gives, fitted):
    relative = np.sqrt(np.mean((COUNTS - exactly(TIMES)) ** 2)) / np.ptp(COUNTS) ** 3
    fitted["models"]["m"]["solver"] = "adaptive"
    stated = {"metric": "rmse", "rows": "all", "scale": "plain", "start": "printed"}
    gives("not_reproduced", fitted, check="error", printed=digits(relative), **stated)


def test_several_numbers_establish_a_solver_that_one_could_not(audited):
    claims = [state(time, by_euler(time, 0.5), 2) for time in (1, 1.5, 2)]
    assert audited(RUNS, claims[0])[0]["verdict"] == "not_reproduced"
    for claim in audited(RUNS, *claims):
        assert claim["verdict"] == "consistent"
        assert (sources(claim)["solver"], sources(claim)["step"]) == (
            ("euler", "inferred"),
            (0.5, "inferred"),
        )


def test_the_rest_are_judged_under_an_inferred_solver(audited):
    claims = [state(1, by_euler(1)), state(2, by_euler(2)), state(1.5, 10 * by_euler(1.5))]
    [slip] = audited(RUNS, *claims, only=["c2"])
    assert slip == audited(RUNS, *claims)[2]
    assert (slip["verdict"], sources(slip)["step"]) == ("not_reproduced", (0.25, "inferred"))
    assert slip["computed"] == pytest.approx(by_euler(1.5))
    assert slip["causes"][0]["id"] == "decimal-point"


def test_the_solver_that_gives_one_number_must_give_the_others(audited):
    odd_one = state(1.5, by_euler(1.5))
    assert audited(RUNS, odd_one)[0]["verdict"] == "consistent"
    found = audited(RUNS, state(0.5, exactly(0.5)), state(1, exactly(1)), odd_one)
    assert [claim["verdict"] for claim in found] == ["reproduced", "reproduced", "not_reproduced"]
    assert sources(found[2])["solver"] == ("adaptive", "inferred")


def test_a_paper_rounds_or_cuts_its_digits_throughout(audited):
    def fraction(expression, printed, **keys):
        return {"check": "value", "expression": expression, "printed": printed, **keys}

    tables = {"paper": paper("x")}
    cut = fraction("2 / 3", "0.666")
    rounded = [fraction("1 / 6", "0.167"), fraction("5 / 9", "0.556")]
    assert audited(tables, cut, fraction("1 / 6", "0.166"))[0]["verdict"] == "explained"
    [alone, *_] = audited(tables, cut, *rounded)
    assert (alone["verdict"], alone["causes"][0]["id"]) == ("not_reproduced", "truncated")
    assert audited(tables, cut | {"explanations": ["truncated"]}, *rounded)[0]["verdict"] == "explained"


def test_a_way_of_scoring_is_inferred_from_the_other_claims(audited, fitted):
    grown = COUNTS[:-1] * np.e / (1 + COUNTS[:-1] * (np.e - 1))
    misses = np.abs(grown - COUNTS[1:])
    right = {"check": "error", "metric": "mae", "printed": digits(misses.mean())}
    slipped = {"check": "error", "metric": "sse", "printed": digits(100 * misses @ misses)}
    _, slip = audited(fitted, right, slipped)
    assert (slip["verdict"], sources(slip)["prediction"]) == ("not_reproduced", ("one-step", "inferred"))
    assert slip["causes"][0]["id"] == "decimal-point"


@pytest.mark.parametrize(
    ("claim", "idle"),
    [
        (
            {"check": "value", "expression": "1 / 4", "printed": "0.25", "prediction": "one-step"},
            "prediction",
        ),
        ({"check": "equilibrium", "printed": "1.000", "data": "d"}, "data"),
        ({"check": "error", "printed": "0.1", "prediction": "one-step", "start": "first"}, "start"),
        ({"check": "error", "printed": "0.1", "scored": "restored"}, "scored"),
    ],
)
def test_no_key_is_ignored_in_silence(judged_on, fitted, claim, idle):
    assert f"`{idle}` plays no part in this claim." in judged_on(fitted, **claim)["notes"]


def test_a_number_read_off_a_run_may_miss_a_little_unless_it_is_the_limit(gives):
    gives("consistent", RUNS, check="scenario", printed="0.9950")
    gives("not_reproduced", RUNS, check="scenario", printed="0.9500")
    gives("contradicted", RUNS, check="scenario", printed="0.9950", measured="limit")


def test_a_run_from_the_data_may_continue_from_a_fitted_start(gives, fitted):
    def from_start(time, start):
        return 1 / (1 + (1 / start - 1) * np.exp(-2 * time))

    [start], _ = curve_fit(from_start, TIMES, COUNTS, [0.1])
    fitted["models"]["m"]["solver"] = "adaptive"
    claim = state(0.75, from_start(0.75, start), 5)
    gives("reproduced", fitted | {"scenarios": {"s": {"data": "d"}}}, **claim)
    gives("contradicted", fitted | {"scenarios": {"s": {"data": "d", "row": "#1"}}}, **claim)


def test_the_rounding_of_the_data_reaches_a_fitted_start(gives, fitted):
    fitted["data"]["d"] |= {"status": "rounded", "decimals": 2}
    claim = {"check": "value", "expression": "value('m', 'x', '#2')", "start": "fitted"}
    as_printed = gives("not_reproduced", fitted, **claim, printed="9.000")["computed"]
    gives("reproduced", fitted, **claim, printed=digits(as_printed + 0.002))


def test_a_misprint_that_one_claim_shows_is_offered_for_the_others(audited):
    misprinted = RUNS | {"models": {"m": LOGISTIC | {"A": [["-2.60000"]]}}}
    table = {"check": "scenario", "time": [0.5, 1, 2], "printed": digits([[exactly(t)] for t in (0.5, 1, 2)])}
    for claim in audited(misprinted, table, {"check": "equilibrium", "printed": "1.000"}):
        assert "about -2 for m.A[x,x]" in claim["causes"][0]["text"]
