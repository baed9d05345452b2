"""Build the shipped models as recipe.toml says. A stopped build resumes, and a finished run is not repeated.

python -m scripts.pretrained DATA_FOLDER [STEP ...]

The default steps rebuild the student from the shipped teacher and its kept scores.
"""

import argparse
import shlex
import subprocess
import sys
from pathlib import Path

from amr_sarcasm.training.run_folder import RESULTS
from amr_sarcasm.training.teachers import Teacher

from . import corpora, mining, shipping, transfer
from .recipe import BUILD, CORPORA, RECIPE, SCORES


def train(run: str, *more: object) -> None:
    if (BUILD / run / RESULTS).exists():
        return
    weights = RECIPE[run]["weights"]
    flags = [
        *("--data", *(CORPORA / name for name in weights), "--data_weights", *weights.values()),
        *("--dataset_name", *weights, "--license", "mit", "--output_dir", BUILD / run),
        *shlex.split(RECIPE[run]["flags"]),
        *more,
    ]
    subprocess.run([sys.executable, "-m", "amr_sarcasm", "train", *map(str, flags)], check=True)


def prepare(data: Path) -> None:
    for name, splits in corpora.labelled_corpora(data):
        corpora.write(name, splits, CORPORA)


def teacher(data: Path) -> None:
    train("teacher")
    shipping.ship_teacher(BUILD / "teacher")


def mine(data: Path) -> None:
    scorer = Teacher("teacher", None, use_cpu=False, scores=str(SCORES))
    mined = mining.situations(data, CORPORA, scorer, corpora.written_situations()[0])
    for name, splits in corpora.student_corpora(mined, RECIPE["held_out"]):
        corpora.write(name, splits, CORPORA)
    transfer.unlabelled(data, CORPORA).to_parquet(CORPORA / "unlabelled.parquet", index=False)


def reader(data: Path) -> None:
    train("reader")


def student(data: Path) -> None:
    taught = [RECIPE["teacher_weights"].get(name, 0) for name in RECIPE["student"]["weights"]]
    teaching = ["--teacher", "teacher", "--teacher_scores", SCORES, "--teacher_weight", *taught]
    train("student", "--model", BUILD / "reader", "--unlabeled", CORPORA / "unlabelled.parquet", *teaching)


def ship(data: Path) -> None:
    shipping.ship_student(BUILD / "student", data)


STEPS = {step.__name__: step for step in (prepare, teacher, mine, reader, student, ship)}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("steps", nargs="*", help=f"some of {', '.join(STEPS)} (default: all but teacher)")
args = parser.parse_args()
for name in args.steps or [name for name in STEPS if name != "teacher"]:
    STEPS[name](args.data)
