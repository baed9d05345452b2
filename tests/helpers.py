import csv
import io
import json
import os
import random
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import torch
from safetensors.torch import load_file

from amr_sarcasm.cli import main
from modeling_amr import AMRConfig, AMRForSequenceClassification, AMRTokenizer
from tokenization.splitting import build_backend

ROOT = Path(__file__).parent.parent
AMR = [sys.executable, "-m", "amr_sarcasm"]
TINY = ["--vectors", "random", "--embedding_size", "11", "--hidden_size", "7", "--use_cpu"]
NOUNS = "train bus printer meeting weather lunch laptop parcel game traffic".split()
WORDS = NOUNS + "the is late again oh great just what i needed sorry to hear that so sooo . , ! ... :) /s ⇪ 'm".split()
PAIRS = [
    ("the train is late again", "oh great , just what i needed"),
    ("", "sorry to hear that"),
    ("the printer", "GREAT"),
    ("the bus is late . the train is late . the parcel is late", "so great ... unheard of !"),
]

# Stands in for an environment without this project: importing any of its packages fails.
WITHOUT_THE_PACKAGE = """
import sys
sys.modules.update(dict.fromkeys(["modeling_amr", "tokenization", "amr_sarcasm", "hub_cards"]))
"""


def tiny_tokenizer(**limits):
    return AMRTokenizer(tokenizer_object=build_backend(["[PAD]", "[UNK]", *WORDS]), **limits)


def tiny_model(**settings):
    """Odd sizes, and weights large enough that every part moves the answer."""
    torch.manual_seed(0)
    sizes = {"vocab_size": len(WORDS) + 2, "embedding_size": 5, "hidden_size": 3}
    model = AMRForSequenceClassification(AMRConfig(**sizes | settings)).eval()
    with torch.no_grad():
        for parameter in model.parameters():
            parameter *= 1.7
    return model


def encode(pairs, tokenizer=None, **options):
    comments, responses = zip(*pairs, strict=True)
    return (tokenizer or tiny_tokenizer())(comments, responses, padding=True, return_tensors="pt", **options)


def probabilities(model, pairs=PAIRS):
    with torch.no_grad():
        return model(**encode(pairs).to(model.device)).logits.softmax(-1)[:, 1].tolist()


def made_up_rows(count, seed=0, share=0.5):
    """Sarcastic responses say "great"."""
    rng = random.Random(seed)
    rows = []
    for number in range(count):
        label = int(rng.random() < share)
        filler = " ".join(rng.choices(NOUNS, k=rng.randint(1, 6)))
        response = f"{'oh great' if label else 'sorry to hear'} {filler}"
        rows.append(
            {"comment": f"the {rng.choice(NOUNS)} is late {seed}x{number}", "response": response, "label": label}
        )
    return rows


def write_csv(path, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def csv_rows(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def json_rows(text):
    return [json.loads(line) for line in text.split("\n") if line]


def read_json(path):
    return json.loads(Path(path).read_text())


def assert_same_weights(first, second, tolerance=0.0):
    weights = [load_file(Path(folder, "model.safetensors")) for folder in (first, second)]
    torch.testing.assert_close(*weights, rtol=0, atol=tolerance)


def run_in_process(capsys, args, status):
    capsys.readouterr()
    found = main(list(map(str, args)))
    out, err = capsys.readouterr()
    assert found == status, err
    return SimpleNamespace(stdout=out, stderr=err)


def run(*command, status=0, env=None, allow_traceback=False, **options):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=300, env=os.environ | (env or {}), **options
    )
    assert done.returncode == status, done.stderr[-3000:]
    assert allow_traceback or "Traceback" not in done.stderr, done.stderr[-6000:]
    return done


def python(code, *args, **options):
    return run(sys.executable, "-c", code, *args, **options)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def listening(command, port, env=None, **options):
    """A server in a process of its own, stopped as a service manager would stop it."""
    server = subprocess.Popen(list(map(str, command)), env=os.environ | (env or {}), **options)
    try:
        wait_until(lambda: server.poll() is not None or is_open(port))
        assert server.poll() is None
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        server.wait(60)


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
