import json
import shutil

import numpy as np
import pytest
from sklearn import metrics

from amr_sarcasm import Scorer, load_pairs
from amr_sarcasm.evaluation.metrics import classification_metrics, intervals, precision_at_share
from amr_sarcasm.study.comparison import Study
from amr_sarcasm.training.settings import VARIANTS

from .helpers import TINY, csv_rows, made_up_rows, read_json, tiny_model, tiny_tokenizer, write_csv


def test_evaluate_and_its_report_agree_with_scikit_learn(amr, checkpoint, data, tmp_path):
    rows = load_pairs(data / "test.csv")
    scorer, labels = Scorer(checkpoint), np.array(rows["label"])
    found = scorer.probabilities(rows["comment"], rows["response"])
    threshold = np.median(found)
    flagged = found >= threshold
    done = amr(
        "evaluate", "--model", checkpoint, "--data", data, "--threshold", threshold, "--json", "--report", tmp_path
    )
    result = json.loads(done.stdout)
    expected = {
        name: getattr(metrics, f"{name}_score")(labels, flagged) for name in ("accuracy", "precision", "recall", "f1")
    }
    expected |= {
        "macro_f1": metrics.f1_score(labels, flagged, average="macro"),
        "log_loss": metrics.log_loss(labels, found),
        "auc": metrics.roc_auc_score(labels, found),
        "n": 60,
    }
    assert {name: result[name] for name in expected} == pytest.approx(expected)

    report = read_json(tmp_path / "report.json")
    assert report["confusion"] == metrics.confusion_matrix(labels, flagged).tolist()
    branches = scorer.scores(list(zip(rows["comment"], rows["response"], strict=True))).branches
    utterance = 1 / (1 + np.exp(-branches[:, 0] - branches[:, 1].mean()))
    short = report["by_length"][0]
    assert (short["n"], short["utterance branch"]) == (60, metrics.accuracy_score(labels, utterance >= threshold))
    mistakes = csv_rows((tmp_path / "mistakes.csv").read_text())
    errors = [abs(float(row["probability"]) - (row["label"] == "sarcastic")) for row in mistakes]
    assert errors == pytest.approx(sorted(np.abs(found - labels)[flagged != labels], reverse=True))
    assert {"lengths.png", "curves.png", "report.md"} < {path.name for path in tmp_path.iterdir()}


def test_several_models_share_one_table_with_paired_intervals(amr, trained, checkpoint, transformer, data, tmp_path):
    twin = shutil.copytree(checkpoint, tmp_path / "twin")
    models = list(map(str, (checkpoint, twin, trained, transformer)))
    command = ["evaluate", "--data", data, "--model", *models, "--sarcasm_label", "LABEL_1"]
    found = json.loads(amr(*command, "--json").stdout)
    assert list(found["models"]) == models and found["models"][models[3]]["pairs_per_second"] > 0
    assert found["differences"][str(twin)]["auc"] == {"value": 0, "interval": [0, 0]}  # only pairing gives this
    assert found["differences"][str(trained)]["accuracy"]["interval"][0] > 0
    assert sum(line.startswith("| ") for line in amr(*command).stdout.splitlines()) == 6


def test_pairwise_accuracy_needs_only_shared_comments_and_deleted_rows_are_left_out(amr, trained, tmp_path):
    rows = [
        ("a", "oh great bus", 1),
        ("a", "sorry to hear bus", 0),
        ("a", "sorry to hear lunch", 0),
        ("b", "sorry to hear game", 1),
        ("b", "oh great game", 0),
        ("b", "[deleted]", 1),
        ("", "oh great train", 0),
        ("", "sorry to hear train", 1),
    ]
    table = write_csv(
        tmp_path / "t.csv", [dict(zip(["comment", "response", "label"], row, strict=True)) for row in rows]
    )
    found = json.loads(amr("evaluate", "--data", table, "--model", trained, "--json").stdout)
    assert (found["pairwise_accuracy"], found["n"], found["no_verdict"]) == (pytest.approx(2 / 3), 7, 1)


