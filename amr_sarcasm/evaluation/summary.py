"""Score a model on labelled rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from tqdm import tqdm

from ..scoring.probabilities import sigmoid
from ..scoring.scorer import Scorer, windows
from .metrics import classification_metrics, intervals, pairwise_accuracy, precision_at_share


@dataclass
class Evaluation:
    rows: dict[str, list[Any]]
    labels: np.ndarray
    probabilities: dict[str, np.ndarray]  # of the full model, and of each branch that it has
    summary: dict[str, Any]


def evaluate(scorer: Scorer, rows: dict[str, list[Any]], data_name: str, split: str, with_prior: bool) -> Evaluation:
    labels = np.array(rows["label"])
    pairs = tqdm(zip(rows["comment"], rows["response"], strict=True), total=len(labels), unit=" rows", disable=None)
    branches = np.concatenate([scorer.branch_log_odds(*zip(*window, strict=True)) for window in windows(pairs)])
    log_odds = {
        "full model": branches.sum(1),
        "utterance branch": branches[:, 0],
        "conversation branch": branches[:, 1],
    }
    probabilities = {
        name: sigmoid(each + scorer.prior_shift)
        for name, each in log_odds.items()
        if each.any() or name == "full model"
    }

    full = probabilities["full model"]
    flagged = full >= scorer.threshold
    summary: dict[str, Any] = {
        "data": data_name,
        "split": split,
        **classification_metrics(labels, full, scorer.threshold),
    }
    summary["majority_accuracy"] = float(max(labels.mean(), 1 - labels.mean()))
    if "parent_id" in rows:
        summary["pairwise_accuracy"] = pairwise_accuracy(labels, full, rows["parent_id"])
    if with_prior:
        summary["precision_at_prior"] = precision_at_share(labels, flagged, scorer.prior)
    summary |= {"prior": scorer.prior, "threshold": scorer.threshold, "intervals": intervals(labels, flagged)}
    return Evaluation(rows, labels, probabilities, summary)


_CAPTIONS = {
    "accuracy": "accuracy",
    "majority_accuracy": "accuracy of always guessing the majority",
    "pairwise_accuracy": "pairwise accuracy (replies to one parent)",
    "precision": "precision (sarcastic class)",
    "precision_at_prior": "precision if the share were the prior",
    "recall": "recall (sarcastic class)",
    "f1": "F1 (sarcastic class)",
    "macro_f1": "macro-F1 (both classes)",
    "average_precision": "average precision",
    "calibration_error": "expected calibration error",
}


def summary_rows(summary: dict[str, Any]) -> list[list[str]]:
    """Measure, value and 95% interval."""
    return [
        [caption, f"{summary[key]:.4f}", " to ".join(f"{end:.4f}" for end in summary["intervals"].get(key, ()))]
        for key, caption in _CAPTIONS.items()
        if summary.get(key) is not None
    ]
