"""Tell text that a model can read from text in another language, by the model's own vocabulary."""

import re
from collections.abc import Sequence

from tokenizers import Tokenizer

from .splitting import PIECE_PREFIX, UNK

# What a token is, as one character, so that a text's tokens make a string to search.
_FREQUENT, _COMMON, _SHORT, _RARE, _PIECE, _UNKNOWN, _OTHER = "fcsrpu."
_SPELLED = "w"  # a word in pieces
_HASHTAG, _IN_PIECES = re.compile(f"#.{_PIECE}*"), re.compile(f".{_PIECE}+")
# How much each kind of word speaks for another language. Set on validation text, to lose under 1% of English.
_EVIDENCE = {_FREQUENT: -2, _COMMON: -0.5, _SHORT: 0.5, _RARE: 1, _SPELLED: 1.5, _UNKNOWN: 1.5}
_FOREIGN_FROM = 4
_ENGLISH_AND_SHORT = ("i", "is", "it", "to", "of", "my", "be")  # other such words are in many languages
_LATIN, _OTHER_SCRIPT = re.compile("[A-Za-zÀ-ɏ]"), re.compile(r"[^\W\d_\x00-\u024f]")


class _Kinds(dict[int, str]):
    """Filled as ids turn up, since reading the whole vocabulary would slow the first answer."""

    def __init__(self, backend: Tokenizer, common_words: int) -> None:
        self.backend, self.common_words = backend, common_words

    def __missing__(self, index: int) -> str:
        self[index] = self._kind(index, self.backend.id_to_token(index) or UNK)
        return self[index]

    def _kind(self, index: int, token: str) -> str:
        if token == UNK or token.startswith(PIECE_PREFIX):
            return _UNKNOWN if token == UNK else _PIECE
        if not token.replace("'", "").isalpha():
            return token if token == "#" else _OTHER
        if index >= self.common_words:
            return _RARE
        if len(token) <= 2 and token not in _ENGLISH_AND_SHORT:
            return _SHORT
        return _FREQUENT if index < self.common_words / 10 else _COMMON


class Legibility:
    """The vocabulary's first `common_words` are its most frequent. Without that number, all text passes."""

    def __init__(self, backend: Tokenizer, common_words: int | None) -> None:
        self.is_known = bool(common_words)
        self.kinds = _Kinds(backend, common_words or 0)

    def can_read(self, text: str, ids: Sequence[int]) -> bool:
        if not self.is_known:
            return True
        kinds = "".join(map(self.kinds.__getitem__, ids))
        if 4 * kinds.count(_FREQUENT) > len(kinds) and text.isascii():  # most English ends here
            return True
        # A whole sentence of a script without spaces is one unknown word, so count its letters.
        start = text[:2000]
        if _UNKNOWN in kinds and len(_OTHER_SCRIPT.findall(start)) > max(1, len(_LATIN.findall(start))):
            return False
        kinds = _IN_PIECES.sub(_SPELLED, _HASHTAG.sub("", kinds))
        return sum(weight * kinds.count(kind) for kind, weight in _EVIDENCE.items()) < _FOREIGN_FROM
