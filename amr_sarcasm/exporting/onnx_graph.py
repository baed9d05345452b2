"""Trace the model's own equations into an ONNX graph."""

import copy
import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import cast

import torch
from torch import Tensor, nn

from modeling_amr import AMRForSequenceClassification
from modeling_amr.bilstm import BiLSTM
from modeling_amr.layout import Padded


class _OnnxBiLSTM(nn.Module):
    """Emits ONNX's LSTM operator with each text's length. Tracing a packed LSTM would fix the shapes."""

    def __init__(self, lstm: BiLSTM) -> None:
        super().__init__()
        self.hidden_size = lstm.hidden_size

        def stacked(name: str) -> Tensor:
            both = torch.stack([getattr(lstm, f"{name}_l0"), getattr(lstm, f"{name}_l0_reverse")]).detach()
            i, f, g, o = both.chunk(4, dim=1)
            return torch.cat([i, o, f, g], dim=1)  # ONNX's order of gates

        self.input_weights = nn.Buffer(stacked("weight_ih"))
        self.recurrent_weights = nn.Buffer(stacked("weight_hh"))
        self.bias = nn.Buffer(torch.cat([stacked("bias_ih"), stacked("bias_hh")], dim=1))

    def forward(self, texts: Sequence[Tensor], layouts: Sequence[Padded]) -> list[Tensor]:
        return [
            torch.onnx.ops.symbolic(
                "::LSTM",
                (words.transpose(0, 1), self.input_weights, self.recurrent_weights, self.bias, layout.lengths.int()),
                {"direction": "bidirectional", "hidden_size": self.hidden_size},
                dtype=words.dtype,
                shape=(words.shape[1], 2, words.shape[0], self.hidden_size),
            )
            .permute(2, 0, 1, 3)
            .flatten(2)
            for words, layout in zip(texts, layouts, strict=True)
        ]


def _steady_word_range(embeddings: nn.Embedding, encoder: _OnnxBiLSTM) -> None:
    """Make int8 round a word's vector alike in every batch. In float32, this changes no answer.

    ONNX Runtime scales its input by the batch's extremes. So every vector gets two more entries, which the
    encoder ignores, that hold the extremes of the whole table.
    """
    # The widest entries would set a coarse scale for all, so half of their excess moves into the weights.
    spread = embeddings.weight.detach().abs().amax(0).clamp(min=1e-6).sqrt()
    vectors = embeddings.weight.detach() / spread
    extremes = torch.stack(vectors.aminmax()).expand(len(vectors), 2)
    embeddings.weight = nn.Parameter(torch.cat([vectors, extremes], dim=1))
    encoder.input_weights = nn.Buffer(nn.functional.pad(encoder.input_weights * spread, (0, 2)))


class _Graph(nn.Module):
    def __init__(self, model: AMRForSequenceClassification, for_int8: bool) -> None:
        super().__init__()
        self.model = copy.deepcopy(model).cpu()
        for name, layer in list(self.model.amr.named_children()):
            if isinstance(layer, BiLSTM):
                setattr(self.model.amr, name, _OnnxBiLSTM(layer))
        if for_int8:
            _steady_word_range(self.model.amr.embeddings, cast(_OnnxBiLSTM, self.model.amr.encoder))

    def forward(self, comment_ids: Tensor, response_ids: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        texts, layouts = [], []
        for ids in (comment_ids, response_ids):
            lengths = (ids != self.model.config.pad_token_id).sum(1).clamp(min=1)
            layouts.append(Padded(lengths, torch.arange(ids.shape[1]) < lengths[:, None]))
            texts.append(self.model.amr.embeddings(ids))
        utterance, conversation = self.model.classify(self.model.amr.read(texts, layouts))
        return utterance + conversation, utterance, conversation


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter's and the quantiser's notes are about their own internals. The export is checked afterwards."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)


def write_graph(model: AMRForSequenceClassification, path: Path, for_int8: bool) -> None:
    batch, n, m = (torch.export.Dim(name) for name in ("batch", "comment_length", "response_length"))
    with _quietly(), torch.no_grad():
        program = torch.onnx.export(
            _Graph(model, for_int8).eval(),
            (torch.ones(3, 7, dtype=torch.int64), torch.ones(3, 5, dtype=torch.int64)),
            output_names=["logits", "utterance_logits", "conversation_logits"],
            dynamic_shapes={"comment_ids": {0: batch, 1: n}, "response_ids": {0: batch, 1: m}},
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    proto = program.model_proto
    for part in (proto.graph, *proto.graph.node, *proto.graph.input, *proto.graph.output):
        del part.metadata_props[:]  # stack traces, with this machine's paths
    del proto.graph.value_info[:]
    path.write_bytes(proto.SerializeToString())


def quantise(path: Path) -> None:
    """Rewrite the LSTMs and the match layer in int8. The heads are tiny, and stay exact."""
    import onnx
    import onnxruntime
    from onnxruntime.quantization import QuantType, quantize_dynamic

    # Only constant weights can be quantised, and the match layer's are a sum of slices until they are folded.
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(path)
    onnxruntime.InferenceSession(path.read_bytes(), options, disabled_optimizers=["MatMulAddFusion"])

    proto = onnx.load(path)
    weights = {weight.name: weight for weight in proto.graph.initializer}
    # The quantiser transposes an LSTM's weights in place, so two nodes cannot share them.
    for number, node in enumerate(node for node in proto.graph.node if node.op_type == "LSTM"):
        for slot in (1, 2):
            own = proto.graph.initializer.add()
            own.CopyFrom(weights[node.input[slot]])
            own.name = node.input[slot] = f"{own.name}.{number}"
    chosen = [node.name for node in proto.graph.node if node.op_type in ("LSTM", "MatMul")]
    with _quietly():
        # Seven-bit weights cannot overflow the 16-bit sums of processors without VNNI.
        quantize_dynamic(
            proto, path, per_channel=True, reduce_range=True, weight_type=QuantType.QInt8, nodes_to_quantize=chosen
        )
