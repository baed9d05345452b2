"""Compare fine-tuning the shipped model on 500 rows with training on them from scratch.

    python examples/fine_tuning_pays.py DATA_FOLDER [VECTORS [flags for both runs]]

DATA_FOLDER holds train and test tables, such as FigLang's train.jsonl and test.jsonl.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

data, *options = sys.argv[1:]
vectors, *shared_flags = options or ["FacebookAI/roberta-base"]
for name, flags in {"from scratch": ["--vectors", vectors], "fine-tuned": ["--model", "pretrained"]}.items():
    with tempfile.TemporaryDirectory() as folder:
        command = ["train", "--data", data, "--max_train_rows", "500", "--output_dir", folder, *flags, *shared_flags]
        subprocess.run([sys.executable, "-m", "amr_sarcasm", *command], check=True, stdout=subprocess.DEVNULL)
        scores = json.loads(Path(folder, "train_results.json").read_text())["scores"]["test"]
    print(f"{name}: test accuracy {scores['this model']['accuracy']:.3f}")
for name in ("starting model", "majority class"):
    print(f"{name}: test accuracy {scores[name]['accuracy']:.3f}")
