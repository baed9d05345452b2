"""What a text and a label are, in a file and in memory alike."""

import ast
import contextlib
import re
import warnings
from collections.abc import Mapping
from typing import Any

MAX_FIELD_LENGTH = 2_000_000  # far above real use: Reddit allows 40,000 characters in a post
FIELD_TOO_LONG = f"a field is longer than the limit of {MAX_FIELD_LENGTH:,} characters"

LABEL_NAMES = ("not_sarcastic", "sarcastic")
_SARCASM = ("sarcastic", "sarcasm", "sarc", "ironic", "irony")
_SARCASTIC = ("1", "1.0", "1.00", "true", "t", "yes", "y", "label1", *_SARCASM)
_NOT_SARCASTIC = (
    *("0", "0.0", "0.00", "false", "f", "no", "n", "label0"),
    *(prefix + word for prefix in ("not", "non", "no") for word in _SARCASM),
)
_LABELS = dict.fromkeys(_SARCASTIC, 1) | dict.fromkeys(_NOT_SARCASTIC, 0)

# Such as "[deleted by user]" and "[ Removed by Reddit on account of violating the [content policy](...). ]"
_NOTHING = re.compile(
    r"\s*+(?:\\?\[\s*+(?:deleted|removed|unavailable)"
    r"(?:\s++(?:by|in response to|due to|for)\b.{0,300}?)?\s*\\?\]\s*+)?",
    re.IGNORECASE,
)
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")
_TURNS = re.compile(rf"\[\s*+(?:(?:{_QUOTED.pattern}|None|null|nan)[\s,]*+)*+\]")
_RUN_KEYS = ("text", "plain_text", "content")
_SPEAKER_KEYS = {"role", "author", "user", "from", "speaker", "sender"}


def normal_name(name: Any) -> str:
    """Letter case and word separators do not matter in the name of a column or a label."""
    return re.sub(r"[\s_-]+", "", str(name)).lower()


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return not value or value.isspace()
    # pandas' NA is neither equal nor unequal to itself.
    return value is None or type(value).__name__ == "NAType" or (not hasattr(value, "__len__") and value != value)


def has_words(text: str) -> bool:
    """False for an empty text, and for the notices that Reddit leaves in place of a deleted one."""
    return not _NOTHING.fullmatch(text)


def as_text(value: Any) -> str:
    """A missing value is no text. A list is a conversation's turns, oldest first, or one text's formatted runs."""
    if not isinstance(value, str):
        value = _spelled(value)
    if len(value) > MAX_FIELD_LENGTH:
        raise ValueError(FIELD_TOO_LONG)
    return value


def _spelled(value: Any) -> str:
    for to_python in ("as_py", "tolist"):  # Arrow's and numpy's values
        value = getattr(value, to_python)() if hasattr(value, to_python) else value
    if isinstance(value, dict):
        if not isinstance(value.get("runs"), list):
            raise ValueError(f"expected text, found a nested object with the keys {list(value)[:10]}")
        value = value["runs"]
    if isinstance(value, (list, tuple)):
        objects = [item for item in value if isinstance(item, dict)]
        parts = [as_text(_run_text(item) if isinstance(item, dict) else item) for item in value]
        are_runs = objects and not any(_SPEAKER_KEYS & item.keys() for item in objects)
        return "".join(parts) if are_runs else "\n".join(filter(has_words, parts))
    return value.decode() if isinstance(value, bytes) else "" if is_blank(value) else str(value)


def _run_text(run: dict[str, Any]) -> Any:
    return next((run[key] for key in _RUN_KEYS if isinstance(run.get(key), str)), run)


def as_context(value: Any) -> str:
    """Like `as_text`. Also reads a list of turns that was saved as one text, and leaves out deleted turns."""
    text = as_text(value)
    if text.startswith("[") and _TURNS.fullmatch(text):  # numpy leaves out the commas
        with contextlib.suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
            return as_text([ast.literal_eval(turn) for turn in _QUOTED.findall(text)])
    if "[" in text:
        return "\n".join(line for line in text.split("\n") if is_blank(line) or has_words(line))
    return text


def as_list(column: Any) -> list[Any]:
    """The values of a list, an array, a Series or a table of one column. A lone text is a column of one."""
    if isinstance(column, (str, bytes)):
        return [column]
    if isinstance(column, Mapping) or (hasattr(column, "columns") and len(column.columns) != 1):
        raise ValueError("Expected one column of texts, found a table. Pass a column, or use Scorer.score(table).")
    if hasattr(column, "columns"):
        column = column.iloc[:, 0] if hasattr(column, "iloc") else column[0]
    return column.to_pylist() if hasattr(column, "to_pylist") else list(column)


def as_pairs(comments: Any, responses: Any) -> list[tuple[str, str]]:
    replies = list(map(as_text, as_list(responses)))
    contexts = [""] * len(replies) if comments is None else list(map(as_context, as_list(comments)))
    if len(contexts) != len(replies):
        raise ValueError(f"Expected one comment for each of {len(replies)} responses, found {len(contexts)}.")
    return list(zip(contexts, replies, strict=True))


def as_label(value: Any) -> int:
    spelling = str(value).strip().replace(",", ".")
    if spelling.startswith("-") or normal_name(spelling) not in _LABELS:  # -1 often means "unlabelled"
        raise ValueError(
            f"expected a label (0/1, true/false, yes/no, sarcastic/not_sarcastic), found {spelling[:60]!r}"
        )
    return _LABELS[normal_name(spelling)]


def names_sarcasm(label: str) -> bool:
    """Whether a model's label says so in words. LABEL_1 or "yes" could mean anything."""
    return normal_name(label) in _SARCASM
