"""Make a trained model's probabilities honest, and its cut-off useful."""

import numpy as np
import torch
from scipy.optimize import minimize_scalar

from modeling_amr import AMRForSequenceClassification

from ..analysis.metrics import log_loss
from ..scoring.probabilities import logit, sigmoid

_TEMPERATURES = (0.25, 10.0)  # a small validation set could otherwise ask for certainty
_LOPSIDED_BELOW = 0.3


@torch.no_grad()
def rescale_log_odds(model: AMRForSequenceClassification, factor: float, offset: float) -> None:
    """Change the heads so that every interface gives `factor * log_odds + offset`."""
    heads = [head for head in (model.utterance_head, model.conversation_head) if head is not None]
    for head in heads:
        head.weight.mul_(factor)
        head.bias.mul_(factor)
    heads[0].bias[1] += offset  # α never scales the first head


def calibrate(model: AMRForSequenceClassification, log_odds: np.ndarray, labels: np.ndarray) -> float:
    """Fit a temperature to validation rows and fold it in. Returns the temperature.

    It scales around the log-odds of the training share, so an unsure model falls back on that share.
    """
    share = model.config.sarcasm_share
    centre = logit(share)

    def probabilities(temperature: float) -> np.ndarray:
        return sigmoid((log_odds - centre) / temperature + centre)

    fit = minimize_scalar(lambda t: log_loss(labels, probabilities(t)), bounds=_TEMPERATURES, method="bounded")
    temperature = float(fit.x)
    rescale_log_odds(model, 1 / temperature, centre - centre / temperature)
    if min(share, 1 - share) < _LOPSIDED_BELOW:
        # Honest probabilities of a rare class seldom pass 0.5. Flag as many rows as are sarcastic instead.
        model.config.threshold = round(float(np.quantile(probabilities(temperature), 1 - share)), 6)
    return temperature
