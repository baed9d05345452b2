import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from amr_sarcasm.training.settings import VARIANTS
from benchmarks.textbook import Textbook, pad
from modeling_amr import AMRConfig, AMRForSequenceClassification
from modeling_amr.layout import Padded

from . import equations
from .helpers import PAIRS, ROOT, encode, python, tiny_model, tiny_tokenizer

every_variant = pytest.mark.parametrize("variant", list(VARIANTS)[:10])
texts = st.lists(st.integers(1, 20), max_size=9)
batches = st.lists(st.tuples(texts, texts), min_size=1, max_size=7)


def joined(pairs, padding_side="right"):
    rows = [{"input_ids": c + r, "token_type_ids": [0] * len(c) + [1] * len(r)} for c, r in pairs]
    return TOKENIZER.pad(rows, padding="max_length", max_length=19, padding_side=padding_side, return_tensors="pt")


TOKENIZER = tiny_tokenizer()


@pytest.fixture(params=[False, True], ids=["stock", "oneDNN"])
def either_kernel(request, monkeypatch):
    """A processor takes one route, but both must be right on it."""
    if request.param and not torch.backends.mkldnn.is_available():
        pytest.skip("needs oneDNN")
    monkeypatch.setattr("modeling_amr.kernels.PREFERS_ONEDNN", request.param)


@every_variant
@settings(max_examples=8)
@given(batches, st.sampled_from(["left", "right"]), st.booleans())
def test_follows_the_equations_whatever_the_batch_or_padding(variant, pairs, side, with_gradients):
    model = tiny_model(**VARIANTS[variant])
    with torch.set_grad_enabled(with_gradients):
        output = model(**joined(pairs, side), output_branch_logits=True)
    for row, pair in enumerate(pairs):
        utterance, conversation, _ = equations.forward(model, *pair)
        np.testing.assert_allclose(output.utterance_logits[row].detach(), utterance, atol=1e-5)
        np.testing.assert_allclose(output.conversation_logits[row].detach(), conversation, atol=1e-5)
        np.testing.assert_allclose(output.logits[row].detach(), utterance + conversation, atol=1e-5)


def assert_matches_textbook(model, pairs):
    textbook = Textbook(model).eval()
    ours, theirs = model(**joined(pairs)).logits, textbook(*map(pad, zip(*pairs, strict=True)))
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=0)
    for logits in (ours, theirs):
        logits.log_softmax(-1)[:, 0].sum().backward()
    expected = {name.removeprefix("layers."): weight.grad for name, weight in textbook.named_parameters()}
    found = {name.removeprefix("amr."): weight.grad for name, weight in model.named_parameters()}
    assert all(gradient is not None for gradient in found.values())  # DDP fails on an unused parameter
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)


@every_variant
@settings(max_examples=8)
@given(batches)
def test_logits_and_gradients_match_the_textbook(variant, pairs):
    assert_matches_textbook(tiny_model(**VARIANTS[variant]), pairs)


def many_pairs():
    rng = np.random.default_rng(0)
    return [tuple(rng.integers(1, 20, rng.integers(1, 10)).tolist() for _ in range(2)) for _ in range(37)]


@every_variant
def test_the_kernels_for_large_batches_match_the_textbook(variant, either_kernel):
    assert_matches_textbook(tiny_model(embedding_size=67, hidden_size=131, **VARIANTS[variant]), many_pairs())


@pytest.mark.parametrize("block_words", [1, 100])
def test_a_batch_of_several_blocks_matches_the_textbook(block_words, monkeypatch):
    monkeypatch.setattr("modeling_amr.recurrence._BLOCK_WORDS", block_words)
    model, pairs = tiny_model(), many_pairs()
    assert_matches_textbook(model, pairs)
    with torch.no_grad():  # which keeps no earlier block
        expected = Textbook(model).eval()(*map(pad, zip(*pairs, strict=True)))
        torch.testing.assert_close(model(**joined(pairs)).logits, expected, atol=1e-4, rtol=0)


def test_bfloat16_stays_close_in_logits_and_gradients():
    model, inputs = tiny_model(embedding_size=67, hidden_size=131), joined(many_pairs())
    results = []
    for enabled in (False, True):
        with torch.autocast("cpu", enabled=enabled):
            logits = model(**inputs).logits.float()
        gradients = torch.autograd.grad(logits[:, 1].sum(), list(model.parameters()))
        results.append((logits, torch.cat([gradient.flatten() for gradient in gradients])))
    torch.testing.assert_close(results[0][0], results[1][0], atol=0.02, rtol=0)
    assert torch.cosine_similarity(results[0][1], results[1][1], dim=0) > 0.99


@pytest.mark.parametrize("instructions", ["AVX2", "ALL"])  # with AVX2 alone, oneDNN has no bfloat16
def test_half_precision_scores_one_pair_or_many_on_any_processor(instructions):
    code = """
import copy, torch
from tests.helpers import PAIRS, probabilities, tiny_model
model = tiny_model(embedding_size=67, hidden_size=131)
for pairs in (PAIRS[:1], PAIRS * 9):
    expected = probabilities(model, pairs)
    for dtype in (torch.bfloat16, torch.float16):
        torch.testing.assert_close(probabilities(copy.deepcopy(model).to(dtype), pairs), expected, atol=0.02, rtol=0)
        with torch.autocast("cpu", dtype):
            torch.testing.assert_close(probabilities(model, pairs), expected, atol=0.02, rtol=0)
"""
    python(code, env={"ONEDNN_MAX_CPU_ISA": instructions}, cwd=ROOT)


