"""The checks that train networks, and the controls, where the right answer is known."""

import re
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from nnlv_ref.audit.evidence.kinds import Sample, Undecided
from nnlv_ref.audit.loading import read
from nnlv_ref.audit.reasons import NotCheckableError
from nnlv_ref.audit.reruns import RERUNS, harness, known_truth
from nnlv_ref.audit.reruns.controls import shuffled
from nnlv_ref.audit.reruns.summaries import Estimated, above, among_runs, below, median, proportion
from nnlv_ref.audit.run import Options, audit, study_of
from nnlv_ref.support.messages import InputError

MANUAL = Path(__file__).parents[2] / "docs" / "reruns.md"
EXAMPLES = dict(re.findall(r"(?ms)^### (\S+).*?^```toml\n(.*?)^```", MANUAL.read_text("utf-8")))
FEW_RUNS = "searches = 5\narchitectures = 4\n"
OF_A_FILE = """format = "nnlv-spec/1"
paper = { id = "made-up", title = "Made up", citation = "None", species = ["a", "b"] }
data.series = { file = "series.csv", status = "original" }
"""


@pytest.fixture
def on_series(judged, tmp_path):
    """The entry of a claim about these states, and any further tables."""

    def judge(u, keys, tables="", paper=OF_A_FILE):
        rows = np.column_stack([np.arange(len(u)), u])
        np.savetxt(tmp_path / "series.csv", rows, "%.8g", ",", header="day,a,b", comments="")
        return judged(keys, paper + tables)

    return judge


def rising(rows=40):
    """Two series that are still on their way at the test rows, so that no change is a poor forecast."""
    first = 1 / (1 + 9 * np.exp(-0.1 * np.arange(rows)))
    return np.column_stack([first, 1 - first])


def test_the_manual_has_an_example_of_every_check():
    assert EXAMPLES.keys() == RERUNS.keys()


@pytest.mark.parametrize("check", EXAMPLES)
def test_the_manuals_example(check, spec):
    result = audit([str(spec(EXAMPLES[check]))])
    [claim] = result["claims"]
    assert (claim["check"], claim["verdict"]) == (check, claim["expect"]), claim["reason"]
    assert result["figures"] or not check.startswith("control-")


def test_a_model_no_better_than_a_straight_line_fails_the_simple_control(on_series):
    """Slow growth is nearly a line. It beats no change by far, which alone would have flattered it."""
    t = np.arange(30)
    u = np.exp(0.005 * t)[:, None] * np.random.default_rng(0).lognormal(0, 0.003, (30, 2))
    u[0] = 1
    model = 'models.m = { r = ["0.005", "0.005"], A = [["0", "0"], ["0", "0"]] }\n'
    assert "no test rows" in on_series(u, 'check = "control-simple"', model)["reason"]
    split = OF_A_FILE.replace('"original"', '"original", splits = [[24, 6]]')
    entry = on_series(u, 'check = "control-simple"\nmargin = 0.7', model, split)
    assert (entry["verdict"], "a straight line" in entry["shown"]) == ("not_reproduced", True)


def test_part_of_a_whole_search_is_what_a_smaller_search_gives(spec):
    small = 'check = "search-activation"\ndata = "counts"\nsearches = 5\narchitectures = 3\n'
    whole = 'check = "search-selection"\ndata = "counts"\nsearches = 5\n'
    loaded = read(str(spec(f"{whole}[[claims]]\n{small}")))
    selection, activation = (checks["as stated"] for _, checks in loaded.claims)
    study = replace(study_of(loaded, Options()), data_name="counts")
    alone = activation.runs(study)
    selection.by_states(study)
    for trained, cut_out in zip(alone, activation.runs(study)):
        assert cut_out is not trained
        assert cut_out.errors == pytest.approx(trained.errors)


def test_a_mistake_in_a_cheap_claim_stops_the_training(spec, monkeypatch):
    searches = []
    monkeypatch.setattr(harness, "search", lambda *_, **__: searches.append(time.sleep(0.05)) or [None])
    keys = 'check = "search-replicates"\ndata = "counts"\nsearches = 500\n'
    with pytest.raises(InputError, match="nonsense"):
        audit([str(spec(keys + '[[claims]]\ncheck = "value"\nexpression = "nonsense"\nprinted = "1"'))])
    assert len(searches) < 500


def test_wrong_adam_constants_are_contradicted(judged):
    assert judged(EXAMPLES["training"].replace('"0.999"', '"0.99"'))["verdict"] == "contradicted"


def test_errors_far_from_every_rerun_are_not_reproduced(judged):
    assert judged(EXAMPLES["rerun"].replace('"15.5"', '"0.155"'))["verdict"] == "not_reproduced"


def test_a_spec_that_names_no_differences_is_not_accused_for_using_central_ones(judged):
    """Its errors are taken from the central reruns themselves."""
    errors = judged(EXAMPLES["rerun"] + 'differences = "central"')["computed"]
    keys = EXAMPLES["rerun"].replace('"15.5", "6.3"', ", ".join(f'"{error:.3g}"' for error in errors))
    assert judged(keys)["verdict"] == "consistent"
    assert judged(keys + 'differences = "forward"')["verdict"] == "not_reproduced"


def test_a_method_that_misses_known_coefficients_fails_recovery(judged):
    """FFNN2HL's finite differences are biased by more than this, and maximum likelihood is not."""
    entry = judged(EXAMPLES["control-recovery"].replace("[0.01]", "[0]\nwithin = 0.002"))
    assert entry["verdict"] == "not_reproduced", entry["reason"]


