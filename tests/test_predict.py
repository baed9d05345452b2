import datetime
import decimal
import json
import os
import pty
import resource
import shlex
import subprocess

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from .helpers import (
    AMR,
    PAIRS,
    csv_rows,
    json_rows,
    made_up_rows,
    probabilities,
    python,
    run,
    tiny_model,
    write_csv,
    write_jsonl,
)


@pytest.fixture
def predict(amr, exported):
    return lambda *args, **options: amr("predict", "--model", exported, *args, **options)


def test_one_pair(predict):
    done = predict("--comment", PAIRS[0][0], "--response", PAIRS[0][1])
    assert json.loads(done.stdout)["probability"] == pytest.approx(probabilities(tiny_model())[0], abs=1e-5)
    assert "Assuming that 50.0%" in done.stderr


def test_every_row_and_column_comes_out_in_order(predict, tmp_path):
    rows = [{"id": f"00{n}", "comment": c, "response": r, "probability": "mine"} for n, (c, r) in enumerate(PAIRS)]
    found = csv_rows(predict(write_csv(tmp_path / "in.csv", rows)).stdout)
    assert list(found[0]) == ["id", "comment", "response", "input_probability", "prediction", "probability"]
    assert [list(row.values())[:4] for row in found] == [list(row.values()) for row in rows]
    expected = probabilities(tiny_model())
    assert [float(row["probability"]) for row in found] == pytest.approx(expected, abs=1e-5)
    assert [row["prediction"] == "sarcastic" for row in found] == [value >= 0.5 for value in expected]


def test_the_closing_line_counts_what_was_not_read(predict, tmp_path):
    texts = ["", "[deleted]", "[ Removed by Reddit ]", "so " * 101, "[removed] is odd", "so great"]
    done = predict(write_jsonl(tmp_path / "in.jsonl", [{"text": text} for text in texts]))
    assert [row["prediction"] is None for row in json_rows(done.stdout)] == [True] * 3 + [False] * 3
    flagged = sum(row["prediction"] == "sarcastic" for row in json_rows(done.stdout))
    assert f"6 rows: {flagged} flagged as sarcastic; 1 truncated. No verdict: 3 empty or deleted" in done.stderr


MIXED = [
    {"text": "=1+1", "edited": False, "score": -5, "tags": ["a"], "big": 2**70},
    {"text": "half \ud83d", "edited": 1.5, "score": 2.5, "extra": {"k": [1]}},
]


def test_csv_output_holds_no_formula_and_keeps_numbers(predict, tmp_path):
    predict(
        write_jsonl(tmp_path / "in.jsonl", [*MIXED, {"text": "-3.5", "@x": "+A1"}]), "--output", tmp_path / "out.csv"
    )
    rows = csv_rows((tmp_path / "out.csv").read_text())
    assert [row["text"] for row in rows] == ["'=1+1", "half \\ud83d", "-3.5"]
    assert (rows[0]["score"], rows[1]["extra"], rows[2]["'@x"]) == ("-5", '{"k": [1]}', "'+A1")


def test_jsonl_output_is_exact(predict, tmp_path):
    predict(write_jsonl(tmp_path / "in.jsonl", MIXED), "--output", tmp_path / "out.jsonl")
    assert [dict(list(row.items())[:-2]) for row in json_rows((tmp_path / "out.jsonl").read_text())] == MIXED


