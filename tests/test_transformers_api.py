import json
import math
import shutil
from pathlib import Path

import pytest
import torch
from datasets import Dataset
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    Trainer,
    TrainingArguments,
    pipeline,
)
from transformers.pipelines.pt_utils import KeyPairDataset

from amr_sarcasm import Scorer
from modeling_amr import AMRConfig, AMRModel, AMRTokenizer

from .helpers import (
    PAIRS,
    WITHOUT_THE_PACKAGE,
    made_up_rows,
    probabilities,
    python,
    read_json,
    tiny_model,
    tiny_tokenizer,
)

STORED = Path(__file__).with_name("stored")


def sarcasm(results):
    return [result["score"] if result["label"] == "sarcastic" else 1 - result["score"] for result in results]


def test_auto_classes(checkpoint):
    assert type(AutoConfig.from_pretrained(checkpoint)) is AMRConfig
    assert type(AutoTokenizer.from_pretrained(checkpoint)) is AMRTokenizer
    base = AutoModel.from_pretrained(checkpoint)
    assert type(base) is AMRModel
    torch.testing.assert_close(base.state_dict(), tiny_model().amr.state_dict())
    assert probabilities(AutoModelForSequenceClassification.from_pretrained(checkpoint)) == probabilities(tiny_model())


def test_a_new_head_starts_sound_and_leaves_loaded_weights_alone(tmp_path):
    tiny_model().amr.save_pretrained(tmp_path)
    model = AutoModelForSequenceClassification.from_pretrained(tmp_path, num_labels=3)
    torch.testing.assert_close(model.amr.state_dict(), tiny_model().amr.state_dict())
    assert model.alpha.item() == 1
    assert 0 < model.conversation_head.weight.abs().max() < 1


@pytest.mark.parametrize("batch_size", [1, 3])
def test_pipeline(checkpoint, batch_size):
    detect = pipeline("text-classification", model=str(checkpoint), batch_size=batch_size)
    expected = pytest.approx(probabilities(tiny_model()), abs=1e-5)
    rows = [{"text": comment, "text_pair": response} for comment, response in PAIRS]
    assert sarcasm(detect(rows)) == expected
    assert sarcasm(detect(KeyPairDataset(Dataset.from_list(rows), "text", "text_pair"))) == expected
    assert sarcasm(detect(PAIRS[1][1])) == pytest.approx(probabilities(tiny_model(), PAIRS[1:2]))


def test_odd_texts_get_finite_scores(checkpoint):
    odd = ["", " \n", "😀😀", "\ud83d", "late " * 200_000]
    rows = [{"text": text, "text_pair": "great"} for text in odd] + [{"text": "", "text_pair": text} for text in odd]
    assert all(map(math.isfinite, sarcasm(pipeline("text-classification", model=str(checkpoint))(rows, batch_size=4))))


def test_a_plain_trainer_learns_and_predicts_one_array(tmp_path):
    tokenizer = tiny_tokenizer()
    rows = Dataset.from_list(made_up_rows(96)).map(lambda row: tokenizer(row["comment"], row["response"]))
    args = TrainingArguments(str(tmp_path), learning_rate=0.03, max_steps=60, use_cpu=True, save_strategy="no")
    model = tiny_model(dropout=0.0, output_attentions=True, output_hidden_states=True)
    trainer = Trainer(model, args, train_dataset=rows, processing_class=tokenizer)
    trainer.train()
    result = trainer.predict(rows)
    assert (result.predictions.argmax(1) == result.label_ids).mean() > 0.95


def test_remote_code_gives_the_same_scores_and_saves_itself(checkpoint, tmp_path):
    script = """
import json
from transformers import AutoModel, pipeline
first, second, pairs = sys.argv[1:]
pipeline("text-classification", model=first, trust_remote_code=True).save_pretrained(second)
assert type(AutoModel.from_pretrained(second, trust_remote_code=True)).__name__ == "AMRModel"
detect = pipeline("text-classification", model=second, trust_remote_code=True)
print(json.dumps(detect([{"text": c, "text_pair": r} for c, r in json.loads(pairs)], batch_size=3)))
"""
    done = python(WITHOUT_THE_PACKAGE + script, checkpoint, tmp_path / "again", json.dumps(PAIRS), cwd=tmp_path)
    assert sarcasm(json.loads(done.stdout)) == pytest.approx(probabilities(tiny_model()), abs=1e-5)


def test_weights_that_share_one_buffer_as_on_cuda_are_all_saved(tmp_path):
    model = tiny_model()
    weights = list(model.amr.encoder.parameters())
    torch.nn.utils.vector_to_parameters(torch.nn.utils.parameters_to_vector(weights).detach(), weights)
    assert len({weight.untyped_storage().data_ptr() for weight in weights}) == 1
    model.save_pretrained(tmp_path)
    torch.testing.assert_close(
        AutoModelForSequenceClassification.from_pretrained(tmp_path).state_dict(), model.state_dict()
    )
    assert probabilities(model, PAIRS[:1]) == pytest.approx(probabilities(tiny_model(), PAIRS[:1]))


@pytest.mark.parametrize("kind", ["checkpoint", "export"])
def test_format_1_keeps_opening(kind):
    expected = read_json(STORED / "format-1" / "scores.json")
    found = Scorer(STORED / "format-1" / kind).probabilities(expected["comments"], expected["responses"])
    assert found == pytest.approx(expected["probabilities"], abs=1e-5)


def test_format_1_keeps_its_own_way_of_reading():
    tokenizer = AutoTokenizer.from_pretrained(STORED / "format-1" / "checkpoint", trust_remote_code=False)
    assert tokenizer.tokenize("> @bus the /s\ngreat") == ["[UNK]", "[UNK]", "bus", "the", "/s", "great"]


@pytest.mark.parametrize(("kind", "key"), [("checkpoint", "format_version"), ("export", "export_format_version")])
def test_a_newer_format_is_refused(tmp_path, amr, kind, key):
    folder = shutil.copytree(STORED / "format-1" / kind, tmp_path / kind)
    (folder / "config.json").write_text(json.dumps(read_json(folder / "config.json") | {key: 99}))
    assert "Upgrade amr-sarcasm" in amr("predict", "--model", folder, "--response", "so", status=1).stderr
