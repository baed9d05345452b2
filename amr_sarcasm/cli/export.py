"""Write a model as ONNX, for faster scoring without torch."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..console import say
from . import options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--output_dir", type=Path, required=True, help="a new folder; it then works as --model")
    parser.add_argument("--int8", action="store_true", help="quantise the weights: smaller and about twice as fast")
    options.add_model(parser)


def run(args: Namespace) -> None:
    from ..exporting.export import export

    difference = export(args.model, args.output_dir, args.int8)
    say(
        f"Wrote {args.output_dir}. On check batches, its probabilities are within {difference:.2g} of the checkpoint's."
    )
