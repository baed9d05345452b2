"""Flags that several commands share."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Container
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from ..columns import ReadOptions
from ..console import say
from ..training.settings import Settings

if TYPE_CHECKING:
    from ..scoring.scorer import Scorer

_READ_HELP = {
    "comment_column": "the context's column; '' for none",
    "response_column": "the column to judge",
    "label_column": "the labels' column",
    "id_column": "with --parent_column, build each row's context from its ancestors",
    "parent_column": "the column that holds the parent's id",
    "encoding": "for text that is not UTF-8, UTF-16 or Windows-1252",
    "sheet": "the worksheet, if an xlsx file has several tables",
}


def add_model(parser: ArgumentParser, **options: Any) -> None:
    parser.add_argument("--model", help="a folder or hub name, or 'teacher' (default: the shipped model)", **options)


def add_data(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        required=True,
        nargs="+",
        help="folders of train/validation/test tables, tables, or sarc[:CONFIG[:FOLDER]]",
    )


def add_reading(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading tables")
    for name, help_text in _READ_HELP.items():
        group.add_argument(f"--{name}", metavar="NAME", help=help_text)


def read_options(args: Namespace) -> ReadOptions:
    return ReadOptions(**{name: getattr(args, name) for name in _READ_HELP})


def add_scoring(parser: ArgumentParser, **model_options: Any) -> None:
    add_model(parser, **model_options)
    parser.add_argument(
        "--prior", type=float, help="the share of sarcasm you expect, such as 0.05 (default: as in training)"
    )
    parser.add_argument(
        "--threshold", type=float, help="flag a response from this probability (default: the model's, usually 0.5)"
    )
    parser.add_argument("--use_cpu", action="store_true", help="leave a GPU unused")
    parser.add_argument("--int8", action="store_true", help="round the arithmetic: faster, and slightly less exact")
    parser.add_argument("--threads", type=int, help="how many cores to use (default: all)")
    parser.add_argument("--sarcasm_label", metavar="NAME", help="another classifier's label for sarcasm, if unclear")


def load_scorer(args: Namespace, quietly: bool = False, **instead: Any) -> Scorer:
    from ..scoring.scorer import Scorer

    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # each core tokenizes its own rows
    settings = {name: getattr(args, name) for name in ("model", "prior", "threshold", "int8", "threads")}
    settings.update(device="cpu" if args.use_cpu else None, label=args.sarcasm_label, **instead)
    scorer = Scorer(**settings)
    if quietly:
        return scorer
    source = "as in training; change it with --prior" if args.prior is None else "from --prior"
    say(
        f"Assuming that {scorer.prior:.1%} of responses are sarcastic ({source}). Flagging from {scorer.threshold:.3g}."
    )
    return scorer


def add_training(parser: ArgumentParser, without: Container[str] = ()) -> None:
    add_data(parser)
    parser.add_argument("--output_dir", required=True, help="a new folder, or that of a run to resume")
    group = parser.add_argument_group("model and recipe")
    for field in fields(Settings):
        if field.name not in without:
            group.add_argument(f"--{field.name}", **field.metadata)
    add_reading(parser)
    parser.epilog = "Also takes any flag of transformers' TrainingArguments, such as --max_steps, --seed or --use_cpu."
    parser.set_defaults(training_flags=[])


def training_settings(args: Namespace) -> Settings:
    return Settings(**{field.name: getattr(args, field.name) for field in fields(Settings) if field.name in args})
