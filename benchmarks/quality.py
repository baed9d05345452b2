"""Score any models on every test set, beside TF-IDF trained on the shipped model's mix. Prints Markdown.

python -m benchmarks.quality DATA_FOLDER [--model pretrained teacher ...] [--split validation]

The mix is read from where `make pretrained STEPS="prepare mine"` leaves it. A slow model's scores are kept.
"""

import argparse
import statistics
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from amr_sarcasm import Scorer
from amr_sarcasm.checkpoints import find_model, kind_of
from amr_sarcasm.evaluation.metrics import central_95, classification_metrics, resampled
from amr_sarcasm.markdown import markdown_table, percent
from amr_sarcasm.scoring.probabilities import sigmoid
from amr_sarcasm.study.baselines import fit_bag_of_words
from amr_sarcasm.training.teachers import Teacher
from scripts.pretrained.recipe import CORPORA as MIX
from scripts.pretrained.recipe import RECIPE

from .behaviour import behaviour
from .held_out import CORPORA, held_out_sets

Model = Callable[[Sequence[str], Sequence[str]], np.ndarray]

# F1 on the official tests, by large transformers or their ensembles trained on that one corpus.
_SPECIALISTS = {"isarcasm": "60.5", "semeval-2018": "71", "figlang-twitter": "79 (second place)"}


class Measured(NamedTuple):
    comparison: str
    behaviour: str  # of the first model alone
    error_rates: dict[str, float]  # the mean over the sets that have both labels


def _bag_of_words() -> Model:
    """Each corpus has its weight in the mix, shared equally between its labels."""
    parts = []
    for name, weight in RECIPE["student"]["weights"].items():
        if weight:
            rows = pd.read_parquet(MIX / name / "train.parquet")
            shares = rows["label"].map(rows["label"].value_counts(normalize=True))
            parts.append(rows.assign(weight=weight / shares / rows["label"].nunique()))
    train = pd.concat(parts).groupby(["response", "label"], as_index=False)["weight"].sum()
    model = fit_bag_of_words(
        train.to_dict("list"), pd.read_parquet(MIX / "sarc-sample/validation.parquet").to_dict("list")
    )
    return lambda _, responses: model.predict_proba(responses)[:, 1]


def _model(name: str) -> Model:
    if kind_of(find_model(name)) in ("checkpoint", "export"):
        return Scorer(name).probabilities
    teacher = Teacher(name, None, use_cpu=False)
    return lambda *texts: sigmoid(teacher.log_odds(*texts))


class _Result:
    def __init__(self, model: Model, rows: dict[str, list]) -> None:
        labels, found = np.array(rows["label"]), model(rows["comment"], rows["response"])
        self.scores, self.samples = classification_metrics(labels, found), resampled(labels, found)
        alone = model([""] * len(labels), rows["response"]) if any(rows["comment"]) else None
        self.alone = None if alone is None else classification_metrics(labels, alone)

    def cell(self, metric: str) -> str:
        return percent(self.scores[metric], central_95(self.samples[metric]))


def _mean_auc(results: list[_Result]) -> str:
    samples = np.mean([result.samples["auc"] for result in results], axis=0)
    return percent(np.mean([result.scores["auc"] for result in results]), central_95(samples))


def _sections(tables: dict[str, str]) -> str:
    return "\n\n".join(f"### {title}\n\n{table}" for title, table in tables.items())


def measure(data: Path, names: Sequence[str], split: str = "test", baseline: bool = True) -> Measured:
    sets = held_out_sets(data, split)
    models = {name: _model(name) for name in names} | ({"TF-IDF": _bag_of_words()} if baseline else {})
    results = {each: [_Result(model, rows) for model in models.values()] for each, rows in sets.items()}
    praise = results.pop("praise")

    def rows(metric: str, chosen: Sequence[str] = tuple(results)) -> list[list[str]]:
        return [
            [f"{each} ({len(sets[each]['label']):,})", *(result.cell(metric) for result in results[each])]
            for each in chosen
        ]

    means = [_mean_auc([results[each][at] for each in CORPORA]) for at in range(len(models))]
    majorities = (percent(max(share := np.mean(sets[each]["label"]), 1 - share)) for each in results)
    others = [
        [
            f"positive app reviews flagged ({len(sets['praise']['label']):,})",
            *(percent(1 - each.scores["accuracy"], central_95(1 - each.samples["accuracy"])) for each in praise),
        ],
        [
            "calibration error on sarc-sample",
            *(percent(each.scores["calibration_error"]) for each in results["sarc-sample"]),
        ],
    ]
    alone = [
        [each, *(f"{percent(one.scores['auc'])}, {percent(one.alone['auc'])}" for one in found)]
        for each, found in results.items()
        if found[0].alone
    ]
    header = [f"{split.capitalize()} set (rows)", *models]
    tables = {
        "AUC": markdown_table(header, [*rows("auc"), [f"**mean of {', '.join(CORPORA)}**", *means]]),
        "Accuracy": markdown_table(
            [*header, "majority"], [[*row, most] for row, most in zip(rows("accuracy"), majorities, strict=True)]
        ),
        "F1 beside specialists": markdown_table(
            [*header, "published best, trained on that corpus"],
            [[*row, best] for row, best in zip(rows("f1", list(_SPECIALISTS)), _SPECIALISTS.values(), strict=True)],
        ),
        "AUC with the comment, and without": markdown_table([f"{split.capitalize()} set", *models], alone),
        "False alarms and calibration": markdown_table(["", *models], others),
    }
    preface = (
        "`pretrained` is the shipped AMR, and `teacher` the RoBERTa adapter that taught it. "
        "In percent, with 95% bootstrap intervals, flagging from 0.5. Every row is scored, even one that would get no "
        "verdict. TF-IDF is a logistic regression on the response's words and characters, trained on the same "
        "labelled mix."
    )
    errors = {
        name: round(1 - statistics.fmean([found[at].scores["accuracy"] for found in results.values()]), 3)
        for at, name in enumerate(names)
    }
    return Measured(f"{preface}\n\n{_sections(tables)}", _sections(behaviour(names[0], data, split)), errors)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", nargs="+", default=["pretrained", "teacher"])
    parser.add_argument("--split", choices=("validation", "test"), default="test")
    parser.add_argument("--no_baseline", action="store_true", help="leave out TF-IDF, which takes minutes to fit")
    args = parser.parse_args()
    print(*measure(args.data, args.model, args.split, not args.no_baseline)[:2], sep="\n\n")
