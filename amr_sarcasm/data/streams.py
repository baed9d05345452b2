"""Open a file as bytes or text, compressed or not."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import chardet

from tokenization.pair_encoding import whole_characters

from .tables.records import MAX_LINE_LENGTH

_SAMPLE_BYTES = 1 << 20
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_UTF_8_MARKS = re.compile(rb"\xe2[\x80-\xbf]{2}|\xf0\x9f|\xc3[\xa0-\xbf]")  # punctuation, emoji, accents


def _open_zip(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(names) != 1:
            raise ValueError(f"Expected one table in {path}, found {names}. Unpack the archive and pass one file.")
        return archive.open(names[0])


COMPRESSIONS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: zstd.open(
        path, options={zstd.DecompressionParameter.window_log_max: 31}
    ),  # as Reddit's dumps need
    ".zip": _open_zip,
}


@contextmanager
def open_bytes(path: Path, compression: str | None = None) -> Iterator[IO[bytes]]:
    """`compression` is a suffix, for a file whose name has lost its own."""
    opener = COMPRESSIONS.get(compression or path.suffix.lower())
    try:
        with opener(path) if opener else path.open("rb") as stream:
            yield stream
    except (EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile, gzip.BadGzipFile) as error:
        raise ValueError(f"{path} is truncated or damaged ({error}). Fetch or save it again.") from error


def find_encoding(path: Path) -> str:
    """The encodings in which Windows and spreadsheets save English text; any other needs --encoding."""
    with open_bytes(path) as stream:
        sample = stream.read(_SAMPLE_BYTES)
    found = chardet.detect(sample, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS, no_match_encoding="utf-8")
    # One stray byte makes chardet rule UTF-8 out, and every other row would be garbled. As UTF-8, its line is named.
    is_mixed = (found["encoding"] or "").lower() in ("cp1252", "windows-1252") and _UTF_8_MARKS.search(sample)
    return "utf-8" if is_mixed else found["encoding"] or "utf-8"


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[IO[str]]:
    """Bytes that do not fit the encoding become U+DC80 to U+DCFF, so that a reader can name their line."""
    try:
        codec = codecs.lookup(encoding).name
    except LookupError as error:
        raise ValueError(f"Expected an encoding such as utf-8 or cp1252, found {encoding!r}.") from error
    with open_bytes(path) as stream:
        yield io.TextIOWrapper(
            stream, "utf-8-sig" if codec in ("ascii", "utf-8") else codec, "surrogateescape", newline=""
        )


def is_undecodable(text: str) -> bool:
    return whole_characters(text) != text


UNDECODABLE = "it has bytes that do not fit the file's encoding; name the right one with --encoding"


def numbered_lines(path: Path, encoding: str) -> Iterator[tuple[int, str]]:
    with open_text(path, encoding) as text:
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_LENGTH + 1), ""), start=1):
            if len(line) > MAX_LINE_LENGTH:
                raise ValueError(
                    f"Line {number} of {path} is longer than the limit of {MAX_LINE_LENGTH:,} characters. "
                    "Expected a table with one row a line."
                )
            yield number, line.removeprefix("\ufeff")  # joined files carry a byte-order mark each
