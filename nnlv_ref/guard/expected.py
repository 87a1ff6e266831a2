"""Each case's right answer, and how far round-off can honestly move each number in it."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from nnlv_ref.guard import RTOL
from nnlv_ref.guard.cases.case import LABELS, Case
from nnlv_ref.guard.oracle import ORACLE, Implementation
from nnlv_ref.guard.oracle.operations import with_ones
from nnlv_ref.guard.protocol import EXACT, INTEGRALS, METHODS, REGRESSIONS, STEPPERS, Parts, flat, parts
from nnlv_ref.model import join, split
from nnlv_ref.support.arrays import Array

Interpretation = tuple[tuple[str, Any], ...]  # of a paper: keywords for its method in the oracle


@dataclass(frozen=True)
class Precision:
    """What a number format allows: `terms` of the terms that make up a number, and `round_off` times a
    condition number. Numbers below `smallest` may vanish."""

    terms: float
    round_off: float
    smallest: float

    @property
    def of_wrong(self) -> float:
        """The round-off of a wrong answer, whose terms are not known, as a share of its size."""
        return 10 * self.terms


_SINGLE_EPSILON = float(np.finfo(np.float32).eps)
DOUBLE = Precision(1e-9, 100 * float(np.finfo(float).eps), 0)  # above any order of summation
SINGLE = Precision(32 * _SINGLE_EPSILON, 2 * _SINGLE_EPSILON, float(np.finfo(np.float32).tiny))
_SINGLE_BETA2 = 2e-4  # of Adam's steps: float32 holds 1 - 0.999 to about four digits
_AMPLIFIED = 12  # times the change that rounding the input to float32 makes
_OF_LARGEST = 1e-5  # an entry that is exactly zero may pick up the round-off of the largest
_ROUNDING_TRIES = 3
_TRIAL_RTOL = 1e-8  # of the solver, when a mutant is on trial
_THROUGH_RUN = 3  # how many times a coefficient's relative error may show in the error of its run


@dataclass(frozen=True)
class Bar:
    """`simulate` passes within atol + rtol |u|. The other operations are held to a precision.

    A paper's method is held to one `interpretation`, and an `iterative` optimiser's answers to their loss.
    It may then make `early_stops` where that loss is flat or badly scaled.
    """

    rtol: float = RTOL
    atol: float = RTOL
    single: bool = False
    iterative: bool = False
    early_stops: bool = True
    interpretation: Interpretation = ()

    @property
    def precision(self) -> Precision:
        return SINGLE if self.single else DOUBLE


@contextmanager
def quietly() -> Iterator[None]:
    """Wrong answers and mutants overflow, and solvers give up on them. Let that happen in silence."""
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        yield


def compute(case: Case, interpretation: Interpretation = (), mutant: Implementation | None = None) -> Any:
    """What a case's oracle gives, or a mutant that is on trial."""
    numeric = [
        name for name, value in case.args.items() if isinstance(value, np.ndarray) and name not in LABELS
    ]
    floats = {name: case.args[name].astype(float) for name in numeric}
    rough = {"rtol": _TRIAL_RTOL} if mutant and case.op == "simulate" else {}
    return (mutant or case.oracle)[case.op](**case.args | floats | rough, **dict(interpretation))


def right_result(case: Case) -> Any:
    """The right result, as the protocol writes it. The bootstrap has many, and gets one of their shape."""
    if case.op == "block_bootstrap":
        return np.zeros((case.args["replicates"], case.args["n"]))
    if case.truth and (case.op in METHODS or not case.conventions):
        return case.truth
    with quietly():  # a method's run may diverge, and so may the trials of a search
        return compute(case)


def first_wrong(name: str, found: Array, right: Array, allowed: Any) -> str | None:
    """The first entry of an array that is further from the right one than is allowed, in words."""
    wrong = ~(np.abs(found - right) <= allowed) & (allowed != np.inf)
    if not wrong.any():
        return None
    index = tuple(np.argwhere(wrong)[0].tolist())
    return (
        f"{name}{list(index)} is {found[index]:.12g} instead of {right[index]:.12g}"
        f" (allowed difference {np.broadcast_to(allowed, right.shape)[index]:.1e})"
    )


@cache
def expected(case: Case) -> Parts:
    """The arrays of the right result."""
    return parts(case.op, right_result(case))


def read(case: Case, result: Any) -> Parts:
    """A result's arrays, with the right result's axes of length 1. Raises Malformed.

    MATLAB drops such axes, and R's %*% adds one. Nothing is transposed, so a row never passes for a column.
    """
    found = parts(case.op, result)
    for name, right in expected(case).items():
        array = found.get(name, right)
        if array.ndim != right.ndim and array.squeeze().shape == right.squeeze().shape:
            found[name] = array.reshape(right.shape)
    return found


@cache
def tolerance(case: Case, bar: Bar) -> Parts:
    """The largest difference allowed in each entry of `expected`."""
    right = expected(case)
    if case.op == "simulate":
        return {"result": bar.atol + bar.rtol * np.abs(right["result"])}
    if case.op not in EXACT:  # these are judged as a whole
        return {name: np.zeros_like(part) for name, part in right.items()}
    allowed = _of_regression(case, bar.precision) if case.op in REGRESSIONS else _of_formula(case, bar)
    if not bar.single:
        return allowed
    moved = _moved_by_rounding(case)
    return {name: part + _AMPLIFIED * moved[name] for name, part in allowed.items()}


