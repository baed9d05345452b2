"""Train a new model, or fine-tune one."""

from argparse import ArgumentParser, Namespace
from typing import Any

from ..console import say
from ..markdown import markdown_table, percent
from . import options

_SHOWN = ("accuracy", "precision", "recall", "f1", "auc", "average_precision")


def add_arguments(parser: ArgumentParser) -> None:
    options.add_training(parser)


def _shown(scores: dict[str, Any], metric: str) -> str:
    interval = scores["intervals"].get(metric) if metric in ("accuracy", "f1", "auc") else None
    return "" if scores[metric] is None else percent(scores[metric], interval)


def run(args: Namespace) -> None:
    from ..training.run import train

    results = train(
        args.data, args.output_dir, options.training_settings(args), options.read_options(args), args.training_flags
    )
    if results:
        rows = (
            [split, scores["n"], name, *(_shown(scores, metric) for metric in _SHOWN)]
            for split, models in results["scores"].items()
            for name, scores in models.items()
        )
        print(markdown_table(["split", "n", "model", *_SHOWN], rows))
        say(f"Saved the model in {args.output_dir}." + (f" Pushed it: {results['url']}" if "url" in results else ""))
