"""Captum, peft and SHAP, as researchers call them."""

import pytest
import torch
from captum.attr import LayerIntegratedGradients
from peft import LoraConfig, get_peft_model
from transformers import pipeline

from .helpers import PAIRS, encode, probabilities, tiny_model


def test_integrated_gradients_on_the_embedding_layer_line_up_and_add_up():
    model, inputs = tiny_model(), encode(PAIRS)

    def log_odds(ids, types, mask):
        return model(ids, mask, types).logits.diff()[:, 0]

    ids, others = inputs["input_ids"], (inputs["token_type_ids"], inputs["attention_mask"])
    baseline = others[1].clone()  # the unknown word
    found = LayerIntegratedGradients(log_odds, model.get_input_embeddings()).attribute(
        ids, baseline, additional_forward_args=others, n_steps=400
    )
    assert found.shape[:2] == ids.shape and not found[ids == baseline].any()
    torch.testing.assert_close(
        found.sum((1, 2)).float(), log_odds(ids, *others) - log_odds(baseline, *others), atol=2e-3, rtol=0
    )


def test_lora_on_all_linear_layers_trains_and_merges():
    pairs = PAIRS * 40  # enough rows for the shortcut, which must not skip an adapter
    model = get_peft_model(tiny_model(), LoraConfig(target_modules="all-linear", r=2)).eval()
    assert probabilities(model, pairs) == pytest.approx(probabilities(tiny_model(), pairs), abs=1e-6)
    model(**encode(pairs)).logits[:, 1].sum().backward()
    trained = [name for name, weight in model.named_parameters() if weight.grad is not None and weight.grad.any()]
    assert any("match" in name for name in trained) and any("conversation_head" in name for name in trained)
    torch.optim.SGD(model.parameters(), lr=0.01).step()
    adapted = probabilities(model, pairs)
    assert adapted != pytest.approx(probabilities(tiny_model(), pairs), abs=1e-3)
    assert probabilities(model.merge_and_unload(), pairs) == pytest.approx(adapted, abs=1e-5)


def test_shap_explains_the_pipeline(trained):
    import shap

    detect = pipeline("text-classification", model=str(trained), top_k=None)
    found = shap.Explainer(detect)(["oh train lunch great"])[0, :, "sarcastic"]
    (expected,) = [each["score"] for each in detect("oh train lunch great")[0] if each["label"] == "sarcastic"]
    assert found.values.sum() + found.base_values == pytest.approx(expected, abs=1e-4)
    assert (
        list(found.data) == ["oh ", "train ", "lunch ", "great"] and found.values.all()
    )  # the first word and the last can be masked too
