"""The order of training rows."""

from collections.abc import Iterator, Sequence

import numpy as np
from torch.utils.data import Sampler

_BATCHES_SORTED_TOGETHER = 50


class StepSampler(Sampler[int]):
    """Depends on the seed, the epoch and the rows in one optimiser step, and on nothing else.

    So a resumed run sees the batches of an unbroken one, and several processes, which deal the order out
    in turn, see the steps of one process. The last step is filled up with rows seen before.
    """

    def __init__(self, lengths: Sequence[int], step_rows: int, by_length: bool, seed: int) -> None:
        self.lengths, self.step_rows, self.by_length, self.seed = np.asarray(lengths), step_rows, by_length, seed
        self.epoch = 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return len(self.lengths) + -len(self.lengths) % self.step_rows

    def __iter__(self) -> Iterator[int]:
        rng = np.random.default_rng([self.seed, self.epoch])
        order = np.resize(rng.permutation(len(self.lengths)), len(self))
        if self.by_length:
            pools = np.arange(len(order)) // (self.step_rows * _BATCHES_SORTED_TOGETHER)
            order = rng.permutation(order[np.lexsort((self.lengths[order], pools))].reshape(-1, self.step_rows))
        return iter(order.ravel().tolist())
