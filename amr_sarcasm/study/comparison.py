"""The tables of an ablation study, from each run's probabilities on the test rows."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from ..evaluation.lengths import word_counts
from ..evaluation.metrics import HEADLINE, central_95, from_counts, outcomes, pairwise_accuracy
from ..markdown import markdown_table, percent
from .findings import FINDINGS, Finding

_RESAMPLES = 1000
_FEWEST_ROWS = 100  # a length bucket with fewer says nothing
_COLUMNS = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "accuracy": "Accuracy",
    "pairwise_accuracy": "Pairwise",
    "accuracy_change": "Accuracy against full",
}


class Study:
    """Intervals resample the test rows, alike for every variant, and each variant's seeds."""

    def __init__(
        self, rows: dict[str, list[Any]], answers: dict[str, np.ndarray], seeds: Sequence[int], train_rows: int
    ) -> None:
        self.rows, self.answers, self.seeds, self.train_rows = rows, answers, list(seeds), train_rows
        self.labels = np.array(rows["label"])
        self.results = cache(self._results)
        self._samples = cache(self._resample)

    def _chosen(self, words: tuple[str, int, float] | None) -> np.ndarray:
        if words is None:
            return np.ones(len(self.labels), dtype=bool)
        counts = word_counts(self.rows[words[0]])
        return (words[1] <= counts) & (counts <= words[2])

    def _resample(self, name: str, words: tuple[str, int, float] | None) -> dict[str, np.ndarray]:
        """Each metric's mean over seeds: first as measured, then in each resample."""
        chosen = self._chosen(words)
        results = outcomes(self.labels[chosen], self.answers[name][:, chosen] >= 0.5)  # (seeds, rows, 4)
        row_rng, seed_rng = np.random.default_rng(0), np.random.default_rng(list(name.encode()))
        seeds, rows = results.shape[:2]
        counts = [results.sum(1)]
        for _ in range(_RESAMPLES):
            weights = np.bincount(row_rng.integers(max(rows, 1), size=rows), minlength=rows).astype(float)
            counts.append((weights @ results)[seed_rng.integers(seeds, size=seeds)])
        return {metric: values.mean(1) for metric, values in from_counts(np.array(counts)).items()}

    def _estimate(self, higher: str, lower: str | None, metric: str, words: Any = None) -> dict[str, Any]:
        def mean(names: str) -> np.ndarray:
            return np.mean([self._samples(name, words)[metric] for name in names.split("+")], axis=0)

        samples = mean(higher) - (mean(lower) if lower else 0)
        return {"value": float(samples[0]), "interval": central_95(samples[1:])}

    def _judge(self, finding: Finding) -> dict[str, Any]:
        rows = int(self._chosen(finding.words).sum())
        difference = self._estimate(finding.higher, finding.lower, finding.metric, finding.words)
        low, high = difference["interval"]
        # One seed shows nothing of how much runs vary.
        is_clear = rows >= _FEWEST_ROWS and len(self.seeds) > 1 and (low > 0 or high < 0)
        verdict = ("agrees" if low > 0 else "disagrees") if is_clear else "cannot tell"
        return {"claim": finding.claim, "metric": finding.metric, "rows": rows, **difference, "verdict": verdict}

    def _results(self) -> dict[str, Any]:
        variants = {name: {metric: self._estimate(name, None, metric) for metric in HEADLINE} for name in self.answers}
        parents = self.rows.get("parent_id", self.rows["comment"])
        for name, runs in self.answers.items():
            by_seed = [each for run in runs if (each := pairwise_accuracy(self.labels, run, parents)) is not None]
            if by_seed:
                variants[name]["pairwise_accuracy"] = {"value": float(np.mean(by_seed)), "by_seed": by_seed}
        if "full" in variants:
            for name in variants.keys() - {"full"}:
                variants[name]["accuracy_change"] = self._estimate(name, "full", "accuracy")
        testable = [each for each in FINDINGS if set(f"{each.higher}+{each.lower}".split("+")) <= self.answers.keys()]
        sizes = {"train_rows": self.train_rows, "test_rows": len(self.labels), "seeds": self.seeds}
        return sizes | {"variants": variants, "findings": list(map(self._judge, testable))}

    def markdown(self) -> str:
        results = self.results()
        columns = [key for key in _COLUMNS if any(key in row for row in results["variants"].values())]
        scores = (
            [name, *(percent(row[key]["value"], row[key].get("interval")) if key in row else "" for key in columns)]
            for name, row in results["variants"].items()
        )
        findings = (
            [
                each["claim"],
                each["rows"],
                f"{each['metric']} {percent(each['value'], each['interval'])}",
                each["verdict"],
            ]
            for each in results["findings"]
        )
        parts = [
            f"{self.train_rows:,} training rows, {len(self.labels):,} test rows, seeds {self.seeds}. "
            "In percent, with 95% bootstrap intervals over rows and seeds.",
            markdown_table(["Model", *(_COLUMNS[key] for key in columns)], scores),
            markdown_table(["The paper finds", "Rows", "Difference in its favour", "This run"], findings),
        ]
        return "\n\n".join(parts) + "\n"
