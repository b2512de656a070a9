"""Builds nn ops, and keeps track of their symbolic shapes."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import sympy
import torch
from torch.utils._sympy import functions

from .._source import Source
from .._tensors import Array
from ._arrays import get_numpy_dtype, view_as_array
from ._sizes import Sizes
from ._specs import Shape, Size, Unsupported, get_order, invert, is_static, simplify
from ._text import Function, format_array, format_element, format_type

Operand = Any
"""A Value, or a number, which may be symbolic."""

_FLOAT_FUNCTIONS = {
    sympy.Add: "add",
    sympy.Mul: "mul",
    sympy.Pow: "pow",
    functions.FloatPow: "pow",
    functions.FloatTrueDiv: "div",
    functions.IntTrueDiv: "div",
    functions.Max: "max",
    functions.Min: "min",
    functions.CeilToInt: "ceil",
    functions.FloorToInt: "floor",
    functions.RoundToInt: "round",
    functions.OpaqueUnaryFn_sqrt: "sqrt",
    functions.OpaqueUnaryFn_exp: "exp",
    functions.OpaqueUnaryFn_log: "log",
}


def broadcast_shapes(shapes: Iterable[Shape]) -> Shape:
    columns = itertools.zip_longest(*(shape[::-1] for shape in shapes), fillvalue=1)
    return tuple(next((size for size in column if size != 1), 1) for column in columns)[::-1]


def replace_size(shape: Shape, dim: int, *sizes: Size) -> Shape:
    return (*shape[:dim], *sizes, *shape[dim + 1 :])


def round_number(number: Operand, dtype: torch.dtype) -> Array:
    if not isinstance(number, int | float):
        raise Unsupported(f"{number} is not a constant real number")
    with np.errstate(over="ignore", invalid="ignore"):
        return np.asarray(number).astype(get_numpy_dtype(dtype))


@dataclasses.dataclass(frozen=True)
class Value:
    """A tensor. Its methods take dimensions that are not negative."""

    graph: "Graph"
    name: str
    shape: Shape
    dtype: torch.dtype

    def __str__(self) -> str:
        return self.name

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def numel(self) -> Size:
        return simplify(math.prod(self.shape))

    def wrap(self, dim: int) -> int:
        return dim % max(self.rank, 1)

    def derive(self, text: str, shape: Shape | None = None) -> "Value":
        """Adds an op whose result has this one's element type, and by default its shape."""
        return self.graph.emit(text, self.shape if shape is None else shape, self.dtype)

    def like(self, operand: Operand) -> "Value":
        return self.graph.convert(operand, self.dtype)

    def apply(self, function: str, *others: Operand) -> "Value":
        operands = [self, *map(self.like, others)]
        shape = broadcast_shapes(operand.shape for operand in operands)
        return self.derive(f"{function} {', '.join(map(str, operands))}", shape)

    def __add__(self, other: Operand) -> "Value":
        return self.apply("add", other)

    def __sub__(self, other: Operand) -> "Value":
        return self.apply("sub", other)

    def __mul__(self, other: Operand) -> "Value":
        return self.apply("mul", other)

    def __truediv__(self, other: Operand) -> "Value":
        return self.apply("div", other)

    def __and__(self, other: "Value") -> "Value":
        return self.apply("min", other)

    def __or__(self, other: "Value") -> "Value":
        return self.apply("max", other)

    def compare(self, predicate: str, other: Operand) -> "Value":
        rhs = self.like(other)
        shape = broadcast_shapes([self.shape, rhs.shape])
        return self.graph.emit(f"compare<{predicate}> {self}, {rhs}", shape, torch.bool)

    def select(self, if_true: Operand, if_false: Operand) -> "Value":
        """At least one of the two is a Value, and gives the type."""
        typed = if_true if isinstance(if_true, Value) else if_false
        lhs, rhs = typed.like(if_true), typed.like(if_false)
        shape = broadcast_shapes([self.shape, lhs.shape, rhs.shape])
        return lhs.derive(f"select {self}, {lhs}, {rhs}", shape)

    def to(self, dtype: torch.dtype) -> "Value":
        if dtype == self.dtype:
            return self
        # nn saturates, while PyTorch wraps a float around the range of a short integer.
        is_short = not dtype.is_floating_point and dtype != torch.bool and dtype.itemsize < 4
        source = self.to(torch.int64) if is_short and self.dtype.is_floating_point else self
        return self.graph.emit(f"cast {source} to {format_element(dtype)}", self.shape, dtype)

    def widen(self) -> "Value":
        """PyTorch computes f16 and bf16 in f32."""
        return self.to(torch.float32) if self.dtype in (torch.float16, torch.bfloat16) else self

    def reshape(self, shape: Sequence[Size]) -> "Value":
        shape = tuple(map(simplify, shape))
        if shape == self.shape:
            return self
        return self.derive(f"reshape {self} to {self.graph.sizes.format(shape)}", shape)

    def known_as(self, shape: Shape) -> "Value":
        """As `reshape`, but adds no op if `shape` only spells the same sizes differently."""
        if format_type(shape, self.dtype) == format_type(self.shape, self.dtype):
            return dataclasses.replace(self, shape=shape)
        return self.reshape(shape)

    def along(self, dim: int, rank: int) -> "Value":
        """Makes a vector broadcast along `dim` of a tensor of this rank."""
        return self.reshape((*self.shape, *[1] * (rank - dim - 1)))

    def permute(self, order: Sequence[int]) -> "Value":
        if list(order) == list(range(self.rank)):
            return self
        return self.derive(
            f"transpose {self} by {list(order)}", tuple(self.shape[dim] for dim in order)
        )

    def swap(self, first: int, second: int) -> "Value":
        return self.permute([{first: second, second: first}.get(d, d) for d in range(self.rank)])

    def expand(self, shape: Sequence[Size]) -> "Value":
        shape = tuple(map(simplify, shape))
        if shape == self.shape:
            return self
        return self.derive(f"broadcast {self} to {self.graph.sizes.format(shape)}", shape)

    def align(self, shape: Shape) -> "Value":
        """Prepares to broadcast to `shape`. nn ops repeat only a size that is a static 1."""
        pairs = zip(self.shape, shape[len(shape) - self.rank :], strict=True)
        return self.expand([own if isinstance(own, int) else full for own, full in pairs])

    def slice(self, dim: int, start: Size, size: Size, step: Size = 1) -> "Value":
        if start == 0 and step == 1 and size == self.shape[dim]:
            return self
        starts, sizes, steps = (
            self.graph.sizes.format(replace_size((default,) * self.rank, dim, entry))
            for default, entry in [(0, start), (-1, size), (1, step)]
        )
        return self.derive(
            f"slice {self} starts = {starts} sizes = {sizes} steps = {steps}",
            replace_size(self.shape, dim, size),
        )

    def reduce(self, kind: str, dims: Iterable[int]) -> "Value":
        """Keeps the dimensions, with size 1."""
        if not (axes := sorted(dims)):
            return self
        shape = tuple(1 if dim in axes else size for dim, size in enumerate(self.shape))
        return self.derive(f"reduce<{kind}> {self} axes = {axes}", shape)

    def gather(self, dim: int, indices: "Value") -> "Value":
        shape = replace_size(self.shape, dim, *indices.shape)
        return self.derive(f"gather {self}, {indices} axis = {dim}", shape)

    def matmul(self, other: "Value") -> "Value":
        batch = broadcast_shapes([self.shape[:-2], other.shape[:-2]])
        return self.derive(f"matmul {self}, {other}", (*batch, self.shape[-2], other.shape[-1]))


