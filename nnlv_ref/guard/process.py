"""One launch of another program: bounded in time and in output, and gone when it is over."""

import os
import signal
import subprocess
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from queue import Empty, Queue
from typing import IO, Literal

import psutil

from nnlv_ref.support.errors import InputError

FLOOD = 32_000_000  # bytes of standard output; all the answers together take under 2 MB
TAIL = 2000  # characters kept from the end of standard error
GRACE = 5.0  # seconds that a program has to exit once it has answered everything
_CHUNK = 1 << 16  # bytes
_TICK = 0.05  # seconds between looks at a running program
_CHILDREN_TICK = 0.2  # and at its descendants
_CLOSED_TICK = 0.002  # at one that has closed its output, and is about to exit
_LAST_OUTPUT = 0.5  # seconds that the output of a program which has exited may still take


@dataclass(frozen=True)
class Ending:
    """How a launch ended: the program "exited" with `status`, or was stopped as "silent" or "flooding"."""

    how: Literal["exited", "silent", "flooding"]
    status: int
    stderr: str


@dataclass
class _Output:
    """Standard output, passed from the thread that reads it. Of a flood, only the start is kept."""

    chunks: Queue[bytes] = field(default_factory=Queue)
    size: int = 0

    def add(self, chunk: bytes) -> None:
        if self.size <= FLOOD:
            self.chunks.put(chunk)
        self.size += len(chunk)


def launch(
    command: Sequence[str], requests: str, take: Callable[[list[str]], int | None], patience: float
) -> Ending:
    """Run a command on the requests, and hand its lines to `take`.

    `take` returns how many answers are still due, or None if it has had too many stray ones. The program
    is stopped when that number has not fallen for `patience` seconds.
    """
    output = _Output()
    errors: deque[bytes] = deque(maxlen=256)
    with tempfile.TemporaryFile() as stdin, _signals_held() as signals:
        stdin.write(requests.encode())
        stdin.seek(0)
        try:
            process = subprocess.Popen(
                command,
                bufsize=0,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=os.environ | {"PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8"},
                start_new_session=True,
            )
        except OSError as error:
            raise InputError(f"{command[0]}: cannot run it: {error.strerror}") from error
        family: set[psutil.Process] = set()
        try:
            readers = [_drain(process.stdout, output.add), _drain(process.stderr, errors.append)]
            how = _follow(process, family, output, take, patience, signals)
        finally:
            _end(process, family)
    for reader in readers:
        reader.join(1)
    return Ending(how, process.returncode, b"".join(errors.copy()).decode(errors="replace")[-TAIL:])


def _drain(pipe: IO[bytes] | None, keep: Callable[[bytes], None]) -> threading.Thread:
    """Read a pipe to its end, so that the program never waits on it. An empty chunk marks the end."""
    assert pipe

    def read() -> None:
        with pipe:
            for chunk in iter(lambda: pipe.read(_CHUNK), b""):
                keep(chunk)
        keep(b"")

    thread = threading.Thread(target=read, daemon=True)
    thread.start()
    return thread


def _follow(
    process: subprocess.Popen[bytes],
    family: set[psutil.Process],
    output: _Output,
    take: Callable[[list[str]], int | None],
    patience: float,
    signals: Sequence[int],
) -> Literal["exited", "silent", "flooding"]:
    due = take([])
    closed = False
    unfinished = bytearray()
    deadline = time.monotonic() + patience
    next_look = 0.0
    while time.monotonic() < deadline and not signals:
        if time.monotonic() > next_look:
            family |= _descendants(process)
            next_look = time.monotonic() + _CHILDREN_TICK
        exited = process.poll() is not None
        wait = _LAST_OUTPUT if exited else _TICK
        try:
            chunk = output.chunks.get(timeout=_CLOSED_TICK if closed else wait)
            closed = not chunk
        except Empty:
            if exited:  # its output has ended, or is held open by a child that it left running
                take([unfinished.decode(errors="replace")])
                return "exited"
            continue
        whole, feed, rest = chunk.rpartition(b"\n")
        unfinished += whole
        if feed or closed:
            before = due
            due = take(unfinished.decode(errors="replace").split("\n"))
            unfinished.clear()
            if due != before:
                deadline = time.monotonic() + (patience if due else GRACE)
        unfinished += rest
        if due is None or output.size > FLOOD:
            return "flooding"
    return "silent"


def _descendants(process: subprocess.Popen[bytes]) -> set[psutil.Process]:
    with suppress(psutil.Error):
        if process.poll() is None:
            return set(psutil.Process(process.pid).children(recursive=True))
    return set()


def _end(process: subprocess.Popen[bytes], family: set[psutil.Process]) -> None:
    """End the program, its process group, and any descendant that was seen to leave the group."""
    family |= _descendants(process)
    if hasattr(os, "killpg"):
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    for member in family:
        with suppress(psutil.Error):
            member.kill()
    process.wait()


@contextmanager
def _signals_held() -> Iterator[list[int]]:
    """Note the signals that would end us, and obey the first only afterwards.

    The program has a session of its own, so no signal reaches it. One that cut short its start or its
    end would leave it running.
    """
    caught: list[int] = []
    names = ("SIGINT", "SIGTERM", "SIGHUP") if threading.current_thread() is threading.main_thread() else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    handlers = {number: signal.getsignal(number) for number in numbers}
    with ExitStack() as restore:
        for number, handler in handlers.items():
            if handler not in (signal.SIG_IGN, None):
                restore.callback(signal.signal, number, handler)
                signal.signal(number, lambda number, _: caught.append(number))
        yield caught
    if caught:
        if callable(handler := handlers[caught[0]]):
            handler(caught[0], None)
        raise SystemExit(128 + caught[0])
