"""A padding-free BiLSTM for the CPU: both directions and all texts in one time loop, with its own backward pass.

Inside, words are in step order: every text's first word (longest text first), then every second word, and
so on. The reverse direction counts from each text's end, so both directions have the same step sizes.
Tensors are (direction, words, size), and the gates are in PyTorch's order: input, forget, candidate, output.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from .kernels import onednn_product, pays_to_call_onednn, prepack, product, product_dtype, product_into, weight_gradient

_BLOCK_WORDS = 2048  # enough for an efficient product, and few enough to reuse memory and not ask for new pages


class Schedule:
    """The step order of texts that lie flat, one after another."""

    def __init__(self, lengths: Tensor) -> None:
        longest_first, texts = lengths.sort(descending=True, stable=True)
        running = torch.arange(int(longest_first[0]))[:, None] < longest_first
        step, rank = running.nonzero(as_tuple=True)
        ends = lengths.cumsum(0)[texts][rank]
        self.sizes: list[int] = running.sum(1).tolist()
        self.words = torch.stack([ends - longest_first[rank] + step, ends - 1 - step])  # (2, words)
        self.rows = (self.words * 2 + torch.arange(2)[:, None]).flatten()  # the same, into (words * 2, size)

    def blocks(self) -> Iterator[tuple[slice, list[int]]]:
        """Runs of whole steps: their words, and their sizes."""
        start = end = first = 0
        for last, size in enumerate(self.sizes, 1):
            end += size
            if end - start >= _BLOCK_WORDS or last == len(self.sizes):
                yield slice(start, end), self.sizes[first:last]
                start, first = end, last

    def gather(self, flat: Tensor) -> Tensor:
        """(words, 2 * size) text after text -> (2, words, size) in step order."""
        return flat.reshape(len(self.rows), -1).index_select(0, self.rows).unflatten(0, (2, -1))

    def scatter(self, stepped: Tensor) -> Tensor:
        """The inverse of `gather`."""
        inverse = torch.empty_like(self.rows).index_copy_(0, self.rows, torch.arange(len(self.rows)))
        return stepped.flatten(0, 1).index_select(0, inverse).view(stepped.shape[1], -1)

    def previous(self, stepped: Tensor) -> Tensor:
        """For each word after the first step, the value one step earlier in its text."""
        sizes = torch.tensor(self.sizes)
        later = torch.arange(self.sizes[0], stepped.shape[1])
        return stepped.index_select(1, later - sizes[:-1].repeat_interleave(sizes[1:]))


def _steps(parts: Iterable[Tensor], sizes: list[int]) -> list[tuple[Tensor, ...]]:
    return list(zip(*(part.split(sizes, dim=1) for part in parts), strict=True))


class _StepProduct:
    """Adds `x @ weight.T` for both directions, by the faster route for each step's size."""

    def __init__(self, weights: Tensor, dtype: torch.dtype, sizes: list[int]) -> None:
        self.weights, self.dtype, self.example = weights.mT, dtype, weights[0]
        if pays_to_call_onednn(sizes[0], self.example):
            self.packed = [prepack(weight.to(dtype), sizes[0]) for weight in weights]
        else:
            self.weights = self.weights.contiguous()  # repaid after some fifteen steps

    def add(self, out: Tensor, x: Tensor) -> None:
        if pays_to_call_onednn(x.shape[1], self.example):
            for out_half, x_half, weight in zip(out.unbind(), x.to(self.dtype).unbind(), self.packed, strict=True):
                out_half.add_(onednn_product(x_half, weight))
        else:
            out.add_(torch.bmm(x, self.weights))


def _run(
    block: Sequence[Tensor], recurrent: _StepProduct, sizes: list[int], last_c: Tensor | None, last_h: Tensor | None
) -> tuple[Tensor | None, Tensor | None]:
    """Activate a block's gates in place, and fill in its c, tanh(c) and h. Returns the last step's c and h."""
    steps = _steps([*block[0].chunk(4, dim=2), *block], sizes)
    one = block[0].new_ones(())
    for size, (i, f, g, o, z, c, tanh_c, h) in zip(sizes, steps, strict=True):
        if last_h is not None and last_c is not None:
            if size < last_h.shape[1]:
                last_c, last_h = last_c[:, :size], last_h[:, :size]
            recurrent.add(z, last_h)
        # tanh(x) = 2 sigmoid(2x) - 1, and the sigmoid kernel is ten times the faster.
        g.add_(g)
        z.sigmoid_()
        g.lerp_(one, -1)
        torch.mul(i, g, out=c)
        if last_c is not None:
            c.addcmul_(f, last_c)
        torch.add(c, c, out=tanh_c).sigmoid_().lerp_(one, -1)
        last_c, last_h = c, torch.mul(o, tanh_c, out=h)
    return last_c, last_h


