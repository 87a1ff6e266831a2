"""The runner holds a wrong audit to account."""

import tomllib
from pathlib import Path

import pytest

from benchmarks.calibration import runner
from benchmarks.calibration.__main__ import main

HONEST = "0"
MISTAKEN = "6"


def audit_that_says(verdict):
    def audit(paths, options):
        claims = tomllib.loads(Path(paths[0]).read_text("utf-8"))["claims"]
        return {"claims": [{"id": claim["id"], "verdict": verdict, "reason": "Why not."} for claim in claims]}

    return audit


@pytest.mark.parametrize(
    ("seed", "verdict", "shortfall"),
    [
        (HONEST, "contradicted", "falsely-accused"),
        (HONEST, "not_checkable", "undecided"),
        (MISTAKEN, "consistent", "falsely-passed"),
        (MISTAKEN, "not_checkable", "undecided"),
    ],
)
def test_a_wrong_verdict_fails_the_run_and_its_spec_is_kept(seed, verdict, shortfall, monkeypatch, tmp_path):
    monkeypatch.setattr(runner, "audit", audit_that_says(verdict))
    assert main(["--seeds", seed, "--keep", str(tmp_path)]) == 1
    kept = list(tmp_path.glob(f"{shortfall}/*/spec.toml"))
    assert len(kept) == len(runner.generate(int(seed)).claims)
    for path in kept:
        [claim] = tomllib.loads(path.read_text("utf-8"))["claims"]
        assert claim["id"] == path.parent.name


def test_right_verdicts_pass(monkeypatch):
    monkeypatch.setattr(runner, "audit", audit_that_says("reproduced"))
    assert main(["--seeds", HONEST]) == 0


def test_an_exception_is_a_failure(monkeypatch):
    monkeypatch.setattr(runner, "audit", lambda paths, options: 1 / 0)
    judgements = runner.examine(int(HONEST), {})
    assert {judgement.shortfall for judgement in judgements} == {"exception"}
    assert "ZeroDivisionError" in judgements[0].reason
