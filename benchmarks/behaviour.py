"""How one model takes the forms that people type, rare sarcasm and int8. `benchmarks.quality` prints these."""

import random
from pathlib import Path

import numpy as np
import pandas as pd

from amr_sarcasm import Scorer, load_pairs
from amr_sarcasm.checkpoints import find_model, kind_of
from amr_sarcasm.evaluation.metrics import classification_metrics, intervals, precision_at_share
from amr_sarcasm.markdown import markdown_table, percent
from amr_sarcasm.scoring.probabilities import logit, sigmoid
from amr_sarcasm.training import augmentation

from .sincere_sentences import SENTENCES

Rows = dict[str, list]

_FORMS = {
    "as they are": lambda example, *_: example,
    "without the comment": augmentation.without_comment,
    "among sincere sentences": augmentation.with_more_sentences,
    "in a long sincere text": augmentation.with_a_long_text,
    "with a neutral emoji": augmentation.with_emoji,
    "with a link": augmentation.with_link,
    "with a unit such as km/s": augmentation.with_unit,
    "with /s, so all sarcastic": augmentation.with_marker,
}


def _accuracy(labels: list[int], probabilities: np.ndarray) -> str:
    truth, flagged = np.array(labels, dtype=int), probabilities >= 0.5
    return percent((flagged == truth).mean(), intervals(truth, probabilities)["accuracy"])


def _typed_forms(scorer: Scorer, test: Rows, threads: Rows) -> str:
    examples = list(map(augmentation.Example, test["comment"], test["response"], test["label"], strict=True))[:3000]
    sincere, rng = [text for texts in SENTENCES.values() for text in texts], random.Random(1)
    sets = {f"SARC rows {name}": [form(each, rng, sincere) for each in examples] for name, form in _FORMS.items()}
    sets["FigLang with whole threads"] = list(
        zip(threads["comment"], threads["response"], threads["label"], strict=True)
    )
    rows = []
    for name, members in sets.items():
        comments, responses, labels = zip(*members, strict=True)
        found = scorer.probabilities(comments, responses)
        rows.append(
            [
                name,
                f"{len(labels):,}",
                _accuracy(labels, found),
                percent((found >= 0.5).mean()),
                percent(np.mean(labels)),
            ]
        )
    return markdown_table(["Form", "Rows", "Accuracy", "Flagged", "Sarcastic"], rows)


def _false_alarms(model: str | None) -> str:
    scorers = Scorer(model), Scorer(model, prior=0.05)
    rows = (
        [name, len(texts), *(percent((scorer.probabilities(None, texts) >= 0.5).mean()) for scorer in scorers)]
        for name, texts in SENTENCES.items()
    )
    return markdown_table(
        ["Sincere, model-labelled, no comment", "Sentences", "Flagged", "Flagged with `--prior 0.05`"], rows
    )


def _rare_sarcasm(scorer: Scorer, sarc: dict[str, Rows]) -> str:
    """Thresholds are for default probabilities."""
    held_out, test = (
        (np.array(sarc[split]["label"]), scorer.probabilities(sarc[split]["comment"], sarc[split]["response"]))
        for split in ("validation", "test")
    )
    rows = []
    for share in (0.01, 0.05, 0.5):
        cuts = (
            cut for cut in np.arange(0.5, 1, 0.005) if precision_at_share(held_out[0], held_out[1] >= cut, share) > 0.5
        )
        thresholds = {"the default": 0.5}
        if share < 0.5:
            if lowest := next(cuts, None):
                thresholds["the lowest with most flags right on validation"] = lowest
            thresholds[f"the same flags as `--prior {share}`"] = sigmoid(logit(scorer.prior) - logit(share))
        for name, cut in thresholds.items():
            flagged = test[1] >= cut
            rows.append(
                [
                    f"{share:.0%}",
                    f"{cut:.3f}, {name}",
                    f"{flagged.sum():,}",
                    percent(precision_at_share(test[0], flagged, share)),
                    percent(flagged[test[0] == 1].mean()),
                ]
            )
    return markdown_table(["Share of sarcasm", "`--threshold`", "Test rows flagged", "Precision", "Recall"], rows)


def _arithmetic(model: str | None, test: Rows) -> str:
    texts, rows = (test["comment"], test["response"]), []
    for name, scorer in {"float32": Scorer(model), "int8": Scorer(model, int8=True)}.items():
        together = scorer.probabilities(*texts)
        alone = np.concatenate([scorer.probabilities(*pair) for pair in list(zip(*texts, strict=True))[:2000]])
        scores = classification_metrics(np.array(test["label"]), together)
        moved = np.abs(alone - together[: len(alone)]).max()
        rows.append([name, f"{100 * scores['accuracy']:.2f}", f"{scores['calibration_error']:.3f}", f"{moved:.1e}"])
    return markdown_table(
        ["Arithmetic", "SARC accuracy", "Calibration error", "Most that a batch moved a probability (2,000 pairs)"],
        rows,
    )


def _withheld(scorer: Scorer, data: Path) -> str:
    rows = []
    for name in ("reddit-pairs", "goemotions", "app-reviews"):
        texts = pd.read_parquet(data / "unlabelled" / f"{name}.parquet")["response"][-3000:]
        rows.append([name, f"{len(texts):,}", percent(scorer.scores([("", text) for text in texts]).unreadable.mean())])
    return markdown_table(["Mostly English replies from", "Rows", "Taken for another language"], rows)


def behaviour(model: str, data: Path, split: str) -> dict[str, str]:
    """Tables by title. Only an AMR checkpoint is quick enough for them."""
    if kind_of(find_model(model)) != "checkpoint" or split != "test":
        return {}
    scorer = Scorer(model)
    sarc = {each: load_pairs(data / "sarc-sample" / f"{each}.parquet")[:] for each in ("validation", "test")}
    return {
        "What people type": _typed_forms(scorer, sarc["test"], load_pairs(data / "figlang-reddit/test.jsonl")[:]),
        "Sincere sentences": _false_alarms(model),
        "No verdict": _withheld(scorer, data),
        "When sarcasm is rare": _rare_sarcasm(scorer, sarc),
        "Cheaper arithmetic": _arithmetic(model, sarc["test"]),
    }
