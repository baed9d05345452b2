"""Map a text's tokens back to the words that the user typed."""

from dataclasses import dataclass, field

from tokenizers import Encoding

from tokenization.splitting import CAPITALS, PIECE_PREFIX, UNK


@dataclass
class Words:
    typed: list[str] = field(default_factory=list)
    unknown: list[bool] = field(default_factory=list)  # not in the vocabulary as a whole word
    word_of_token: list[int] = field(default_factory=list)
    cut: str = ""  # the text past the length limit


def typed_words(text: str, encoding: Encoding, kept: range) -> Words:
    """Pieces and the mark for capitals belong to the word before them."""
    tokens, ends = encoding.tokens, [end for _, end in encoding.offsets]
    words = Words()
    # A word runs from the previous one's end: a token's own start misses what the normaliser replaced.
    first = position = start = ends[kept.start - 1] if kept.start else 0
    for index in kept:
        token, end = tokens[index], max(ends[index], position)
        is_piece = token.startswith(PIECE_PREFIX)
        if not words.typed or not (is_piece or token == CAPITALS or end == position):
            start = position
            words.typed.append("")
            words.unknown.append(False)
        words.typed[-1] = text[start:end].strip()
        words.unknown[-1] |= is_piece or token == UNK
        words.word_of_token.append(len(words.typed) - 1)
        position = end
    if len(kept) < len(tokens):
        words.cut = (text[:first] if kept.start else text[position:]).strip()
    return words
