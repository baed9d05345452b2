"""What a finished run reports. All of it may be published, so it holds no path and no row."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ..data.loading import Data
from ..evaluation.metrics import classification_metrics, intervals
from ..scoring.scorer import Scorer
from .settings import Settings
from .trainer import AMRTrainer


def _public(value: Any, placeholder: str) -> str:
    """A hub name or a number as it is; a local path as a placeholder."""
    text = str(value)
    return (
        placeholder
        if Path(text).exists() or text.startswith((".", "~", "/")) or "\\" in text or text.count("/") > 1
        else text
    )


def _command(data: Data, given: Settings, flags: Sequence[str]) -> str:
    words = [
        "amr",
        "train",
        "--data",
        f"sarc:{data.sarc_config}" if data.sarc_config else "DATA",
        "--output_dir",
        "OUTPUT",
    ]
    for name, value in asdict(given).items():
        if value is not None:
            words += [
                f"--{name}",
                *(_public(each, name.upper()) for each in (value if isinstance(value, list) else [value])),
            ]
    for flag in flags:
        words += [_public(part, "PATH") for part in (flag.split("=", 1) if flag.startswith("--") else [flag])]
    return shlex.join(words)


def describe_run(data: Data, given: Settings, flags: Sequence[str], trainer: AMRTrainer) -> dict[str, Any]:
    settings, args, config = trainer.settings, trainer.args, trainer.model.config  # type: ignore[union-attr]
    vectors = (
        Path(settings.vectors).name if Path(settings.vectors).is_file() else _public(settings.vectors, "a local model")
    )
    return {
        "command": _command(data, given, flags),
        "dataset": settings.dataset_name or (data.name if data.sarc_config else "private data"),
        "is_sarc": bool(data.sarc_config),
        "license": settings.license,
        "rows": {split: len(rows) for split, rows in data.splits.items()} | {"unlabeled": len(data.unlabeled or ())},
        "base_model": _public(settings.model, "a local model") if settings.model else None,
        "vectors": None if settings.model else vectors,
        "teachers": [_public(name, "a local model") for name in settings.teacher or []],
        "world_size": args.world_size,
        "recipe": {
            "name": settings.recipe,
            **{name: getattr(settings, name) for name in ("variant", "word_dropout", "vector_rate", "augment")},
            **{name: getattr(config, name) for name in ("vocab_size", "embedding_size", "hidden_size", "dropout")},
            **{
                name: getattr(args, name) for name in ("learning_rate", "max_grad_norm", "weight_decay", "bf16", "seed")
            },
            "lr_scheduler_type": args.to_dict()["lr_scheduler_type"],
            "batch_size": args.train_batch_size * args.gradient_accumulation_steps * args.world_size,
            "steps": trainer.state.global_step,
            "best_step": trainer.state.best_global_step or trainer.state.global_step,
        },
        "validation_losses": [
            entry["eval_log_loss"] for entry in trainer.state.log_history if "eval_log_loss" in entry
        ],
    }


def score_splits(folder: Path, data: Data, settings: Settings, device: str) -> dict[str, dict[str, Any]]:
    """For each held-out split: the saved model, the model it started from, and always guessing the majority."""
    scorers = {"this model": Scorer(folder, device=device)}
    if settings.model:
        scorers["starting model"] = Scorer(settings.model, device=device)
    scores: dict[str, dict[str, Any]] = {}
    for split in (name for name in data.splits if name != "train"):
        rows = data.splits[split][:]
        labels = np.array(rows["label"])
        answers = {
            name: (each.probabilities(rows["comment"], rows["response"]), each.threshold)
            for name, each in scorers.items()
        }
        answers["majority class"] = (np.full(len(labels), scorers["this model"].prior), 0.5)
        scores[split] = {
            name: classification_metrics(labels, probabilities, threshold)
            | {"intervals": intervals(labels, probabilities >= threshold)}
            for name, (probabilities, threshold) in answers.items()
        }
    return scores
