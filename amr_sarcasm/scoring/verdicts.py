"""From log-odds to a verdict. Every interface decides here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypedDict

import numpy as np

from .probabilities import logit, sigmoid


class Verdict(TypedDict):
    prediction: str | None
    probability: float | None


class Scores(NamedTuple):
    """One entry a pair."""

    branches: np.ndarray  # (pairs, 2): the utterance and the conversation branch's log-odds, before any prior
    empty: np.ndarray  # the response is deleted, or has nothing to read
    unreadable: np.ndarray  # it is not in the model's language
    truncated: np.ndarray  # part of either text is past its limit

    @classmethod
    def joined(cls, parts: Sequence[Scores]) -> Scores:
        none = cls(np.empty((0, 2)), *[np.empty(0, dtype=bool)] * 3)
        return parts[0] if len(parts) == 1 else cls(*map(np.concatenate, zip(none, *parts, strict=True)))

    @property
    def log_odds(self) -> np.ndarray:
        return self.branches.sum(1, dtype=np.float64)

    @property
    def judged(self) -> np.ndarray:
        return ~(self.empty | self.unreadable)


@dataclass(frozen=True)
class Rule:
    labels: tuple[str, str]
    prior: float
    threshold: float
    shift: float  # Bayes' rule, in log-odds, from the share that the model assumes to the prior

    @classmethod
    def of(
        cls, config: Mapping[str, Any], labels: tuple[str, str], prior: float | None, threshold: float | None
    ) -> Rule:
        if prior is not None and not 0 < prior < 1:
            raise ValueError(f"Expected a prior between 0 and 1, such as 0.05 for 5%, found {prior}.")
        if threshold is not None and not 0 <= threshold <= 1:
            raise ValueError(f"Expected a threshold from 0 to 1, found {threshold}.")
        share = config.get("sarcasm_share", 0.5)
        if threshold is None:  # the model's own was fitted to its own share
            threshold = config.get("threshold", 0.5) if prior is None else 0.5
        return cls(labels, prior or share, threshold, logit(prior or share) - logit(share))

    def probabilities(self, log_odds: np.ndarray) -> np.ndarray:
        return sigmoid(log_odds + self.shift)

    def flags(self, probabilities: np.ndarray) -> np.ndarray:
        return probabilities >= self.threshold

    def verdicts(self, scores: Scores) -> list[Verdict]:
        probabilities = self.probabilities(scores.log_odds)
        rows = zip(scores.judged.tolist(), self.flags(probabilities).tolist(), probabilities.tolist(), strict=True)
        return [
            {"prediction": self.labels[flag], "probability": p} if judged else {"prediction": None, "probability": None}
            for judged, flag, p in rows
        ]
