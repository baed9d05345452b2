"""`amr evaluate --report`: the paper's Figure 3, and the usual checks of a classifier."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import precision_recall_curve

from ..markdown import markdown_table, percent
from ..pairs import LABEL_NAMES
from ..saving import new_folder, write_json, write_text
from ..writing.text import write_text_rows
from .lengths import length_buckets
from .metrics import calibration_bins, outcomes
from .summary import Evaluation, summary_rows

FILES = ("report.md", "report.json", "lengths.png", "curves.png", "mistakes.csv")
_MISTAKES = 50


def write_report(evaluation: Evaluation, folder: Path) -> None:
    summary, labels, full = evaluation.summary, evaluation.labels, evaluation.probabilities["full model"]
    flagged = full >= summary["threshold"]
    by_length = _accuracy_by_length(evaluation)
    confusion = outcomes(labels, flagged).sum(0).astype(int).reshape(2, 2).tolist()
    bins = calibration_bins(labels, full)
    names = list(evaluation.probabilities)
    sections = [
        "# Evaluation",
        f"Split: {summary['split']}. {summary['n']:,} rows, flagged from a probability of {summary['threshold']:.3g}.",
        markdown_table(["Measure", "Value", "95% bootstrap interval"], summary_rows(summary)),
        "## Accuracy by length",
        "A branch's verdict is its own log-odds, with the other branch held at its mean.\n\n![](lengths.png)",
        markdown_table(
            ["Text", "Words", "Rows", *names],
            ([row["text"], row["words"], row["n"], *(percent(row[name]) for name in names)] for row in by_length),
        ),
        "## Confusion matrix",
        markdown_table(
            ["Label \\ prediction", *LABEL_NAMES],
            ([name, *row] for name, row in zip(LABEL_NAMES, confusion, strict=True)),
        ),
        "## Precision against recall, and calibration\n\n![](curves.png)",
        markdown_table(
            ["Rows", "Mean probability", "Share sarcastic"],
            ([n, f"{stated:.3f}", f"{actual:.3f}"] for n, stated, actual in bins),
        ),
        "## Most confident mistakes\n\nThey are in [mistakes.csv](mistakes.csv), the most confident first.",
    ]
    with new_folder(folder) as draft:
        write_text(draft / "report.md", "\n\n".join(sections) + "\n")
        write_json(
            draft / "report.json", summary | {"by_length": by_length, "confusion": confusion, "calibration": bins}
        )
        _length_figure(by_length, names).savefig(draft / "lengths.png", dpi=130)
        _curves_figure(labels, full, bins).savefig(draft / "curves.png", dpi=130)
        wrong = np.flatnonzero(flagged != labels)
        mistakes = [
            {"comment": evaluation.rows["comment"][row], "response": evaluation.rows["response"][row],
             "label": LABEL_NAMES[labels[row]], "probability": float(full[row])}
            for row in wrong[np.argsort(-np.abs(full - labels)[wrong])][:_MISTAKES]
        ]  # fmt: skip
        with (draft / "mistakes.csv").open("w", encoding="utf-8", newline="") as file:
            write_text_rows(file, mistakes, ["comment", "response", "label", "probability"], "csv")


def _accuracy_by_length(evaluation: Evaluation) -> list[dict[str, Any]]:
    threshold = evaluation.summary["threshold"]
    right = {name: (each >= threshold) == evaluation.labels for name, each in evaluation.probabilities.items()}
    return [
        {
            "text": side,
            "words": bucket,
            "n": int(rows.sum()),
            **{name: float(each[rows].mean()) for name, each in right.items()},
        }
        for side in ("comment", "response")
        for bucket, rows in length_buckets(evaluation.rows[side]).items()
    ]


def _length_figure(by_length: list[dict[str, Any]], names: list[str]) -> Figure:
    figure = Figure((10, 3.8), layout="constrained")
    for axes, side in zip(figure.subplots(1, 2, sharey=True), ("comment", "response"), strict=True):
        rows = [row for row in by_length if row["text"] == side]
        for name, marker in zip(names, "os^", strict=False):
            axes.plot(
                [f"{row['words']}\nn = {row['n']:,}" for row in rows],
                [row[name] for row in rows],
                marker=marker,
                label=name,
            )
        axes.set(xlabel=f"Words in the {side}", ylabel="Accuracy")
        axes.grid(alpha=0.3)
    figure.axes[0].legend()
    return figure


def _curves_figure(labels: np.ndarray, probabilities: np.ndarray, bins: list[tuple[int, float, float]]) -> Figure:
    figure = Figure((9, 4), layout="constrained")
    curve, calibration = figure.subplots(1, 2)
    if labels.any():
        precision, recall, _ = precision_recall_curve(labels, probabilities)
        curve.plot(recall, precision, label="model")
    curve.axhline(labels.mean(), color="0.5", linestyle=":", label="guessing")
    curve.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02))
    calibration.plot([stated for _, stated, _ in bins], [actual for _, _, actual in bins], marker="o", label="model")
    calibration.plot([0, 1], [0, 1], color="0.5", linestyle=":", label="perfect")
    calibration.set(xlabel="Stated probability", ylabel="Share that is sarcastic")
    for axes in figure.axes:
        axes.legend()
    return figure
