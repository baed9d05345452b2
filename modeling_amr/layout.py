"""How the words of a batch of texts lie in a tensor. Word-by-word layers work on either layout."""

import torch
from torch import Tensor


class Padded:
    """Words as (batch, width, size), padded on the right. Suits GPUs and ONNX."""

    def __init__(self, lengths: Tensor, mask: Tensor) -> None:
        self.lengths = lengths  # (batch,) on the host, each at least 1
        self.mask = mask  # (batch, width) on the words' device, true at words

    def pad(self, words: Tensor) -> Tensor:
        return words

    def unpad(self, padded: Tensor) -> Tensor:
        return padded

    def max(self, words: Tensor) -> Tensor:
        """(batch, size): the maximum over each text's words."""
        return (words + self.penalty(words.dtype)[:, :, None]).amax(1)

    def penalty(self, dtype: torch.dtype) -> Tensor:
        """(batch, width): 0 at words, and at padding a number that loses every softmax and maximum."""
        return (~self.mask).to(dtype) * (torch.finfo(dtype).min / 2)


class Flat(Padded):
    """Words as (all words, size), text after text. A CPU then spends nothing on padding."""

    def __init__(self, lengths: Tensor, mask: Tensor) -> None:
        super().__init__(lengths, mask)
        self.slots = self.mask.flatten().nonzero()[:, 0]

    def pad(self, words: Tensor) -> Tensor:
        if len(words) < self.mask.numel():
            words = words.new_zeros(self.mask.numel(), words.shape[1]).index_copy_(0, self.slots, words)
        return words.unflatten(0, self.mask.shape)

    def unpad(self, padded: Tensor) -> Tensor:
        words = padded.flatten(0, 1)
        return words.index_select(0, self.slots) if len(self.slots) < len(words) else words

    def max(self, words: Tensor) -> Tensor:
        if len(self.lengths) == 1:
            return words.amax(0, keepdim=True)
        text_of_word = (self.slots // self.mask.shape[1])[:, None].expand_as(words)
        lowest = words.new_full((len(self.lengths), words.shape[1]), -torch.inf)
        return lowest.scatter_reduce(0, text_of_word, words, "amax")
