"""The forms of du/dt, the Jacobian, the equilibrium and its eigenvalues."""

from collections.abc import Callable

import numpy as np

from nnlv_ref.guard.forms.terms import added
from nnlv_ref.guard.forms.variant import Choice, Constant, Variant, switch
from nnlv_ref.support.arrays import Array

SLOPE_TERMS = "du/dt's polynomial"
JACOBIAN_TERMS = "the Jacobian's polynomial"

SLOPE_TYPE = switch("du/dt's number type", "floating point", "that of a whole-number state")
SIGN = switch("the sign convention", "r + Au", "r - Au")
ORIENTATION = switch("A[i,j]", "the effect of j on i", "the effect of i on j")


def as_read(v: Variant, A: Array) -> Array:
    """The matrix under the variant's conventions, on its way in or out."""
    A = -A if v.pick(SIGN) else A
    return A.T if v.pick(ORIENTATION) else A


def _in_place(r: Array, A: Array, u: Array) -> Array:
    state = u.copy()
    growth = np.empty(len(u))
    for i in range(len(u)):
        growth[i] = r[i] + A[i] @ state
        state[i] *= growth[i]
    return growth


GROWTH = Choice[Callable[[Array, Array, Array], Array] | None](
    "the per-capita growth",
    {
        "r + Au": None,
        "r + Au less u'(r + Au), as in the replicator equation,": lambda r, A, u: r + A @ u - u @ (r + A @ u),
        "taken from a state that earlier species' du/dt have overwritten": _in_place,
    },
)


def rhs(v: Variant, r: Array, A: Array, u: Array) -> Array:
    u = v.array("the state in du/dt", u)
    growth = r + v.array("the product Au", A @ v.array("the state in Au", u))
    if (other := v.pick(GROWTH)) is not None:
        growth = other(r, A, u)
    growth = v.array("the per-capita growth r + Au", growth)
    slope = v.array("the factor u in front of r + Au", u) * growth
    if terms := v.terms(SLOPE_TERMS):
        slope = slope + added(terms, r, A, u).diagonal()
    if v.pick(SLOPE_TYPE) and not (u % 1).any():
        slope = np.trunc(slope)
    return v.array("du/dt", slope)


GROWTH_PLACE = Choice[Callable[[Array], Array]](
    "the place of r + Au in the Jacobian",
    {
        "the diagonal": np.diag,
        "nowhere": lambda growth: 0 * growth,
        "every entry of its column": lambda growth: growth,
        "every entry of its row": lambda growth: growth[:, None],
    },
)
JACOBIAN_FACTOR = switch("the factor of A[i,j] in the Jacobian", "u[i]", "u[j]")
DIFFERENCE_STEP = Constant("the step of the forward differences that stand in for derivatives", 0, unit=1e-2)


def jacobian(v: Variant, r: Array, A: Array, u: Array) -> Array:
    growth = v.array("the diagonal term r + Au", r + A @ u)
    factor = u if v.pick(JACOBIAN_FACTOR) else u[:, None]
    J = v.array("the term diag(u) A", factor * A) + v.pick(GROWTH_PLACE)(growth)
    # du_i/dt is quadratic in u_i alone, so this is the whole error of a forward difference.
    J = J + v.number(DIFFERENCE_STEP) * np.diag(A.diagonal())
    if terms := v.terms(JACOBIAN_TERMS):
        J = J + added(terms, r, A, u)
    return v.array("the Jacobian", J)


def _without_negative_species(r: Array, A: Array) -> Array:
    root = np.linalg.solve(A, -r)
    present = root > 0
    root[present] = np.linalg.solve(A[np.ix_(present, present)], -r[present])
    return root * present


