"""The control that asks whether a method finds coefficients that are known."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from nnlv_ref.audit.charts import Chart
from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.errors import NotCheckableError
from nnlv_ref.audit.evidence.kinds import Assessment
from nnlv_ref.audit.reruns import known_truth
from nnlv_ref.audit.reruns.exhibits import AXIS_MARGIN, strip_chart, strips, table
from nnlv_ref.audit.reruns.known_truth import Trial
from nnlv_ref.audit.reruns.runs import (
    Architectures,
    Runs,
    all_readings,
    described,
    has_shares,
    seeded,
    training_data,
)
from nnlv_ref.audit.reruns.samples import printed_coefficients
from nnlv_ref.audit.reruns.uncertainty import above, median, proportion
from nnlv_ref.audit.study import Study
from nnlv_ref.audit.words import show
from nnlv_ref.estimators import equations
from nnlv_ref.model import join
from nnlv_ref.reading import Reading
from nnlv_ref.regression import regress
from nnlv_ref.support.arrays import Array, require_rows

Deviation = Annotated[float, Field(ge=0, le=1)]

LIKELIHOOD = "maximum likelihood"
LOG_INTEGRAL = "log-integral"
NOISELESS = "own system, no noise"
NOISY = "own system, own noise"
NOISELESS_SEEDS = 5  # its series is always the same, so more would only outweigh the other trials
SCHEMES = "forward", "central"
PAPERS_NETWORK: dict[str, Any] = {"architectures": [(10, 6, 9)], "rates": [1e-4], "epochs": [200]}
LONG_TRAINING: dict[str, Any] = PAPERS_NETWORK | {"rates": [1e-2], "epochs": [2000]}
# The reading that gains most from a long training.
SMOOTHING = Reading(outputs="shares", states="network", scale=None, normalise=True)
SMALLEST_DRAWN = 1e-3  # of the errors in the figure
LARGEST_DRAWN = 30


@dataclass(frozen=True)
class Method:
    """`fit` gives [r A] under each of the `readings`. Only a method that is `judged` is the paper's."""

    name: str
    fit: Callable[[Trial], Any]
    readings: Sequence[str] = ("",)
    judged: bool = False


@dataclass(frozen=True)
class Score:
    """A method's relative errors in each trial of a setting, under the reading with the lowest median."""

    errors: Array
    errors_of_sums: Array
    reading: str


Scores = dict[str, dict[str, Score]]  # by setting, and then by method


def score(method: Method, trials: Sequence[Trial]) -> Score:
    """Give a method its best reading, with hindsight."""
    fits = [np.array(method.fit(one), ndmin=3) for one in trials]

    def errors(sums: bool) -> Array:
        return np.array([known_truth.relative_error(fit, one.truth, sums) for fit, one in zip(fits, trials)])

    of_coefficients = errors(sums=False)
    best = int(np.median(of_coefficients, axis=0).argmin())
    return Score(of_coefficients[:, best], errors(sums=True)[:, best], method.readings[best])


def _ffnn2hl(given: Trial) -> list[Array]:
    from nnlv_ref.ffnn2hl import smooth

    [states], _ = smooth(given.truth.t, given.observed, [given.seed])
    return [regress(*equations(f"{scheme}-difference", given.truth.t, states))[0] for scheme in SCHEMES]


def _winners(given: Trial, readings: Sequence[Reading], **settings: Any) -> list[Array]:
    """A search needs a test row. It gets a spare one, which plays no part in ranking on the training rows."""
    from nnlv_ref.algorithm1 import BLOCK
    from nnlv_ref.algorithm2 import search_readings

    require_rows(len(given.observed), BLOCK + 1)
    t = np.append(given.truth.t, 2 * given.truth.t[-1] - given.truth.t[-2])
    u = np.vstack([given.observed, given.observed[-1]])
    searches = search_readings(t, u, readings, given.seed, cut=len(t) - 1, **settings)
    return [join(search.top[0].r, search.top[0].A) for search in searches]


