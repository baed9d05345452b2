"""Time today's defaults against those of release 0.1.0, each with its own shipped model, in turns.

python -m benchmarks.against_release DATA_FOLDER [--rounds N]
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from amr_sarcasm.markdown import markdown_table

from .release import ROOT, check_out_release
from .workloads import write_pairs

_FILES = {"sarc": 16_000, "raw": 8000, "figlang": 4400, "reviews": 1500}
# The job, its pairs and rows, the flags for both sides, and those for today's alone.
_CASES = {
    "cold start to one answer": ("cold", "sarc", 1, (), ()),
    "one pair through `Scorer`": ("single", "sarc", 500, (), ()),
    **{
        f"`amr predict{''.join(f' {flag}' for flag in flags)}`, {pairs}": ("file", pairs, rows, (), flags)
        for pairs, rows in _FILES.items()
        for flags in ((), ("--int8",))
    },
    "`pipeline`, batch 1": ("pipeline", "sarc", 500, ("1",), ()),
    "`pipeline`, batch 32": ("pipeline", "sarc", 2048, ("32",), ()),
}


def _rate(code: Path, work: Path, job: str, pairs: str, rows: int, flags: tuple[str, ...]) -> float:
    command = [sys.executable, ROOT / "benchmarks/timed_job.py", job, work / f"{pairs}.parquet", str(rows), *flags]
    done = subprocess.run(
        command, env=os.environ | {"PYTHONPATH": str(code)}, cwd=work, check=True, capture_output=True
    )
    return float(done.stdout)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="", help="cases whose name contains this")
    args = parser.parse_args()
    cases = {name: case for name, case in _CASES.items() if args.only in name}
    rates: dict[str, list[tuple[float, float]]] = {name: [] for name in cases}
    with tempfile.TemporaryDirectory() as scratch:
        work, release = Path(scratch), check_out_release(Path(scratch))
        write_pairs(args.data, work)
        for _ in range(args.rounds):
            before: dict[tuple, float] = {}
            for name, (job, pairs, rows, flags, ours) in cases.items():
                if (key := (job, pairs, rows, flags)) not in before:
                    before[key] = _rate(release, work, *key)
                rates[name].append((_rate(ROOT, work, job, pairs, rows, flags + ours), before[key]))
    table = []
    for name, found in rates.items():
        ratios = [now / then for now, then in found]
        speeds = (
            f"{(rate := statistics.median(side)):,.{0 if rate > 10 else 2}f}" for side in zip(*found, strict=True)
        )
        table.append([name, f"{statistics.median(ratios):.1f}x ({min(ratios):.1f} to {max(ratios):.1f})", *speeds])
    print(markdown_table(["Job", "Ratio (range)", "Pairs/s", "0.1.0's"], table))
