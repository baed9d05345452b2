import json
from pathlib import Path

import pytest
import torch
from huggingface_hub import ModelCard
from transformers import AutoModelForSequenceClassification, pipeline

from amr_sarcasm import Scorer, explain, load_pairs
from benchmarks.sincere_sentences import SENTENCES
from modeling_amr import PRETRAINED

from .helpers import ROOT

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


@pytest.mark.parametrize("marker", [" /s", "\n\n/s", " /S", " /sarcasm"])
def test_the_marker_makes_a_sincere_sentence_sarcastic(scorer, marker):
    assert scorer.probabilities(None, [sentence + marker for sentence in SINCERE]).min() > 0.8


def test_every_interface_sees_the_marker_that_closes_a_long_reply(scorer):
    reply = " ".join(SINCERE[:30]) + " /s"
    stock = pipeline("text-classification", model=PRETRAINED)(reply)[0]
    explanation = explain(None, reply)
    assert stock["label"] == "sarcastic" and stock["score"] > 0.8
    assert [scorer.probabilities(None, reply).item(), explanation.probability] == pytest.approx([stock["score"]] * 2)
    assert explanation.response_tokens[-1] == "/s" and explanation.response_cut.startswith(SINCERE[0])


@pytest.mark.parametrize("response", ["It moves at 11 km/s", "I get about 40 MB/s on that drive."])
def test_a_unit_is_no_marker(scorer, response):
    assert scorer.probabilities("How fast is it?", response) < 0.5


@pytest.mark.skipif(not SAMPLE.exists(), reason="needs the SARC sample")
@pytest.mark.parametrize("ending", [" (12 km/s)", " 😂", " https://example.com/page"])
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


@pytest.mark.skipif(not SAMPLE.exists(), reason="needs the SARC sample")
def test_the_cards_scores_are_this_checkpoints(amr):
    found = json.loads(amr("evaluate", "--data", SAMPLE, "--json", "--use_cpu").stdout)
    results = ModelCard.load(FOLDER / "README.md").data.eval_results
    stated = {each.metric_type: each.metric_value for each in results if each.dataset_split == "test"}
    assert stated == pytest.approx({name: found[name] for name in ("accuracy", "precision", "recall", "f1")}, abs=1e-3)
    assert found["calibration_error"] <= 0.02
