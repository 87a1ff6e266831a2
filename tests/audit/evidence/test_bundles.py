"""A large table's cells move in bundles, which must not make an honest regression look out of reach."""

import numpy as np

from nnlv_ref.audit.evidence import box

from ..spelling import paper


def test_more_printed_numbers_than_bundles_are_not_accused(judged_on, save, monkeypatch):
    monkeypatch.setattr(box, "MOST_CELLS", 8)
    u = np.random.default_rng(0).uniform(1, 2, (60, 5))
    design = np.column_stack([np.ones(59), u[:-1]])
    coefficients = np.linalg.lstsq(design, np.diff(np.log(u), axis=0))[0].T

    def verdict(printed):
        texts = np.char.mod("%.6f", printed)
        tables = {
            "paper": paper(*"abcde"),
            "data": save("t,a,b,c,d,e", np.column_stack([range(60), u.round(3)]), status="rounded"),
            "models": {"m": {"r": texts[:, 0].tolist(), "A": texts[:, 1:].tolist()}},
        }
        return judged_on(tables, check="regression", method="log-difference")["verdict"]

    assert verdict(coefficients) == "not_checkable"
    assert verdict(coefficients + 0.2 * np.eye(5, 6)) == "not_reproduced"
