"""Writes functions in the nn dialect, for what ONNX cannot say or ONNX Runtime cannot run."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from harness import Array, Expected, Random, Runner, compare
from numpy.typing import ArrayLike, DTypeLike

DTYPES = {
    "f16": "float16",
    "f32": "float32",
    "f64": "float64",
    "i1": "bool",
    "i8": "int8",
    "i16": "int16",
    "i32": "int32",
    "i64": "int64",
    "ui8": "uint8",
    "ui16": "uint16",
    "ui32": "uint32",
    "ui64": "uint64",
}
ELEMENTS = {dtype: element for element, dtype in DTYPES.items()}

FORMATS = ["NCHW", "NHWC"]


def lay_out(array: Array, data_format: str) -> Array:
    """Converts an array that has its channels first."""
    return np.moveaxis(array, 1, -1) if data_format == "NHWC" else array


@dataclass(frozen=True)
class Value:
    name: str
    shape: tuple[int, ...]
    element: str

    @property
    def type(self) -> str:
        return f"tensor<{'x'.join([*map(str, self.shape), self.element])}>"


# The shape and element type of a result.
Result = tuple[tuple[int, ...], str]


class Function:
    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self.random = Random()
        self.inputs: list[Array] = []
        self._arguments: list[Value] = []
        self._lines: list[str] = []
        self._producers: dict[Value, str] = {}
        self._returned: list[Value] = []
        self._expected: list[Expected] = []

    def feed(self, array: Array) -> Value:
        value = Value(f"%x{len(self.inputs)}", array.shape, ELEMENTS[array.dtype.name])
        self.inputs.append(array)
        self._arguments.append(value)
        return value

    def constant(self, array: Array) -> Value:
        value = Value(f"%c{len(self._lines)}", array.shape, ELEMENTS[array.dtype.name])
        data = f'dense<"0x{array.tobytes().hex()}">'
        if array.size == 0:
            data = "dense<>"
        elif array.dtype == bool:
            data = f"dense<{json.dumps(array.tolist())}>"
        self._lines.append(f"{value.name} = nn.constant {data} : {value.type}")
        return value

    def ops(
        self,
        name: str,
        operands: list[Value],
        clauses: str,
        *results: Result,
        named: dict[str, Value] | None = None,
        inside: Sequence[Value] = (),
    ) -> list[Value]:
        """Adds `nn.NAME OPERANDS CLAUSES`, with `named` operands such as `bias(%b)` between.

        `inside` lists the operands that the clauses spell out.
        """
        named = named or {}
        clauses = " ".join([*(f"{role}({value.name})" for role, value in named.items()), clauses])
        values = [Value(f"%v{len(self._lines)}_{i}", *result) for i, result in enumerate(results)]
        line = (
            f"{_names(values)} = nn.{name} {_names(operands)} {clauses}"
            f" : ({_types([*operands, *named.values(), *inside])}) -> ({_types(values)})"
        )
        self._lines.append(line)
        self._producers.update(dict.fromkeys(values, line))
        return values

    def op(
        self, name: str, operands: list[Value], clauses: str = "", shape: tuple[int, ...] = ()
    ) -> Value:
        """Adds an op whose result is like its first operand, unless it has another `shape`."""
        first = operands[0]
        return self.ops(name, operands, clauses, (shape or first.shape, first.element))[0]

    def loop(self, scalar_op: str, operand: Value) -> Value:
        """Maps an op of another dialect, in a generated loop: nn has no `copysign`."""
        value = Value(f"%v{len(self._lines)}", operand.shape, operand.element)
        self._lines += [
            f"{value.name}_init = tensor.empty() : {value.type}",
            f"{value.name} = linalg.map ins({operand.name} : {operand.type})"
            f" outs({value.name}_init : {value.type}) (%in: {value.element}) {{",
            f"  %out = {scalar_op} %in : {value.element}",
            f"  %same = math.copysign %out, %out : {value.element}",
            f"  linalg.yield %same : {value.element}",
            "}",
        ]
        return value

    def cast(self, value: Value, element: str) -> Value:
        return self.ops("cast", [value], f"to {element}", (value.shape, element))[0]

    def output(self, value: Value) -> None:
        self._returned.append(value)

    def expect(self, value: Value, array: Array, rtol: float | None = None) -> None:
        """Returns `value` from the function, for `check` to compare with `array`."""
        self.output(value)
        wanted = np.asarray(array).astype(DTYPES[value.element])
        self._expected.append(Expected(self._producers.get(value, value.name), wanted, rtol))

    def expect_op(self, name: str, operands: list[Value], clauses: str, array: Array) -> None:
        self.expect(self.op(name, operands, clauses, array.shape), array)

    def save(self) -> Path:
        arguments = ", ".join(f"{value.name}: {value.type}" for value in self._arguments)
        types = _types(self._returned)
        body = "".join(f"  {line}\n" for line in self._lines)
        path = self.runner.folder / "model.mlir"
        path.write_text(
            f"func.func @main({arguments}) -> ({types}) {{\n"
            f"{body}  return {_names(self._returned)} : {types}\n}}\n"
        )
        return path

    def check(self) -> None:
        compare(self.runner.run(self.save(), self.inputs), self._expected)


class Ops(Function):
    """A function of independent ops. If it `folds`, their operands are constants."""

    def __init__(self, runner: Runner, folds: bool) -> None:
        super().__init__(runner)
        self.folds = folds

    def add(self, name: str, operands: list[ArrayLike], clauses: str, *values: ArrayLike) -> None:
        take = self.constant if self.folds else self.feed
        expected = [np.asarray(array) for array in values]
        types = [(array.shape, ELEMENTS[array.dtype.name]) for array in expected]
        results = self.ops(name, [take(np.asarray(x)) for x in operands], clauses, *types)
        for result, array in zip(results, expected, strict=True):
            self.expect(result, array)

    def check(self) -> None:
        if self.folds:
            command = ["nnopt-opt", str(self.save()), "--nn-fold-constants"]
            folded = subprocess.run(command, capture_output=True, text=True, check=True).stdout
            assert folded.count("= nn.") == folded.count("= nn.constant"), folded
        super().check()


def edge_values(dtype: DTypeLike) -> Array:
    """Returns the integers of a type at which its arithmetic is most likely to go wrong."""
    info = np.iinfo(dtype)
    near = [info.min, info.min + 1, -7, -1, 0, 1, 2, 7, info.max // 2 + 1, info.max]
    return np.array(sorted({n for n in near if n >= info.min}), dtype)


def _names(values: list[Value]) -> str:
    return ", ".join(value.name for value in values)


def _types(values: list[Value]) -> str:
    return ", ".join(value.type for value in values)
