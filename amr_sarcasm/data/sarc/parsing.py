"""Parse SARC 2.0's index and comment files, and CASCADE's split of them."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import ijson

from ..streams import open_bytes


class Entry(NamedTuple):
    ancestors: tuple[str, ...]  # the post first
    id: str
    label: int


class SourceFile(NamedTuple):
    path: Path
    compression: str | None = None  # a download's name has lost its suffix


def _official_entries(line: str) -> list[Entry]:
    ancestors, responses, labels = (tuple(part.split()) for part in line.split("|"))
    return [Entry(ancestors, response, int(label)) for response, label in zip(responses, labels, strict=True)]


def _cascade_entries(line: str) -> list[Entry]:
    response, ancestors, label = next(csv.reader([line]))
    return [Entry(tuple(re.findall(r"'(\w+)'", ancestors)), response, int(label))]


def read_index(source: SourceFile, is_cascade: bool) -> Iterator[Entry]:
    parse = _cascade_entries if is_cascade else _official_entries
    with open_bytes(*source) as stream:
        for number, line in enumerate(io.TextIOWrapper(stream, "utf-8-sig"), start=1):
            try:
                entries = parse(line) if line.strip() else []
                if any(entry.label not in (0, 1) or not entry.ancestors for entry in entries):
                    raise ValueError
            except ValueError:
                form = "response id,[ancestor ids],label" if is_cascade else "ancestor ids|response ids|labels"
                raise ValueError(f"Expected '{form}' on line {number} of {source.path}, found {line[:80]!r}.") from None
            yield from entries


def read_texts(source: SourceFile, wanted: set[str]) -> dict[str, str]:
    """Streams the 2.5 GB object, keeping only the `wanted` ids."""
    try:
        with open_bytes(*source) as stream:
            comments = ijson.kvitems(stream, "", use_float=True, buf_size=1 << 16)
            return {key: comment["text"] or "" for key, comment in comments if key in wanted}
    except (ijson.JSONError, KeyError, TypeError, UnicodeDecodeError) as error:
        raise ValueError(
            f"Expected one JSON object from ids to comments with a 'text' in {source.path}, but it is truncated or "
            f"has another layout ({str(error).splitlines()[0]}). Download it again."
        ) from error
