"""The public boundary: what each function of `nnlv_ref` accepts. The modules behind it assume as much."""

import inspect
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any

import numpy as np

from nnlv_ref.estimators import equations, gradient_design
from nnlv_ref.reading import Reading
from nnlv_ref.stability import face_root
from nnlv_ref.support.arguments import MOST, Axes, Rule, array, each, instance, optional, positive, whole
from nnlv_ref.support.arrays import Array, as_numbers, require_increasing, require_rows
from nnlv_ref.support.messages import InputError

MOST_SPECIES = 20  # for `equilibria`, which lists 2^n
MOST_WIDTH = 1000  # of a layer
MOST_ORDER = 60  # of each part of ARIMA
MOST_REPLICATES = 1000  # networks for one setting
MOST_HORIZON = 10**6
EXTREME = 1e50  # a fit takes fourth powers of its data, which must stay within a double's range


def _seed_or_generator(name: str, value: Any, axes: Axes) -> Any:
    return value if isinstance(value, np.random.Generator) else SEED(name, value, axes)


def _series(shape: str, gaps: bool = False) -> Rule:
    """Data to fit."""

    def rule(name: str, value: Any, axes: Axes) -> Array:
        numbers = array(shape, gaps=gaps)(name, value, axes)
        peaks = np.fmax.reduce(np.abs(numbers), axis=0)
        if ((peaks > EXTREME) | ((peaks > 0) & (peaks < 1 / EXTREME))).any():
            raise InputError(f"{name} has a size outside {1 / EXTREME:g} to {EXTREME:g}; change its unit")
        return numbers

    return rule


def _on_coefficients(name: str, value: Any, axes: Axes) -> Array:
    """A value for all of [r A B], for each of its columns, or for each entry."""
    numbers = as_numbers(name, value)
    shape = axes.sizes["n"], 1 + axes.sizes["n"] + axes.sizes.get("k", 0)
    if numbers.shape not in [(), shape[1:], shape]:
        raise InputError(
            f"{name} must be one value, or have shape {shape[1:]} or {shape}, not {numbers.shape}"
        )
    if not ((numbers >= 0) & (numbers < np.inf)).all():
        raise InputError(f"{name} must be finite and not negative")
    return numbers


def _subjects(name: str, value: Any, axes: Axes) -> Array:
    """A label for each row, as a number."""
    labels = each(instance(str | int | float | np.generic, "a text or a number"))(name, value, axes)
    axes.fit(name, (len(labels),), ["T"])
    if any(label != label for label in labels):
        raise InputError(f"{name} has missing values")
    numbers: dict[Any, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels])


def _columns(name: str, value: Any, axes: Axes) -> tuple[Any, ...]:
    """One column's name, or any number of them."""
    names = [value] if isinstance(value, str) else value
    if not np.iterable(names):
        raise InputError(f"{name} must be a list of columns' names, not {value!r}")
    return tuple(COLUMN(f"each of {name}", column, axes) for column in names)


def _field(name: str, value: Any, axes: Axes) -> Callable[[float, Array], Array]:
    f = FUNCTION(name, value, axes)

    def field(t: float, y: Array) -> Array:
        slope = as_numbers(f"what {name} returns", f(t, y))
        if slope.shape not in [(), y.shape[-1:], y.shape]:
            raise InputError(f"{name} must return the state's shape {y.shape}, not {slope.shape}")
        return slope

    return field


def _ordered(t: Array, subject: Array | None = None, **_: Any) -> None:
    require_rows(len(t), 2)
    for times in [t] if subject is None else [t[subject == label] for label in np.unique(subject)]:
        require_increasing(times)
        if (np.diff(times) < 1 / EXTREME).any():
            raise InputError(f"times are closer than {1 / EXTREME:g}; change their unit")


def _not_negative(u: Array, **_: Any) -> None:
    if (u < 0).any():
        raise InputError("u has negative values, which have no logarithm")


def _not_all_zero(u: Array, **_: Any) -> None:
    if not np.nan_to_num(u).any():
        raise InputError("u has no value other than zero, so there is nothing to fit")


