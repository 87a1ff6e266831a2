import os

import pytest
from hypothesis import settings

from nnlv_ref.cli import main

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the tests run in parallel already
settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def nnlv(capsys, tmp_path, monkeypatch):
    """Run `nnlv ARGUMENTS...` in an empty folder, and return its exit status and all that it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return stopped.value.code, "".join(capsys.readouterr())

    return run
