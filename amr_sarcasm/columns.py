"""Work out which columns hold the comment, the response and the label."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .pairs import is_blank, normal_name

_RESPONSE = ("response", "reply", "text_pair", "response_text", "reply_text")
_COMMENT = ("context", "parent_comment", "parent_text", "parent_body", "parent")
# The comment beside a response column, and otherwise the response, as in Kaggle's SARC.
_EITHER = ("comment", "text", "body", "comment_text", "message", "post", "tweet", "sentence", "headline", "content")
_LABEL = ("label", "labels", "is_sarcastic", "is_sarcasm", "sarcastic", "sarcasm")
_POST = ("title", "selftext")
SAMPLE_ROWS = 1000
_NUMBER = re.compile(r"[\s\d.,+-]+|(?i:true|false)")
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
    """The names by which a header row is told from a title. A response column that the user names settles it."""
    chosen = (
        options.comment_column,
        options.response_column,
        options.label_column,
        options.id_column,
        options.parent_column,
    )
    usual = (
        () if options.response_column and not options.id_column else (*_RESPONSE, *_COMMENT, *_EITHER, *_LABEL, *_POST)
    )
    return {normal_name(name) for name in (*usual, *chosen) if name}


def unique_names(header: Sequence[Any]) -> list[str]:
    """A repeated name is numbered, and a missing one is called after its place. No other name changes."""
    given = ["" if is_blank(cell) else str(cell).strip() for cell in header]
    reserved, names = set(given), dict[str, None]()
    counts: dict[str, int] = {}
    for place, name in enumerate(given, 1):
        unique = base = name or f"column_{place}"
        while unique in names or (unique != name and unique in reserved):
            counts[base] = counts.get(base, 1) + 1
            unique = f"{base} ({counts[base]})"
        names[unique] = None
    return list(names)


def make_room(names: Sequence[Any], ours: Iterable[str]) -> dict[str, str]:
    """New names for the columns that are named like those to be added."""
    renamed = {name: name for name in ours if name in names}
    for name in renamed:
        while renamed[name] in names:
            renamed[name] = "input_" + renamed[name]
    return renamed


def is_prose(value: Any) -> bool:
    return (
        any(map(is_prose, value))
        if isinstance(value, list)
        else bool(isinstance(value, str) and _THREE_WORDS.search(value, 0, 300))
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
    def __init__(self, sample: Mapping[str, list[Any]], file_name: str, flag: str) -> None:
        self.sample, self.file_name, self.flag = sample, file_name, flag
        self.names = list(sample)
        # A nested field, such as user.description, is read only when it is named.
        self.outer = [name for name in sample if name.rpartition(".")[0] not in sample]

    @cached_property
    def prose(self) -> list[str]:
        return [name for name in self.outer if any(map(is_prose, self.sample[name]))]

    def error(self, problem: str, option: str) -> ValueError:
        found = ", ".join(repr(name[:60]) for name in self.names[:80])
        return ValueError(
            f"{problem} in {self.file_name}. Found the columns {found}. "
            f"Name the right one with {self.flag.format(option)}."
        )

    def refuse_numbers(self, name: str | None, role: str) -> None:
        """An export's "reply" or "comment" may be a count."""
        values = [str(value)[:100] for value in self.sample.get(name or "", ()) if not is_blank(value)]
        if values and all(map(_NUMBER.fullmatch, values)) and self.prose:
            raise self.error(f"Expected text for the {role}, but {name!r} holds numbers", f"{role}_column")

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


def choose_columns(
    sample: Mapping[str, list[Any]], file_name: str, options: ReadOptions, labelled: bool = False, flag: str = "--{}"
) -> Columns:
    """Decide from the names, and from each column's first values where names do not settle it. Never guesses."""
    chooser = _Chooser(sample, file_name, flag)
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
    if not options.response_column:
        chooser.refuse_numbers(response, "response")
    if options.comment_column is None:
        chooser.refuse_numbers(comment, "comment")
    return Columns((response,), comment, label)


def _lone_response(chooser: _Chooser, comment: str | None, context_settled: bool) -> str:
    others = [name for name in chooser.outer if name != comment and name not in chooser.matching(_LABEL)]
    is_alone = len(others) == 1 and len(chooser.outer) == len(chooser.names)  # and holds no nested fields
    texts = [name for name in chooser.matching(_EITHER) if name in others]
    if not context_settled:  # any other prose could be the other half of the pair
        texts += [name for name in others if name not in texts and (name in chooser.prose or is_alone)]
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
