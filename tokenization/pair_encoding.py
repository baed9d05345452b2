"""Encode comments and responses, cutting each by itself. Copied into checkpoints: needs `tokenizers` alone."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tokenizers import Encoding, Tokenizer

MARKER = "/s"
_STORED_MARKERS = (MARKER, "/sarcasm", "/sarc")  # some tokenizers keep each spelling as a word
_WORDLIKE = re.compile(r"[\w/]")
_ESCAPE = re.compile(r"&(?:amp;)*(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|\w{2,10});")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_FILLER = "\u200b"  # the normaliser drops it
_END_CHARACTERS = 20_000
NO_WORD = "\ufffd"  # in no vocabulary; read in place of an empty response


def _unescape(match: re.Match[str]) -> str:
    escape = match.group()
    plain = html.unescape(re.sub("&(amp;)+(?=.)", "&", escape))
    return plain.rjust(len(escape), _FILLER)


def whole_characters(text: str) -> str:
    """Replace halves of emoji, which JSON can hold and UTF-8 cannot."""
    return text if text.isascii() else _HALF_CHARACTER.sub(NO_WORD, text)


def clean(text: str) -> str:
    """Undo HTML escapes and replace halves of emoji. The length stays, so offsets fit the user's text."""
    return whole_characters(_ESCAPE.sub(_unescape, text) if "&" in text else text)


def split_words(backend: Tokenizer, text: str) -> list[str]:
    normalised = backend.normalizer.normalize_str(clean(text))
    return [word for word, _ in backend.pre_tokenizer.pre_tokenize_str(normalised)]


def _closes_with_marker(backend: Tokenizer, text: str) -> bool:
    """What counts as a marker is the tokenizer's own, stored rule."""
    return next(filter(_WORDLIKE.search, reversed(split_words(backend, text[-2000:]))), None) in _STORED_MARKERS


@dataclass(frozen=True)
class PairLimits:
    """How much of each text is read, in tokens."""

    max_comment_length: int = 200
    max_response_length: int = 100
    comment_keeps: str = "last"  # the end of a thread is the response's direct parent

    def __post_init__(self) -> None:
        for name in ("max_comment_length", "max_response_length"):
            if not isinstance(getattr(self, name), int) or getattr(self, name) < 1:
                raise ValueError(f"{name} must be a whole number from 1 up, found {getattr(self, name)!r}.")
        if self.comment_keeps not in ("first", "last"):
            raise ValueError(f"comment_keeps must be 'first' or 'last', found {self.comment_keeps!r}.")

    def kept(
        self,
        backend: Tokenizer,
        comment_length: int,
        response_length: int,
        response: str,
        max_length: int | None = None,
    ) -> tuple[range, range]:
        """The positions read in each text. Under a joint `max_length`, the comment gives way first."""
        m = min(response_length, self.max_response_length)
        n = min(comment_length, self.max_comment_length)
        if max_length is not None:
            m = min(m, max_length)
            n = min(n, max_length - m)
        comment_start = comment_length - n if self.comment_keeps == "last" else 0
        # Cutting off a closing "/s" would lose the plainest evidence there is.
        keeps_end = m < response_length and _closes_with_marker(backend, response)
        response_start = response_length - m if keeps_end else 0
        return range(comment_start, comment_start + n), range(response_start, response_start + m)


def encode_texts(backend: Tokenizer, texts: Sequence[str], offsets: bool = True) -> list[Encoding]:
    """Encode whole texts. Threads can share the backend."""
    if not backend.encode_special_tokens:  # a typed "[PAD]" is text; neither a file nor a pickle stores this
        backend.encode_special_tokens = True
    if len(texts) <= 2:  # one pair, as a pipeline sends them: waking the library's threads would take longer
        return [backend.encode(clean(text), add_special_tokens=False) for text in texts]
    encode = backend.encode_batch if offsets else backend.encode_batch_fast
    return encode([clean(text) for text in texts], add_special_tokens=False)


class Side(NamedTuple):
    """One text of a pair, and the tokens of it that are read."""

    encoding: Encoding  # shared by equal texts
    kept: range
    is_cut: bool
    is_blank: bool = False

    def kept_ids(self) -> list[int]:
        return self.encoding.ids[self.kept.start : self.kept.stop]


def without_middle(text: str, length: int, offsets: bool = False) -> str:
    """`length` characters of each end, since no limit reaches further. Where offsets matter, spaces fill the gap."""
    if len(text) <= 2 * length:
        return text
    return text[:length] + " " * (len(text) - 2 * length if offsets else 1) + text[-length:]


def read_sides(
    backend: Tokenizer,
    limits: PairLimits,
    comments: Sequence[str],
    responses: Sequence[str],
    max_length: int | None = None,
    offsets: bool = True,
) -> list[tuple[Side, Side]]:
    """What a model reads of each pair. Every interface encodes through this."""
    length = _END_CHARACTERS + 20 * max(limits.max_comment_length, limits.max_response_length)
    texts = list(dict.fromkeys([*comments, *responses]))
    encodings = dict(
        zip(
            texts,
            encode_texts(backend, [without_middle(text, length, offsets) for text in texts], offsets),
            strict=True,
        )
    )
    pairs = []
    for comment_text, response_text in zip(comments, responses, strict=True):
        comment, response = encodings[comment_text], encodings[response_text]
        n, m = len(comment), len(response)
        if not m:  # a tensor without tokens has no integer type, and breaks batching
            response = backend.encode(NO_WORD, add_special_tokens=False)
        first, second = limits.kept(backend, n, m or len(response), response_text, max_length)
        pairs.append((Side(comment, first, len(first) < n), Side(response, second, len(second) < m, not m)))
    return pairs


def _cut(side: Side) -> Encoding:
    if not side.is_cut:
        return side.encoding
    encoding = Encoding.merge([side.encoding], growing_offsets=False)  # a copy
    # The second cut discards the overflow of the first, which joining would multiply out.
    for length in (len(side.kept) + 1, len(side.kept)):
        encoding.truncate(length, direction="left" if side.kept.start else "right")
    return encoding


def encode_pairs(
    backend: Tokenizer,
    limits: PairLimits,
    comments: Sequence[str],
    responses: Sequence[str],
    max_length: int | None = None,
) -> list[Encoding]:
    """One encoding a pair: the comment as type 0, then the response as type 1."""
    return [
        backend.post_process(_cut(comment), _cut(response)) if comment.kept else backend.post_process(_cut(response))
        for comment, response in read_sides(backend, limits, comments, responses, max_length)
    ]
