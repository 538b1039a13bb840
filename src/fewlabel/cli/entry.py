"""The `fewlabel` command: its exit status, and errors without tracebacks."""

import io
import logging
import os
import shlex
import signal
import sys
import warnings
from collections.abc import Sequence
from types import FrameType

from fewlabel.cli.arguments import parse_arguments
from fewlabel.errors import FewlabelError
from fewlabel.runs.startup import collect_garbage_less_often

BAD_INPUT = 2
RESUME = "Finished work is kept, and the same command carries on from it."


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. The status is 1 if a cell failed, 2 for bad input, 128 + n after signal n."""
    argv = list(sys.argv[1:] if argv is None else argv)
    collect_garbage_less_often()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Output that Windows redirects to a file, for one, has no place for a Chinese label.
        sys.stdout.reconfigure(errors="backslashreplace")
    earlier_handler = signal.signal(signal.SIGTERM, _terminate)
    try:
        arguments = parse_arguments(argv)
        arguments.line = shlex.join(["fewlabel", *argv])
        # Hydra logs what it also raises.
        logging.getLogger("hydra").setLevel(logging.CRITICAL)
        # joblib mentions workers that it replaces and tasks that it drops after an interruption.
        warnings.filterwarnings("ignore", module="joblib")
        from fewlabel.cli import commands

        status: int = getattr(commands, arguments.command)(arguments)
        return status
    except FewlabelError as error:
        print(f"Error: {error}", file=sys.stderr)
        return BAD_INPUT
    except BrokenPipeError:
        # As after `| head`. Python would report the pipe again while it shuts down.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + 13
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        print(
            f"Error: {where}{error.strerror or error}. Check the path, its permissions and the "
            f"free space. {RESUME}",
            file=sys.stderr,
        )
        return 1
    except KeyboardInterrupt:
        print(f"Interrupted. {RESUME}", file=sys.stderr)
        return 128 + signal.SIGINT
    except SystemExit as stop:
        if stop.code == 128 + signal.SIGTERM:
            print(f"Terminated. {RESUME}", file=sys.stderr)
        return stop.code if isinstance(stop.code, int) else 1
    finally:
        signal.signal(signal.SIGTERM, earlier_handler)


def _terminate(number: int, frame: FrameType | None) -> None:
    """Unwind, so that MLflow's runs are closed and the workers stopped."""
    raise SystemExit(128 + number)
