import http.client
import os
import re
import sys
from pathlib import Path

import pytest
import requests
from transformers import pipeline

from amr_sarcasm import Scorer
from modeling_amr import PRETRAINED

from .helpers import NOUNS, ROOT, csv_rows, free_port, listening, made_up_rows, python, run, write_csv

EXAMPLES = ROOT / "examples"


def test_pipeline():
    lines = run(sys.executable, EXAMPLES / "pipeline.py").stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["sarcastic", "not_sarcastic"] * 2


def test_the_readmes_python_runs():
    code = "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL))
    assert "'label': 'sarcastic'" in python(code).stdout


def test_auto_model():
    assert run(sys.executable, EXAMPLES / "auto_model.py").stdout.startswith("word states: (1, 14, ")


def test_fine_tune_with_trainer(data, tmp_path):
    run(sys.executable, EXAMPLES / "fine_tune_with_trainer.py", data / "train.csv", tmp_path)
    before, after = (Scorer(model).probabilities(None, "sorry to hear train")[0] for model in (None, tmp_path))
    assert after < before


def test_from_a_users_csv_to_a_model(tmp_path):
    rows = [
        {"Ticket": row["comment"], "Answer": row["response"], "Snark": ["No", "Yes"][row["label"]]}
        for row in made_up_rows(120)
    ]
    flags = ["--comment_column", "ticket", "--response_column", "answer", "--label_column", "snark"]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    run(
        "sh", EXAMPLES / "csv_to_model.sh", write_csv(tmp_path / "mine.csv", rows), tmp_path, *flags, env={"PATH": path}
    )
    scored = csv_rows((tmp_path / "scored.csv").read_text())
    assert [row["prediction"] == "sarcastic" for row in scored] == [row["Snark"] == "Yes" for row in rows]


def test_fine_tuning_pays(tmp_path):
    """Both runs get the same rows and steps. Only a model that has met sarcasm knows the test rows' marker."""
    write_csv(tmp_path / "train.csv", made_up_rows(60))
    write_csv(tmp_path / "validation.csv", made_up_rows(20, seed=1))
    unseen = [
        {"response": f"The {noun} is at noon{' /s' * label}", "label": label} for noun in NOUNS for label in (0, 1)
    ]
    write_csv(tmp_path / "test.csv", unseen)
    flags = ["--max_steps", 20, "--augment", 0, "--use_cpu"]
    lines = run(sys.executable, EXAMPLES / "fine_tuning_pays.py", tmp_path, "random", *flags).stdout.splitlines()
    scores = {line.split(":")[0]: float(line.split()[-1]) for line in lines}
    assert scores["fine-tuned"] > max(scores["from scratch"], scores["majority class"])


def test_the_http_example():
    with listening([sys.executable, EXAMPLES / "serve_http.py", port := free_port()], port) as url:
        pair = {"text": "They raised the rent.", "text_pair": "Yeah, because landlords are starving."}
        found = requests.post(url, json={"inputs": [pair, "Thanks, that fixed it.", "[deleted]"]}).json()
        stock = pipeline("text-classification", model=PRETRAINED, top_k=None)(
            [pair, {"text": "Thanks, that fixed it."}]
        )
        assert found == [*([pytest.approx(each, abs=1e-4) for each in result] for result in stock), []]
        assert requests.post(url, data="{").status_code == requests.post(url, json={"inputs": [{}]}).status_code == 400
        connection = http.client.HTTPConnection("127.0.0.1", port)
        connection.request("POST", "/", headers={"Content-Length": str(10**9)})
        assert connection.getresponse().status == 413
