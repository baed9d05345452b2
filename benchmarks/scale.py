"""Time and peak memory at full size, each job in its own process.

python -m benchmarks.scale corpus INDEX_FOLDER NEW_FOLDER  # from the official {train,test}-balanced.csv.bz2
python -m benchmarks.scale sarc NEW_FOLDER
python -m benchmarks.scale vectors GLOVE_FILE TABLE
python -m benchmarks.scale predict TABLE MODEL
python -m benchmarks.scale serial TABLE
python -m benchmarks.scale threads
python -m benchmarks.scale processes DATA_FOLDER
"""

import bz2
import csv
import itertools
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

from amr_sarcasm import load_pairs
from amr_sarcasm.data.sarc.parsing import SourceFile, read_index

_SARC_COMMENTS = 12_000_000


def measure(name: str, *arguments: object, env: dict[str, str] | None = None) -> float:
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], env=os.environ | (env or {}))
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        raise SystemExit(f"{name} failed.")
    print(f"{name}: {seconds:.1f} s, {usage.ru_maxrss / 1024:,.0f} MB at most", flush=True)
    return seconds


def _made_up_texts(rng: random.Random) -> list[str]:
    words = ["".join(rng.choices("etaoinshrdlu", k=rng.randint(2, 7))) for _ in range(20_000)]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    return [" ".join(rng.choices(words, cum_weights=weights, k=rng.randint(3, 22))) for _ in range(50_000)]