@every_variant
def test_the_padded_path_that_gpus_take_gives_the_same_answers(variant, monkeypatch):
    model = tiny_model(**VARIANTS[variant])
    expected = model(**encode(PAIRS), output_hidden_states=True)
    monkeypatch.setattr("modeling_amr.sides.layout_for", Padded)
    torch.testing.assert_close(dict(model(**encode(PAIRS), output_hidden_states=True)), dict(expected))


@pytest.mark.parametrize("fault", ["absent", "changed"])
def test_torchs_private_operators_are_optional(fault):
    code = """
import sys, types, torch
import torch._dynamo, transformers.modeling_utils
changed = types.SimpleNamespace(_reorder_linear_weight=lambda: None, _linear_pointwise=lambda: None)
torch.ops.mkldnn = types.SimpleNamespace() if sys.argv[1] == "absent" else changed
from modeling_amr import kernels
from tests.test_model import assert_matches_textbook, many_pairs, tiny_model
kernels.PREFERS_ONEDNN = True
assert_matches_textbook(tiny_model(embedding_size=67, hidden_size=131), many_pairs())
"""
    python(code, fault, cwd=ROOT)


def test_attention_lines_up_with_the_input():
    model, pairs = tiny_model(), [([3, 4, 5], [6, 7]), ([8], [9, 10, 11, 12])]
    (attention,) = model(**joined(pairs, "left"), output_attentions=True).attentions
    energies = torch.tensor(equations.forward(model, *pairs[0])[2]).float()
    expected = torch.zeros(19, 19)
    expected[14:17, 17:], expected[17:, 14:17] = energies.softmax(1), energies.T.softmax(1)
    torch.testing.assert_close(attention[0, 0], expected)


def test_word_states_line_up_with_the_input():
    model, inputs = tiny_model().amr, encode(PAIRS)
    output = model(**inputs, output_hidden_states=True)
    assert [states.shape[2] for states in output.hidden_states] == [5, 6, 3, 6]
    torch.testing.assert_close(output.hidden_states[0], model.embeddings(inputs["input_ids"]))
    in_response = inputs["token_type_ids"][0] == 1
    torch.testing.assert_close(output.last_hidden_state[0, in_response].amax(0), output.response_vector[0])
    assert output.pooler_output.shape == (4, 18)


def test_inputs_embeds_and_tuples():
    model, inputs = tiny_model(), encode(PAIRS)
    expected = model(**inputs).logits
    vectors = model.get_input_embeddings()(inputs.pop("input_ids"))
    (logits,) = model(inputs_embeds=vectors, **inputs, return_dict=False)
    torch.testing.assert_close(logits, expected)


def test_resizing_the_vocabulary_keeps_the_answers():
    model, tokenizer = tiny_model(), tiny_tokenizer()
    before = model(**encode(PAIRS)).logits
    tokenizer.add_tokens(["zeppelin"])
    model.resize_token_embeddings(len(tokenizer))
    torch.testing.assert_close(model(**encode(PAIRS)).logits, before)
    inputs = tokenizer("zeppelin", return_tensors="pt")
    assert inputs["input_ids"].item() == model.config.vocab_size - 1
    assert model(**inputs).logits.isfinite().all()


@pytest.mark.parametrize(
    ("labels", "loss"),
    [
        (torch.tensor([0, 2, 1, 2]), torch.nn.functional.cross_entropy),
        (torch.tensor([[0.5], [1.0], [2.0], [0.0]]), torch.nn.functional.mse_loss),
    ],
)
def test_num_labels(labels, loss):
    output = tiny_model(num_labels=3 if labels.dim() == 1 else 1)(**encode(PAIRS), labels=labels)
    torch.testing.assert_close(output.loss, loss(output.logits, labels))


def test_dropout_keeps_the_mean_and_drops_its_share():
    dropped = tiny_model(dropout=0.3).train().dropout(torch.ones(401, 501))
    assert (dropped == 0).float().mean().item() == pytest.approx(0.3, abs=0.01)
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)


def test_a_new_model_has_the_papers_settings():
    model = AMRForSequenceClassification(AMRConfig(vocab_size=9))
    assert (model.config.embedding_size, model.config.hidden_size, model.config.dropout) == (300, 300, 0.5)
    assert model.config.id2label == {0: "not_sarcastic", 1: "sarcastic"}
    assert model.alpha.item() == 1
    assert model.amr.match.weight.shape == (300, 2400)


@pytest.mark.parametrize(
    "impossible",
    [
        {"hidden_size": 0},
        {"embedding_size": 2.5},
        {"dropout": 1.0},
        {"pad_token_id": 30_000},
        {"use_attention": "no"},
        {"use_utterance_branch": False, "use_conversation_branch": False},
        {"use_inputs": False, "use_difference": False, "use_product": False},
        {"format_version": 2},
    ],
)
def test_impossible_settings_are_refused_by_name(impossible):
    with pytest.raises(ValueError, match=next(iter(impossible))):
        AMRConfig(**impossible)
