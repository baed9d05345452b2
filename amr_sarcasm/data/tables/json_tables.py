"""JSON Lines, and JSON documents that hold a table."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO, Any

from ...pairs import normal_name
from ..streams import UNDECODABLE, is_undecodable, numbered_lines, open_text
from .records import MAX_LINE_LENGTH, BrokenRow, Row

_MAX_DOCUMENT_LENGTH = 250_000_000  # for a JSON object, which unlike an array cannot be streamed
_MAX_DEPTH = 100
_BETWEEN_VALUES = re.compile(r"[\s,]*")
_DECODER = json.JSONDecoder(strict=False)  # lets a raw tab stand inside a string


def _as_row(number: int, value: Any, text: str = "") -> Row | BrokenRow:
    level = [value]
    for _ in range(_MAX_DEPTH):
        inner = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, (dict, list)))
        if not (level := [item for items in inner for item in items if isinstance(item, (dict, list))]):
            break
    if level:
        return BrokenRow(number, f"it is nested deeper than the limit of {_MAX_DEPTH}", text)
    if isinstance(value, dict):
        return Row(number, value)
    return BrokenRow(number, f"expected a JSON object, found {type(value).__name__}", json.dumps(value))


def read_json_lines(path: Path, encoding: str) -> Iterator[Row | BrokenRow]:
    for number, line in numbered_lines(path, encoding):
        if is_undecodable(line):
            yield BrokenRow(number, UNDECODABLE, line)
        elif line.strip():
            try:
                yield _as_row(number, _DECODER.decode(line), line)
            except (ValueError, RecursionError) as error:
                yield BrokenRow(number, f"it is not valid JSON ({getattr(error, 'msg', error)})", line)


def holds_json_lines(start: str) -> bool:
    """Whether a text begins with two lines that each open an object."""
    return bool(re.match(r"\s*\{[^\r\n]*[\r\n]\s*\{", start))


def read_json_document(path: Path, encoding: str, known_names: set[str]) -> Iterator[Row | BrokenRow]:
    with open_text(path, encoding) as text:
        start = _read(text, 1 << 16).lstrip()
        try:
            values = _array_items(text, start[1:]) if start.startswith("[") else _object_rows(text, start, known_names)
            yield from (_as_row(number, value) for number, value in enumerate(values, start=1))
        except (ValueError, RecursionError) as error:
            raise ValueError(f"Expected a JSON array of objects, or one object a line, in {path}: {error}.") from error


def _read(text: IO[str], size: int) -> str:
    chunk = text.read(size)
    if is_undecodable(chunk):
        raise ValueError(UNDECODABLE)
    return chunk


def _array_items(text: IO[str], buffer: str) -> Iterator[Any]:
    """Streams with the standard decoder. ijson would alter halves of emoji, and output must be exact."""
    at = count = 0
    while True:
        at = _BETWEEN_VALUES.match(buffer, at).end()  # type: ignore[union-attr]
        if buffer.startswith("]", at):
            if (buffer[at + 1 :] + text.read(1 << 16)).strip():
                raise ValueError("more text follows the array")
            return
        try:
            value, at = _DECODER.raw_decode(buffer, at)
        except json.JSONDecodeError as error:
            more = _read(text, 1 << 20)
            if not more or len(buffer) - at > MAX_LINE_LENGTH:
                raise ValueError(
                    f"item {count + 1} is broken or over {MAX_LINE_LENGTH:,} characters ({error.msg})"
                ) from error
            buffer, at = buffer[at:] + more, 0
        else:
            count += 1
            yield value


def _object_rows(text: IO[str], start: str, known_names: set[str]) -> Iterable[Any]:
    """Rows under one key, as in {"data": [...]}; columns, as pandas writes by default; or a single row."""
    rest = _read(text, _MAX_DOCUMENT_LENGTH)
    if text.read(1):
        raise ValueError(f"a single object may have up to {_MAX_DOCUMENT_LENGTH:,} characters")
    document = _DECODER.decode(start + rest)
    if not isinstance(document, dict):
        return [document]
    tables = [value for value in document.values() if isinstance(value, list) and value and isinstance(value[0], dict)]
    own = [
        key for key, value in document.items() if isinstance(value, str) and normal_name(key) in known_names - {"title"}
    ]
    if len(tables) == 1 and own:
        raise ValueError(f"cannot tell whether its own {own[0]!r} or the records inside it are the rows")
    if len(tables) == 1:
        return tables[0]
    if all(isinstance(column, dict) for column in document.values()):
        keys = dict.fromkeys(chain.from_iterable(document.values()))
        return ({name: column.get(key) for name, column in document.items()} for key in keys)
    if all(isinstance(column, list) for column in document.values()):
        return (dict(zip(document, values, strict=True)) for values in zip(*document.values(), strict=True))
    return [document]
