import pytest

from nnlv_ref.tables import read_table


@pytest.fixture
def read(tmp_path):
    """Save text or bytes, and read them as a table."""

    def run(content, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return run
