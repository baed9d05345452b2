"""A checkpoint's weights as an ONNX graph, built in a few milliseconds and without torch.

It follows `AMRModel.read`, and the tests hold the two together for every variant. Word states are
(words, batch, size), which is how ONNX's LSTM takes them.
"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError, deserialize

from ..checkpoints import read_config
from . import onnx_file
from .onnx_file import ELEMENT_TYPES

INPUTS = ("comment_ids", "response_ids")
BRANCHES = ("utterance_logits", "conversation_logits")
_CONTRIB = "com.microsoft"
_LOWEST = np.float32(-1e30)  # loses every softmax and maximum


class _Text(NamedTuple):
    ids: str  # (words, batch)
    lengths: str  # (batch,)
    penalty: str  # (words, batch): 0 at words, and _LOWEST at padding


def _ints(*values: int) -> np.ndarray:
    return np.array(values, dtype=np.int64)


def _quantised(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(..., out, in) -> transposed int8 weights, and a scale and a zero point for each output."""
    # Seven bits cannot overflow the 16-bit sums of processors without VNNI.
    scale = np.abs(weights).max(-1).clip(1e-12) / 63
    return np.round(weights / scale[..., None]).astype(np.int8).mT, scale, np.zeros(scale.shape, np.int8)


class _Builder:
    def __init__(self, config: dict[str, Any], weights: dict[str, np.ndarray], int8: bool) -> None:
        self.config, self.int8 = config, int8
        self.table = weights.pop("amr.embeddings.weight")  # as stored: only the rows in use become float32
        self.weights = {name: weight.astype(np.float32) for name, weight in weights.items()}
        self.nodes: list[bytes] = []
        self.constants: list[bytes] = []
        self.layers: dict[str, list[str]] = {}

    def uses(self, part: str) -> bool:
        return self.config.get(f"use_{part}", True)

    def constant(self, value: Any) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(onnx_file.tensor(name, np.asarray(value)))
        return name

    def op(self, kind: str, *inputs: Any, output: str | None = None, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        output = output or f"{kind}_{len(self.nodes)}"
        self.nodes.append(onnx_file.node(kind, names, output, **attributes))
        return output

    def text(self, name: str) -> _Text:
        op, ids = self.op, self.op("Transpose", name)
        is_padding = op("Equal", ids, np.int64(self.config.get("pad_token_id", 0)))
        words = op("ReduceSum", op("Cast", op("Not", is_padding), to=ELEMENT_TYPES["int32"]), _ints(0), keepdims=0)
        penalty = op("Where", is_padding, _LOWEST, np.float32(0))
        # An empty text is read as one padding token, so the first position never has a penalty.
        first = op("Slice", penalty, _ints(0), _ints(1))
        rest = op("Slice", penalty, _ints(1), _ints(2**31))
        return _Text(ids, op("Max", words, np.int32(1)), op("Concat", op("Sub", first, first), rest, axis=0))

    def steady_word_range(self) -> None:
        """Make int8 round a word's vector alike in every batch.

        ONNX Runtime scales its input by the batch's extremes. So every vector gets two more entries, which the
        encoder ignores, that hold the extremes of the whole table.
        """
        # The widest entries would set a coarse scale for all, so half of their excess moves into the weights.
        vectors = self.table.astype(np.float32)
        spread = np.sqrt(np.abs(vectors).max(0).clip(1e-6))
        vectors /= spread
        extremes = np.broadcast_to([vectors.min(), vectors.max()], (len(vectors), 2))
        self.table = np.concatenate([vectors, extremes], axis=1, dtype=np.float16)
        for name in ("amr.encoder.weight_ih_l0", "amr.encoder.weight_ih_l0_reverse"):
            self.weights[name] = np.pad(self.weights[name] * spread, ((0, 0), (0, 2)))

    def lstm(self, name: str, words: str, text: _Text) -> str:
        """(words, 2, batch, d)"""

        def stacked(part: str) -> np.ndarray:
            both = np.stack([self.weights[f"amr.{name}.{part}_l0{side}"] for side in ("", "_reverse")])
            i, f, g, o = np.split(both, 4, axis=1)
            return np.concatenate([i, o, f, g], axis=1)  # ONNX's order of gates

        if name not in self.layers:
            matrices, bias = [stacked("weight_ih"), stacked("weight_hh")], [stacked("bias_ih"), stacked("bias_hh")]
            scales: list[np.ndarray] = []
            if self.int8:
                parts = list(map(_quantised, matrices))
                matrices, scales = [each[0] for each in parts], [*parts[0][1:], *parts[1][1:]]
            self.layers[name] = list(map(self.constant, [*matrices, np.concatenate(bias, axis=1), *scales]))
        inputs = [words, *self.layers[name][:3], text.lengths]
        sizes = {"direction": "bidirectional", "hidden_size": self.config["hidden_size"]}
        if self.int8:
            return self.op("DynamicQuantizeLSTM", *inputs, "", "", "", *self.layers[name][3:], domain=_CONTRIB, **sizes)
        return self.op("LSTM", *inputs, **sizes)

    def joined(self, states: str, order: tuple[int, ...] = (0, 2, 1, 3)) -> str:
        """An LSTM's two directions side by side."""
        return self.op("Reshape", self.op("Transpose", states, perm=order), _ints(0, 0, -1))

    def pooled(self, states: str, text: _Text, from_lstm: bool) -> str:
        """(batch, size)"""
        op = self.op
        penalty = op("Unsqueeze", text.penalty, _ints(1, 3) if from_lstm else _ints(2))
        highest = op("ReduceMax", op("Add", states, penalty), _ints(0), keepdims=0)
        return op("Reshape", op("Transpose", highest, perm=(1, 0, 2)), _ints(0, -1)) if from_lstm else highest

    def linear(self, x: str, weight: np.ndarray, bias: np.ndarray, int8: bool = False) -> str:
        if int8:
            return self.op("DynamicQuantizeMatMul", x, *_quantised(weight), bias, domain=_CONTRIB)
        return self.op("Add", self.op("MatMul", x, weight.T), bias)

    def comparison(self, name: str, a: str, b: str, int8: bool = False) -> str:
        inputs, difference, product = map(self.uses, ("inputs", "difference", "product"))
        parts = np.split(self.weights[f"{name}.weight"], 2 * inputs + difference + product, axis=1)
        terms = [a, b] if inputs else []
        if inputs and difference:  # W₁a + W₂b + W₃(a − b) = (W₁ + W₃)a + (W₂ − W₃)b
            parts[:3] = parts[0] + parts[2], parts[1] - parts[2]
        elif difference:
            terms.append(self.op("Sub", a, b))
        if product:
            terms.append(self.op("Mul", a, b))
        return self.linear(self.op("Concat", *terms, axis=-1), np.hstack(parts), self.weights[f"{name}.bias"], int8)

    def matched(self, encoded: list[str], texts: list[_Text]) -> list[str]:
        op = self.op
        own = [self.joined(states, (2, 0, 1, 3)) for states in encoded]  # (batch, words, 2d)
        e = op("MatMul", own[0], op("Transpose", own[1], perm=(0, 2, 1)))
        matched = []
        for side, energies in enumerate([e, op("Transpose", e, perm=(0, 2, 1))]):
            penalty = op("Unsqueeze", op("Transpose", texts[1 - side].penalty), _ints(1))
            attended = op("MatMul", op("Softmax", op("Add", energies, penalty)), own[1 - side])
            states = op("Relu", self.comparison("amr.match", own[side], attended, self.int8))
            matched.append(op("Transpose", states, perm=(1, 0, 2)))
        return matched

    def branches(self) -> list[str | None]:
        """o_u and α·o_c, or None for a branch that the variant lacks."""
        if self.int8:
            self.steady_word_range()
        table, rereads = self.constant(self.table), self.uses("rereading")
        texts = [self.text(name) for name in INPUTS[not self.uses("conversation_branch") :]]
        vectors = [self.op("Cast", self.op("Gather", table, text.ids), to=ELEMENT_TYPES["float32"]) for text in texts]
        encoded = [self.lstm("encoder", *each) for each in zip(vectors, texts, strict=True)]

        utterance = conversation = None
        if self.uses("utterance_branch"):
            states = self.lstm("utterance_reader", self.joined(encoded[-1]), texts[-1]) if rereads else encoded[-1]
            head = self.weights["utterance_head.weight"], self.weights["utterance_head.bias"]
            utterance = self.linear(self.pooled(states, texts[-1], from_lstm=True), *head)
        if self.uses("conversation_branch"):
            sides = self.matched(encoded, texts) if self.uses("attention") else list(map(self.joined, encoded))
            if rereads:
                sides = [self.lstm("conversation_reader", *each) for each in zip(sides, texts, strict=True)]
            pooled = [self.pooled(*each, from_lstm=rereads) for each in zip(sides, texts, strict=True)]
            conversation = self.comparison("conversation_head", pooled[0], pooled[1])
            if utterance:
                conversation = self.op("Mul", conversation, self.weights["alpha"])
        return [utterance, conversation]


def _array(dtype: str, shape: list[int], data: bytes) -> np.ndarray:
    if dtype == "BF16":  # which numpy lacks: the upper half of a float32
        return (np.frombuffer(data, "<u2").astype(np.uint32) << 16).view(np.float32).reshape(shape)
    values = np.frombuffer(data, f"<f{int(dtype[1:]) // 8}").reshape(shape)
    return values.astype(np.float32) if dtype == "F64" else values


def _read_weights(folder: Path) -> dict[str, np.ndarray]:
    files = (
        [folder / "model.safetensors"]
        if (folder / "model.safetensors").exists()
        else folder.glob("model-*.safetensors")
    )
    try:
        weights = {name: _array(**stored) for file in files for name, stored in deserialize(file.read_bytes())}
    except SafetensorError as error:
        raise ValueError(f"The weights in {folder} are truncated or damaged ({error}). Fetch them again.") from error
    heads = [weights[name] for name in ("utterance_head.bias", "conversation_head.bias") if name in weights]
    if not heads or len(heads[0]) != 2:
        raise ValueError(f"Expected a trained classifier with 2 labels in {folder}, as model.safetensors; found none.")
    return weights


def build_graph(folder: Path, int8: bool) -> bytes:
    """In int8, the LSTMs and the match layer are rounded. The heads are tiny, and stay exact."""
    try:
        builder = _Builder(read_config(folder), _read_weights(folder), int8)
        branches = builder.branches()
    except KeyError as error:
        raise ValueError(f"Expected a whole AMR classifier in {folder}, but it lacks {error}.") from error
    present = next(filter(None, branches))
    for name, logits in zip(BRANCHES, branches, strict=True):
        builder.op("Identity", logits or builder.op("Sub", present, present), output=name)
    builder.op("Add", *BRANCHES, output="logits")
    inputs = [onnx_file.value(name, "int64", "batch", name.replace("ids", "length")) for name in INPUTS]
    outputs = [onnx_file.value(name, "float32", "batch", 2) for name in ("logits", *BRANCHES)]
    return onnx_file.model(
        builder.nodes, builder.constants, inputs, outputs, {"": 18} | ({_CONTRIB: 1} if int8 else {})
    )
