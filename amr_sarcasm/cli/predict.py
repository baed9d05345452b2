"""Score one pair, or every row of a table."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..console import say
from ..pairs import as_pairs
from . import options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="*",
        metavar="FILE",
        help="CSV, TSV, JSON, JSONL, Parquet, xlsx or one text a line; - for standard input",
    )
    parser.add_argument("--comment", help="one pair's context")
    parser.add_argument("--response", help="one pair's response")
    parser.add_argument(
        "--output", type=Path, help="a .csv, .tsv, .jsonl, .parquet or .xlsx file (default: standard output)"
    )
    parser.add_argument(
        "--on_error", choices=("stop", "skip"), default="stop", help="what a broken row does (default: stop)"
    )
    parser.add_argument("--rejects", type=Path, help="where skipped rows go (default: OUTPUT.rejects.jsonl)")
    parser.add_argument("--reasons", action="store_true", help="add the words that most drove each verdict (slower)")
    options.add_scoring(parser)
    options.add_reading(parser)


def run(args: Namespace) -> None:
    if args.response is not None and not args.files and not args.output:
        scorer = options.load_scorer(args)
        pairs = as_pairs([args.comment], [args.response])
        scores = scorer.scores(pairs)
        verdict = dict(scorer.rule.verdicts(scores)[0])
        if args.reasons:
            from ..explaining.effects import reasons_for

            verdict["reasons"] = next(reasons_for(scorer, pairs, scores))
        print(json.dumps(verdict))
    elif args.files and args.response is None and args.comment is None:
        from ..prediction import default_rejects, score_files

        named_after = args.output or Path("stdin" if args.files[0] == "-" else args.files[0]).name
        rejects = (args.rejects or default_rejects(named_after)) if args.on_error == "skip" else None
        reading = options.read_options(args)
        say(score_files(args.files, args.output, reading, lambda: options.load_scorer(args), rejects, args.reasons))
    else:
        raise ValueError(
            "Expected either `amr predict FILE [--output OUT]` or `amr predict [--comment C] --response R`."
        )
