"""The Ray and Spark examples, on real local clusters."""

import shutil
import sys

import pandas as pd
import pytest

from amr_sarcasm import Scorer

from .helpers import ROOT, made_up_rows, python, run

RAY = """
import os, signal, sys
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # binds to loopback
sys.path.insert(0, sys.argv[4])
from score_with_ray import Scorer, ray, score_shards

source, target, killed = sys.argv[1:4]
scorer = Scorer(threads=1)

class Doomed:
    def score(self, batch):
        scored = scorer.score(batch)
        if max(batch["id"].to_pylist()) >= 9000 and not os.path.exists(killed):
            open(killed, "w").close()
            os.kill(os.getpid(), signal.SIGKILL)
        return scored

ray.init("local", num_cpus=2, include_dashboard=False, object_store_memory=200_000_000, _node_ip_address="127.0.0.1")
score_shards(source, target, Doomed())
"""


def test_ray_gives_every_row_once_though_a_worker_is_killed(tmp_path):
    rows = pd.DataFrame(made_up_rows(15_000)).rename_axis("id").reset_index()
    (tmp_path / "in").mkdir()
    for start in range(0, len(rows), 5000):
        rows[start : start + 5000].to_parquet(tmp_path / "in" / f"{start}.parquet", index=False)
    python(RAY, tmp_path / "in", tmp_path / "out", tmp_path / "killed", ROOT / "examples", allow_traceback=True)
    scored = pd.read_parquet(tmp_path / "out").sort_values("id")
    assert (tmp_path / "killed").exists() and list(scored["id"]) == list(rows["id"])
    assert list(scored["probability"][::50]) == pytest.approx(list(Scorer().score(rows[::50])["probability"]), abs=1e-5)


@pytest.mark.skipif(not shutil.which("java"), reason="needs Java")
def test_spark_joins_each_reply_to_its_parent(tmp_path):
    rows = [
        ("a", "t3_a", "The train is two hours late."),
        ("b", "t1_a", "Great, just what I needed."),
        ("c", "t1_gone", "Great, just what I needed."),
        ("a", "t3_a", "The train is two hours late."),
        ("d", "t1_b", None),
    ]
    pd.DataFrame(rows, columns=["id", "parent_id", "body"]).to_parquet(tmp_path / "in.parquet")
    command = [sys.executable, ROOT / "examples" / "score_with_spark.py", tmp_path / "in.parquet", tmp_path / "out"]
    run(*command, env={"SPARK_LOCAL_IP": "127.0.0.1"}, cwd=tmp_path)
    scored = pd.read_parquet(tmp_path / "out").sort_values("id")
    expected = Scorer().probabilities([None, None, rows[0][2], None], [rows[0][2]] * 2 + [rows[1][2]] * 2)
    assert list(scored["id"]) == list("aabcd") and pd.isna(scored["prediction"].iloc[4])
    assert list(scored["probability"][:4]) == pytest.approx(expected, abs=1e-5)
