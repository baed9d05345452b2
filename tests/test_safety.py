"""No lost file, no leaked word, and no runaway cost, under default settings."""

import base64
import json
import os
import random
import resource
import signal
import subprocess
import sys
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from .helpers import AMR, TINY, made_up_rows, python, read_json, run, wait_until, write_csv, write_jsonl
from .test_misreads import workbook

QUICK = [*TINY, "--max_steps", 2]


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def fill(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text('{"mine": true}')
    return files_in(folder)


@pytest.mark.parametrize("command", ["train", "ablate"])
@pytest.mark.parametrize(
    "names",
    [
        ["unfinished/chapter3.txt"],
        ["tokenizer.json"],
        ["run.json", "study.json", "README.md", "results.md"],
        ["unfinished/run.json", "unfinished/prepared/notes.txt"],
        ["run.json", "checkpoint-500/weights"],
    ],
)
def test_a_run_leaves_other_peoples_files_alone(amr, data, tmp_path, command, names):
    before = fill(tmp_path, *names)
    amr(command, "--data", data, "--output_dir", tmp_path, *QUICK, status=1)
    assert files_in(tmp_path) == before


def test_a_run_may_share_a_folder_even_with_files_that_arrive_meanwhile(amr, data, tmp_path, monkeypatch):
    from transformers import Trainer

    step = Trainer.training_step
    monkeypatch.setattr(Trainer, "training_step", lambda *args: (fill(tmp_path, *late), step(*args))[1])
    before, late = fill(tmp_path, "run.json", "notes.txt"), ["checkpoint-0/weights", "unfinished/chapter3.txt"]
    amr("train", "--data", data, "--output_dir", tmp_path, *TINY, "--max_steps", 4, "--eval_steps", 1)
    assert {*before, *late, "model.safetensors"} <= files_in(tmp_path).keys()


def test_a_file_system_that_refuses_the_clean_up_costs_no_result(amr, data, tmp_path, monkeypatch):
    from amr_sarcasm.training import run_folder

    remove = run_folder.shutil.rmtree

    def refusing(path, **options):
        if (tmp_path / "train_results.json").exists() and str(path).startswith(str(tmp_path)):
            assert str(tmp_path / "unfinished" / "prepared") not in open("/proc/self/maps").read()  # noqa: SIM115
            raise PermissionError("in use")
        remove(path, **options)

    monkeypatch.setattr(run_folder.shutil, "rmtree", refusing)
    assert "this model" in amr("train", "--data", data, "--output_dir", tmp_path, *QUICK).stdout


@pytest.mark.parametrize(
    "name", ["out.csv", "out.jsonl", "out.parquet", "out.xlsx", "why.html", "why.png", "why.pdf", "why.svg"]
)
def test_only_an_earlier_result_is_replaced(amr, checkpoint, data, tmp_path, name):
    if name.startswith("out"):
        command = ["predict", data / "test.csv", "--output"]
    else:
        command = ["explain", "--response", "so", "--html" if name.endswith("html") else "--figure"]
    for _ in range(2):
        amr(*command, tmp_path / name, "--model", checkpoint)
    before = fill(tmp_path, name)
    assert "Choose another name" in amr(*command, tmp_path / name, "--model", checkpoint, status=1).stderr
    assert files_in(tmp_path) == before


def test_a_report_goes_into_the_folder_that_the_shell_stands_in(amr, checkpoint, data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fill(tmp_path, "notes.txt")
    amr("evaluate", "--data", data, "--model", checkpoint, "--report", ".")
    assert {"notes.txt", "report.md"} < set(os.listdir("."))
    assert "already holds report.md" in amr("evaluate", "--data", data, "--report", ".", status=1).stderr


def test_a_clean_rerun_removes_its_stale_rejects_and_nobody_elses(amr, checkpoint, tmp_path):
    command = ["predict", tmp_path / "in.csv", "--model", checkpoint, "--output", tmp_path / "out.csv"]
    for content, rejected in (("id,text\n1,a\n2,b,c\n", True), ("id,text\n1,a\n", False)):
        (tmp_path / "in.csv").write_text(content)
        amr(*command, *["--on_error", "skip"] * rejected)
        assert (tmp_path / "out.csv.rejects.jsonl").exists() == rejected
    fill(tmp_path, "out.csv.rejects.jsonl")
    amr(*command)
    amr(*command, "--on_error", "skip", status=1)
    assert read_json(tmp_path / "out.csv.rejects.jsonl") == {"mine": True}


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_sigterm_leaves_nothing_behind(checkpoint, tmp_path, name):
    source, work = write_csv(tmp_path / "in.csv", made_up_rows(100) * 600), tmp_path / "work"
    work.mkdir()
    command = [*AMR, "predict", "-", "--model", checkpoint, "--output", work / name]
    with (
        source.open() as rows,
        subprocess.Popen(command, stdin=rows, env=os.environ | {"TMPDIR": str(work)}) as process,
    ):
        wait_until(lambda: any(work.glob(".partial-*/*")))
        process.terminate()
    assert (process.returncode, os.listdir(work)) == (128 + signal.SIGTERM, [])


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_that_lands_in_a_finaliser_still_stops_the_command(tmp_path, stop):
    script = """
import signal, sys, time
from amr_sarcasm import Scorer
from amr_sarcasm.cli import main

class Garbage:
    def __del__(self):
        signal.raise_signal(int(sys.argv[1]))

def slowly(*args, stream=Scorer.stream):
    Garbage()
    time.sleep(0.5)
    return stream(*args)

signal.signal(signal.SIGINT, signal.default_int_handler)
Scorer.stream = slowly
sys.exit(main(sys.argv[2:]))
"""
    command = ["predict", write_csv(tmp_path / "in.csv", made_up_rows(3)), "--output", tmp_path / "out.csv"]
    run(sys.executable, "-c", script, int(stop), *command, status=128 + stop)
    assert os.listdir(tmp_path) == ["in.csv"]


def test_a_full_disk_while_preparing_is_a_message(data, tmp_path):
    done = run(
        *AMR, "train", "--data", data, "--output_dir", tmp_path, *QUICK,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)), status=1,
    )  # fmt: skip
    assert "free some space" in done.stderr


