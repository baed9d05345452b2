"""Forms that people type and SARC lacks. Its responses are one line of ASCII, with "/s" removed."""

import random
from collections.abc import Callable, Sequence
from typing import NamedTuple


class Example(NamedTuple):
    comment: str
    response: str
    target: float  # the probability of sarcasm to learn


Form = Callable[[Example, random.Random, Sequence[str]], Example]

_MARKERS = (" /s",) * 6 + (" /S", " /sarcasm", " /sarc", " (/s)", " </s>")
_EMOJI = "😂😊🙄👍🔥😭❤🎉🤔😅"
_UNITS = ("km/s", "m/s", "MB/s", "ft/s")


def without_comment(example: Example, rng: random.Random, sincere: Sequence[str]) -> Example:
    return example._replace(comment="")


def with_more_sentences(example: Example, rng: random.Random, sincere: Sequence[str]) -> Example:
    """Sincere sentences beside a response change nothing: one sarcastic sentence makes a sarcastic reply."""
    sentences = [example.response, *rng.choices(sincere, k=rng.choice((1, 1, 2, 3)))]
    rng.shuffle(sentences)
    closed = [sentence if sentence.endswith((".", "!", "?")) else sentence + "." for sentence in sentences[:-1]]
    return example._replace(response=" ".join([*closed, sentences[-1]]))


def with_emoji(example: Example, rng: random.Random, sincere: Sequence[str]) -> Example:
    return example._replace(response=f"{example.response} {rng.choice(_EMOJI) * rng.randint(1, 3)}")


def with_link(example: Example, rng: random.Random, sincere: Sequence[str]) -> Example:
    parts = [example.response, "https://example.com/page"]
    return example._replace(response=" ".join(parts if rng.random() < 0.8 else parts[::-1]))


def with_unit(example: Example, rng: random.Random, sincere: Sequence[str]) -> Example:
    return example._replace(response=f"{example.response} ({rng.randint(2, 99)} {rng.choice(_UNITS)})")


def with_marked_comment(example: Example, rng: random.Random, sincere: Sequence[str]) -> Example:
    """A marker in the comment says nothing of the response."""
    return example._replace(comment=example.comment + rng.choice(_MARKERS))


def with_marker(example: Example, rng: random.Random, sincere: Sequence[str]) -> Example:
    after = " " + rng.choice(sincere) if rng.random() < 0.15 else ""
    return Example(example.comment, example.response + rng.choice(_MARKERS) + after, 1.0)


_FORMS: dict[Form, float] = {
    without_comment: 8,
    with_more_sentences: 6,
    with_emoji: 1.5,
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
