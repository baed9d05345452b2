"""Scoring one pair: each text goes through a fused LSTM, which has no Python in its time loop."""

from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

from .kernels import USES_ONEDNN

_LSTM_MODE = 2
# Kept outside the modules, because oneDNN's tensors can be neither copied nor pickled.
_PREPACKED: WeakKeyDictionary[nn.LSTM, tuple[list[int], list[list[Tensor]]]] = WeakKeyDictionary()


def fits_single_text_kernel(words: Tensor) -> bool:
    return words.dtype == torch.float32 and not torch.is_autocast_enabled("cpu") and not torch.is_grad_enabled()


def _checksum(weight: Tensor) -> int:
    """Version counters miss writes through `.data` and by fused optimisers. A sum of the bits does not."""
    bits = weight.reshape(-1).view(torch.int32 if weight.storage_offset() % 2 else torch.int64)
    return int(bits.sum())


def _prepacked(lstm: nn.LSTM) -> list[list[Tensor]]:
    """Both directions' matrices in oneDNN's layout. Packing takes longer than scoring a pair, so it is cached."""
    directions = [weights[:2] for weights in lstm.all_weights]
    checksums = [_checksum(weight) for matrices in directions for weight in matrices]
    cached = _PREPACKED.get(lstm)
    if cached is None or cached[0] != checksums:
        reorder = torch.ops.mkldnn._reorder_mkldnn_rnn_layer_weight
        packed = [
            reorder(*(weight.contiguous() for weight in matrices), lstm.hidden_size, bool(reverse), True, False)
            for reverse, matrices in enumerate(directions)
        ]
        cached = _PREPACKED[lstm] = (checksums, packed)
    return cached[1]


def read_single_texts(lstm: nn.LSTM, texts: list[Tensor]) -> list[Tensor]:
    """(words, input size) -> (words, 2 * hidden size), for each text."""
    if not USES_ONEDNN:  # packing saves less there than checking the cache costs
        return [nn.LSTM.forward(lstm, words)[0] for words in texts]
    zeros = texts[0].new_zeros(1, lstm.hidden_size)
    halves = []
    for reverse, (matrices, weights) in enumerate(zip(_prepacked(lstm), lstm.all_weights, strict=True)):
        # One layer, with biases, bidirectional, time first, not training.
        layer = (
            *matrices,
            *weights[2:],
            zeros,
            zeros,
            bool(reverse),
            [],
            _LSTM_MODE,
            lstm.hidden_size,
            1,
            True,
            True,
            False,
            False,
        )
        halves.append(
            [torch.ops.aten.mkldnn_rnn_layer.default(words[:, None].contiguous(), *layer)[0] for words in texts]
        )
    return [torch.cat(pair, dim=2)[:, 0] for pair in zip(*halves, strict=True)]
