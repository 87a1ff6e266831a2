"""The full audit, run once for both papers' tests."""

import pytest

from nnlv_ref.audit.run import audit


@pytest.fixture(scope="session")
def result():
    return audit()


@pytest.fixture(scope="session")
def claims(result):
    """What the audit says of each claim, by id."""
    return {claim["id"]: claim for claim in result["claims"]}


@pytest.fixture(scope="session")
def verdict(claims):
    return {name: claim["verdict"] for name, claim in claims.items()}
