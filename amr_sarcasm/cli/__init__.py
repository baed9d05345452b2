"""The `amr` command. Each command's module imports what it needs only once it runs."""

import argparse
import ctypes
import errno
import os
import sys
from collections.abc import Sequence

from .. import __version__
from ..console import printable
from . import ablate, app, evaluate, explain, export, predict, push, train
from .stopping import exiting_on_signals

_COMMANDS = (predict, explain, app, evaluate, train, export, ablate, push)
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("amr", description="Detect sarcasm in a response to a comment.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for module in _COMMANDS:
        command = commands.add_parser(
            module.__name__.rpartition(".")[2], help=module.__doc__, description=module.__doc__, allow_abbrev=False
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def _keep_freed_memory() -> None:
    """glibc hands large blocks back to the system at once, and each batch then pays to fault them in again."""
    mallopt = getattr(ctypes.CDLL(None), "mallopt", None) if sys.platform == "linux" else None
    if mallopt and mallopt(_M_MMAP_THRESHOLD, 1 << 27):  # where this is refused, the next alone would do harm
        mallopt(_M_TRIM_THRESHOLD, 1 << 28)


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    args, flags = parser.parse_known_args(argv)
    if flags and "training_flags" not in args:
        parser.error(f"unrecognized arguments: {' '.join(flags)}")
    args.training_flags = flags
    # The libraries' bars for loading and saving would bury ours, but SARC's download and build need theirs.
    if not any(source.partition(":")[0] == "sarc" for source in getattr(args, "data", ())):
        os.environ.setdefault("HF_DATASETS_DISABLE_PROGRESS_BARS", "1")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    _keep_freed_memory()
    if hasattr(sys.stdout, "reconfigure"):  # a redirected output may have an encoding with no emoji
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    try:
        with exiting_on_signals():
            args.run(args)
            sys.stdout.flush()
    except KeyboardInterrupt:
        print("amr: interrupted.", file=sys.stderr)
        return 130
    except (ValueError, OSError, ImportError) as error:
        if os.environ.get("AMR_TRACEBACK"):
            raise
        return _report(error)
    return 0


def _report(error: Exception) -> int:
    is_full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    if is_full or isinstance(error, BrokenPipeError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Python would try to flush standard output again at exit
    if isinstance(error, BrokenPipeError):
        return 141  # as a process that `| head` ends
    advice = " Nothing was left half-written: free some space and run the command again." if is_full else ""
    if isinstance(error, ModuleNotFoundError) and error.name:  # as in an install for scoring alone
        advice = ". This needs the full install. In the amr-sarcasm folder, run: pip install ."
    print(printable(f"amr: error: {error}{advice}"), file=sys.stderr)
    return 1
