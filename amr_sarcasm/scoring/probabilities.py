"""Between probabilities and log-odds."""

import numpy as np
from numpy.typing import ArrayLike


def sigmoid(log_odds: ArrayLike) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -np.asarray(log_odds, dtype=np.float64)))


def logit(probability: float) -> float:
    return float(np.log(probability / (1 - probability)))
