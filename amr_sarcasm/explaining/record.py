"""What is known of why one pair got its score."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from .effects import Word


@dataclass
class Maps:
    """The paper's two maps: comment words × response words, from 0 to 1. Both are empty if there are none."""

    comment_tokens: list[str] = field(default_factory=list)
    response_tokens: list[str] = field(default_factory=list)
    attention: list[list[float]] = field(default_factory=list)
    saliency: list[list[float]] = field(default_factory=list)
    comment_unknown: list[bool] = field(default_factory=list)
    response_unknown: list[bool] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass
class Record:
    """The verdict and both probabilities are None for a response that is deleted or that the model cannot read."""

    comment: str
    response: str
    prediction: str | None
    probability: float | None
    probability_without_comment: float | None
    threshold: float
    error_rate: float | None  # on held-out rows, if the model was measured
    utterance: float  # log-odds; with `conversation`, they sum to the logit of `probability`
    conversation: float
    words: list[Word]
    unread: list[Word]  # quoted lines, handles, and what lies past a limit
    comment_cut: str  # the text past the length limit
    response_cut: str
    find_maps: Callable[[], Maps] = field(repr=False, compare=False)

    @cached_property
    def maps(self) -> Maps:
        """Found on first use, since they alone need torch."""
        return self.find_maps()
