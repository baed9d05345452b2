"""Open a local page that judges a reply or scores a file."""

import os
from argparse import ArgumentParser, Namespace

from ..console import require
from . import options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help="default: the first free one from 7860")
    parser.add_argument("--no_browser", action="store_true", help="print the address, and open nothing")
    options.add_scoring(parser, default=os.environ.get("AMR_MODEL") or None)


def run(args: Namespace) -> None:
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    require("gradio", "app")
    from ..app.page import serve

    scorer = options.load_scorer(args)
    serve(lambda: scorer, server_name="127.0.0.1", server_port=args.port, share=False, inbrowser=not args.no_browser)
