"""The three ways to an implementation's answers: a Python module, a command, and a file."""

import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import filterfalse, groupby
from pathlib import Path

from nnlv_ref.guard import worker
from nnlv_ref.guard.cases import find
from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.process import Ending, launch
from nnlv_ref.guard.protocol import ESTIMATES, METHODS, SHOWN, Answer, parse
from nnlv_ref.support.messages import InputError


@dataclass
class Transcript:
    """All that came back. `problems` fail the run, and `notes` do not."""

    answers: dict[str, Answer] = field(default_factory=dict)
    unknown: list[str] = field(default_factory=list)
    repeated: list[str] = field(default_factory=list)
    ignored: int = 0
    first_ignored: str = ""
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    stderr: str = ""

    def read(self, lines: Iterable[str], asked: set[str]) -> None:
        """Take in lines that answer the requests with these ids."""
        for line in filter(str.strip, lines):
            case_id, answer = parse(line)
            if case_id is None:
                self.ignored += 1
                self.first_ignored = self.first_ignored or line.strip()[:SHOWN]
            elif case_id not in asked:
                self.unknown.append(case_id[:SHOWN])
            elif case_id in self.answers:
                self.repeated.append(case_id)
                self.answers[case_id] = Answer(error="answered more than once: the id is repeated")
            else:
                self.answers[case_id] = answer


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
    folders = os.pathsep.join(str(Path(python, inner)) for inner in ("bin", "Scripts", ""))
    found = shutil.which("python", path=folders)
    if not found:
        raise InputError(f"--python {python}: this folder holds no Python")
    return found


PATIENCE = dict.fromkeys(ESTIMATES, 6) | dict.fromkeys(METHODS, 15)  # times the time limit
_TRIES = 3  # crashes that end an operation; also the hangs and floods that end a run


@dataclass
class Session:
    """A Python `module` answers each request before it reads the next. Other programs may buffer."""

    command: Sequence[str]
    timeout: float
    module: str | None = None
    transcript: Transcript = field(default_factory=Transcript)
    blamed: list[Ending] = field(default_factory=list)
    answered: bool = False

    def run(self, cases: Sequence[Case]) -> Transcript:
        self._ask_all([case for case in cases if case.op not in PATIENCE])
        self._ask_all([case for case in cases if case.op in PATIENCE])
        return self.transcript

    def _open(self, cases: Sequence[Case]) -> list[Case]:
        return [case for case in cases if case.id not in self.transcript.answers]

    @property
    def _given_up(self) -> bool:
        slow = sum(ending.how != "exited" for ending in self.blamed)
        return slow >= _TRIES or (len(self.blamed) >= _TRIES and not self.answered)

    def _ask_all(self, cases: Sequence[Case]) -> None:
        """All at once. If that stops, each operation alone: this finds the culprit and checks the rest."""
        stop = None if self._given_up else self._ask(cases)
        blamed_before = len(self.blamed)
        if stop and (self.module or cases[0].op == cases[-1].op):  # the operation is known already
            due = self._open(cases)[0]
            self._blame([case for case in cases if case.op == due.op], stop)
        for _, group in groupby(self._open(cases), lambda case: case.op):
            self._ask_alone(list(group))
        if stop and len(self.blamed) == blamed_before:
            self.transcript.problems.append(f"Given all the requests at once, the program {stop.words}.")

    def _ask_alone(self, cases: Sequence[Case]) -> None:
        for _ in range(_TRIES):
            if not self._given_up and (stop := self._ask(self._open(cases))):
                self._blame(cases, stop)
        self._skip(cases, "the program kept stopping")

    def _skip(self, cases: Sequence[Case], reason: str) -> None:
        for case in self._open(cases):
            self.transcript.answers[case.id] = Answer(error=f"not run, since {reason}", run=False)

    def _blame(self, cases: Sequence[Case], stop: Ending) -> None:
        """A crash costs the case that was due. A hang or a flood is too slow to try again on the others."""
        self.blamed.append(stop)
        suspects = self._open(cases)
        culprit = self._hanging(suspects) if stop.how == "silent" and not self.module else suspects[0]
        self.transcript.answers[culprit.id] = Answer(error=f"no answer: the program {stop.words}")
        if stop.how != "exited" or not stop.status or not self.answered:
            self._skip(cases, f"the program stopped at {culprit.id}")

    def _hanging(self, suspects: Sequence[Case]) -> Case:
        """The case on which a program hangs. If it buffers answers, that may not be the first missing."""
        count = 1
        while len(suspects) > 1:
            asked = suspects[:count]
            suspects = self._open(asked) if self._ask(asked) else suspects[count:]
            count = len(suspects) // 2
        return suspects[0]

    def _ask(self, cases: Sequence[Case]) -> Ending | None:
        """Launch the program, and say how it stopped if it left any of these cases open."""
        if not cases:
            return None
        asked = {case.id for case in cases}
        log = self.transcript

        def take(lines: list[str]) -> int:
            log.read(lines, asked)
            return len(asked - log.answers.keys())

        patience = self.timeout * max(PATIENCE.get(case.op, 1) for case in cases)
        ending = launch(self.command, "".join(case.request for case in cases), take, patience)
        left = self._open(cases)
        self.answered |= len(left) < len(cases)
        if self.module and not self.answered:
            self._require_started(ending)
        if ending.stderr.strip() and (left or not self.blamed):  # a crash's last words outlast later warnings
            log.stderr = ending.stderr
        if left:
            return ending
        if ending.how == "silent":
            log.notes.append("The program answered everything but did not exit, and was stopped.")
        elif ending.how == "flooding" or ending.status:
            log.problems.append(f"After its last answer, the program {ending.words}.")
        return None

    def _require_started(self, ending: Ending) -> None:
        if ending.status == worker.NO_MODULE:
            raise InputError(
                f"{self.module}: no such module in {Path.cwd()} or among the packages of {self.command[0]}"
            )
        if ending.status == worker.NO_NUMPY:
            raise InputError(f"{self.command[0]} has no NumPy, which carries the arguments: install it there")
