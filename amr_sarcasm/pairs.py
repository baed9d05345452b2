"""What a text and a label are, in a file and in memory alike."""

import ast
import contextlib
import re
from typing import Any

# Far above real use: Reddit allows 40,000 characters in a post.
MAX_FIELD_LENGTH = 2_000_000
FIELD_TOO_LONG = f"a field is longer than the limit of {MAX_FIELD_LENGTH:,} characters"

LABEL_NAMES = ("not_sarcastic", "sarcastic")
_SARCASTIC = ("1", "1.0", "1.00", "true", "t", "yes", "y", "label1", "sarcastic", "sarcasm", "sarc")
_NOT_SARCASTIC = (
    *("0", "0.0", "0.00", "false", "f", "no", "n", "label0"),
    *(prefix + word for prefix in ("not", "non", "no") for word in ("sarcastic", "sarcasm", "sarc")),
)
_LABELS = dict.fromkeys(_SARCASTIC, 1) | dict.fromkeys(_NOT_SARCASTIC, 0)


def normal_name(name: Any) -> str:
    """Letter case and word separators do not matter in a column's name."""
    return re.sub(r"[\s_-]+", "", str(name)).lower()


def is_blank(value: Any) -> bool:
    return not value.strip() if isinstance(value, str) else value is None or value != value  # NaN


def has_words(text: str) -> bool:
    """False for an empty text, and for what Reddit leaves of a deleted one."""
    return text.strip().lower() not in ("", "[deleted]", "[removed]")


def as_text(value: Any) -> str:
    """A missing value is no text, and a list is a conversation's turns, oldest first, one a line."""
    if isinstance(value, dict):
        raise ValueError("expected text, found a nested object")
    if isinstance(value, list):
        value = "\n".join(filter(None, map(as_text, value)))
    if isinstance(value, bytes):
        value = value.decode()
    text = value if isinstance(value, str) else "" if is_blank(value) else str(value)
    if len(text) > MAX_FIELD_LENGTH:
        raise ValueError(FIELD_TOO_LONG)
    return text


def as_context(value: Any) -> str:
    """Like `as_text`, and also reads a list of turns that was saved into a CSV cell."""
    text = as_text(value)
    if text.startswith(("['", '["')) and text.endswith(("']", '"]')) or text == "[]":
        with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError):
            return as_text(ast.literal_eval(text))
    return text


def as_label(value: Any) -> int:
    spelling = str(value).strip().replace(",", ".")
    if spelling.startswith("-") or normal_name(spelling) not in _LABELS:  # -1 often means "unlabelled"
        raise ValueError(
            f"expected a label (0/1, true/false, yes/no, sarcastic/not_sarcastic), found {spelling[:60]!r}"
        )
    return _LABELS[normal_name(spelling)]


def names_sarcasm(label: str) -> bool:
    """Whether a model's label says so in words. LABEL_1 or "yes" could mean anything."""
    return normal_name(label) in ("sarcastic", "sarcasm", "sarc", "ironic", "irony")
