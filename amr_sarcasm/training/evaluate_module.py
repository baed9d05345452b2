"""The project's metrics as an `evaluate` module. `evaluate.load` would need the network."""

from typing import Any

import datasets
import evaluate
import numpy as np

from ..evaluation.metrics import classification_metrics


class SarcasmMetrics(evaluate.Metric):
    """`compute(predictions=probabilities of sarcasm, references=labels)`."""

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="Accuracy, and precision, recall and F1 of the sarcastic class.",
            citation="",
            features=datasets.Features(predictions=datasets.Value("float64"), references=datasets.Value("int64")),
        )

    def _compute(self, *, predictions: Any = None, references: Any = None, **kwargs: Any) -> dict[str, float]:
        return classification_metrics(np.array(references), np.array(predictions))
