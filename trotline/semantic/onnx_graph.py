"""Writes an ONNX model. It takes few of onnx.proto's fields, which saves depending on the `onnx` package."""

import struct
from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

DATA_TYPES = {"float32": 1, "int8": 3, "int64": 7, "float16": 10}
_IR_VERSION = 8
_OPSETS = {"": 17, "com.microsoft": 1}
_FLOAT_ATTRIBUTE, _INT_ATTRIBUTE = 1, 2


class Graph:
    """Each method that adds a value gives its name."""

    def __init__(self) -> None:
        self._fields = [_field(2, "graph")]

    def input(self, name: str, data_type: str) -> str:
        self._fields.append(_field(11, _value_info(name, data_type)))
        return name

    def constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._fields)}"
        shape = b"".join(_field(1, size) for size in array.shape)
        data = array.astype(array.dtype.newbyteorder("<")).tobytes()
        tensor = shape + _field(2, DATA_TYPES[array.dtype.name]) + _field(8, name) + _field(9, data)
        self._fields.append(_field(5, tensor))
        return name

    def node(self, operator: str, inputs: Sequence[str], **attributes: float) -> str:
        """`operator` may begin with its domain, as in com.microsoft.Gelu."""
        name = f"node{len(self._fields)}"
        domain, _, operator = operator.rpartition(".")
        fields = [_field(1, each) for each in inputs]
        fields += [_field(2, name), _field(4, operator), _field(7, domain)]
        fields += [_field(5, _attribute(*each)) for each in attributes.items()]
        self._fields.append(_field(1, b"".join(fields)))
        return name

    def model(self, output: str, data_type: str) -> bytes:
        opsets = [_field(8, _field(1, domain) + _field(2, version)) for domain, version in _OPSETS.items()]
        graph = b"".join([*self._fields, _field(12, _value_info(output, data_type))])
        return b"".join([_field(1, _IR_VERSION), *opsets, _field(7, graph)])


def _value_info(name: str, data_type: str) -> bytes:
    return _field(1, name) + _field(2, _field(1, _field(1, DATA_TYPES[data_type])))


def _attribute(name: str, value: float) -> bytes:
    if isinstance(value, int):
        return _field(1, name) + _field(3, value) + _field(20, _INT_ATTRIBUTE)
    return _field(1, name) + _varint(2 << 3 | 5) + struct.pack("<f", value) + _field(20, _FLOAT_ATTRIBUTE)


def _field(number: int, value: int | str | bytes) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    data = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def _varint(number: int) -> bytes:
    low, rest = number & 0x7F, number >> 7
    return bytes([low | 0x80]) + _varint(rest) if rest else bytes([low])
