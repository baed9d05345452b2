"""Encode comments and responses, cutting each by itself. Copied into checkpoints: needs `tokenizers` alone."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass

from tokenizers import Encoding, Tokenizer

MARKERS = ("/s", "/sarcasm", "/sarc")
_CLOSING_MARKER = re.compile(rf"(?<![\w/])(?:{'|'.join(MARKERS)})[^\w/]*\Z", re.IGNORECASE)
_ESCAPE = re.compile(r"&(?:amp;)*(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|\w{2,10});")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_FILLER = "\u200b"  # the normaliser drops it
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
        self, comment_length: int, response_length: int, response_text: str, max_length: int | None = None
    ) -> tuple[range, range]:
        """The positions read in each text. Under a joint `max_length`, the comment gives way first."""
        m = min(response_length, self.max_response_length)
        n = min(comment_length, self.max_comment_length)
        if max_length is not None:
            m = min(m, max_length)
            n = min(n, max_length - m)
        comment_start = comment_length - n if self.comment_keeps == "last" else 0
        # Cutting off a closing "/s" would lose the plainest evidence there is.
        keeps_end = m < response_length and _CLOSING_MARKER.search(clean(response_text))
        response_start = response_length - m if keeps_end else 0
        return range(comment_start, comment_start + n), range(response_start, response_start + m)


def encode_texts(backend: Tokenizer, texts: Sequence[str], offsets: bool = True) -> list[Encoding]:
    """Encode whole texts. Leaves the backend's settings alone, so threads can share it."""
    encode = backend.encode_batch if offsets else backend.encode_batch_fast
    return encode([clean(text) for text in texts], add_special_tokens=False)


def _cut(encoding: Encoding, kept: range) -> Encoding:
    if len(kept) < len(encoding):
        # The second cut discards the overflow of the first, which joining would multiply out.
        for length in (len(kept) + 1, len(kept)):
            encoding.truncate(length, direction="left" if kept.start else "right")
    return encoding


def encode_pairs(
    backend: Tokenizer,
    limits: PairLimits,
    comments: Sequence[str],
    responses: Sequence[str],
    max_length: int | None = None,
) -> list[Encoding]:
    """One encoding a pair: the comment as type 0, then the response as type 1."""
    texts, joined = encode_texts(backend, [*comments, *responses]), []
    for comment, response, text in zip(texts[: len(comments)], texts[len(comments) :], responses, strict=True):
        if not len(response):  # a tensor without tokens has no integer type, and breaks batching
            response = backend.encode(NO_WORD, add_special_tokens=False)
        comment_kept, response_kept = limits.kept(len(comment), len(response), text, max_length)
        response = _cut(response, response_kept)
        sides = (_cut(comment, comment_kept), response) if comment_kept else (response,)
        joined.append(backend.post_process(*sides))
    return joined
