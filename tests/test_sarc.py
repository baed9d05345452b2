import bz2
import json
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest

from amr_sarcasm import SARC, Scorer, load_sarc
from hub_cards import sarc_card

from .helpers import NOUNS, TINY, python, read_json, serving


def write_corpus(folder, compress=False, without=()):
    """40 training posts and 5 test posts, each with two lines of two responses."""
    texts, files = (
        {},
        dict.fromkeys(["train-balanced.csv", "test-balanced.csv", "my_train_balanced.csv", "my_test_balanced.csv"], ""),
    )
    for number in range(45):
        post, turn, split = (
            f"{number}e5",
            f"t{number}",
            "train" if number < 40 else "test",
        )  # the id looks like a number
        texts |= {post: f"post {number}", turn: f"turn {number}"}
        for line, ancestors in enumerate([[post], [post, turn]]):
            ids = [f"r{number}x{line}{label}" for label in (1, 0)]
            texts |= {ids[0]: f"great {NOUNS[number % 10]}", ids[1]: "None"}
            files[f"{split}-balanced.csv"] += f"{' '.join(ancestors)}|{' '.join(ids)}|1 0\n"
            files[f"my_{split}_balanced.csv"] += f'{ids[0]},"{ancestors}",1\n{ids[1]},"{ancestors}",0\n'
    comments = {
        key: {"text": text, "score": 1}
        for key, text in (texts | {"unused": "half \ud83d"}).items()
        if key not in without
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in (files | {"comments.json": json.dumps(comments)}).items():
        packed = compress and not name.startswith("my_")
        (folder / (name + ".bz2" * packed)).write_bytes(bz2.compress(text.encode()) if packed else text.encode())
    return folder


@pytest.mark.parametrize("config", [None, "cascade"])
@pytest.mark.parametrize("compress", [False, True])
def test_rows_and_splits(tmp_path, config, compress):
    data = load_sarc(write_corpus(tmp_path, compress), config)
    assert data.num_rows == {"train": 144, "validation": 16, "test": 20}
    expected = {
        "comment": "post 40\nturn 40",
        "response": "None",
        "label": 0,
        "id": "r40x10",
        "post_id": "40e5",
        "parent_id": "t40",
    }
    assert data["test"][3] == expected
    assert data["test"].features["label"].names == ["not_sarcastic", "sarcastic"]
    assert not set(data["train"]["post_id"]) & set(data["validation"]["post_id"])
    assert "| validation | 16 |" in sarc_card(data.num_rows).text


def test_the_seed_draws_validation(tmp_path):
    write_corpus(tmp_path)
    ids = [
        load_sarc(tmp_path, seed=seed, cache_dir=str(tmp_path / f"cache{run}"))["validation"]["id"][:]
        for run, seed in enumerate([1, 1, 2])
    ]
    assert ids[0] == ids[1] != ids[2]


def test_a_changed_file_is_read_again_and_missing_ids_are_counted(tmp_path, capsys):
    def test_rows():
        builder = SARC(data_dir=str(tmp_path))
        builder.download_and_prepare()
        return builder.as_dataset("test")

    write_corpus(tmp_path)
    assert len(test_rows()) == 20
    write_corpus(tmp_path, without=["r44x00", "t44"])
    assert (len(test_rows()), test_rows()[-1]["comment"]) == (19, "post 44")
    assert "2 of 270 ids are missing" in capsys.readouterr().err


def test_missing_and_damaged_files(tmp_path):
    write_corpus(tmp_path)
    with pytest.raises(FileNotFoundError, match="train-unbalanced.csv.bz2"):
        load_sarc(tmp_path, "main-unbalanced")
    (tmp_path / "comments.json").write_text('{"a": {"text": "b"')
    with pytest.raises(ValueError, match="truncated"):
        load_sarc(tmp_path)


def test_download(tmp_path):
    write_corpus(tmp_path / "main", compress=True)
    script = """
import sys
from amr_sarcasm import load_sarc
for config in ["main-balanced", "cascade", "pol-balanced"]:
    try:
        print(load_sarc(config, sarc_url=sys.argv[1], cascade_url=sys.argv[1] + "/main")["test"].num_rows)
    except ConnectionError as error:
        print(error)
"""
    with serving(partial(SimpleHTTPRequestHandler, directory=tmp_path)) as url:
        env = {"HF_HUB_OFFLINE": "0", "HF_ENDPOINT": url}
        first, second, failure = python(script, url, env=env).stdout.splitlines()
    assert first == second == "20"
    assert f"{url}/pol/comments.json.bz2" in failure and "one folder" in failure


def test_a_slow_download_has_no_deadline_and_shows_progress(tmp_path):
    class Slow(SimpleHTTPRequestHandler):
        def copyfile(self, source, output):
            time.sleep(0.6)
            super().copyfile(source, output)

    write_corpus(tmp_path / "main", compress=True)
    script = """
import sys, aiohttp
aiohttp.client.DEFAULT_TIMEOUT = aiohttp.ClientTimeout(total=0.2)  # its five minutes, scaled down
from amr_sarcasm import load_sarc
print(load_sarc(sarc_url=sys.argv[1])["test"].num_rows)
"""
    with serving(partial(Slow, directory=tmp_path)) as url:
        env = {"HF_HUB_OFFLINE": "0", "HF_ENDPOINT": url, "HF_DATASETS_DISABLE_PROGRESS_BARS": "0"}
        done = python(script, url, env=env)
    assert done.stdout.strip() == "20" and "Downloading" in done.stderr


def test_train_and_evaluate(tmp_path, amr):
    source, model = f"sarc:cascade:{write_corpus(tmp_path / 'corpus')}", tmp_path / "model"
    amr("train", "--data", source, "--output_dir", model, *TINY, "--max_steps", 2)
    assert read_json(model / "train_results.json")["dataset"] == "SARC cascade"
    result = json.loads(amr("evaluate", "--model", model, "--data", source, "--json").stdout)
    rows = load_sarc(tmp_path / "corpus")["test"]
    scores = Scorer(model).probabilities(rows["comment"], rows["response"])
    assert (result["data"], result["split"]) == ("SARC cascade", "test")
    assert result["pairwise_accuracy"] == (scores[::2] > scores[1::2]).mean()
