"""Text without labels, on which the student learns the teacher's scores. No validation or test row is in it."""

import re
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.held_out import app_reviews, held_out_sets

COLUMNS = ["comment", "response"]


def train_rows(corpora: Path, name: str) -> pd.DataFrame:
    return pd.read_parquet(corpora / name / "train.parquet")


def sample(rows: pd.DataFrame | pd.Series, most: int) -> pd.DataFrame | pd.Series:
    return rows.sample(min(most, len(rows)), random_state=0)


def word_counts(texts: pd.Series) -> pd.Series:
    return texts.str.split().str.len()


def sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+|\n+", text.strip())


def alone(responses: pd.Series) -> pd.DataFrame:
    return pd.DataFrame({"comment": "", "response": responses})


def _passages(posts: pd.Series) -> pd.Series:
    """Each sentence, and each two in a row. The teacher then says which part of a long post is sarcastic."""
    split = posts.map(sentences)
    found = pd.concat([split, split.map(lambda parts: list(map(" ".join, zip(parts[::2], parts[1::2], strict=False))))])
    found = found.explode().dropna()
    return found[word_counts(found).between(3, 60)]


def _earlier_turns(threads: pd.Series) -> pd.DataFrame:
    turns = threads.str.split("\n")
    pairs = [pair for each in turns for pair in zip(["", *each], each, strict=False)]
    return pd.DataFrame(pairs, columns=COLUMNS).drop_duplicates()


def unlabelled(data: Path, corpora: Path) -> pd.DataFrame:
    train = partial(train_rows, corpora)
    pairs = pd.read_parquet(data / "unlabelled/reddit-pairs.parquet")
    is_long = word_counts(pairs["response"]) > 40
    everyday = pd.read_parquet(data / "unlabelled/goemotions.parquet")["response"]
    told, parents = train("csc"), train("sarc-sample")["comment"].drop_duplicates()
    parts = [
        sample(pairs[~is_long], 8000),
        sample(pairs[is_long], 1500),
        alone(sample(everyday[~everyday.str.contains(r"\[[A-Z]+\]")], 45_000)),
        app_reviews(data, "negative", "train"),
        # The student lags most on forums, threads and told situations, so these are more text of their kinds.
        alone(_passages(train("forums")["response"])),
        alone(sample(parents[word_counts(parents).between(15, 70)], 16_000)),
        sample(_earlier_turns(train("figlang-twitter")["comment"]), 9000),
        alone(told["response"]),
        told.assign(comment=told["comment"].sample(frac=1, random_state=0).to_numpy()),
    ]
    rows = pd.concat(parts)[COLUMNS].drop_duplicates()
    held_out = (each["response"] for split in ("validation", "test") for each in held_out_sets(data, split).values())
    return rows[~rows["response"].isin({text for texts in held_out for text in texts})]
