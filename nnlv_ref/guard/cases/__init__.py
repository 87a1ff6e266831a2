"""The cases. Their ids and inputs are permanent: users keep exported requests, answers and lists of ids."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from nnlv_ref.guard.cases import dynamics, methods, pipeline, restricted
from nnlv_ref.guard.cases.case import Case, twins
from nnlv_ref.guard.protocol import FITS, MODEL, NETWORKS, SOLVERS, STEPPERS

_MAKERS: dict[str, Callable[[str, int], Iterator[Case]]] = {
    **dict.fromkeys(["rhs", "jacobian"], dynamics.at_a_state),
    **dict.fromkeys(["equilibrium", "eigenvalues"], dynamics.at_the_root),
    **dict.fromkeys(STEPPERS, dynamics.stepped),
    "simulate": dynamics.simulated,
    **dict.fromkeys(FITS, dynamics.fitted),
    "rmse": dynamics.scored,
    **dict.fromkeys(NETWORKS, pipeline.layered),
    "adam": pipeline.optimised,
    "block_bootstrap": pipeline.resampled,
    "fit_network": dynamics.learnt,
    "train": pipeline.trained,
    "differences": pipeline.differenced,
    "fit_ridge": pipeline.pooled,
    "fit_trajectory": pipeline.trajectories,
    "evaluate": pipeline.evaluated,
    "ffnn2hl": methods.smoothed,
    "algorithm1": methods.bootstrapped,
}
_TWINNED = ("n03a", "n05a")
_WITH_TWINS = (*MODEL, *SOLVERS, *FITS, "rmse", "differences")


@cache
def cases(op: str, seed: int) -> tuple[Case, ...]:
    """An operation's fixed cases, which are those of seed 0, and a seed's further ones, smallest first."""
    found = list(_MAKERS[op](op, seed))
    if seed:
        found = [*cases(op, 0), *found]
    elif op in _WITH_TWINS:
        found += [other for case in found if case.name in _TWINNED for other in twins(case)]
    return tuple(sorted(found, key=lambda case: case.size))


def seed_of(text: str) -> int:
    """The seed in the first id of a drawn case that the text holds, or 0 if there is none."""
    drawn = re.search(r"/seed([0-9]{1,10})-", text)
    return int(drawn[1]) if drawn else 0


def find(case_id: str) -> Case | None:
    """The case with this id, under whichever options bring it."""
    op, _, name = case_id.partition("/")
    if op not in _MAKERS:
        return None
    among = (*cases(op, seed_of(case_id)), *restricted.for_single(op))
    return next((case for case in among if case.name == name), None) or restricted.find(op, name)
