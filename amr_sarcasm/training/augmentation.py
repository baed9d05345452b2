"""Forms that people type and SARC lacks. Its responses are one line of ASCII, with "/s" removed."""

import random
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from tokenization.pair_encoding import MARKER


class Example(NamedTuple):
    comment: str
    response: str
    target: float  # the probability of sarcasm to learn


Form = Callable[[Example, random.Random, Sequence[str]], Example]

_AROUND_A_MARKER = (" {}",) * 8 + (" ({})", " <{}>")
_EMOJI = "👀📱🚗⚽🍕📷☕🐶🏠🎵"  # none has a tone, so none changes the label
_SINCERE_UP_TO = 0.15
_UNITS = ("km/s", "m/s", "MB/s", "ft/s")


def _target_ranges(examples: Iterable[Example]) -> dict[str, tuple[float, float]]:
    """The lowest and the highest target of each response."""
    ranges: dict[str, tuple[float, float]] = {}
    for _, response, target in examples:
        low, high = ranges.get(response, (target, target))
        ranges[response] = min(low, target), max(high, target)
    return ranges


def plainly_sincere(examples: Iterable[Example]) -> list[str]:
    """Responses to put around others. One that can be sarcastic would teach the model to overlook sarcasm."""
    highest = {response: high for response, (_, high) in _target_ranges(examples).items() if len(response) < 300}
    bar = max(_SINCERE_UP_TO, min(highest.values(), default=0))
    return [response for response, high in highest.items() if high <= bar and response] or ["."]


def without_comment(example: Example, rng: random.Random, sincere: Sequence[str]) -> Example:
    return example._replace(comment="")


def _among(example: Example, others: list[str], place: int) -> Example:
    """Sincere sentences beside a response change nothing: one sarcastic sentence makes a sarcastic reply."""
    sentences = [*others[:place], example.response, *others[place:]]
    closed = [sentence if sentence.endswith((".", "!", "?")) else sentence + "." for sentence in sentences[:-1]]
    return example._replace(response=" ".join([*closed, sentences[-1]]))


def with_more_sentences(example: Example, rng: random.Random, sincere: Sequence[str]) -> Example:
    others = rng.choices(sincere, k=rng.choice((1, 1, 2, 3)))
    return _among(example, others, rng.randint(0, len(others)))


def with_a_long_text(example: Example, rng: random.Random, sincere: Sequence[str]) -> Example:
    others = rng.choices(sincere, k=rng.choice((5, 7, 9, 12, 20)))
    return _among(example, others, rng.choice((len(others), rng.randint(0, len(others)))))


def with_emoji(example: Example, rng: random.Random, sincere: Sequence[str]) -> Example:
    return example._replace(response=f"{example.response} {rng.choice(_EMOJI) * rng.randint(1, 3)}")


def with_link(example: Example, rng: random.Random, sincere: Sequence[str]) -> Example:
    parts = [example.response, "https://example.com/page"]
    return example._replace(response=" ".join(parts if rng.random() < 0.8 else parts[::-1]))


def with_unit(example: Example, rng: random.Random, sincere: Sequence[str]) -> Example:
    return example._replace(response=f"{example.response} ({rng.randint(2, 99)} {rng.choice(_UNITS)})")


def _marker(rng: random.Random) -> str:
    return rng.choice(_AROUND_A_MARKER).format(MARKER)


def with_marked_comment(example: Example, rng: random.Random, sincere: Sequence[str]) -> Example:
    """A marker in the comment says nothing of the response."""
    return example._replace(comment=example.comment + _marker(rng))


def with_marker(example: Example, rng: random.Random, sincere: Sequence[str]) -> Example:
    after = " " + rng.choice(sincere) if rng.random() < 0.15 else ""
    return Example(example.comment, example.response + _marker(rng) + after, 1.0)


_FORMS: dict[Form, float] = {
    without_comment: 8,
    with_more_sentences: 6,
    with_a_long_text: 6,
    with_emoji: 1,
    with_link: 1.5,
    with_unit: 1.5,
    with_marked_comment: 0.5,
    with_marker: 2,
}


def augment(examples: Sequence[Example], sincere: Sequence[str], share: float, seed: int) -> list[Example]:
    """New examples, from `share` of the given ones. `sincere` holds responses that are not sarcastic."""
    rng = random.Random(seed)
    made, ranges = [], _target_ranges(examples)
    for example in rng.sample(examples, round(share * len(examples))):
        forms = rng.choices(list(_FORMS), list(_FORMS.values()), k=rng.choice((1, 1, 2)))
        low, high = ranges[example.response]
        unfit: list[Form] = []
        if high - low > 0.5:  # the same words are sarcastic after one comment, and not after another
            unfit = [without_comment, with_a_long_text]
        elif 0.2 < example.target < 0.8:  # a long row is costly, and teaches little unless its sentence is clear
            unfit = [with_a_long_text]
        for form in dict.fromkeys(form for form in forms if form not in unfit):
            example = form(example, rng, sincere)
        made.append(example)
    return made