def test_parquet_output_keeps_types_and_spells_mixed_ones_as_json(predict, tmp_path):
    table = pa.table(
        {
            "text": ["=so"],
            "when": [datetime.date(2027, 1, 2)],
            "cost": [decimal.Decimal("1.10")],
            "n": pa.array([1], "int8"),
        }
    )
    pq.write_table(table, tmp_path / "in.parquet")
    predict(tmp_path / "in.parquet", "--output", tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet").select(range(4)).equals(table)

    predict(write_jsonl(tmp_path / "in.jsonl", MIXED), "--output", tmp_path / "out.parquet")
    found = pq.read_table(tmp_path / "out.parquet").to_pydict()
    assert (found["edited"], found["score"], found["tags"]) == (["false", "1.5"], [-5, 2.5], [["a"], None])
    assert found["big"] == [str(2**70), None]


def test_xlsx_output_keeps_text_as_text_and_long_ids_whole(predict, tmp_path):
    texts = ["@you =1+1", "=1+1", "#N/A", "007", "a\r\nb\x1b", "_x0041_"]
    rows = [{"id": 1542660123456789012 + at, "text": text, "likes": at} for at, text in enumerate(texts)]
    predict(write_jsonl(tmp_path / "in.jsonl", rows), "--output", tmp_path / "out.xlsx")
    header, *cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_rows()
    assert [cell.value for cell in header] == ["id", "text", "likes", "prediction", "probability"]
    assert {tuple(cell.data_type for cell in row) for row in cells} == {tuple("ssnsn")}
    assert [row[0].value for row in cells] == [str(row["id"]) for row in rows]
    assert [row["text"] for row in csv_rows(predict(tmp_path / "out.xlsx").stdout)][2:] == texts[2:]

    too_long = write_jsonl(tmp_path / "long.jsonl", [{"text": "so " * 11_000}])
    assert "32,767" in predict(too_long, "--output", tmp_path / "long.xlsx", status=1).stderr
    assert not (tmp_path / "long.xlsx").exists()


@pytest.mark.parametrize(
    ("encoding", "start"), [("utf-8-sig", b"\xef\xbb\xbft"), ("utf-16", b"\xef\xbb\xbft"), ("utf-8", b"text")]
)
def test_csv_output_keeps_its_inputs_byte_order_mark(predict, tmp_path, encoding, start):
    (tmp_path / "in.csv").write_text("text\ncafé\n", encoding=encoding)
    predict(tmp_path / "in.csv", "--output", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().startswith(start)


@pytest.mark.parametrize("write", [write_csv, write_jsonl])
def test_a_terminal_gets_no_escape_sequence(exported, tmp_path, write):
    source = write(tmp_path / "in", [{"text": "so \x1b]0;title\x07 \x9b2J great"}])
    screen, terminal = pty.openpty()
    subprocess.run([*AMR, "predict", source, "--model", exported], stdout=terminal, check=True)
    shown = os.read(screen, 4096).decode()
    assert "great" in shown and not set(shown) & set("\x1b\x07\x9b")


BROKEN = 'comment,response\na,first\nb,"unclosed\nc,second\nd,too,many\n'


def test_a_broken_line_is_named_before_the_model_loads_and_nothing_is_lost(amr, tmp_path):
    (tmp_path / "in.csv").write_text(BROKEN)
    (tmp_path / "out.csv").write_text("text,prediction,probability\nso,sarcastic,0.9\n")
    done = amr("predict", tmp_path / "in.csv", "--output", tmp_path / "out.csv", "--model", "absent", status=1)
    assert "line 3" in done.stderr and "--on_error skip" in done.stderr
    assert (tmp_path / "out.csv").read_text() == "text,prediction,probability\nso,sarcastic,0.9\n"


def test_skipped_lines_go_to_a_rejects_file(predict, tmp_path):
    (tmp_path / "in.csv").write_text(BROKEN)
    predict(tmp_path / "in.csv", "--output", tmp_path / "out.csv", "--on_error", "skip")
    assert [row["response"] for row in csv_rows((tmp_path / "out.csv").read_text())] == ["first", "second"]
    rejects = json_rows((tmp_path / "out.csv.rejects.jsonl").read_text())
    assert [reject["text"] for reject in rejects] == ['b,"unclosed\n', "d,too,many\n"]


def test_the_output_never_replaces_the_input(predict, tmp_path):
    source = write_csv(tmp_path / "in.csv", made_up_rows(2))
    (tmp_path / "link.csv").symlink_to(source)
    assert "replace the input" in predict(source, "--output", tmp_path / "link.csv", status=1).stderr


def test_standard_input_and_head(exported, tmp_path):
    source = write_csv(tmp_path / "in.csv", made_up_rows(5000))
    command = shlex.join([*AMR, "predict", "-", "--model", str(exported)])
    done = run("sh", "-c", f"cat {source} | {command} | head -n 2")
    assert csv_rows(done.stdout)[0]["comment"] == made_up_rows(1)[0]["comment"]
    assert "Error" not in done.stderr


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_full_disk_leaves_no_file(exported, tmp_path, name):
    source = write_csv(tmp_path / "in.csv", made_up_rows(5000))
    done = run(
        *AMR, "predict", source, "--model", exported, "--output", tmp_path / name,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)), status=1,
    )  # fmt: skip
    assert "free some space" in done.stderr
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["predict", "absent.csv"], "Expected a table file at absent.csv"),
        (["predict", "--response", "so", "--model", "absent/model"], "found no folder absent/model"),
        (["predict", "--response", "so", "--model", "."], "found no config.json"),
        (["predict", "--comment", "so"], "Expected either"),
        (["predict", "in.csv", "--output", "out.xls"], "ends in .csv"),
        (["predict", "in.csv", "--response_column", "reply"], "Found the columns 'text'"),
        (["evaluate", "--data", "in.csv"], "Expected a label column in in.csv. Found the columns 'text'"),
        (["evaluate", "--data", "sarc:all"], "main-balanced"),
        (["train", "--data", ".", "--output_dir", "out"], "train.csv"),
        (["train", "--data", ".", "--output_dir", "out", "--max_stepz", "1"], "--max_stepz"),
        (["train", "--data", ".", "--output_dir", "out", "--hub_token", "secret"], "HF_TOKEN"),
        (["train", "--data", ".", "--output_dir", "out", "--model", "m", "--hidden_size", "3"], "--hidden_size"),
    ],
)
def test_mistakes_give_one_message(amr, tmp_path, monkeypatch, args, message):
    monkeypatch.chdir(tmp_path)
    write_csv(tmp_path / "in.csv", [{"text": "so"}])
    done = amr(*args, status=1)
    assert message in done.stderr.splitlines()[-1]
    assert done.stdout == "" and "secret" not in done.stderr


def test_help_imports_nothing_heavy():
    script = """
import atexit, sys
atexit.register(lambda: print({"torch", "transformers", "datasets", "numpy"} & sys.modules.keys()))
from amr_sarcasm.cli import main
main(["train", "--help"])
"""
    assert python(script).stdout.endswith("set()\n")
