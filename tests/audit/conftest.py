import shutil
from pathlib import Path

import pytest

from nnlv_ref.audit.run import audit

EXAMPLE = Path(__file__).parents[2] / "examples" / "audit"


@pytest.fixture
def spec(tmp_path):
    """Write a spec beside the example's data: the example's `tables`, and a claim with these keys."""
    shutil.copy(EXAMPLE / "pond.csv", tmp_path)
    example = (EXAMPLE / "pond.toml").read_text().split("[[figures]]")[0]

    def write(keys, tables=example):
        path = tmp_path / "spec.toml"
        path.write_text(
            f'{tables}\n[[claims]]\nid = "it"\nwhere = "here"\nstatement = "So."\n{keys}', "utf-8"
        )
        return path

    write.example = example
    return write


@pytest.fixture
def judged(spec):
    """The entry of that claim."""
    return lambda *parts: audit([str(spec(*parts))])["claims"][0]
