"""The terminal: text that cannot steer it, and progress that only a person sees."""

import os
import sys
from collections.abc import Iterable
from typing import TextIO, TypeVar

from nnlv_ref.support.messages import visible

T = TypeVar("T")


def say(text: str, stream: TextIO | None = None) -> None:
    """Print text that may hold a user's words."""
    stream = stream or sys.stdout
    try:
        print(visible(text), file=stream, flush=True)
    except BrokenPipeError:  # the reader has seen enough, as `head` has; the exit status still stands
        silence(stream)


def silence(stream: TextIO) -> None:
    """Drop all further output to a stream that has failed, or Python would try it again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """`items`, with a progress bar if standard error is a terminal."""
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, description, total, console=Console(stderr=True), transient=True)
