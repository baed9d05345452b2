"""Work out which columns hold the comment, the response and the label."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from .pairs import normal_name

_RESPONSE = ("response", "reply", "text_pair", "response_text", "reply_text")
_COMMENT = ("context", "parent_comment", "parent_text", "parent_body", "parent")
# The comment beside a response column, and otherwise the response, as in Kaggle's SARC.
_EITHER = ("comment", "text", "body", "comment_text", "message", "post", "tweet", "sentence", "headline", "content")
_LABEL = ("label", "labels", "is_sarcastic", "is_sarcasm", "sarcastic", "sarcasm")
_POST = ("title", "selftext")
_THREE_WORDS = re.compile(r"[^\W\d]\S{0,40}\s+\S{1,40}\s+\S{0,40}[^\W\d]")


@dataclass(frozen=True)
class ReadOptions:
    """Settles what a file does not make plain. An empty `comment_column` means that there is no context."""

    comment_column: str | None = None
    response_column: str | None = None
    label_column: str | None = None
    id_column: str | None = None
    parent_column: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if bool(self.id_column) != bool(self.parent_column):
            raise ValueError("Threads need both --id_column and --parent_column; found only one.")
        if self.id_column and self.comment_column:
            raise ValueError("The context comes from --comment_column or from --parent_column; found both.")


def known_names(options: ReadOptions) -> set[str]:
    """The names by which a header row is told from a title."""
    chosen = (
        options.comment_column,
        options.response_column,
        options.label_column,
        options.id_column,
        options.parent_column,
    )
    return {normal_name(name) for name in (*_RESPONSE, *_COMMENT, *_EITHER, *_LABEL, *_POST, *chosen) if name}


def is_prose(value: Any) -> bool:
    return (
        any(map(is_prose, value))
        if isinstance(value, list)
        else bool(isinstance(value, str) and _THREE_WORDS.search(value))
    )


@dataclass(frozen=True)
class Columns:
    response: tuple[str, ...]  # several only in threads, where a post's text is its title and body
    comment: str | None = None
    label: str | None = None
    id: str | None = None
    parent: str | None = None

    def __str__(self) -> str:
        context = (
            f"ancestors by {self.id!r} and {self.parent!r}"
            if self.id
            else repr(self.comment)
            if self.comment
            else "none"
        )
        label = f", label = {self.label!r}" if self.label else ""
        return f"comment = {context}, response = {' + '.join(map(repr, self.response))}{label}"


class _Chooser:
    def __init__(self, sample: list[dict[str, Any]], file_name: str) -> None:
        self.file_name = file_name
        self.names = list(dict.fromkeys(name for row in sample for name in row))
        self.prose = [name for name in self.names if any(is_prose(row.get(name)) for row in sample)]

    def error(self, problem: str, flag: str) -> ValueError:
        found = ", ".join(repr(name[:60]) for name in self.names[:80])
        return ValueError(
            f"{problem} in {self.file_name}. Found the columns {found}. Name the right one with --{flag}."
        )

    def matching(self, wanted: Iterable[str]) -> list[str]:
        normal = set(map(normal_name, wanted))
        # A repeated header cell was numbered, as "text (2)"; it must still make the choice ambiguous.
        return [name for name in self.names if normal_name(re.sub(r" \(\d+\)$", "", name)) in normal]

    def only(self, candidates: list[str], role: str) -> str | None:
        if len(candidates) > 1:
            raise self.error(f"Cannot tell which of {candidates} is the {role}", f"{role}_column")
        return candidates[0] if candidates else None

    def named(self, name: str | None, role: str, required: bool = True) -> str | None:
        if not name:
            return None
        found = name if name in self.names else self.only(self.matching([name]), role)
        if found is None and required:
            raise self.error(f"Expected a column {name!r}", f"{role}_column")
        return found


def choose_columns(sample: list[dict[str, Any]], file_name: str, options: ReadOptions, labelled: bool) -> Columns:
    """Decide from the names, and from the first rows where names do not settle it. Never guesses."""
    chooser = _Chooser(sample, file_name)
    label = None
    if labelled:
        # In a thread, a file of posts may have no labels and serve as context alone.
        label = chooser.named(options.label_column, "label", required=not options.id_column)
        if not options.label_column:
            label = chooser.only(chooser.matching(["label"]) or chooser.matching(_LABEL), "label")
    if options.id_column:
        return _thread_columns(chooser, options, label)

    comment = chooser.named(options.comment_column, "comment")
    response = chooser.named(options.response_column, "response")
    if response is None:
        response = chooser.only([name for name in chooser.matching(_RESPONSE) if name != comment], "response")
    beside_response = _EITHER if response in chooser.matching(_RESPONSE) else ["comment"] if response else []
    if options.comment_column is None:
        contexts = chooser.matching([*_COMMENT, *beside_response])
        # "parent" and "post" often hold ids.
        contexts = [name for name in contexts if normal_name(name) not in ("parent", "post") or name in chooser.prose]
        if response in chooser.matching(["response"]):
            contexts = chooser.matching(["comment"]) or contexts
        comment = chooser.only([name for name in contexts if name != response], "comment")
    if response is None:
        response = _lone_response(chooser, comment, context_settled=comment is not None or options.comment_column == "")
    return Columns((response,), comment, label)


def _lone_response(chooser: _Chooser, comment: str | None, context_settled: bool) -> str:
    others = [name for name in chooser.names if name != comment and name not in chooser.matching(_LABEL)]
    texts = [name for name in chooser.matching(_EITHER) if name in others]
    if not context_settled:  # any other prose could be the other half of the pair
        texts += [name for name in others if name not in texts and (name in chooser.prose or len(others) == 1)]
    response = chooser.only(texts, "response")
    # A "header" that reads like a sentence is a first row, which must not be dropped.
    if response is None or not re.fullmatch(r"[\w-]+( [\w-]+)?", response.strip()):
        raise chooser.error("Expected a header row with a column such as 'response' or 'text'", "response_column")
    return response


def _thread_columns(chooser: _Chooser, options: ReadOptions, label: str | None) -> Columns:
    post = [name for part in _POST for name in chooser.matching([part])]
    if options.response_column:
        body = chooser.named(options.response_column, "response", required=not post)
    else:
        body = chooser.only(chooser.matching(_RESPONSE + _EITHER), "response")
    texts = [name for name in post if name != body] + ([body] if body else [])
    if not texts:
        raise chooser.error("Expected a text column such as 'body' or 'title'", "response_column")
    parent = chooser.named(options.parent_column, "parent", required=False)  # posts have none
    return Columns(tuple(texts), None, label, chooser.named(options.id_column, "id"), parent)
