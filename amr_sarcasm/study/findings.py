"""The paper's findings, each as a difference that it expects to be above zero."""

from typing import NamedTuple

from ..training.settings import VARIANTS


class Finding(NamedTuple):
    claim: str
    higher: str
    lower: str
    metric: str = "accuracy"
    words: tuple[str, int, float] | None = None  # only rows whose text has this many words


_ABLATED = list(VARIANTS)[1:]
_REMOVALS = [name for name in _ABLATED if name != "frozen_vectors"]
_BY_LENGTH = [
    ("conversation_only", "utterance_only", "comments over 50 words", ("comment", 51, float("inf"))),
    ("conversation_only", "utterance_only", "responses up to 10 words", ("response", 0, 10)),
    ("conversation_only", "utterance_only", "responses over 50 words", ("response", 51, float("inf"))),
    ("utterance_only", "conversation_only", "comments up to 50 words", ("comment", 0, 50)),
    ("utterance_only", "conversation_only", "responses of 11 to 50 words", ("response", 11, 50)),
]

# "a+b" stands for the mean of several variants.
FINDINGS = [
    Finding("AMR beats a bag of words", "full", "bag_of_words"),
    Finding("AMR beats a CNN over the response", "full", "cnn"),
    Finding("Removing a part lowers F1 (mean of rows 2 to 10)", "full", "+".join(_REMOVALS), "f1"),
    Finding(
        "Removing a part lowers accuracy (the same, without row 9)",
        "full",
        "+".join(n for n in _REMOVALS if n != "no_difference_no_product"),
    ),
    Finding("Removing a part raises precision", "+".join(_REMOVALS), "full", "precision"),
    Finding("Removing a part lowers recall", "full", "+".join(_REMOVALS), "recall"),
    Finding("Conversation-only beats utterance-only", "conversation_only", "utterance_only"),
    Finding("Re-reading matters more than attention", "no_attention", "no_rereading"),
    Finding("Frozen vectors cost precision", "full", "frozen_vectors", "precision"),
    Finding("Frozen vectors do not cost recall", "frozen_vectors", "full", "recall"),
    *(
        Finding(f"{higher.replace('_', '-').capitalize()} wins on {where}", higher, lower, words=words)
        for higher, lower, where, words in _BY_LENGTH
    ),
]
