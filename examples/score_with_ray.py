"""Score a folder of Parquet shards on Ray Data: on this machine, or on the cluster that RAY_ADDRESS names.

python examples/score_with_ray.py INPUT_FOLDER NEW_OUTPUT_FOLDER
"""

import os
import sys

os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")

import ray  # noqa: E402

from amr_sarcasm import Scorer  # noqa: E402


def score_shards(source: str, target: str, scorer: Scorer) -> None:
    # The scorer travels as its settings, and each worker loads the model once. Ray repeats a lost worker's task.
    rows = ray.data.read_parquet(source).map_batches(scorer.score, batch_format="pyarrow", batch_size=4096)
    rows.write_parquet(target, mode=ray.data.SaveMode.ERROR)


if __name__ == "__main__":
    ray.init(include_dashboard=False)
    score_shards(*sys.argv[1:], Scorer(threads=1))  # Ray gives each task one core
