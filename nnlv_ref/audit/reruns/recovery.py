"""The controls that ask whether a method finds coefficients that are known, as it is and once repaired."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from nnlv_ref import algorithm1
from nnlv_ref.algorithm1 import BLOCK
from nnlv_ref.algorithm2 import ARCHITECTURES, search_readings
from nnlv_ref.audit.charts import AXIS_MARGIN, Chart, strip_chart, table
from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.evidence.kinds import Assessment
from nnlv_ref.audit.problem import Experiment
from nnlv_ref.audit.reasons import NotCheckableError, show, span
from nnlv_ref.audit.reruns import harness, known_truth, summaries
from nnlv_ref.audit.reruns.ffnn2hl import Differences
from nnlv_ref.audit.reruns.harness import Architectures, Runs
from nnlv_ref.audit.reruns.known_truth import NoisyCopy, fit_to_logs, relative_error
from nnlv_ref.audit.study import Study
from nnlv_ref.estimators import equations
from nnlv_ref.ffnn2hl import RATE, REGRESSIONS, smooth
from nnlv_ref.metrics import rmse
from nnlv_ref.model import join, split
from nnlv_ref.reading import Reading
from nnlv_ref.regression import regress
from nnlv_ref.support.arrays import Array, require_rows
from nnlv_ref.support.messages import InputError

Deviation = Annotated[float, Field(ge=0, le=1)]
Fits = dict[str, Array]  # by method: [r A], or one for each of its readings
Errors = dict[str, dict[str, Array]]  # by setting, and then by method: the relative error in each trial

LIKELIHOOD = "maximum likelihood"
INTEGRAL = "integral regression"
LOG_INTEGRAL = "log-integral regression"
NOISELESS = "own system, no noise"
NOISY = "own system, own noise"
NOISELESS_SEEDS = 5  # its series is always the same, so more would only outweigh the other trials
SMALLEST_DRAWN = 1e-3  # of the errors in the figure
LARGEST_DRAWN = 30
LONG_TRAINING = 2000  # epochs
PUBLISHED = "as published"
REPAIRED = "repaired"
THEN_TRAJECTORY = "repaired, then least squares on the trajectory"
NO_NETWORK = "regression, then least squares on the trajectory"
REPAIRS = {
    "ffnn2hl": "Taking Eq. 19 at each interval's mean state, with the same forward differences,",
    "algorithm1": f"Z-scoring, a rate of {RATE} and {LONG_TRAINING} epochs, at our default reading,",
}


def regression(method: str, t: Array, u: Array) -> Array:
    return regress(*equations(method, t, u))[0]


def ffnn2hl(study: Study, t: Array, u: Array, seed: int) -> Fits:
    """One network's coefficients, by each kind of differences."""
    [states], _ = study.once(("smoothed", u.tobytes(), seed), lambda: smooth(t, u, [seed]))
    return {differences: regression(method, t, states) for differences, method in REGRESSIONS.items()}


def winners(t: Array, u: Array, seed: int, readings: Sequence[Reading], **options: Any) -> Array:
    """The search's [r A] under each reading. It gets a spare test row, which plays no part in the choice."""
    require_rows(len(u), BLOCK + 1)
    longer = np.append(t, 2 * t[-1] - t[-2]), np.vstack([u, u[-1]])
    searches = search_readings(*longer, readings, seed, cut=len(t), **options)
    return np.array([join(search.top[0].r, search.top[0].A) for search in searches])


