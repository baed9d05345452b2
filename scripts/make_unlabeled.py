"""Turn the sentences of the training comments into more responses, for a teacher to label.

python scripts/make_unlabeled.py TRAIN_TABLE OUTPUT.parquet
"""

import random
import re
import sys

from datasets import Dataset

from amr_sarcasm import load_pairs

table, output = sys.argv[1:]
rows = load_pairs(table)[:]
sentences = {sentence for comment in rows["comment"] for sentence in re.split(r"(?<=[.!?])\s+", comment)}
responses = sorted(sentence for sentence in sentences - set(rows["response"]) if 3 <= len(sentence.split()) <= 20)
random.Random(0).shuffle(responses)
Dataset.from_dict({"response": responses}).to_parquet(output)
print(f"{len(responses):,} responses in {output}")
