"""What a finished run reports. All of it may be published, so it holds no path and no row."""

import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ..evaluation.metrics import classification_metrics, intervals
from ..scoring.scorer import Scorer
from .fitting import Fitted
from .mix import Mix
from .settings import Settings


def _public(value: Any, placeholder: str) -> str:
    """A hub name or a number as it is; a local path as a placeholder."""
    text = str(value)
    return (
        placeholder
        if Path(text).exists() or text.startswith((".", "~", "/")) or "\\" in text or text.count("/") > 1
        else text
    )


def _command(mix: Mix, given: Settings, flags: Sequence[str]) -> str:
    words = [
        "amr",
        "train",
        "--data",
        *(f"sarc:{corpus.data.sarc_config}" if corpus.data.sarc_config else "DATA" for corpus in mix.corpora),
        "--output_dir",
        "OUTPUT",
    ]
    for name, value in asdict(given).items():
        if value is True:
            words.append(f"--{name}")
        elif value is not None and value is not False:
            words += [
                f"--{name}",
                *(_public(each, name.upper()) for each in (value if isinstance(value, list) else [value])),
            ]
    for flag in flags:
        words += [_public(part, "PATH") for part in (flag.split("=", 1) if flag.startswith("--") else [flag])]
    return shlex.join(words)


def describe_run(mix: Mix, given: Settings, flags: Sequence[str], fitted: Fitted) -> dict[str, Any]:
    trainer = fitted.trainer
    settings, args, config = trainer.settings, trainer.args, trainer.model.config  # type: ignore[union-attr]
    vectors = settings.vectors or ""
    vectors = Path(vectors).name if Path(vectors).is_file() else _public(vectors, "a local model")
    if settings.sentence_vectors:
        vectors += f" and {_public(settings.sentence_vectors, 'a local model')}"
    sizes = [Counter({split: len(rows) for split, rows in each.data.splits.items()}) for each in mix.corpora]
    return {
        "command": _command(mix, given, flags),
        "dataset": mix.home.public_name,
        "corpora": [
            {"name": each.public_name, "weight": each.weight, "rows": dict(rows)}
            for each, rows in zip(mix.corpora, sizes, strict=True)
        ],
        "is_sarc": any(each.data.sarc_config for each in mix.corpora),
        "license": settings.license,
        "rows": {**sum(sizes, Counter[str]()), "unlabeled": len(mix.unlabeled or ())},
        "base_model": _public(settings.model, "a local model") if settings.model else None,
        "vectors": None if settings.model else vectors,
        "teachers": [_public(name, "a local model") for name in settings.teacher or []],
        "world_size": args.world_size,
        "recipe": {
            "name": settings.recipe,
            **{
                name: getattr(settings, name)
                for name in ("variant", "dropout", "word_dropout", "vector_rate", "augment")
            },
            **{name: getattr(config, name, None) for name in ("vocab_size", "embedding_size", "hidden_size")},
            **{
                name: getattr(args, name) for name in ("learning_rate", "max_grad_norm", "weight_decay", "bf16", "seed")
            },
            "lr_scheduler_type": args.to_dict()["lr_scheduler_type"],
            "batch_size": args.train_batch_size * args.gradient_accumulation_steps * args.world_size,
            "steps": trainer.state.global_step,
            "best_step": trainer.state.best_global_step or trainer.state.global_step,
        },
        "blend": fitted.blend,
        "temperature": fitted.calibration.temperature,
        "offset": fitted.calibration.offset,
        **fitted.timings,
        "validation_losses": [
            entry["eval_log_loss"] for entry in trainer.state.log_history if "eval_log_loss" in entry
        ],
    }


def error_rate(fitted: Fitted) -> float:
    probabilities = fitted.calibration.probabilities(fitted.log_odds[fitted.blend])
    return 1 - classification_metrics(fitted.labels, probabilities, fitted.calibration.threshold)["accuracy"]


def _table(labels: np.ndarray, answers: dict[str, tuple[np.ndarray, float]], share: float) -> dict[str, Any]:
    """From each model's probabilities and threshold."""
    answers = answers | {"majority class": (np.full(len(labels), share), 0.5)}
    return {
        name: classification_metrics(labels, *each) | {"intervals": intervals(labels, *each)}
        for name, each in answers.items()
    }


def score_splits(folder: Path, mix: Mix, fitted: Fitted, start: str | None) -> dict[str, dict[str, Any]]:
    """For each corpus's held-out splits: the saved model, the model it started from, and the majority class."""
    args = fitted.trainer.args
    options: Any = {"device": args.device.type, "int8": args.bf16 and fitted.trainer.settings.recipe == "adapter"}
    scorers = {"this model": Scorer(folder, **options)} | (
        {"starting model": Scorer(start, **options)} if start else {}
    )

    def answers(names: Iterable[str], rows: dict[str, list[Any]]) -> dict[str, tuple[np.ndarray, float]]:
        return {
            name: (scorers[name].probabilities(rows["comment"], rows["response"]), scorers[name].threshold)
            for name in names
        }

    scores = {}
    if mix.folds:  # the saved model has seen every row, so each is scored by the run that held it out
        ours = fitted.calibration.probabilities(fitted.log_odds[fitted.blend]), fitted.calibration.threshold
        rows = mix.home.data.splits["train"][np.concatenate(mix.folds)]
        scores["cross-validation"] = _table(
            fitted.labels, {"this model": ours} | answers(list(scorers)[1:], rows), mix.share
        )
    for corpus in mix.corpora:
        known = corpus.labels("train" if "train" in corpus.data.splits else "validation")
        for split, table in corpus.data.splits.items():
            if split != "train":
                name = split if corpus is mix.home else f"{split} ({corpus.public_name})"
                scores[name] = _table(corpus.labels(split), answers(scorers, table[:]), known.mean())
    return scores
