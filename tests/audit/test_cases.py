"""Small specs on which an auditor easily goes wrong, and specs written for the first release."""

import shutil
from pathlib import Path

import pytest

from nnlv_ref.audit.run import Options, audit

CASES = Path(__file__).with_name("cases")
RELEASE = Path(__file__).with_name("release")
RIGHT = {
    "absent": ["reproduced"],
    "attractor": ["not_reproduced"],  # no `domain` says which starts are allowed
    "bare-integer": ["reproduced"] * 2,
    "centre": ["not_checkable"],  # the true trace is 0, and rounding allows either sign
    "default-status": ["reproduced"],
    "euler": ["consistent"],
    "late-rows": ["reproduced"] * 2,
    "long": ["reproduced"],
    "n10": ["reproduced"] * 3 + ["not_checkable", "reproduced"],  # 110 numbers are too many to refit
    "quoted-zero": ["contradicted"] * 4,
    "rebuilt": ["consistent"],
    "saddle-focus": ["reproduced"] * 2,
    "stability-explained": ["contradicted"] * 2,
    "stiff": ["reproduced"],
    "trailing-zeros": ["reproduced"],
    "truncated": ["explained"],
    "wide": ["not_checkable"] * 3,
    "witness-missed": ["reproduced"],
    "chatter-slow": ["not_checkable"],
    "eigenvalues-at-rounded-point": ["reproduced"],
    "equations-no-root": ["contradicted"] * 2,
    "euler-chance-pass": ["not_reproduced"],
    "grey": ["reproduced"] * 2,
    "hash-drops-terms": ["reproduced"],
    "literal": ["reproduced"],
    "lyapunov-seed": ["not_reproduced"],
    "lyapunov-too-weak": ["not_checkable"],
    "near": ["not_reproduced"],
    "neutral-line": ["reproduced"] * 2,
    "percent-cell": ["reproduced"],
    "percent-expression": ["reproduced"],
    "relation-undecided": ["not_reproduced"],
    "replicates": ["reproduced"],
    "replicator-attractor": ["not_checkable"],
    "solver-digits": ["consistent"] * 2,
    "tableau-decimals": ["reproduced"],
    "wrong-start": ["not_reproduced"],
}
UNSAID = {  # honest papers, and the convention that each leaves unsaid
    "arima-no-drift": ("drift", False),
    "arima-one-step": ("prediction", "one-step"),
    "calendar-t": ("time_origin", 2001),
    "invasion-log-rate": ("growth", "log"),
    "leslie-one-step": ("prediction", "one-step"),
    "peak": ("extremes", "between-rows"),
    "period-from-start": ("cycle", "start"),
    "printed-start": ("start", "printed"),
    "r2-correlation": ("form", "correlation"),
    "refit-start": ("start", "fitted"),
    "ridge-threshold-unbiased": ("last_fit", "unpenalised"),
}
REFUSED = {"bytes": "only numbers, names", "tower": "too large", "name-twice": "rename one"}


def claims(name, **options):
    return audit([str(CASES / f"{name}.toml")], Options(**options))["claims"]


def test_every_case_is_listed():
    assert {path.stem for path in CASES.glob("*.toml")} == {*RIGHT, *UNSAID, *REFUSED}


@pytest.mark.parametrize("name", RIGHT)
def test_a_case_gets_its_right_verdicts(name):
    found = claims(name)
    assert [claim["verdict"] for claim in found] == RIGHT[name], [claim["reason"] for claim in found]


@pytest.mark.parametrize("name", UNSAID)
def test_an_honest_case_passes_and_names_its_convention(name):
    for claim in claims(name):
        assert claim["verdict"] == "reproduced", claim["reason"]
        assert UNSAID[name] in [(one["key"], one["value"]) for one in claim["conventions"]]


def test_a_message_shows_more_digits_than_are_printed():
    assert "2.5541122" in claims("solver-digits")[0]["reason"]


@pytest.mark.parametrize("name", REFUSED)
def test_a_case_that_has_no_one_meaning_is_refused(name, nnlv):
    status, printed = nnlv("audit", CASES / f"{name}.toml")
    assert status == 2
    assert "claim " in printed
    assert REFUSED[name] in printed


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_witness_is_found_whatever_the_seed(seed):
    assert claims("witness-missed", seed=seed)[0]["verdict"] == "reproduced"
    assert claims("n10", seed=seed, claims=["n10.1"])[0]["verdict"] == "reproduced"


def test_an_absent_species_invasion_rate_is_shown_apart():
    assert "z 0.78" in " ".join(claims("absent")[0]["notes"])


def test_cut_digits_are_named_as_the_explanation():
    assert claims("truncated")[0]["evidence"]["explanation"]["name"] == "truncated"


@pytest.mark.parametrize(("start_time", "verdict"), [(0, "reproduced"), (8, "not_reproduced")])
def test_a_stated_start_time_is_the_only_one_tried(tmp_path, start_time, verdict):
    shutil.copy(CASES / "late-rows.csv", tmp_path)
    text = (CASES / "late-rows.toml").read_text()
    path = tmp_path / "timed.toml"
    path.write_text(text.replace("[models.m]", f"[models.m]\nstart_time = {start_time}"))
    assert audit([str(path)])["claims"][0]["verdict"] == verdict


@pytest.mark.parametrize("name", ["starter", "pond", "manual"])
def test_a_spec_of_the_first_release_still_opens(name, spec, tmp_path):
    path = shutil.copy(RELEASE / f"{name}.toml", tmp_path)
    found = audit([str(path)], Options(quick=True))["claims"]
    changed = {claim["id"]: claim["verdict"] for claim in found if claim["changed"]}
    # Rebuilt data now carry an error, and the default one is as large as that printed misfit.
    assert changed == ({"pond.error.blue": "not_checkable"} if name == "pond" else {})
