import json
import math

import numpy as np
import pytest
import torch

from amr_sarcasm import explain
from amr_sarcasm.training.settings import VARIANTS

from . import equations
from .helpers import PAIRS, probabilities, tiny_model, tiny_tokenizer

TOKENIZER = tiny_tokenizer()


def test_saliency_matches_finite_differences():
    model, pair = tiny_model(), ("the train is late", "oh GREAT")
    ids = [TOKENIZER(text)["input_ids"] for text in pair]
    slopes = np.zeros((4, 2))
    for i, j in np.ndindex(slopes.shape):
        nudge = np.zeros((4, 3))
        nudge[i, [[0], [1, 2]][j]] = 1e-4  # "GREAT" is a word and the mark for capitals
        up, down = (np.diff(equations.forward(model, *ids, nudge=sign * nudge)[1]).item() for sign in (1, -1))
        slopes[i, j] = abs(up - down)
    explanation = explain(*pair, model, TOKENIZER)
    np.testing.assert_allclose(explanation.saliency, slopes / slopes.max(), atol=1e-3)
    e = equations.forward(model, *ids)[2]
    e = np.stack([e[:, 0], e[:, 1:].max(1)], axis=1)
    np.testing.assert_allclose(explanation.attention, (e - e.min()) / np.ptp(e), atol=1e-4)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("pair", PAIRS[:2])
def test_shares_add_up_and_a_missing_part_is_named(variant, pair):
    model = tiny_model(**VARIANTS[variant])
    explanation = explain(*pair, model, TOKENIZER)
    assert explanation.probability == pytest.approx(probabilities(model, [pair])[0], abs=1e-6)
    assert explanation.utterance + explanation.conversation == pytest.approx(
        math.log(explanation.probability / (1 - explanation.probability))
    )
    has_heatmaps = bool(pair[0]) and model.amr.match is not None
    assert bool(explanation.saliency) == has_heatmaps == ("no heatmaps" not in str(explanation))
    assert "<svg" in explanation._repr_html_()


def test_words_are_shown_as_typed_with_unknown_and_cut_ones_marked():
    tokenizer = tiny_tokenizer(max_comment_length=3, max_response_length=7)
    explanation = explain(
        "one two The Train Zebra", "I’m SOOOOO great https://a.example/b \x1b … the rest", tiny_model(), tokenizer
    )
    assert (explanation.comment_tokens, explanation.comment_cut) == (["The", "Train", "Zebra"], "one two")
    assert explanation.response_tokens == ["I", "’m", "SOOOOO", "great", "https://a.example/b", "\x1b"]
    assert (explanation.comment_unknown, explanation.response_cut) == ([False, False, True], "… the rest")
    assert "Zebra°" in str(explanation) and "\x1b" not in str(explanation)


def test_the_model_is_left_as_it_was():
    model = tiny_model().train().requires_grad_(False)
    model.amr.encoder.eval()
    model.alpha.requires_grad_().grad = torch.tensor([7.0])
    with torch.inference_mode():
        found = explain(*PAIRS[0], model, TOKENIZER)
    assert found == explain(*PAIRS[0], tiny_model(), TOKENIZER)
    assert model.training and not model.amr.encoder.training
    assert [weight.grad.item() for weight in model.parameters() if weight.grad is not None] == [7]


@pytest.mark.parametrize(("suffix", "start"), [("pdf", b"%PDF"), ("png", b"\x89PNG"), ("svg", b"<?xml")])
def test_json_and_figure(amr, checkpoint, tmp_path, suffix, start):
    figure = tmp_path / f"figure.{suffix}"
    done = amr(
        "explain",
        "--model",
        checkpoint,
        "--comment",
        "the bus",
        "--response",
        "oh so great",
        "--json",
        "--figure",
        figure,
    )
    result = json.loads(done.stdout)
    assert np.shape(result["attention"]) == np.shape(result["saliency"]) == (2, 3)
    assert figure.read_bytes().startswith(start)


def test_the_page_is_self_contained_and_text_stays_text(amr, checkpoint, tmp_path, browser):
    markup = "$\\frac{a$ <script>document.title='ran'</script>"
    path = tmp_path / "page.html"
    amr(
        "explain",
        "--model",
        checkpoint,
        "--comment",
        markup + " train" * 200,
        "--response",
        "www.$x$<b>",
        "--html",
        path,
    )
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    shown = page.locator("svg text").all_text_contents()
    assert (page.title(), page.locator("script, b").count(), page.locator("svg image").count()) == (
        "AMR explanation",
        0,
        2,
    )
    assert "www.$x$<b>°" in shown and any(markup in text for text in shown)
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
