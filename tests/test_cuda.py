import pytest
import torch

from amr_sarcasm import Scorer, explain
from amr_sarcasm.training.settings import VARIANTS
from modeling_amr import AMRForSequenceClassification

from .helpers import PAIRS, TINY, encode, probabilities, read_json, tiny_model, tiny_tokenizer

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.mark.parametrize("variant", VARIANTS)
def test_same_logits_and_gradients_as_the_cpu(variant):
    results = []
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        for device in ("cpu", "cuda"):
            model = tiny_model(dropout=0.0, **VARIANTS[variant]).to(device).train()
            logits = model(**encode(PAIRS).to(device)).logits
            results.append([logits, *torch.autograd.grad(logits[:, 1].sum(), list(model.parameters()))])
    torch.testing.assert_close(*results, atol=1e-4, rtol=0, check_device=False)


def test_save_and_reload(tmp_path):
    model = tiny_model().cuda()
    probabilities(model)  # flattens the LSTMs' weights
    model.save_pretrained(tmp_path)
    assert probabilities(AMRForSequenceClassification.from_pretrained(tmp_path)) == probabilities(tiny_model())


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_autocast(dtype):
    with torch.autocast("cuda", dtype):
        assert probabilities(tiny_model().cuda()) == pytest.approx(probabilities(tiny_model()), abs=0.02)


def test_data_parallel():
    model, inputs = tiny_model().cuda(), encode(PAIRS).to("cuda")
    spread = torch.nn.DataParallel(model)(**inputs, output_hidden_states=True, output_attentions=True)
    torch.testing.assert_close(spread.logits, model(**inputs).logits, atol=1e-3, rtol=0)


def test_scorer_explain_and_train_use_the_gpu(checkpoint, data, amr, tmp_path):
    scorer = Scorer(checkpoint, device="cuda")
    assert scorer.backend.runtime.model.device.type == "cuda"
    expected = probabilities(tiny_model())
    assert scorer.probabilities(*zip(*PAIRS, strict=True)) == pytest.approx(expected, abs=0.01)
    assert explain(*PAIRS[0], tiny_model().cuda(), tiny_tokenizer()).probability == pytest.approx(expected[0], abs=1e-3)
    flags = [flag for flag in TINY if flag != "--use_cpu"]
    amr("train", "--data", data, "--output_dir", tmp_path, *flags, "--learning_rate", 0.02)
    assert read_json(tmp_path / "train_results.json")["scores"]["test"]["this model"]["accuracy"] > 0.9
