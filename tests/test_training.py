import json
import random
from dataclasses import replace

import numpy as np
import pytest
import torch
from huggingface_hub import ModelCard
from safetensors.torch import load_file
from sklearn.metrics import accuracy_score, f1_score, log_loss
from torch.optim.optimizer import register_optimizer_step_pre_hook
from transformers import pipeline

from amr_sarcasm import Scorer, load_pairs
from amr_sarcasm.data.splitting import split_rows
from amr_sarcasm.training.calibration import calibrate
from amr_sarcasm.training.sampler import StepSampler
from amr_sarcasm.training.settings import Settings
from amr_sarcasm.training.teachers import Teacher, load_teachers
from modeling_amr import AMRForSequenceClassification, AMRTokenizer

from .helpers import NOUNS, PAIRS, TINY, made_up_rows, probabilities, read_json, tiny_model, write_csv


def scored(model, table):
    rows = load_pairs(table)
    return np.array(rows["label"]), Scorer(model).probabilities(rows["comment"], rows["response"])


def test_a_run_learns_and_reports_what_the_saved_model_scores(trained, data):
    labels, found = scored(trained, data / "test.csv")
    scores = read_json(trained / "train_results.json")["scores"]["test"]
    assert scores["this model"]["accuracy"] == accuracy_score(labels, found >= 0.5) > 0.95
    assert scores["majority class"]["accuracy"] < 0.7
    assert {path.suffix for path in trained.iterdir()} == {".py", ".json", ".md", ".safetensors"}
    assert (trained / "model.safetensors").stat().st_mode == (trained / "config.json").stat().st_mode


def test_the_card_holds_the_runs_figures_and_nothing_local(trained, data):
    card = ModelCard.load(trained / "README.md")
    labels, found = scored(trained, data / "test.csv")
    stated = {(each.dataset_split, each.metric_type): each.metric_value for each in card.data.eval_results}
    assert stated["test", "f1"] == pytest.approx(f1_score(labels, found >= 0.5), abs=1e-4)
    assert (card.data.pipeline_tag, card.data.library_name, len(stated)) == ("text-classification", "transformers", 8)
    for path in [*trained.glob("*.json"), trained / "README.md"]:
        assert str(data.parent) not in path.read_text() and "0x1" not in path.read_text()


def test_the_papers_recipe(amr, data, tmp_path):
    rng = np.random.default_rng(0)
    vectors = {word: rng.normal(size=300).round(3) for word in ["zebra", "the", "great"]}
    (tmp_path / "v.txt").write_text(
        "".join(f"{word} {' '.join(map(str, vector))}\n" for word, vector in vectors.items())
    )
    flags = ["train", "--data", data, "--output_dir", tmp_path / "out", "--recipe", "paper", "--max_steps", 2]
    assert "glove.840B.300d.zip" in amr(*flags, status=1).stderr  # the tests are offline

    rates = []
    with register_optimizer_step_pre_hook(
        lambda optimizer, *_: rates.extend(group["lr"] for group in optimizer.param_groups)
    ):
        done = amr(*flags, "--vectors", tmp_path / "v.txt", "--variant", "frozen_vectors", "--extra_words", 1)
    assert "Vectors cover 2 of" in done.stderr
    assert set(rates) == {1e-4}
    recipe = read_json(tmp_path / "out" / "train_results.json")["recipe"]
    expected = {
        "hidden_size": 300,
        "dropout": 0.5,
        "batch_size": 32,
        "max_grad_norm": 0,
        "weight_decay": 0,
        "augment": 0,
        "word_dropout": 0,
    }
    assert {name: recipe[name] for name in expected} == expected
    tokenizer, table = AMRTokenizer.from_pretrained(tmp_path / "out"), load_file(tmp_path / "out" / "model.safetensors")
    assert (tokenizer.comment_keeps, tokenizer.tokenize("The")) == ("first", ["[UNK]"])
    for word, vector in vectors.items():
        np.testing.assert_allclose(
            table["amr.embeddings.weight"][tokenizer.convert_tokens_to_ids(word)], vector, atol=1e-6
        )


