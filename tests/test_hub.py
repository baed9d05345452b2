import ast
import io
import json
import re
import shutil
import zipfile

import pytest
from huggingface_hub import ModelCard

from amr_sarcasm import Scorer
from hub_cards import write_model_card

from .helpers import AMR, TINY, WITHOUT_THE_PACKAGE, probabilities, python, read_json, run, tiny_model
from .stand_in_hub import TOKEN, Repository


def test_push_then_a_stranger_runs_the_cards_snippet(hub, trained, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "model")
    for name in ("optimizer.pt", "training_args.bin", "notes.txt", "modeling.py"):
        (folder / name).write_text("private")
    run(*AMR, "push", folder, "sarcasm", env=hub.env)
    repository = hub.repositories["tester/sarcasm"]
    assert (repository.private, repository.commits) == (True, 1)
    assert b"private" not in repository.files.values()

    (snippet,) = re.findall(r"```python\n(.*?)```", repository.files["README.md"].decode(), re.DOTALL)
    result = ast.literal_eval(python(WITHOUT_THE_PACKAGE + snippet, env=hub.env, cwd=tmp_path).stdout)
    (expected,) = Scorer(trained).probabilities("They raised the rent.", "Yeah, because landlords are starving.")
    assert result["score"] == pytest.approx(max(expected, 1 - expected), abs=1e-5)


def test_stock_pushes_give_repositories_that_load(hub, checkpoint, tmp_path):
    push = """
import sys, modeling_amr
from transformers import AutoModelForSequenceClassification, AutoTokenizer, Trainer, TrainingArguments
model = AutoModelForSequenceClassification.from_pretrained(sys.argv[1])
tokenizer = AutoTokenizer.from_pretrained(sys.argv[1])
model.push_to_hub("tester/parts")
tokenizer.push_to_hub("tester/parts")
Trainer(model, TrainingArguments("out", hub_model_id="tester/trainer"), processing_class=tokenizer).push_to_hub()
"""
    load = """
from transformers import pipeline
for name in ["tester/parts", "tester/trainer"]:
    print(pipeline("text-classification", model=name, trust_remote_code=True)("sorry to hear that")[0]["score"])
"""
    python(push, checkpoint, env=hub.env, cwd=tmp_path)
    expected = probabilities(tiny_model())[1]
    scores = python(WITHOUT_THE_PACKAGE + load, env=hub.env, cwd=tmp_path).stdout.split()
    assert list(map(float, scores)) == pytest.approx([max(expected, 1 - expected)] * 2, abs=1e-5)


def test_training_from_a_glove_release_pushes_a_model_that_scores_by_name(hub, data, tmp_path):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as content:
        for size in (50, 100):
            content.writestr(f"glove.6B.{size}d.txt", "great" + " 0.5" * size + "\n")
    hub.repositories["stanfordnlp/glove"] = Repository(files={"glove.6B.zip": archive.getvalue()})
    flags = [
        "--vectors",
        "glove.6B.100d",
        "--hidden_size",
        3,
        "--max_steps",
        1,
        "--push_to_hub",
        "--hub_model_id",
        "tester/new",
    ]
    done = run(*AMR, "train", "--data", data, "--output_dir", tmp_path / "out", *flags, env=hub.env)
    repository = hub.repositories["tester/new"]
    assert (repository.commits, json.loads(repository.files["config.json"])["embedding_size"]) == (1, 100)
    assert TOKEN not in done.stderr + "".join(path.read_text(errors="ignore") for path in (tmp_path / "out").iterdir())
    verdict = json.loads(run(*AMR, "predict", "--model", "tester/new", "--response", "great", env=hub.env).stdout)
    assert verdict == pytest.approx(Scorer(tmp_path / "out").predict(None, "great")[0])


def test_a_refusal_and_a_dropped_connection(hub, checkpoint):
    before = {path: path.read_bytes() for path in checkpoint.iterdir()}
    refused = run(*AMR, "push", checkpoint, "tester/m", env=hub.env | {"HF_TOKEN": "hf_wrong"}, status=1)
    assert "Invalid token" in refused.stderr and "hf_wrong" not in refused.stderr
    hub.drops_commits = True
    assert "run `amr push` again" in run(*AMR, "push", checkpoint, "tester/m", "--public", env=hub.env, status=1).stderr
    assert hub.repositories["tester/m"] == Repository(private=False)
    assert {path: path.read_bytes() for path in checkpoint.iterdir()} == before


def test_the_hubs_own_reason_is_shown(hub, checkpoint):
    hub.refusal = "Private repository storage limit reached"
    message = run(*AMR, "push", checkpoint, "tester/m", env=hub.env, status=1).stderr
    assert hub.refusal in message and "hf auth login" not in message


def fine_grained(name, *permissions):
    return {"role": "fineGrained", "fineGrained": {"scoped": [{"entity": {"name": name}, "permissions": permissions}]}}


@pytest.mark.parametrize(
    ("token", "repository", "may"),
    [
        ({"role": "read"}, "m", False),
        ({"role": "write"}, "stranger/m", False),
        ({"role": "write"}, "Team/m", True),
        (fine_grained("tester", "repo.content.read"), "m", False),
        (fine_grained("tester", "repo.write"), "team/m", False),
        (fine_grained("team/m", "repo.write"), "team/m", True),
    ],
)
def test_the_early_check_knows_where_a_token_may_write(hub, token, repository, may):
    hub.token, hub.orgs = token, [{"name": "team", "roleInOrg": "write"}]
    script = """
import sys, hub_cards
try:
    print(hub_cards.check_token(sys.argv[1]))
except PermissionError:
    print("refused")
"""
    assert python(script, repository, env=hub.env).stdout.strip() == (repository if may else "refused")


def test_a_licence_is_spelled_as_the_hub_wants(trained, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "model")
    write_model_card(folder, read_json(folder / "train_results.json") | {"license": "MIT"})
    assert ModelCard.load(folder / "README.md").data.license == "mit"


def test_training_checks_the_token_before_it_starts(amr, data, tmp_path):
    done = amr("train", "--data", data, "--output_dir", tmp_path / "out", *TINY, "--push_to_hub", status=1)
    assert "hf auth login" in done.stderr
    assert not (tmp_path / "out").exists()


def test_a_dry_run_of_the_shipped_model_needs_no_token(amr):
    sizes = {
        name: int(size.replace(",", ""))
        for size, name in map(str.split, amr("push", "pretrained", "a/b", "--dry_run").stdout.splitlines())
    }
    assert {"README.md", "config.json", "modeling.py", "tokenizer.py", "tokenizer.json"} <= sizes.keys()
    assert sizes["model.safetensors"] < 25_000_000


def test_a_name_stays_text_on_the_card(trained, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "model")
    name = "<b>ours</b>\n# [x](y): {{ 1 + 1 }}"
    write_model_card(folder, read_json(folder / "train_results.json") | {"dataset": name})
    card = ModelCard.load(folder / "README.md")
    assert card.data.eval_results[0].dataset_name == name
    assert r"\<b\>ours\</b\> \# \[x\](y): {{ 1 + 1 }}" in card.text
