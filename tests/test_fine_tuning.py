"""Small tables, mixes of corpora, and other encoders."""

import json
import random
import shutil

import numpy as np
import pytest
from safetensors.torch import load_file
from transformers import AutoTokenizer, pipeline

from amr_sarcasm import Scorer
from amr_sarcasm.training.sampler import StepSampler

from .helpers import NOUNS, PAIRS, TINY, made_up_rows, read_json, write_csv
from .test_resuming import fail_in


def folder_of(path, **splits):
    path.mkdir()
    for split, rows in splits.items():
        write_csv(path / f"{split}.csv", rows)
    return path


def test_a_small_table_is_cross_validated_and_then_trained_on_whole(amr, tmp_path):
    rows = made_up_rows(100) + [row | {"label": ""} for row in made_up_rows(7, seed=1)]
    flags = [*TINY, "--learning_rate", 0.02, "--max_steps", 30]
    done = amr("train", "--data", write_csv(tmp_path / "t.csv", rows), "--output_dir", tmp_path / "out", *flags)
    results = read_json(tmp_path / "out" / "train_results.json")
    scores = results["scores"]["cross-validation"]["this model"]
    assert (results["rows"]["train"], scores["n"]) == (100, 100) and scores["accuracy"] > 0.9
    assert "7 rows have no label" in done.stderr and " to " in done.stdout


def test_cross_validation_is_not_fooled_by_memorising(amr, tmp_path):
    rng = random.Random(0)
    rows = [{"text": " ".join(rng.choices(NOUNS, k=4)), "label": rng.randrange(2)} for _ in range(80)]
    flags = [*TINY, "--learning_rate", 0.05, "--max_steps", 60, "--dropout", 0, "--word_dropout", 0, "--folds", 3]
    amr("train", "--data", write_csv(tmp_path / "t.csv", rows), "--output_dir", tmp_path / "out", *flags)
    seen = json.loads(amr("evaluate", "--data", tmp_path / "t.csv", "--model", tmp_path / "out", "--json").stdout)
    assert (
        seen["auc"]
        > 0.9
        > 0.7
        > read_json(tmp_path / "out" / "train_results.json")["scores"]["cross-validation"]["this model"]["auc"]
    )


def test_a_model_that_training_made_worse_is_not_saved(amr, trained, tmp_path):
    wrong = [row | {"label": 1 - row["label"]} for row in made_up_rows(100)]
    data = folder_of(tmp_path / "data", train=wrong, validation=made_up_rows(60, seed=1))
    done = amr(
        "train",
        "--data",
        data,
        "--output_dir",
        tmp_path / "out",
        "--model",
        trained,
        "--learning_rate",
        0.05,
        "--eval_steps",
        40,
        "--max_steps",
        40,
    )
    results = read_json(tmp_path / "out" / "train_results.json")
    assert results["blend"] == 0 and "did not beat the starting model" in done.stderr
    before, after = (Scorer(model).log_odds(*zip(*PAIRS, strict=True)) for model in (trained, tmp_path / "out"))
    assert np.corrcoef(before, after)[0, 1] == pytest.approx(1)


def test_labels_of_pure_chance_leave_the_starting_weights_alone(amr, trained, tmp_path):
    rng = random.Random(0)
    table = write_csv(tmp_path / "t.csv", [row | {"label": rng.randrange(2)} for row in made_up_rows(80)])
    amr("train", "--data", table, "--output_dir", tmp_path / "out", "--model", trained)
    assert read_json(tmp_path / "out" / "train_results.json")["blend"] == 0


