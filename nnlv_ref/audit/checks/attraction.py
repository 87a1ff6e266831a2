"""Checks of how trajectories approach an equilibrium: from where, and along which modes."""

from dataclasses import replace
from itertools import product

import numpy as np

from nnlv_ref.arrays import Array
from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.judging import Question, compare, limits
from nnlv_ref.audit.printed import Numbers
from nnlv_ref.audit.proofs import attempt, root_bounds, spectrum
from nnlv_ref.audit.rounding import Box
from nnlv_ref.audit.scope import Scope
from nnlv_ref.audit.verdicts import PROVED, SEARCHED, NotCheckableError, Outcome, show
from nnlv_ref.audit.vocabulary import root
from nnlv_ref.audit.world import World, flatten, stack
from nnlv_ref.model import split
from nnlv_ref.stability import Equilibrium, amplitudes, basins, equilibria, face_equilibrium, modes

MOST_SPECIES = 10  # there are 2^n equilibria, and as many choices of sign
STARTS, MOST_STEPS = 1000, 6000


def _refuse_many(scope: Scope) -> None:
    if len(scope.species) > MOST_SPECIES:
        raise NotCheckableError(f"This check covers at most {MOST_SPECIES} species.")


def _attracts(point: Equilibrium) -> bool:
    return point.feasible and point.kind.startswith("stable")


def attractors(r: Array, A: Array) -> list[Equilibrium]:
    """The stable equilibria that have no negative entry."""
    return [point for point in equilibria(r, A) if _attracts(point)]


def destinations(r: Array, A: Array, starts: Array, points: list[Equilibrium]) -> Array:
    """The attractor that each start reaches, or -1, after some twenty of the slowest decay times."""
    rates = np.concatenate([point.eigenvalues for point in points if point.eigenvalues is not None])
    fastest = max(np.abs(rates).max(), np.abs(r + starts @ A.T).max())
    horizon = min(25 / np.abs(rates.real).min(), MOST_STEPS / fastest)
    return basins(r, A, starts, np.array([point.u for point in points]), horizon, 1 / fastest)


def usual_total(scope: Scope) -> float:
    """What the starting states sum to: 1 for shares, or else what the root does."""
    if any(data.shares for data in scope.inputs.data.values()):
        return 1.0
    return float(np.abs(root(World(scope))).sum())


class Attractor(Check):
    """Every positive start settles at the interior equilibrium."""

    def judge(self, scope: Scope) -> Outcome:
        _refuse_many(scope)
        world, n = World(scope), len(scope.species)
        (r, A), centre = split(world.coefficients()), root(world)
        points, total = attractors(r, A), usual_total(scope)
        box = Box(lambda moved: flatten(moved.coefficients()), scope)
        systems = [split(flat.reshape(n, n + 1)) for flat in box(box.samples)]

        def always(present: tuple[int, ...], attracts: bool) -> bool:
            if any(_attracts(face_equilibrium(*system, present)) != attracts for system in systems):
                raise NotCheckableError("Which equilibria are stable depends on the rounding of the inputs.")
            face = list(present)
            proof = (
                attempt(
                    lambda: (
                        spectrum(scope, face).stable is attracts
                        and (root_bounds(scope, face)[face] > 0).all()
                    )
                )
                if face
                else None
            )
            return bool(proof)

        if not points or len(points[0].present) < n:
            basis = PROVED if always(tuple(range(n)), False) else SEARCHED
            reason = (
                f"The interior equilibrium ({show(centre)}) does not attract even nearby starts ({basis})."
            )
            return Outcome("contradicted", reason, None, 0.0, "it attracts nothing", (), {"basis": basis})
        starts = total * np.random.default_rng(scope.seed).dirichlet(np.ones(n), STARTS)
        reached = destinations(r, A, starts, points)
        share = np.mean(reached == 0)
        shown = f"{share:.0%} of starts reach it"
        notes = [f"Starts: {STARTS}, uniform over the positive states that sum to {show(total, 3)}."]
        if scope.inputs.data:
            series = world.series
            ends = destinations(r, A, np.nan_to_num(series.u[[0, series.end - 1]]), points)
            notes += [
                f"The data's state of {series.labels[row]} {'reaches' if end == 0 else 'does not reach'} the interior equilibrium."
                for row, end in zip([0, series.end - 1], ends)
            ]
        if len(points) > 1:
            rival = np.asarray(points[1].u)
            basis = PROVED if always(points[1].present, True) else SEARCHED
            reason = f"({show(rival, 4)}) is stable too, whatever the rounding ({basis}), and attracts {np.mean(reached == 1):.0%} of the starts."
            return Outcome(
                "contradicted", reason, None, share, shown, notes, {"basis": basis, "counter_example": rival}
            )
        if share < 1:
            raise NotCheckableError(
                f"No other equilibrium is stable, but {1 - share:.0%} of starts had not settled in the time simulated."
            )
        reason = f"No other equilibrium is stable, and every start reaches it ({SEARCHED})."
        return Outcome("reproduced", reason, None, share, shown, notes, {"basis": SEARCHED})


class Amplitudes(Check):
    """The printed numbers are the start's coordinates on the unit eigenvectors, most negative eigenvalue first.

    `at` is the point at which the paper linearises; by default, the root. An eigenvector's sign is free.
    """

    printed: Numbers
    at: Numbers | None = None

    def basis(self, world: World) -> tuple[Array, Array]:
        scope = world.scope
        at = scope.printed(self.at or [], len(scope.species) if self.at else 0)
        point = stack(world.number(f"at[{i}]", p) for i, p in zip(scope.species, at)) if at else root(world)
        values, vectors = modes(*split(world.coefficients()), point)
        if not world.move and np.iscomplex(values).any():
            raise NotCheckableError(
                "Some eigenvalues are complex, so amplitudes depend on a phase that is not printed."
            )
        return point, vectors.real

    def judge(self, scope: Scope) -> Outcome:
        _refuse_many(scope)
        printed = scope.printed(self.printed, len(scope.species))
        wanted = limits(printed)[0]

        def coordinates(world: World) -> Array:
            point, vectors = self.basis(world)
            return np.copysign(amplitudes(vectors, world.printed_start() - point), wanted)

        if scope.inputs.models[scope.model_name()].start:
            return compare(Question(coordinates, printed), scope)
        world = World(scope)
        point, vectors = self.basis(world)
        starts = point + (np.array(list(product([1, -1], repeat=len(wanted)))) * wanted) @ vectors.T
        starts = starts[(starts > 0).all(axis=1)]
        outcome = Outcome("not_checkable", "The starting state is not printed.", [p.text for p in printed])
        if not len(starts):
            return replace(outcome, notes=["No choice of signs makes these amplitudes a positive state."])
        start = starts[np.abs(starts.sum(axis=1) - point.sum()).argmin()]
        notes = [
            f"Of the choices of sign that give a positive start, ({show(start, 3)}) best keeps the total: {show(start.sum(), 4)}."
        ]
        if scope.inputs.data:
            rows = {label: row for s in scope.dataset().readings for label, row in zip(s.labels, s.u)}
            distance, label = min(
                (np.nan_to_num(np.abs(row - start).max(), nan=np.inf), label) for label, row in rows.items()
            )
            notes.append(f"The nearest row of the data is {label}, within {show(distance, 2)}.")
        return replace(outcome, computed=start, shown=f"they imply the start ({show(start, 3)})", notes=notes)
