import json
import math
import re

import numpy as np
import pytest
import torch

from amr_sarcasm import Scorer, explain
from amr_sarcasm.training.settings import VARIANTS

from . import equations
from .helpers import AMR, PAIRS, csv_rows, probabilities, run, tiny_model, tiny_tokenizer, write_csv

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
    assert bool(explanation.saliency) == has_heatmaps == ("no heatmaps" not in str(explanation.notes))
    assert ("<svg" in explanation._repr_html_()) == has_heatmaps
    for word in explanation.words:  # against the model itself, with that word taken out
        texts = dict(zip(["comment", "response"], pair, strict=True))
        text = texts[word["side"]]
        texts[word["side"]] = text[: word["start"]] + text[word["end"] :]
        before, after = np.log(
            np.divide(found := probabilities(model, [pair, tuple(texts.values())]), np.subtract(1, found))
        )
        assert word["effect"] == pytest.approx(before - after, abs=1e-4)
    assert explanation.probability_without_comment == pytest.approx(probabilities(model, [("", pair[1])])[0], abs=1e-6)


def test_words_are_shown_as_typed_with_unknown_and_cut_ones_marked():
    tokenizer = tiny_tokenizer(max_comment_length=3, max_response_length=7)
    explanation = explain(
        "one two The Train Zebra", "I’m SOOOOO great https://a.example/b \x1b ? … the rest", tiny_model(), tokenizer
    )
    assert (explanation.comment_tokens, explanation.comment_cut) == (["The", "Train", "Zebra"], "one two")
    assert explanation.response_tokens == ["I", "’m", "SOOOOO", "great", "https://a.example/b", "?"]
    assert (explanation.comment_unknown, explanation.response_cut) == ([False, False, True], "… the rest")
    assert "Not read in the comment, 2 words (past the length limit): “one two”" in str(explanation)
    assert "\x1b" not in str(explanation)


def test_a_word_is_what_a_reader_would_call_one(checkpoint):
    words = ["I", "don't", "#blessed", "🤦‍♂️", "🇬🇧", "well-known", "$3.50", "km/s", "/s", ":)", "?!", "今日は"]
    response = " ".join(words[:4]) + '🇬🇧, "' + " ".join(words[5:]) + '".'
    found = explain(None, response, checkpoint).words
    assert [word["text"] for word in found] == [response[word["start"] : word["end"]] for word in found] == words


def test_quoted_lines_and_handles_are_named_as_unread(checkpoint):
    explanation = explain("", "> oh great\n@bus sorry to hear", checkpoint)
    assert [word["text"] for word in explanation.words if not word["effect"]] == ["oh", "great", "@bus"]
    assert "Not read in the response, 3 words" in str(explanation) and "The comment" not in str(explanation)


def test_every_kind_of_model_and_the_prior_agree_with_the_scorer(checkpoint, exported, transformer):
    assert [word["effect"] for word in explain(*PAIRS[0], exported).words] == pytest.approx(
        [word["effect"] for word in explain(*PAIRS[0], tiny_model(), TOKENIZER).words], abs=1e-4
    )
    (rare,) = Scorer(checkpoint, prior=0.05).predict(*PAIRS[0])
    assert explain(*PAIRS[0], checkpoint, prior=0.05).probability == pytest.approx(rare["probability"], abs=1e-6)
    assert any(word["effect"] for word in explain(*PAIRS[0], Scorer(transformer, label="1")).to_dict()["words"])
    deleted = explain("the bus", "[deleted]", checkpoint)
    assert (deleted.prediction, deleted.probability) == (None, None) and str(deleted).startswith("No verdict")


def test_the_sentence_names_the_word_that_decides_even_in_a_long_reply(trained):
    words = ("sorry to hear lunch " * 30 + "oh great bus" + " game" * 30).split()
    whole, *others = Scorer(trained).log_odds(
        None, [" ".join(words[:at] + words[at + 1 :]) for at in [999, *range(153)]]
    )
    top = max(explain(None, " ".join(words), trained).words, key=lambda word: word["effect"])
    assert top["effect"] == pytest.approx(whole - min(others), abs=1e-4)
    short = explain(None, "great bus", trained, threshold=0.01)
    assert re.match(r"(Probably|Possibly) sarcastic \(\d\d?%\), mostly because of “great”\.\n", str(short))
    assert str(explain(None, "great bus", trained, threshold=short.probability)).startswith("Unsure")
    assert not re.search("not_sarcastic|odds|100%", str(explain(None, "sorry to hear bus", trained)))


def test_predict_adds_reasons(amr, trained, tmp_path):
    rows = [{"text": "train oh lunch great", "reasons": "mine"}, {"text": "[removed]", "reasons": ""}]
    done = amr("predict", write_csv(tmp_path / "t.csv", rows), "--model", trained, "--reasons", "--threshold", 0.01)
    first, second = csv_rows(done.stdout)
    assert list(first) == ["text", "input_reasons", "prediction", "probability", "reasons"]
    top = max(explain(None, rows[0]["text"], trained).words, key=lambda word: word["effect"])
    assert (first["reasons"].split(", ")[0], second["reasons"]) == (top["text"], "")


def test_an_emoji_survives_a_redirect_in_a_windows_code_page(checkpoint):
    done = run(*AMR, "explain", "--model", checkpoint, "--response", "great 🙄", env={"PYTHONIOENCODING": "cp1252"})
    assert "great 🙄" in done.stdout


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


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_page_works_alone_on_a_phone_and_text_stays_text(amr, trained, tmp_path, browser, scheme):
    comment = "$\\frac{a$ <script>document.title='ran'</script>" + " train" * 200
    response = "oh great,  I don't\n<b>mind</b> 🤦‍♂️ " + "今日はいい天気" * 20
    path = tmp_path / "page.html"
    amr("explain", "--model", trained, "--comment", comment, "--response", response, "--html", path)
    page, requests = browser.new_page(viewport={"width": 390, "height": 800}, color_scheme=scheme), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    assert page.locator(".typed").all_text_contents() == [comment, response]
    assert (page.title(), page.locator("script, b").count()) == ("AMR explanation", 0)
    assert page.evaluate("getComputedStyle(document.querySelector('.typed')).color").startswith(
        "rgb(255" if scheme == "dark" else "rgb(0"
    )
    assert not page.locator("svg").is_visible()
    page.locator("summary").click()
    assert page.locator("svg").is_visible() and page.evaluate("document.documentElement.scrollWidth") == 390
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