def test_a_corpus_is_not_learnt_by_its_share_of_sarcasm(amr, tmp_path):
    """Only the second corpus says "zebra". It has little sarcasm, but within it the word says nothing."""
    rng = random.Random(0)
    zebras = [{"text": f"zebra {rng.choice(NOUNS)} {n % 50}", "label": int(rng.random() < 0.08)} for n in range(600)]
    corpora = [
        folder_of(tmp_path / "a", train=made_up_rows(300), validation=made_up_rows(80, seed=1)),
        folder_of(tmp_path / "b", train=zebras[:500], validation=zebras[500:]),
        folder_of(tmp_path / "c", validation=made_up_rows(30, seed=2)),
    ]
    flags = [*TINY, "--learning_rate", 0.02, "--num_train_epochs", 4, "--augment", 0]
    done = amr("train", "--data", *corpora, "--data_weights", 1, 2, 0, "--output_dir", tmp_path / "out", *flags)
    results = read_json(tmp_path / "out" / "train_results.json")
    assert [models["this model"]["n"] for models in results["scores"].values()] == [80, 100, 30]
    assert results["recipe"]["steps"] == 4 * -(-(300 + 2 * 500) // 32) and "eval_auc_3" in done.stderr
    log_odds = Scorer(tmp_path / "out").log_odds(None, [f"zebra {noun} 1" for noun in NOUNS])
    assert abs(((log_odds - results["offset"]) * results["temperature"]).mean()) < 1  # its share alone gives -2.4


def test_a_light_corpus_is_seen_whole_over_several_epochs():
    sampler, seen = StepSampler(np.ones(50), np.repeat([0, 1], [10, 40]), [2, 0.25], 10, False, seed=0), []
    for epoch in range(4):
        sampler.set_epoch(epoch)
        seen += sampler
    assert np.bincount(seen).tolist() == [8] * 10 + [1] * 40


def test_an_encoders_added_tokens_survive_tidying(amr, transformer, data, tmp_path):
    """ModernBERT has runs of spaces as tokens, and encoders of tweets have handles and links."""
    stock = AutoTokenizer.from_pretrained(transformer)
    stock.add_tokens(["   ", "@USER", "<URL>", "kept"])
    stock.save_pretrained(encoder := shutil.copytree(transformer, tmp_path / "encoder"))
    amr("train", "--data", data, "--model", encoder, "--max_steps", 1, "--augment", 0, "--output_dir", tmp_path / "out")
    ours = AutoTokenizer.from_pretrained(tmp_path / "out", trust_remote_code=False)
    assert ours.get_vocab() == stock.get_vocab()
    assert ours("the bus", "@USER so   great link kept").input_ids == stock("the bus", "so great link kept").input_ids


def test_another_encoder_becomes_an_adapter_that_resumes_scores_and_teaches(
    amr, transformer, data, tmp_path, monkeypatch
):
    command = [
        "train",
        "--data",
        data,
        "--model",
        transformer,
        "--learning_rate",
        0.02,
        "--max_steps",
        40,
        "--eval_steps",
        10,
    ]
    command += ["--use_cpu", "--bf16", "false", "--output_dir"]
    amr(*command, unbroken := tmp_path / "unbroken")
    with monkeypatch.context() as patch:
        fail_in(patch, "training_step", 25, KeyboardInterrupt)
        amr(*command, resumed := tmp_path / "resumed", status=130)
    assert "checkpoint-20" in amr(*command, resumed).stderr
    first, second = (load_file(folder / "adapter_model.safetensors") for folder in (unbroken, resumed))
    assert all(first[name].equal(second[name]) for name in first) and any("lora_B" in name for name in first)

    reported = read_json(unbroken / "train_results.json")["scores"]["test"]["this model"]["accuracy"]
    assert (
        json.loads(amr("evaluate", "--data", data, "--model", unbroken, "--json").stdout)["accuracy"] == reported > 0.9
    )
    stock = pipeline("text-classification", model=str(unbroken), top_k=None, trust_remote_code=False)
    (expected,) = [
        each["score"] for each in stock({"text": PAIRS[0][0], "text_pair": PAIRS[0][1]}) if each["label"] == "LABEL_1"
    ]
    assert Scorer(unbroken).probabilities(*PAIRS[0]) == pytest.approx(expected, abs=1e-3)

    amr("train", "--data", data, "--output_dir", tmp_path / "again", "--model", unbroken, "--max_steps", 1)
    amr(
        "train",
        "--data",
        data,
        "--output_dir",
        tmp_path / "student",
        *TINY,
        "--teacher",
        unbroken,
        "--teacher_scores",
        tmp_path / "kept",
        "--max_steps",
        1,
    )
    assert len(np.load(next(tmp_path.glob("kept/*/*.npy")))) == 203


def test_a_trained_classifier_starts_as_itself_whichever_label_is_sarcasm(amr, transformer, data, tmp_path):
    start = shutil.copytree(transformer, tmp_path / "start")
    (start / "config.json").write_text(
        json.dumps(read_json(start / "config.json") | {"id2label": {0: "irony", 1: "plain"}})
    )
    flags = ["--max_steps", 1, "--learning_rate", 0, "--bf16", "false"]
    amr("train", "--data", data, "--model", start, "--output_dir", tmp_path / "out", *flags)
    scores = read_json(tmp_path / "out" / "train_results.json")["scores"]["test"]
    assert scores["this model"]["auc"] == pytest.approx(scores["starting model"]["auc"], abs=0.01) != 0.5


def test_several_gpus_without_a_launcher_use_one(monkeypatch, tmp_path):
    from transformers import TrainingArguments

    from amr_sarcasm.training.arguments import parse_arguments
    from amr_sarcasm.training.settings import Settings

    original = TrainingArguments.__post_init__
    monkeypatch.setattr(TrainingArguments, "__post_init__", lambda self: (original(self), setattr(self, "_n_gpu", 4)))
    assert parse_arguments(Settings().completed(), str(tmp_path), []).train_batch_size == 64
