"""Faults in the matrix's conventions, du/dt, the Jacobian, the equilibrium and its eigenvalues."""

from nnlv_ref.guard.faults.fault import Fault
from nnlv_ref.guard.protocol import ESTIMATES, METHODS, MODEL, REGRESSIONS, SOLVERS

_WITH_MATRIX = (*MODEL, *SOLVERS, *REGRESSIONS, *ESTIMATES, *METHODS)

# Code that has one of these carries it into every operation, beside any other fault.
CONVENTIONS = [
    Fault(
        "interactions-subtracted",
        _WITH_MATRIX,
        "The interactions are subtracted: r - Au. A valid sign convention, but the protocol's is r + Au.",
    ),
    Fault(
        "matrix-transposed",
        _WITH_MATRIX,
        "The matrix A is transposed. A[i][j] is the effect of species j on species i.",
    ),
]
FAULTS = [
    *CONVENTIONS,
    Fault("per-capita-rate", ["rhs", *SOLVERS], "This is r + Au: the factor u is missing."),
    Fault(
        "jacobian-transposed", ["jacobian"], "The Jacobian is transposed. Entry (i, j) is d(du_i/dt)/du_j."
    ),
    Fault(
        "jacobian-diagonal-missing",
        ["jacobian"],
        "The diagonal term r + Au is left out. It vanishes only at an interior equilibrium.",
    ),
    Fault("jacobian-columns-scaled", ["jacobian"], "A[i][j] is multiplied by u[j] instead of u[i]."),
    Fault(
        "root-rescaled",
        ["equilibrium", "eigenvalues"],
        "The root is rescaled to sum to 1. That point is no equilibrium, and has other eigenvalues.",
    ),
    Fault(
        "root-clipped",
        ["equilibrium", "eigenvalues"],
        "Negative entries of the root are set to 0, which leaves no root of r + Au = 0.",
    ),
    Fault(
        "eigenvalues-of-matrix",
        ["eigenvalues"],
        "These are the eigenvalues of A, not of the Jacobian at the root.",
    ),
    Fault(
        "imaginary-parts-dropped",
        ["eigenvalues"],
        "The imaginary parts are dropped, so a focus looks like a node.",
    ),
]
