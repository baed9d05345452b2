"""Make a trained model's probabilities honest, and its cut-off useful."""

import numpy as np
import torch
from scipy.optimize import minimize

from modeling_amr import AMRForSequenceClassification

from ..evaluation.metrics import log_loss
from ..scoring.probabilities import logit, sigmoid

_CAUTION = 2.0  # pulls the fit towards no change, so that a few validation rows cannot ask for certainty
_LOPSIDED_BELOW = 0.3


@torch.no_grad()
def rescale_log_odds(model: AMRForSequenceClassification, factor: float, offset: float) -> None:
    """Change the heads so that every interface gives `factor * log_odds + offset`."""
    heads = [head for head in (model.utterance_head, model.conversation_head) if head is not None]
    for head in heads:
        head.weight.mul_(factor)
        head.bias.mul_(factor)
    heads[0].bias[1] += offset  # α never scales the first head


def calibrate(model: AMRForSequenceClassification, log_odds: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """Fit `log_odds / temperature + offset` to validation rows, fold it in, and return the two numbers.

    The offset is there because dropout leaves a model leaning to one class once it is switched off.
    """
    share = model.config.sarcasm_share
    centre = logit(share)  # a model that knows nothing should fall back on the training share
    # Validation may hold another share of sarcasm than the one that the model is to assume.
    surplus = logit(labels.mean()) - centre if 0 < labels.mean() < 1 else 0.0

    def adjusted(log_temperature: float, lean: float) -> np.ndarray:
        return (log_odds - centre) / np.exp(log_temperature) + centre + lean

    def cost(guess: np.ndarray) -> float:
        return len(labels) * log_loss(labels, sigmoid(adjusted(*guess) + surplus)) + _CAUTION * guess @ guess

    fit = minimize(cost, np.zeros(2), method="Nelder-Mead", options={"initial_simplex": np.eye(3, 2) / 4}).x
    temperature = float(np.exp(fit[0]))
    offset = float(centre - centre / temperature + fit[1])
    rescale_log_odds(model, 1 / temperature, offset)
    if min(share, 1 - share) < _LOPSIDED_BELOW:
        # Honest probabilities of a rare class seldom pass 0.5. Flag as many rows as are sarcastic instead.
        model.config.threshold = float(np.quantile(sigmoid(adjusted(*fit)), 1 - share))
    return temperature, offset
