"""The two papers' methods: every interpretation passes, and a slip is placed in its stage."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from nnlv_ref import Reading
from nnlv_ref.guard import reference
from nnlv_ref.guard.cases import cases, find
from nnlv_ref.guard.cases.draws import PAPER_RUNS
from nnlv_ref.guard.expected import Bar, compute
from nnlv_ref.guard.methods import first_stages, interpretations

pytestmark = pytest.mark.filterwarnings("ignore")  # fitted models diverge

FORWARD = 'states[:-1], differences(t, states, "forward")'
LEARNING_SHARES = (
    *("derivatives[sample]", "seen[sample]"),
    *("seen[0] + cumulative_trapezoid(output, times, axis=0, initial=0)", "output"),
    *("outputs.append(output)", "outputs.append(network(**trained, t=times))"),
    *("fit_gradient(seen, outputs[best])", "fit_gradient(*outputs[best].values())"),
)


def few(args):
    return args["epochs"] != 1 and args["epochs"] < 100


@pytest.mark.parametrize(
    "keywords", [*map(dict, interpretations("algorithm1"))], ids=lambda way: str(list(way.values()))
)
def test_each_reading_of_the_reference_passes_and_is_named(judged, keywords):
    module = SimpleNamespace(algorithm1=partial(reference.algorithm1, reading=Reading(**keywords)))
    outcome = judged(module, "algorithm1", few)
    assert (outcome["status"], outcome["nearest"], outcome["notes"]) == ("passed", keywords, [])


@pytest.mark.parametrize(
    ("pairs", "words"),
    [
        ('states, differences(t, states, "central")', "central differences"),
        ('(states[1:] + states[:-1]) / 2, differences(t, states, "forward")', "mean state"),
    ],
)
def test_other_differences_pass_and_are_named(edited, judged, pairs, words):
    outcome = judged(edited(FORWARD, pairs), "ffnn2hl")
    assert outcome["status"] == "passed"
    assert words in outcome["interpretation"]


def test_code_must_keep_to_one_interpretation(edited, judged):
    either = f'*(({FORWARD}) if epochs % 2 else (states, differences(t, states, "central")))'
    outcome = judged(edited(FORWARD, either), "ffnn2hl")
    assert (outcome["status"], outcome["interpretation"]) == ("failed", None)
    assert outcome["stage"] == "derivatives or fit"


@pytest.mark.parametrize(
    ("op", "edits", "stage", "words"),
    [
        ("ffnn2hl", ("np.arange(len(t), dtype=t.dtype)", "t"), "scaling", "input is t itself"),
        ("ffnn2hl", ("1e-8", "1e-7"), "training", "Epsilon is 1e-07"),
        ("ffnn2hl", (FORWARD, "states, np.gradient(states, axis=0)"), "derivatives", "not divided"),
        ("ffnn2hl", ("rows[:, 1:]}", "rows[:, 1:].T}"), "fit", "transposed"),
        ("algorithm1", ("times[sample], derivatives[sample]", "times, derivatives"), "training", "all the"),
        ("algorithm1", ("append(np.mean", "append(np.sum"), "choice of replicate", "summed"),
        ("algorithm1", ("outputs[best]", "outputs[-1]"), "choice of replicate", "last one's"),
        ("algorithm1", (*LEARNING_SHARES, "(1 - a * a) * (W @ s", "(W @ s"), "derivatives", "tanh factor"),
        ("algorithm1", ("u[train_rows:], forecast[train_rows:]", "u, forecast"), "scoring", "Training rows"),
    ],
)
def test_a_slip_is_named_with_its_stage(edited, judged, op, edits, stage, words):
    outcome = judged(edited(*edits), op, lambda args: args["epochs"] < 100)
    assert (outcome["status"], outcome["stage"]) == ("failed", stage)
    assert words in outcome["faults"][outcome["diagnosis"]]


def test_a_slip_that_has_no_diagnosis_still_gets_its_stage(edited, judged):
    outcome = judged(edited("np.argmin(costs)", "np.argsort(costs)[len(costs) // 2]"), "algorithm1", few)
    assert (outcome["diagnosis"], outcome["stage"]) == (None, "choice of replicate")


def test_answers_that_pass_as_an_optimisers_clear_no_stage():
    """The slip is in the fit, but an untrained network's loss is too flat to show it."""
    reading = Reading(outputs="shares", normalise=True, states="network")
    [followed] = [one for one in interpretations("algorithm1") if Reading(**dict(one)) == reading]
    answers = {}
    for case in (case for case in cases("algorithm1", 0) if case.args["epochs"] < 100):
        right = compute(case, followed)
        r, A = 0.9 * right["r"], 0.9 * right["A"]
        errors = case.oracle["score"](case.args["t"], case.args["u"], r, A, case.args["train_rows"])
        answers[case] = {"best": right["best"], "r": r, "A": A, "rmse": errors}
    assert "scaling" not in first_stages(answers, Bar(iterative=True, interpretation=followed))


def test_the_long_training_is_judged_by_the_references_spread_and_shown_beside_the_paper(judged):
    def on_the_paper(change):
        module = SimpleNamespace(ffnn2hl=lambda **args: reference.ffnn2hl(**args | change(args)))
        return judged(module, "ffnn2hl", lambda args: args["epochs"] > 1000, long=True)

    outcome = on_the_paper(lambda args: {"weights": [W * (1 + 1e-13) for W in args["weights"]]})
    assert outcome["status"] == "passed"
    assert outcome["paper"]["yours"]["rmse"] == pytest.approx(outcome["paper"]["printed"]["rmse"], rel=0.3)
    outcome = on_the_paper(lambda args: {"epochs": 200})
    assert outcome["status"] == "failed"


def test_the_stored_spread_is_the_references():
    args = find("ffnn2hl/paper").args
    least, most = PAPER_RUNS["ffnn2hl"]["misfit"]
    misfits = []
    for k in range(3):
        states = reference.ffnn2hl(**args | {"weights": [W * (1 + k * 1e-13) for W in args["weights"]]})[
            "states"
        ]
        misfits.append(np.sqrt(np.mean(((states - args["u"]) / args["u"].std(axis=0, ddof=1)) ** 2)))
    assert 0.95 * least < np.median(misfits) < most
