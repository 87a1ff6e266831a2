"""The runner holds a wrong audit to account."""

import tomllib
from itertools import count
from pathlib import Path

import pytest

from benchmarks.calibration import runner
from benchmarks.calibration.__main__ import main
from benchmarks.calibration.authors import family_and_author


def seed_of(author):
    return next(seed for seed in count() if family_and_author(seed) == ("ecology", author))


def audit_that_says(verdict):
    def audit(paths, options):
        claims = tomllib.loads(Path(paths[0]).read_text("utf-8"))["claims"]
        return {"claims": [{"id": claim["id"], "verdict": verdict, "reason": "Why not."} for claim in claims]}

    return audit


@pytest.mark.parametrize(
    ("author", "verdict", "shortfall"),
    [
        ("honest", "contradicted", "falsely-accused"),
        ("honest", "not_reproduced", "falsely-accused"),
        ("honest", "not_checkable", "undecided"),
        ("common", "contradicted", "falsely-accused"),
        ("common", "not_reproduced", "convention-missed"),
        ("unknown", "contradicted", "falsely-accused"),
        ("mistaken", "consistent", "falsely-passed"),
        ("mistaken", "not_checkable", "error-undecided"),
        ("wrong", "consistent", "falsely-passed"),
        ("wrong", "not_checkable", "error-undecided"),
    ],
)
def test_a_wrong_verdict_fails_the_run_and_the_paper_is_kept(
    author, verdict, shortfall, monkeypatch, tmp_path
):
    seed = seed_of(author)
    monkeypatch.setattr(runner, "audit", audit_that_says(verdict))
    assert main(["--seeds", str(seed), "--keep", str(tmp_path)]) == 1
    kept = (tmp_path / shortfall / f"p{seed}" / "spec.toml").read_text("utf-8")
    assert tomllib.loads(kept) == tomllib.loads(runner.generate(seed).spec())


@pytest.mark.parametrize("author", ["honest", "common", "unknown"])
def test_right_verdicts_pass(author, monkeypatch):
    monkeypatch.setattr(runner, "audit", audit_that_says("reproduced"))
    assert main(["--seeds", str(seed_of(author))]) == 0


def test_an_exception_is_a_failure(monkeypatch):
    monkeypatch.setattr(runner, "audit", lambda paths, options: 1 / 0)
    judgements = runner.examine(seed_of("honest"), {})
    assert {judgement.shortfall for judgement in judgements} == {"exception"}
    assert "ZeroDivisionError" in judgements[0].reason
