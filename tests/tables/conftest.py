import pytest

from nnlv_ref.cli.options import TableOptions
from nnlv_ref.tables import read_table


@pytest.fixture
def read(tmp_path):
    """Save text or bytes, and read them as a table."""

    def run(content, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return run


@pytest.fixture
def chosen(tmp_path):
    """Save text, or a header and its rows, and read it as `nnlv fit` does."""

    def run(text, rows=(), **options):
        lines = [text, *(",".join(map(str, row)) for row in rows)]
        (tmp_path / "table.csv").write_text("\n".join(lines), encoding="utf-8")
        return TableOptions(tmp_path / "table.csv", **options).read()

    return run
