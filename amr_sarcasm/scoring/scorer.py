"""Scorer: the one core behind every interface that gives a verdict."""

import os
import shutil
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..checkpoints import find_model, kind_of, label_names, load_checkpoint, read_config, sarcasm_label, stamp
from ..console import require
from ..pairs import LABEL_NAMES, as_pairs
from .amr_backend import AmrBackend
from .batching import chunks
from .frames import Frame
from .runtimes import OnnxRuntime, TorchRuntime
from .verdicts import Rule, Scores, Verdict

if TYPE_CHECKING:
    from .classifier_backend import ClassifierBackend

# Pairs a core times the square of the hidden size. Below this, the CPU is done before torch has started a GPU.
_GPU_PAYS_FROM = 25_000 * 96**2


class Scorer:
    """Scores many pairs quickly. It keeps no state between calls, so threads and forked children can share it.

    Args:
        model: a folder or hub name of an AMR checkpoint, an export or any text classifier; or "teacher". By
            default, the shipped checkpoint.
        prior: the share of sarcasm that you expect. By default, that of the model's training rows.
        threshold: the probability from which a response is flagged. By default the model's own, or 0.5
            if `prior` is given.
        device: "cpu" or "cuda". By default the CPU, and a GPU for a job large enough to repay starting it.
        int8: trade a little exactness for speed. A classifier other than AMR is rounded to bfloat16 instead.
        threads: how many cores to use. By default, all that this process may.
        label: another classifier's label for sarcasm, if its name does not tell.
    """

    def __init__(
        self,
        model: str | Path | None = None,
        prior: float | None = None,
        threshold: float | None = None,
        device: str | None = None,
        *,
        int8: bool = False,
        threads: int | None = None,
        label: str | None = None,
    ) -> None:
        if threads is not None:
            if not isinstance(threads, int) or threads < 1:
                raise ValueError(f"Expected a whole number of threads from 1 up, found {threads!r}.")
            os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # or it would take every core
        self.folder = find_model(model).absolute()
        self.kind, self.config = kind_of(self.folder), read_config(self.folder)
        named = str(self.folder) if model and Path(model).exists() else model
        self._settings: dict[str, Any] = {"model": named, "prior": prior, "threshold": threshold, "device": device}
        self._settings |= {"int8": int8, "threads": threads, "label": label}
        self._stamp = stamp(self.folder)

        is_amr = self.kind in ("checkpoint", "export")
        if int8 and self.kind == "export" and not self.config.get("int8"):
            raise ValueError(f"The export {model} is in float32. For int8, pass the checkpoint that it was made from.")
        names = label_names(self.folder) if is_amr else LABEL_NAMES
        self.rule = Rule.of(self.config, (names[0], names[1]), prior, threshold)
        self.prior, self.threshold = self.rule.prior, self.rule.threshold

        self.backend: AmrBackend | ClassifierBackend
        if not is_amr:
            require("transformers")
            from . import classifier_backend

            index = sarcasm_label(self.folder, label, "--sarcasm_label (in Python, label=)")
            self.backend = classifier_backend.ClassifierBackend(self.folder, index, device, int8, threads)
        elif device in (None, "cpu") or self.kind == "export":
            self.backend = self._amr(OnnxRuntime(self.folder, int8))
        else:
            self.backend = self._amr(TorchRuntime(load_checkpoint(self.folder)[0].to(device)))  # type: ignore[arg-type]

    def __reduce__(self) -> tuple[Callable[..., Scorer], tuple[Any, ...]]:
        return _restored, (tuple(self._settings.items()), self._stamp)

    def predict(self, comments: Any, responses: Any) -> list[Verdict]:
        """A label name and the probability of sarcasm for each pair. `comments` may be None.

        Both are None for a response that is empty, deleted or not in the model's language.
        """
        return self.rule.verdicts(self.scores(as_pairs(comments, responses)))

    def probabilities(self, comments: Any, responses: Any) -> np.ndarray:
        """The probability of sarcasm for every pair, even one that `predict` gives no verdict."""
        return self.rule.probabilities(self.log_odds(comments, responses))

    def log_odds(self, comments: Any, responses: Any) -> np.ndarray:
        """Before any prior."""
        return self.scores(as_pairs(comments, responses)).log_odds

    def score[Table](
        self, table: Table, comment_column: str | None = None, response_column: str | None = None
    ) -> Table:
        """A DataFrame, Arrow table or mapping of columns, with `prediction` and `probability` added to a copy."""
        frame = Frame.of(table)
        return frame.with_verdicts(self.predict(*frame.texts(comment_column, response_column)))

    def scores(self, pairs: Sequence[tuple[str, str]]) -> Scores:
        return Scores.joined([scores for _, scores in self.stream(pairs, len(pairs))])

    def stream[PairLike: Sequence[Any]](
        self, pairs: Iterable[PairLike], total: int, size: Callable[[PairLike], int] | None = None
    ) -> Iterator[tuple[list[PairLike], Scores]]:
        """Runs of items that each begin with a comment and a response, in order, with their scores.

        While the caller reads and writes, every core scores a run of its own. `total` is how many items will
        come, and `size` gives the characters that one holds, if it holds more than its texts.
        """
        backend = self._backend_for(total)
        workers = self._cores if total > 1 and backend.runs_in_threads else 1

        def scored(chunk: list[PairLike]) -> tuple[list[PairLike], Scores]:
            return chunk, backend.scores([pair[0] for pair in chunk], [pair[1] for pair in chunk])

        if workers == 1:
            yield from map(scored, chunks(pairs, total, 1, size))
            return
        pending: deque[Future[tuple[list[PairLike], Scores]]] = deque()
        pool = ThreadPoolExecutor(workers)
        try:
            for chunk in chunks(pairs, total, workers, size):
                pending.append(pool.submit(scored, chunk))
                if len(pending) > 2 * workers:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)

    @cached_property
    def _cores(self) -> int:
        # joblib counts only the cores that a container allows.
        return self._settings["threads"] or require("joblib").cpu_count()

    def _amr(self, runtime: OnnxRuntime | TorchRuntime) -> AmrBackend:
        return AmrBackend.load(self.folder, self.config.get("pad_token_id", 0), runtime)

    def _backend_for(self, total: int) -> AmrBackend | ClassifierBackend:
        is_free = self.kind == "checkpoint" and not any(self._settings[name] for name in ("device", "int8", "threads"))
        if is_free and total > 1 and total * self.config["hidden_size"] ** 2 >= _GPU_PAYS_FROM * self._cores:
            return self._gpu or self.backend
        return self.backend

    @cached_property
    def _gpu(self) -> AmrBackend | None:
        # The driver's tool is looked for first, so that a machine with no GPU never imports torch.
        if shutil.which("nvidia-smi") and find_spec("torch") and require("torch").cuda.is_available():
            return self._amr(TorchRuntime(load_checkpoint(self.folder)[0].cuda()))
        return None


@lru_cache(4)
def _restored(settings: tuple[tuple[str, Any], ...], _stamp: Any) -> Scorer:
    """A worker that gets a scorer with every task loads it once. The stamp tells a retrained model apart."""
    return Scorer(**dict(settings))
