import os
import re
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

from playwright.sync_api import expect

from amr_sarcasm import Scorer

from .helpers import ROOT, TINY, csv_rows, free_port, made_up_rows, python, run, write_csv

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


def test_fine_tuning_pays(data):
    lines = run(sys.executable, EXAMPLES / "fine_tuning_pays.py", data, *TINY, "--max_steps", 1).stdout.splitlines()
    scores = {line.split(":")[0]: float(line.split()[-1]) for line in lines}
    assert scores["fine-tuned"] > max(scores["from scratch"], scores["majority class"])


def test_the_app_in_a_browser(browser, tmp_path):
    url = f"http://127.0.0.1:{(port := free_port())}"
    app = subprocess.Popen(
        [sys.executable, EXAMPLES / "app" / "app.py"], env=os.environ | {"GRADIO_SERVER_PORT": str(port)}, cwd=tmp_path
    )
    try:
        for _ in range(240):
            with suppress(OSError), urllib.request.urlopen(url):
                break
            time.sleep(0.5)
        page = browser.new_page()
        page.goto(url)
        page.get_by_label("Response").fill("Oh wonderful, <b>thanks</b> /s")
        page.get_by_role("button", name="Explain").click()
        expect(page.get_by_label("Verdict")).to_have_value(re.compile("^sarcastic"), timeout=60_000)
        expect(page.locator("svg image")).to_have_count(2)
        assert "wonderful" in page.locator("svg text").all_text_contents()
    finally:
        app.kill()
        app.wait()