class OnKnownSystems(Check):
    """Series come from the claim's model on the data's training rows, and from oscillating `systems`.

    A trial counts if maximum likelihood comes `within` this relative error of the truth.
    """

    trains: ClassVar[bool] = True
    method: Literal["ffnn2hl", "algorithm1"]
    within: float = Field(default=0.5, gt=0, lt=1)
    repeats: Runs = 8
    systems: Runs = 12
    noise: list[Deviation] = Field(default=[0.01, 0.05, 0.15], min_length=1, max_length=10)

    def trials(self, study: Study) -> dict[str, list[NoisyCopy]]:
        """The trials, by the name of their setting."""
        t, data = harness.training_data(study)
        own = known_truth.solved(summaries.printed_coefficients(study)[0], data[0], t)
        if not (np.isfinite(own.u) & (own.u > 0)).all():
            raise NotCheckableError("From the data's first row, the model diverges or loses a species.")
        rng = np.random.default_rng(study.seed)
        systems = [known_truth.oscillating(number, rng) for number in range(self.systems)]
        plans: dict[str, tuple[list[known_truth.Truth], Any]] = {
            NOISELESS: ([own] * NOISELESS_SEEDS, 0.0),
            NOISY: ([own] * self.repeats, known_truth.residual_noise(own, data)),
            **{f"others, {100 * level:g}% noise": (systems, level) for level in self.noise},
        }
        return {
            name: [known_truth.trial(truth, noise, rng) for truth in truths]
            for name, (truths, noise) in plans.items()
        }

    def errors(self, study: Study, fit: Callable[[Array, Array, int], Fits]) -> Errors:
        """A method that has several readings gets its best in each setting, with hindsight."""

        def scored(trial: NoisyCopy) -> Fits:
            fits = fit(trial.truth.t, trial.observed, trial.seed)
            fits[INTEGRAL] = regression("integral", trial.truth.t, trial.observed)
            fits[LOG_INTEGRAL] = regression("log-integral", trial.truth.t, trial.observed)
            key = LIKELIHOOD, trial.observed.tobytes()
            fits[LIKELIHOOD] = study.once(key, lambda: known_truth.maximum_likelihood(trial))
            return {name: relative_error(np.array(one, ndmin=3), trial.truth) for name, one in fits.items()}

        errors = {}
        for setting, trials in self.trials(study).items():
            scores = harness.each(study, scored, trials)
            by_reading = {method: np.transpose([one[method] for one in scores]) for method in scores[0]}
            errors[setting] = {method: min(rows, key=np.median) for method, rows in by_reading.items()}
        if not self.determined(errors).any():
            raise NotCheckableError("Maximum likelihood recovers the coefficients from none of the series.")
        return errors

    def determined(self, errors: Errors) -> Array:
        """Which of all the trials count."""
        return pooled(errors, LIKELIHOOD) < self.within

    def design(self, study: Study) -> list[str]:
        """How the series were made, in sentences."""
        own = self.trials(study)[NOISY][0]
        notes = [
            f"The paper's own system runs from the data's first row for {len(own.truth.t)} rows, with"
            f" {NOISELESS_SEEDS} seeds and no noise, and {self.repeats} times with its own noise. That is"
            f" log-normal and independent, and as large as its log residuals: {show(own.noise, 2)}. Real"
            " residuals may vary more smoothly.",
            f"The others are {self.systems} oscillating food chains of 2 to 4 species, with 25 to 100 rows.",
            "Maximum likelihood starts from the truth and knows the noise, so it shows what the data allow."
            " Where it fails, they do not determine the coefficients, and the trial is not judged.",
        ]
        if study.data_table.shares:
            totals = own.truth.u.sum(axis=1, keepdims=True)
            error = relative_error(regression("log-integral", own.truth.t, own.truth.u / totals), own.truth)
            notes.append(
                f"The own system's series is not shares: its total runs from {totals.min():.3f} to"
                f" {totals.max():.3f}, which gives a fit more to go on. Rescaled to a total of 1, with no"
                f" noise, it leaves the {LOG_INTEGRAL} {error:.0%} off."
            )
        return notes


class Recovery(OnKnownSystems):
    """In most of the trials that count, `method` comes `within` the same error."""

    differences: Differences | None = None
    architectures: Architectures = 12

    def fits(self, study: Study, t: Array, u: Array, seed: int) -> Fits:
        """The paper's method, in each form that it gives."""
        if self.method == "ffnn2hl":
            found = ffnn2hl(study, t, u, seed)
            schemes = ["forward", "central", self.differences or "forward"]
            return {f"FFNN2HL, {scheme} differences": found[scheme] for scheme in schemes}
        picked = np.linspace(0, len(ARCHITECTURES) - 1, self.architectures).astype(int)
        return {
            "Algorithm 1": winners(t, u, seed, harness.all_readings(study), **harness.one_network()),
            "Algorithm 2": winners(t, u, seed, [Reading()], architectures=[ARCHITECTURES[k] for k in picked]),
        }

    def assess(self, study: Study) -> Assessment:
        if self.differences and self.method != "ffnn2hl":
            raise InputError('`differences` goes with method = "ffnn2hl"')
        errors = self.errors(study, partial(self.fits, study))
        forms = [method for method in errors[NOISY] if method not in (INTEGRAL, LOG_INTEGRAL, LIKELIHOOD)]
        judged = [form for form in forms if (self.differences or "") in form]
        determined = self.determined(errors)
        own = pooled(errors, *judged)[determined]
        plain = pooled(errors, LOG_INTEGRAL)[determined]
        which = f"with {self.differences} differences" if self.differences else "at its best reading"
        share = summaries.proportion(own < self.within)
        shown = (
            f"Where the data determine them, the method is {np.median(own):.0%} off {which}, and a"
            f" {LOG_INTEGRAL} {np.median(plain):.0%} (medians)."
        )
        reason = (
            f"Maximum likelihood comes within {self.within:.0%} of the coefficients in {len(own)} of"
            f" {len(determined)} trials. The method, {which}, does so in {share:.0%} of those, where a yes"
            f" needs over half. The {LOG_INTEGRAL} does in {summaries.proportion(plain < self.within):.0%}."
        )
        notes = self.design(study)
        if self.method == "algorithm1":
            notes.append(
                f"In each setting, Algorithm 1 takes the best of {len(harness.all_readings(study))} readings."
                f" Algorithm 2 searches {self.architectures} of its architectures, under the default one."
            )
        evidence = summaries.above(share, 0.5, reason, tables=[errors_table(errors)])
        figure = errors_chart(errors, [*judged, LOG_INTEGRAL, LIKELIHOOD])
        return Assessment(evidence, harness.seeded(study), None, share.value, shown, notes, [figure])


