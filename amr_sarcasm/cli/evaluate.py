"""Measure a model on labelled pairs."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..markdown import markdown_table
from ..saving import refuse_filled_folder
from . import options


def add_arguments(parser: ArgumentParser) -> None:
    options.add_data(parser)
    parser.add_argument(
        "--split", choices=("train", "validation", "test"), default="test", help="of a folder or SARC (default: test)"
    )
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")
    parser.add_argument(
        "--report", type=Path, metavar="DIR", help="also write plots, tables and the worst mistakes to a new folder"
    )
    options.add_scoring(parser)
    options.add_reading(parser)


def run(args: Namespace) -> None:
    from ..data.loading import load_split
    from ..evaluation.summary import evaluate, summary_rows

    if args.report:
        refuse_filled_folder(args.report)
    name, split, rows = load_split(args.data, options.read_options(args), args.split)
    evaluation = evaluate(options.load_scorer(args), rows[:], name, split, with_prior=args.prior is not None)
    if args.report:
        from ..evaluation.report import write_report

        write_report(evaluation, args.report)
    if args.json:
        print(json.dumps(evaluation.summary))
    else:
        print(f"{name}, {split}: n = {len(rows):,}\n")
        print(markdown_table(["Measure", "Value", "95% interval"], summary_rows(evaluation.summary)))
