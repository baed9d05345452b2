"""Scores of probabilities against labels. Precision, recall and F1 are those of the sarcastic class."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.metrics import average_precision_score

HEADLINE = ("accuracy", "precision", "recall", "f1")
_RESAMPLES, _FEWEST_RESAMPLES, _RESAMPLED_ROWS = 2000, 200, 20_000_000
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


def row_losses(labels: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    return -np.log(np.where(labels == 1, probabilities, 1 - probabilities).clip(1e-15))


def log_loss(labels: np.ndarray, probabilities: np.ndarray) -> float:
    return float(row_losses(labels, probabilities).mean())


def _area(by_rank: np.ndarray) -> float:
    """From (ranks, 2) counts of sincere and sarcastic rows, lowest score first. Ties count half."""
    sincere, sarcastic = by_rank.T
    return float(_ratio(sarcastic @ (sincere.cumsum() - sincere / 2), sincere.sum() * sarcastic.sum()))


def _rank_codes(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return 2 * np.unique(scores, return_inverse=True)[1] + labels


def _by_rank(codes: np.ndarray) -> np.ndarray:
    return np.bincount(codes, minlength=(codes.max() | 1) + 1).reshape(-1, 2)


def auc(labels: np.ndarray, scores: np.ndarray) -> float | None:
    """How often a sarcastic row scores above a sincere one. None without both."""
    return _area(_by_rank(_rank_codes(labels, scores))) if 0 < labels.mean() < 1 else None


def calibration_bins(labels: np.ndarray, probabilities: np.ndarray) -> list[tuple[int, float, float]]:
    """For each filled tenth of the probability scale: its rows, mean probability, and share of sarcasm."""
    bins = np.minimum((probabilities * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    members = (bins == each for each in np.unique(bins))
    return [(int(rows.sum()), float(probabilities[rows].mean()), float(labels[rows].mean())) for rows in members]


def classification_metrics(labels: np.ndarray, probabilities: np.ndarray, threshold: float = 0.5) -> dict[str, Any]:
    scores = from_counts(outcomes(labels, probabilities >= threshold).sum(0))
    gaps = (rows * abs(stated - actual) for rows, stated, actual in calibration_bins(labels, probabilities))
    return {
        **{name: float(value) for name, value in scores.items()},
        "average_precision": float(average_precision_score(labels, probabilities)) if labels.any() else 0.0,
        "auc": auc(labels, probabilities),
        "log_loss": log_loss(labels, probabilities),
        "calibration_error": sum(gaps) / len(labels),
        "n": len(labels),
    }


def central_95(samples: np.ndarray) -> list[float]:
    return np.quantile(samples, [0.025, 0.975]).tolist()


def resampled(labels: np.ndarray, probabilities: np.ndarray, threshold: float = 0.5) -> dict[str, np.ndarray]:
    """Each measure in bootstrap resamples of the rows. The draws depend on the labels alone, so models pair up."""
    rng, kinds, codes = (
        np.random.default_rng(0),
        2 * labels + (probabilities >= threshold),
        _rank_codes(labels, probabilities),
    )
    counts, areas = [], []
    for _ in range(np.clip(_RESAMPLED_ROWS // len(labels), _FEWEST_RESAMPLES, _RESAMPLES)):
        rows = rng.integers(len(labels), size=len(labels))
        counts.append(np.bincount(kinds[rows], minlength=4))
        if 0 < labels[rows].mean() < 1:
            areas.append(_area(_by_rank(codes[rows])))
    samples = from_counts(np.array(counts))
    return {name: samples[name] for name in HEADLINE} | ({"auc": np.array(areas)} if areas else {})


def intervals(labels: np.ndarray, probabilities: np.ndarray, threshold: float = 0.5) -> dict[str, list[float]]:
    return {name: central_95(values) for name, values in resampled(labels, probabilities, threshold).items()}


def precision_at_share(labels: np.ndarray, flagged: np.ndarray, share: float) -> float:
    """The precision to expect on rows like these, if `share` of them were sarcastic."""
    tn, fp, fn, tp = outcomes(labels, flagged).sum(0)
    hits, false_alarms = share * _ratio(tp, tp + fn), (1 - share) * _ratio(fp, fp + tn)
    return float(_ratio(hits, hits + false_alarms))


def pairwise_accuracy(labels: np.ndarray, probabilities: np.ndarray, parents: Sequence[str]) -> float | None:
    """Of a sarcastic and a sincere reply to one parent, how often the sarcastic scores higher. Ties count half."""
    replies = defaultdict(list)
    for row, parent in enumerate(parents):
        if parent.strip():
            replies[parent].append(row)
    groups = [(labels[rows], probabilities[rows]) for rows in replies.values() if len(rows) > 1]
    pairs = [each.sum() * (1 - each).sum() for each, _ in groups]
    return float(np.average([auc(*group) or 0.0 for group in groups], weights=pairs)) if any(pairs) else None
