import json
import math
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import pipeline

from amr_sarcasm import Scorer
from amr_sarcasm.scoring.batching import like_batches
from amr_sarcasm.scoring.graph import build_graph
from amr_sarcasm.training.settings import VARIANTS

from .helpers import NOUNS, PAIRS, ROOT, probabilities, python, tiny_model, tiny_tokenizer

RNG = np.random.default_rng(0)
RAGGED = [
    *PAIRS,
    ("[PAD] I&#039;m", "\u200b"),
    *(tuple(" ".join(RNG.choice(NOUNS, RNG.geometric(rate))) for rate in (0.01, 0.03)) for _ in range(60)),
]
COMMENTS, RESPONSES = zip(*RAGGED, strict=True)


@pytest.mark.parametrize("kind", ["checkpoint", "exported"])
def test_scorer_gives_the_models_answers_in_order(kind, request, monkeypatch):
    monkeypatch.setattr("amr_sarcasm.scoring.batching._CHUNK_ROWS", 23)
    found = Scorer(request.getfixturevalue(kind), device="cpu").probabilities(COMMENTS, RESPONSES)
    assert found == pytest.approx(probabilities(tiny_model(), RAGGED), abs=1e-5)


@given(st.lists(st.tuples(st.integers(0, 200), st.integers(1, 100)), max_size=200))
def test_batches_hold_every_row_once_and_stay_small(lengths):
    lengths = np.array(lengths).reshape(-1, 2)
    batches = list(like_batches(lengths, 1000))
    assert sorted(row for batch in batches for row in batch) == list(range(len(lengths)))
    assert all(len(batch) * lengths[batch].max(0).sum() <= 1300 for batch in batches)


def test_prior_and_threshold(checkpoint):
    (plain,) = Scorer(checkpoint).probabilities(None, ["oh great"])
    (rare,) = Scorer(checkpoint, prior=0.05).predict(None, ["oh great"])
    assert rare == {
        "prediction": "not_sarcastic",
        "probability": pytest.approx(0.05 * plain / (0.05 * plain + 0.95 * (1 - plain))),
    }
    assert Scorer(checkpoint, prior=0.05, threshold=0.001).predict(None, ["oh great"])[0]["prediction"] == "sarcastic"
    with pytest.raises(ValueError, match="such as 0.05"):
        Scorer(checkpoint, prior=5)


def test_a_model_with_its_labels_the_other_way_round_is_refused(tmp_path):
    tiny_model(id2label={0: "SARCASM", 1: "NOT_SARCASM"}).save_pretrained(tmp_path)
    tiny_tokenizer().save_pretrained(tmp_path)
    with pytest.raises(ValueError, match="Expected label 1"):
        Scorer(tmp_path)


def test_empty_input_and_missing_texts(checkpoint):
    scorer = Scorer(checkpoint)
    assert scorer.predict([], []) == []
    verdicts = scorer.predict([None, math.nan, "a"], ["so", "so", None])
    assert verdicts[0] == pytest.approx(verdicts[1])
    assert verdicts[2] == {"prediction": None, "probability": None}


@pytest.mark.parametrize("variant", list(VARIANTS)[:10])
def test_variants_export(tmp_path, amr, variant):
    model = tiny_model(**VARIANTS[variant])
    model.save_pretrained(tmp_path / "model")
    tiny_tokenizer().save_pretrained(tmp_path / "model")
    amr("export", "--model", tmp_path / "model", "--output_dir", tmp_path / "onnx")
    found = Scorer(tmp_path / "onnx").probabilities(COMMENTS, RESPONSES)
    assert found == pytest.approx(probabilities(model, RAGGED), abs=1e-5)
    onnx.checker.check_model(tmp_path / "onnx" / "model.onnx", full_check=True)
    assert Scorer(tmp_path / "model", int8=True).probabilities(COMMENTS, RESPONSES) == pytest.approx(found, abs=0.03)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_weights_may_be_stored_in_any_precision_and_in_shards(tmp_path, dtype):
    model = tiny_model().to(dtype)
    model.save_pretrained(tmp_path, max_shard_size=600)
    tiny_tokenizer().save_pretrained(tmp_path)
    found = Scorer(tmp_path).probabilities(COMMENTS, RESPONSES)
    assert found == pytest.approx(probabilities(model.float(), RAGGED), abs=1e-5)


def test_the_route_that_a_gpu_takes_gives_the_same_answers(checkpoint):
    found = Scorer(checkpoint, device="cpu:0").probabilities(COMMENTS, RESPONSES)  # any named device is torch's
    assert found == pytest.approx(probabilities(tiny_model(), RAGGED), abs=1e-5)


def test_any_classifier_gives_its_own_pipelines_answers(transformer):
    with pytest.raises(ValueError, match="LABEL_1.* --sarcasm_label"):
        Scorer(transformer)
    inputs = [{"text": c, "text_pair": r} if c else {"text": r} for c, r in PAIRS]
    results = pipeline("text-classification", model=str(transformer), top_k=None)(inputs)
    expected = [each["score"] for result in results for each in result if each["label"] == "LABEL_0"]
    found = Scorer(transformer, label="LABEL_0").predict(*zip(*PAIRS, strict=True))
    assert [each["probability"] for each in found] == pytest.approx(expected, abs=1e-5)


