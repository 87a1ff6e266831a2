import hashlib
import re
from pathlib import Path

import pytest

from nnlv_ref.audit.run import Options, audit

EXAMPLES = Path(__file__).parents[2] / "examples" / "papers"


@pytest.fixture
def judge(tmp_path):
    """Audit a copy of an example spec, and give its claims by the end of their id.

    `data` is an invented file in place of the spec's own, and `printed` replaces texts in the spec.
    """

    def run(name, data=None, printed=(), claims=()):
        text = (EXAMPLES / f"{name}.toml").read_text(encoding="utf-8")
        if data:
            text = re.sub("[0-9a-f]{64}", hashlib.sha256(data.read_bytes()).hexdigest(), text)
        for old, new in dict(printed).items():
            assert old in text
            text = text.replace(old, new)
        (tmp_path / "spec.toml").write_text(text, encoding="utf-8")
        result = audit([str(tmp_path / "spec.toml")], Options(claims=tuple(claims)))
        return {claim["id"].split(".", 1)[1]: claim for claim in result["claims"]}

    return run
