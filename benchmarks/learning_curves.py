"""What `amr train --model` gains from 100, 400 and 1,600 labels, beside its start and TF-IDF. Prints Markdown.

python -m benchmarks.learning_curves DATA_FOLDER OUTPUT_FOLDER [--corpus NAME ...] [--sizes N ...]

Repeat the command to resume.
"""

import argparse
import itertools
import tempfile
import time
from pathlib import Path

import pandas as pd

from amr_sarcasm import Scorer
from amr_sarcasm.columns import ReadOptions
from amr_sarcasm.evaluation.metrics import auc
from amr_sarcasm.markdown import markdown_table, percent
from amr_sarcasm.saving import read_json, write_json
from amr_sarcasm.study.baselines import fit_bag_of_words
from amr_sarcasm.training.run import train
from amr_sarcasm.training.settings import Settings

from .held_out import held_out_sets
from .release import check_out_release

_UNSEEN_BY_THE_SHIPPED_MODEL = "figlang-reddit"  # the others start from release 0.1.0's model, which saw only SARC
_CORPORA = ("isarcasm", "figlang-twitter", "forums", "csc", _UNSEEN_BY_THE_SHIPPED_MODEL)
_SEEDS = (1, 2, 3)


def _pool(data: Path, corpus: str) -> pd.DataFrame:
    if corpus == "figlang-reddit":
        return pd.DataFrame(held_out_sets(data, "validation")[corpus])
    return pd.read_parquet(data / "corpora" / corpus / "train.parquet", columns=["comment", "response", "label"])


def _run(data: Path, corpus: str, start: str, size: int, seed: int) -> dict[str, float]:
    pool, test = _pool(data, corpus).sample(frac=1, random_state=seed), pd.DataFrame(held_out_sets(data)[corpus])
    labels, texts = test["label"].to_numpy(), (test["comment"], test["response"])
    # TF-IDF alone gets 300 more labels, on which to choose its strength.
    words = fit_bag_of_words(pool[:size].to_dict("list"), pool[-300:].to_dict("list"))
    with tempfile.TemporaryDirectory() as scratch:
        table, folder = f"{scratch}/labels.parquet", f"{scratch}/model"
        pool[:size].to_parquet(table, index=False)
        began = time.perf_counter()
        train([table], folder, Settings(model=start), ReadOptions(), ["--seed", str(seed), "--disable_tqdm", "true"])
        seconds = time.perf_counter() - began
        answers = {
            "tuned": Scorer(folder).log_odds(*texts),
            "start": Scorer(start).log_odds(*texts),
            "words": words.decision_function(test["response"]),
        }
    return {name: auc(labels, found) for name, found in answers.items()} | {"seconds": seconds}


def _table(runs: pd.DataFrame) -> str:
    def row(name: str, size: int, found: pd.DataFrame) -> list[str]:
        gains = found["tuned"] - found["start"]
        return [
            f"{size:,}",
            name,
            *(percent(found[model].mean()) for model in ("tuned", "start", "words")),
            percent(gains.mean(), (gains.min(), gains.max())),
            f"{found['seconds'].median():.0f}",
        ]

    rows = []
    for size, found in runs.groupby("size"):
        rows += [row(corpus, size, each) for corpus, each in found.groupby("corpus", sort=False)]
        rows.append(row("**mean**", size, found))
    return markdown_table(["Labels", "Corpus", "Fine-tuned", "Its start", "TF-IDF", "Gain (range)", "Seconds"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--corpus", nargs="+", choices=_CORPORA, default=_CORPORA)
    parser.add_argument("--sizes", nargs="+", type=int, default=(100, 400, 1600))
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)
    runs = []
    with tempfile.TemporaryDirectory() as scratch:
        released = str(check_out_release(Path(scratch)) / "modeling_amr/pretrained")
        for size, corpus, seed in itertools.product(args.sizes, args.corpus, _SEEDS):
            if not (path := args.output / f"{corpus}-{size}-{seed}.json").exists():
                start = "pretrained" if corpus == _UNSEEN_BY_THE_SHIPPED_MODEL else released
                write_json(path, _run(args.data, corpus, start, size, seed))
            runs.append(read_json(path) | {"corpus": corpus, "size": size})
    print(_table(pd.DataFrame(runs)))