SECRETS = ["quillfeather", "xk7q2b", "hf_madeuptoken", "4929", "7316"]


@pytest.mark.parametrize("start", ["random", "vector file", "hub model", "checkpoint"])
def test_private_words_stay_out_of_the_vocabulary_unless_asked_for(amr, trained, transformer, tmp_path, start):
    rows = made_up_rows(60)
    for row in rows[:6]:
        row["response"] += " Quillfeather XK7Q2B hf_madeuptoken 4929 7316 zzpublic"
    (tmp_path / "v.txt").write_text("zzpublic 1 2\ngreat 2 1\n")
    flags = {
        "random": TINY,
        "vector file": ["--vectors", tmp_path / "v.txt", "--hidden_size", 3],
        "hub model": ["--vectors", transformer, "--embedding_size", 4, "--hidden_size", 3],
        "checkpoint": ["--model", trained],
    }[start]
    command = ["train", "--data", write_csv(tmp_path / "t.csv", rows), *flags, "--max_steps", 1, "--folds", 0]
    amr(*command, "--output_dir", tmp_path / "safe")
    words = read_json(tmp_path / "safe" / "tokenizer.json")["model"]["vocab"]
    assert not words.keys() & SECRETS and "great" in words and ("zzpublic" in words) == (start == "vector file")
    assert "of your own" not in amr("push", tmp_path / "safe", "a/b", "--dry_run").stderr

    for done in (
        amr(*command, "--output_dir", tmp_path / "own", "--own_words"),
        amr("push", tmp_path / "own", "a/b", "--dry_run"),
    ):
        assert all(word in done.stderr for word in SECRETS[:3])


@pytest.mark.parametrize(("given", "expected"), [(None, "1"), ("0", "0")])
def test_telemetry_is_off_before_onnx_runtime_is_imported(checkpoint, given, expected):
    script = """
import os, sys
os.environ.pop("ORT_DISABLE_TELEMETRY")
if sys.argv[2] != "None":
    os.environ["ORT_DISABLE_TELEMETRY"] = sys.argv[2]

class Watch:
    def find_spec(self, name, *_):
        if name == "onnxruntime":
            print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
            os._exit(0)

sys.meta_path.insert(0, Watch())
from amr_sarcasm import Scorer
Scorer(sys.argv[1])
"""
    assert python(script, checkpoint, given).stdout.strip() == expected


def passengers(folder):
    pq.write_table(pa.table({"text": ["so"] * 6000, "page": pa.array(["x" * 100_000]).take([0] * 6000)}), folder / "in")


def base64_column(folder):
    picture = base64.b64encode(random.Random(0).randbytes(37_000)).decode()
    write_csv(folder / "in", [{"text": "so great", "picture": picture}] * 1000)


def huge_post(folder):
    replies = [{"id": n, "parent": 0, "text": f"reply {n}"} for n in range(1, 200)]
    write_jsonl(folder / "in", [{"id": 0, "text": "late " * 360_000}, *replies])
    return ["--id_column", "id", "--parent_column", "parent"]


def expanding_characters(folder):
    write_csv(folder / "in", [{"comment": "\ufdfa" * 2_000_000, "response": "\ufdfa" * 1_999_999}])


def huge_cell(folder):
    (folder / "small").write_bytes(workbook(["text"], ["SMALL"]))
    with (
        zipfile.ZipFile(folder / "small") as old,
        zipfile.ZipFile(folder / "in", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        for name in old.namelist():
            before, found, after = old.read(name).partition(b"SMALL")
            with new.open(name, "w") as part:
                part.writelines([before, *[b"a" * 1_000_000] * (500 * bool(found)), after])


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize("make", [passengers, base64_column, huge_post, expanding_characters, huge_cell])
def test_awkward_input_stays_under_a_cap_on_memory_and_time(checkpoint, tmp_path, make):
    script = """
import json, re, resource, sys
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
from amr_sarcasm.cli import main
print(json.dumps([main(), int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1])]))
"""
    flags = make(tmp_path) or []
    done = python(
        script, "predict", tmp_path / "in", "--model", checkpoint, "--output", tmp_path / "out.parquet", *flags
    )
    status, kilobytes = json.loads(done.stdout)
    assert kilobytes < 600_000 and status == (make is huge_cell) == ("limit" in done.stderr)
