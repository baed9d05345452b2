"""Everything that a run computes once: the starting model, and the rows as ids with their targets."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from datasets import Dataset, DatasetDict, concatenate_datasets
from scipy.optimize import brentq
from transformers import TrainingArguments, set_seed

from modeling_amr import AMRTokenizer

from ..checkpoints import load_classifier
from ..console import say
from ..saving import read_json, write_json
from ..scoring.probabilities import sigmoid
from .augmentation import Example, augment, plainly_sincere
from .mix import Corpus, Mix
from .settings import Settings
from .starting_model import is_trained, save_model, starting_model
from .teachers import Teacher, load_teachers


@dataclass
class Prepared:
    """Each row's `labels` are its target, its corpus's offset and its corpus's number."""

    model: Any
    tokenizer: AMRTokenizer
    rows: DatasetDict
    weights: list[float]  # of each corpus
    share: float
    folds: int
    starts_trained: bool

    def save(self, folder: Path) -> None:
        save_model(self.model, self.tokenizer, folder)
        self.rows.save_to_disk(folder / "rows")
        write_json(folder / "plan.json", [self.weights, self.share, self.folds, self.starts_trained])

    @classmethod
    def load(cls, folder: Path) -> Prepared:
        """Nothing stays mapped, since Windows and NFS cannot remove a folder of mapped files."""
        model, tokenizer = load_classifier(folder, trainable=True)
        for parameter in model.parameters():
            parameter.data = parameter.data.clone()
        return cls(
            model,
            tokenizer,
            DatasetDict.load_from_disk(folder / "rows", keep_in_memory=True),
            *read_json(folder / "plan.json"),
        )


def encode(tokenizer: AMRTokenizer, examples: Sequence[Example], offset: float = 0.0, corpus: int = 0) -> Dataset:
    parts = []
    for start in range(0, len(examples), 8192):
        comments, responses, targets = zip(*examples[start : start + 8192], strict=True)
        ids = tokenizer(comments, responses, return_attention_mask=False, return_length=True)
        parts.append(Dataset.from_dict({**ids, "labels": [[float(each), offset, corpus] for each in targets]}))
    return concatenate_datasets(parts)


def label_columns(rows: Dataset) -> np.ndarray:
    """(3, rows): the targets, the offsets and the corpora."""
    return rows.with_format("numpy")["labels"][:].T


def as_examples(rows: Dataset | None) -> list[Example]:
    return list(map(Example, rows["comment"][:], rows["response"][:], rows["label"][:], strict=True)) if rows else []


def prepare(mix: Mix, settings: Settings, args: TrainingArguments) -> Prepared:
    set_seed(args.seed)
    teachers = load_teachers(settings, args.use_cpu)
    tables = filter(None, [*(corpus.data.splits.get("train") for corpus in mix.corpora), mix.unlabeled])
    texts = (text for table in tables for side in ("comment", "response") for text in table[side][:])
    model, tokenizer = starting_model(settings, texts, mix.share, mix.home.data.splits["train"]["response"][:])

    train = [_targets(corpus, teachers) for corpus in mix.corpora] + [_taught(mix, teachers)]
    offsets = [*map(mix.offset, mix.corpora), 0.0]

    def encoded(corpora: list[list[Example]], share: float) -> Dataset:
        sincere = plainly_sincere(example for examples in corpora for example in examples) if share else []
        return concatenate_datasets(
            [
                encode(
                    tokenizer, examples + augment(examples, sincere, share, args.seed + number), offsets[number], number
                )
                for number, examples in enumerate(corpora)
                if examples
            ]
        )

    rows = {"train": encoded(train, settings.augment)}
    if not mix.folds:
        rows["validation"] = encoded([as_examples(corpus.data.splits.get("validation")) for corpus in mix.corpora], 0)
    for fold, held_out in enumerate(mix.folds):
        others = [train[0][row] for row in np.setdiff1d(np.arange(len(train[0])), held_out)]
        rows[f"train_{fold}"] = encoded([others, train[1]], settings.augment)
        rows[f"validation_{fold}"] = encoded([as_examples(mix.home.data.splits["train"].select(held_out))], 0)
    return Prepared(
        model, tokenizer, DatasetDict(rows), mix.weights, mix.share, len(mix.folds), is_trained(settings.model)
    )


def _log_odds(teachers: list[Teacher], rows: Dataset) -> np.ndarray:
    return np.mean([teacher.log_odds(rows["comment"][:], rows["response"][:]) for teacher in teachers], axis=0)


def _shift(log_odds: np.ndarray, share: float) -> float:
    """A teacher may have learnt another share of sarcasm than these rows have."""
    return brentq(lambda offset: sigmoid(log_odds + offset).mean() - share, -100, 100) if 0 < share < 1 else 0.0


def _targets(corpus: Corpus, teachers: list[Teacher]) -> list[Example]:
    examples = as_examples(corpus.data.splits.get("train")) if corpus.weight else []
    if not (examples and teachers and corpus.teacher_weight):
        return examples
    labels, log_odds = corpus.labels("train"), _log_odds(teachers, corpus.data.splits["train"])
    taught = sigmoid(log_odds + _shift(log_odds, labels.mean()))
    say(f"The teachers agree with {np.mean((taught > 0.5) == labels):.1%} of the labels in {corpus.data.name}.")
    targets = corpus.teacher_weight * taught + (1 - corpus.teacher_weight) * labels
    return [example._replace(target=target) for example, target in zip(examples, targets, strict=True)]


def _taught(mix: Mix, teachers: list[Teacher]) -> list[Example]:
    if mix.unlabeled is None:
        return []
    shift = _shift(_log_odds(teachers, mix.home.data.splits["train"]), mix.share)
    targets = sigmoid(_log_odds(teachers, mix.unlabeled) + shift)
    return list(map(Example, mix.unlabeled["comment"][:], mix.unlabeled["response"][:], targets, strict=True))
