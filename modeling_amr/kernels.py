"""Faster CPU forms of the matrix product and dropout. They change speed, never the equations."""

from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

# PyTorch sends float32 products to MKL. On AMD processors, oneDNN is twice as fast with AVX-512, and slower without.
PREFERS_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
_ROUNDED_FROM = 128  # rows
_ONEDNN_FROM = 700_000  # multiplications; below this, calling oneDNN costs more than it saves


@cache
def _onednn_works(dtype: torch.dtype) -> bool:
    """Its operators are private to torch, and a checkpoint outlives the release that wrote it. So try them first."""
    try:
        ones = torch.ones(2, 2, dtype=dtype, device="cpu")
        return all(bool((onednn_product(ones, weight, ones[0]) == 3).all()) for weight in (ones, prepack(ones, 2)))
    except Exception:  # a renamed operator, other arguments, or a processor without this type
        return False


def _uses_onednn(dtype: torch.dtype) -> bool:
    return PREFERS_ONEDNN and _onednn_works(dtype)


def runs_on_cpu(tensor: Tensor) -> bool:
    """Whether these kernels apply: a real tensor on the CPU, outside any compiler or tracer."""
    return tensor.device.type == "cpu" and not torch.compiler.is_compiling() and not torch.jit.is_tracing()


def product_dtype(weight: Tensor) -> torch.dtype:
    """The type in which to multiply. Sums and states stay in at least float32."""
    wants_bfloat16 = torch.is_autocast_enabled("cpu") or weight.dtype == torch.bfloat16
    return (
        torch.bfloat16
        if wants_bfloat16 and _uses_onednn(torch.bfloat16)
        else torch.promote_types(weight.dtype, torch.float32)
    )


def pays_to_call_onednn(rows: int, weight: Tensor) -> bool:
    return (
        rows > 1
        and rows * weight.numel() >= _ONEDNN_FROM
        and weight.dtype != torch.float64
        and _uses_onednn(torch.float32)
    )


def prepack(weight: Tensor, rows: int) -> Tensor:
    """`weight` in oneDNN's own layout, for many calls of `onednn_product`."""
    return torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), rows)


def onednn_product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise.default(x, weight, bias, "none", [], "")


def _rounded_up(x: Tensor) -> Tensor:
    """With rows of zeros, up to one of eight counts in each octave. oneDNN compiles a kernel for every new shape."""
    extra = -len(x) % (1 << max(0, len(x).bit_length() - 4))
    return nn.functional.pad(x, (0, 0, 0, extra)) if extra and len(x) > _ROUNDED_FROM else x


def product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`x @ weight.T + bias` without autograd."""
    if pays_to_call_onednn(len(x), weight):
        return onednn_product(_rounded_up(x), weight, bias)[: len(x)]
    return nn.functional.linear(x, weight, bias)


def product_into(out: Tensor, x: Tensor, weight: Tensor, bias: Tensor) -> None:
    """`product`, written in place where the kernel can do that."""
    if pays_to_call_onednn(len(x), weight) or out.dtype != x.dtype:
        out.copy_(product(x, weight, bias))
    else:
        torch.addmm(bias, x, weight.T, out=out)


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        ctx.save_for_backward(x, weight)
        return product(x, weight, bias)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = ctx.saved_tensors
        grad = grad.contiguous()
        return (
            product(grad, weight.T) if ctx.needs_input_grad[0] else None,
            weight_gradient(grad, x) if ctx.needs_input_grad[1] else None,
            grad.sum(0) if ctx.needs_input_grad[2] else None,
        )


def weight_gradient(grad: Tensor, x: Tensor) -> Tensor:
    """`grad.T @ x`. oneDNN copies a transposed left operand, so the narrower one goes there."""
    if not pays_to_call_onednn(x.shape[1], grad):
        return grad.T @ x
    grad, x = _rounded_up(grad), _rounded_up(x)
    return onednn_product(grad.T, x.T) if grad.shape[1] <= x.shape[1] else onednn_product(x.T, grad.T).T


def linear(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    if not (runs_on_cpu(x) and x.dim() == 2 and pays_to_call_onednn(x.shape[0], weight)):
        return nn.functional.linear(x, weight, bias).to(x.dtype)
    dtype = product_dtype(weight)
    return _Linear.apply(x.to(dtype), weight.to(dtype), bias.to(dtype)).to(x.dtype)


class Dropout(nn.Dropout):
    """Draws four decisions from each random number, where the stock CPU kernel spends one on each."""

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and 0 < self.p < 1 and runs_on_cpu(x)):
            return super().forward(x)
        bits = torch.empty(-(-x.numel() // 4), dtype=torch.int64).random_(-(2**63), None).view(torch.int16)
        keep = bits[: x.numel()].view(x.shape) >= round(self.p * (2**16 - 1)) - 2**15
        return x * keep.to(x.dtype).div_(1 - self.p)
