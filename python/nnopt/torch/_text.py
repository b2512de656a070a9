"""Collects the text of one function of MLIR."""

import dataclasses
import math
import re
from collections.abc import Mapping, Sequence

import numpy as np
import torch

from ._specs import Shape, Unsupported

_ELEMENTS = {
    torch.bool: "i1",
    torch.uint8: "ui8",
    torch.uint16: "ui16",
    torch.uint32: "ui32",
    torch.uint64: "ui64",
    torch.int8: "i8",
    torch.int16: "i16",
    torch.int32: "i32",
    torch.int64: "i64",
    torch.float16: "f16",
    torch.bfloat16: "bf16",
    torch.float32: "f32",
    torch.float64: "f64",
}
_NAME = re.compile(r"%\w+")


def format_element(dtype: torch.dtype) -> str:
    if dtype not in _ELEMENTS:
        raise Unsupported(f"nnopt has no {dtype}")
    return _ELEMENTS[dtype]


def format_type(shape: Shape, dtype: torch.dtype) -> str:
    dims = "".join(f"{size}x" if isinstance(size, int) else "?x" for size in shape)
    return f"tensor<{dims}{format_element(dtype)}>"


def format_f32(number: float) -> str:
    if not isinstance(number, int | float):
        raise Unsupported("a parameter is symbolic")
    with np.errstate(over="ignore"):
        rounded = np.float32(number)
    return f"{rounded:.9e}" if math.isfinite(rounded) else f"0x{rounded.view(np.uint32):08X}"


def format_integers(numbers: Sequence[int]) -> str:
    if not all(isinstance(number, int) for number in numbers):
        raise Unsupported("a parameter is symbolic")
    return str(list(numbers))


def format_array(numbers: Sequence[int]) -> str:
    return f"array<i64: {', '.join(map(str, numbers))}>" if numbers else "array<i64>"


def quote(text: str) -> str:
    # An escaped percent sign cannot be taken for the start of a value's name.
    escaped = re.sub(rb'[^ -~]|["\\%]', lambda found: b"\\%02X" % found[0][0], text.encode())
    return f'"{escaped.decode()}"'


def _format_attributes(attributes: Mapping[str, str]) -> str:
    entries = ", ".join(f"{name} = {value}" for name, value in attributes.items())
    return f" {{{entries}}}" if entries else ""


@dataclasses.dataclass(frozen=True)
class _Op:
    results: tuple[str, ...]
    text: str
    location: str


class Function:
    """Equal ops are written once, and unused ones not at all."""

    def __init__(self) -> None:
        self.location = ""
        """Names the ops that are added next."""
        self._types: dict[str, str] = {}
        self._arguments: dict[str, Mapping[str, str]] = {}
        self._ops: dict[str, _Op] = {}

    def add_argument(self, type: str, attributes: Mapping[str, str]) -> str:
        name = self._create_name(type)
        self._arguments[name] = attributes
        return name

    def add(self, text: str, *types: str) -> tuple[str, ...]:
        """Adds an op whose results have `types`, and returns their names."""
        if text not in self._ops:
            self._ops[text] = _Op(tuple(map(self._create_name, types)), text, self.location)
        return self._ops[text].results

    def add_nn(self, text: str, *types: str) -> tuple[str, ...]:
        """As `add`, but writes the dialect's name before `text`, and the types after it."""
        operands = (self._types[name] for name in _NAME.findall(text))
        tensors = ", ".join(type for type in operands if type != "index")
        return self.add(f"nn.{text} : ({tensors}) -> ({', '.join(types)})", *types)

    def find_used(self, results: Sequence[str]) -> set[str]:
        """Returns the names of the values that `results` and the assertions need."""
        used = set(results)
        for op in reversed(self._ops.values()):
            if not op.results or not used.isdisjoint(op.results):
                used.update(op.results, _NAME.findall(op.text))
        return used

    def format(
        self,
        arguments: Sequence[str],
        results: Sequence[tuple[str, Mapping[str, str]]],
        keeps_nan: bool,
    ) -> str:
        names = [name for name, _ in results]
        used = self.find_used(names)
        parameters = ", ".join(
            f"{name}: {self._types[name]}{_format_attributes(self._arguments[name])}"
            for name in arguments
        )
        types = ", ".join(self._types[name] + _format_attributes(own) for name, own in results)
        attributes = " attributes {nn.keep_nan}" if keeps_nan else ""
        lines = [f"func.func @main({parameters}) -> ({types}){attributes} {{"]
        for op in self._ops.values():
            if used.issuperset(op.results):
                assignment = f"{', '.join(op.results)} = " if op.results else ""
                lines.append(f"  {assignment}{op.text} loc({quote(op.location)})")
        returned = ", ".join(self._types[name] for name in names)
        lines.append(f"  return {', '.join(names)} : {returned}" if names else "  return")
        return "\n".join([*lines, "}\n"])

    def _create_name(self, type: str) -> str:
        name = f"%{len(self._types)}"
        self._types[name] = type
        return name
