"""Builds an ONNX graph node by node, with the twists that apply to any motif."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import onnx
import onnx.reference
from case import Array
from onnx import helper, numpy_helper
from subgraphs import get_reads

OPSET = 23
CONTRIB = "com.microsoft"


@dataclass(frozen=True, eq=False)
class Value:
    builder: Builder
    name: str
    type: onnx.TypeProto

    @property
    def shape(self) -> list[int]:
        return [dim.dim_value for dim in self.type.tensor_type.shape.dim]

    @property
    def rank(self) -> int:
        return len(self.shape)

    def op(self, operator: str, *others: Operand, **attributes: object) -> Value:
        """Applies an operator with this as its first input."""
        return self.builder.op(operator, self, *others, **attributes)

    def __add__(self, other: Operand) -> Value:
        return self.builder.op("Add", *self.builder.shuffled([self, other]))

    def __mul__(self, other: Operand) -> Value:
        return self.builder.op("Mul", *self.builder.shuffled([self, other]))

    def __sub__(self, other: Operand) -> Value:
        return self.op("Sub", other)

    def __truediv__(self, other: Operand) -> Value:
        return self.op("Div", other)


# None leaves an optional input out. A float becomes an f32 constant, and integers become i64.
Operand = Value | Array | float | list[int] | list[float] | None


class Builder(random.Random):
    """A graph whose outputs are the results that no node reads, and those that are kept."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.data = np.random.default_rng(seed)
        self.inputs: dict[str, Array] = {}
        self.results: list[Value] = []
        self.kept: list[Value] = []
        self._nodes: list[onnx.NodeProto] = []
        self._nested: set[str] = set()
        """The names of those nodes that belong to subgraphs."""
        self._numbers = itertools.count()
        self._constants: dict[str, onnx.TensorProto] = {}
        self._integers: dict[str, onnx.TensorProto] = {}
        """The lists of sizes that are fed or computed, which shape inference needs."""
        self._parameters: dict[tuple[object, ...], Value] = {}

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def shuffled(self, items: Sequence) -> list:
        return self.sample(items, len(items))

    def feed(self, array: Array) -> Value:
        name = f"x{len(self.inputs)}"
        self.inputs[name] = array
        if array.dtype == np.int64 and array.ndim < 2:
            self._integers[name] = numpy_helper.from_array(array, name)
        return Value(self, name, describe(name, array).type)

    def input(self, shape: Sequence[int]) -> Value:
        return self.feed(np.asarray(self.data.standard_normal(shape), np.float32))

    def constant(self, data: Operand) -> Value:
        array, name = np.asarray(data), f"c{len(self._constants)}"
        if array.dtype == np.float64:
            array = array.astype(np.float32)
        self._constants[name] = numpy_helper.from_array(array, name)
        return Value(self, name, describe(name, array).type)

    def weights(self, shape: Sequence[int], terms: int) -> Value:
        """Returns weights that keep a sum of so many `terms` near 1."""
        return self._parameter(terms, self.data.standard_normal(shape) / math.sqrt(terms))

    def shift(self, shape: Sequence[int]) -> Value:
        return self._parameter("shift", self.data.uniform(-1, 1, shape))

    def positive(self, shape: Sequence[int]) -> Value:
        return self._parameter("positive", self.data.uniform(0.6, 1.5, shape))

    def scale(self, shape: Sequence[int]) -> Value:
        """Returns factors of either sign that are safe to divide by."""
        signs = self.data.choice([-1, 1, 1], shape)
        return self._parameter("scale", signs * self.data.uniform(0.6, 1.5, shape))

    def _parameter(self, kind: object, data: Array) -> Value:
        """Mostly a new constant; else shared, given at run time, or yet to be folded."""
        array = np.asarray(data, np.float32)
        key = kind, array.shape
        if key in self._parameters and self.chance(0.2):
            return self._parameters[key]
        if self.chance(0.04):
            value = self.feed(array)
        elif self.chance(0.03):
            value = self.constant(array.T).op("Transpose")
        else:
            value = self.constant(array)
        self._parameters[key] = value
        return value

    def ops(self, count: int, operator: str, *operands: Operand, **attributes) -> list[Value]:
        """Adds a node that has `count` results. Its name starts with its operator."""
        node, values = self._make_node(count, operator, operands, attributes)
        sources, results = list(node.input), list(node.output)
        known = self._constants | self._integers
        types = onnx.shape_inference.infer_node_outputs(
            onnx.defs.get_schema(operator, OPSET),
            node,
            {value.name: value.type for value in values if value} | {"": onnx.TypeProto()},
            {source: known[source] for source in sources if source in known},
        )
        self._nodes.append(node)
        if operator == "Shape":
            self._evaluate(node, {sources[0]: np.empty(values[0].shape)})
        elif set(sources) <= set(known) and set(sources) & set(self._integers):
            self._evaluate(node, {x: numpy_helper.to_array(known[x]) for x in sources})
        self.results += [Value(self, result, types[result]) for result in results]
        return self.results[-count:]

    def contrib(
        self, operator: str, shapes: Sequence[Sequence[int]], *operands: Operand, **attributes
    ) -> list[Value]:
        """Adds one of ONNX Runtime's own operators, whose results are f32 of the given shapes."""
        return self.typed(operator, shapes, *operands, domain=CONTRIB, **attributes)

    def _make_node(
        self, count: int, operator: str, operands: Sequence[Operand], attributes: dict
    ) -> tuple[onnx.NodeProto, list[Value | None]]:
        values = [x if x is None or isinstance(x, Value) else self.constant(x) for x in operands]
        name = f"{operator}_{len(self._nodes)}"
        results = [f"{name}_{i}" if i else name for i in range(count)]
        sources = [value.name if value else "" for value in values]
        return helper.make_node(operator, sources, results, name, **attributes), values

    def _evaluate(self, node: onnx.NodeProto, operands: dict[str, Array]) -> None:
        (result,) = onnx.reference.ReferenceEvaluator(node).run(None, operands)
        self._integers[node.output[0]] = numpy_helper.from_array(np.asarray(result))

    def op(self, operator: str, *operands: Operand, **attributes: object) -> Value:
        return self.ops(1, operator, *operands, **attributes)[0]

    def typed(
        self, operator: str, shapes: Sequence[Sequence[int]], *operands: Operand, **attributes
    ) -> list[Value]:
        """Adds a node that ONNX cannot infer alone, whose results are f32 of the given shapes."""
        node, _ = self._make_node(len(shapes), operator, operands, attributes)
        self._nodes.append(node)
        for name, shape in zip(node.output, shapes, strict=True):
            described = helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, shape)
            self.results.append(Value(self, name, described))
        return self.results[-len(shapes) :]

    def subgraph(
        self, examples: Sequence[Array], add: Callable[..., list[Value]]
    ) -> tuple[onnx.GraphProto, list[Value]]:
        """Makes a graph of what `add` does with inputs like `examples`. Also gives its results."""
        first, before = len(self._nodes), (self.results[:], self.kept[:], dict(self._parameters))
        inputs = [describe(f"in{next(self._numbers)}", example) for example in examples]
        results = [x.op("Identity") for x in add(*(Value(self, x.name, x.type) for x in inputs))]
        self.results, self.kept, self._parameters = before
        nodes = [node for node in self._nodes[first:] if node.name not in self._nested]
        self._nested.update(node.name for node in nodes)
        outputs = [helper.make_value_info(x.name, x.type) for x in results]
        # The declared sizes would not follow those of the model's inputs.
        for info in inputs + outputs:
            for dim in info.type.tensor_type.shape.dim:
                dim.Clear()
        return helper.make_graph(nodes, f"graph{first}", inputs, outputs), results

    def build(self) -> onnx.ModelProto:
        read = {name for node in self._nodes for name in node.input}
        # The last bit of an f16 output is worth more than the tolerance, and ONNX Runtime would
        # also round that value for its other readers.
        kept = [x for x in self.kept if x.type.tensor_type.elem_type != onnx.TensorProto.FLOAT16]
        outputs = [x for x in self.results if x.name not in read or x in kept]
        inputs = [describe(name, array) for name, array in self.inputs.items()]
        if self.chance(0.1) and (dims := inputs[0].type.tensor_type.shape.dim):
            dims[0].dim_param = "batch"
        nodes = [node for node in self._nodes if node.name not in self._nested]
        graph = helper.make_graph(
            self._shuffle(nodes) if self.chance(0.3) else nodes,
            "random",
            inputs,
            [helper.make_value_info(x.name, x.type) for x in self.shuffled(outputs)],
            list(self._constants.values()),
        )
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(CONTRIB, 1)]
        return helper.make_model(graph, ir_version=11, opset_imports=opsets)

    def _shuffle(self, nodes: list[onnx.NodeProto]) -> list[onnx.NodeProto]:
        """Returns another valid order, which changes what is alive when."""
        times: dict[str, float] = {}
        for node in nodes:
            ready = max(times.get(name, 0) for name in get_reads(node))
            times.update(dict.fromkeys(node.output, ready + self.uniform(1, 10)))
        return sorted(nodes, key=lambda node: times[node.output[0]])


def describe(name: str, array: Array) -> onnx.ValueInfoProto:
    element = helper.np_dtype_to_tensor_dtype(array.dtype)
    return helper.make_tensor_value_info(name, element, array.shape)
