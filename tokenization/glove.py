"""Read word vectors in GloVe's or word2vec's text form, keeping only the words wanted."""

import gzip
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np

REPOSITORY = "stanfordnlp/glove"
RELEASES = {
    "glove.840B.300d": "glove.840B.300d.zip",
    "glove.42B.300d": "glove.42B.300d.zip",
    **{f"glove.6B.{size}d": "glove.6B.zip" for size in (50, 100, 200, 300)},
    **{f"glove.twitter.27B.{size}d": "glove.twitter.27B.zip" for size in (25, 50, 100, 200)},
}
_LONGEST_LINE = 1 << 20


@contextmanager
def _open(path: Path, size: int | None) -> Iterator[IO[bytes] | gzip.GzipFile]:
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
            fitting = names if len(names) == 1 else [name for name in names if f".{size}d." in name]
            if len(fitting) != 1:
                raise ValueError(
                    f"Expected one file of vectors in {path}, found {names}. Pick one with --embedding_size."
                )
            with archive.open(fitting[0]) as file:
                yield file
    else:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            yield stream


def read_vectors(path: Path, wanted: Collection[str], size: int | None = None, first: int = 0) -> dict[str, np.ndarray]:
    """The vectors of the `wanted` words and of the file's `first` words, in file order.

    A wanted word that the file has only in another letter case gets that vector.
    """
    try:
        with _open(path, size) as file:
            return _select(_entries(file, path, size), set(wanted), first, path)
    except (EOFError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{path} is truncated or damaged ({error}). Download it again.") from error


def _entries(file: IO[bytes] | gzip.GzipFile, path: Path, size: int | None) -> Iterator[tuple[str, bytes]]:
    """Each word with its unparsed numbers. Lines are bytes, so that a word such as U+0085 ends none."""
    lines = (line.rstrip(b" \r\n") for line in iter(lambda: file.readline(_LONGEST_LINE), b""))
    head = next(lines, b"").removeprefix(b"\xef\xbb\xbf")
    cells = head.split(b" ")
    has_header = len(cells) == 2 and all(cell.isdigit() for cell in cells)
    found = int(cells[1]) if has_header else len(cells) - 1
    if found < 1:
        raise ValueError(f"Expected a word and its numbers, separated by spaces, on line 1 of {path}.")
    if size not in (None, found):
        raise ValueError(f"Expected vectors of size {size}, found {found} in {path}. Pass --embedding_size {found}.")

    count = 0
    for number, line in enumerate(lines if has_header else chain([head], lines), start=1 + has_header):
        if not line:
            continue
        spaces = line.count(b" ")
        if spaces < found:
            raise ValueError(
                f"Expected {found} numbers on line {number} of {path}, found {spaces}. "
                "The file is truncated or not in text form."
            )
        count += 1
        if spaces == found:  # more means a word with spaces in it, which no tokenizer gives
            word, _, numbers = line.partition(b" ")
            yield word.decode(errors="replace"), numbers
    if has_header and count != int(cells[0]):
        raise ValueError(f"The header of {path} promises {int(cells[0])} words, found {count}. Download it again.")


def _select(entries: Iterator[tuple[str, bytes]], wanted: set[str], first: int, path: Path) -> dict[str, np.ndarray]:
    folded = {word.lower() for word in wanted}
    exact: dict[str, np.ndarray] = {}
    any_case: dict[str, np.ndarray] = {}
    for index, (word, numbers) in enumerate(entries):
        is_exact = (index < first or word in wanted) and word not in exact
        is_first_spelling = word.lower() in folded and word.lower() not in any_case
        if is_exact or is_first_spelling:
            vector = _parse(numbers, word, path)
            if is_exact:
                exact[word] = vector
            if is_first_spelling:
                any_case[word.lower()] = vector
    return exact | {word: any_case[word.lower()] for word in sorted(wanted - exact.keys()) if word.lower() in any_case}


def _parse(numbers: bytes, word: str, path: Path) -> np.ndarray:
    try:
        return np.asarray_chkfinite(np.array(numbers.split(), dtype=np.float32))
    except ValueError as error:
        raise ValueError(f"Expected finite numbers after {word!r} in {path}: {error}.") from error
