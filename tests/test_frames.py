"""Scorer.score, and values that mean the same in memory as in a file."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from datasets import Dataset

from amr_sarcasm import Scorer

from .helpers import json_rows, made_up_rows, write_jsonl

ROWS = [
    {"context": ["the train", "is late"], "reply": "oh great", "probability": 7},
    {"context": None, "reply": "sorry to hear that", "probability": 8},
    {"context": ["the bus"], "reply": None, "probability": 9},
]
TABLE = pa.Table.from_pylist(ROWS)
KINDS = {
    "DataFrame": TABLE.to_pandas(),
    "DataFrame of nullable strings": pd.DataFrame(ROWS).astype({"reply": "string"}),
    "DataFrame over Arrow": TABLE.to_pandas(types_mapper=pd.ArrowDtype),
    "Arrow table": TABLE,
    "Arrow batch": TABLE.to_batches()[0],
    "lists": TABLE.to_pydict(),
    "arrays": {name: column.to_numpy() for name, column in zip(TABLE.column_names, TABLE.columns, strict=True)},
}


@pytest.fixture(scope="module")
def scorer(checkpoint):
    return Scorer(checkpoint)


@pytest.mark.parametrize("kind", KINDS)
def test_a_table_comes_back_as_its_own_kind_with_a_files_answers(amr, scorer, checkpoint, tmp_path, kind):
    expected = json_rows(amr("predict", write_jsonl(tmp_path / "t.jsonl", ROWS), "--model", checkpoint).stdout)
    scored = scorer.score(table := KINDS[kind])
    assert type(scored) is type(table)
    found = pd.DataFrame(scored.to_pydict() if "Arrow " in kind else scored)
    assert list(found) == list(expected[0]) == ["context", "reply", "input_probability", "prediction", "probability"]
    assert list(found["probability"][:2]) == pytest.approx([row["probability"] for row in expected[:2]], abs=1e-6)
    assert found.iloc[2, 3:].isna().all()
    verdicts = scorer.predict(table["context"], table["reply"])
    assert [each["prediction"] for each in verdicts] == [row["prediction"] for row in expected]


def test_the_index_stays_and_the_input_is_untouched(scorer):
    frame = pd.DataFrame({"q": ["the bus", "the train"], "a": ["oh great", "so"]}, index=["x", "x"])
    with pytest.raises(ValueError, match="response_column="):
        scorer.score(frame)
    scored = scorer.score(frame, comment_column="q", response_column="a")
    assert list(scored.index) == ["x", "x"] and list(frame) == ["q", "a"]
    assert list(scored["probability"]) == pytest.approx(scorer.probabilities(frame["q"], frame["a"]))
    assert list(scorer.score(frame[:0], "q", "a")) == ["q", "a", "prediction", "probability"]


def test_predict_reads_a_table_of_one_column_and_refuses_a_wider_one(scorer):
    frame = pd.DataFrame(made_up_rows(100))
    assert scorer.predict(None, frame[["response"]]) == scorer.predict(None, np.array(frame["response"]))
    with pytest.raises(ValueError, match="Scorer.score"):
        scorer.predict(None, frame)


def test_datasets_map_in_two_processes(scorer):
    rows = Dataset.from_list(made_up_rows(50))
    expected = scorer.probabilities(rows["comment"], rows["response"])
    assert rows.map(scorer.score, batched=True, num_proc=2)["probability"][:] == pytest.approx(expected, abs=1e-6)
