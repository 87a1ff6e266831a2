"""An implementation's result on a paper's own data, beside what the paper prints."""

from typing import Any

import numpy as np

from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.cases.systems import PAPER_RUNS, PAPERS
from nnlv_ref.guard.expected import code_for
from nnlv_ref.guard.protocol import Parts
from nnlv_ref.support.files import plain


def beside_printed(case: Case, found: Parts) -> dict[str, Any]:
    """Both sets of coefficients and errors. An answer with no errors gets those of its run over all rows."""
    run = PAPER_RUNS[case.op]
    printed = PAPERS[run["system"]]
    t = case.args["t"]
    errors = found.get("rmse")
    if errors is None:
        errors = code_for(case)["score"](t, case.args["u"], found["r"], found["A"], len(t))
    return {
        "source": run["source"],
        "remark": run["remark"],
        "species": run["species"],
        "yours": plain({"r": found["r"], "A": found["A"], "rmse": np.asarray(errors)}),
        "printed": plain({"r": printed["r"], "A": printed["A"], "rmse": run["rmse"]}),
    }
