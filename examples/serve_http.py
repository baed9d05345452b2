"""Answer on loopback in the hub's text-classification format: `python examples/serve_http.py [PORT]`.

POST {"inputs": ...}: a text, {"text": comment, "text_pair": response}, or a list of those. Each gets its labels,
the likelier first, or none if the model gives it no verdict. Put a real proxy in front before you expose it.
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from amr_sarcasm import Scorer

MAX_BYTES, MAX_INPUTS = 1_000_000, 1000
scorer = Scorer()


def classify(inputs):
    items = inputs if isinstance(inputs, list) else [inputs]
    if len(items) > MAX_INPUTS:
        raise ValueError(f"expected up to {MAX_INPUTS} inputs, found {len(items)}")
    items = [item if isinstance(item, dict) else {"text": item} for item in items]
    comments = [item["text"] if "text_pair" in item else None for item in items]
    for verdict in scorer.predict(comments, [item.get("text_pair", item["text"]) for item in items]):
        p = verdict["probability"]
        scores = [] if p is None else zip(scorer.rule.labels, (1 - p, p), strict=True)
        yield [{"label": label, "score": score} for label, score in sorted(scores, key=lambda each: -each[1])]


class Handler(BaseHTTPRequestHandler):
    timeout = 30  # seconds that a silent client may hold a thread

    def do_POST(self):
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or int(length) > MAX_BYTES:
            return self.answer(413, {"error": f"Expected a Content-Length of up to {MAX_BYTES} bytes."})
        try:
            self.answer(200, list(classify(json.loads(self.rfile.read(int(length)))["inputs"])))
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            self.answer(400, {"error": f'Expected {{"inputs": ...}} with texts or pairs ({error}).'})

    def answer(self, status, content):
        body = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8000), Handler).serve_forever()
