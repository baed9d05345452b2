"""Show why one pair got its score."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from . import options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--comment", help="the context")
    parser.add_argument("--response", required=True, help="the response to judge")
    parser.add_argument("--json", action="store_true", help="print the numbers as JSON")
    parser.add_argument("--html", type=Path, help="write the heatmaps as a self-contained page")
    parser.add_argument("--figure", type=Path, help="write the heatmaps as .pdf, .svg or .png")
    options.add_model(parser)


def run(args: Namespace) -> None:
    from ..explaining.explanation import explain

    explanation = explain(args.comment, args.response, args.model)
    if args.figure:
        explanation.save(args.figure)
    if args.html:
        from ..explaining.drawing import save_page

        save_page(explanation, args.html)
    print(json.dumps(explanation.to_dict()) if args.json else explanation)
