"""The three ways to an implementation's answers: a Python module, a command, and a file."""

import os
import shutil
import sys
from collections.abc import Sequence
from itertools import filterfalse
from pathlib import Path

from nnlv_ref.guard import worker
from nnlv_ref.guard.answers import Answer, Transcript
from nnlv_ref.guard.cases import find
from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.process import FLOOD
from nnlv_ref.guard.session import Session
from nnlv_ref.support.errors import InputError, blame
from nnlv_ref.support.files import read_file


def read_bytes(path: Path) -> bytes:
    """A user's text file."""
    with blame(path):
        content = read_file(path, FLOOD)
    if b"\0" in content:
        raise InputError(f"{path}: this is not UTF-8 text; if it is UTF-16, save it again as UTF-8")
    return content


def from_file(path: Path, text: str, cases: Sequence[Case]) -> Transcript:
    """Answers to exported requests. Those to real cases that this run leaves out are passed over."""
    transcript = Transcript()
    transcript.read(text.split("\n"), {case.id for case in cases})
    if not transcript.answers and not transcript.unknown:
        raise InputError(f'{path}: no line is an answer, such as {{"id": "rhs/logistic", "result": [0.648]}}')
    if '"args"' in text and '"result"' not in text and '"unsupported"' not in text:
        raise InputError(f"{path}: these are the requests; give the file that your code wrote from them")
    others = transcript.unknown
    transcript.unknown = list(filterfalse(find, others))
    if unused := len(others) - len(transcript.unknown):
        transcript.notes.append(f"The file also answers {unused} cases that these options leave out.")
    for case in cases:
        transcript.answers.setdefault(case.id, Answer(error="the file has no answer with this id"))
    return transcript


def from_module(name: str, cases: Sequence[Case], timeout: float, python: str | None = None) -> Transcript:
    """Answers from a module, given by its name or its file, and looked for in the current folder first.

    Another `python` looks in its own packages after that, and never in ours.
    """
    folders = [str(Path.cwd()), *([] if python else sys.path)]
    importable = name
    if name.endswith(".py"):
        if not Path(name).is_file():
            raise InputError(f"{name}: no such file")
        folders.insert(0, str(Path(name).resolve().parent))
        importable = Path(name).stem
    if not all(importable.split(".")):
        raise InputError(f"{name!r} is neither the name of a module nor a .py file")
    command = [_interpreter(python), worker.__file__, importable, *folders]
    return Session(command, timeout, module=name).run(cases)


def _interpreter(python: str | None) -> str:
    """The program itself, or that of the environment in this folder. Links stay, since they mark a venv."""
    if not python:
        return sys.executable
    if not Path(python).is_dir():
        return python
    found = shutil.which(
        "python", path=os.pathsep.join(str(Path(python, inner)) for inner in ("bin", "Scripts", ""))
    )
    if not found:
        raise InputError(f"--python {python}: this folder holds no Python")
    return found


def from_command(command: Sequence[str], cases: Sequence[Case], timeout: float) -> Transcript:
    """Answers from a program that reads requests on standard input."""
    return Session(command, timeout).run(cases)