@pytest.mark.parametrize("check", ["control-untrained", "control-shuffled"])
def test_a_constant_series_leaves_a_control_no_win_to_explain(check, on_series):
    entry = on_series(np.ones((30, 2)), f'check = "{check}"\n{FEW_RUNS}')
    assert (entry["verdict"], "win to explain" in entry["reason"]) == ("not_checkable", True)


def test_a_search_that_beats_no_change_is_consistent(on_series):
    keys = 'check = "search-selection"\nsearches = 8\narchitectures = 30\n'
    assert on_series(rising(), keys)["verdict"] == "consistent"


def test_a_reading_that_loses_accuses_nobody_while_another_wins(on_series):
    keys = 'check = "search-selection"\noutputs = "shares"\nsearches = 8\narchitectures = 30\n'
    only_shares = 'search = { outputs = ["shares"], states = ["observed"] }'
    assert on_series(rising(), keys, only_shares)["verdict"] == "not_reproduced"
    assert "Another reading (derivatives" in on_series(rising(), keys)["reason"]


def test_coefficients_are_accused_only_if_the_reading_is_settled(judged, spec):
    settled = '[search]\noutputs = ["derivatives"]\nstates = ["observed"]\n'
    assert judged(EXAMPLES["search-coefficients"], spec.example + settled)["verdict"] == "not_reproduced"


@pytest.mark.parametrize("check", ["search-selection", "control-untrained", "control-shuffled"])
def test_missing_values_are_not_checkable(check, on_series):
    u = rising()
    u[5, 0] = np.nan
    entry = on_series(u, f'check = "{check}"\n{FEW_RUNS}')
    assert (entry["verdict"], "missing values" in entry["reason"]) == ("not_checkable", True)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ('check = "search-selection"\nsearches = 100000', "searches"),
        ('check = "search-replicates"\nmore = 3', "greater than"),
        ('check = "search-winner"\nhidden = [10, 6, 99]', "hidden"),
        ('check = "control-untrained"\nbaseline = "arma"', "unknown baseline"),
        ('check = "rerun"', "`printed` goes with"),
    ],
)
def test_bad_keys_are_refused(keys, cause, judged):
    with pytest.raises(InputError, match=cause):
        judged(f'{keys}\ndata = "counts"')


@pytest.mark.parametrize("shares", [True, False])
def test_a_shuffled_series_has_the_same_ends_and_changes_in_another_order(shares):
    u = rising()
    mixed = shuffled(u, shares, np.random.default_rng(0))
    scale = np.asarray if shares else np.log
    changes, mixed_changes = (np.diff(scale(series), axis=0) for series in (u, mixed))
    assert mixed[[0, -1]] == pytest.approx(u[[0, -1]])
    assert np.sort(mixed_changes, axis=0) == pytest.approx(np.sort(changes, axis=0))
    assert mixed_changes != pytest.approx(changes)


def test_a_series_that_no_shuffle_keeps_positive_is_not_checkable():
    u = np.tile([[0.0, 1.0], [1.0, 0.0]], (30, 1))
    with pytest.raises(NotCheckableError):
        shuffled(u, True, np.random.default_rng(0))


@pytest.mark.parametrize("number", range(4))
def test_maximum_likelihood_errs_in_proportion_to_small_noise(number):
    truth = known_truth.oscillating(number, np.random.default_rng(number))
    trials = (known_truth.trial(truth, noise, np.random.default_rng(0)) for noise in (0.002, 0.008))
    small, large = (known_truth.relative_error(known_truth.maximum_likelihood(one), truth) for one in trials)
    assert large / small == pytest.approx(4, rel=0.2)


def test_the_relative_error_is_one_for_zeros_and_ignores_units():
    truth = known_truth.oscillating(1, np.random.default_rng(0))
    assert known_truth.relative_error(0 * truth.coefficients, truth) == pytest.approx(1)
    units = np.array([1, 1e3, 1, 1e-2])
    rescaled = known_truth.Truth(truth.coefficients / units, truth.t, truth.u * units[1:])
    wrong = truth.coefficients + 0.1
    assert known_truth.relative_error(wrong / units, rescaled) == pytest.approx(
        known_truth.relative_error(wrong, truth)
    )


def test_intervals_cover_the_truth_about_as_often_as_they_say():
    samples = np.random.default_rng(0).standard_normal((200, 15))
    assert np.mean([found.low <= 0 <= found.high for found in map(median, samples)]) > 0.9
    assert np.mean([found.low <= 0.5 <= found.high for found in map(proportion, samples > 0)]) > 0.9


def test_an_interval_decides_only_a_threshold_outside_it():
    estimate = Estimated(2, 1, 3, runs=10)
    assert [above(estimate, threshold, "").inside for threshold in (0, 4)] == [True, False]
    assert [below(estimate, threshold, "").inside for threshold in (0, 4)] == [False, True]
    assert isinstance(above(estimate, 2.9, ""), Undecided)


def test_a_value_is_outside_the_runs_only_if_it_is_far_outside_and_they_are_bounded():
    found = np.linspace(1, 2, 100).reshape(1, -1, 1)

    def judged(value):
        evidence = among_runs(np.array([value]), np.zeros(1), found)
        return evidence.inside if isinstance(evidence, Sample) else None

    assert [judged(value) for value in (1.5, 2.1, 3)] == [True, None, False]
    found[0, :5] = np.inf
    found[0, 5:10] = 50  # nearly diverged
    assert [judged(value) for value in (1.5, 30)] == [True, None]
    found[0, :25] = np.nan
    assert [judged(value) for value in (1.5, 100)] == [None, None]
