"""Time every interface against its peer, in turns within one run.

python -m benchmarks.speed DATA_FOLDER [--device cuda] [--only TEXT]
"""

import argparse
import multiprocessing
import os
import resource
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch

from amr_sarcasm.markdown import markdown_table
from amr_sarcasm.scoring.classifier_backend import has_fast_bfloat16

from . import contenders, workloads
from .peaks import measure_peaks


class Run(NamedTuple):
    contender: str
    model: str
    pairs: str
    rows: int  # enough for a few seconds
    arguments: tuple[int, ...] = ()


class Case(NamedTuple):
    name: str
    ours: Run
    peer: Run
    arithmetic: str = "float32"
    passes: int = 1  # training costs three forward passes


def _cases(on_gpu: bool) -> list[Case]:
    cases, fastest = [], "bfloat16" if has_fast_bfloat16(not on_gpu) else "float32"
    for pairs, scale in [("sarc", 1.0), ("figlang", 0.5), ("long", 0.25)]:

        def run(contender: str, rows: int, *arguments: int, model: str = "paper") -> Run:
            return Run(contender, model, pairs, int(rows * scale * (16 if on_gpu else 1)), arguments)  # noqa: B023

        batched, training = run("textbook", 512, 32), run("textbook_training", 256)
        found = [
            Case("`pipeline`, batch 1", run("stock_pipeline", 256, 1), run("textbook", 256, 1)),
            Case("`pipeline`, batch 32", run("stock_pipeline", 512, 32), batched),
            Case("`pipeline`, batch 256", run("stock_pipeline", 256 / scale, 256), run("textbook", 256 / scale, 256)),
            Case("`Trainer`, batch 32", run("stock_trainer", 256), training, passes=3),
            Case("`amr predict`", run("amr_predict", 2048), batched),
            Case("`amr predict --int8`", run("amr_predict", 4096, True), batched, "int8"),
        ]
        if pairs == "sarc":
            shipped, rounded = (run("amr_predict", 32768, int8, model="shipped") for int8 in (False, True))
            distilbert = run("distilbert", 1024, model="distilbert.onnx")
            found += [
                Case("`amr train`, batch 32", run("amr_train", 2560), training, fastest, passes=3),
                Case("shipped model, against DistilBERT in int8", shipped, distilbert),
                Case("shipped model with `--int8`, against the same", rounded, distilbert, "int8"),
            ]
        needs_cpu = [case for case in found if case.arithmetic == "int8" or case.peer.contender == "distilbert"]
        cases += [case for case in found if not (on_gpu and case in needs_cpu)]
    return cases


def _measure(run: Run, work: Path, device: str) -> tuple[float, float]:
    """Pairs a second, and megabytes of memory above the imports."""
    pairs = workloads.read_pairs(work / f"{run.pairs}.parquet", run.rows)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    job = getattr(contenders, run.contender)(str(work / run.model), device, *run.arguments)
    job({name: column[-32:] for name, column in pairs.items()})  # warm up
    start = time.perf_counter()
    job(pairs)
    rate = len(pairs["label"]) / (time.perf_counter() - start)
    return rate, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024


def _silence() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def _in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """So that no run inherits another's heap, caches or threads."""
    with multiprocessing.get_context("forkserver").Pool(1, _silence) as pool:
        result = pool.apply(function, arguments)
        pool.close()
        pool.join()
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--device", default="cpu", choices=("cpu", "cuda"))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="", help="cases whose pairs and name contain this, such as 'sarc `pipeline`'")
    parser.add_argument("--work", type=Path, help="keep the models here between runs")
    args = parser.parse_args()
    if args.device == "cuda" and not torch.cuda.is_available():
        raise SystemExit("Skipped: there is no GPU.")
    multiprocessing.set_forkserver_preload(["benchmarks.contenders"])
    cases = [case for case in _cases(args.device == "cuda") if args.only in f"{case.ours.pairs} {case.name}"]
    runs = list(dict.fromkeys(run for case in cases for run in (case.peer, case.ours)))

    with tempfile.TemporaryDirectory() as scratch:
        work = args.work or Path(scratch)
        work.mkdir(exist_ok=True)
        workloads.write_pairs(args.data, work)
        if not (work / "paper").exists():
            _in_new_process(workloads.write_models, work)
        if any(run.contender == "distilbert" for run in runs) and not (work / "distilbert.onnx").exists():
            _in_new_process(workloads.write_distilbert, work)
        peaks = _in_new_process(measure_peaks, args.device)
        results = defaultdict(list)
        for run in runs * args.rounds:
            results[run].append(_in_new_process(_measure, run, work, args.device))
        rows = [_row(case, results, peaks, work) for case in cases]
    print("Peak GOP/s:", ", ".join(f"{name} {peak / 1e9:,.0f}" for name, peak in peaks.items()), end="\n\n")
    print(markdown_table(["Pairs", "Interface", "Ratio (range)", "Pairs/s", "Peer's", "Of peak", "MB", "Peer's"], rows))


def _row(case: Case, results: dict[Run, list[tuple[float, float]]], peaks: dict[str, float], work: Path) -> list[str]:
    (rates, memory), (peer_rates, peer_memory) = (zip(*results[run], strict=True) for run in (case.ours, case.peer))
    ratios = [ours / peer for ours, peer in zip(rates, peer_rates, strict=True)]
    rate, pairs = (
        statistics.median(rates),
        workloads.read_pairs(work / f"{case.ours.pairs}.parquet", min(case.ours.rows, 2048)),
    )
    operations = case.passes * workloads.operations_per_pair(str(work / case.ours.model), pairs)
    cells = [f"{rate * operations / peaks[case.arithmetic]:.0%}", f"{max(memory):.0f}", f"{max(peer_memory):.0f}"]
    spread = f"{statistics.median(ratios):.1f}x ({min(ratios):.1f} to {max(ratios):.1f})"
    speeds = (f"{each:,.{0 if each > 10 else 2}f}" for each in (rate, statistics.median(peer_rates)))
    return [case.ours.pairs, case.name, spread, *speeds, *cells]


if __name__ == "__main__":
    main()
