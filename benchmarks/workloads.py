"""The pairs and models that the speed benchmark runs on."""

import itertools
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import torch

from amr_sarcasm import load_pairs
from modeling_amr import PRETRAINED, AMRConfig, AMRForSequenceClassification, AMRTokenizer

DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
_ROWS = 40_000


def write_pairs(data: Path, work: Path) -> None:
    """SARC pairs in file order, raw Reddit pairs, whole threads, long reviews, and pairs at the paper's limits."""
    short = load_pairs(data / "sarc-sample/train.parquet")[:_ROWS]
    raw = pq.read_table(data / "unlabelled/reddit-pairs.parquet").slice(0, _ROWS).to_pydict()
    reviews = [
        text for text in load_pairs(data / "unlabelled/app-reviews.parquet")["response"] if len(text.split()) > 25
    ]
    reviews = [" ".join(reviews[at : at + 1 + at % 6]) for at in range(2000)]  # of one to six real ones
    words = itertools.cycle(" ".join(short["comment"]).split())
    long = {
        side: [" ".join(itertools.islice(words, n)) for _ in range(2000)]
        for side, n in [("comment", 200), ("response", 100)]
    }
    tables = {
        "sarc": short,
        "figlang": load_pairs(data / "figlang-reddit/train.jsonl")[:],
        "long": long | {"label": [0, 1] * 1000},
    }
    tables |= {"raw": raw, "reviews": {"comment": [""] * len(reviews), "response": reviews}}
    for name, table in tables.items():
        pq.write_table(pa.table(table), work / f"{name}.parquet")


def write_models(work: Path) -> None:
    """Speed does not depend on the weights' values, so the model at the paper's sizes is untrained."""
    tokenizer = AMRTokenizer.from_pretrained(PRETRAINED, max_comment_length=200, max_response_length=100)
    torch.manual_seed(0)
    AMRForSequenceClassification(AMRConfig(vocab_size=len(tokenizer))).save_pretrained(work / "paper")
    tokenizer.save_pretrained(work / "paper")
    shutil.copytree(PRETRAINED, work / "shipped")


def write_distilbert(work: Path) -> None:
    from onnxruntime.quantization import QuantType, quantize_dynamic
    from transformers import AutoModelForSequenceClassification

    model = AutoModelForSequenceClassification.from_pretrained(DISTILBERT, attn_implementation="eager").eval()
    axes = {0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC}
    inputs = {name: torch.ones(3, 9, dtype=torch.int64) for name in ("input_ids", "attention_mask")}
    program = torch.onnx.export(model, kwargs=inputs, dynamic_shapes=dict.fromkeys(inputs, axes), verbose=False)
    graph = program.model_proto
    del graph.graph.value_info[:]
    quantize_dynamic(graph, work / "distilbert.onnx", ["MatMul"], weight_type=QuantType.QInt8)


def read_pairs(path: Path, rows: int) -> dict[str, list]:
    return pq.read_table(path).slice(0, rows).to_pydict()


def operations_per_pair(model: str, pairs: dict[str, list]) -> float:
    """Multiplications and additions in one forward pass of the equations, without padding."""
    config = AMRConfig.from_pretrained(model)
    r, d = config.embedding_size, config.hidden_size
    types = AMRTokenizer.from_pretrained(model)(pairs["comment"], pairs["response"])["token_type_ids"]
    per_word, per_response_word = 16 * d * (r + d) + 16 * d * d + 16 * d * 2 * d, 16 * d * 3 * d
    total = sum(len(row) * per_word + sum(row) * (per_response_word + 12 * d * row.count(0)) for row in types)
    return total / len(types)
