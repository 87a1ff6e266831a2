"""An equilibrium of a model: which one is meant, where it is, and its eigenvalues."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from nnlv_ref import stability
from nnlv_ref.audit.dynamics.equations import Dynamics, Face
from nnlv_ref.audit.dynamics.lotka_volterra import Discs, LotkaVolterra, eigenvalue_discs, root_bounds
from nnlv_ref.audit.intervals import SMALLEST, Interval, NoBoundError, lift
from nnlv_ref.audit.models import Model
from nnlv_ref.audit.problem import Dependencies, Problem, Quantity
from nnlv_ref.audit.reasons import NotCheckableError, listed, show
from nnlv_ref.support.arrays import Array

MOST_SPECIES = 14  # whose 2^n faces are all visited
MOST_EQUATIONS = 6  # the same, where each face must be searched
SMALL = 0.1  # of the largest entry of a point
ROUGHLY = 2  # the factor by which a rough point may be off


@dataclass(frozen=True, eq=False)
class RestPoint:
    """The equilibrium on `face` that lies at `printed` (n) when no input is moved, under the inputs `v`.

    `reached` says, for each setting, whether a scenario that should end here still does. One that is not
    `isolated` lies on a line of equilibria.
    """

    model: Model
    face: Face
    printed: Array
    v: Array
    reached: Quantity | None = None
    isolated: bool = True

    @property
    def dependencies(self) -> Dependencies:
        own = Dependencies.of(self.model) | Dependencies(root=True)
        return own | self.reached.dependencies if self.reached else own

    @property
    def absent(self) -> Face:
        return tuple(i for i in range(len(self.printed)) if i not in self.face)

    @property
    def is_allowed(self) -> bool:
        return self.model.domain is None or bool(self.model.domain.holds(self.printed))

    def point(self, problem: Problem) -> Array:
        """The state (m, n). It is NaN where moved inputs pass a singular system, or lead elsewhere."""
        root = self._unscaled(problem)
        return root / root.sum(axis=1, keepdims=True) if problem.rescales_root else root

    def _unscaled(self, problem: Problem) -> Array:
        return problem.once(self, lambda: self._root(problem))

    def _root(self, problem: Problem) -> Array:
        dynamics = problem.dynamics(self.model.name)
        if not self.isolated:
            return dynamics.nearest_rest(self.face, self.printed, self.v)
        root = dynamics.equilibrium(self.face, self.printed, self.v)
        if not problem.within_rounding:
            return root
        if problem is not problem.as_printed:
            unmoved = problem.as_printed
            same_side = self._side(problem, root) == self._side(unmoved, self._unscaled(unmoved))
            root = np.where(same_side[:, None], root, np.nan)
        return np.where(self.reached.compute(problem), root, np.nan) if self.reached else root

    def _side(self, problem: Problem, root: Array) -> Array:
        """The sign of the determinant that vanishes where the equilibrium goes to infinity or folds."""
        dynamics = problem.dynamics(self.model.name)
        matrix = dynamics.A if isinstance(dynamics, LotkaVolterra) else dynamics.drift_slopes(root, self.v)
        return np.linalg.slogdet(block(matrix, self.face))[0]

    def jacobian(self, problem: Problem) -> Array:
        return problem.dynamics(self.model.name).jacobian(self.point(problem), self.v)

    def eigenvalues(self, problem: Problem) -> Array:
        """By real and then imaginary part: (m, n)."""
        return eigenvalues(self.jacobian(problem))

    def modes(self, jacobian: Array, among_present: bool = False) -> Array:
        """The eigenvalues that decide its stability: those of moves within the domain, or the face."""
        jacobian = block(jacobian, self.face) if among_present and self.face else jacobian
        return eigenvalues(self.model.domain.within(jacobian) if self.model.domain else jacobian)

    def standing(self, dynamics: Dynamics, among_present: bool = False) -> tuple[Array, Array]:
        """For each system, whether the species present are positive here, and whether it is stable too."""
        root = dynamics.equilibrium(self.face, self.printed, self.v)
        feasible = np.all(root[:, list(self.face)] > 0, axis=1) & np.all(np.isfinite(root), axis=1)
        stable = feasible.copy()
        if feasible.any():
            jacobian = dynamics.jacobian(np.nan_to_num(root), self.v)[feasible]
            stable[feasible] = dynamics.all_decay(self.modes(jacobian, among_present))
        return feasible, stable

    def invasion_rates(self, problem: Problem) -> Array:
        """Each species' growth per head when it is rare (m, n). It has that meaning for absent ones only."""
        return np.diagonal(self.jacobian(problem), axis1=1, axis2=2)

    def _on_intervals(self, problem: Problem) -> tuple[Interval, Interval]:
        dynamics = problem.dynamics(self.model.name)
        keeps_a_total = self.model.domain and self.model.domain.whole
        if self.reached or keeps_a_total or not isinstance(dynamics, LotkaVolterra):
            raise NoBoundError
        return lift(dynamics.rates(self.v))[0], lift(dynamics.A)[0]

    def bounds(self, problem: Problem) -> Interval:
        """Rigorous bounds (n) on the state, for a problem on intervals."""
        return root_bounds(*self._on_intervals(problem), self.face)

    def invasion_bounds(self, problem: Problem, invader: int) -> Interval:
        """Rigorous bounds (1) on an absent species' growth per head."""
        r, A = self._on_intervals(problem)
        return r[[invader]] + A[[invader]] @ self.bounds(problem)

    def discs(self, problem: Problem, among_present: bool = False) -> Discs:
        """Discs that hold the eigenvalues, for a problem on intervals."""
        return eigenvalue_discs(*self._on_intervals(problem), self.face, () if among_present else self.absent)


