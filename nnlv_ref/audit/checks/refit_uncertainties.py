"""The keys of `refit` that print what a fit leaves uncertain, or a posterior's means."""

from dataclasses import replace
from itertools import compress
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.evidence.kinds import Assessment, Sample, Witness
from nnlv_ref.audit.evidence.optimality import Contest
from nnlv_ref.audit.evidence.targets import Target
from nnlv_ref.audit.evidence.uncertainties import Inference, data_leeway, inferences, uncertainty, with_noise
from nnlv_ref.audit.quantities.trajectory_fits import TrajectoryFit
from nnlv_ref.audit.spec.naming import pick
from nnlv_ref.audit.spec.printed import Entry, Number, Numbers, Printed
from nnlv_ref.audit.study import Study
from nnlv_ref.audit.words import show
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError

Ends = Annotated[list[Number], Field(min_length=2, max_length=2)]


class OfUncertainties(Check):
    """Each table is by the name of an estimated number. `noise` is each species' residual scale."""

    estimate: Literal["optimum", "posterior-mean"] = "optimum"
    standard_errors: dict[str, Number] = {}
    intervals: dict[str, Ends] = {}
    level: float = Field(default=0.95, gt=0, lt=1)
    p_values: dict[str, Number] = {}
    noise: Numbers | None = None

    @property
    def is_posterior(self) -> bool:
        return self.estimate == "posterior-mean"

    @property
    def is_of_uncertainties(self) -> bool:
        return bool(
            self.standard_errors or self.intervals or self.p_values or self.noise or self.is_posterior
        )

    def require_coherent(self) -> None:
        if "level" in self.model_fields_set and not self.intervals:
            raise InputError("`level` is that of `intervals`, and there are none")

    def uncertainties(self, study: Study, contest: Contest) -> Assessment:
        """The printed uncertainties if there are any, and otherwise the printed means."""
        rivals = [] if contest.is_met or self.is_posterior else contest.under_other_solvers()
        contest = next((rival for rival in rivals if rival.is_met), contest)
        fit = contest.fit
        places = _places(fit, study.species)
        errors, intervals, tests = (
            [places[pick(places, name, "estimated parameter")] for name in table]
            for table in (self.standard_errors, self.intervals, self.p_values)
        )
        ends = [end for pair in self.intervals.values() for end in pair]
        printed = study.printed([*self.standard_errors.values(), *ends])
        printed += [_p_value(study, entry) for entry in self.p_values.values()]
        in_print = [k for k, name in enumerate(fit.unknowns) if fit.numbers[name].text]
        means = [] if printed or self.noise else in_print
        printed += [fit.numbers[fit.unknowns[k]] for k in means]
        if self.noise:
            printed += study.printed(self.noise, len(study.species))
            means += [places[f"noise[{name}]"] for name in study.species]
        ways = [with_noise(way, fit) for way in inferences(fit, contest.best)]

        def read(inference: Inference) -> Array:
            own_ends = [end for k in intervals for end in inference.interval(k, self.level)]
            p_values = [inference.p_value(k) for k in tests]
            return np.concatenate([inference.errors[errors], own_ends, p_values, inference.estimates[means]])

        rounded = Target.printed_as(printed, study.rounded_digits[-1])
        loosest = Target.printed_as(printed, study.loosest_digits)
        evidence = uncertainty(read, ways, (rounded, loosest), self.is_posterior, data_leeway(contest))
        if solver := fit.problem.solver:
            reason = f"{evidence.reason} That is by {solver}, under which the estimates are the optimum."
            evidence = (
                Sample(reason, True) if isinstance(evidence, Witness) else replace(evidence, reason=reason)
            )
        texts = [number.text for number in printed]
        return Assessment(evidence, published=texts, computed=read(ways[0]), shown=show(read(ways[0]), 4))


def _places(fit: TrajectoryFit, species: list[str]) -> dict[str, int]:
    """The position of each estimate, by the name that a spec gives it."""
    places = {fit.model.short(name): k for k, name in enumerate(fit.unknowns)}
    if fit.start == "fitted" and len(fit.runs) == 1 and not fit.uses_printed_start:
        started = compress(species, fit.free[-len(species) :])
        places |= {f"start[{name}]": k for k, name in enumerate(started, len(fit.own))}
    return places | {f"noise[{name}]": k for k, name in enumerate(species, len(fit.unknowns))}


def _p_value(study: Study, entry: Entry) -> Printed:
    """As a number, or as a bound such as "<0.001"."""
    if not entry.value.startswith(("<", ">")):
        return study.printed([entry], 1)[0]
    bound = study.printed([Entry(value=entry.value.lstrip("<>= "))], 1)[0].value
    far_end = 0 if entry.value.startswith("<") else 1
    return Printed(entry.value, (bound + far_end) / 2, abs(bound - far_end) / 2)
