"""The papers that examine the audit are what they say they are."""

import subprocess
import sys
import tomllib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from benchmarks.calibration.authors import generate
from benchmarks.calibration.basics import Unsuitable
from benchmarks.calibration.checks import TOPICS
from benchmarks.calibration.printing import limits, printed
from benchmarks.calibration.reach import rounding_reach
from benchmarks.calibration.study import Author, draw_study


@pytest.mark.parametrize(
    ("value", "digits", "rounded", "cut"),
    [
        (0.45865, 3, "0.459", "0.458"),
        (-0.5, 3, "-0.500", "-0.500"),
        (1299.0, 2, "1300", "1200"),
        (9.996, 3, "10.0", "9.99"),
        (2.76e-7, 2, "2.8e-7", "2.7e-7"),
    ],
)
def test_numbers_are_printed_as_a_paper_would(value, digits, rounded, cut):
    assert printed(value, digits) == rounded
    assert printed(value, digits, cut=True) == cut


def test_limits_take_the_kindest_reading():
    low, high = limits(["0.50", "-0.50", "1200", "0"], may_be_cut=True)
    assert low == pytest.approx([0.495, -0.51, 1150, 0])
    assert high == pytest.approx([0.51, -0.495, 1300, 0])


def test_a_seed_always_gives_the_same_valid_toml():
    for seed in (0, 5, 6):
        paper = generate(seed)
        assert paper.spec() == generate(seed).spec()
        assert len(tomllib.loads(paper.spec())["claims"]) == len(paper.claims)


def test_papers_are_generated_without_the_product():
    code = "from benchmarks.calibration import authors; authors.generate(0)"
    code += "; import sys; sys.exit('nnlv_ref' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[2])


@pytest.mark.filterwarnings("ignore")  # as in `generate`: a draw that overflows is dropped
@pytest.mark.parametrize("check", ["value", "equilibrium", "eigenvalues", "error", "scenario", "regression"])
def test_no_rounding_gets_beyond_the_reach(check):
    """If it did, a planted error might be none."""
    rng = np.random.default_rng(0)
    draw_result, _ = TOPICS[check]
    bounded = 0
    for _ in range(12):
        with suppress(Unsuitable):
            study = draw_study(rng, Author())
            numbers = draw_result(rng, study)
            reach = rounding_reach(rng, study, numbers.compute, numbers.uses)
            moved = [name for name in numbers.uses if name != "solver"]
            trials = [{name: rng.uniform(*study.limits(name)) for name in moved} for _ in range(10)]
            results = np.array([numbers.compute(replace(study.truth, **trial)) for trial in [{}, *trials]])
            assert ((reach.low <= results) & (results <= reach.high)).all()
            bounded += np.isfinite(reach.high).all()
    assert bounded
