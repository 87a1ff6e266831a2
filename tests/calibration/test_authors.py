"""Silent authors say nothing of their conventions, keep to them, and are as wrong as they are said to be."""

import tomllib
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.calibration.authors import ROTA, SILENT, family_and_author, generate
from benchmarks.calibration.basics import Unsuitable
from benchmarks.calibration.checks.scores import error
from benchmarks.calibration.communities import community
from benchmarks.calibration.conventions import COMMON
from benchmarks.calibration.data import publish
from benchmarks.calibration.errors import INFLATED_RMSE, plant_far_off
from benchmarks.calibration.practice import SPEC_KEYS, Practice, following
from benchmarks.calibration.printing import values_of
from benchmarks.calibration.series import model_series
from benchmarks.calibration.study import Author, Study
from benchmarks.calibration.unknown_conventions import UNKNOWN

TIMES = np.arange(6.0)
COUNTS = np.array([1.1, 1.5, 2.4, 3.2, 4.6, 5.7])
RATE = 0.5
CAPACITY = 10


def logistic(start, time):
    return CAPACITY / (1 + (CAPACITY / start - 1) * np.exp(-RATE * time))


def logistic_study(*names):
    conventions = [convention for convention in COMMON if convention.name in names]
    data = publish(np.random.default_rng(0), TIMES, COUNTS[:, None], 4, "original")
    return Study(
        kind="competition",
        system=community(np.array([RATE]), np.array([[-RATE / CAPACITY]]), start=np.array([1.0])),
        data=replace(data, test_rows=0),
        interval=1.0,
        author=Author(is_silent=True, conventions=conventions),
        practice=following(Practice(), conventions),
        stated_settings={},
        digits=4,
        result_digits=3,
        stated_digits=None,
    )


def by_euler():
    states = [COUNTS[0]]
    for _ in TIMES[1:]:
        states.append(states[-1] * (1 + RATE * (1 - states[-1] / CAPACITY)))
    return states


def best_start():
    starts = np.linspace(0.9, 1.2, 300_001)
    return starts[((logistic(starts[:, None], TIMES) - COUNTS) ** 2).sum(axis=1).argmin()]


@pytest.mark.parametrize(
    ("convention", "expected"),
    [
        (None, logistic(COUNTS[0], TIMES)),
        ("printed-start", logistic(1.0, TIMES)),
        ("fitted-start", logistic(best_start(), TIMES)),
        ("window-start", [np.nan, np.nan, *logistic(COUNTS[2], TIMES[:-2])]),
        ("one-step", [np.nan, *logistic(COUNTS[:-1], 1)]),
        ("euler", by_euler()),
    ],
)
def test_a_convention_gives_the_series_that_its_name_says(convention, expected):
    study = logistic_study(convention)
    series = model_series(study, np.arange(len(TIMES)))(study.truth, 2)
    assert series[:, 0] == pytest.approx(expected, rel=1e-5, nan_ok=True)


def test_no_unknown_convention_is_a_common_one():
    assert len(UNKNOWN) >= 10
    assert not [one for one in UNKNOWN if one.changes in [common.changes for common in COMMON]]


def test_far_off_numbers_are_as_far_off_as_is_said():
    rng = np.random.default_rng(0)
    study = logistic_study()
    ratios = []
    for _ in range(60):
        with suppress(Unsuitable):
            numbers = error(rng, study)
            keys, flaw = plant_far_off(rng, study, numbers)
            [ratio] = values_of(keys["printed"]) / numbers.compute(study.truth)
            assert 1.49 < ratio < 5.03 if flaw == INFLATED_RMSE else abs(ratio - 1) >= 0.15
            ratios.append(ratio)
    assert min(ratios) < 0.5
    assert min(abs(np.array(ratios) - 1)) < 0.2, "the hard cases are missing"


def test_every_place_in_the_rota_has_its_seeds():
    assert sorted(family_and_author(seed) for seed in range(len(ROTA))) == sorted(ROTA)


@pytest.mark.parametrize("seed", [seed for seed in range(50) if family_and_author(seed)[1] in SILENT])
def test_a_silent_authors_spec_does_not_state_the_conventions(seed):
    paper = generate(seed)
    author = paper.study.author
    spec = tomllib.loads(paper.spec())
    settings = [model.keys() - {"start"} for model in spec.get("models", {}).values()]
    keys = set().union(*spec["claims"], *spec.get("baselines", {}).values(), *settings)
    unsaid = author.conventions[0].spec_keys if author.is_thorough else set().union(*SPEC_KEYS.values())
    assert not keys & unsaid
    assert paper.claims[0].truth == family_and_author(seed)[1]
