"""Matplotlib, imported and used as if its user had no settings. Their own plots keep those settings."""

import os
from contextlib import AbstractContextManager, chdir, suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from sys import modules
from typing import Any

KEPT = ("backend", "date.epoch")  # no SVG shows them, and Matplotlib would never give them back


def _first_import() -> None:
    """Matplotlib reads MPLBACKEND and a matplotlibrc as it is imported, and fails on any that is unusable.

    So it is imported beside its own default file, which then comes first, and is given the user's afterwards.
    """
    package: Any = find_spec("matplotlib")
    backend = os.environ.pop("MPLBACKEND", None)
    try:
        with chdir(Path(package.origin).parent / "mpl-data"):
            library = import_module("matplotlib")
    finally:
        if backend is not None:
            os.environ["MPLBACKEND"] = backend
    with suppress(ValueError, OSError):
        own = library.rc_params_from_file(library.matplotlib_fname(), use_default_template=False)
        library.rcParams.update(own)
        library.rcParamsOrig.update(own)
    if backend:
        with suppress(ValueError):
            library.rcParams["backend"] = backend


def defaults_with(style: dict[str, Any]) -> AbstractContextManager[None]:
    """A block in which Matplotlib has its default settings and this style. Import its parts only inside."""
    if "matplotlib" not in modules:
        _first_import()
    library = import_module("matplotlib")
    defaults = {key: library.rcParamsDefault[key] for key in library.rcParamsDefault if key not in KEPT}
    return library.rc_context(defaults | style)
