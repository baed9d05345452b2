"""Score models on labelled rows."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from tqdm import tqdm

from ..console import say
from ..markdown import markdown_table, percent
from ..pairs import as_pairs
from ..scoring.scorer import Scorer
from ..scoring.verdicts import Scores
from .metrics import central_95, classification_metrics, pairwise_accuracy, precision_at_share, resampled

Rows = dict[str, list[Any]]


@dataclass
class Evaluation:
    rows: Rows
    labels: np.ndarray
    probabilities: dict[str, np.ndarray]  # of the full model, and of each branch that it has
    samples: dict[str, np.ndarray]  # each measure in bootstrap resamples, which are alike for every model
    summary: dict[str, Any]


def evaluate(
    scorers: Mapping[str, Scorer], rows: Rows, data_name: str, split: str, with_prior: bool
) -> dict[str, Evaluation]:
    """On the rows to which every model gives a verdict."""
    pairs = as_pairs(rows["comment"], rows["response"])
    scores, rates = {}, {}
    for name, scorer in scorers.items():
        start = time.perf_counter()
        shown = tqdm(pairs, name if len(scorers) > 1 else None, unit=" rows", disable=None)
        scores[name] = Scores.joined([part for _, part in scorer.stream(shown, len(pairs))])
        rates[name] = len(pairs) / (time.perf_counter() - start)
    kept = np.flatnonzero(np.logical_and.reduce([each.judged for each in scores.values()]))
    if not len(kept):
        raise ValueError(f"Expected responses to judge in {data_name}, but all are empty, deleted or unreadable.")
    if len(kept) < len(pairs):
        say(f"{len(pairs) - len(kept):,} rows get no verdict (empty, deleted or unreadable), and are left out.")
    rows = {name: [column[row] for row in kept] for name, column in rows.items()}
    about = {"data": data_name, "split": split, "no_verdict": len(pairs) - len(kept)}
    return {
        name: _evaluation(
            scorer, scores[name].branches[kept], rows, about | {"pairs_per_second": rates[name]}, with_prior
        )
        for name, scorer in scorers.items()
    }


def _evaluation(
    scorer: Scorer, branches: np.ndarray, rows: Rows, about: dict[str, Any], with_prior: bool
) -> Evaluation:
    labels, rule = np.array(rows["label"]), scorer.rule
    probabilities = {"full model": (full := rule.probabilities(branches.sum(1)))}
    for side, name in enumerate(("utterance branch", "conversation branch")):
        if branches[:, side].any() and scorer.kind in ("checkpoint", "export"):
            # Either head may hold the constant that says how common sarcasm is, so each gets the other's mean.
            probabilities[name] = rule.probabilities(branches[:, side] + branches[:, 1 - side].mean())
    summary = about | classification_metrics(labels, full, rule.threshold)
    summary["majority_accuracy"] = float(max(labels.mean(), 1 - labels.mean()))
    summary["pairwise_accuracy"] = pairwise_accuracy(labels, full, rows.get("parent_id", rows["comment"]))
    if with_prior:
        summary["precision_at_prior"] = precision_at_share(labels, rule.flags(full), rule.prior)
    samples = resampled(labels, full, rule.threshold)
    summary |= {"prior": rule.prior, "threshold": rule.threshold}
    summary["intervals"] = {name: central_95(values) for name, values in samples.items()}
    return Evaluation(rows, labels, probabilities, samples, summary)


_CAPTIONS = {
    "accuracy": "accuracy",
    "majority_accuracy": "accuracy of always guessing the majority",
    "pairwise_accuracy": "pairwise accuracy (replies to one parent)",
    "precision": "precision (sarcastic class)",
    "precision_at_prior": "precision if the share were the prior",
    "recall": "recall (sarcastic class)",
    "f1": "F1 (sarcastic class)",
    "macro_f1": "macro-F1 (both classes)",
    "auc": "area under the ROC curve",
    "average_precision": "average precision",
    "calibration_error": "expected calibration error",
}
_COMPARED = {"accuracy": "Accuracy", "f1": "F1", "auc": "AUC"}


def summary_rows(summary: dict[str, Any]) -> list[list[str]]:
    """Measure, value and 95% interval."""
    return [
        [caption, f"{summary[key]:.4f}", " to ".join(f"{end:.4f}" for end in summary["intervals"].get(key, ()))]
        for key, caption in _CAPTIONS.items()
        if summary.get(key) is not None
    ]


def differences(evaluations: Mapping[str, Evaluation]) -> dict[str, dict[str, Any]]:
    """Each later model minus the first, with paired intervals."""
    (_, first), *others = evaluations.items()
    return {
        name: {
            key: {
                "value": each.summary[key] - first.summary[key],
                "interval": central_95(each.samples[key] - first.samples[key]),
            }
            for key in _COMPARED
            if key in each.samples
        }
        for name, each in others
    }


def comparison_table(evaluations: Mapping[str, Evaluation]) -> str:
    first, changes = next(iter(evaluations.values())), differences(evaluations)
    keys = [key for key in _COMPARED if key in first.samples]
    pairwise = ["pairwise_accuracy"] * (first.summary["pairwise_accuracy"] is not None)
    rows = [
        [
            name,
            *(percent(each.summary[key]) for key in [*keys, *pairwise]),
            f"{each.summary['pairs_per_second']:,.0f}",
            *(percent(**changes[name][key]) if name in changes else "" for key in keys),
        ]
        for name, each in evaluations.items()
    ]
    header = ["Model", *map(_COMPARED.__getitem__, keys), *["Pairwise"] * len(pairwise), "Pairs/s"]
    table = markdown_table([*header, *(f"{_COMPARED[key]} against the first" for key in keys)], rows)
    majority = percent(first.summary["majority_accuracy"])
    return f"{table}\n\nIn percent, with paired 95% intervals. Guessing the majority gives {majority}."
