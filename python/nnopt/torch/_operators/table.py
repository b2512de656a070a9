"""How a conversion is declared, and what it is told."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import torch

from .._graph import Graph, Operand, Value
from .._specs import Shape, Spec

aten = torch.ops.aten
prims = torch.ops.prims
F = TypeVar("F", bound=Callable[..., Any])
Results = Sequence[Value | None]

CONVERSIONS: dict[Any, Callable[..., Any]] = {}
"""Each takes a Context and all the operator's arguments, and returns a Value or Results.

A result may have another element type than the node's, or another shape with as many elements.
"""


@dataclasses.dataclass(frozen=True)
class Context:
    graph: Graph
    node: torch.fx.Node
    specs: Mapping[torch.fx.Node, Any]

    @property
    def results(self) -> Sequence[Spec]:
        spec = self.specs[self.node]
        return [spec] if isinstance(spec, Spec) else spec

    @property
    def shape(self) -> Shape:
        return self.results[0].shape

    @property
    def dtype(self) -> torch.dtype:
        return self.results[0].dtype

    def align(self, operand: Operand, dtype: torch.dtype | None = None) -> Value:
        """Returns an operand of an elementwise operator, by default in the result's type."""
        return self.graph.convert(operand, dtype or self.dtype).align(self.shape)


def converts(*operators: Any) -> Callable[[F], F]:
    """An operator with several overloads stands for the one named `default`."""

    def add(conversion: F) -> F:
        for operator in operators:
            is_overload = isinstance(operator, torch._ops.OpOverload)
            CONVERSIONS[operator if is_overload else operator.default] = conversion
        return conversion

    return add


def per_dimension(numbers: Any, count: int) -> list[Any]:
    """PyTorch lets one number stand for all the spatial dimensions."""
    listed = list(numbers) if isinstance(numbers, list | tuple) else [numbers]
    return listed * count if len(listed) == 1 else listed
