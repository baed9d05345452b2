"""A padding-free BiLSTM for the CPU: both directions and all texts in one time loop, with its own backward pass.

Inside, words are in step order: every text's first word (longest text first), then every second word, and
so on. The reverse direction counts from each text's end, so both directions have the same step sizes.
Tensors are (words, direction, size), and the gates are in PyTorch's order: input, forget, candidate, output.
"""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from .kernels import onednn_product, pays_to_call_onednn, prepack, product, product_dtype, weight_gradient


class Schedule:
    """The step order of texts that lie flat, one after another."""

    def __init__(self, lengths: Tensor) -> None:
        longest_first, texts = lengths.sort(descending=True, stable=True)
        running = torch.arange(int(longest_first[0]))[:, None] < longest_first
        step, rank = running.nonzero(as_tuple=True)
        ends = lengths.cumsum(0)[texts][rank]
        self.sizes: list[int] = running.sum(1).tolist()
        self.words = torch.stack([ends - longest_first[rank] + step, ends - 1 - step], dim=1)  # (words, 2)
        self.rows = (self.words * 2 + torch.arange(2)).flatten()  # the same, into (words * 2, size)

    def gather(self, flat: Tensor) -> Tensor:
        """(words, 2 * size) text after text -> (words, 2, size) in step order."""
        return flat.reshape(len(self.rows), -1).index_select(0, self.rows).unflatten(0, (-1, 2))

    def scatter(self, stepped: Tensor) -> Tensor:
        """The inverse of `gather`."""
        inverse = torch.empty_like(self.rows).index_copy_(0, self.rows, torch.arange(len(self.rows)))
        return stepped.flatten(0, 1).index_select(0, inverse).view(len(self.words), -1)

    def previous(self, stepped: Tensor) -> Tensor:
        """For each word after the first step, the value one step earlier in its text."""
        sizes = torch.tensor(self.sizes)
        return stepped.index_select(
            0, torch.arange(self.sizes[0], len(stepped)) - sizes[:-1].repeat_interleave(sizes[1:])
        )


class _StepProduct:
    """Adds `x @ weight.T` for both directions, by the faster route for each step's size."""

    def __init__(self, weights: Tensor, dtype: torch.dtype, sizes: list[int]) -> None:
        self.weights, self.dtype, self.example = weights.mT, dtype, weights[0]
        if pays_to_call_onednn(sizes[0], self.example):
            self.packed = [prepack(weight.to(dtype), sizes[0]) for weight in weights]
        else:
            self.weights = self.weights.contiguous()  # repaid after some fifteen steps

    def add(self, out: Tensor, x: Tensor) -> None:
        if pays_to_call_onednn(x.shape[0], self.example):
            for out_half, x_half, weight in zip(out.unbind(1), x.to(self.dtype).unbind(1), self.packed, strict=True):
                out_half.add_(onednn_product(x_half, weight))
        else:
            out.add_(torch.bmm(x.transpose(0, 1), self.weights).transpose(0, 1))


def _run(gates: Tensor, recurrent: _StepProduct, sizes: list[int]) -> tuple[Tensor, Tensor, Tensor]:
    """Turn the input projections into activated gates, in place. Returns c, tanh(c) and h."""
    cells, squashed, hidden = (gates.new_empty(len(gates), 2, gates.shape[2] // 4) for _ in range(3))
    steps = zip(*(part.split(sizes) for part in (gates, *gates.chunk(4, dim=2), cells, squashed, hidden)), strict=True)
    one = gates.new_ones(())
    last_c = last_h = None
    for size, (z, i, f, g, o, c, tanh_c, h) in zip(sizes, steps, strict=True):
        if last_h is not None and last_c is not None:
            if size < last_h.shape[0]:
                last_c, last_h = last_c[:size], last_h[:size]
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
    return cells, squashed, hidden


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
    grad_f[:first] = 0
    grad_f[first:].mul_(schedule.previous(cells))
    torch.addcmul(i, i * g, g, value=-1, out=grad_g)
    grad_o.mul_(squashed)
    grad_cells = torch.addcmul(o, o * squashed, squashed, value=-1)

    cell_gates = grad.unflatten(2, (4, -1))[:, :, :3]
    parts = (grad, cell_gates, grad_o, grad_hidden, grad_cells, f)
    later = None
    for dz, dz_cell, dz_o, dh, dc, forget in reversed(
        list(zip(*(p.split(schedule.sizes) for p in parts), strict=True))
    ):
        if later is not None:
            recurrent.add(dh[: len(later[0])], later[0])
        dc.mul_(dh)
        if later is not None:
            dc[: len(later[0])].addcmul_(later[1], later[2])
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
        state_dtype = torch.promote_types(dtype, torch.float32)
        x, input_weights = x.to(dtype), input_weights.flatten(0, 1).to(dtype)
        recurrent_weights = recurrent_weights.to(state_dtype)
        with torch.autocast("cpu", enabled=False):
            gates = schedule.gather(product(x, input_weights, bias.flatten().to(dtype))).to(state_dtype)
            recurrent = _StepProduct(recurrent_weights, dtype, schedule.sizes)
            cells, squashed, hidden = _run(gates, recurrent, schedule.sizes)
        ctx.save_for_backward(x, input_weights, recurrent_weights, gates, cells, squashed, hidden)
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
            grad_bias = grad.sum(0)
            grad = grad.to(x.dtype)
            earlier = schedule.previous(hidden).to(x.dtype)
            grad_recurrent = [
                weight_gradient(grad[first:, side].contiguous(), earlier[:, side].contiguous()) for side in range(2)
            ]
            flat = schedule.scatter(grad)
            grad_x = product(flat, input_weights.T) if ctx.needs_input_grad[0] else None
            return grad_x, weight_gradient(flat, x).unflatten(0, (2, -1)), torch.stack(grad_recurrent), grad_bias, None
