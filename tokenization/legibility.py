"""Tell text that a model can read from text in another language, by the model's own vocabulary."""

from collections.abc import Sequence

from tokenizers import Tokenizer

from .splitting import PIECE_PREFIX, UNK

# What a token is, as one character, so that a text's tokens make a string to count in.
_COMMON, _RARE, _PIECE, _UNKNOWN, _OTHER = "crpu."


class _Kinds(dict[int, str]):
    """Filled as ids turn up, since reading the whole vocabulary would slow the first answer."""

    def __init__(self, backend: Tokenizer, common_words: int) -> None:
        self.backend, self.common_words = backend, common_words

    def __missing__(self, index: int) -> str:
        token = self.backend.id_to_token(index) or UNK
        if token == UNK or token.startswith(PIECE_PREFIX):
            self[index] = _UNKNOWN if token == UNK else _PIECE
        elif token.replace("'", "").isalpha():
            self[index] = _COMMON if index < self.common_words and (len(token) > 1 or token == "i") else _RARE
        else:
            self[index] = _OTHER
        return self[index]


class Legibility:
    """The vocabulary's first `common_words` are its most frequent. Without that number, all text passes."""

    def __init__(self, backend: Tokenizer, common_words: int | None) -> None:
        self.is_known = bool(common_words)
        self.kinds = _Kinds(backend, common_words or 0)

    def can_read(self, ids: Sequence[int]) -> bool:
        if not self.is_known:
            return True
        kinds = "".join(map(self.kinds.__getitem__, ids))
        if _PIECE not in kinds and _UNKNOWN not in kinds:
            return True
        begun_as_common, begun_as_rare = kinds.count(_COMMON + _PIECE), kinds.count(_RARE + _PIECE)
        common, rare = kinds.count(_COMMON) - begun_as_common, kinds.count(_RARE) - begun_as_rare
        spelled, unknown = begun_as_common + begun_as_rare, kinds.count(_UNKNOWN)
        if not common + rare + spelled:  # another script
            return False
        return spelled + unknown + rare / 2 < 2 + common
