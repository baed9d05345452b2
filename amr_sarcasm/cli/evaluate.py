"""Measure a model on labelled pairs, or compare several."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..markdown import markdown_table
from ..saving import refuse_taken_names
from . import options


def add_arguments(parser: ArgumentParser) -> None:
    options.add_data(parser)
    parser.add_argument(
        "--split", choices=("train", "validation", "test"), default="test", help="of a folder or SARC (default: test)"
    )
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")
    parser.add_argument(
        "--report", type=Path, metavar="DIR", help="also write plots, tables and the worst mistakes into a folder"
    )
    options.add_scoring(parser, nargs="+", action="extend")
    options.add_reading(parser)


def run(args: Namespace) -> None:
    from ..data.loading import load_split
    from ..evaluation import summary

    models = list(dict.fromkeys(args.model or ["pretrained"]))
    if args.report:
        from ..evaluation.report import FILES, write_report

        if len(models) > 1:
            raise ValueError(f"--report is for one model, found {len(models)}. Run it for each.")
        refuse_taken_names(args.report, FILES)
    name, split, rows = load_split(args.data, options.read_options(args), args.split)
    scorers = {model: options.load_scorer(args, quietly=len(models) > 1, model=model) for model in models}
    evaluations = summary.evaluate(scorers, rows[:], name, split, with_prior=args.prior is not None)
    first = evaluations[models[0]]
    if args.report:
        write_report(first, args.report)
    if args.json and len(models) > 1:
        summaries = {model: each.summary for model, each in evaluations.items()}
        print(json.dumps({"models": summaries, "differences": summary.differences(evaluations)}))
    elif args.json:
        print(json.dumps(first.summary))
    else:
        print(f"{name}, {split}: n = {first.summary['n']:,}\n")
        alone = markdown_table(["Measure", "Value", "95% interval"], summary.summary_rows(first.summary))
        print(summary.comparison_table(evaluations) if len(models) > 1 else alone)
