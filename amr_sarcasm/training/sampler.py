"""The order of training rows."""

from collections.abc import Iterator, Sequence

import numpy as np
from torch.utils.data import Sampler

_BATCHES_SORTED_TOGETHER = 250


def epoch_rows(corpora: np.ndarray, weights: Sequence[float]) -> list[int]:
    """How many rows each corpus gives an epoch. `corpora` holds each row's corpus."""
    return [round(weight * np.count_nonzero(corpora == number)) for number, weight in enumerate(weights)]


class StepSampler(Sampler[int]):
    """Depends on the seed, the epoch and the rows in one optimiser step, and on nothing else.

    So a resumed run sees the batches of an unbroken one, and several processes, which deal the order out
    in turn, see the steps of one process. The last step is filled up with rows seen before. A corpus of a
    weight under 1 goes on, in each epoch, where it stopped in the last.
    """

    def __init__(
        self,
        lengths: Sequence[int],
        corpora: np.ndarray,
        weights: Sequence[float],
        step_rows: int,
        by_length: bool,
        seed: int,
    ) -> None:
        self.lengths, self.step_rows, self.by_length, self.seed = np.asarray(lengths), step_rows, by_length, seed
        self.counts = epoch_rows(corpora, weights)
        rng = np.random.default_rng(seed)
        self.members = [rng.permutation(np.flatnonzero(corpora == number)) for number in range(len(weights))]
        self.epoch = 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return sum(self.counts) + -sum(self.counts) % self.step_rows

    def __iter__(self) -> Iterator[int]:
        rng = np.random.default_rng([self.seed, self.epoch])
        rows = [
            members.take(self.epoch * count + np.arange(count), mode="wrap")
            for members, count in zip(self.members, self.counts, strict=True)
        ]
        order = np.resize(rng.permutation(np.concatenate(rows)), len(self))
        if self.by_length:
            pools = np.arange(len(order)) // (self.step_rows * _BATCHES_SORTED_TOGETHER)
            order = rng.permutation(order[np.lexsort((self.lengths[order], pools))].reshape(-1, self.step_rows))
        return iter(order.ravel().tolist())
