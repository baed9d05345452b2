"""The paper's attention and saliency maps."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from .record import Maps
from .tokens import Words


def with_heat(maps: Maps, model: Any, comment: Words, response: Words) -> Maps:
    with evaluating(model), torch.inference_mode(False), torch.enable_grad():
        ids = torch.tensor([comment.ids + response.ids], device=model.device)
        types = torch.arange(ids.shape[1], device=model.device)[None] >= len(comment.ids)
        vectors = model.get_input_embeddings()(ids).detach().requires_grad_()  # even if frozen
        with torch.backends.cudnn.flags(enabled=False):  # cuDNN has no backward pass in evaluation mode
            reading, _ = model.amr.read_inputs(None, None, types, vectors)
            logits = model.classify(reading)[1][0].float()
            (gradient,) = torch.autograd.grad(logits[1] - logits[0], reading.energies)  # leaves every `.grad` alone
    attention = _by_word(reading.energies[0], comment, response, "amax")
    maps.attention = _over_maximum(attention - attention.min())
    maps.saliency = _over_maximum(_by_word(gradient[0], comment, response, "sum").abs())
    return maps


@contextmanager
def evaluating(model: torch.nn.Module) -> Iterator[None]:
    modes = [(module, module.training) for module in model.modules()]
    model.eval()
    try:
        yield
    finally:
        for module, training in modes:
            module.training = training


def _by_word(by_token: Tensor, rows: Words, columns: Words, reduction: str) -> Tensor:
    cells = torch.tensor(rows.word_of_token)[:, None] * len(columns.typed) + torch.tensor(columns.word_of_token)
    by_word = torch.zeros(len(rows.typed) * len(columns.typed))
    by_word.scatter_reduce_(
        0, cells.flatten(), by_token.detach().float().cpu().flatten(), reduction, include_self=False
    )
    return by_word.view(len(rows.typed), -1)


def _over_maximum(values: Tensor) -> list[list[float]]:
    return (values / values.max() if values.any() else values).tolist()
