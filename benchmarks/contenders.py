"""Each function loads what it needs, and returns the job to time. A job takes pairs, and tokenizes them itself."""

import contextlib
import io
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import onnxruntime
import pyarrow as pa
import pyarrow.csv
import torch
from datasets import Dataset
from transformers import AutoTokenizer, Trainer, TrainingArguments, pipeline

import amr_sarcasm.prediction  # noqa: F401 - imports are timed only in the cold start
import amr_sarcasm.training.run  # noqa: F401
from amr_sarcasm.cli import main
from modeling_amr import AMRForSequenceClassification, AMRTokenizer

from .textbook import Textbook, encode
from .workloads import DISTILBERT

Pairs = dict[str, list]
Job = Callable[[Pairs], object]


def _batches(pairs: Pairs, size: int) -> list[Pairs]:
    starts = range(0, len(pairs["label"]), size)
    return [{name: column[start : start + size] for name, column in pairs.items()} for start in starts]


def _load(model: str) -> tuple[AMRForSequenceClassification, AMRTokenizer]:
    return AMRForSequenceClassification.from_pretrained(model), AMRTokenizer.from_pretrained(model)


def textbook(model: str, device: str, batch_size: int) -> Job:
    ours, tokenizer = _load(model)
    network = Textbook(ours).to(device).eval()

    @torch.inference_mode()
    def job(pairs: Pairs) -> None:
        for batch in _batches(pairs, batch_size):
            network(*encode(tokenizer, batch["comment"], batch["response"], device)).softmax(-1).tolist()

    return job


def textbook_training(model: str, device: str) -> Job:
    ours, tokenizer = _load(model)
    network = Textbook(ours).to(device).train()
    optimizer = torch.optim.Adam(network.parameters(), lr=1e-4)

    def job(pairs: Pairs) -> float:
        for batch in _batches(pairs, 32):
            logits = network(*encode(tokenizer, batch["comment"], batch["response"], device))
            loss = torch.nn.functional.cross_entropy(logits, torch.tensor(batch["label"], device=device))
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
        return loss.item()  # waits for a GPU

    return job


def stock_pipeline(model: str, device: str, batch_size: int) -> Job:
    detect = pipeline("text-classification", model=model, device=device, batch_size=batch_size)
    return lambda pairs: detect(
        [{"text": c, "text_pair": r} for c, r in zip(pairs["comment"], pairs["response"], strict=True)]
    )


def stock_trainer(model: str, device: str) -> Job:
    network, tokenizer = _load(model)

    def job(pairs: Pairs) -> None:
        rows = Dataset.from_dict({**tokenizer(pairs["comment"], pairs["response"]), "label": pairs["label"]})
        with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
            args = TrainingArguments(
                folder, per_device_train_batch_size=32, num_train_epochs=1, save_strategy="no", use_cpu=device == "cpu"
            )
            Trainer(network, args, train_dataset=rows, processing_class=tokenizer).train()

    return job


def _command(build: Callable[[Path], list[str]]) -> Job:
    """The whole command on a CSV file, from loading the model to writing the results."""

    def job(pairs: Pairs) -> None:
        with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stdout(io.StringIO()):
            table = pa.table(pairs)
            pyarrow.csv.write_csv(table, Path(scratch, "train.csv"))
            pyarrow.csv.write_csv(table.slice(0, 8), Path(scratch, "validation.csv"))
            if main(build(Path(scratch))):
                raise RuntimeError("The command failed.")

    return job


def amr_predict(model: str, device: str, int8: bool = False) -> Job:
    flags = ["--model", model, *["--use_cpu"] * (device == "cpu"), *["--int8"] * int8]
    return _command(lambda folder: ["predict", str(folder / "train.csv"), "--output", str(folder / "out.csv"), *flags])


def amr_train(model: str, device: str) -> Job:
    flags = ["--model", model, "--num_train_epochs", "1", "--per_device_train_batch_size", "32", "--augment", "0"]
    flags += ["--dropout", "0.5", *["--use_cpu"] * (device == "cpu")]
    return _command(lambda folder: ["train", "--data", str(folder), "--output_dir", str(folder / "out"), *flags])


def distilbert(model: str, device: str) -> Job:
    """Given what helps us: batches of like length, and one single-threaded run a core."""
    tokenizer = AutoTokenizer.from_pretrained(DISTILBERT)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options)

    def job(pairs: Pairs) -> None:
        ids = sorted(
            tokenizer(pairs["comment"], pairs["response"], truncation=True, max_length=300)["input_ids"], key=len
        )
        batches = (
            dict(tokenizer.pad({"input_ids": ids[at : at + 16]}, return_tensors="np")) for at in range(0, len(ids), 16)
        )
        with ThreadPoolExecutor(joblib.cpu_count()) as pool:
            list(pool.map(lambda batch: session.run(None, batch), batches))

    return job
