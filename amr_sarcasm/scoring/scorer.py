"""Scorer: bulk scoring with a checkpoint or an export."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, TypedDict, TypeVar

import numpy as np
from tokenizers import Tokenizer

from tokenization.pair_encoding import NO_WORD, PairLimits, encode_texts

from ..checkpoints import ONNX_FILE, find_model, is_export, load_checkpoint
from ..pairs import has_words, is_blank
from ..saving import read_json
from .backends import OnnxBackend, TorchBackend
from .batching import like_batches, pad
from .probabilities import logit, sigmoid

# Pairs are sorted by length within a window, which bounds memory.
WINDOW_ROWS = 16_384
WINDOW_CHARACTERS = 4_000_000

Texts = Iterable[str | None]
PairLike = TypeVar("PairLike", bound=Sequence[Any])


class Verdict(TypedDict):
    prediction: str | None
    probability: float | None


def windows(pairs: Iterable[PairLike]) -> Iterator[list[PairLike]]:
    """Runs of items that each begin with a comment and a response."""
    window: list[PairLike] = []
    characters = 0
    for pair in pairs:
        window.append(pair)
        characters += len(pair[0]) + len(pair[1])
        if len(window) >= WINDOW_ROWS or characters >= WINDOW_CHARACTERS:
            yield window
            window, characters = [], 0
    if window:
        yield window


def _as_pairs(comments: Texts | None, responses: Texts) -> list[tuple[str, str]]:
    def as_list(texts: Texts) -> list[str]:
        return ["" if is_blank(text) else str(text) for text in ([texts] if isinstance(texts, str) else texts)]

    replies = as_list(responses)
    contexts = [""] * len(replies) if comments is None else as_list(comments)
    if len(contexts) != len(replies):
        raise ValueError(f"Expected one comment for each of {len(replies)} responses, found {len(contexts)}.")
    return list(zip(contexts, replies, strict=True))


class Scorer:
    """Scores many pairs quickly: `Scorer().predict(comments, responses)`. `comments` may be None.

    Args:
        model: a checkpoint or export, as a folder or hub name. By default, the shipped checkpoint.
        prior: the share of sarcasm that you expect. By default, that of the model's training rows.
        threshold: the probability from which a response is flagged. By default the model's own, or 0.5
            if `prior` is given.
        device: for a checkpoint, "cpu" or "cuda". By default, a GPU if there is one.
    """

    def __init__(
        self,
        model: str | Path | None = None,
        prior: float | None = None,
        threshold: float | None = None,
        device: str | None = None,
    ) -> None:
        if prior is not None and not 0 < prior < 1:
            raise ValueError(f"Expected a prior between 0 and 1, such as 0.05 for 5%, found {prior}.")
        if threshold is not None and not 0 <= threshold <= 1:
            raise ValueError(f"Expected a threshold from 0 to 1, found {threshold}.")
        folder = find_model(model)
        self.backend = (
            OnnxBackend(folder / ONNX_FILE) if is_export(folder) else TorchBackend(load_checkpoint(folder)[0], device)
        )

        config, settings = read_json(folder / "config.json"), read_json(folder / "tokenizer_config.json")
        self.labels: tuple[str, str] = (config["id2label"]["0"], config["id2label"]["1"])
        self.prior: float = config["sarcasm_share"] if prior is None else prior
        self.threshold: float = (config["threshold"] if prior is None else 0.5) if threshold is None else threshold
        self.prior_shift = logit(self.prior) - logit(config["sarcasm_share"])  # Bayes' rule, in log-odds
        self.counts: Counter[str] = Counter()  # of pairs so far: "no_verdict", "truncated", "mostly_unknown"

        self._pad_id: int = config["pad_token_id"]
        self._limits = PairLimits(**{field.name: settings[field.name] for field in fields(PairLimits)})
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.encode_special_tokens = True  # a typed "[PAD]" is text; the file does not store this

    def predict(self, comments: Texts | None, responses: Texts) -> list[Verdict]:
        """A label name and the probability of sarcasm for each pair; None for an empty or deleted response."""
        pairs = _as_pairs(comments, responses)
        readable = [has_words(response) for _, response in pairs]
        self.counts["no_verdict"] += readable.count(False)
        log_odds = self._branch_log_odds(pair for pair, keep in zip(pairs, readable, strict=True) if keep).sum(1)
        probabilities = iter(sigmoid(log_odds + self.prior_shift).tolist())
        scored = (next(probabilities) if keep else None for keep in readable)
        return [
            {"prediction": None if p is None else self.labels[p >= self.threshold], "probability": p} for p in scored
        ]

    def probabilities(self, comments: Texts | None, responses: Texts) -> np.ndarray:
        """The probability of sarcasm for every pair, empty ones included."""
        return sigmoid(self.branch_log_odds(comments, responses).sum(1) + self.prior_shift)

    def branch_log_odds(self, comments: Texts | None, responses: Texts) -> np.ndarray:
        """(pairs, 2): the utterance and the conversation branch's log-odds, before any prior."""
        return self._branch_log_odds(_as_pairs(comments, responses))

    def _branch_log_odds(self, pairs: Iterable[tuple[str, str]]) -> np.ndarray:
        return np.concatenate([np.empty((0, 2)), *map(self._score_window, windows(pairs))])

    def _score_window(self, pairs: list[tuple[str, str]]) -> np.ndarray:
        comments, responses = self._encode(pairs)
        lengths = np.array([list(map(len, comments)), list(map(len, responses))]).T
        groups = list(like_batches(lengths, self.backend.max_words))
        batches = (
            (pad([comments[row] for row in rows], self._pad_id), pad([responses[row] for row in rows], self._pad_id))
            for rows in groups
        )
        log_odds = np.empty((len(pairs), 2))
        log_odds[np.concatenate(groups)] = self.backend.branch_log_odds(batches)
        return log_odds

    def _encode(self, pairs: list[tuple[str, str]]) -> tuple[list[list[int]], list[list[int]]]:
        texts = list(dict.fromkeys([NO_WORD, *(text for pair in pairs for text in pair)]))
        ids = {
            text: encoding.ids
            for text, encoding in zip(texts, encode_texts(self._tokenizer, texts, offsets=False), strict=True)
        }
        unknown = ids[NO_WORD][0]
        comments, responses = [], []
        for comment_text, response_text in pairs:
            comment, response = ids[comment_text], ids[response_text] or ids[NO_WORD]
            comment_kept, response_kept = self._limits.kept(len(comment), len(response), response_text)
            if len(comment_kept) < len(comment) or len(response_kept) < len(response):
                self.counts["truncated"] += 1
                comment = comment[comment_kept.start : comment_kept.stop]
                response = response[response_kept.start : response_kept.stop]
            if 2 * response.count(unknown) > len(response):
                self.counts["mostly_unknown"] += 1
            comments.append(comment)
            responses.append(response)
        return comments, responses
