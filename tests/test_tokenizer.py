import pickle
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoTokenizer

from tokenization.splitting import build_backend
from tokenization.vocabulary import choose_vocabulary, count_words, split_words

from .helpers import tiny_tokenizer

TOKENIZER = tiny_tokenizer()
SPLITTER = build_backend(["[PAD]", "[UNK]"])
LONG_COMMENT, LONG_RESPONSE = "train " * 300 + "bus", "great " + "so " * 300


def sides(encoding):
    cut = encoding["token_type_ids"].count(0)
    return encoding.tokens()[:cut], encoding.tokens()[cut:]


@pytest.mark.parametrize(("keeps", "last"), [("last", "bus"), ("first", "train")])
def test_each_side_is_cut_by_itself_without_being_asked(keeps, last):
    comment, response = sides(tiny_tokenizer(comment_keeps=keeps)(LONG_COMMENT, LONG_RESPONSE))
    assert (len(comment), comment[-1], len(response), response[0]) == (200, last, 100, "great")


@pytest.mark.parametrize("ending", ["/s", "\n\n/S \n", "(/s)", "/s 🙄", "&lt;/s&gt;"])
def test_a_long_response_keeps_its_closing_marker(ending):
    response = sides(TOKENIZER("bus", LONG_RESPONSE + ending))[1]
    assert response == TOKENIZER.tokenize(LONG_RESPONSE + ending)[-100:] and "/s" in response


@pytest.mark.parametrize("ending", ["11 km/s", "/s/", "/so", "https://a.example/s"])
def test_an_ending_that_is_no_marker_is_cut_off(ending):
    assert sides(TOKENIZER("bus", LONG_RESPONSE + ending))[1] == ["great"] + ["so"] * 99


def test_a_joint_limit_leaves_the_response_readable():
    comment, response = sides(TOKENIZER(LONG_COMMENT, LONG_RESPONSE, truncation=True, max_length=128))
    assert (len(comment), comment[-1], len(response)) == (28, "bus", 100)


def test_one_text_is_a_response_but_an_empty_response_leaves_the_comment_a_comment():
    assert sides(TOKENIZER("oh great")) == sides(TOKENIZER("", "oh great")) == ([], ["oh", "great"])
    assert sides(TOKENIZER("oh great", "")) == (["oh", "great"], ["[UNK]"])
    assert TOKENIZER([("oh", "great"), (None, "so")])["token_type_ids"] == [[0, 1], [1]]


def test_special_tokens_typed_by_a_user_are_text():
    assert TOKENIZER("[PAD]").tokens() == TOKENIZER("[SEP]").tokens() == ["[UNK]", "[UNK]", "⇪", "[UNK]"]
    assert pickle.loads(pickle.dumps(TOKENIZER))("so [PAD]") == TOKENIZER("so [PAD]")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Oh GREAT.", "oh great ⇪ ."),
        ("sooooo good... :) :D", "sooo good ... :) :d"),
        ("I DON’T care", "i do n't ⇪ care"),
        ("fine /s", "fine /s"),
        ("fine./S", "fine . /s"),
        ("5 km/s in r/science", "5 km / s in r / science"),
        ("40 MB/s", "40 mb ⇪ / s"),
        ("see https://example.com/s or someone@example.com", "see link or link"),
        ("10000 times", "10000 times"),
        ("> they starve /s\n\nThey do not.", "they do not ."),
        ("No.\n&gt; yes /s\n &gt;&gt; yes\nNever", "no . never"),
        (">implying so", "> implying so"),
        ("ugh\n>:(\n>50% agree", "ugh > :( > 50 % agree"),
        ("@one @two_2: fine, @three. ask u/four", "fine , . ask"),
        ("fine #Sarcasm", "fine /s"),
        ("fine /sarc", "fine /s"),
        ("What we needed /s", "what we needed /s"),
        ("a government shutdown /s", "a government shutdown /s"),
        ("You forgot the /s", "you forgot the tag"),
        ('type "/s" there', 'type " tag " there'),
        ("Run dir /s", "run dir tag"),
        ("del *.tmp /q /s", "del * . tmp / q tag"),
        ("oh 🤦🏽‍♂️🙄", "oh 🤦 🙄"),
    ],
)
def test_words(text, words):
    assert split_words(SPLITTER, text) == words.split()