def block(matrices: Array, face: Face) -> Array:
    """The rows and columns of those species."""
    return matrices[:, list(face)][:, :, list(face)]


def eigenvalues(matrices: Array) -> Array:
    """Sorted complex eigenvalues, or NaN for a matrix that is not finite."""
    finite = np.all(np.isfinite(matrices), axis=(1, 2))
    values = np.linalg.eigvals(np.where(finite[:, None, None], matrices, 0)).astype(complex)
    return np.where(finite[:, None], np.sort(values), np.nan)


def _found(model: Model, faces: Iterable[Face], near: Array | None = None) -> list[RestPoint]:
    roots = {face: model.as_printed.equilibria(face, model.no_inputs, near) for face in faces}
    return [RestPoint(model, face, root, model.no_inputs) for face in roots for root in roots[face]]


def on_faces(model: Model, faces: list[Face], near: Array | None = None) -> RestPoint:
    """The equilibrium on those faces that is nearest to `near`; without that, the only one there."""
    found = _found(model, faces, near)
    if near is not None:
        found += _on_a_line(model, near, found)
    if not found and model.is_lotka_volterra:
        raise NotCheckableError("The interaction matrix is singular, so there is no isolated equilibrium.")
    if not found:
        raise NotCheckableError("We found no isolated equilibrium at which just these species are present.")
    if near is not None:
        return min(found, key=lambda point: _distance(point.printed, near))
    allowed = [point for point in found if point.is_allowed]
    if len(allowed) != 1:
        points = listed([f"({show(point.printed, 4)})" for point in allowed or found], separator="; ")
        which = "There are several equilibria" if allowed else "We found equilibria only outside the domain"
        raise NotCheckableError(f"{which}: {points}. Say which with `near`.")
    return allowed[0]


def interior(model: Model, n: int, near: Array | None = None) -> RestPoint:
    """The one at which all n species are present."""
    return on_faces(model, [tuple(range(n))], near)


def _on_a_line(model: Model, near: Array, isolated: list[RestPoint]) -> list[RestPoint]:
    """The rest point nearest to `near`, if it is one of a line of them."""
    face = tuple(np.flatnonzero(near).tolist())
    if not face or any(point.face == face for point in isolated):
        return []
    v = model.no_inputs
    root = model.as_printed.nearest_rest(face, near, v)
    if not (root[0, list(face)] / near[list(face)] > SMALL).all() or np.isnan(root).any():
        return []
    slopes = block(model.as_printed.drift_slopes(root, v), face)[0]
    is_singular = np.linalg.matrix_rank(slopes, rtol=stability.NEGLIGIBLE) < len(face)
    return [RestPoint(model, face, root[0], v, isolated=False)] if is_singular else []


def neighbourhood(near: Array) -> tuple[Array, Array]:
    """The lowest and highest states that a rough point may mean. A small entry may mean any small value."""
    small = SMALL * np.abs(near).max()
    low, high = np.sort([near / ROUGHLY, near * ROUGHLY], axis=0)
    is_small = np.abs(near) <= small
    return np.where(is_small, np.minimum(low, -small), low), np.where(is_small, np.maximum(high, small), high)


def _distance(point: Array, near: Array) -> float:
    """Each species counts in its own units, unless it is small beside the others in both."""
    sizes = np.abs(point) + np.abs(near) + SMALL * np.abs(near).max() + SMALLEST
    return float(np.linalg.norm((point - near) / sizes))


def faces_near(near: Array) -> list[Face]:
    """The faces that a rough guess may mean: all species, and then without the smallest, one by one."""
    order = np.argsort(-np.abs(near), kind="stable").tolist()
    return [tuple(sorted(order[:count])) for count in range(len(near), -1, -1)]


def all_equilibria(model: Model, n: int) -> list[RestPoint]:
    """Those of the printed model, negative ones included, and the interior ones first."""
    most = MOST_SPECIES if model.is_lotka_volterra else MOST_EQUATIONS
    if n > most:
        raise NotCheckableError(
            f"This check visits every set of species, and covers at most {most} in such a model."
        )
    return _found(model, stability.faces(n))