def _require_equations(u: Array, design: Array, target: Array) -> None:
    """A species that is absent throughout needs none: `undetermined` reports its coefficients."""
    usable = np.isfinite(target) & np.isfinite(design).all(axis=-1)
    for column in np.flatnonzero(~usable.any(axis=0) & (u != 0).any(axis=0)):
        raise InputError(f"missing values or zeros leave nothing to fit column {column} of u to")


def _regression(method: str) -> Callable[..., None]:
    def condition(t: Array, u: Array, v: Array | None = None, subject: Array | None = None, **_: Any) -> None:
        if subject is not None and len(set(subject)) == len(subject):
            raise InputError("no subject has two rows")
        _require_equations(u, *equations(method, t, u, v, subject))

    return condition


def _gradients(u: Array, du: Array, **_: Any) -> None:
    _require_equations(u, gradient_design(u), du)


def _starts_present(u: Array, **_: Any) -> None:
    for column in np.flatnonzero((u[0] == 0) & u.any(axis=0)):
        raise InputError(
            f"column {column} of u starts at zero, which no trajectory leaves; start at a later row"
        )


def _few_steps(t: Any = (), horizon: float = 0.0, step: float | None = None, **_: Any) -> None:
    with np.errstate(over="ignore"):
        span = horizon + np.abs(np.diff(t)).sum()
    if not span < (step or np.inf) * MOST:
        raise InputError(f"crossing a time of {span:g} would take over {MOST:,} steps")


def _isolated(r: Array, A: Array) -> None:
    if not np.isfinite(face_root(r, A, range(r.shape[-1]))).all():
        raise InputError("A is singular, so r + Au = 0 has no single root")


def _independent(vectors: Array, **_: Any) -> None:
    if (np.linalg.matrix_rank(vectors) < vectors.shape[-1]).any():
        raise InputError("the vectors are not independent, so they give no single set of amplitudes")


def _few_species(r: Array, **_: Any) -> None:
    if len(r) > MOST_SPECIES:
        raise InputError(f"{len(r)} species have too many equilibria to list; the limit is {MOST_SPECIES}")


def _comparable(observed: Array, predicted: Array) -> None:
    if np.isnan(observed).all(axis=-2).any():
        raise InputError("a column of observed has no values")
    if (np.isnan(predicted) & ~np.isnan(observed)).any():
        raise InputError("predicted has missing values where there are observations")


def _last_row_whole(u: Array, **_: Any) -> None:
    if np.isnan(u[-1]).any():
        raise InputError("the last row of u has missing values")


def _blocks_fit(n: int, block: int, replicates: int, **_: Any) -> None:
    if n * replicates > MOST:
        raise InputError(f"{replicates:,} samples of {n:,} rows are past the limit of {MOST:,} indices")
    if block > n:
        raise InputError(f"a block of {block} does not fit in {n} rows")


FUNCTION = instance(Callable, "a function")
COLUMN = instance(Hashable, "a column's name")
SWITCH = instance(bool | np.bool_, "True or False")
SEED = whole(0, 2**128)
STEP = optional(positive(infinite=True))
RATE = positive(zero=True)
LAYERS = each(whole(1, MOST_WIDTH))

STATE = array("... n")
SYSTEMS = {"A": array("... n n"), "r": STATE}
SYSTEM = {"A": array("n n"), "r": array("n")}
SERIES = {"t": _series("T"), "u": _series("T n")}
POOLED = {
    "t": _series("T"),
    "u": _series("T n", gaps=True),
    "v": optional(_series("T k", gaps=True)),
    "subject": optional(_subjects),
    "free": _on_coefficients,
    "penalty": _on_coefficients,
}
NETWORKS = SERIES | {
    "seed": SEED,
    "reading": optional(instance(Reading, "a Reading")),
    "cut": optional(whole()),
    "replicates": whole(1, MOST_REPLICATES),
}
ROLES = {"subject": COLUMN, "inputs": _columns, "names": COLUMN, "values": COLUMN}
FITTABLE = _ordered, _not_all_zero

