"""Rerun the paper's study: eleven variants and two baselines."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..training.settings import VARIANTS
from . import options

_MODELS = (*VARIANTS, "bag_of_words", "cnn")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3], help="one run for each (default: 1 2 3)")
    parser.add_argument(
        "--variants", nargs="+", choices=_MODELS, default=_MODELS, metavar="NAME", help=f"some of {', '.join(_MODELS)}"
    )
    options.add_training(parser, without=("model", "variant", "folds", "weights_dtype", "dataset_name", "license"))


def run(args: Namespace) -> None:
    from ..study.ablation import ablate

    settings, reading = options.training_settings(args), options.read_options(args)
    seeds = list(dict.fromkeys(args.seeds))
    print(
        ablate(args.data, Path(args.output_dir), settings, reading, args.training_flags, args.variants, seeds), end=""
    )
