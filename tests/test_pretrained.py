import json
from pathlib import Path

import pytest
import torch
from huggingface_hub import ModelCard
from transformers import AutoModelForSequenceClassification, pipeline

from amr_sarcasm import Scorer, explain, load_pairs
from benchmarks.sincere_sentences import SENTENCES
from modeling_amr import PRETRAINED

from .helpers import ROOT, read_json

FOLDER = Path(PRETRAINED)
SAMPLE = ROOT.parent / "shared" / "data" / "sarc-sample"
SINCERE = [sentence for sentences in SENTENCES.values() for sentence in sentences]


@pytest.fixture(scope="module")
def scorer():
    return Scorer(device="cpu")


def test_it_is_small_holds_no_code_and_loads_as_float32():
    assert sum(path.stat().st_size for path in FOLDER.iterdir()) < 25_000_000
    assert not list(FOLDER.glob("*.py"))
    assert not any("auto_map" in path.read_text() for path in FOLDER.glob("*config.json"))
    assert AutoModelForSequenceClassification.from_pretrained(PRETRAINED).dtype == torch.float32


@pytest.mark.parametrize("marker", [" /s", "\n\n/s", " /S", " /sarcasm", " #sarcasm"])
def test_the_marker_makes_a_sincere_sentence_sarcastic(scorer, marker):
    assert scorer.probabilities(None, [sentence + marker for sentence in SINCERE]).min() > 0.8


def test_every_interface_sees_the_marker_that_closes_a_long_reply(scorer):
    reply = " ".join(SINCERE) + " /s"
    stock = pipeline("text-classification", model=PRETRAINED)(reply)[0]
    explanation = explain(None, reply)
    assert stock["label"] == "sarcastic" and stock["score"] > 0.8
    assert [scorer.probabilities(None, reply).item(), explanation.probability] == pytest.approx(
        [stock["score"]] * 2, abs=1e-4
    )
    assert explanation.response_tokens[-1] == "/s" and explanation.response_cut.startswith(SINCERE[0])


@pytest.mark.parametrize("response", ["It moves at 11 km/s", "I get about 40 MB/s on that drive."])
def test_a_unit_is_no_marker(scorer, response):
    assert scorer.probabilities("How fast is it?", response) < 0.5


@pytest.mark.skipif(not SAMPLE.exists(), reason="needs the SARC sample")
@pytest.mark.parametrize("ending", [" (12 km/s)", " 📷", " https://example.com/page"])
def test_a_neutral_ending_does_not_push_replies_to_one_class(scorer, ending):
    rows = load_pairs(SAMPLE / "validation.parquet")[:1000]
    plain, ended = (
        (scorer.probabilities(rows["comment"], [text + end for text in rows["response"]]) >= 0.5).mean()
        for end in ("", ending)
    )
    assert ended == pytest.approx(plain, abs=0.05)


def test_typing_changes_no_answer(scorer):
    forms = ['I\'m "thrilled" about it', "I&#039;m &quot;thrilled&quot; about it", " I’m  “thrilled”\r\nabout it "]
    assert len({scorer.probabilities(form, form).item() for form in forms}) == 1


def test_the_comment_decides(scorer):
    comments = ["The train is two hours late.", "We found your wallet, with everything in it."]
    verdicts = scorer.predict(comments, ["Great, just what I needed."] * 2)
    assert [each["prediction"] for each in verdicts] == ["sarcastic", "not_sarcastic"]


@pytest.mark.parametrize(
    ("response", "is_sarcastic"),
    [
        ("I love being stuck in traffic for two hours", True),
        ("Great app Very informative and accurate", False),
        ("> Yeah, because landlords are starving /s\n\nMany of them own one flat and have a mortgage on it.", False),
        ("You forgot the /s", False),
        ("Run dir /s", False),
        ("Great service 🙄", True),
        ("Great service 😍", False),
    ],
)
def test_what_people_write(scorer, response, is_sarcastic):
    assert (scorer.predict(None, response)[0]["prediction"] == "sarcastic") == is_sarcastic


def test_handles_and_direction_marks_change_nothing(scorer):
    forms = ["Well that went well", "@anna @bo_2 Well that went well", "\u202aWell that\u202c went well"]
    assert len({scorer.probabilities(None, form).item() for form in forms}) == 1


@pytest.mark.parametrize("words", [110, 300])
def test_a_sarcastic_last_sentence_is_read(scorer, words):
    plain = next(text for count in range(200) if len((text := " ".join(SINCERE[30:][:count])).split()) >= words)
    sincere, sarcastic = scorer.probabilities(None, [plain, f"{plain} Yeah, because landlords are starving."])
    assert sincere < 0.5 < sarcastic


@pytest.mark.parametrize(
    "foreign",
    [
        "今日はいい天気ですね。",
        "Das ist ja wirklich eine tolle Idee, vielen Dank dafür.",
        "Отличная работа, спасибо!",
        "Qué maravilla, otra vez llega tarde el autobús.",
    ],
)
def test_another_language_gets_no_verdict_anywhere(amr, scorer, foreign):
    none = {"prediction": None, "probability": None}
    assert scorer.predict(None, foreign) == [none] == [json.loads(amr("predict", "--response", foreign).stdout)]
    assert explain(None, foreign).prediction is None


@pytest.mark.skipif(not SAMPLE.exists(), reason="needs the SARC sample")
def test_the_cards_scores_are_this_checkpoints_and_english_keeps_its_verdicts(scorer):
    rows = load_pairs(SAMPLE / "test.parquet")[:]
    right = (scorer.probabilities(rows["comment"], rows["response"]) >= 0.5) == rows["label"]
    assert f"| {100 * right.mean():.1f} (" in ModelCard.load(FOLDER / "README.md").text.partition("### Accuracy")[2]
    assert sum(each["prediction"] is None for each in scorer.predict(None, rows["response"])) < len(right) / 100


def test_the_teacher_is_a_small_adapter_over_a_hub_model():
    teacher = FOLDER.with_name("teacher")
    assert sum(path.stat().st_size for path in teacher.glob("adapter_*")) < 8_000_000
    assert read_json(teacher / "adapter_config.json")["base_model_name_or_path"] == "FacebookAI/roberta-base"
