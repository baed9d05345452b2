"""The BiLSTM: the one part of the model that takes a different path on each device."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from .kernels import runs_on_cpu
from .layout import Flat, Padded
from .recurrence import Recurrence, Schedule


def layout_for(lengths: Tensor, mask: Tensor) -> Padded:
    """The layout in which the BiLSTM reads fastest on this device."""
    return Flat(lengths, mask) if runs_on_cpu(mask) else Padded(lengths, mask)


class BiLSTM(nn.LSTM):
    """An `nn.LSTM` with the stock weight names, which reads several batches of texts in one pass."""

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__(input_size, hidden_size, batch_first=True, bidirectional=True)

    def forward(self, texts: Sequence[Tensor], layouts: Sequence[Padded]) -> Sequence[Tensor]:  # type: ignore[override]
        lengths = torch.cat([layout.lengths for layout in layouts])
        if not isinstance(layouts[0], Flat):
            return self._read_padded(texts, lengths)
        is_plain = texts[0].dtype == torch.float32 and not (torch.is_autocast_enabled("cpu") or torch.is_grad_enabled())
        if len(lengths) == len(texts) and is_plain:  # one pair: the stock kernel has no Python in its time loop
            return [nn.LSTM.forward(self, words)[0] for words in texts]
        return self._read_flat(texts, lengths)

    def _read_flat(self, texts: Sequence[Tensor], lengths: Tensor) -> Sequence[Tensor]:
        # Stacked anew for each call: it is cheap, and a cached copy could go stale.
        input_weights, recurrent_weights, input_bias, recurrent_bias = (
            torch.stack([getattr(self, f"{name}_l0"), getattr(self, f"{name}_l0_reverse")])
            for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        words = torch.cat(list(texts)) if len(texts) > 1 else texts[0]
        states = Recurrence.apply(
            words, input_weights, recurrent_weights, input_bias + recurrent_bias, Schedule(lengths)
        )
        return states.to(words.dtype).split([len(text) for text in texts])

    def _read_padded(self, texts: Sequence[Tensor], lengths: Tensor) -> Sequence[Tensor]:
        """The stock kernel, which is cuDNN on a GPU. Packing needs `lengths` on the host, where layouts keep them."""
        width = max(text.shape[1] for text in texts)
        words = torch.cat([nn.functional.pad(text, (0, 0, 0, width - text.shape[1])) for text in texts])
        self.flatten_parameters()
        packed, _ = super().forward(pack_padded_sequence(words, lengths, batch_first=True, enforce_sorted=False))
        states, _ = pad_packed_sequence(packed, batch_first=True, total_length=width)
        return [part[:, : text.shape[1]] for part, text in zip(states.chunk(len(texts)), texts, strict=True)]
