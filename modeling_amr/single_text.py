"""Scoring one pair: each text goes through oneDNN's fused LSTM, which has no Python in its time loop."""

from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

from .kernels import HAS_ONEDNN, product_dtype

_LSTM_MODE = 2
# Kept outside the modules, because oneDNN's tensors can be neither copied nor pickled.
_PREPACKED: WeakKeyDictionary[nn.LSTM, tuple[list[tuple[int, int]], list[list[Tensor]]]] = WeakKeyDictionary()


def fits_single_text_kernel(lstm: nn.LSTM, words: Tensor) -> bool:
    in_float32 = words.dtype == product_dtype(lstm.weight_ih_l0) == torch.float32
    return HAS_ONEDNN and in_float32 and not torch.is_grad_enabled()


def _prepacked(lstm: nn.LSTM) -> list[list[Tensor]]:
    """Both directions' matrices in oneDNN's layout. Packing takes longer than scoring a pair, so it is cached."""
    directions = [(lstm.weight_ih_l0, lstm.weight_hh_l0), (lstm.weight_ih_l0_reverse, lstm.weight_hh_l0_reverse)]
    # Version counters miss writes through `.data` and by fused optimisers. A sum of the bits does not.
    checksum = [
        (
            weight.data_ptr(),
            int(weight.reshape(-1).view(torch.int32 if weight.storage_offset() % 2 else torch.int64).sum()),
        )
        for weights in directions
        for weight in weights
    ]
    cached = _PREPACKED.get(lstm)
    if cached is None or cached[0] != checksum:
        reorder = torch.ops.mkldnn._reorder_mkldnn_rnn_layer_weight
        packed = [
            reorder(*(weight.contiguous() for weight in weights), lstm.hidden_size, bool(reverse), True, False)
            for reverse, weights in enumerate(directions)
        ]
        cached = _PREPACKED[lstm] = (checksum, packed)
    return cached[1]


def read_single_texts(lstm: nn.LSTM, texts: list[Tensor]) -> list[Tensor]:
    """(words, input size) -> (words, 2 * hidden size), for each text."""
    biases = [(lstm.bias_ih_l0, lstm.bias_hh_l0), (lstm.bias_ih_l0_reverse, lstm.bias_hh_l0_reverse)]
    zeros = texts[0].new_zeros(1, lstm.hidden_size)
    halves = [
        [
            torch.mkldnn_rnn_layer(
                words[:, None].contiguous(), *matrices, *biases[reverse], zeros, zeros, bool(reverse), [], _LSTM_MODE,
                lstm.hidden_size, num_layers=1, has_biases=True, bidirectional=True, batch_first=False, train=False,
            )[0][:, 0]
            for words in texts
        ]
        for reverse, matrices in enumerate(_prepacked(lstm))
    ]  # fmt: skip
    return [torch.cat(pair, dim=1) for pair in zip(*halves, strict=True)]