class Recovery(Check):
    """Where maximum likelihood comes `within` this relative error of the truth, `method` mostly does too.

    The series come from the claim's model, on the data's training rows, and then from so many oscillating
    `systems` at each level of `noise`.
    """

    trains: ClassVar[bool] = True
    method: Literal["ffnn2hl", "algorithm1"]
    within: float = Field(default=0.5, gt=0, lt=1)
    repeats: Runs = 8
    systems: Runs = 12
    noise: list[Deviation] = Field(default=[0.01, 0.05, 0.15], min_length=1, max_length=10)
    architectures: Architectures = 12

    def methods(self, study: Study) -> list[Method]:
        """The paper's, and then those that it is measured against."""
        from nnlv_ref.algorithm2 import ARCHITECTURES

        rivals = [
            Method("integral", partial(known_truth.regression, method="integral")),
            Method(LOG_INTEGRAL, partial(known_truth.regression, method=LOG_INTEGRAL)),
            Method(LIKELIHOOD, known_truth.maximum_likelihood),
        ]
        if self.method == "ffnn2hl":
            schemes = [f"{scheme} differences" for scheme in SCHEMES]
            return [Method("FFNN2HL", _ffnn2hl, schemes, judged=True), *rivals]
        readings = all_readings(study)
        picked = np.linspace(0, len(ARCHITECTURES) - 1, self.architectures).astype(int)
        searched = [ARCHITECTURES[k] for k in picked]
        one_network = partial(_winners, readings=readings, **PAPERS_NETWORK)
        whole_search = partial(_winners, readings=[Reading()], architectures=searched)
        long_training = partial(_winners, readings=[SMOOTHING], **LONG_TRAINING)
        return [
            Method("Algorithm 1", one_network, list(map(described, readings)), judged=True),
            Method("Algorithm 2", whole_search, judged=True),
            Method("trained longer (ours)", long_training),
            *rivals,
        ]

    def settings(self, study: Study) -> dict[str, list[Trial]]:
        """The trials, by the name of their setting."""
        t, data = training_data(study)
        own = known_truth.solved(printed_coefficients(study)[0], data[0], t)
        if not (np.isfinite(own.u) & (own.u > 0)).all():
            raise NotCheckableError("From the data's first row, the model diverges or loses a species.")
        rng = np.random.default_rng(study.seed)
        residual = known_truth.residual_noise(own, data)
        systems = [known_truth.oscillating(number, rng) for number in range(self.systems)]
        plans: dict[str, tuple[list[known_truth.Truth], Any]] = {
            NOISELESS: ([own] * NOISELESS_SEEDS, 0.0),
            NOISY: ([own] * self.repeats, residual),
            **{f"others, {100 * level:g}% noise": (systems, level) for level in self.noise},
        }
        return {
            name: [known_truth.trial(truth, noise, rng) for truth in truths]
            for name, (truths, noise) in plans.items()
        }

    def assess(self, study: Study) -> Assessment:
        methods = self.methods(study)
        settings = self.settings(study)
        scores = {
            setting: {method.name: score(method, trials) for method in methods}
            for setting, trials in study.watch(settings.items(), "Recovering coefficients", len(settings))
        }
        judged = [method.name for method in methods if method.judged]

        determined = _pooled(scores, [LIKELIHOOD], scores) < self.within
        if not determined.any():
            raise NotCheckableError("Maximum likelihood recovers the coefficients from none of the series.")
        errors = _pooled(scores, judged, scores)[determined]
        plain = _pooled(scores, [LOG_INTEGRAL], scores)[determined]
        share = proportion(errors < self.within)
        reason = (
            f"Maximum likelihood comes within {self.within:.0%} of the coefficients in {len(errors)} of"
            f" {len(determined)} trials. The method, at its best reading, does so in {share:.0%} of"
            f" those, where a yes needs over half. The log-integral regression does in"
            f" {proportion(plain < self.within):.0%}."
        )
        evidence = above(share, 0.5, reason, tables=[_table(scores, with_sums=has_shares(study))])
        shown = _in_brief(scores, judged)
        notes = self.notes(settings, scores)
        return Assessment(
            evidence, seeded(study), None, share.value, shown, notes, [_figure(scores, methods)]
        )

    def notes(self, settings: dict[str, list[Trial]], scores: Scores) -> list[str]:
        """How the series were made and fitted."""
        own = settings[NOISY][0]
        notes = [
            f"The paper's own system runs from the data's first row for {len(own.truth.t)} rows, with"
            f" {NOISELESS_SEEDS} seeds and no noise, and {self.repeats} times with its own noise. That is"
            f" log-normal and independent, and as large as its log residuals: {show(own.noise, 2)}. Real"
            " residuals may vary more smoothly.",
            f"The others are {self.systems} oscillating food chains of 2 to 4 species, with 25 to 100 rows.",
            "Maximum likelihood starts from the truth and knows the noise, so it shows what the data allow."
            " Where it fails, they do not determine the coefficients, and the trial is not judged.",
        ]
        if self.method == "algorithm1":
            notes.append(
                f"Algorithm 2 searches {self.architectures} of its architectures, under the default reading."
                " Trained longer is Algorithm 1 for 10 times the epochs at 100 times the rate, on z-scored"
                " shares: it is not the paper's method, and is not judged."
            )
        for method in scores[NOISY]:
            taken = [found[method].reading for found in scores.values()]
            if readings := dict.fromkeys(filter(None, taken)):
                notes.append(f"{method} takes its best reading in each setting: {'; '.join(readings)}.")
        return notes


