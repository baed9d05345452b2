"""A table reads as it was written, or is refused. It is never quietly read as something else."""

import csv
import datetime
import io
import json
import tempfile
import zipfile
from pathlib import Path

import openpyxl
import pandas
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from amr_sarcasm.columns import ReadOptions
from amr_sarcasm.data.reader import PairReader

from .helpers import json_rows
from .test_tables import load


def cells_of(path, **options):
    with PairReader([path], ReadOptions(**options), labelled=False) as reader:
        return [pair.cells for pair in reader]


def workbook(*rows, merged=None):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    if merged:
        book.active.merge_cells(merged)
    book.save(content)
    return content.getvalue()


def with_part(archive, name, change):
    content = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as old, zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as new:
        for part in old.namelist():
            new.writestr(part, change(old.read(part)) if part.endswith(name) else old.read(part))
    return content.getvalue()


def parquet(table):
    content = io.BytesIO()
    pq.write_table(table, content)
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "responses"),
    [
        (
            "t.csv",
            "text,class\nOh great,sarcastic\nFine day,neutral\nReply,sarcastic\nLast one,neutral",
            ["Oh great", "Fine day", "Reply", "Last one"],
        ),
        (
            "t.csv",
            'id,body\n1,first one\n2,"my table:\nTitle|Post\nfoo|bar"',
            ["first one", "my table:\nTitle|Post\nfoo|bar"],
        ),
        (
            "t.csv",
            'id,remark\n1,the first one\n2,"a table:\nTitle|Post\na|b"',
            ["the first one", "a table:\nTitle|Post\na|b"],
        ),
        (
            "t.txt",
            'Great\n\n"Oh good, more\nWell, post\nmy TV is 55"\n',
            ["Great", '"Oh good, more', "Well, post", 'my TV is 55"'],
        ),
        ("t.txt", "Oh good, more rain.\nFine, thanks!\n", ["Oh good, more rain.", "Fine, thanks!"]),
        ("t.txt", "text\nOh good, more rain.\n", ["Oh good, more rain."]),
        ("t.csv", 'text\nWell,\nSure,,\n"Oh, good",\n', ["Well,", "Sure,,", "Oh, good"]),
        ("t.json", '{"messages": [{"text": ["so ", {"type": "bold", "text": "gr"}, "eat"]}]}', ["so great"]),
        ("t.jsonl", '{"message": {"runs": [{"text": "so "}, {"text": "great"}]}}', ["so great"]),
        ("t.xlsx", workbook(["response"], ["so_x000D_\ngreat"]), ["so\r\ngreat"]),
    ],
)
def test_every_row_is_read(tmp_path, name, content, responses):
    assert [row["response"] for row in load(tmp_path, name, content)] == responses


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.tsv", 'comment\tresponse\na\t"Best day ever\nb\tmy TV is 55"', "line 2 .* a quote may join"),
        (
            "t.json",
            '{"id":1,"response":"Oh great","replies":[{"id":2,"response":"ok"}]}',
            "its own 'response' or the records",
        ),
        ("t.csv", "tweet,reply,label\nOh great just great,3,1", "'reply' holds numbers"),
        ("t.csv", "comment,reply\n3,Oh great just great", "'comment' holds numbers"),
        ("t.csv", "text\nTitle|Post\nfoo|bar\n", "row 1 or row 2 is the header"),
        ("t.csv", "a,b\nOh great,sarcastic\nReply,sarcastic\nLast,neutral", "Found the columns 'a', 'b'"),
        ("t.xlsx", workbook(["response"], ["so"], ["=A2"]), "row 3 .* no stored value"),
        (
            "t.xlsx",
            with_part(workbook(["text"], ["so"]), "sheet1.xml", lambda xml: xml[:-30]),
            "Expected an xlsx workbook",
        ),
        (
            "t.xlsx",
            with_part(workbook(["text"], ["so"]), "workbook.xml", lambda xml: b"<a"),
            "Expected an xlsx workbook",
        ),
        ("t.jsonl", '{"text": "so", "a": ' + "[" * 600 + "]" * 600 + "}", "nested deeper"),
        ("t.json", '[{"text": ' + "[" * 600 + "]" * 600 + "}]", "nested deeper"),
        ("t.parquet", parquet(pa.table({"text": ["so"], "day": pa.array([10**8], pa.date32())})), "date or time"),
        ("t.json", '{"items": [{"snippet": {"textOriginal": "so very great"}}]}', "'snippet.textOriginal'"),
    ],
)
def test_a_doubt_is_a_message(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=message):
        load(tmp_path, name, content)


def test_contexts(tmp_path):
    arrays = pandas.DataFrame(
        {"context": [pandas.Series(["first turn", "it's second"]).to_numpy(object)], "response": ["so"]}
    )
    assert load(tmp_path, "t.csv", arrays.to_csv(index=False))[0]["comment"] == "first turn\nit's second"
    merged = workbook(["comment", "response"], ["the bus", "one"], [None, "two"], [None, "three"], merged="A2:A3")
    assert [row["comment"] for row in load(tmp_path, "t.xlsx", merged)] == ["the bus", "the bus", ""]
    notices = ["[ Removed by Reddit ]", "[deleted by user]", "[ Removed by Reddit for violating the [rules](/help). ]"]
    row = json.dumps({"context": [notices[0], "kept", *notices[1:]], "response": "so"})
    assert load(tmp_path, "t.jsonl", row)[0]["comment"] == "kept"


