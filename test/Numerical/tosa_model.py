"""Builds one model out of many TOSA ops, each with operands and expected results of its own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from harness import Array, Expected, Runner, compare
from nn_function import DTYPES
from tosa_reference import widen

# NumPy lacks these types, so they enter and leave a model as wider ones.
CARRIERS = {"bf16": "f32", "i48": "i64", "i4": "i8"}


@dataclass
class Tensor:
    array: Array
    element: str
    is_constant: bool = False

    def __post_init__(self) -> None:
        with np.errstate(all="ignore"):
            self.array = np.asarray(self.array).astype(DTYPES[self.carrier])
        if self.element == "bf16":
            bits = self.array.view(np.uint32)
            rounded = (bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000
            self.array = np.where(np.isnan(self.array), self.array, rounded.view(np.float32))

    @property
    def carrier(self) -> str:
        return CARRIERS.get(self.element, self.element)

    @property
    def wide(self) -> Array:
        return widen(self.array)

    def constant(self) -> "Tensor":
        return replace(self, is_constant=True)

    def type(self, element: str = "") -> str:
        return f"tensor<{'x'.join([*map(str, self.array.shape), element or self.element])}>"

    def literal(self) -> str:
        if self.element == "bf16":
            return f'"0x{(self.array.view(np.uint32) >> 16).astype(np.uint16).tobytes().hex()}"'
        if "f" in self.element:
            return f'"0x{self.array.tobytes().hex()}"'
        return str(self.array.tolist()).lower()


def scalar(value: float, element: str) -> Tensor:
    return Tensor(np.array([value]), element, is_constant=True)


def spell(value: Any) -> str:
    if isinstance(value, tuple):
        return f"array<i64: {', '.join(map(str, value))}>"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return f"{value} : i32"
    return f'"{value}"' if value.isupper() else value


class Case:
    """An operand is a tensor, a list for a `!tosa.shape`, or another case for its result."""

    def __init__(
        self,
        op: str,
        operands: "Sequence[Tensor | list[int] | Case]",
        *results: Tensor,
        **attrs: Any,
    ) -> None:
        self.op, self.operands, self.results = op, operands, results
        self.attrs = ", ".join(f"{name} = {spell(value)}" for name, value in attrs.items())


class Model:
    def __init__(self, cases: Sequence[Case]) -> None:
        self.lines: list[str] = []
        self.inputs: list[Tensor] = []
        self.outputs: list[tuple[str, str]] = []
        self.expected: list[Expected] = []
        self.values: dict[int, tuple[str, str]] = {}
        for case in cases:
            names = self.add(case)
            label = self.lines[-1]
            for name, result in zip(names, case.results, strict=True):
                carried = self.cast(name, result.type(), result.type(result.carrier))
                self.outputs.append((carried, result.type(result.carrier)))
                # One unit in the last place.
                rtol = 2**-7 if result.element == "bf16" else None
                self.expected.append(Expected(label, result.array, rtol))

    def emit(self, text: str) -> str:
        name = f"%{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        return name

    def cast(self, name: str, source: str, target: str) -> str:
        return name if source == target else self.emit(f"tosa.cast {name} : ({source}) -> {target}")

    def define(self, operand: Tensor | list[int] | Case) -> tuple[str, str]:
        if isinstance(operand, Case):
            return self.add(operand)[0], operand.results[0].type()
        if isinstance(operand, list):
            shape = f"!tosa.shape<{len(operand)}>"
            values = f"dense<{operand or ''}> : tensor<{len(operand)}xindex>"
            return self.emit(f"tosa.const_shape {{values = {values}}} : () -> {shape}"), shape
        own = operand.type()
        if operand.is_constant:
            values = f"dense<{operand.literal()}> : {own}"
            return self.emit(f'"tosa.const"() {{values = {values}}} : () -> {own}'), own
        self.inputs.append(operand)
        return self.cast(f"%x{len(self.inputs) - 1}", operand.type(operand.carrier), own), own

    def add(self, case: Case) -> list[str]:
        for operand in case.operands:
            if id(operand) not in self.values:
                self.values[id(operand)] = self.define(operand)
        names, types = zip(*(self.values[id(operand)] for operand in case.operands), strict=True)
        results = [f"%r{len(self.lines)}_{i}" for i in range(len(case.results))]
        self.lines.append(
            f'{", ".join(results)} = "tosa.{case.op}"({", ".join(names)}) {{{case.attrs}}}'
            f" : ({', '.join(types)}) -> ({', '.join(y.type() for y in case.results)})"
        )
        return results

    def text(self) -> str:
        arguments = ", ".join(f"%x{i}: {x.type(x.carrier)}" for i, x in enumerate(self.inputs))
        names, types = (", ".join(column) for column in zip(*self.outputs, strict=True))
        body = "\n".join(self.lines)
        return f"func.func @main({arguments}) -> ({types}) {{\n{body}\nreturn {names} : {types}\n}}"

    def run(self, runner: Runner) -> list[Array]:
        path = runner.folder / "model.mlir"
        path.write_text(self.text())
        return runner.run(path, [x.array for x in self.inputs])

    def check(self, runner: Runner) -> None:
        compare(self.run(runner), self.expected)
