"""Whether the word effects are faithful, and what they cost.

python -m benchmarks.reasons DATA_FOLDER
"""

import random
import statistics
import sys
import time
from pathlib import Path

import numpy as np

from amr_sarcasm import Scorer, explain
from amr_sarcasm.explaining.effects import reasons_for, without
from amr_sarcasm.markdown import markdown_table

from .held_out import held_out_sets

_ROWS = 300


def _timed(job, *arguments):
    start = time.perf_counter()
    return job(*arguments), time.perf_counter() - start


def faithfulness(scorer: Scorer, rows: dict[str, list]) -> list[str]:
    """Removing two words together is not what the effects measured, so this can fail."""
    rng, drops, seconds = random.Random(0), [], []
    verdicts = scorer.predict(rows["comment"], rows["response"])
    pairs = zip(rows["comment"], rows["response"], strict=True)
    flagged = [pair for pair, verdict in zip(pairs, verdicts, strict=True) if verdict["prediction"] == "sarcastic"]
    for pair in rng.sample(flagged, min(_ROWS, len(flagged))):
        explanation, took = _timed(explain, *pair, scorer)
        seconds.append(took)
        # Random words come from the response, where they do more harm than in the comment.
        own = [word for word in explanation.words if word["side"] == "response" and word not in explanation.unread]
        if len(own) >= 4:
            blamed = sorted(explanation.words, key=lambda word: -word["effect"])[:2]
            trials = [pair, without(pair, blamed), *(without(pair, rng.sample(own, 2)) for _ in range(10))]
            whole, top, *others = scorer.scores(trials).log_odds
            drops.append((whole - top, whole - np.mean(others)))
    top, chance = np.mean(drops, axis=0)
    return [
        f"{len(drops)}",
        f"{top:.2f}",
        f"{chance:.2f}",
        f"{top / chance:.1f}x",
        f"{1000 * statistics.median(seconds):.0f}",
    ]


if __name__ == "__main__":
    sets, scorer = held_out_sets(Path(sys.argv[1])), Scorer()
    table = (
        [name, *faithfulness(scorer, sets[name])]
        for name in ("sarc-sample", "semeval-2018", "figlang-twitter", "forums")
    )
    print(
        markdown_table(
            ["Flagged replies from", "Rows", "Two most blamed", "Two at random", "Ratio", "ms to explain"], table
        )
    )

    words = " ".join(sets["forums"]["response"]).split()
    longest = " ".join(words[:200]), " ".join(words[200:800])
    print(f"\nAt both length limits: {_timed(explain, *longest, scorer)[1]:.2f} s")
    pairs = list(zip(sets["sarc-sample"]["comment"], sets["sarc-sample"]["response"], strict=True))[:2000]
    scores, plain = _timed(scorer.scores, pairs)
    _, explained = _timed(list, reasons_for(scorer, pairs, scores))
    print(f"--reasons on SARC pairs: {1 + explained / plain:.0f}x the scoring time")
