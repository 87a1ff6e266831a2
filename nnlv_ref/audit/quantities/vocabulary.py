"""A claim's expressions as a quantity, with the functions that they may call. docs/specs.md lists those.

A value has shape (m or 1). The values of a window of several rows have shape (rows, m or 1).
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import itemgetter
from typing import Any, cast, get_args

import numpy as np

from nnlv_ref.audit.intervals import Interval
from nnlv_ref.audit.models import NumberBook, row_of
from nnlv_ref.audit.problem import Dependencies, Problem, Quantity, choosing
from nnlv_ref.audit.quantities.equilibria import RestPoint, interior, on_faces
from nnlv_ref.audit.quantities.regressions import regression
from nnlv_ref.audit.quantities.scenarios import scenario
from nnlv_ref.audit.quantities.series import FORMS, Start, parameters_a_series, score, scored_pair, series
from nnlv_ref.audit.reasons import NotCheckableError
from nnlv_ref.audit.spec.expressions import MATHS, Builder, Constant, Formula, apply, formula
from nnlv_ref.audit.study import Study
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import InputError, pick

Argument = Formula | str


def calculation(
    study: Study, expressions: Sequence[str], picked: RestPoint | None = None
) -> tuple[Quantity, list[str]]:
    """The expressions' values side by side, and any remarks on them. The claim may have `picked` a root."""
    words = _Vocabulary(study, picked)
    named = words.book.named
    formulas = [apply(partial(_single, text), formula(text, named, words.calls)) for text in expressions]
    dependencies = words.dependencies | Dependencies(words.book.rounded)
    return Quantity(partial(row_of, formulas), dependencies), sorted(words.remarks)


def require_values(expressions: Sequence[str], quantity: Quantity, problem: Problem) -> None:
    """Arithmetic that overflows or is undefined on the printed numbers is a mistake in the spec."""
    if quantity.dependencies.is_arithmetic:
        for text, value in zip(expressions, quantity.at(problem)):
            if not np.isfinite(value):
                raise InputError(f"{text!r} has no value: it is undefined, or too large")