class Graph:
    def __init__(self) -> None:
        self.function = Function()
        self.sizes = Sizes(self.function, self._compute_size_in_floats)
        self._weights: dict[str, tuple[str, memoryview]] = {}
        """For each constant whose elements are not in the text, its file's name and contents."""
        self._numbers: dict[sympy.Symbol, Value] = {}

    def add_argument(
        self,
        shape: Shape,
        dtype: torch.dtype,
        attributes: Mapping[str, str],
        example: Sequence[int] = (),
    ) -> Value:
        """If the shape is symbolic, kernels are chosen for that of the `example`."""
        if example and not is_static(shape):
            typical = format_array([max(size, 1) for size in example])
            attributes = {**attributes, "nn.typical_shape": typical}
        type = format_type(shape, dtype)
        name = self.function.add_argument(type, attributes)
        for dim, size in enumerate(shape):
            if not isinstance(size, int):
                self.sizes.define(size, self.sizes.get_dimension(name, type, dim))
        return Value(self, name, shape, dtype)

    def add_symbol(self, symbol: sympy.Symbol) -> Value:
        """Adds an argument that carries a number: as the size of an empty tensor if it can be.

        The passes know far more about a size than about an element.
        """
        if symbol.is_integer and symbol.is_nonnegative:
            return self.add_argument((symbol, 0), torch.int8, {})
        dtype = torch.int64 if symbol.is_integer else torch.float64
        self._numbers[symbol] = self.add_argument((), dtype, {})
        return self._numbers[symbol]

    def emit(self, text: str, shape: Shape, dtype: torch.dtype) -> Value:
        return self.emit_several(text, (shape, dtype))[0]

    def emit_several(self, text: str, *results: tuple[Shape, torch.dtype]) -> list[Value]:
        types = [(tuple(map(simplify, shape)), dtype) for shape, dtype in results]
        names = self.function.add_nn(text, *itertools.starmap(format_type, types))
        return [Value(self, name, *type) for name, type in zip(names, types, strict=True)]

    def constant(self, tensor: torch.Tensor, borrows: bool = False) -> Value:
        """Refers to the tensor's memory, if that is dense and on the CPU.

        If it `borrows`, the caller must not use the function once that memory is gone.
        """
        order = get_order(tensor.shape, tensor.stride())
        array = view_as_array(tensor.detach().cpu().permute(order), borrows and tensor.is_cpu)
        file = f"weight{len(self._weights)}"
        type = format_type(array.shape, tensor.dtype)
        (name,) = self.function.add(f"nn.constant dense_resource<{file}> : {type}", type)
        self._weights[name] = file, array.reshape(-1).view(np.uint8).data
        return Value(self, name, array.shape, tensor.dtype).permute(invert(order))

    def convert(self, operand: Operand, dtype: torch.dtype) -> Value:
        if isinstance(operand, Value):
            return operand.to(dtype)
        operand = simplify(operand)
        if isinstance(operand, sympy.Basic):
            return self._compute_number(operand).to(dtype)
        type = format_type((), dtype)
        array = round_number(operand, dtype)
        elements = str(array).lower() if dtype == torch.bool else f'"0x{array.tobytes().hex()}"'
        (name,) = self.function.add(f"nn.constant dense<{elements}> : {type}", type)
        return Value(self, name, (), dtype)

    def full(self, shape: Shape, operand: Operand, dtype: torch.dtype) -> Value:
        return self.convert(operand, dtype).expand(shape)

    def iota(self, size: Size) -> Value:
        return self.emit(f"iota size = {self.sizes.format([size])[1:-1]}", (size,), torch.int64)

    def concat(self, values: Sequence[Value], dim: int) -> Value:
        first, size = values[0], sum(value.shape[dim] for value in values)
        if len(values) == 1:
            return first
        operands = ", ".join(map(str, values))
        return first.derive(f"concat {operands} axis = {dim}", replace_size(first.shape, dim, size))

    def to_source(
        self,
        label: str,
        arguments: Sequence[Value],
        results: Sequence[tuple[Value, Mapping[str, str]]],
        keeps_nan: bool = True,
    ) -> Source:
        """Returns the function, and the weights that it uses. Each result has its attributes."""
        names = [(value.name, attributes) for value, attributes in results]
        text = self.function.format([value.name for value in arguments], names, keeps_nan)
        used = self.function.find_used([name for name, _ in names])
        weights = dict(file for name, file in self._weights.items() if name in used)
        return Source(label.encode(), {"model.mlir": text.encode(), **weights})

    def _read_size(self, scalar: Value) -> str:
        """Returns the element of `scalar` as an `index`."""
        text = f"tensor.extract {scalar.to(torch.int64)}[] : tensor<i64>"
        (element,) = self.function.add(text, "i64")
        return self.function.add(f"arith.index_cast {element} : i64 to index", "index")[0]

    def _compute_number(self, number: Size) -> Value:
        if not number.is_integer:
            return self._compute_float(number)
        text = f"arith.index_cast {self.sizes.get(number)} : index to i64"
        (element,) = self.function.add(text, "i64")
        (name,) = self.function.add(f"tensor.from_elements {element} : tensor<i64>", "tensor<i64>")
        return Value(self, name, (), torch.int64)

    def _compute_float(self, number: Size) -> Value:
        if number in self._numbers:
            return self._numbers[number]
        if number.is_Number:
            return self.convert(float(number), torch.float64)
        is_cast = isinstance(number, functions.ToFloat | functions.TruncToInt | functions.Identity)
        if not is_cast and number.func not in _FLOAT_FUNCTIONS:
            raise Unsupported(f"nnopt cannot compute {number}")
        first, *others = (self.convert(part, torch.float64) for part in number.args)
        if is_cast:
            return first
        function = _FLOAT_FUNCTIONS[number.func]
        if not others:
            return first.apply(function)
        return functools.reduce(lambda lhs, rhs: lhs.apply(function, rhs), others, first)

    def _compute_size_in_floats(self, size: Size) -> str:
        return self._read_size(self._compute_float(size))