def test_it_stops_early_and_keeps_the_lowest_validation_loss(amr, tmp_path):
    rows = made_up_rows(128)
    write_csv(tmp_path / "train.csv", rows)
    write_csv(tmp_path / "dev.csv", [row | {"label": 1 - row["label"]} for row in rows])  # learning makes it worse
    out = tmp_path / "out"
    amr(
        "train",
        "--data",
        tmp_path,
        "--output_dir",
        out,
        *TINY,
        "--learning_rate",
        0.05,
        "--patience",
        2,
        "--bf16",
        "false",
    )
    results = read_json(out / "train_results.json")
    losses = results["validation_losses"]
    assert len(losses) == np.argmin(losses) + 3 < 20
    labels, found = scored(out, tmp_path / "dev.csv")
    uncalibrated = (np.log(found / (1 - found)) - results["offset"]) * results["temperature"]
    assert log_loss(labels, 1 / (1 + np.exp(-uncalibrated))) == pytest.approx(min(losses), abs=1e-4)


def test_fine_tuning_adds_words_and_stores_halves(amr, trained, tmp_path):
    rows = [row | {"response": row["response"] + " zeppelin"} for row in made_up_rows(100)]
    out = tmp_path / "out"
    flags = ["--model", trained, "--max_steps", 2, "--weights_dtype", "float16", "--own_words", "--folds", 0]
    done = amr("train", "--data", write_csv(tmp_path / "t.csv", rows), "--output_dir", out, *flags)
    assert all(name in done.stdout for name in ("average_precision", "starting model", "majority class"))
    assert AMRTokenizer.from_pretrained(out).tokenize("zeppelin") == ["zeppelin"]
    assert read_json(out / "train_results.json")["scores"]["test"]["this model"]["accuracy"] >= 0.9
    assert {weight.dtype for weight in load_file(out / "model.safetensors").values()} == {torch.float16}
    assert AMRForSequenceClassification.from_pretrained(out).dtype == torch.float32


def test_lopsided_data_does_not_collapse_to_one_class(amr, tmp_path):
    rng = random.Random(0)
    # "great" raises the chance of sarcasm to a quarter only, so no honest probability reaches 0.5.
    rows = [row | {"label": row["label"] * (rng.random() < 0.25)} for row in made_up_rows(3000, share=0.2)]
    amr("train", "--data", write_csv(tmp_path / "t.csv", rows), "--output_dir", tmp_path / "out", *TINY)
    result = json.loads(amr("evaluate", "--model", tmp_path / "out", "--data", tmp_path / "t.csv", "--json").stdout)
    assert result["recall"] > 0.1 and result["precision"] > 0.15
    assert result["prior"] == pytest.approx(0.05, abs=0.01)


@pytest.mark.parametrize("sarcastic_rows", [20_000, 4000])
def test_calibration_recovers_the_truth_and_folds_it_into_the_weights(sarcastic_rows):
    # With these two classes at equal shares, the true log-odds are 2x.
    labels = np.array([0] * 20_000 + [1] * sarcastic_rows)
    x = np.random.default_rng(0).normal(2 * labels - 1)
    model = tiny_model()
    calibration = calibrate(3 * (2 * x - 0.4), labels, share=0.5)
    calibration.fold_into(model)
    temperature, offset = calibration.temperature, calibration.offset
    assert (temperature, offset) == pytest.approx((3, 0.4), rel=0.1)
    before, after = (torch.tensor(probabilities(each)).logit() for each in (tiny_model(), model))
    torch.testing.assert_close(after, before / temperature + offset)


