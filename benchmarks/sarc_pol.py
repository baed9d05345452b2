"""AMR, the CNN and the bag of words on SARC's official pol-balanced split. Prints Markdown.

python -m benchmarks.sarc_pol DATA_FOLDER OUTPUT_FOLDER

No labelled row comes from outside its train file. Repeat the command to resume.
"""

import argparse
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from amr_sarcasm.columns import ReadOptions
from amr_sarcasm.data.loading import load_training_data
from amr_sarcasm.training.run_folder import RESULTS
from scripts.pretrained.transfer import alone, sample, sentences, word_counts

# The teacher all but skips the comment, as the unlabelled text has none.
_TEACHER = "--model FacebookAI/roberta-base --max_comment_length 1 --num_train_epochs 2 --augment 0"
_MODELS = "--variants full cnn bag_of_words --seeds 1 2 3 --augment 0"
_TAUGHT = "--teacher_reads response --max_comment_length 12 --dropout 0.15 --word_dropout 0.05"
_SPLIT_SEED = 42  # amr's default, so the teacher and its students hold out the same rows


def _amr(*words: object) -> None:
    subprocess.run([sys.executable, "-m", "amr_sarcasm", *map(str, words)], check=True)


def _most_alike(candidates: pd.Series, responses: pd.Series, count: int) -> pd.Series:
    """Those that a bag of words most readily takes for one of `responses`."""
    others = sample(candidates, 3 * len(responses))
    judge = make_pipeline(TfidfVectorizer(min_df=2, sublinear_tf=True), LogisticRegression(max_iter=300))
    judge.fit([*others, *responses], np.repeat([0, 1], [len(others), len(responses)]))
    return candidates.iloc[np.argsort(-judge.decision_function(candidates))[:count]]


def _spliced(responses: pd.Series, count: int) -> pd.Series:
    """The start of one response and the end of another."""
    rng, split = random.Random(0), [words for words in responses.str.split() if len(words) > 3]
    pairs = (rng.sample(split, 2) for _ in range(count))
    return pd.Series([" ".join(a[: rng.randint(1, len(a) - 1)] + b[rng.randint(1, len(b) - 1) :]) for a, b in pairs])


def unlabelled(data: Path) -> pd.DataFrame:
    """Sentences of the training comments, raw Reddit sentences on like topics, and spliced training responses."""
    splits = load_training_data([str(data / "sarc-pol")], ReadOptions(), _SPLIT_SEED).splits
    train = splits["train"].to_pandas()

    def reply_sized(texts: pd.Series) -> pd.Series:
        found = texts.map(sentences).explode().drop_duplicates()
        return found[word_counts(found).between(3, 28) & ~found.str.contains(r"http|&gt;|^>|/s\b")]

    raw = pd.read_parquet(data / "unlabelled/reddit-pairs.parquet")
    texts = pd.concat(
        [
            reply_sized(train["comment"]),
            _most_alike(reply_sized(pd.concat([raw["comment"], raw["response"]])), train["response"], 30_000),
            _spliced(train["response"], 30_000),
        ]
    )
    held_out = {text for split in ("validation", "test") for text in splits[split]["response"][:]}
    return alone(texts[~texts.isin(held_out)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    pol, teacher, text = args.data / "sarc-pol", args.output / "teacher", args.output / "unlabelled.parquet"
    if not (teacher / RESULTS).exists():
        _amr("train", "--data", pol, "--output_dir", teacher, *_TEACHER.split())
    unlabelled(args.data).to_parquet(text, index=False)
    _amr("ablate", "--data", pol, "--output_dir", args.output / "alone", *_MODELS.split())
    taught = ["--teacher", teacher, "--unlabeled", text, *_TAUGHT.split()]
    _amr("ablate", "--data", pol, "--output_dir", args.output / "taught", *_MODELS.split(), *taught)
    _amr("evaluate", "--data", pol, "--model", teacher, "--int8")