# For each function, a rule for each argument, and then conditions on several at once. Options that are one
# of a few words are checked where they are defined.
CONTRACTS: dict[str, tuple[Any, ...]] = {
    "rhs": (SYSTEMS | {"u": STATE},),
    "jacobian": (SYSTEMS | {"u": STATE},),
    "simulate": (SYSTEMS | {"u0": STATE, "t": array("T"), "step": STEP}, _few_steps),
    "rk4": (
        {"f": _field, "y0": STATE, "t": array("T"), "step": STEP, "limit": positive(infinite=True)},
        _few_steps,
    ),
    "equilibrium": (SYSTEMS, _isolated),
    "equilibria": (SYSTEM, _few_species),
    "modes": (SYSTEMS | {"u": STATE},),
    "amplitudes": ({"vectors": array("... n n", dtype=complex), "deviation": STATE}, _independent),
    "kind": ({"eigenvalues": array("n", dtype=complex)},),
    "basins": (
        SYSTEMS | {"starts": STATE, "attractors": array("m n"), "horizon": positive(), "step": STEP},
        _few_steps,
    ),
    "fit_gradient": (POOLED | {"du": _series("T n", gaps=True)}, _not_all_zero, _gradients),
    "fit_integral": (POOLED, *FITTABLE, _regression("integral")),
    "fit_log_integral": (POOLED, *FITTABLE, _not_negative, _regression("log-integral")),
    "fit_log_difference": (POOLED, *FITTABLE, _not_negative, _regression("log-difference")),
    "fit_trajectory": (SERIES | {"step": STEP}, *FITTABLE, _starts_present, _few_steps),
    "fit_evolution": (SERIES | {"seed": SEED, "generations": whole()}, *FITTABLE, _starts_present),
    "fit_ffnn2hl": (NETWORKS | {"width": whole(1, MOST_WIDTH), "rate": RATE, "epochs": whole()}, *FITTABLE),
    "fit_algorithm1": (NETWORKS | {"hidden": LAYERS, "rate": RATE, "epochs": whole()}, *FITTABLE),
    "search_architectures": (
        NETWORKS
        | {"watch": FUNCTION, "architectures": each(LAYERS), "rates": each(RATE), "epochs": each(whole())},
        *FITTABLE,
    ),
    "block_bootstrap": (
        {"n": whole(), "block": whole(), "replicates": whole(), "seed": _seed_or_generator},
        _blocks_fit,
    ),
    "rmse": (
        {"observed": array("... T n", gaps=True), "predicted": array("... T n", gaps=True, infinite=True)},
        _comparable,
    ),
    "no_change": ({"u": array("T n", gaps=True), "horizon": whole(0, MOST_HORIZON)}, _last_row_whole),
    "arima": (
        {
            "u": _series("T n"),
            "horizon": whole(0, MOST_HORIZON),
            "order": each(whole(0, MOST_ORDER), length=3),
            "drift": SWITCH,
            "seed": optional(SEED),
        },
    ),
    # Its data, method and horizon are checked where the command's are.
    "fit": ({"seed": SEED, **ROLES, "compare": SWITCH},),
}


def with_contract(name: str, function: Any) -> Any:
    """A public function behind its rules and conditions. Classes check their own arguments."""
    if name not in CONTRACTS:
        return function
    rules, *conditions = CONTRACTS[name]
    signature = inspect.signature(function)

    @wraps(function)
    def guarded(*args: Any, **kwargs: Any) -> Any:
        signature.bind(*args, **kwargs)  # a call that does not fit is Python's TypeError
        given = dict(zip(signature.parameters, args), **kwargs)
        axes = Axes()
        for argument, rule in rules.items():
            if argument in given:
                given[argument] = rule(argument, given[argument], axes)
        for condition in conditions:
            condition(**given)
        return function(**given)

    guarded.__module__ = "nnlv_ref"  # where pickle finds it
    return guarded
