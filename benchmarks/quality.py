"""How good a model is, beside baselines from the same rows. Prints Markdown.

python -m benchmarks.quality SARC_SAMPLE_FOLDER FIGLANG_FOLDER [--model M] [--teacher T [--teacher_reads response]]
"""

import argparse
import json
import random
import re
import tempfile
from pathlib import Path

import numpy as np
import torch

from amr_sarcasm import Scorer, load_pairs
from amr_sarcasm.evaluation.metrics import classification_metrics, intervals, precision_at_share
from amr_sarcasm.exporting.export import export
from amr_sarcasm.markdown import markdown_table, percent
from amr_sarcasm.scoring.probabilities import logit, sigmoid
from amr_sarcasm.study.baselines import fit_bag_of_words
from amr_sarcasm.training import augmentation
from amr_sarcasm.training.arguments import has_fast_bfloat16
from amr_sarcasm.training.teachers import Teacher

from .sincere_sentences import SENTENCES

Rows = dict[str, list]

_FORMS = {
    "as they are": lambda example, *_: example,
    "without the comment": augmentation.without_comment,
    "among sincere sentences": augmentation.with_more_sentences,
    "with emoji": augmentation.with_emoji,
    "with a link": augmentation.with_link,
    "with a unit such as km/s": augmentation.with_unit,
    "with /s, so all sarcastic": augmentation.with_marker,
}


def _accuracy(labels: list[int], probabilities: np.ndarray) -> str:
    truth, flagged = np.array(labels, dtype=int), probabilities >= 0.5
    return percent((flagged == truth).mean(), intervals(truth, flagged)["accuracy"])


def _against_baselines(scorer: Scorer, teacher: Teacher | None, sarc: dict[str, Rows], figlang: Rows) -> str:
    words = fit_bag_of_words(sarc["train"], sarc["validation"])
    models = {
        "this model": scorer.probabilities,
        "word and character TF-IDF of the response": lambda _, responses: words.predict_proba(responses)[:, 1],
        "majority class of train": lambda _, responses: np.full(len(responses), np.mean(sarc["train"]["label"])),
    }
    if teacher:
        models[f"{teacher.config.model_type} teacher"] = lambda *texts: sigmoid(teacher.log_odds(*texts))
    rows = (
        [
            name,
            *(_accuracy(each["label"], score(each["comment"], each["response"])) for each in (sarc["test"], figlang)),
        ]
        for name, score in models.items()
    )
    header = [
        "Trained on the same rows",
        f"SARC sample test ({len(sarc['test']['label']):,})",
        f"FigLang test, last turn as context ({len(figlang['label']):,})",
    ]
    return markdown_table(header, rows)


def _typed_forms(scorer: Scorer, test: Rows, figlang: Rows, threads: Rows) -> str:
    examples = list(map(augmentation.Example, test["comment"], test["response"], test["label"]))
    sincere, rng = [each.response for each in examples if not each.target], random.Random(1)
    sets = {f"test rows {name}": [form(each, rng, sincere) for each in examples] for name, form in _FORMS.items()}
    natural = zip(figlang["comment"], figlang["response"], figlang["label"], strict=True)
    sets["FigLang replies of several sentences"] = [each for each in natural if re.search(r"[.!?]\s+\w", each[1])]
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
    with tempfile.TemporaryDirectory() as folder:
        export(model, Path(folder), int8=True)
        for name, source in {"float32": model, "bfloat16": model, "int8": folder}.items():
            if name == "bfloat16" and not has_fast_bfloat16(use_cpu=True):
                continue  # the LSTMs would multiply in float32
            scorer = Scorer(source, device="cpu")
            with torch.autocast("cpu", enabled=name == "bfloat16"):
                together = scorer.probabilities(*texts)
                alone = np.concatenate([scorer.probabilities(*pair) for pair in list(zip(*texts, strict=True))[:2000]])
            scores = classification_metrics(np.array(test["label"]), together)
            moved = np.abs(alone - together[: len(alone)]).max()
            rows.append([name, f"{100 * scores['accuracy']:.2f}", f"{scores['calibration_error']:.3f}", f"{moved:.1e}"])
    return markdown_table(
        ["Arithmetic", "Test accuracy", "Calibration error", "Most that a batch moved a probability (2,000 pairs)"],
        rows,
    )


def measure(sarc_folder: Path, figlang_folder: Path, model: str | None, teacher: str | None, reads: str) -> str:
    sarc = {split: load_pairs(sarc_folder / f"{split}.parquet")[:] for split in ("train", "validation", "test")}
    threads = load_pairs(figlang_folder / "test.jsonl")[:]
    with (figlang_folder / "test.jsonl").open(encoding="utf-8") as file:
        figlang = threads | {"comment": [json.loads(line)["context"][-1] for line in file]}
    scorer = Scorer(model)
    large = Teacher(teacher, None, not torch.cuda.is_available(), reads) if teacher else None
    sections = {
        "Accuracy beside baselines": _against_baselines(scorer, large, sarc, figlang),
        "What people type": _typed_forms(scorer, sarc["test"], figlang, threads),
        "False alarms": _false_alarms(model),
        "When sarcasm is rare": _rare_sarcasm(scorer, sarc),
        "Cheaper arithmetic": _arithmetic(model, sarc["test"]),
    }
    return "\n\n".join(f"### {title}\n\n{table}" for title, table in sections.items())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sarc", type=Path)
    parser.add_argument("figlang", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--teacher")
    parser.add_argument("--teacher_reads", choices=["pair", "response"], default="pair")
    args = parser.parse_args()
    print(measure(args.sarc, args.figlang, args.model, args.teacher, args.teacher_reads))
