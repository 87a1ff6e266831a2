"""Compilation with numba, and its cache."""

import hashlib
import pickle
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from pathlib import Path
from threading import RLock
from typing import Any

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.serialize import dumps
from numba.extending import register_jitable

FAST = Path(__file__).parent
SOURCES = [*sorted(FAST.glob("*.py")), FAST.parent / "runge_kutta.py"]  # all that kernels are compiled from
DIGEST = hashlib.sha256(b"".join(source.read_bytes() for source in SOURCES)).hexdigest()[:16]
OPTIONS = {"error_model": "numpy", "fastmath": {"contract"}}
_LOCK = RLock()

# Helpers of kernels. They stay plain functions in Python. An inlined one may allocate nothing.
jitable = register_jitable(forceinline=True, **OPTIONS)
inlined = register_jitable(forceinline=True, _nrt=False, **OPTIONS)


@contextmanager
def _compiler_on() -> Iterator[None]:
    """NUMBA_DISABLE_JIT is for debugging its user's own code. Interpreted, ours would run for hours."""
    with _LOCK:
        disabled = numba.config.DISABLE_JIT
        numba.config.DISABLE_JIT = False
        try:
            yield
        finally:
            numba.config.DISABLE_JIT = disabled


class _Checksummed(CompileResultCacheImpl):  # type: ignore[misc]
    """Damaged machine code would crash or miscalculate, so it is stored under zlib's checksum."""

    def reduce(self, kernel: Any) -> bytes:
        return zlib.compress(dumps(super().reduce(kernel)))

    def rebuild(self, context: Any, stored: bytes) -> Any:
        return super().rebuild(context, pickle.loads(zlib.decompress(stored)))


class _Cache(FunctionCache):  # type: ignore[misc]
    """A cache only saves time. One that is damaged is begun again, and one that is full goes unused."""

    _impl_class = _Checksummed

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling damaged bytes can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, kernel: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, kernel)


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that releases the interpreter's lock. Its arguments must have the same types in every call.

    numba notices changes to the function's own file only, so the cache is named after all the sources.
    """
    function.__qualname__ += f"_{DIGEST}"
    with _compiler_on():
        kernel = numba.njit(nogil=True, **OPTIONS)(function)
    with suppress(RuntimeError):  # with nowhere to write, each process compiles for itself
        kernel._cache = _Cache(function)

    @wraps(function)
    def run(*arguments: Any) -> Any:
        if not kernel.overloads:
            with _compiler_on():
                kernel.compile(tuple(map(numba.typeof, arguments)))
        return kernel(*arguments)

    return run
