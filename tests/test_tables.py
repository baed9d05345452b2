import bz2
import csv
import gzip
import io
import json
import lzma
import tempfile
from compression import zstd
from pathlib import Path

import openpyxl
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

from amr_sarcasm import load_pairs

from .helpers import write_jsonl

ROWS = [
    {"comment": "Café is shut; again, sadly", "response": 'It’s "great"\nreally', "label": 1},
    {"comment": "", "response": "NA", "label": 0},
    {"comment": "None", "response": "007", "label": 0},
]


def as_csv(header=("comment", "response", "label"), rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *(row.values() for row in rows)])
    return text.getvalue()


def as_xlsx(top=()):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes on this export"])
    sheet = book.create_sheet("Replies")
    for row in [*top, list(ROWS[0]), [], *(list(row.values()) for row in ROWS)]:
        sheet.append(row)
    book.save(content)
    return content.getvalue()


CSV, JSONL = as_csv(), "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
FORMS = {
    "clean.csv": CSV,
    "semicolons.csv": as_csv(delimiter=";"),
    "excel-hint.csv": "sep=;\r\n" + as_csv(delimiter=";"),
    "tabs.tsv": as_csv(delimiter="\t"),
    "pipes.txt": as_csv(delimiter="|", quoting=csv.QUOTE_ALL),
    "old-mac.csv": CSV.replace("\r\n", "\r"),
    "capitals.CSV": as_csv([" Comment", "RESPONSE ", "Label"]),
    "titles.csv": "Replies, by week,\nExported,2027-01-02,\n\n" + CSV + ",,\n\n",
    "bom.csv": CSV.encode("utf-8-sig"),
    "windows.csv": CSV.encode("cp1252"),
    "unicode.txt": as_csv(delimiter="\t").encode("utf-16"),
    "kaggle.csv": as_csv(["parent_comment", "comment", "label"]),
    "pair.csv": as_csv(["text", "text_pair", "labels"]),
    "t.csv.gz": gzip.compress(CSV.encode()),
    "t.csv.bz2": bz2.compress(CSV.encode()),
    "t.jsonl.xz": lzma.compress(JSONL.encode()),
    "two-frames.zst": zstd.compress(JSONL.encode()[:30]) + zstd.compress(JSONL.encode()[30:]),
    "t.jsonl": "\n" + JSONL.replace("\n", "\r\n\r\n"),
    "lines.json": JSONL,
    "array.json": json.dumps(ROWS, indent=2),
    "wrapped.json": json.dumps({"version": 1, "data": ROWS}),
    "columns.json": pandas.DataFrame(ROWS).to_json(),
    "t.parquet": pandas.DataFrame(ROWS).to_parquet(),
    "t.parquet.gz": gzip.compress(pandas.DataFrame(ROWS).to_parquet()),
    "t.xlsx": as_xlsx(),
    "titled.xlsx": as_xlsx([["Text"], []]),
}


def load(folder, name, content, **options):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_pairs(folder / name, **options).to_list()


@pytest.mark.parametrize("name", FORMS)
def test_every_form_reads_like_the_clean_file(tmp_path, name):
    assert load(tmp_path, name, FORMS[name]) == ROWS


@given(
    st.lists(st.text("ab ,;\t\"'\né|", min_size=1).filter(str.strip), min_size=1, max_size=6), st.sampled_from(",;\t|")
)
def test_whatever_the_csv_module_writes_comes_back(texts, separator):
    rows = [{"comment": text[::-1], "response": text, "label": 1} for text in texts]
    with tempfile.TemporaryDirectory() as folder:
        assert load(Path(folder), "t.csv", as_csv(rows=rows, delimiter=separator)) == rows


@pytest.mark.parametrize(
    ("content", "comment", "response"),
    [
        ('{"label": "SARCASM", "context": ["first", "second"], "response": "so"}', "first\nsecond", "so"),
        ("context,response\n\"['first', 'second']\",so\n", "first\nsecond", "so"),
        ("1\tNone\tuser\tpics\t3\t-1\t-1\t2016-12\t1481639483\tthe parent\n", "the parent", "None"),
        ("id,body,score\n1,so,3\n", "", "so"),
        ("remark\nwell, this is fine\n", "", "well, this is fine"),
        ('comment\tresponse\nit broke\t"Great" work\n', "it broke", '"Great" work'),
        ('comment, response\nit broke, "so, great"\n', "it broke", "so, great"),
    ],
)
def test_known_layouts(tmp_path, content, comment, response):
    (row,) = load(tmp_path, "table", content)
    assert (row["comment"], row["response"]) == (comment, response)


def test_a_key_that_first_appears_late_is_found(tmp_path):
    rows = [{"response": "so"}] * 1500 + [{"comment": "late", "response": "great"}]
    assert load_pairs(write_jsonl(tmp_path / "t.jsonl", rows))[-1] == rows[-1]


def test_label_spellings(tmp_path):
    spellings = ["1", "TRUE", "Yes", "Sarcastic", "1.0", " 0", "false", "NO", "NOT_SARCASM", "not sarcastic"]
    rows = load(tmp_path, "t.csv", "text,label\n" + "".join(f"so,{label}\n" for label in spellings))
    assert [row["label"] for row in rows] == [1] * 5 + [0] * 5