def test_threads_share_a_scorer_and_a_pickle_holds_only_its_settings(checkpoint):
    scorer = Scorer(checkpoint, prior=0.1, threads=2)
    expected = scorer.probabilities(COMMENTS, RESPONSES)
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda at: scorer.probabilities(COMMENTS[at:], RESPONSES[at:])[0], range(len(RAGGED)))
    assert list(found) == pytest.approx(expected, abs=1e-6)
    assert len(stored := pickle.dumps(scorer)) < 2000
    assert pickle.loads(stored).probabilities(COMMENTS, RESPONSES) == pytest.approx(expected)
    assert pickle.loads(stored) is pickle.loads(stored)  # one model a worker


@pytest.mark.parametrize("kind", ["checkpoint", "transformer"])
def test_a_used_scorer_works_in_a_forked_child(kind, request):
    script = """
import os, signal, sys
from transformers import pipeline

from amr_sarcasm import Scorer
scorer, texts = Scorer(sys.argv[1], label="1"), ["oh great " * n for n in range(1, 200)]
before = scorer.probabilities(None, texts)
if not os.fork():
    signal.alarm(60)
    os._exit(int(abs(scorer.probabilities(None, texts) - before).max() > 1e-5))
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    python(script, request.getfixturevalue(kind), env={"OMP_NUM_THREADS": "2"})


def test_int8_is_quantised_and_close(trained, tmp_path, amr):
    amr("export", "--model", trained, "--output_dir", tmp_path, "--int8")
    operators = [node.op_type for node in onnx.load(tmp_path / "model.onnx").graph.node]
    assert (operators.count("DynamicQuantizeLSTM"), operators.count("DynamicQuantizeMatMul")) == (5, 2)
    scorer = Scorer(tmp_path)
    batched = scorer.probabilities(COMMENTS, RESPONSES)
    assert batched == pytest.approx(Scorer(trained).probabilities(COMMENTS, RESPONSES), abs=0.05)
    assert batched == pytest.approx([scorer.probabilities(*pair)[0] for pair in RAGGED], abs=0.02)


def test_a_neighbours_extreme_word_does_not_move_an_int8_answer(tmp_path, amr):
    model, tokenizer = tiny_model(), tiny_tokenizer()
    model.get_input_embeddings().weight.data[tokenizer.convert_tokens_to_ids("printer")] *= 100
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path / "model")
    amr("export", "--model", tmp_path / "model", "--output_dir", tmp_path / "int8", "--int8")
    scorer = Scorer(tmp_path / "int8")
    words = [noun for noun in NOUNS if noun != "printer"]
    alone, beside = (scorer.probabilities(None, words + more)[: len(words)] for more in ([], ["printer"]))
    assert beside == pytest.approx(alone, abs=1e-3)


def test_the_graph_has_the_documented_names_and_no_local_paths(exported):
    session = onnxruntime.InferenceSession(exported / "model.onnx")
    (logits,) = session.run(["logits"], {"comment_ids": np.array([[0]]), "response_ids": np.array([[3, 4]])})
    np.testing.assert_allclose(logits, tiny_model()(torch.tensor([[3, 4]])).logits.detach(), atol=1e-5)
    assert os.fsencode(ROOT) not in (exported / "model.onnx").read_bytes()


def test_a_wrong_export_is_not_kept(checkpoint, tmp_path, tmp_path_factory, amr, monkeypatch):
    other = tmp_path_factory.mktemp("other")
    tiny_model(use_attention=False).save_pretrained(other)
    monkeypatch.setattr("amr_sarcasm.exporting.export.build_graph", lambda _, int8: build_graph(other, int8))
    assert "differ" in amr("export", "--model", checkpoint, "--output_dir", tmp_path / "onnx", status=1).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kind", ["checkpoint", "exported"])
def test_scoring_imports_neither_torch_nor_transformers(kind, request, data):
    script = """
import sys
from amr_sarcasm.cli import main
assert main(["predict", "--model", sys.argv[1], "--response", "sorry to hear that"]) == 0
assert main(["predict", "--model", sys.argv[1], sys.argv[2] + "/test.csv"]) == 0
assert main(["evaluate", "--model", sys.argv[1], "--data", sys.argv[2]]) == 0
assert main(["explain", "--model", sys.argv[1], "--comment", "the bus", "--response", "great"]) == 0
assert not {"torch", "transformers"} & sys.modules.keys()
"""
    verdict = json.loads(python(script, request.getfixturevalue(kind), data).stdout.splitlines()[0])
    assert verdict["probability"] == pytest.approx(probabilities(tiny_model())[1], abs=1e-5)


def test_without_onnx_runtime_the_message_says_what_to_install(exported):
    script = "import sys; sys.modules['onnxruntime'] = None; from amr_sarcasm.cli import main; sys.exit(main())"
    assert (
        "pip install onnxruntime" in python(script, "predict", "--model", exported, "--response", "so", status=1).stderr
    )
