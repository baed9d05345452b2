"""Score one pair, or every row of a table."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from . import options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", metavar="FILE", help="CSV, TSV, JSON, JSONL, Parquet or xlsx; - for standard input"
    )
    parser.add_argument("--comment", help="one pair's context")
    parser.add_argument("--response", help="one pair's response")
    parser.add_argument("--output", type=Path, help="a .csv, .tsv, .jsonl or .parquet file (default: standard output)")
    parser.add_argument(
        "--on_error", choices=("stop", "skip"), default="stop", help="what a broken row does (default: stop)"
    )
    parser.add_argument("--rejects", type=Path, help="where skipped rows go (default: OUTPUT.rejects.jsonl)")
    options.add_scoring(parser)
    options.add_reading(parser)


def run(args: Namespace) -> None:
    if args.response is not None and not args.files and not args.output:
        print(json.dumps(options.load_scorer(args).predict([args.comment], [args.response])[0]))
    elif args.files and args.response is None and args.comment is None:
        from ..prediction import score_files

        named_after = args.output or Path("stdin" if args.files[0] == "-" else args.files[0]).name
        rejects = (args.rejects or Path(f"{named_after}.rejects.jsonl")) if args.on_error == "skip" else None
        score_files(args.files, args.output, options.read_options(args), lambda: options.load_scorer(args), rejects)
    else:
        raise ValueError(
            "Expected either `amr predict FILE [--output OUT]` or `amr predict [--comment C] --response R`."
        )