def _of_formula(case: Case, bar: Bar) -> Parts:
    allowed = {
        name: np.broadcast_to(_of_part(case, np.abs(part), bar), part.shape)
        for name, part in expected(case).items()
    }
    floor = _OF_LARGEST * flat(allowed).max() + bar.precision.smallest
    return {name: part + floor for name, part in allowed.items()}


def _of_part(case: Case, size: Array, bar: Bar) -> Array:
    args = case.args
    of_terms = bar.precision.terms
    round_off = bar.precision.round_off
    if case.op in ("rhs", "jacobian"):
        terms = ORACLE[case.op](*(np.abs(value) for value in args.values()))
        return of_terms * (terms if case.op == "rhs" else terms.max())
    if case.op in ("equilibrium", "eigenvalues"):
        solving = round_off * np.linalg.cond(args["A"]) ** 2  # squared, for the normal equations
        if case.op == "equilibrium":
            return size.max() * (of_terms + solving)
        J = case.oracle["jacobian"](**args, u=case.oracle["equilibrium"](**args))
        skew = np.linalg.cond(np.linalg.eig(J).eigenvectors)  # Bauer and Fike's bound
        return np.linalg.norm(J, 2) * (of_terms + solving * skew)
    if case.op in STEPPERS:
        return of_terms * size.max(axis=0)
    if case.op in ("adam", "train"):
        steps = args.get("epochs") or np.arange(1, len(size) + 1)[:, None]
        of_beta2 = _SINGLE_BETA2 * args["lr"] * np.sqrt(steps) if bar.single else 0
        return of_terms * (size + args["lr"]) + of_beta2
    if case.op == "rmse":
        underflow = np.sqrt(bar.precision.smallest)
        return of_terms * size + round_off * np.abs(args["observed"]).max(axis=0) + underflow
    return of_terms * size.max()


def _moved_by_rounding(case: Case) -> dict[str, float]:
    """The most that each part moves when the inputs are off by float32's last digit, in a few tries."""
    signs = np.random.RandomState(0)  # a stream that no release of NumPy changes

    def perturbed(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(perturbed, value))
        if np.asarray(value).dtype.kind != "f":
            return value
        return value * (1 + _SINGLE_EPSILON * signs.uniform(-1, 1, np.shape(value)))

    tries = [{name: perturbed(value) for name, value in case.args.items()} for _ in range(_ROUNDING_TRIES)]
    results = [parts(case.op, right_result(replace(case, args=args))) for args in tries]
    return {
        name: max(np.abs(result[name] - part).max() for result in results)
        for name, part in expected(case).items()
    }


def _design_of(case: Case, u: Array) -> Array:
    """A regression's design (n, rows, n + 1), with any ridge as further rows."""
    per_capita = "log" in case.args.get("method", case.op) or case.op == "fit_ridge"
    X = with_ones(u)[:, None] * (np.ones_like(u) if per_capita else u)[..., None]
    if case.op in (*INTEGRALS, "evaluate"):
        X = X[1:] + X[:-1]
    X = np.moveaxis(X, 0, 1)
    if penalty := case.args.get("penalty"):
        ridge = np.sqrt(penalty) * np.eye(X.shape[2])
        X = np.concatenate([X, np.broadcast_to(ridge, (len(X), *ridge.shape))], axis=1)
    return X


def oriented(case: Case, A: Array) -> Array:
    """A matrix in the protocol's convention from one in the user's, or the reverse."""
    return case.oracle["coefficients"](join(np.zeros(len(A)), A))["A"]


def _of_regression(case: Case, precision: Precision) -> Parts:
    """Normal equations square the condition number of the scaled columns; an SVD sees the unscaled ones."""
    u = case.args["u"][: case.args.get("train_rows")].astype(float)
    X = _design_of(case, u)
    lengths = np.linalg.norm(X, axis=1)
    last = -2 if case.undetermined else -1  # shares leave one singular value at zero

    def condition(matrices: Array) -> Array:
        singular = np.linalg.svd(matrices, compute_uv=False)
        return singular[:, :1] / singular[:, [last]]

    conditions = condition(X / lengths[:, None]) ** 2 + condition(X)
    relative = 10 * precision.terms + precision.round_off * conditions
    right = expected(case)
    largest_term = np.abs(join(right["r"], oriented(case, right["A"])) * lengths).max(axis=1, keepdims=True)
    allowed = dict(zip(right, split(relative * largest_term / lengths)))
    allowed["A"] = np.abs(oriented(case, allowed["A"]))
    if case.op == "evaluate":
        allowed["rmse"] = _THROUGH_RUN * relative.max() * np.maximum(right["rmse"], u.std(axis=0))
    return allowed


def aligned(case: Case, found: Parts, target: Parts) -> Parts:
    """`found`, of the right shape, moved as near to `target` as what the case leaves open allows."""
    if case.op == "eigenvalues" and target["result"].shape[1:] == (2,):
        rows = found["result"].tolist()
        ordered = []
        for re, im in target["result"].tolist():
            distances = [abs(row[0] - re) + abs(row[1] - im) for row in rows]
            ordered.append(rows.pop(distances.index(min(distances))))
        return {"result": np.array(ordered)}
    if case.undetermined and case.op not in METHODS and target["A"].shape == expected(case)["A"].shape:
        # Shares leave open what is added to r_i and taken from row i of A.
        gap = join(target["r"] - found["r"], oriented(case, found["A"] - target["A"]))
        shift = gap.mean(axis=1)
        return {
            "r": found["r"] + shift,
            "A": found["A"] - oriented(case, np.outer(shift, np.ones(len(shift)))),
        }
    return found
