"""The files that a spec reads: where they are, and whether they are the ones that it was written for."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from nnlv_ref.audit.errors import AwaitedFileError
from nnlv_ref.audit.spec.sections import File
from nnlv_ref.support.errors import InputError, blame
from nnlv_ref.support.files import read_file

MOST_BYTES = 200_000_000
_PACKAGE = Path(__file__).parents[1]
HOME = _PACKAGE if (_PACKAGE / "specs").is_dir() else _PACKAGE.parent  # a wheel, or a checkout


@dataclass(frozen=True)
class Source:
    """A file on disk. It is `replaced` if it was given in place of the spec's own."""

    path: Path
    outside: bool = False  # of the spec's folder and the bundled data
    obtain: str | None = None
    sha256: str | None = None
    replaced: bool = False

    @property
    def is_awaited(self) -> bool:
        """Whether the user has still to obtain it."""
        return self.obtain is not None and not self.path.exists()

    def content(self) -> bytes:
        with blame(self.path):
            return read_file(self.path, MOST_BYTES)

    def verified(self) -> Path:
        """Its path, if it is there and has the stated hash."""
        if self.is_awaited:
            raise AwaitedFileError(
                f"This needs {self.path.name} beside the spec. To obtain it: {self.obtain}"
            )
        if self.sha256 and (found := hashlib.sha256(self.content()).hexdigest()) != self.sha256.lower():
            raise InputError(
                f"{self.path}: its sha256 hash is {found}, not {self.sha256}:"
                " this is not the file that the spec was written for"
            )
        return self.path


def locate(table: File, folder: Path) -> Source:
    """The file that a table names: beside the spec, or else among the bundled data."""
    beside = folder / table.file
    bundled = HOME / "data" / table.file
    path = bundled if bundled.is_file() and not beside.exists() else beside
    inside = any(path.resolve().is_relative_to(home.resolve()) for home in (folder, HOME / "data"))
    return Source(path, not inside, table.obtain, table.sha256)
