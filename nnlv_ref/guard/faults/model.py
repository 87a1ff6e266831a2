"""Faults in the right-hand side, the Jacobian, the equilibrium and its eigenvalues."""

from collections.abc import Callable

import numpy as np

from nnlv_ref.arrays import Array
from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.faults.fault import Fault, Variant, of_args
from nnlv_ref.model import growth, jacobian
from nnlv_ref.stability import equilibrium


def _without_diagonal(r: Array, A: Array, u: Array) -> Array:
    return u[:, None] * A


def _rows(matrix: Array, imaginary: bool = True) -> Array:
    values = np.linalg.eigvals(matrix)
    return np.column_stack([values.real, values.imag * imaginary])


def _at_shares(linearise: Callable[[Array, Array, Array], Array]) -> Variant:
    def run(case: Case) -> Array:
        r, A = case.args["r"], case.args["A"]
        root = equilibrium(r, A)
        point = root / root.sum()
        return point if case.op == "equilibrium" else _rows(linearise(r, A, point))

    return run


FAULTS = [
    Fault("per-capita-rate", ["rhs"], "This is r + Au: the factor u is missing.", [of_args(growth)]),
    Fault(
        "jacobian-transposed",
        ["jacobian"],
        "The Jacobian is transposed. Entry (i, j) is d(du_i/dt)/du_j.",
        [of_args(lambda r, A, u: jacobian(r, A, u).T)],
    ),
    Fault(
        "jacobian-diagonal-missing",
        ["jacobian"],
        "The diagonal term r + Au is left out. It vanishes only at an interior equilibrium.",
        [of_args(_without_diagonal)],
    ),
    Fault(
        "jacobian-columns-scaled",
        ["jacobian"],
        "A[i][j] is multiplied by u[j] instead of u[i].",
        [of_args(lambda r, A, u: A * u + np.diag(growth(r, A, u)))],
    ),
    Fault(
        "root-rescaled",
        ["equilibrium", "eigenvalues"],
        "The root is rescaled to sum to 1. That point is no equilibrium, and has other eigenvalues.",
        [_at_shares(jacobian), _at_shares(_without_diagonal)],
    ),
    Fault(
        "root-clipped",
        ["equilibrium"],
        "Negative entries of the root are set to 0, which leaves no root of r + Au = 0.",
        [of_args(lambda r, A: np.maximum(equilibrium(r, A), 0))],
    ),
    Fault(
        "eigenvalues-of-matrix",
        ["eigenvalues"],
        "These are the eigenvalues of A, not of the Jacobian at the root.",
        [of_args(lambda r, A: _rows(A)), of_args(lambda r, A: _rows(A, imaginary=False))],
    ),
    Fault(
        "imaginary-parts-dropped",
        ["eigenvalues"],
        "The imaginary parts are dropped, so a focus looks like a node.",
        [of_args(lambda r, A: _rows(jacobian(r, A, equilibrium(r, A)), imaginary=False))],
    ),
]
