"""Scores of probabilities against labels. Precision, recall and F1 are those of the sarcastic class."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from sklearn.metrics import average_precision_score

HEADLINE = ("accuracy", "precision", "recall", "f1")
RESAMPLES = 2000
_CALIBRATION_BINS = 10


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.maximum(whole, 1e-12)


def outcomes(labels: np.ndarray, flagged: np.ndarray) -> np.ndarray:
    """(..., rows, 4), one-hot: true negative, false positive, false negative, true positive."""
    return np.eye(4)[2 * labels + flagged]


def from_counts(counts: np.ndarray) -> dict[str, np.ndarray]:
    """From (..., 4) sums of `outcomes`."""
    tn, fp, fn, tp = np.moveaxis(counts, -1, 0)
    f1 = _ratio(2 * tp, 2 * tp + fp + fn)
    return {
        "accuracy": _ratio(tp + tn, tn + fp + fn + tp),
        "precision": _ratio(tp, tp + fp),
        "recall": _ratio(tp, tp + fn),
        "f1": f1,
        "macro_f1": (f1 + _ratio(2 * tn, 2 * tn + fp + fn)) / 2,
    }


def log_loss(labels: np.ndarray, probabilities: np.ndarray) -> float:
    return float(-np.log(np.where(labels == 1, probabilities, 1 - probabilities).clip(1e-15)).mean())


def calibration_bins(labels: np.ndarray, probabilities: np.ndarray) -> list[tuple[int, float, float]]:
    """For each filled tenth of the probability scale: its rows, mean probability, and share of sarcasm."""
    bins = np.minimum((probabilities * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    members = (bins == each for each in np.unique(bins))
    return [(int(rows.sum()), float(probabilities[rows].mean()), float(labels[rows].mean())) for rows in members]


def classification_metrics(labels: np.ndarray, probabilities: np.ndarray, threshold: float = 0.5) -> dict[str, float]:
    scores = from_counts(outcomes(labels, probabilities >= threshold).sum(0))
    gaps = (rows * abs(stated - actual) for rows, stated, actual in calibration_bins(labels, probabilities))
    return {
        **{name: float(value) for name, value in scores.items()},
        "average_precision": float(average_precision_score(labels, probabilities)) if labels.any() else 0.0,
        "log_loss": log_loss(labels, probabilities),
        "calibration_error": sum(gaps) / len(labels),
        "n": len(labels),
    }


def central_95(samples: np.ndarray) -> list[float]:
    return np.quantile(samples, [0.025, 0.975]).tolist()


def intervals(labels: np.ndarray, flagged: np.ndarray) -> dict[str, list[float]]:
    """95% bootstrap intervals. Resampling rows is the same as drawing the four counts at once."""
    shares = outcomes(labels, flagged).mean(0)
    samples = from_counts(np.random.default_rng(0).multinomial(len(labels), shares, RESAMPLES))
    return {name: central_95(samples[name]) for name in HEADLINE}


def precision_at_share(labels: np.ndarray, flagged: np.ndarray, share: float) -> float:
    """The precision to expect on rows like these, if `share` of them were sarcastic."""
    tn, fp, fn, tp = outcomes(labels, flagged).sum(0)
    hits, false_alarms = share * _ratio(tp, tp + fn), (1 - share) * _ratio(fp, fp + tn)
    return float(_ratio(hits, hits + false_alarms))


def pairwise_accuracy(labels: np.ndarray, probabilities: np.ndarray, parents: Sequence[str]) -> float | None:
    """Of a sarcastic and a sincere reply to one parent, how often the sarcastic scores higher. Ties count half."""
    replies: dict[str, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    for label, probability, parent in zip(labels, probabilities, parents, strict=True):
        replies[parent][label].append(probability)
    wins = [
        (1 + np.sign(high - low)) / 2
        for sincere, sarcastic in replies.values()
        for low in sincere
        for high in sarcastic
    ]
    return float(np.mean(wins)) if wins else None