def _write_comments(work: Path) -> None:
    indexes = (read_index(SourceFile(path), is_cascade=False) for path in work.glob("*-balanced.csv.bz2"))
    real = sorted({key for entry in itertools.chain(*indexes) for key in (*entry.ancestors, entry.id)})
    rng = random.Random(0)
    texts, every = _made_up_texts(rng), _SARC_COMMENTS // len(real)
    with bz2.open(work / "comments.json.bz2", "wt") as file:
        for start in range(0, _SARC_COMMENTS, 10_000):
            entries = []
            for number in range(start, start + 10_000):
                key = real[number // every] if number % every == 0 and number // every < len(real) else f"x_{number:x}"
                entries.append(
                    f'"{key}": {{"text": "{rng.choice(texts)}", "author": "user{number % 99991}", '
                    f'"score": {number % 37}, '
                    f'"ups": {number % 37}, "downs": 0, "date": "2016-10", "created_utc": {1477604665 + number}, '
                    '"subreddit": "politics"}'
                )
            file.write((", " if start else "{") + ", ".join(entries))
        file.write("}")


def corpus(work: Path, index_folder: str, folder: str) -> None:
    """Made-up comments that cover a real index."""
    for path in Path(index_folder).glob("*-balanced.csv.bz2"):
        shutil.copyfile(path, work / path.name)
    _write_comments(work)
    shutil.copytree(work, folder)


def sarc(work: Path, folder: str) -> None:
    corpus = Path(folder, "comments.json.bz2")
    print(f"comments.json.bz2: {corpus.stat().st_size:,} bytes")
    plain = measure(
        "decompress", "-c", "import bz2, sys\nfile = bz2.open(sys.argv[1])\nwhile file.read(1 << 20): pass", corpus
    )
    code = (
        "import sys; from amr_sarcasm import load_sarc; print(load_sarc(sys.argv[1], cache_dir=sys.argv[2]).num_rows)"
    )
    print(f"{measure('build', '-c', code, folder, work / 'cache') / plain:.2f}x the time of decompressing")


def vectors(work: Path, glove_file: str, table: str) -> None:
    code = """
import sys, pathlib, pyarrow.parquet
from tokenization.glove import read_vectors
words = {word for text in pyarrow.parquet.read_table(sys.argv[2])["response"].to_pylist() for word in text.split()}
print(f"{len(read_vectors(pathlib.Path(sys.argv[1]), words)):,} of {len(words):,} words found")
"""
    measure("read vectors", "-c", code, glove_file, table)


def predict(work: Path, table: str, model: str) -> None:
    import pyarrow.parquet

    for count in (100_000, 1_000_000):
        batches = (batch for _ in itertools.count() for batch in pyarrow.parquet.ParquetFile(table).iter_batches(1000))
        rows = ([*row.values()] for batch in batches for row in batch.to_pylist())
        with (work / "in.csv").open("w", newline="") as file:
            csv.writer(file).writerows(
                itertools.chain([["comment", "response", "label"]], itertools.islice(rows, count))
            )
        measure(
            f"{count:,} rows",
            "-m",
            "amr_sarcasm",
            "predict",
            work / "in.csv",
            "--model",
            model,
            "--output",
            work / "out.csv",
        )


def serial(work: Path, table: str) -> None:
    """The share of `amr predict` that holds Python's lock: all but ONNX Runtime and the tokenizer's own work."""
    import onnxruntime

    from amr_sarcasm.cli import main
    from tokenization import pair_encoding

    unlocked = [0.0]

    def counted(function):
        def call(*arguments):
            start = time.perf_counter()
            result = function(*arguments)
            unlocked[0] += time.perf_counter() - start
            return result

        return call

    def encode_texts(backend, texts, offsets):
        return whole(
            SimpleNamespace(
                encode_special_tokens=True,
                encode=backend.encode,
                encode_batch_fast=lambda texts, **_: counted(backend.encode_batch_fast)(texts),
            ),
            texts,
            offsets,
        )

    whole, pair_encoding.encode_texts = pair_encoding.encode_texts, encode_texts
    onnxruntime.InferenceSession.run = counted(onnxruntime.InferenceSession.run)
    rows = load_pairs(table).to_pandas()[:40_000]
    rows.to_csv(work / "in.csv", index=False)
    start = time.perf_counter()
    main(["predict", str(work / "in.csv"), "--output", str(work / "out.csv"), "--threads", "1"])
    seconds = time.perf_counter() - start
    print(f"{len(rows) / seconds:,.0f} pairs a second on one core; {1 - unlocked[0] / seconds:.1%} is serial")


def threads(work: Path) -> None:
    code = """
import sys
from amr_sarcasm.data.reader import PairReader, ReadOptions
with PairReader(sys.argv[1:], ReadOptions(id_column="id", parent_column="parent_id"), labelled=False) as reader:
    turns = [0, 0]
    for pair in reader:
        turns = [turns[0] + len(pair.comment.splitlines()), turns[1] + 1]
print(f"{turns[0] / turns[1]:.1f} ancestors a row")
"""
    rng = random.Random(0)
    texts = _made_up_texts(rng)
    for count in (200_000, 2_000_000):
        with (work / "rows.jsonl").open("w") as file:
            for position in range(count):
                number = position * 1_000_003 % count  # scrambles the order; each thread has 50 rows
                parent = number - rng.randint(1, number % 50) if number % 50 else None
                row = {"id": f"{number:x}", "title": rng.choice(texts)}
                if parent is not None:
                    row = {"id": row["id"], "parent_id": f"t{1 if parent % 50 else 3}_{parent:x}", "body": row["title"]}
                file.write(json.dumps(row) + "\n")
        measure(f"{count:,} rows", "-c", code, work / "rows.jsonl")


def processes(work: Path, data: str) -> None:
    """The default model at one global batch size, on one thread a process."""
    rates = []
    for count in (1, 2):
        launcher = ["-m", "torch.distributed.run", "--nproc_per_node", count, "--master_addr", "127.0.0.1"]
        flags = [
            "--vectors",
            "random",
            "--max_train_rows",
            20_000,
            "--max_steps",
            150,
            "--per_device_train_batch_size",
            128 // count,
        ]
        train = ["-m", "amr_sarcasm", "train", "--data", data, "--output_dir", work / str(count), "--use_cpu", *flags]
        measure(f"{count} processes", *launcher, *train, env={"OMP_NUM_THREADS": "1"})
        rates.append(json.loads((work / str(count) / "train_results.json").read_text())["train_samples_per_second"])
    print(f"{rates[0]:.0f} and {rates[1]:.0f} pairs a second: {rates[1] / rates[0]:.2f}x")


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (corpus, sarc, vectors, predict, serial, threads, processes)}
    if len(sys.argv) < 2 or sys.argv[1] not in jobs:
        raise SystemExit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        jobs[sys.argv[1]](Path(scratch), *sys.argv[2:])
