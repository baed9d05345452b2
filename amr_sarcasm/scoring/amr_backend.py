"""AMR as a source of scores: encode, group by length, run."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from tokenization.legibility import Legibility
from tokenization.pair_encoding import PairLimits, read_sides

from ..pairs import has_words
from ..saving import read_json
from .batching import like_batches, pad
from .runtimes import OnnxRuntime, TorchRuntime
from .verdicts import Scores


class AmrBackend:
    """`settings` are those of tokenizer_config.json."""

    def __init__(
        self, tokenizer: Tokenizer, settings: Mapping[str, Any], pad_id: int, runtime: OnnxRuntime | TorchRuntime
    ) -> None:
        self.pieces, self.pad_id, self.runtime = tokenizer, pad_id, runtime
        self.limits = PairLimits(**{field.name: settings[field.name] for field in fields(PairLimits)})
        self.legibility = Legibility(tokenizer, settings.get("common_words"))
        self.runs_in_threads = isinstance(runtime, OnnxRuntime)

    @classmethod
    def load(cls, folder: Path, pad_id: int, runtime: OnnxRuntime | TorchRuntime) -> AmrBackend:
        try:
            tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # the library raises a bare Exception
            raise ValueError(f"The tokenizer in {folder} is damaged ({error}). Fetch or save it again.") from error
        return cls(tokenizer, read_json(folder / "tokenizer_config.json"), pad_id, runtime)

    def scores(self, comments: Sequence[str], responses: Sequence[str]) -> Scores:
        pairs = read_sides(self.pieces, self.limits, comments, responses, offsets=False)
        comment_ids, response_ids = ([pair[side].kept_ids() for pair in pairs] for side in range(2))
        lengths = np.array([list(map(len, comment_ids)), list(map(len, response_ids))]).T
        groups = list(like_batches(lengths, self.runtime.max_words))
        batches = (
            (
                pad([comment_ids[row] for row in rows], self.pad_id),
                pad([response_ids[row] for row in rows], self.pad_id),
            )
            for rows in map(np.ndarray.tolist, groups)
        )
        branches = np.empty((len(pairs), 2))
        branches[np.concatenate(groups)] = self.runtime.branch_log_odds(batches)
        empty = np.array([not has_words(text) for text in responses])
        if self.legibility.is_known:  # handles or invisible characters alone leave no word either
            empty |= [response.is_blank for _, response in pairs]
        return Scores(
            branches,
            empty,
            unreadable=~empty
            & [not self.legibility.can_read(*each) for each in zip(responses, response_ids, strict=True)],
            truncated=np.array([comment.is_cut or response.is_cut for comment, response in pairs]),
        )
