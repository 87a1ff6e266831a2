"""Checks of how trajectories approach an equilibrium: from where, and along which modes."""

from dataclasses import replace
from itertools import product

import numpy as np

from nnlv_ref.arrays import Array
from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.judging import Question, compare, values_of
from nnlv_ref.audit.printed import Numbers
from nnlv_ref.audit.proofs import attempt, root_bounds, spectrum
from nnlv_ref.audit.rounding import Box
from nnlv_ref.audit.scope import Scope
from nnlv_ref.audit.verdicts import PROVED, SEARCHED, NotCheckableError, Outcome, Verdict, show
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
    """The attractor that each start reaches, or -1. A start that lingers by a saddle gets a longer run."""
    rates = np.concatenate([point.eigenvalues for point in points if point.eigenvalues is not None])
    step = 1.5 / max(np.abs(rates).max(), np.abs(r + starts @ A.T).max())
    ends, reached = np.array([point.u for point in points]), np.full(len(starts), -1)
    for decay_times in 15, 150:
        if (lost := reached < 0).any():
            horizon = min(decay_times / np.abs(rates.real).min(), MOST_STEPS * step)
            reached[lost] = basins(r, A, starts[lost], ends, horizon, step)
    return reached


def usual_total(scope: Scope) -> float:
    """What the starting states sum to: 1 for shares, or else what the root does."""
    if any(data.shares for data in scope.inputs.data.values()):
        return 1.0
    return float(np.abs(root(World(scope))).sum())


def _basis(scope: Scope, face: list[int], attracts: bool) -> str:
    """How we know that this equilibrium attracts, or does not, whatever the rounding."""
    box = Box(lambda world: flatten(world.coefficients()), scope)
    systems = box(box.samples).reshape(-1, len(scope.species), len(scope.species) + 1)
    if any(_attracts(face_equilibrium(*split(system), tuple(face))) != attracts for system in systems):
        raise NotCheckableError("Which equilibria are stable depends on the rounding of the inputs.")

    def proof() -> bool:
        bounds, stable = root_bounds(scope, face)[face], spectrum(scope, face).stable
        return bool(
            stable and (bounds > 0).all() if attracts else stable is False or (bounds[:, 1] < 0).any()
        )

    return PROVED if len(face) and attempt(proof) else SEARCHED


class Attractor(Check):
    """Every positive start settles at the interior equilibrium."""

    def judge(self, scope: Scope) -> Outcome:
        _refuse_many(scope)
        world, n = World(scope), len(scope.species)
        (r, A), centre = split(world.coefficients()), root(world)
        points, total = attractors(r, A), usual_total(scope)
        if not points or len(points[0].present) < n:
            basis = _basis(scope, list(range(n)), attracts=False)
            reason = f"The root ({show(centre)}) is not a positive, stable equilibrium ({basis})."
            return Outcome("contradicted", reason, None, 0.0, "it attracts nothing", (), {"basis": basis})

        starts = total * np.random.default_rng(scope.seed).dirichlet(np.ones(n), STARTS)
        rows = {}
        if scope.inputs.data:
            rows = {
                world.series.labels[k]: np.nan_to_num(world.series.u[k]) for k in (0, world.series.end - 1)
            }
        reached = destinations(r, A, np.vstack([starts, *rows.values()]), points)
        lost, share, rival = (np.mean(reached[:STARTS] == k) for k in (-1, 0, 1))
        notes = [
            f"We draw {STARTS} starts, uniformly among the positive states that sum to {show(total, 3)}."
        ]
        notes += [f"{lost:.1%} of them had settled nowhere in the time simulated."] * bool(lost)
        for label, end in zip(rows, reached[STARTS:]):
            notes.append(f"The data's state of {label} {'does not reach' if end else 'reaches'} the root.")
        verdict: Verdict
        if len(points) > 1:
            other, basis = np.asarray(points[1].u), _basis(scope, list(points[1].present), attracts=True)
            verdict, evidence = "contradicted", {"basis": basis, "counter_example": other}
            reason = f"({show(other, 4)}) is stable too, whatever the rounding ({basis})."
            reason += f" It attracts {rival:.0%} of the starts."
        else:
            verdict, evidence = "not_checkable" if lost else "reproduced", {"basis": SEARCHED}
            reason = f"No other equilibrium is stable, and {share:.1%} of the starts reach it ({SEARCHED})."
        return Outcome(verdict, reason, None, share, f"{share:.0%} of starts reach it", notes, evidence)


class Amplitudes(Check):
    """The printed numbers are the start's coordinates on unit eigenvectors, lowest eigenvalue first.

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
        wanted = values_of(printed)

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
            f"Of the signs that give a positive start, these best keep its total: {show(start.sum(), 4)}."
        ]
        if scope.inputs.data:
            rows = {label: row for s in scope.dataset().readings for label, row in zip(s.labels, s.u)}
            gaps = np.nan_to_num(np.abs(np.array([*rows.values()]) - start).max(axis=1), nan=np.inf)
            notes.append(
                f"The nearest row of the data is {[*rows][gaps.argmin()]}, within {show(gaps.min(), 2)}."
            )
        return replace(outcome, computed=start, shown=f"they imply the start ({show(start, 3)})", notes=notes)
