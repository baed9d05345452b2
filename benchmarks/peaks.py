"""The most operations a second that this machine does in one large matrix product."""

import timeit
from collections.abc import Callable

import numpy as np
import onnx
import onnxruntime
import torch

from amr_sarcasm.scoring.classifier_backend import has_fast_bfloat16
from modeling_amr.kernels import product

_SIZE, _GPU_SIZE = 1536, 8192


def _rate(multiply: Callable[[], object], size: int = _SIZE) -> float:
    return 2 * size**3 / min(timeit.repeat(multiply, number=1, repeat=12))


def _float_peak(dtype: torch.dtype, device: str) -> float:
    multiply, size = (product, _SIZE) if device == "cpu" else (torch.matmul, _GPU_SIZE)
    matrix = torch.randn(size, size, dtype=dtype, device=device)  # a GPU is faster on constants
    return _rate(lambda: multiply(matrix, matrix)[0, 0].item(), size)


def _int8_peak() -> float:
    """On ONNX Runtime, whose kernels the exports use."""
    model = onnx.parser.parse_model(
        '<ir_version: 9, opset_import: ["": 18]> peak (uint8[n, n] x) => (int32[n, n] y) { y = MatMulInteger(x, w) }'
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones((_SIZE, _SIZE), np.int8), "w"))
    session = onnxruntime.InferenceSession(model.SerializeToString())
    inputs = {"x": np.ones((_SIZE, _SIZE), np.uint8)}
    return _rate(lambda: session.run(None, inputs))


def measure_peaks(device: str) -> dict[str, float]:
    peaks = {"float32": _float_peak(torch.float32, device)}
    if has_fast_bfloat16(device == "cpu"):
        peaks["bfloat16"] = _float_peak(torch.bfloat16, device)
    if device == "cpu":
        peaks["int8"] = _int8_peak()
    return peaks
