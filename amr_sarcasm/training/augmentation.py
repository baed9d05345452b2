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


def plainly_sincere(examples: Iterable[Example]) -> list[str]:
    """Responses to put around others. One that looks sarcastic would teach the model to overlook sarcasm."""
    ranked = sorted(
        (example for example in examples if len(example.response) < 300), key=lambda example: example.target
    )
    return [example.response for example in ranked if example.target <= max(_SINCERE_UP_TO, ranked[0].target)] or ["."]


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
    with_a_long_text: 1.2,
    with_emoji: 1,
    with_link: 1.5,
    with_unit: 1.5,
    with_marked_comment: 0.5,
    with_marker: 2,
}


def augment(examples: Sequence[Example], sincere: Sequence[str], share: float, seed: int) -> list[Example]:
    """New examples, from `share` of the given ones. `sincere` holds responses that are not sarcastic."""
    rng = random.Random(seed)
    made = []
    for example in rng.sample(examples, round(share * len(examples))):
        forms = rng.choices(list(_FORMS), list(_FORMS.values()), k=rng.choice((1, 1, 2)))
        for form in dict.fromkeys(forms):
            example = form(example, rng, sincere)
        made.append(example)
    return made
