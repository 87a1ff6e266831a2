"""Each case's right answer, and how far round-off can honestly move each number in it."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from nnlv_ref.arrays import Array
from nnlv_ref.estimators import gradient_design, regressors, undetermined
from nnlv_ref.guard import reference
from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.defaults import RTOL
from nnlv_ref.guard.protocol import FITS, INTEGRALS, STEPPERS, Args, Parts, parts
from nnlv_ref.model import join, split

EXACT = 1e-9  # of the terms that make up a number: above any order of summation, below single precision
ROUND_OFF = 100 * float(np.finfo(float).eps)
TRAINED = 0.1  # fit_network's relative Frobenius error


@dataclass(frozen=True)
class Bar:
    """`simulate` passes within atol + rtol |u|."""

    rtol: float = RTOL
    atol: float = RTOL


def _solution(r: Array, A: Array, u0: Array, t: Array) -> Array:
    """To about 1e-12 of each state, so that users can set a bar far tighter than the default."""
    from scipy.integrate import odeint

    return odeint(lambda u, _: reference.rhs(r, A, u), u0, t, rtol=1e-13, atol=1e-30, mxstep=100_000)


def oracle(op: str, args: Args) -> Any:
    """The right result for any arguments. Training has none."""
    return (_solution if op == "simulate" else getattr(reference, op))(**args)


@cache
def expected(case: Case) -> Parts:
    """The right answer. For block_bootstrap it is one of many."""
    return case.truth or parts(case.op, oracle(case.op, case.args))


@cache
def tolerance(case: Case, bar: Bar) -> Parts:
    """The largest difference allowed in each entry of `expected`."""
    right = expected(case)
    if case.op == "simulate":
        return {"result": bar.atol + bar.rtol * np.abs(right["result"])}
    if case.op in FITS:
        return dict(zip(right, split(_of_regression(case, join(right["r"], right["A"])))))
    allowed = {
        name: np.broadcast_to(_of_part(case, np.abs(part)), part.shape) for name, part in right.items()
    }
    # An entry that is exactly zero may pick up the round-off of the largest.
    largest = max(part.max() for part in allowed.values())
    return {name: part + 1e-5 * largest for name, part in allowed.items()}


def _of_part(case: Case, size: Array) -> Array:
    args = case.args
    if case.op in ("rhs", "jacobian"):
        terms = oracle(case.op, {name: np.abs(value) for name, value in args.items()})
        return EXACT * (terms if case.op == "rhs" else terms.max())
    if case.op in ("equilibrium", "eigenvalues"):
        condition = np.linalg.cond(args["A"])
        if case.op == "equilibrium":
            return size.max() * (EXACT + ROUND_OFF * condition**2)  # squared, for the normal equations
        J = reference.jacobian(**args, u=reference.equilibrium(**args))
        skew = np.linalg.cond(np.linalg.eig(J).eigenvectors)  # Bauer and Fike's bound
        return np.linalg.norm(J, 2) * (EXACT + ROUND_OFF * condition**2 * skew)
    if case.op in STEPPERS:
        return EXACT * size.max(axis=0)
    if case.op == "adam":
        return EXACT * (size + args["lr"])
    if case.op == "rmse":
        return EXACT * size + ROUND_OFF * np.abs(args["observed"]).max(axis=0)
    return EXACT * size.max()


def design(op: str, u: Array) -> Array:
    """The terms (T, n, n + 1) that multiply [r A] in a fit's equations, at each row of u."""
    u = np.asarray(u, float)
    terms = regressors(u) if "log" in op else gradient_design(u)
    return np.broadcast_to(terms, (*u.shape, u.shape[1] + 1))


def _of_regression(case: Case, coefficients: Array) -> Array:
    """Normal equations square the condition number of the scaled columns; an SVD sees the unscaled ones."""
    X = design(case.op, case.args["u"])
    X = np.moveaxis(X[1:] + X[:-1] if case.op in INTEGRALS else X, 0, 1)
    lengths = np.linalg.norm(X, axis=1)
    last = -2 if case.undetermined else -1

    def condition(matrices: Array) -> Array:
        singular = np.linalg.svd(matrices, compute_uv=False)
        return singular[:, :1] / singular[:, [last]]

    relative = 10 * EXACT + ROUND_OFF * (condition(X / lengths[:, None]) ** 2 + condition(X))
    return relative * np.abs(coefficients * lengths).max(axis=1, keepdims=True) / lengths


def aligned(case: Case, found: Parts, target: Parts) -> Parts:
    """`found`, of the right shape, moved as near to `target` as what the case leaves open allows."""
    if case.op == "eigenvalues":
        rows, ordered = found["result"].tolist(), []
        for re, im in target["result"].tolist():
            ordered.append(rows.pop(int(np.argmin([abs(row[0] - re) + abs(row[1] - im) for row in rows]))))
        return {"result": np.array(ordered)}
    if case.undetermined:
        coefficients, changes = join(found["r"], found["A"]), undetermined(case.args["u"])
        gap = (join(target["r"], target["A"]) - coefficients).ravel()
        amounts = gap @ np.linalg.pinv(changes.reshape(len(changes), -1))
        return dict(zip(found, split(coefficients + np.tensordot(amounts, changes, 1))))
    return found
