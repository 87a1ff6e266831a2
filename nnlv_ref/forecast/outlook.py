"""What a fitted model says of the long run: its equilibria, how sure they are, and where it heads."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from nnlv_ref.arrays import Array
from nnlv_ref.forecast.conserving import advantages, run_shares
from nnlv_ref.forecast.history import History
from nnlv_ref.model import simulate, split
from nnlv_ref.stability import NEGLIGIBLE, Equilibrium, face_equilibrium, kind

LISTED = 10  # series, up to which every equilibrium is given
DOUBTED, DOUBTS = 30, 50  # how many feasible equilibria are tried on how many bootstrap draws
LONG_RUN = 500  # steps


def _equilibrium(coefficients: Array, present: tuple[int, ...], whole: float | None) -> Equilibrium:
    """With `whole`, the equilibrium of a conserving model among states that add up to it."""
    if whole is None:
        return face_equilibrium(*split(coefficients), present)
    # Adding c to r and taking it from A changes nothing for shares. It makes the total relax to the whole
    # at the rate c, which is then one of the eigenvalues and no part of the dynamics.
    M = advantages(coefficients, whole)
    c = 2 * abs(M).max() or 1.0
    found = face_equilibrium(np.full(len(M), c), (M - c) / whole, present)
    rank = np.linalg.matrix_rank((M - c)[np.ix_(present, present)], rtol=NEGLIGIBLE)
    if found.eigenvalues is None or rank < len(present):
        return Equilibrium(present, None, None, "singular", feasible=False)
    if len(present) % 2 == 0:  # an antisymmetric matrix of even order leaves only a root with a total of 0
        return Equilibrium(present, None, None, "none", feasible=False)
    values = np.delete(found.eigenvalues, abs(found.eigenvalues + c).argmin())
    return replace(found, eigenvalues=values, kind=kind(values))


def _verdict(found: Equilibrium) -> tuple[bool, bool]:
    """Whether it is feasible, and whether nearby states leave it."""
    return found.feasible, found.kind == "saddle" or found.kind.startswith("unstable")


def equilibria(coefficients: Array, draws: Array | None, whole: float | None) -> list[dict[str, Any]]:
    """Every equilibrium, feasible and stable ones first; beyond LISTED series, the interior one.

    `support` is the share of bootstrap draws in which it is still feasible, and as stable or unstable.
    """
    n = len(coefficients)
    sizes: Iterable[int] = range(n, 0 if whole else -1, -1) if n <= LISTED else [n]
    found = [_equilibrium(coefficients, face, whole) for k in sizes for face in combinations(range(n), k)]
    found.sort(key=lambda one: (not one.feasible, one.feasible and _verdict(one)[1]))

    def support(one: Equilibrium) -> float | None:
        if draws is None or not one.feasible:
            return None
        again = [_verdict(_equilibrium(draw, one.present, whole)) for draw in draws[:DOUBTS]]
        return again.count(_verdict(one)) / len(again)

    return [
        {
            "present": one.present,
            "u": one.u,
            "feasible": one.feasible,
            "kind": one.kind,
            "eigenvalues": None if one.eigenvalues is None else [[z.real, z.imag] for z in one.eigenvalues],
            "support": support(one) if k < DOUBTED else None,
        }
        for k, one in enumerate(found)
    ]


def long_run(coefficients: Array, past: History, whole: float | None) -> dict[str, Any]:
    """The model's mean state over the later half of LONG_RUN steps from the present; None if it diverges."""
    steps = np.arange(LONG_RUN + 1.0)
    if whole:
        states = whole * run_shares(advantages(coefficients, whole) * past.step, past.u[-1], steps)
    else:
        states = simulate(*split(coefficients), past.u[-1], steps * past.step, past.step / 2).y
    mean = states[LONG_RUN // 2 :].mean(axis=0) if np.isfinite(states).all() else None
    return {"steps": LONG_RUN, "mean": mean}
