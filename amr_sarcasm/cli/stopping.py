"""Turn a request to stop into an exit, which, unlike dying, removes temporary files and drafts."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn


class _Stopped(SystemExit):
    number: int


def _stop(number: int, _frame: object) -> NoReturn:
    stopped = _Stopped(128 + number)
    stopped.number = number
    raise stopped


@contextmanager
def exiting_on_signals() -> Iterator[None]:
    stops = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    stops = [stop for stop in stops if signal.getsignal(stop) == signal.SIG_DFL]  # nohup ignores one
    report = sys.unraisablehook

    def send_again(lost: Any) -> None:
        """Python discards what is raised while a finaliser runs, as it would from this hook: hence the timer."""
        if isinstance(lost.exc_value, _Stopped | KeyboardInterrupt):
            threading.Timer(0.01, signal.raise_signal, [getattr(lost.exc_value, "number", signal.SIGINT)]).start()
        else:
            report(lost)

    sys.unraisablehook = send_again
    for stop in stops:
        signal.signal(stop, _stop)
    try:
        yield
    finally:
        sys.unraisablehook = report
        for stop in stops:
            signal.signal(stop, signal.SIG_DFL)