@pytest.mark.parametrize("unlabelled", [False, True])
def test_a_teacher_outweighs_the_labels_and_teaches_unlabelled_pairs(amr, trained, tmp_path, unlabelled):
    """In each case, only one kind of row shows "oh great", so only that kind can have taught it."""
    wrong = [row | {"label": 1 - row["label"]} for row in made_up_rows(200)]
    flags = ["--teacher", trained, "--teacher_weight", 1, "--learning_rate", 0.02, "--max_steps", 60, "--folds", 0]
    if unlabelled:
        wrong = [row | {"response": "the " + row["response"].split()[-1]} for row in wrong]
        flags += [
            "--unlabeled",
            write_csv(tmp_path / "more.csv", [{"text": row["response"]} for row in made_up_rows(300, 5)]),
        ]
    amr(
        "train",
        "--data",
        write_csv(tmp_path / "t.csv", wrong),
        "--output_dir",
        tmp_path / "out",
        *TINY,
        *flags,
        "--eval_steps",
        60,
    )
    texts = [f"{start} {noun}" for start in ("oh great", "sorry to hear") for noun in NOUNS]
    log_odds = Scorer(tmp_path / "out").log_odds(None, texts)
    assert log_odds[:10].min() > log_odds[10:].max()
    assert read_json(tmp_path / "out" / "train_results.json")["rows"]["unlabeled"] == 300 * unlabelled


def test_a_transformer_teacher_is_asked_for_its_label_and_cached(transformer, monkeypatch):
    with pytest.raises(ValueError, match="LABEL_1.* --teacher_label"):
        Teacher(str(transformer), None, use_cpu=True)
    comments, responses = zip(*(pair for pair in PAIRS if pair[0]), strict=True)
    found = Teacher(str(transformer), "LABEL_0", use_cpu=True).log_odds(comments, responses)
    stock = pipeline("text-classification", model=str(transformer), top_k=None)
    results = stock([{"text": c, "text_pair": r} for c, r in zip(comments, responses, strict=True)])
    expected = [each["score"] for result in results for each in result if each["label"] == "LABEL_0"]
    assert 1 / (1 + np.exp(-found)) == pytest.approx(expected, abs=0.02)
    monkeypatch.setattr(Teacher, "scorer", property(lambda self: pytest.fail("the scores were not kept")))
    assert (
        Teacher(str(transformer), "0", use_cpu=True).log_odds(comments[::-1], responses[::-1]).tolist()
        == found[::-1].tolist()
    )


def test_a_teacher_of_single_texts_is_not_shown_the_comment(transformer):
    comments, responses = zip(*(pair for pair in PAIRS if pair[0]), strict=True)
    settings = Settings(teacher=[str(transformer)] * 2, teacher_label=["1"], teacher_reads=["pair", "response"])
    of_pairs, of_responses = (each.log_odds(comments, responses) for each in load_teachers(settings, use_cpu=True))
    results = pipeline("text-classification", model=str(transformer), top_k=None)(list(responses))
    expected = [each["score"] for result in results for each in result if each["label"] == "LABEL_1"]
    assert 1 / (1 + np.exp(-of_responses)) == pytest.approx(expected, abs=0.02)
    assert 1 / (1 + np.exp(-of_pairs)) != pytest.approx(expected, abs=0.02)
    with pytest.raises(ValueError, match="one --teacher_reads, or one for each of 3"):
        load_teachers(replace(settings, teacher=[str(transformer)] * 3), use_cpu=True)


def test_splits_are_seeded_stratified_and_keep_comments_together():
    rng = random.Random(0)
    comments = [rng.choice(["", f"comment {rng.randrange(400)}"]) for _ in range(2000)]
    labels = [int(rng.random() < 0.05) for _ in comments]
    shares = {"train": 0.8, "validation": 0.1, "test": 0.1}
    splits, again, other = (
        split_rows(comments, list(map(str, range(2000))), labels, shares, seed) for seed in (1, 1, 2)
    )
    assert splits == again != other
    assert sorted(row for rows in splits.values() for row in rows) == list(range(2000))
    for name, rows in splits.items():
        assert sum(labels[row] for row in rows) == pytest.approx(shares[name] * sum(labels), abs=1.5)
        assert len(rows) == pytest.approx(shares[name] * 2000, abs=5)
    assert sum(len({comments[row] for row in rows} - {""}) for rows in splits.values()) == len(set(comments) - {""})


def test_each_processs_share_of_a_step_has_like_lengths():
    lengths = np.random.default_rng(0).integers(1, 100, 1000)
    order = np.array(list(StepSampler(lengths, np.zeros(1000), [1], 16, by_length=True, seed=0)))
    assert set(order) == set(range(1000))
    assert np.ptp(lengths[order].reshape(-1, 8), axis=1).mean() < 3
