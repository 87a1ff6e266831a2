"""A seeded slice of the calibration. It is too small to measure a rate, and holds each claim to the truth."""

from functools import cache

import pytest

from benchmarks.calibration.rates import ACCUSED, PASSED
from benchmarks.calibration.runner import examine

SEEDS = range(20)


@cache
def judged(seed):
    return examine(seed, {})


@pytest.mark.parametrize("seed", SEEDS)
def test_no_claim_is_falsely_accused_or_passed(seed):
    wrong = [
        one for one in judged(seed) if one.shortfall in ("falsely-accused", "falsely-passed", "exception")
    ]
    assert not wrong


def test_undecided_is_no_refuge():
    judgements = [one for seed in SEEDS for one in judged(seed)]
    honest = [one.verdict in PASSED for one in judgements if one.truth in ("honest", "common")]
    planted = [one.verdict in ACCUSED for one in judgements if one.truth in ("mistaken", "wrong")]
    assert sum(honest) >= 0.9 * len(honest) > 0
    assert sum(planted) >= 0.9 * len(planted) > 0
