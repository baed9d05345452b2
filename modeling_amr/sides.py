"""Between the tokenizer's joined sequence and the model's two texts."""

import torch
from torch import Tensor, nn

from .bilstm import layout_for
from .layout import Padded


class Sides:
    """Where each pair's comment and response lie in a (batch, length) input, whatever the padding.

    A side with no tokens is read as one padding token, taken from an extra column at position `length`.
    """

    def __init__(self, like: Tensor, attention_mask: Tensor | None, token_type_ids: Tensor | None) -> None:
        self.batch, self.length = like.shape[:2]
        everywhere = torch.ones(self.batch, self.length, dtype=torch.bool, device=like.device)
        present = everywhere if attention_mask is None else attention_mask.bool()
        in_response = everywhere if token_type_ids is None else token_type_ids.bool()
        member = torch.stack([present & ~in_response, present & in_response])  # (2, batch, length)
        member = torch.cat([member, ~member.any(2, keepdim=True)], dim=2)
        members_first, positions = member.sort(dim=2, descending=True, stable=True)

        self.layouts: list[Padded] = []
        self.positions: list[Tensor] = []  # (batch, width) for each side
        for side, lengths in enumerate(member.sum(2).cpu()):  # the forward pass's one wait for a GPU
            width = int(lengths.max())
            mask = members_first[side, :, :width]
            self.layouts.append(layout_for(lengths, mask))
            self.positions.append(positions[side, :, :width].masked_fill(~mask, self.length))

    def split(self, joined: Tensor, padding: Tensor) -> list[Tensor]:
        """(batch, length, ...) -> the comments' and the responses' words, each in its layout."""
        extended = torch.cat([joined, padding.expand(self.batch, 1, *joined.shape[2:])], dim=1)
        pairs = torch.arange(self.batch, device=joined.device)[:, None]
        return [
            layout.unpad(extended[pairs, positions])
            for layout, positions in zip(self.layouts, self.positions, strict=True)
        ]

    def join(self, texts: list[Tensor]) -> Tensor:
        """The inverse of `split`, with zeros at padding. A lone text is the response."""
        joined = texts[0].new_zeros(self.batch, self.length + 1, texts[0].shape[-1])
        for words, layout, positions in zip(texts[::-1], self.layouts[::-1], self.positions[::-1], strict=False):
            padded = layout.pad(words)
            joined = joined.scatter(1, positions[:, :, None].expand_as(padded), padded)
        return joined[:, :-1]

    def join_attention(self, from_comment: Tensor, from_response: Tensor) -> Tensor:
        """(batch, n, m) and (batch, m, n) weights -> (batch, 1, length, length), as one attention head."""
        comment, response = (nn.functional.one_hot(p, self.length + 1).to(from_comment.dtype) for p in self.positions)
        joined = comment.mT @ from_comment @ response + response.mT @ from_response @ comment
        return joined[:, None, :-1, :-1]
