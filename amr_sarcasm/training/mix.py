"""The corpora of a run, each with its weight and its own share of sarcasm."""

import hashlib
import json
import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from datasets import Dataset

from ..columns import ReadOptions
from ..console import say
from ..data.loading import Data, load_training_data, names_sarc, read_dataset
from ..data.splitting import split_rows
from ..scoring.probabilities import logit
from .settings import Settings, one_for_each

_SMALL_BELOW = 3000  # rows; a tenth of fewer is too little to judge by


@dataclass
class Corpus:
    data: Data
    public_name: str  # for the card, which holds no path
    weight: float  # how often each row is seen in an epoch
    teacher_weight: float

    def labels(self, split: str) -> np.ndarray:
        return np.array(self.data.splits[split]["label"][:] if split in self.data.splits else [], dtype=int)


@dataclass
class Mix:
    """The first corpus is home: the model assumes its share of sarcasm, and is calibrated on it."""

    corpora: list[Corpus]
    unlabeled: Dataset | None = None
    folds: list[list[int]] = field(default_factory=list)  # a small table's rows, in parts to hold out in turn

    @property
    def home(self) -> Corpus:
        return self.corpora[0]

    @property
    def share(self) -> float:
        return float(self.home.labels("train").mean())

    @property
    def weights(self) -> list[float]:
        """Of each corpus, then of the unlabelled rows."""
        return [*(corpus.weight for corpus in self.corpora), 1.0]

    def offset(self, corpus: Corpus) -> float:
        """Added to the model's log-odds in the loss, so that no corpus's style is learnt as a sign of its share."""
        labels = corpus.labels("train" if "train" in corpus.data.splits else "validation")
        return logit(labels.mean()) - logit(self.share) if 0 < labels.mean() < 1 else 0.0

    def digest(self) -> str:
        rows = hashlib.sha256()
        for split in filter(
            None, [*(rows for each in self.corpora for rows in each.data.splits.values()), self.unlabeled]
        ):
            for batch in split.iter(10_000):
                rows.update(json.dumps(batch).encode())
        return rows.hexdigest()


def load_mix(sources: Sequence[str], options: ReadOptions, settings: Settings, seed: int) -> Mix:
    # Plain tables are pooled unless they have weights: one may hold the posts, or the sarcastic rows, of another.
    apart = settings.data_weights or any(Path(source).is_dir() or names_sarc(source) for source in sources)
    groups = [[source] for source in sources] if apart else [list(sources)]
    weights = one_for_each(len(groups), "corpora", "--data_weights", settings.data_weights or [1.0])
    teacher_weights = one_for_each(len(groups), "corpora", "--teacher_weight", settings.teacher_weight)
    names = one_for_each(len(groups), "corpora", "--dataset_name", settings.dataset_name)
    whole_below = _SMALL_BELOW if settings.folds > 1 and len(groups) == 1 else 0
    mix = Mix([])
    for number, (group, weight, teacher_weight, name) in enumerate(
        zip(groups, weights, teacher_weights, names, strict=True), 1
    ):
        data = load_training_data(group, options, seed, needs_train=number == 1, whole_below=whole_below)
        _sample(data, settings.max_train_rows, seed)
        name = name or (data.name if data.sarc_config else "private data")
        if len(groups) > 1 and len(settings.dataset_name or ()) < len(groups):
            name += f" {number}"
        mix.corpora.append(corpus := Corpus(data, name, weight, teacher_weight))
        sizes = ", ".join(f"{len(rows):,} {split}" for split, rows in data.splits.items())
        share = f"; {corpus.labels('train').mean():.1%} of train is sarcastic" if "train" in data.splits else ""
        say(f"{f'{data.name} ({name}): ' * (len(groups) > 1)}{sizes} rows{share}.")
    if whole_below and "validation" not in mix.home.data.splits:
        rows = mix.home.data.splits["train"][:]
        parts = split_rows(
            rows["comment"],
            rows["response"],
            rows["label"],
            dict.fromkeys(map(str, range(settings.folds)), 1 / settings.folds),
            seed,
        )
        mix.folds = [part for part in parts.values() if 0 < len(part) < len(rows["label"])]
    _check(mix)
    if settings.unlabeled:
        mix.unlabeled = read_dataset(settings.unlabeled, ReadOptions(encoding=options.encoding), labels=False)
    return mix


def _sample(data: Data, most: int | None, seed: int) -> None:
    if most and most < len(train := data.splits.get("train", ())):
        chosen = sorted(random.Random(seed).sample(range(len(train)), most))
        data.splits["train"] = data.splits["train"].select(chosen, keep_in_memory=True)


def _check(mix: Mix) -> None:
    labels, held_out = mix.home.labels("train"), mix.home.labels("validation")
    if labels.sum() in (0, len(labels)) or not (len(held_out) or mix.folds):
        raise ValueError(
            f"Expected both labels in training, and rows left for validation. Found {labels.sum()} sarcastic of "
            f"{len(labels)} training rows and {len(held_out)} validation rows in {mix.home.data.name}. Add more rows."
        )
    if not any(round(corpus.weight * len(corpus.labels("train"))) for corpus in mix.corpora):
        raise ValueError("Expected some rows to train on, but --data_weights leaves none.")
