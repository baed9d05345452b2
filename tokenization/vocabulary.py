"""Choose a vocabulary from training texts."""

import re
from collections import Counter
from collections.abc import Iterable

from tokenizers import Tokenizer

from .pair_encoding import NO_WORD, split_words, without_middle
from .splitting import LONGEST_WORD, PAD, PIECE_PREFIX, UNK, word_model

MIN_TEXTS = 2  # the vocabulary is published, and a word from one text alone could identify its writer
_LONG_NUMBER = re.compile(r"(\D*\d){5}|(?!19|20|\d\d00)\d{4}")  # or four, as on a card, unless a year or round
_LONGEST_PIECE = 5


def count_words(backend: Tokenizer, texts: Iterable[str]) -> Counter[str]:
    """In how many texts each word occurs. A turn that recurs as its replies' context counts once."""
    counts: Counter[str] = Counter()
    seen: set[str] = set()
    for text in texts:
        lines = {line.strip() for line in without_middle(text, 20_000).splitlines()} - seen
        seen |= lines
        counts.update({word for line in lines for word in split_words(backend, line)})
    return counts


def is_publishable(word: str) -> bool:
    return len(word) <= LONGEST_WORD and word != NO_WORD and not _LONG_NUMBER.match(word)


def frequent_words(counts: Counter[str], min_texts: int = MIN_TEXTS) -> list[str]:
    """Most frequent first, ties in alphabetical order so that a run repeats."""
    words = [word for word, count in counts.items() if count >= min_texts and is_publishable(word)]
    return sorted(words, key=lambda word: (-counts[word], word))


def choose_vocabulary(counts: Counter[str], size: int, pieces: int = 0, reserved: Iterable[str] = ()) -> list[str]:
    """At most `size` entries: PAD, UNK, reserved and frequent words, and up to `pieces` that spell other words."""
    pieces = min(pieces, size // 4)
    words = list(dict.fromkeys([*reserved, *frequent_words(counts)]))[: size - 2 - pieces]
    left_out = [word for word in counts.keys() - set(words) if word.isalpha() and is_publishable(word)]
    return [PAD, UNK, *words, *_word_pieces(left_out)[:pieces]]


def with_words(backend: Tokenizer, words: Iterable[str]) -> Tokenizer:
    """A copy of `backend` that also knows `words`. Existing ids stay."""
    ids = backend.get_vocab()
    for word in words:
        ids.setdefault(word, len(ids))
    grown = Tokenizer.from_str(backend.to_str())
    grown.model = word_model(ids)
    return grown


def _word_pieces(words: list[str]) -> list[str]:
    """The letters and endings that the most words share."""
    counts: Counter[str] = Counter()
    for word in words:
        endings = {word[-length:] for length in range(2, min(_LONGEST_PIECE + 1, len(word) - 1))}
        inner_pairs = {word[start : start + 2] for start in range(2, len(word) - 1)}
        counts.update(PIECE_PREFIX + piece for piece in {*word[1:], *endings, *inner_pairs})
    return frequent_words(counts, min_texts=5)
