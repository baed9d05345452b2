"""Everything that a run computes once: the starting model, and the rows as ids with their targets."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from datasets import Dataset, DatasetDict, concatenate_datasets
from scipy.optimize import brentq
from transformers import TrainingArguments, set_seed

from modeling_amr import AMRForSequenceClassification, AMRTokenizer

from ..columns import ReadOptions
from ..console import say
from ..data.loading import Data, load_training_data, read_dataset
from ..scoring.probabilities import sigmoid
from .augmentation import Example, augment
from .settings import Settings
from .starting_model import new_model, trained_model
from .teachers import Teacher, load_teachers


@dataclass
class Prepared:
    model: AMRForSequenceClassification
    tokenizer: AMRTokenizer
    rows: DatasetDict

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        self.rows.save_to_disk(folder / "rows")

    @classmethod
    def load(cls, folder: Path) -> "Prepared":
        model = AMRForSequenceClassification.from_pretrained(folder)
        return cls(model, AMRTokenizer.from_pretrained(folder), DatasetDict.load_from_disk(folder / "rows"))


def load_data(sources: Sequence[str], options: ReadOptions, settings: Settings, args: TrainingArguments) -> Data:
    seed = args.seed if args.data_seed is None else args.data_seed
    data = load_training_data(sources, options, seed)
    train = data.splits["train"]
    if settings.max_train_rows and settings.max_train_rows < len(train):
        chosen = sorted(random.Random(seed).sample(range(len(train)), settings.max_train_rows))
        train = data.splits["train"] = train.select(chosen, keep_in_memory=True)
    sarcastic = sum(train["label"][:])
    if sarcastic in (0, len(train)) or "validation" not in data.splits:
        raise ValueError(
            f"Expected both labels in training, and rows left for validation. Found {sarcastic} sarcastic of "
            f"{len(train)} training rows and {len(data.splits.get('validation', ()))} validation rows. Add more rows."
        )
    say(
        ", ".join(f"{len(rows):,} {split}" for split, rows in data.splits.items())
        + f" rows; {sarcastic / len(train):.1%} of train is sarcastic."
    )
    if settings.unlabeled:
        data.unlabeled = read_dataset(settings.unlabeled, ReadOptions(encoding=options.encoding), labels=False)
    return data


def encode(tokenizer: AMRTokenizer, examples: Sequence[Example]) -> Dataset:
    parts = []
    for start in range(0, len(examples), 8192):
        comments, responses, targets = zip(*examples[start : start + 8192], strict=True)
        ids = tokenizer(comments, responses, return_attention_mask=False, return_length=True)
        parts.append(Dataset.from_dict({**ids, "labels": list(map(float, targets))}))
    return concatenate_datasets(parts)


def as_examples(rows: Dataset) -> list[Example]:
    return list(map(Example, rows["comment"][:], rows["response"][:], rows["label"][:]))


def prepare(data: Data, settings: Settings, args: TrainingArguments) -> Prepared:
    set_seed(args.seed)
    teachers = load_teachers(settings, args.use_cpu)
    examples = as_examples(data.splits["train"])
    share = float(np.mean([example.target for example in examples]))
    texts = (text for example in examples for text in example[:2])
    model, tokenizer = (trained_model if settings.model else new_model)(settings, texts, share)

    sincere = [example.response for example in examples if not example.target]
    made_from = len(examples)
    if teachers:
        examples = _distil(examples, data.unlabeled, teachers, settings.teacher_weight, share)
    examples += augment(examples[:made_from], sincere, settings.augment, args.seed)
    rows = {"train": examples, "validation": as_examples(data.splits["validation"])}
    return Prepared(model, tokenizer, DatasetDict({split: encode(tokenizer, each) for split, each in rows.items()}))


def _distil(
    examples: list[Example], unlabeled: Dataset | None, teachers: list[Teacher], weight: float, share: float
) -> list[Example]:
    """The labelled examples with softened targets, then the unlabelled ones with the teachers' alone."""

    def log_odds(comments: Sequence[str], responses: Sequence[str]) -> np.ndarray:
        return np.mean([teacher.log_odds(comments, responses) for teacher in teachers], axis=0)

    comments, responses, labels = zip(*examples, strict=True)
    scores = log_odds(comments, responses)
    say(f"The teachers agree with {np.mean((scores > 0) == np.array(labels)):.1%} of the training labels.")
    # A teacher may have learnt another share of sarcasm than this data has.
    shift = brentq(lambda offset: sigmoid(scores + offset).mean() - share, -100, 100)
    targets = weight * sigmoid(scores + shift) + (1 - weight) * np.array(labels)
    taught = list(map(Example, comments, responses, targets))
    if unlabeled is not None:
        comments, responses = unlabeled["comment"][:], unlabeled["response"][:]
        taught += map(Example, comments, responses, sigmoid(log_odds(comments, responses) + shift))
    return taught