def _is_window(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim == 2


def _single(text: str, value: Any) -> Any:
    if _is_window(value):
        raise NotCheckableError(f"{text} has {len(value)} values, one a row: take their mean, min or max.")
    return value


def _over_all(summary: Callable[[list[Any]], Any]) -> Builder:
    """A summary of its arguments, each row of a window counting as one."""

    def summarise(*values: Any) -> Any:
        parts = [list(x[~np.isnan(x[:, 0])]) if _is_window(x) else [x] for x in values]
        return summary([item for part in parts for item in part] or [np.nan])

    return lambda x, *rest: apply(summarise, x, *rest)


def _quoted(argument: Argument) -> str:
    if not isinstance(argument, str):
        raise InputError("wrong number or kind of arguments: a name or a row goes in single quotes")
    return argument


def _turning_points(values: Array) -> Array:
    seen = values[~np.isnan(values[:, 0])]
    signs = np.sign(np.diff(seen, axis=0))
    latest = np.maximum.accumulate(np.where(signs != 0, np.arange(len(signs))[:, None], 0))
    heading = np.take_along_axis(signs, latest, 0)  # a flat stretch keeps the direction before it
    return (heading[1:] * heading[:-1] < 0).sum(axis=0)


class _Vocabulary:
    """Builds the formula of each call, and adds up what they rest on."""

    def __init__(self, study: Study, picked: RestPoint | None) -> None:
        self.study = study
        self.picked = picked
        only_model = next(iter(study.tables.models)) if len(study.tables.models) == 1 else None
        self.book = NumberBook(study.tables, study.model_name or only_model)
        self.dependencies = Dependencies()
        self.remarks: set[str] = set()
        self.calls: dict[str, Builder] = MATHS | {
            "min": _over_all(lambda values: reduce(np.minimum, values)),
            "max": _over_all(lambda values: reduce(np.maximum, values)),
            "sum": _over_all(sum),
            "mean": _over_all(lambda values: sum(values) / len(values)),
            "r": lambda i, model=None: self.coefficient(model, i, 0),
            "A": lambda i, j, model=None: self.coefficient(model, i, 1 + self.index(j)),
            "B": self.input_effect,
            "root": self.root,
            "jacobian": lambda i, j: apply(itemgetter((..., self.place(i), self.place(j))), self.jacobian()),
            "trace": lambda: apply(np.linalg.trace, self.jacobian()),
            "determinant": lambda: apply(np.linalg.det, self.jacobian()),
            "value": self.value,
            "lowest": partial(self.extreme, np.fmin),
            "highest": partial(self.extreme, np.fmax),
            "turns": self.turns,
            "rmse": self.error,
            "count": self.count,
            "estimate": partial(self.of_regression, "coefficients"),
            "stderr": partial(self.of_regression, "standard_errors"),
            "state": self.state,
            "final": self.final,
        }

    def use(self, quantity: Quantity) -> Formula:
        self.dependencies |= quantity.dependencies
        return quantity.compute

    def index(self, species: Argument) -> int:
        return self.study.index(_quoted(species))

    def place(self, species: Argument) -> int:
        """A row or column of a matrix, by its species or counted from 1."""
        if isinstance(species, Constant) and species.value in range(1, len(self.study.species) + 1):
            return int(species.value) - 1
        return self.index(species)

    def of_species(self, states: Formula, species: Argument) -> Formula:
        """One species of states (..., n), or for '*' their total."""
        if species == "*":
            return apply(lambda u: u.sum(axis=-1), states)
        i = self.index(species)
        return apply(lambda u: u[..., i], states)

    def coefficient(self, model: Argument | None, species: Argument, column: int) -> Formula:
        chosen = self.study.model(model and _quoted(model))
        i = self.index(species)
        self.dependencies |= Dependencies.of(chosen)
        return lambda problem: problem.coefficients(chosen.name)[:, i, column]

    def input_effect(self, species: Argument, name: Argument, model: Argument | None = None) -> Formula:
        inputs = self.study.model(model and _quoted(model)).inputs
        column = 1 + len(self.study.species) + inputs.index(pick(inputs, _quoted(name), "input"))
        return self.coefficient(model, species, column)

    def jacobian(self) -> Formula:
        point = self.picked or interior(self.study.model(), len(self.study.species))
        return self.use(Quantity(point.jacobian, point.dependencies | Dependencies(numerical=True)))

    def root(self, species: Argument, *names: Argument) -> Formula:
        """After the species may come a model's name, and then the species present if not all are."""
        words = [_quoted(name) for name in names]
        names_a_model = words and (words[0] in self.study.tables.models or words[0] not in self.study.species)
        model = words.pop(0) if names_a_model else None
        face = tuple(sorted(set(self.study.indices(words or None))))
        point = self.picked if self.picked and not names else on_faces(self.study.model(model), [face])
        if (point.printed < 0).any():
            self.remarks.add("The root has a negative entry, so no population can rest there.")

        def located(problem: Problem) -> Array | Interval:
            return point.bounds(problem)[None] if problem.is_on_intervals else point.point(problem)

        return self.of_species(self.use(Quantity(located, point.dependencies)), species)

    def column(self, source: Argument, species: Argument, rows: Argument, peaks: bool = False) -> Formula:
        path = self.use(series(self.study, _quoted(source), _quoted(rows), of_extremes=peaks))
        return apply(np.transpose, self.of_species(path, species))

    def value(self, source: Argument, species: Argument, rows: Argument) -> Formula:
        column = self.column(source, species, rows)
        return apply(lambda window: window[0] if len(window) == 1 else window, column)

    def turns(self, source: Argument, species: Argument, rows: Argument = "all") -> Formula:
        self.study.series()
        self.dependencies |= Dependencies(stepwise=True)
        return apply(_turning_points, self.column(source, species, rows))

    def extreme(self, of_two: np.ufunc, source: Argument, i: Argument, rows: Argument = "all") -> Formula:
        if source in self.study.tables.models and not self.study.model(_quoted(source)).discrete:
            self.dependencies |= choosing("extremes")
        return apply(of_two.reduce, self.column(source, i, rows, peaks=True))

    def error(
        self, source: Argument, species: Argument = "*", rows: Argument = "all", start: Argument | None = None
    ) -> Formula:
        pick(FORMS["rmse"], self.study.stated.get("form", "usual"), "form of the rmse")
        self.dependencies |= Dependencies(misfit=True) | choosing("form", *FORMS["rmse"])
        if isinstance(source, str):
            chosen = cast(Start, pick(get_args(Start), _quoted(start), "start")) if start else None
            pair = self.use(scored_pair(self.study, source, _quoted(rows), chosen))
            parameters = parameters_a_series(self.study, source)
        else:
            level = apply(lambda value: np.reshape(value, (-1, 1, 1)), source)
            pair = apply(np.broadcast_arrays, self.use(series(self.study, "data", _quoted(rows))), level)
            parameters = 1

        def errors(problem: Problem) -> Array:
            seen, predicted = pair(problem)
            return score("rmse", problem.conventions["form"], seen, predicted, parameters)

        total = self.of_species(errors, species)
        return apply(np.divide, total, Constant(len(self.study.species))) if species == "*" else total

    def count(self, rows: Argument = "all") -> Formula:
        window = _quoted(rows)
        self.dependencies |= self.study.data_dependencies()
        return lambda problem: np.float64(sum(part.stop - part.start for _, part in problem.windows(window)))

    def of_regression(self, part: str, method: Argument, i: Argument, j: Argument | None = None) -> Formula:
        fitted = self.use(getattr(regression(self.study, _quoted(method), "train"), part))
        column = 0 if j is None else 1 + self.index(j)
        return apply(itemgetter((..., self.index(i), column)), fitted)

    def state(self, name: Argument, species: Argument, time: Argument) -> Formula:
        if not isinstance(time, Constant):
            raise InputError("the time of a state must be a plain number")
        states = scenario(self.study, _quoted(name)).states_at([time.value])
        return self.of_species(self.use(states.then(lambda rows: rows[:, 0])), species)

    def final(self, name: Argument, species: Argument) -> Formula:
        return self.of_species(self.use(scenario(self.study, _quoted(name)).final_state()), species)
