"""Tools around the AMR sarcasm model. Each loads on first use, so that `amr --help` and scoring need no torch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .data.loading import load_pairs
    from .data.sarc.builder import SARC
    from .data.sarc.loading import load_sarc
    from .explaining.explanation import explain
    from .scoring.scorer import Scorer

__version__ = "0.2.0"
__all__ = ["SARC", "Scorer", "explain", "load_pairs", "load_sarc"]

_MODULES = {
    "SARC": ".data.sarc.builder",
    "Scorer": ".scoring.scorer",
    "explain": ".explaining.explanation",
    "load_pairs": ".data.loading",
    "load_sarc": ".data.sarc.loading",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
