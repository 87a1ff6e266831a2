"""The `nnlv` command: options in, exit status out. Commands import their work only when they run."""

import atexit
import gc
import io
import signal
import sys
import traceback
from contextlib import suppress
from typing import NoReturn

import typer

from nnlv_ref.cli.commands import audit, check, fit, search
from nnlv_ref.report.terminal import say, silence
from nnlv_ref.support.messages import InputError

BAD_INPUT = 2
OWN_FAULT = 70  # EX_SOFTWARE of sysexits.h
KILLED = 128  # plus the signal's number, as shells report it
STOPS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]  # Windows has one

app = typer.Typer(
    help="Audit, guard and fit generalized Lotka-Volterra models.",
    epilog="Exit status: 0 all well; 1 an unexpected verdict or a failed check; 2 bad input; 70 our fault.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (audit, check, fit, search):
    app.command()(command)


def main(arguments: list[str] | None = None) -> None:
    """Run a command, and exit with its status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Collecting garbage among the scientific libraries' objects, as they load and at exit, costs a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Unwinding, where the default would stop dead, ends the workers and removes half-written files.
    stopping = [number for number in STOPS if signal.getsignal(number) == signal.SIG_DFL]  # nohup ignores one
    for number in stopping:
        signal.signal(number, lambda received, _: sys.exit(KILLED + received))
    try:
        app(arguments, prog_name="nnlv")
    except InputError as error:
        _stop(f"error: {error}", BAD_INPUT)
    except OSError as error:  # such as a full disk behind standard output
        _stop(f"error: cannot read or write: {error}", BAD_INPUT)
    except Exception:  # Python's own status would be 1, which CI reads as a changed verdict
        _stop(f"{traceback.format_exc()}error: nnlv itself failed; please report this", OWN_FAULT)
    finally:
        for number in stopping:
            signal.signal(number, signal.SIG_DFL)


def _stop(message: str, status: int) -> NoReturn:
    """Exit with this status, even if the message or earlier output cannot be written."""
    with suppress(OSError):
        say(message, sys.stderr)
    for stream in filter(None, [sys.stdout, sys.stderr]):
        try:
            stream.flush()
        except OSError:
            silence(stream)
    sys.exit(status)