def _run_backward(
    grad_hidden: Tensor, gates: Tensor, cells: Tensor, squashed: Tensor, recurrent: _StepProduct, schedule: Schedule
) -> Tensor:
    """The gradient of the gates before activation."""
    i, f, g, o = gates.chunk(4, dim=2)
    first = schedule.sizes[0]
    # Each gate's factor does not depend on later steps, so it is computed for all words at once.
    grad = torch.addcmul(gates, gates, gates, value=-1)
    grad_i, grad_f, grad_g, grad_o = grad.chunk(4, dim=2)
    grad_i.mul_(g)
    grad_f[:, :first] = 0
    grad_f[:, first:].mul_(schedule.previous(cells))
    torch.addcmul(i, i * g, g, value=-1, out=grad_g)
    grad_o.mul_(squashed)
    grad_cells = torch.addcmul(o, o * squashed, squashed, value=-1)

    cell_gates = grad.unflatten(2, (4, -1))[:, :, :3]
    steps = _steps([grad, cell_gates, grad_o, grad_hidden, grad_cells, f], schedule.sizes)
    later = None
    for dz, dz_cell, dz_o, dh, dc, forget in reversed(steps):
        if later is not None:
            recurrent.add(dh[:, : later[0].shape[1]], later[0])
        dc.mul_(dh)
        if later is not None:
            dc[:, : later[0].shape[1]].addcmul_(later[1], later[2])
        dz_o.mul_(dh)
        dz_cell.mul_(dc[:, :, None])
        later = (dz, dc, forget)
    return grad


class Recurrence(torch.autograd.Function):
    """(words, input size) -> (words, 2 * hidden size). Each weight stacks the two directions."""

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, input_weights: Tensor, recurrent_weights: Tensor, bias: Tensor, schedule: Schedule
    ) -> Tensor:
        dtype = product_dtype(input_weights)
        x, input_weights, bias = x.to(dtype), input_weights.to(dtype), bias.to(dtype)
        recurrent_weights = recurrent_weights.to(torch.promote_types(dtype, torch.float32))

        def new_states(words: int, *widths: int) -> list[Tensor]:
            return [recurrent_weights.new_empty(2, words, width * recurrent_weights.shape[2]) for width in widths]

        (hidden,) = new_states(len(x), 1)
        # The gates, c and tanh(c). Only a backward pass needs them for more than one block.
        kept = new_states(len(x), 4, 1, 1) if any(ctx.needs_input_grad) else []
        c = h = None
        with torch.autocast("cpu", enabled=False):
            recurrent = _StepProduct(recurrent_weights, dtype, schedule.sizes)
            for rows, sizes in schedule.blocks():
                block = [part[:, rows] for part in kept] or new_states(sum(sizes), 4, 1, 1)
                for side, words in enumerate(schedule.words[:, rows]):
                    product_into(block[0][side], x.index_select(0, words), input_weights[side], bias[side])
                c, h = _run([*block, hidden[:, rows]], recurrent, sizes, c, h)
        ctx.save_for_backward(x, input_weights, recurrent_weights, *kept, hidden)
        ctx.schedule = schedule
        return schedule.scatter(hidden)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad_output: Tensor) -> tuple[Tensor | None, ...]:
        x, input_weights, recurrent_weights, gates, cells, squashed, hidden = ctx.saved_tensors
        schedule, first = ctx.schedule, ctx.schedule.sizes[0]
        with torch.autocast("cpu", enabled=False):
            recurrent = _StepProduct(recurrent_weights.mT, x.dtype, schedule.sizes)
            grad = _run_backward(schedule.gather(grad_output), gates, cells, squashed, recurrent, schedule)
            grad_bias = grad.sum(1)
            grad, earlier = grad.to(x.dtype), schedule.previous(hidden).to(x.dtype)
            grad_x = torch.zeros_like(x) if ctx.needs_input_grad[0] else None
            grad_input, grad_recurrent = [], []
            for side, words in enumerate(schedule.words):
                grad_input.append(weight_gradient(grad[side], x.index_select(0, words)))
                grad_recurrent.append(weight_gradient(grad[side, first:], earlier[side]))
                if grad_x is not None:
                    grad_x.index_add_(0, words, product(grad[side], input_weights[side].T))
            return grad_x, torch.stack(grad_input), torch.stack(grad_recurrent), grad_bias, None
