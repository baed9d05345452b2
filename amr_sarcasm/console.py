"""Messages for the user. They go to standard error, which leaves standard output to results."""

import os
import sys
from importlib import import_module
from types import ModuleType


def is_main_process() -> bool:
    return os.environ.get("RANK", "0") == "0"


def say(message: str) -> None:
    if is_main_process():
        print(message, file=sys.stderr)


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ModuleNotFoundError(
            f"This needs {module}, which is not installed. Run: pip install {module.partition('.')[0]} "
            f'(or, in the amr-sarcasm folder: pip install ".[{extra}]")'
        ) from error
