"""Make a trained model's probabilities honest, and its cut-off useful."""

from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.optimize import minimize

from modeling_amr import AMRForSequenceClassification

from ..evaluation.metrics import log_loss
from ..scoring.probabilities import logit, sigmoid

_CAUTION = 2.0  # pulls the fit towards no change, so that a few validation rows cannot ask for certainty
_LOPSIDED_BELOW = 0.3


@torch.no_grad()
def rescale_log_odds(model: Any, factor: float, offset: float) -> None:
    """Change the heads so that every interface gives `factor * log_odds + offset`."""
    if isinstance(model, AMRForSequenceClassification):
        heads = [head for head in (model.utterance_head, model.conversation_head) if head is not None]
    else:
        heads = [layer for layer in model.modules() if isinstance(layer, torch.nn.Linear) and layer.out_features == 2][
            -1:
        ]
    for head in heads:
        head.weight.mul_(factor)
        head.bias.mul_(factor)
    heads[0].bias[1] += offset  # α never scales the first head


class Calibration(NamedTuple):
    """`log_odds / temperature + offset`. Dropout leaves a model leaning to one class, which the offset undoes."""

    temperature: float
    offset: float
    threshold: float
    loss: float  # on the rows that it was fitted to

    def probabilities(self, log_odds: np.ndarray) -> np.ndarray:
        return sigmoid(log_odds / self.temperature + self.offset)

    def fold_into(self, model: Any) -> None:
        rescale_log_odds(model, 1 / self.temperature, self.offset)
        model.config.threshold = self.threshold


def calibrate(log_odds: np.ndarray, labels: np.ndarray, share: float) -> Calibration:
    """From held-out rows, for a model that is to assume `share` of sarcasm."""
    centre = logit(share)  # a model that knows nothing should fall back on the training share
    # Validation may hold another share of sarcasm than the one that the model is to assume.
    surplus = logit(labels.mean()) - centre if 0 < labels.mean() < 1 else 0.0

    def adjusted(log_temperature: float, lean: float) -> np.ndarray:
        return (log_odds - centre) / np.exp(log_temperature) + centre + lean

    def loss(guess: np.ndarray) -> float:
        return log_loss(labels, sigmoid(adjusted(*guess) + surplus))

    fit = minimize(
        lambda guess: len(labels) * loss(guess) + _CAUTION * guess @ guess,
        np.zeros(2),
        method="Nelder-Mead",
        options={"initial_simplex": np.eye(3, 2) / 4},
    ).x
    temperature = float(np.exp(fit[0]))
    # Honest probabilities of a rare class seldom pass 0.5. Flag as many rows as are sarcastic instead.
    is_lopsided = min(share, 1 - share) < _LOPSIDED_BELOW
    threshold = float(np.quantile(sigmoid(adjusted(*fit)), 1 - share)) if is_lopsided else 0.5
    return Calibration(temperature, float(centre - centre / temperature + fit[1]), threshold, loss(fit))
