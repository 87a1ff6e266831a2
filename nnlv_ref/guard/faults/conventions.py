"""Misreadings of the matrix. Code that has one carries it into every operation, beside any other fault."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from nnlv_ref.arrays import Array
from nnlv_ref.guard import reference
from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.faults.fault import Fault, Variant
from nnlv_ref.guard.protocol import FITS, MODEL, SOLVERS

_OPS = (*MODEL, *SOLVERS, *FITS, "fit_network")
MISREADINGS: dict[str, Callable[[Array], Array]] = {
    "interactions-subtracted": np.negative,
    "matrix-transposed": np.transpose,
}


def sound(case: Case) -> Any:
    """The reference's result, as a variant to build on."""
    return case.truth or getattr(reference, case.op)(**case.args)


def misread(name: str, variant: Variant = sound) -> Variant:
    """A variant under one of the `MISREADINGS`: of A as given, or of A as a fit returns it."""

    def run(case: Case) -> Any:
        if "A" in case.args:
            return variant(replace(case, args=case.args | {"A": MISREADINGS[name](case.args["A"])}))
        fit = variant(case)
        return fit | {"A": MISREADINGS[name](fit["A"])}

    return run


FAULTS = [
    Fault(
        "interactions-subtracted",
        _OPS,
        "The interactions are subtracted: r - Au. A valid sign convention, but the protocol's is r + Au.",
        [misread("interactions-subtracted")],
    ),
    Fault(
        "matrix-transposed",
        _OPS,
        "The matrix A is transposed. A[i][j] is the effect of species j on species i.",
        [misread("matrix-transposed")],
    ),
]