def test_nested_texts_and_parents(tmp_path):
    items = [
        {"id": "a", "snippet": {"textOriginal": "first"}},
        {"id": "b", "snippet": {"textOriginal": "so", "parentId": "a"}},
    ]
    options = {"response_column": "snippet.textOriginal", "id_column": "id", "parent_column": "snippet.parentId"}
    rows = load(tmp_path, "t.json", json.dumps({"kind": "list", "items": items}), **options)
    assert rows == [{"comment": "", "response": "first"}, {"comment": "first", "response": "so"}]


def test_irony_is_a_label_and_blank_labels_are_counted(tmp_path, capsys):
    rows = load(tmp_path, "t.csv", "text,label\na,irony\nb,\nc,non_irony\n")
    assert [row["label"] for row in rows] == [1, 0] and "1 rows have no label" in capsys.readouterr().err


@pytest.mark.parametrize("spelling", ["1.54266E+18", "1,54266E+18", "1.5426601234567891e+18", "15426601234567{}0000"])
def test_ids_that_lost_digits_are_refused(tmp_path, spelling):
    content = f"id;parent;text\n{spelling.format(1)};;first\n{spelling.format(2)};{spelling.format(1)};so\n"
    with pytest.raises(ValueError, match="lost digits"):
        load(tmp_path, "t.csv", content, id_column="id", parent_column="parent")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"response,a,a,a (2)\nso,1,2,3", {"response": "so", "a": "1", "a (3)": "2", "a (2)": "3"}),
        (b",response,column_1\n1,so,2", {"column_1 (2)": "1", "response": "so", "column_1": "2"}),
        (parquet(pa.table([["so"], [1], [2]], names=["text", "a", "a"])), {"text": "so", "a": 1, "a (2)": 2}),
        (pandas.DataFrame({"text": ["so"]}, pandas.RangeIndex(7, 8, name="id")).to_parquet(), {"text": "so", "id": 7}),
        (pandas.DataFrame({"text": ["so"]}, pandas.Index(["k"], name="id")).to_parquet(), {"text": "so", "id": "k"}),
    ],
)
def test_no_column_vanishes(amr, exported, tmp_path, content, expected):
    (tmp_path / "in").write_bytes(content)
    for name in ("out.jsonl", "out.parquet"):
        amr("predict", tmp_path / "in", "--model", exported, "--output", tmp_path / name)
    for (row,) in (
        json_rows((tmp_path / "out.jsonl").read_text()),
        pq.read_table(tmp_path / "out.parquet").to_pylist(),
    ):
        assert list(row.items())[:-2] == list(expected.items())


def test_a_date_stays_a_date_in_a_workbook(tmp_path):
    (tmp_path / "t.xlsx").write_bytes(workbook(["text", "when"], ["so", datetime.datetime(2027, 1, 2)]))
    assert cells_of(tmp_path / "t.xlsx") == [{"text": "so", "when": datetime.datetime(2027, 1, 2)}]


def _by_csv(separator):
    def write(path, frame):
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=separator).writerows([frame.columns, *frame.to_numpy()])

    return write


WRITERS = {
    **{f"csv {separator!r}": _by_csv(separator) for separator in ",;\t|"},
    "pandas csv": lambda path, frame: frame.to_csv(path, index=False),
    "pandas json": lambda path, frame: frame.to_json(path),
    "pandas lines": lambda path, frame: frame.to_json(path, orient="records", lines=True),
    "pandas parquet": lambda path, frame: frame.to_parquet(path),
    "openpyxl": lambda path, frame: path.write_bytes(workbook(list(frame.columns), *map(list, frame.to_numpy()))),
}
_AWKWARD = [
    "text",
    "Reply",
    "Title",
    "Post",
    "label",
    "sarcastic",
    "so great",
    "é",
    "😀",
    "1",
    "{",
    "[",
    *",;|\t\n\"' =",
]
texts = st.lists(st.sampled_from(_AWKWARD) | st.characters(categories=["L", "P", "S"]), min_size=1, max_size=6).map(
    "".join
)


@pytest.mark.parametrize("writer", WRITERS)
@settings(max_examples=60)
@given(
    st.data(), st.sampled_from([["text"], ["id", "body"], ["comment", "response", "note"], ["x", "Reply", "y", "z"]])
)
def test_any_table_reads_back_the_same_or_is_refused(writer, data, names):
    row = st.tuples(*[texts.filter(str.strip)] * len(names)).filter(lambda cells: list(cells) != names)
    frame = pandas.DataFrame(data.draw(st.lists(row, min_size=1, max_size=5)), columns=names)
    with tempfile.TemporaryDirectory() as folder:
        WRITERS[writer](path := Path(folder, "table"), frame)
        try:
            found = cells_of(path)
        except ValueError:
            assert not all(cell.isalpha() for cell in frame.to_numpy().ravel())  # plain words give no cause for doubt
        else:
            assert found == frame.to_dict("records")