def _pooled(scores: Scores, methods: Sequence[str], settings: Iterable[str]) -> Array:
    """In each of these settings, the errors of whichever of these methods has the lowest median."""
    candidates = [[scores[setting][method].errors for method in methods] for setting in settings]
    return np.concatenate([min(errors, key=np.median) for errors in candidates])


def _in_brief(scores: Scores, judged: Sequence[str]) -> str:
    def beside_regression(settings: Sequence[str]) -> str:
        method, plain = (np.median(_pooled(scores, names, settings)) for names in (judged, [LOG_INTEGRAL]))
        return f"{method:.0%} ({plain:.0%})"

    others = [setting for setting in scores if setting not in (NOISELESS, NOISY)]
    return (
        f"Median error, with the log-integral regression's in brackets: {beside_regression([NOISELESS])} on"
        f" the paper's own system, {beside_regression([NOISY])} once its noise is added, and"
        f" {beside_regression(others)} on other noisy systems."
    )


def _table(scores: Scores, with_sums: bool) -> dict[str, Any]:
    columns = {setting: [one.errors for one in found.values()] for setting, found in scores.items()}
    if with_sums:
        columns[f"{NOISY}: sums r + A"] = [one.errors_of_sums for one in scores[NOISY].values()]
    rows = [
        [method, *(f"{median(errors):.2f}" for errors in row)]
        for method, *row in zip(scores[NOISY], *columns.values())
    ]
    caption = "The median relative error of the coefficients. Setting them all to zero would score 1."
    return table(caption, ["method", *columns], rows)


def _figure(scores: Scores, methods: list[Method]) -> Chart:
    drawn = [method.name for method in methods if method.judged] + [LOG_INTEGRAL, LIKELIHOOD]
    groups = {name: [found[name].errors.clip(SMALLEST_DRAWN) for found in scores.values()] for name in drawn}
    axes = strips("relative error of the coefficients", list(scores), groups, {"guessing zeros": 1})
    axes["x_limits"] = [SMALLEST_DRAWN / AXIS_MARGIN, LARGEST_DRAWN]
    caption = (
        "How far each fit is from the coefficients that generated its series. Errors under"
        f" {SMALLEST_DRAWN} are drawn there, and those over {LARGEST_DRAWN} are left out."
    )
    return strip_chart("errors", caption, axes)
