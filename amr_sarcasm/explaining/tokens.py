"""Map a text's tokens back to the words that the user typed."""

from bisect import bisect
from dataclasses import dataclass, field

from tokenization.pair_encoding import Side
from tokenization.splitting import CAPITALS, PIECE_PREFIX, UNK


@dataclass
class Words:
    typed: list[str] = field(default_factory=list)
    unknown: list[bool] = field(default_factory=list)  # not in the vocabulary as a whole word
    word_of_token: list[int] = field(default_factory=list)
    cut: str = ""  # the text past the length limit
    start: int = 0  # of the text within the limit
    end: int | None = None
    ids: list[int] = field(default_factory=list)
    spans: list[tuple[int, int]] = field(default_factory=list)  # of the tokens that are read

    def covers(self, start: int, end: int) -> bool:
        at = bisect(self.spans, start, key=lambda span: span[1])
        return at < len(self.spans) and self.spans[at][0] < end


def typed_words(text: str, side: Side) -> Words:
    """Pieces and the mark for capitals belong to the word before them."""
    if side.is_blank:
        return Words()
    kept, tokens, spans = side.kept, side.encoding.tokens, side.encoding.offsets
    ends = [end for _, end in spans]
    words = Words(ids=side.kept_ids(), spans=spans[kept.start : kept.stop])
    first = position = start = ends[kept.start - 1] if kept.start else 0
    for index in kept:
        token, end = tokens[index], max(ends[index], position)
        is_piece = token.startswith(PIECE_PREFIX)
        if not words.typed or not (is_piece or token == CAPITALS or end == position):
            # A token's own start misses what the normaliser replaced, so go back to the last space.
            start = max(position, *(text.rfind(space, position, spans[index][0]) + 1 for space in " \n"))
            words.typed.append("")
            words.unknown.append(False)
        words.typed[-1] = text[start:end].strip()
        words.unknown[-1] |= is_piece or token == UNK
        words.word_of_token.append(len(words.typed) - 1)
        position = end
    if len(kept) < len(tokens):
        words.cut = (text[:first] if kept.start else text[position:]).strip()
        words.start, words.end = (first, None) if kept.start else (0, position)
    return words
