"""One launch of another program: bounded in time and in output, and gone when it is over."""

import os
import signal
import subprocess
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import IO

import psutil

from nnlv_ref.support.messages import InputError

FLOOD = 32_000_000  # bytes of standard output; all the answers together take under 2 MB
TAIL = 2000  # characters kept from the end of standard error
GRACE = 5.0  # seconds that a program has to exit once it has answered everything
_CHUNK = 1 << 16  # bytes
_TICK = 0.1  # seconds between looks at a running program


@dataclass(frozen=True)
class Ending:
    """How a launch ended: the program "exited" with `status`, or was stopped as "silent" or "flooding"."""

    how: str
    status: int
    stderr: str
    patience: float

    @property
    def words(self) -> str:
        """What the program did."""
        if self.how == "silent":
            return f"timed out after {self.patience:g} s (is --timeout too short?)"
        if self.how == "flooding":
            return "flooded its output and was stopped"
        return (
            f"crashed with signal {-self.status}" if self.status < 0 else f"exited with status {self.status}"
        )


@dataclass
class _Output:
    """Cuts standard output into lines for `take`, and keeps the `deadline` for the next answer."""

    take: Callable[[list[str]], int]
    patience: float
    deadline: float
    due: int
    size: int = 0
    unfinished: bytes = b""
    abandoned: bool = False

    @property
    def awaited(self) -> bool:
        return time.monotonic() < self.deadline and self.size <= FLOOD and not self.abandoned

    def add(self, chunk: bytes) -> None:
        self.size += len(chunk)
        if self.size > FLOOD:
            return
        whole, _, self.unfinished = (self.unfinished + chunk).rpartition(b"\n")
        before, self.due = self.due, self.take(whole.decode(errors="replace").split("\n"))
        if self.due != before:
            self.deadline = time.monotonic() + (self.patience if self.due else GRACE)


def launch(
    command: Sequence[str], requests: str, take: Callable[[list[str]], int], patience: float
) -> Ending:
    """Run a command on the requests, and hand its lines to `take`.

    `take` returns how many answers are still due. The program is stopped when that number has not fallen
    for `patience` seconds. It is watched from a thread, where Ctrl-C cannot cut short its start or its end.
    """
    output = _Output(take, patience, time.monotonic() + patience, due=take([]))
    with ThreadPoolExecutor(1) as watcher:
        try:
            return watcher.submit(_watch, command, requests, output).result()
        finally:
            output.abandoned = True


def _watch(command: Sequence[str], requests: str, output: _Output) -> Ending:
    errors: deque[bytes] = deque(maxlen=256)
    with tempfile.TemporaryFile() as stdin:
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
        while process.poll() is None and output.awaited:
            with suppress(psutil.Error):
                family.update(psutil.Process(process.pid).children(recursive=True))
            with suppress(subprocess.TimeoutExpired):
                process.wait(_TICK)
        exited = process.poll() is not None
    finally:
        _end(process, family)
    for reader in readers:
        reader.join(GRACE)  # a child that escaped may hold the pipe open
    how = "flooding" if output.size > FLOOD else "exited" if exited else "silent"
    stderr = b"".join(errors.copy()).decode(errors="replace")[-TAIL:]
    return Ending(how, process.returncode, stderr, output.patience)


def _drain(pipe: IO[bytes] | None, keep: Callable[[bytes], None]) -> threading.Thread:
    """Read a pipe to its end, so that the program never waits on it. A last line feed is added."""
    assert pipe

    def read() -> None:
        with pipe:
            for chunk in iter(lambda: pipe.read(_CHUNK), b""):
                keep(chunk)
        keep(b"\n")

    thread = threading.Thread(target=read, daemon=True)
    thread.start()
    return thread


def _end(process: subprocess.Popen[bytes], family: set[psutil.Process]) -> None:
    """End the program, its process group, and any descendant that was seen, which may have left the group."""
    for descendant in family:
        with suppress(psutil.Error):
            descendant.kill()
    if hasattr(os, "killpg"):
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()