@settings(max_examples=400)
@given(st.lists(st.sampled_from(["MB", "km", "/s", "/SARC", "/", ":D", ":)", "<3", "'S", "N'T", " "]), max_size=5))
def test_capitals_add_their_mark_and_move_no_word_boundary(parts):
    text = "".join(parts)
    assert [word for word in split_words(SPLITTER, text) if word != "⇪"] == split_words(SPLITTER, text.lower())


@pytest.mark.parametrize(
    "form", ["I&#039;m &quot;late&quot;", "I’m “late”", ' I\'m\r\n\t"late" ', 'I&amp;#x27;m&nbsp;"late"&amp;#x200B;']
)
def test_typing_and_escapes_change_no_id(form):
    assert TOKENIZER(form)["input_ids"] == TOKENIZER('I\'m "late"')["input_ids"]


def test_no_formatting_character_changes_an_id():
    marks = [chr(code) for code in range(0x110000) if unicodedata.category(chr(code)) == "Cf"]
    found = TOKENIZER([f"{mark}oh gr{mark}eat {mark}/s{mark}" for mark in marks])["input_ids"]
    assert found == [TOKENIZER("oh great /s")["input_ids"]] * len(marks)


def test_a_huge_text_is_read_at_its_ends_with_true_offsets():
    comment = "bus " * 30_000 + "train"
    encoding = TOKENIZER(comment, "great " * 30_000 + "/s", return_offsets_mapping=True)
    assert [side[-1] for side in sides(encoding)] == ["train", "/s"]
    assert comment[slice(*encoding["offset_mapping"][199])] == "train"


@settings(max_examples=400)
@given(st.text(st.characters() | st.sampled_from("AAAAaa &;#'’\u200b\ud83d/s.@İ½")), st.text())
def test_any_text_gives_a_response_and_offsets_inside_it(response, comment):
    encoding = TOKENIZER(comment, response, return_offsets_mapping=True)
    assert 1 in encoding["token_type_ids"]
    assert 0 not in encoding["input_ids"]
    for side, (_, end) in zip(encoding["token_type_ids"], encoding["offset_mapping"], strict=True):
        assert end <= max(1, len((comment, response)[side]))


def test_padding():
    batch = TOKENIZER(["the bus", ""], ["great", "so"], padding=True, padding_side="left", pad_to_multiple_of=4)
    assert batch["attention_mask"] == [[0, 1, 1, 1], [0, 0, 0, 1]]
    assert len(TOKENIZER("so", padding="max_length")["input_ids"]) == 300


def test_reloading_keeps_ids_and_limits(tmp_path):
    tokenizer = tiny_tokenizer(max_comment_length=4, max_response_length=9, comment_keeps="first")
    tokenizer.save_pretrained(tmp_path)
    reloaded = AutoTokenizer.from_pretrained(tmp_path, trust_remote_code=False)
    pair = "The TRAIN is late again", "I’m sooooo [PAD] great... /s"
    assert reloaded(*pair) == tokenizer(*pair)
    assert reloaded.model_max_length == 13
    assert type(tokenizer).from_pretrained(tmp_path, max_comment_length=40).model_max_length == 49


def test_threads_do_not_disturb_each_other():
    def length(limit):
        return len(TOKENIZER(LONG_COMMENT, LONG_RESPONSE, truncation=True, max_length=limit)["input_ids"])

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(length, range(1, 200))) == list(range(1, 200))


def test_the_vocabulary_holds_nothing_private():
    turn = "ask zebediah"  # recurs as the context of each of its replies
    texts = [
        turn,
        f"{turn}\nwhy",
        f"{turn}\nwhen",
        "ask 5550123456 at jo@example.com",
        "jo@example.com or 5550123456 in 2024",
        "2024",
        "quillfeather wrote\nto quillfeather",
    ]
    assert choose_vocabulary(count_words(SPLITTER, texts), 100) == ["[PAD]", "[UNK]", "2024", "ask", "link"]


def test_pieces_spell_unknown_words():
    texts = ["walk on", "walk off", *(f"{stem}ing" for stem in ("read", "talk", "fall", "sing", "jump"))]
    backend = build_backend(choose_vocabulary(count_words(SPLITTER, texts), 100, pieces=20))
    assert backend.encode("walking").tokens == ["walk", "##ing"]
