"""Messages for the user. They go to standard error, which leaves standard output to results."""

import os
import re
import sys
from importlib import import_module
from types import ModuleType

# Controls could drive a terminal, and direction marks could reorder what it shows.
_UNSAFE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")


def printable(text: str) -> str:
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def is_main_process() -> bool:
    return os.environ.get("RANK", "0") == "0"


def say(message: str) -> None:
    if is_main_process():
        print(printable(message), file=sys.stderr)


def require(module: str, extra: str = "") -> ModuleType:
    """Import what an install may lack, or say how to get it."""
    try:
        return import_module(module)
    except ImportError as error:
        target = f'".[{extra}]"' if extra else "."
        raise ModuleNotFoundError(
            f"This needs {module}, which is not installed. Run: pip install {module.partition('.')[0]} "
            f"(or, in the amr-sarcasm folder: pip install {target})"
        ) from error