ROOT = Choice[Callable[[Array, Array], Array]](
    "the formula for the root",
    {
        "-inv(A) r": lambda r, A: np.linalg.solve(A, -r),
        "-r[i] / A[i,i], which ignores the other species": lambda r, A: -r / A.diagonal(),
        "-A r": lambda r, A: -A @ r,
        "-(1 / A) r, with A inverted entry by entry": lambda r, A: -(1 / A) @ r,
        "-r[i] over the sum of row i of A": lambda r, A: -r / A.sum(axis=1),
        "-r[i] over the sum of column i of A": lambda r, A: -r / A.sum(axis=0),
        "-r[i] times the diagonal of inv(A)": lambda r, A: -r * np.linalg.inv(A).diagonal(),
        "-r[i] times the sum of row i of inv(A)": lambda r, A: -r * np.linalg.inv(A).sum(axis=1),
        "-inv(A'A) r": lambda r, A: np.linalg.solve(A.T @ A, -r),
        "-inv(A'A) A r": lambda r, A: np.linalg.solve(A.T @ A, -A @ r),
        "the root among the species whose entries were positive": _without_negative_species,
    },
)
ROOT_RIDGE = Constant("the ridge penalty in solving for the root", 0, unit=1e-2)


def equilibrium(v: Variant, r: Array, A: Array) -> Array:
    A = v.array("the matrix that is solved for the root", A)
    if ridge := v.number(ROOT_RIDGE):
        r = A.T @ r
        A = A.T @ A + ridge * np.eye(len(r))
    return v.array("the root", v.pick(ROOT)(r, A))


LINEARISED = Choice[Callable[[Array, Array, Array], Array]](
    "the matrix whose eigenvalues are taken",
    {
        "the Jacobian": lambda J, r, A: J,
        "A": lambda J, r, A: A,
        "diag(r) A": lambda J, r, A: r[:, None] * A,
        "diag(r) + A": lambda J, r, A: np.diag(r) + A,
        "diag(r), the Jacobian at the origin,": lambda J, r, A: np.diag(r),
    },
)
POINT = switch("the point of linearisation", "the root", "r")
SPECTRUM = Choice[Callable[[Array], Array]](
    "what is taken of the matrix",
    {
        "its eigenvalues": np.linalg.eigvals,
        "its diagonal": np.diagonal,
        "the eigenvalues of its lower triangle mirrored, as by a symmetric solver,": np.linalg.eigvalsh,
        "the eigenvalues of its upper triangle mirrored, as by a symmetric solver,": lambda J: (
            np.linalg.eigvalsh(J.T)
        ),
        "its singular values": lambda J: np.linalg.svd(J, compute_uv=False),
        "the exponentials of its eigenvalues": lambda J: np.exp(np.linalg.eigvals(J)),
        "the squares of its eigenvalues": lambda J: np.linalg.eigvals(J @ J),
    },
)
PAIR = Choice[Callable[[Array], tuple[Array, Array]]](
    "each row",
    {
        "[re, im]": lambda z: (z.real, z.imag),
        "[im, re]": lambda z: (z.imag, z.real),
        "[modulus, 0]": lambda z: (np.abs(z), 0 * z.imag),
        "[modulus, im]": lambda z: (np.abs(z), z.imag),
        "[modulus, angle]": lambda z: (np.abs(z), np.angle(z)),
        "[re, re]": lambda z: (z.real, z.real),
        "[re, im] of one eigenvalue of a conjugate pair": lambda z: (
            z.real[z.imag >= 0],
            z.imag[z.imag >= 0],
        ),
        "[re, im] with each column sorted on its own": lambda z: (np.sort(z.real), np.sort(z.imag)),
        "[re, im] with only the real parts sorted": lambda z: (np.sort(z.real), z.imag),
        "[re, im] with only the real parts sorted, largest first,": lambda z: (-np.sort(-z.real), z.imag),
    },
)


def eigenvalues(v: Variant, r: Array, A: Array) -> Array:
    point = r if v.pick(POINT) else equilibrium(v, r, A)
    matrix = v.pick(LINEARISED)(jacobian(v, r, A, point), r, A)
    real, imaginary = v.pick(PAIR)(v.pick(SPECTRUM)(matrix))
    return np.column_stack([v.array("the real part", real), v.array("the imaginary part", imaginary)])
