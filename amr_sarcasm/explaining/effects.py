"""Each word's effect on the whole score, found by leaving it out and scoring again."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, TypedDict

import numpy as np
import regex

from ..scoring.scorer import Scorer
from ..scoring.verdicts import Scores

SIDES: tuple[Literal["comment", "response"], ...] = ("comment", "response")
NOTICEABLE = 0.1  # in log-odds
THE_COMMENT = "(the comment)"

# A word as a reader would point to it. Plain stops, commas, brackets and quotation marks are none.
_WORD = regex.compile(
    "|".join(
        [
            r"(?i:https?://|www\.)\S+",
            r"&#?\w{1,10};",
            r"(?<!\w)(?:[:;=]['-]?(?:[()]|[dDpP/](?![\w/]))|<3(?!\d))",
            r"(?:(?<!\w)[#@/$£€])?(?=[\p{L}\p{N}_])\w+(?:(?:['’@/\p{Cf}-]|(?<=\d)[.,:](?=\d))\w+)*%?",
            r"(?=[\p{Extended_Pictographic}\p{Regional_Indicator}])\X",
            r"[!?]+|\.{2,}|…",
        ]
    )
)
_EXACT_UP_TO = 96  # words; a longer pair is tried a phrase at a time, then word by word where that mattered
_PHRASE, _PHRASES_LOOKED_INTO = 8, 6
_REASON_TRIALS = 20_000  # scored together, which bounds memory
_REASON_CHARACTERS = 4000

Pair = tuple[str, str]


class Word(TypedDict):
    text: str
    side: Literal["comment", "response"]
    start: int
    end: int
    effect: float


def find_words(pair: Pair) -> list[Word]:
    return [
        {"text": found[0], "side": side, "start": found.start(), "end": found.end(), "effect": 0.0}
        for side, text in zip(SIDES, pair, strict=True)
        for found in _WORD.finditer(text)
    ]


def without(pair: Pair, words: Sequence[Word]) -> Pair:
    texts = dict(zip(SIDES, pair, strict=True))
    for word in sorted(words, key=lambda word: -word["start"]):
        text = texts[word["side"]]
        texts[word["side"]] = f"{text[: word['start']]} {text[word['end'] :]}"
    return texts["comment"], texts["response"]


def measure_effects(score: Callable[[list[Pair]], Scores], jobs: Sequence[tuple[Pair, list[Word]]]) -> None:
    """Fill in the effect of the given words of each pair."""

    def try_out(groups: list[list[list[Word]]]) -> None:
        trials = [
            without(pair, group) for (pair, _), own in zip(jobs, groups, strict=True) if own for group in ([], *own)
        ]
        log_odds = iter(score(trials).log_odds.tolist())
        for own in filter(None, groups):
            whole = next(log_odds)
            for group in own:
                share = (whole - next(log_odds)) / len(group)
                for word in group:
                    word["effect"] = share

    sizes = [1 if len(words) <= _EXACT_UP_TO else _PHRASE for _, words in jobs]
    phrases = [
        [words[at : at + size] for at in range(0, len(words), size)]
        for (_, words), size in zip(jobs, sizes, strict=True)
    ]
    try_out(phrases)
    strongest = (sorted(own, key=lambda phrase: -abs(phrase[0]["effect"]))[:_PHRASES_LOOKED_INTO] for own in phrases)
    try_out(
        [[[word] for phrase in own for word in phrase if size > 1] for own, size in zip(strongest, sizes, strict=True)]
    )


def drivers(words: Sequence[Word], towards_sarcasm: bool, most: int) -> list[Word]:
    """The words that push hardest one way. One with under half of the first's effect is not worth naming."""
    sign = 1 if towards_sarcasm else -1
    ranked = sorted(
        (word for word in words if sign * word["effect"] >= NOTICEABLE), key=lambda word: -sign * word["effect"]
    )
    return [word for word in ranked[:most] if abs(word["effect"]) >= abs(ranked[0]["effect"]) / 2]


def reasons_for(scorer: Scorer, pairs: Sequence[Sequence[Any]], scores: Scores) -> Iterator[str | None]:
    """For each pair, what most drove its verdict. The comment is left out whole, which is several times cheaper."""
    flags = scorer.rule.flags(scorer.rule.probabilities(scores.log_odds))
    jobs: list[tuple[Pair, list[Word]]] = []
    trials = start = 0
    for row, (pair, judged) in enumerate(zip(pairs, scores.judged, strict=True), 1):
        comment, response = pair[0][-_REASON_CHARACTERS:], pair[1][:_REASON_CHARACTERS]
        words = find_words(("", response)) if judged else []
        if judged and comment.strip():
            words.append({"text": THE_COMMENT, "side": "comment", "start": 0, "end": len(comment), "effect": 0.0})
        jobs.append(((comment, response), words))
        trials += len(words)
        if trials >= _REASON_TRIALS or row == len(pairs):
            measure_effects(scorer.scores, jobs)
            for at, (_, words) in zip(np.arange(start, row), jobs, strict=True):
                named = dict.fromkeys(word["text"] for word in drivers(words, flags[at], 3))
                yield ", ".join(named) if scores.judged[at] else None
            jobs, trials, start = [], 0, row
