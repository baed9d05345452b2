"""Time one job on whichever amr-sarcasm is first on the path, and print its rate. It uses released names only.

python timed_job.py JOB PAIRS.parquet ROWS [FLAG ...]
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyarrow.csv
import pyarrow.parquet

job, source, count, *flags = sys.argv[1:]
table = pyarrow.parquet.read_table(source).slice(0, int(count))
pairs = list(zip(table["comment"].to_pylist(), table["response"].to_pylist(), strict=True))

with tempfile.TemporaryDirectory() as scratch:
    if job == "cold":

        def run(pairs):
            command = [
                sys.executable,
                "-m",
                "amr_sarcasm",
                "predict",
                f"--comment={pairs[0][0]}",
                f"--response={pairs[0][1]}",
            ]
            subprocess.run(command, check=True, capture_output=True)

    elif job == "file":  # after the warm-up, so loading the model counts and importing does not
        from amr_sarcasm.cli import main

        def run(pairs):
            pyarrow.csv.write_csv(table.slice(0, len(pairs)), Path(scratch, "in.csv"))
            assert main(["predict", f"{scratch}/in.csv", "--output", f"{scratch}/out.csv", *flags]) == 0

    elif job == "single":
        from amr_sarcasm import Scorer

        scorer = Scorer()

        def run(pairs):
            for comment, response in pairs:
                scorer.predict([comment], [response])

    else:
        from transformers import pipeline

        from modeling_amr import PRETRAINED

        detect = pipeline("text-classification", model=PRETRAINED, batch_size=int(flags[0]))

        def run(pairs):
            detect([{"text": comment, "text_pair": response} for comment, response in pairs])

    run(pairs[-64:])
    start = time.perf_counter()
    run(pairs)
    print(len(pairs) / (time.perf_counter() - start))
