"""The few messages of onnx.proto that a graph needs.

Importing the onnx package would double the time to a first answer. The tests put the result through its checker.
"""

from collections.abc import Sequence

import numpy as np

ELEMENT_TYPES = {"float32": 1, "int8": 3, "int32": 6, "int64": 7, "float16": 10}
_INT, _STRING, _INTS = 2, 3, 7  # AttributeProto.AttributeType

Field = tuple[int, int | str | bytes]


def _varint(number: int) -> bytes:
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _message(*fields: Field) -> bytes:
    parts = []
    for number, value in fields:
        if isinstance(value, int):
            parts += [_varint(number << 3), _varint(value)]
        else:
            content = value.encode() if isinstance(value, str) else value
            parts += [_varint(number << 3 | 2), _varint(len(content)), content]
    return b"".join(parts)


def _repeated(number: int, values: Sequence[int | str | bytes]) -> list[Field]:
    return [(number, value) for value in values]


def tensor(name: str, values: np.ndarray) -> bytes:
    return _message(
        *_repeated(1, values.shape), (2, ELEMENT_TYPES[values.dtype.name]), (8, name), (9, values.tobytes())
    )


def _attribute(name: str, value: int | str | tuple[int, ...]) -> bytes:
    if isinstance(value, tuple):
        return _message((1, name), *_repeated(8, value), (20, _INTS))
    return _message((1, name), *([(3, value), (20, _INT)] if isinstance(value, int) else [(4, value), (20, _STRING)]))


def node(
    kind: str, inputs: Sequence[str], output: str, domain: str = "", **attributes: int | str | tuple[int, ...]
) -> bytes:
    settings = [_attribute(name, value) for name, value in attributes.items()]
    return _message(*_repeated(1, inputs), (2, output), (4, kind), *_repeated(5, settings), (7, domain))


def value(name: str, dtype: str, *shape: int | str) -> bytes:
    """An input or output. A size that is a name may vary."""
    sizes = [_message((1 if isinstance(size, int) else 2, size)) for size in shape]
    tensor_type = _message((1, ELEMENT_TYPES[dtype]), (2, _message(*_repeated(1, sizes))))
    return _message((1, name), (2, _message((1, tensor_type))))


def model(
    nodes: list[bytes], constants: list[bytes], inputs: list[bytes], outputs: list[bytes], opsets: dict[str, int]
) -> bytes:
    graph = _message(
        *_repeated(1, nodes), (2, "amr"), *_repeated(5, constants), *_repeated(11, inputs), *_repeated(12, outputs)
    )
    imports = [_message((1, domain), (2, version)) for domain, version in opsets.items()]
    return _message((1, 10), (7, graph), *_repeated(8, imports))  # IR version 10
