"""Show why one pair got its score."""

import json
import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from . import options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--comment", help="the context")
    parser.add_argument("--response", required=True, help="the response to judge")
    parser.add_argument("--json", action="store_true", help="print the numbers as JSON")
    parser.add_argument("--html", type=Path, help="write it as a self-contained page")
    parser.add_argument("--figure", type=Path, help="write the paper's heatmaps as .pdf, .svg or .png")
    options.add_scoring(parser)


def run(args: Namespace) -> None:
    from ..explaining import view
    from ..explaining.explanation import explain

    explanation = explain(args.comment, args.response, options.load_scorer(args, quietly=args.prior is None))
    if args.figure:
        explanation.save(args.figure)
    if args.html:
        view.save(explanation, args.html, as_page=True)
    in_colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    print(json.dumps(explanation.to_dict()) if args.json else view.as_text(explanation, in_colour))
