"""Builds an ONNX graph one value at a time."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray
from onnx import GraphProto, helper, numpy_helper

_IR_VERSION = 8
"""The library would write its own newest version, which an older onnxruntime refuses."""
_OPSETS = {"": 17, "com.microsoft": 1}


class Graph:
    """Each method that adds a value gives its name."""

    def __init__(self) -> None:
        self._graph = GraphProto(name="graph")

    def input(self, name: str, data_type: int) -> str:
        self._graph.input.append(helper.make_tensor_value_info(name, data_type, None))
        return name

    def constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def node(self, operator: str, inputs: Sequence[str], **attributes: Any) -> str:
        """`operator` may begin with its domain, as in com.microsoft.Gelu."""
        name = f"node{len(self._graph.node)}"
        domain, _, operator = operator.rpartition(".")
        self._graph.node.append(helper.make_node(operator, inputs, [name], domain=domain, **attributes))
        return name

    def model(self, output: str, data_type: int) -> bytes:
        self._graph.output.append(helper.make_tensor_value_info(output, data_type, None))
        opsets = [helper.make_opsetid(domain, version) for domain, version in _OPSETS.items()]
        model = helper.make_model(self._graph, ir_version=_IR_VERSION, opset_imports=opsets)
        return bytes(model.SerializeToString())
