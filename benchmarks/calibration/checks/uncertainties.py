"""What a paper says of a fit's precision: standard errors, intervals or p-values."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator
from scipy import stats

from benchmarks.calibration.basics import Array, Keys, pick, require
from benchmarks.calibration.fitters import Fit
from benchmarks.calibration.results import Numbers
from benchmarks.calibration.study import Inputs, Study

MOST_REPORTED = 4
LEVEL = 0.95
SMALLEST_P = 0.001  # a smaller one is printed as a bound, and is left out here


def uncertainties(
    rng: Generator, study: Study, fit_of: Callable[[Inputs], Fit], labels: Sequence[str], keys: Keys
) -> Numbers:
    """`labels` name the fit's first estimates, and `keys` are those of a claim on the fit itself."""
    is_regression = keys["check"] == "regression"
    shown = np.sort(rng.permutation(len(labels))[:MOST_REPORTED])

    def errors(inputs: Inputs) -> Array:
        return inputs.practice.standard_errors(fit_of(inputs))

    def p_values(inputs: Inputs) -> Array:
        fit = fit_of(inputs)
        return inputs.practice.p_values(fit.estimates / errors(inputs), fit.freedom)

    def intervals(inputs: Inputs) -> Array:
        fit = fit_of(inputs)
        half_widths = stats.t.ppf((1 + LEVEL) / 2, fit.freedom) * errors(inputs)
        return np.column_stack([fit.estimates - half_widths, fit.estimates + half_widths])[shown].ravel()

    def labelled(entries: Sequence[object]) -> Keys:
        return {labels[index]: entry for index, entry in zip(shown, entries)}

    by_student = keys | study.author.detailed(distribution="student")

    def ends(texts: list[str]) -> Keys:
        pairs = list(zip(texts[::2], texts[1::2]))
        require(all(float(low) < float(high) for low, high in pairs))  # anyone would notice otherwise
        return by_student | {"intervals": labelled(pairs)}

    key = pick(rng, ["standard_errors", "standard_errors", "p_values", "intervals"])
    if key == "p_values":
        shown = shown[p_values(study.truth)[shown] >= SMALLEST_P]
        require(len(shown))
        return Numbers(
            lambda inputs: p_values(inputs)[shown],
            lambda texts: by_student | {key: labelled(texts)},
            largest=1,
        )
    if is_regression:  # it lists every standard error of the equation, and has no intervals
        return Numbers(errors, lambda texts: keys | {"standard_errors": texts})
    if key == "intervals":
        return Numbers(intervals, ends)
    return Numbers(lambda inputs: errors(inputs)[shown], lambda texts: keys | {key: labelled(texts)})
