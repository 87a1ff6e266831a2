"""Starter adapters: a language's `start` file, with the files that its `include` lines name set in."""

import re
from importlib.resources import files
from pathlib import Path
from textwrap import indent

from nnlv_ref.support.files import write_files
from nnlv_ref.support.messages import InputError

_STARTERS = {
    "python": ("py", "nnlv check --module nnlv_adapter"),
    "octave": ("m", "nnlv check -- octave-cli --quiet --eval nnlv_adapter"),
    "matlab": (
        "m",
        "nnlv check --export requests.jsonl\n"
        "matlab -batch \"nnlv_adapter('requests.jsonl', 'answers.jsonl')\"\n"
        "nnlv check --answers answers.jsonl",
    ),
    "r": ("R", "nnlv check -- Rscript nnlv_adapter.R"),
    "javascript": ("cjs", "nnlv check -- node nnlv_adapter.cjs"),
    "julia": ("jl", "nnlv check -- julia nnlv_adapter.jl"),
}
_ALIASES = {"node": "javascript", "js": "javascript"}


def write_starter(language: str, folder: Path) -> tuple[Path, str]:
    """Write a new adapter, and return its path and the commands that check it from its folder."""
    known = _STARTERS.get(_ALIASES.get(language.lower(), language.lower()))
    if known is None:
        raise InputError(f"--init {language}: the languages are {', '.join(_STARTERS)}")
    suffix, commands = known

    def read(name: str) -> str:
        return files(__package__).joinpath(name).read_text(encoding="utf-8")

    def included(line: re.Match[str]) -> str:
        comment, name = line.groups()
        return indent(read(name), f"{comment} " if name.endswith(".txt") else "")

    text = re.sub(r"(?m)^(\S+) include (\S+)\n", included, read(f"start.{suffix}.txt"))
    path = folder / f"nnlv_adapter.{suffix}"
    write_files(folder, {})
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; nothing was written") from error
    return path, commands
