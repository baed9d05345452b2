"""Write each corpus of the recipe as a folder of train and validation rows. No test row is written."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.held_out import app_reviews

from . import composing

COLUMNS = ["comment", "response", "label"]
Splits = dict[str, pd.DataFrame]

_HELD_OUT_ROWS = 300  # of a corpus that comes with no validation rows
_PUBLIC = "reddit-more isarcasm figlang-twitter forums csc sign flute semeval-2018 twins singles".split()
_IN_MANY_LANGUAGES = ("tweets-ptacek", "tweets-ghosh")


def _read(folder: Path) -> Splits:
    splits = {
        split: pd.read_parquet(path)[COLUMNS]
        for split in ("train", "validation")
        if (path := folder / f"{split}.parquet").exists()
    }
    if "validation" not in splits:
        splits["validation"] = splits["train"].sample(_HELD_OUT_ROWS, random_state=0)
        splits["train"] = splits["train"].drop(splits["validation"].index)
    return splits


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d]+", re.sub(r"https?://\S+|[@#]\w+", "", text.lower()))


def _in_english(rows: pd.DataFrame, english: set[str]) -> pd.DataFrame:
    """Their foreign rows are nearly all sincere, and would put foreign words in the vocabulary."""
    return rows[[sum(word in english for word in words) > 0.65 * len(words) for words in map(_words, rows["response"])]]


def table(rows: list[composing.Row]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=COLUMNS).drop_duplicates()


def held_apart(written: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Validation gets parts of its own, since new combinations of trained parts would prove little."""
    validation = written.sample(frac=0.05, random_state=0)
    return written.drop(validation.index), validation


def labelled_corpora(data: Path) -> Iterator[tuple[str, Splits]]:
    yield "sarc-sample", (sarc := _read(data / "sarc-sample"))
    for name in _PUBLIC:
        yield name, _read(data / "corpora" / name)
    counts = Counter(word for text in sarc["train"]["response"] for word in _words(text))
    english = {word for word, _ in counts.most_common(10_000)}
    for name in _IN_MANY_LANGUAGES:
        yield name, {split: _in_english(rows, english) for split, rows in _read(data / "corpora" / name).items()}
    yield "praise", {split: app_reviews(data, "positive", split) for split in ("train", "validation")}

    train, validation = held_apart(composing.parts("situations"))
    for name, compose in (("situations", composing.pairs), ("situations-joined", composing.joined)):
        yield name, {"train": table(compose(train, 40)), "validation": table(compose(validation, 3))}


def write(name: str, splits: Splits, folder: Path) -> None:
    (folder / name).mkdir(parents=True, exist_ok=True)
    for split, rows in splits.items():
        rows.to_parquet(folder / name / f"{split}.parquet", index=False)


def written_situations() -> tuple[pd.DataFrame, pd.DataFrame]:
    train, validation = held_apart(composing.parts("situations"))
    more = held_apart(composing.parts("more_situations"))
    return pd.concat([train, more[0]]), pd.concat([validation, more[1]])


def student_corpora(mined: pd.DataFrame, held_out: list[str]) -> Iterator[tuple[str, Splits]]:
    written, qualities = written_situations(), held_apart(composing.parts("qualities"))
    claims = composing.claimed(qualities[0])
    experiences, short = held_apart(composing.parts("experiences")), composing.parts("short_situations")
    singles = composing.joined(written[0], 10) + composing.joined(short, 20) + composing.framed(experiences[0])
    singles += [("", composing.sentences(comment, claim), label) for comment, claim, label in claims]
    real = held_apart(mined)
    mentions = composing.mentions(mined["bad"].tolist())
    composed = {
        "written-mentions": ([row for at, row in enumerate(mentions) if at % 21], mentions[::21]),
        "written-pairs": (composing.pairs(written[0], 40) + composing.pairs(short, 80), composing.pairs(written[1], 3)),
        "written-claims": (claims, composing.claimed(qualities[1])),
        "mined-pairs": (composing.pairs(real[0], 3), composing.pairs(real[1][:300], 1)),
        "written-singles": (composing.with_emoji(singles) + composing.remarks(8), composing.framed(experiences[1])),
    }
    for name, splits in composed.items():
        kept = (
            [row for row in rows if not any(each in f"{row[0]} {row[1]}".lower() for each in held_out)]
            for rows in splits
        )
        yield (
            name,
            dict(zip(("train", "validation"), (pd.DataFrame(rows, columns=COLUMNS) for rows in kept), strict=True)),
        )