def pooled(errors: Errors, *methods: str) -> Array:
    """The errors in all trials, of whichever of these methods has the lowest median in each setting."""
    return np.concatenate([min(map(found.__getitem__, methods), key=np.median) for found in errors.values()])


def errors_table(errors: Errors) -> dict[str, Any]:
    rows = [
        [name, *(f"{summaries.median(found[name]):.2f}" for found in errors.values())]
        for name in errors[NOISY]
    ]
    caption = "The median relative error of the coefficients. Setting them all to zero would score 1."
    return table(caption, ["method", *errors], rows)


def errors_chart(errors: Errors, methods: Sequence[str]) -> Chart:
    groups = {name: [found[name].clip(SMALLEST_DRAWN) for found in errors.values()] for name in methods}
    label = "relative error of the coefficients"
    limits = [SMALLEST_DRAWN / AXIS_MARGIN, LARGEST_DRAWN]
    caption = (
        "How far each fit is from the coefficients that generated its series. Errors under"
        f" {SMALLEST_DRAWN} are drawn there, and those over {LARGEST_DRAWN} are left out."
    )
    return strip_chart("errors", caption, label, list(errors), groups, "guessing zeros", x_limits=limits)


class Repair(OnKnownSystems):
    """In the trials that count, the `method`'s repair lowers its error."""

    def steps(self, study: Study, t: Array, u: Array, seed: int) -> Fits:
        """The method, and its repair."""
        if self.method == "ffnn2hl":
            found = ffnn2hl(study, t, u, seed)
            return {PUBLISHED: found["forward"], REPAIRED: found["midpoint"]}

        def fitted(normalise: bool, **training: Any) -> Array:
            return winners(t, u, seed, [Reading(normalise=normalise)], **harness.one_network(**training))[0]

        return {
            PUBLISHED: fitted(normalise=False),
            "only z-scoring and the rate": fitted(normalise=True, rate=RATE),
            REPAIRED: fitted(normalise=True, rate=RATE, epochs=LONG_TRAINING),
        }

    def and_on_the_trajectory(self, study: Study, t: Array, u: Array, seed: int) -> Fits:
        """Those, and least squares on the trajectory, starting from the network's fit and without it."""
        fits = self.steps(study, t, u, seed)
        guesses = {THEN_TRAJECTORY: fits[REPAIRED], NO_NETWORK: regression("log-integral", t, u)}
        return fits | {name: fit_to_logs(t, u, guess, u[0]) for name, guess in guesses.items()}

    def on_the_data(self, study: Study) -> tuple[dict[str, Any], str]:
        """How each step does on the claim's own data, as a table and as a sentence."""
        all_series = harness.complete_series(study)
        rows = "test" if all_series[0].cut < all_series[0].end else "train"

        def scored(series: Experiment) -> dict[str, float]:
            fits = self.steps(study, series.t[: series.cut], series.u[: series.cut], study.seed)
            paths = {name: algorithm1.predict(*split(one), series.t, series.u) for name, one in fits.items()}
            window = series.rows(rows)
            return {name: rmse(series.u[window], path[window]).mean() for name, path in paths.items()}

        scores = harness.each(study, scored, all_series)
        errors = {name: [one[name] for one in scores] for name in scores[0]}
        medians = {name: show(np.median(found), 2) for name, found in errors.items()}
        measure = f"mean RMSE on the paper's {'test' if rows == 'test' else 'training'} rows"
        body = [[name, medians[name], span(found)] for name, found in errors.items()]
        sentence = f"The repair takes the {measure} from {medians[PUBLISHED]} to {medians[REPAIRED]}."
        caption = f"The {measure}, from one fit to each series."
        return table(caption, ["method", "median", "range"], body), sentence

    def assess(self, study: Study) -> Assessment:
        errors = self.errors(study, partial(self.and_on_the_trajectory, study))
        determined = self.determined(errors)
        methods = PUBLISHED, REPAIRED, LOG_INTEGRAL
        before, after, plain = (pooled(errors, name)[determined] for name in methods)
        ratio = summaries.mean_ratio(after / before)
        real_table, on_real_data = self.on_the_data(study)
        shown = (
            f"{REPAIRS[self.method]} takes the median error from {np.median(before):.0%} to"
            f" {np.median(after):.0%}, where the data determine the coefficients."
        )
        reason = (
            f"{shown} Over those {len(before)} trials it leaves {ratio:.2f} of the error, as a geometric"
            f" mean, where a yes needs under 1. A {LOG_INTEGRAL} is {np.median(plain):.0%} off."
        )
        unmended, best = (np.median(errors[NOISY][name]) for name in (REPAIRED, LIKELIHOOD))
        notes = [
            f"On the paper's own system with its own noise, the repaired method is {unmended:.0%} off, and"
            f" maximum likelihood {best:.0%}.",
            on_real_data,
            *self.design(study),
        ]
        evidence = summaries.below(ratio, 1, reason, tables=[errors_table(errors), real_table])
        figure = errors_chart(errors, [PUBLISHED, REPAIRED, LOG_INTEGRAL, THEN_TRAJECTORY])
        return Assessment(evidence, harness.seeded(study), None, ratio.value, shown, notes, [figure])
