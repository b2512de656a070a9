"""What PyTorch's tracing found out about each node, as plain data.

Comparing PyTorch's own symbolic numbers would add guards to the user's function. So they become
SymPy expressions once, and nothing else reads the fake tensors.
"""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

import sympy
import torch

Size = Any
"""An int, or a SymPy expression in the symbols of the graph's inputs."""
Shape = tuple[Size, ...]
Order = tuple[int, ...]
"""A tensor's dimensions as they lie in memory, from the outermost."""

_SYMBOLIC = (torch.SymInt, torch.SymFloat, torch.SymBool)


class Unsupported(Exception):
    """nn cannot express this use of an operator."""


@dataclasses.dataclass(frozen=True)
class Spec:
    shape: Shape
    dtype: torch.dtype
    device: torch.device
    example_shape: tuple[int, ...]
    example_strides: tuple[int, ...]

    @property
    def order(self) -> Order:
        return get_order(self.example_shape, self.example_strides)

    @property
    def is_dense(self) -> bool:
        return is_dense(self.example_shape, self.example_strides)


def is_dense(shape: Sequence[int], strides: Sequence[int]) -> bool:
    expected = 1
    for dim in reversed(get_order(shape, strides)):
        if shape[dim] > 1 and strides[dim] != expected:
            return False
        expected *= shape[dim]
    return True


def get_order(shape: Sequence[int], strides: Sequence[int]) -> Order:
    # Of two dimensions with one stride, that of size 1 is the inner.
    return tuple(sorted(range(len(shape)), key=lambda dim: (-strides[dim], shape[dim] == 1)))


def invert(order: Sequence[int]) -> Order:
    return tuple(sorted(range(len(order)), key=order.__getitem__))


def simplify(size: Size) -> Size:
    return int(size) if isinstance(size, sympy.Integer) else size


def is_static(sizes: Sequence[Size]) -> bool:
    return all(isinstance(size, int) for size in sizes)


def _get_example(number: Any) -> int:
    if isinstance(number, int):
        return number
    # A size that depends on data has no example, and any will do.
    expression = number.node.expr
    hint = number.node.hint
    return int(
        expression.xreplace(dict.fromkeys(expression.free_symbols, 16)) if hint is None else hint
    )


def describe(value: Any) -> Any:
    """Returns a Spec for a tensor, an expression for a symbolic number, or a tuple of such."""
    if isinstance(value, list | tuple):
        return tuple(map(describe, value))
    if isinstance(value, _SYMBOLIC):
        expression = value.node.expr
        return float(expression) if expression.is_Float else simplify(expression)
    if not isinstance(value, torch.Tensor) or value.layout != torch.strided or value.is_nested:
        return value
    return Spec(
        describe(value.shape),
        value.dtype,
        value.device,
        tuple(map(_get_example, value.shape)),
        tuple(map(_get_example, value.stride())),
    )


def describe_nodes(module: torch.fx.GraphModule) -> dict[torch.fx.Node, Any]:
    return {
        node: describe(get_attribute(node) if node.op == "get_attr" else node.meta.get("val"))
        for node in module.graph.nodes
    }


def get_attribute(node: torch.fx.Node) -> Any:
    path, _, name = node.target.rpartition(".")
    return getattr(node.graph.owning_module.get_submodule(path), name)


def flatten(description: Any) -> Iterator[Any]:
    if isinstance(description, tuple):
        for part in description:
            yield from flatten(part)
    else:
        yield description


def get_symbols(description: Any) -> set[sympy.Symbol]:
    return {
        symbol
        for part in flatten(description)
        for size in (part.shape if isinstance(part, Spec) else [part])
        if isinstance(size, sympy.Basic)
        for symbol in size.free_symbols
    }
