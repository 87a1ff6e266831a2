"""What the papers print, and their data: read from specs/ and data/ with none of the audit's code."""

import csv
import tomllib
from decimal import Decimal
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]


class Paper:
    def __init__(self, name):
        self.spec = tomllib.loads((ROOT / "specs" / f"{name}.toml").read_text("utf-8"))
        self.claims = {claim["id"]: claim for claim in self.spec["claims"]}

    def system(self, name):
        """A printed system's r and A."""
        model = self.spec["models"][name]
        return np.array(model["r"], float), np.array(model["A"], float)

    def numbers(self, *names):
        return np.array([self.spec["numbers"][name] for name in names], float).ravel()

    def tableau(self, claim):
        """The printed Runge-Kutta coefficients a and b."""

        def fraction(text):
            top, _, bottom = text.partition("/")
            return int(top) / int(bottom or 1)

        printed = self.claims[claim]
        return [[], *([*map(fraction, row)] for row in printed["a"])], [*map(fraction, printed["b"])]

    def assert_as_recorded(self, found):
        """The audit's entry has the verdict and the value that the spec records."""
        claim = self.claims[found["id"]]
        assert found["verdict"] == claim["expect"], f"{found['id']} is {found['verdict']}: {found['reason']}"
        if "expect_value" in claim:
            recorded = [Decimal(str(text)) for text in np.ravel(claim["expect_value"])]
            close = [pytest.approx(float(x), abs=10.0 ** x.as_tuple().exponent + 1e-12) for x in recorded]
            assert np.ravel(found["computed"]).tolist() == close
        if claim["expect"] not in ("reproduced", "consistent"):
            assert "finding" in claim, f"{found['id']} needs a finding, which says whether it matters"


def _rows(file):
    _, *rows = csv.reader((ROOT / "data" / file).read_text("utf-8").splitlines())
    return rows


def _months(sunday):
    """The shares on that Sunday of each month, from August 2015 until a month has too few."""
    months = [list(weeks) for _, weeks in groupby(_rows("crypto_weekly.csv"), lambda row: row[0][:7])]
    full = next((k for k, weeks in enumerate(months) if len(weeks) < abs(sunday)), None)
    return np.array([weeks[sunday - (sunday > 0)][1:] for weeks in months[:full]], float)


CRYPTO = Paper("crypto")
TELECOM = Paper("telecom")
TABLE_1 = np.array([row[1:] for row in _rows("telecom_table1.csv")], float)
SUNDAYS = [_months(sunday) for sunday in CRYPTO.spec["data"]["crypto"]["row_of_month"]]
# The paper's series is not published. A reading of it is a series of months, and how many are for training.
READINGS = [
    (u[: train + test], train) for u in SUNDAYS for train, test in CRYPTO.spec["data"]["crypto"]["splits"]
]
