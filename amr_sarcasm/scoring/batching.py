"""Group pairs: into a chunk for each core, and within that into batches of like lengths."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

_RESPONSE_COST = 1.4  # a response's word also passes the utterance branch
_STEP_COST = 6  # a time step reads all the weights, which costs about as much as this many more rows
_CALL_COST = 100  # words
_CHUNK_ROWS = 4096  # enough to find like lengths in
_CHUNK_CHARACTERS = 2_000_000


def chunks[PairLike: Sequence[Any]](
    pairs: Iterable[PairLike], total: int, workers: int, size: Callable[[PairLike], int] | None
) -> Iterator[list[PairLike]]:
    """Of equal rows, so that the workers finish together, unless the characters fill one first."""
    count = workers * max(1, -(-total // (_CHUNK_ROWS * workers)))
    rows = -(-total // count)
    chunk: list[PairLike] = []
    characters = 0
    for pair in pairs:
        chunk.append(pair)
        characters += size(pair) if size else len(pair[0]) + len(pair[1])
        if len(chunk) >= rows or characters >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def _cost(rows: np.ndarray, longest: np.ndarray) -> np.ndarray:
    return (rows + _STEP_COST) * (longest[..., 0] + _RESPONSE_COST * longest[..., 1]) + _CALL_COST


def like_batches(lengths: np.ndarray, max_words: int) -> Iterator[np.ndarray]:
    """Row numbers, from (pairs, 2) lengths of comments and responses.

    Sorting by one length leaves the other ragged. So the pairs are cut in two, by either length, wherever
    that saves the most padding, until no cut pays. `max_words` bounds a batch, padding included.
    """
    if len(lengths) == 1:
        yield np.arange(1)
    pending = [np.arange(len(lengths))] if len(lengths) > 1 else []
    while pending:
        rows = pending.pop()
        longest = lengths[rows].max(0)
        best_cost, parts = _cost(np.array(len(rows)), longest), None
        for side in range(2 if len(rows) > 1 else 0):
            ordered = rows[np.argsort(lengths[rows, side], kind="stable")]
            below = np.maximum.accumulate(lengths[ordered])[:-1]
            above = np.maximum.accumulate(lengths[ordered[::-1]])[-2::-1]
            counts = np.arange(1, len(rows))
            costs = _cost(counts, below) + _cost(counts[::-1], above)
            if costs.min() < best_cost:
                best_cost, parts = costs.min(), np.split(ordered, [costs.argmin() + 1])
        if parts is None:
            yield from np.array_split(rows, min(len(rows), -(-len(rows) * longest.sum() // max_words)))
        else:
            pending += parts


def pad(texts: list[list[int]], pad_id: int) -> np.ndarray:
    """(texts, longest), at least one wide."""
    width = max(1, *map(len, texts))
    return np.array([text + [pad_id] * (width - len(text)) for text in texts], dtype=np.int64)
