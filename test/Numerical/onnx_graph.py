"""Writes models in ONNX's text syntax, and checks them against ONNX Runtime."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import numpy.typing as npt
import onnx
import onnx.parser
from harness import Array, Expected, Random, Runner, compare


@dataclass(frozen=True)
class Value:
    graph: Graph
    name: str

    def op(self, operator: str, *others: Operand) -> Value:
        """Applies an operator with this as its first input."""
        return self.graph.op(operator, self, *others)

    def __add__(self, other: Operand) -> Value:
        return self.op("Add", other)

    def __sub__(self, other: Operand) -> Value:
        return self.op("Sub", other)

    def __mul__(self, other: Operand) -> Value:
        return self.op("Mul", other)

    def __truediv__(self, other: Operand) -> Value:
        return self.op("Div", other)


# None leaves an optional input out, and anything else but a Value becomes a constant.
Operand = Value | npt.ArrayLike | None


class Graph:
    """A model whose outputs are the results that no node reads, and those passed to `output`."""

    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self.random = Random()
        self.opset = 22
        self.inputs: dict[str, Array] = {}
        self.constants: dict[str, Array] = {}
        self._nodes: list[str] = []
        self._producers: dict[str, str] = {}
        self._read: set[str] = set()
        self._kept: set[str] = set()

    def feed(self, array: Array) -> Value:
        name = f"x{len(self.inputs)}"
        self.inputs[name] = array
        return Value(self, name)

    def input(self, *shape: int) -> Value:
        return self.feed(self.random.normal(*shape))

    def constant(self, data: npt.ArrayLike) -> Value:
        """Python's floats become f32, and its integers i64."""
        array = np.asarray(data)
        if array.dtype == np.float64 and not isinstance(data, np.ndarray):
            array = array.astype(np.float32)
        name = f"c{len(self.constants)}"
        self.constants[name] = array
        return Value(self, name)

    def normal(self, *shape: int) -> Value:
        return self.constant(self.random.normal(*shape))

    def positive(self, *shape: int) -> Value:
        return self.constant(self.random.positive(*shape))

    def filter(self, *shape: int) -> Value:
        return self.constant(self.random.filter(*shape))

    def ops(self, count: int, operator: str, *operands: Operand) -> list[Value]:
        """Adds a node, such as `Split<axis=1>`, that has `count` results."""
        names = [self._name(operand) for operand in operands]
        results = [f"v{len(self._producers) + i}" for i in range(count)]
        node = f"{', '.join(results)} = {operator.replace('<>', '')}({', '.join(names)})"
        self._nodes.append(node)
        self._read.update(names)
        self._producers.update(dict.fromkeys(results, node))
        return [Value(self, name) for name in results]

    def op(self, operator: str, *operands: Operand) -> Value:
        return self.ops(1, operator, *operands)[0]

    def conv(self, x: Value, shape: Sequence[int], options: str = "", bias: bool = True) -> Value:
        """Adds a convolution with a new filter of the given shape."""
        biases = [self.normal(shape[0])] if bias else []
        return x.op(f"Conv<{options}>", self.filter(*shape), *biases)

    def batch_norm(self, x: Value, channels: int) -> Value:
        gamma, beta, mean = (self.normal(channels) for _ in range(3))
        return x.op("BatchNormalization<epsilon=0.125>", gamma, beta, mean, self.positive(channels))

    def output(self, value: Value) -> Value:
        self._kept.add(value.name)
        return value

    def check(self, expected: Sequence[Array] | None = None, threads: int = 2) -> None:
        """Compares nnopt's results with ONNX Runtime's, or else with `expected` in f32."""
        model = self._build()
        if expected is None:
            expected = run_onnxruntime(model, self.inputs)
        else:
            expected = [array.astype(np.float32) for array in expected]
        labelled = []
        for output, array in zip(model.graph.output, expected, strict=True):
            output.CopyFrom(describe(output.name, array))
            labelled.append(Expected(self._producers[output.name], array))
        onnx.save(model, self.path)
        compare(self.runner.run(self.path, list(self.inputs.values()), threads), labelled)

    def save(self) -> None:
        """Writes the model for a test that runs it itself."""
        onnx.save(self._build(), self.path)

    @property
    def path(self) -> Path:
        """Where `check` saves the model."""
        return self.runner.folder / "model.onnx"

    def _name(self, operand: Operand) -> str:
        if operand is None:
            return ""
        return (operand if isinstance(operand, Value) else self.constant(operand)).name

    def _build(self) -> onnx.ModelProto:
        opsets = f'["" : {self.opset}, "com.microsoft" : 1]'
        header = f"<ir_version: 10, opset_import: {opsets}> test () => ()"
        model = onnx.parser.parse_model("\n".join([header, "{", *self._nodes, "}"]))
        model.graph.input.extend(describe(name, array) for name, array in self.inputs.items())
        for name, array in self.constants.items():
            model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
        for name in self._producers:
            if name in self._kept or name not in self._read:
                model.graph.output.add(name=name)
        return model


def describe(name: str, array: Array) -> onnx.ValueInfoProto:
    element = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
    return onnx.helper.make_tensor_value_info(name, element, array.shape)


def run_onnxruntime(model: onnx.ModelProto, inputs: dict[str, Array]) -> list[Array]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Must precede the import.
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    return list(session.run(None, inputs))