def test_figure_3_does_not_depend_on_which_head_holds_the_prior(amr, tmp_path):
    table, reports = write_csv(tmp_path / "t.csv", made_up_rows(80, share=0.1)), []
    for moved in (0, 4):
        model = tiny_model()
        model.utterance_head.bias.data[1] -= moved
        model.conversation_head.bias.data[1] += moved / model.alpha.item()
        for part in (model, tiny_tokenizer()):
            part.save_pretrained(tmp_path / f"model{moved}")
        amr("evaluate", "--data", table, "--model", tmp_path / f"model{moved}", "--report", tmp_path / str(moved))
        reports.append(read_json(tmp_path / str(moved) / "report.json")["by_length"])
    assert reports[0] == reports[1]


def test_figures_that_can_be_worked_out_on_paper():
    labels = np.array([1] * 700 + [0] * 300 + [1] * 200 + [0] * 800)
    stated = np.array([0.95] * 1000 + [0.25] * 1000)
    assert classification_metrics(labels, stated)["calibration_error"] == pytest.approx((0.25 + 0.05) / 2)
    assert precision_at_share(labels, stated > 0.5, 0.1) == pytest.approx(0.1 * 7 / 9 / (0.1 * 7 / 9 + 0.9 * 3 / 11))
    margin = 1.96 * (0.75 * 0.25 / 2000) ** 0.5
    assert intervals(labels, stated > 0.5)["accuracy"] == pytest.approx([0.75 - margin, 0.75 + margin], abs=0.002)


def test_findings_need_a_difference_beyond_the_noise():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=2000)
    rows = {"label": labels, "comment": ["word " * 60] * 20 + ["word"] * 1980, "response": ["word"] * 2000}
    accuracies = {
        "full": [0.8, 0.8],
        "bag_of_words": [0.6, 0.6],
        "cnn": [0.65, 0.85],
        "conversation_only": [0.5, 0.5],
        "utterance_only": [1, 1],
    }
    answers = {
        name: np.array([labels ^ (rng.random(2000) > each) for each in runs]) for name, runs in accuracies.items()
    }
    verdicts = {each["claim"]: each["verdict"] for each in Study(rows, answers, [1, 2], 10).results()["findings"]}
    assert verdicts["AMR beats a bag of words"] == "agrees"
    assert verdicts["AMR beats a CNN over the response"] == "cannot tell"  # its seeds differ by more
    assert verdicts["Conversation-only beats utterance-only"] == "disagrees"
    assert verdicts["Conversation-only wins on comments over 50 words"] == "cannot tell"  # 20 rows


def test_ablate_trains_everything_once(amr, data, tmp_path):
    flags = [*TINY, "--max_steps", 24, "--learning_rate", 0.02, "--seeds", 1]
    command = ["ablate", "--data", data, "--output_dir", tmp_path, *flags]
    first = amr(*command)
    variants = read_json(tmp_path / "results.json")["variants"]
    assert list(variants) == [*VARIANTS, "bag_of_words", "cnn"]
    assert min(each["accuracy"]["value"] for each in variants.values()) > 0.9  # so each answer met its own row
    assert len({path.read_text() for path in tmp_path.glob("runs/*.json")}) == 13

    (tmp_path / "runs" / "no_product-1.json").unlink()
    second = amr(*command)
    assert [line for line in second.stderr.splitlines() if line.startswith("Training")] == ["Training no_product-1."]
    assert second.stdout == first.stdout == (tmp_path / "results.md").read_text()
    assert "differ from it: dropout" in amr(*command, "--dropout", 0.1, status=1).stderr


def test_the_study_gives_pairwise_accuracy_only_where_a_comment_has_both_labels():
    rows = {"label": [1, 0, 1, 0], "comment": ["a", "a", "b", "b"], "response": ["word"] * 4}
    answers = {"full": np.array([[0.9, 0.8, 0.2, 0.1], [0.9, 0.8, 0.1, 0.2]])}
    study = Study(rows, answers, [1, 2], 10)
    assert study.results()["variants"]["full"]["pairwise_accuracy"] == {"value": 0.75, "by_seed": [1, 0.5]}
    assert "Pairwise" in study.markdown()
    assert "Pairwise" not in Study(rows | {"comment": list("abcd")}, answers, [1, 2], 10).markdown()