def test_named_columns_settle_it_and_are_reported(tmp_path, capsys):
    content = as_csv(["Q", "A", "gold"])
    assert load(tmp_path, "t.csv", content, comment_column="q", response_column="A", label_column="gold") == ROWS
    assert "comment = 'Q', response = 'A', label = 'gold'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "q,a\nhow are you,very well thanks\n", "Found the columns 'q', 'a'"),
        ("t.csv", "comment,answer\nhow are you,very well thanks\n", "Cannot tell which"),
        ("t.csv", "response,response\na,b\n", "Cannot tell which"),
        ("t.csv", "What a lovely day\nWhat a lovely night\n", "Expected a header row"),
        ("t.csv", "text,label\na,1\n\nb,maybe\n", "line 4 .* 'maybe'"),
        ("t.csv", "text,label\na,-1\n", "line 2 .* '-1'"),
        ("t.csv", "comment,response\na,b\nwell, no,c\n", "line 3 .* expected 2 fields, found 3"),
        ("t.csv", 'comment,response\na,b\nc,"d\ne,f\n', "line 3 .* never closed"),
        ("t.csv", "comment,response\n", "no rows"),
        ("t.csv", "text\na\n" + "a" * 2_000_001, "line 3 .* limit"),
        ("t.csv", "text\n" + "a" * 8_000_001, "Line 2 .* limit"),
        ("t.jsonl", '{"text": "a"}\n{"text": \n', "line 2 .* not valid JSON"),
        ("t.jsonl", '{"text": "a"}\n{"text": {"b": 1}}\n', "line 2 .* nested"),
        ("t.json", json.dumps(ROWS)[:-9], "item 3 is broken"),
        ("t.gz", gzip.compress(CSV.encode())[:-9], "truncated"),
        ("t.zst", zstd.compress(JSONL.encode())[:-9], "truncated"),
        ("t.parquet", FORMS["t.parquet"][:-9], "truncated"),
        ("t.xlsx", FORMS["t.xlsx"][:-99], "truncated"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=message):
        load(tmp_path, name, content)


def test_bytes_that_do_not_fit_the_encoding_name_their_line(tmp_path):
    with pytest.raises(ValueError, match="line 2 .* --encoding"):
        load(tmp_path, "t.csv", CSV.encode("cp1252"), encoding="utf-8")


def test_utf_8_is_never_mistaken_for_windows_text(tmp_path):
    late = "text\n" + ("plain " * 200 + "\n") * 1000 + "café\n"
    assert load(tmp_path, "late.csv", late)[-1]["response"] == "café"
    with pytest.raises(ValueError, match="line 1003 .* --encoding"):
        load(tmp_path, "mixed.csv", late.encode() + "café\n".encode("cp1252"))


@pytest.mark.parametrize("text", ["it’s fine", "great 🙄", "naïve"])
def test_one_stray_byte_does_not_garble_the_other_rows(tmp_path, text):
    with pytest.raises(ValueError, match="line 3 .* --encoding"):
        load(tmp_path, "mixed.csv", f"text\n{text}\n".encode() + "café au lait\n".encode("cp1252"))


def test_threads_across_files_in_any_order(tmp_path, capsys):
    posts = write_jsonl(tmp_path / "posts.jsonl", [{"id": "a", "title": "Title", "selftext": "Body"}])
    replies = [
        {"id": "c", "parent_id": "t1_b", "body": "third"},
        {"id": "b", "parent_id": "t1_a", "body": "[deleted]"},
        {"id": "a", "parent_id": "t3_a", "body": "first"},  # a reply that shares the post's id
        {"id": "a", "parent_id": "t3_a", "body": "repeat"},
        {"id": "x", "parent_id": "t1_y", "body": "hen"},
        {"id": "y", "parent_id": "t1_x", "body": "egg"},
        {"id": 7, "parent_id": "t1_gone", "body": 42},
        {"id": "8", "parent_id": 7.0, "body": "last"},
    ]
    files = [write_jsonl(tmp_path / "replies.jsonl", replies), posts]
    rows = load_pairs(files, id_column="id", parent_column="parent_id")
    post = "Title\nBody"
    assert rows["comment"] == [f"{post}\nfirst", f"{post}\nfirst", post, post, "egg", "hen", "", "42", ""]
    assert rows["response"] == ["third", "", "first", "repeat", "hen", "egg", "42", "last", post]
    assert "7 of 8 replies (87.5%); 1 rows repeat" in capsys.readouterr().err


def test_a_long_chain_keeps_its_nearest_turns(tmp_path):
    chain = [{"id": n, "parent": n - 1, "text": f"turn{n}", "label": 1 if n == 99 else None} for n in range(100)]
    (row,) = load_pairs(write_jsonl(tmp_path / "t.jsonl", chain), id_column="id", parent_column="parent")
    assert row["comment"].split() == [f"turn{n}" for n in range(49, 99)]
