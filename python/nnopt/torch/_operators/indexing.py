"""Operators that read or write the elements that indices name."""

from collections.abc import Sequence
from typing import Any

import torch

from .._graph import Operand, Value, broadcast_shapes
from .._specs import Shape, Size, Unsupported, invert
from .table import Context, aten, converts

_REDUCTIONS = {
    "sum": "sum",
    "add": "sum",
    "prod": "prod",
    "multiply": "prod",
    "amax": "max",
    "amin": "min",
}
Indices = Sequence[Value | None]


def _refuse_negative(index: Value, size: Size) -> Value:
    """nn would count a negative index from the end, where PyTorch raises an error."""
    index = index.to(torch.int64)
    return index.compare("lt", 0).select(size, index)


def _at_least_1d(x: Value) -> Value:
    return x.reshape(x.shape or (1,))


@converts(aten.embedding)
def _embedding(_: Context, table: Value, index: Value, *__: Any) -> Value:
    return table.gather(0, _refuse_negative(index, table.shape[0]))


@converts(aten.index_select)
def _index_select(_: Context, x: Value, dim: int, index: Value) -> Value:
    x = _at_least_1d(x)
    dim = x.wrap(dim)
    return x.gather(dim, _refuse_negative(_at_least_1d(index), x.shape[dim]))


@converts(aten.gather)
def _gather(context: Context, x: Value, dim: int, index: Value, _: bool) -> Value:
    if index.numel == 0:
        return context.graph.full(context.shape, 0, x.dtype)
    x = _at_least_1d(x)
    dim = x.wrap(dim)
    index = _refuse_negative(_at_least_1d(index), x.shape[dim])
    return x.derive(f"gather_elements {x}, {index} axis = {dim}", index.shape)


def _stack_tuples(indices: Sequence[Value], shape: Shape) -> Value:
    columns = [index.to(torch.int64).expand(shape).reshape([*shape, 1]) for index in indices]
    return indices[0].graph.concat(columns, len(shape))


class _Indexing:
    """Indexing by tensors, as NumPy defines it."""

    def __init__(self, x: Value, indices: Indices) -> None:
        self.dims = [dim for dim, index in enumerate(indices) if index is not None]
        self.indices = [index for index in indices if index is not None]
        if not self.dims or any(index.dtype in (torch.bool, torch.uint8) for index in self.indices):
            raise Unsupported("a mask selects a number of elements that depends on data")
        others = [dim for dim in range(x.rank) if dim not in self.dims]
        self.shape = broadcast_shapes(index.shape for index in self.indices)
        self.order = self.dims + others
        """Puts the indexed dimensions of `x` first."""
        self.slices = (*self.shape, *(x.shape[dim] for dim in others))
        self.is_adjacent = self.dims[-1] - self.dims[0] + 1 == len(self.dims)
        before, count = self.dims[0] if self.is_adjacent else 0, len(self.shape)
        self.result_order = [
            *range(count, count + before),
            *range(count),
            *range(count + before, len(self.slices)),
        ]
        """Takes `slices` to the shape that PyTorch gives them."""

    def is_outer_product(self) -> bool:
        """Returns whether index `i` varies only along dimension `i` of their common shape."""
        count = len(self.indices)
        if not self.is_adjacent or len(self.shape) != count:
            return False
        shapes = ((1,) * (count - index.rank) + index.shape for index in self.indices)
        return all(
            size == 1 or dim == own
            for own, shape in enumerate(shapes)
            for dim, size in enumerate(shape)
        )


@converts(aten.index.Tensor, aten._unsafe_index.Tensor)
def _index(_: Context, x: Value, indices: Indices) -> Value:
    indexing = _Indexing(x, indices)
    if len(indexing.dims) == 1:
        return x.gather(indexing.dims[0], indexing.indices[0].to(torch.int64))
    if indexing.is_outer_product():
        for dim, index in zip(indexing.dims, indexing.indices, strict=True):
            x = x.gather(dim, index.to(torch.int64).reshape([index.numel]))
        return x
    tuples = _stack_tuples(indexing.indices, indexing.shape)
    text = f"gather_nd {x.permute(indexing.order)}, {tuples} batch_dims = 0"
    return x.derive(text, indexing.slices).permute(indexing.result_order)


def _scatter(x: Value, tuples: Value, updates: Value, reduction: str | None) -> Value:
    if x.dtype == torch.bool:
        reduction = {"sum": "max", "prod": "min"}.get(reduction or "", reduction)
    clause = f" reduction = <{reduction}>" if reduction else ""
    return x.derive(f"scatter_nd {x}, {tuples}, {updates.to(x.dtype)}{clause}")


def _put_where(x: Value, indices: Indices, updates: Value, accumulates: bool) -> Value | None:
    """Does `x[mask] = number`, if that is the case at hand."""
    masks = [(dim, index) for dim, index in enumerate(indices) if index is not None]
    if len(masks) != 1 or masks[0][1].dtype != torch.bool or updates.numel != 1:
        return None
    dim, mask = masks[0]
    number = updates.reshape(()).to(x.dtype)
    if accumulates:
        number = x.apply("max" if x.dtype == torch.bool else "add", number)
    return mask.reshape(mask.shape + (1,) * (x.rank - dim - mask.rank)).select(number, x)


@converts(aten.index_put, aten._unsafe_index_put)
def _index_put(_: Context, x: Value, indices: Indices, updates: Value, accumulates: bool) -> Value:
    if masked := _put_where(x, indices, updates, accumulates):
        return masked
    indexing = _Indexing(x, indices)
    shape = [indexing.slices[dim] for dim in indexing.result_order]
    # Leading dimensions of size 1 may make the updates' rank too high.
    updates = updates.reshape(updates.shape[max(updates.rank - len(shape), 0) :]).expand(shape)
    return _scatter(
        x.permute(indexing.order),
        _stack_tuples(indexing.indices, indexing.shape),
        updates.permute(invert(indexing.result_order)),
        "sum" if accumulates else None,
    ).permute(invert(indexing.order))


def _scatter_elements(
    x: Value, dim: int, index: Value, source: Operand, reduction: str | None
) -> Value:
    if index.numel == 0:
        return x
    x, index = _at_least_1d(x), _at_least_1d(index)
    dim = x.wrap(dim)
    updates = x.like(source)
    for axis in range(updates.rank):
        updates = updates.slice(axis, 0, index.shape[axis])
    coordinates = [
        _refuse_negative(index, x.shape[dim])
        if axis == dim
        else x.graph.iota(size).along(axis, x.rank)
        for axis, size in enumerate(index.shape)
    ]
    tuples = _stack_tuples(coordinates, index.shape)
    return _scatter(x, tuples, updates.expand(index.shape), reduction)


@converts(aten.scatter.src, aten.scatter.value, aten.scatter.reduce, aten.scatter.value_reduce)
def _scatter_along(
    _: Context, x: Value, dim: int, index: Value, source: Operand, reduction: str | None = None
) -> Value:
    return _scatter_elements(x, dim, index, source, reduction and _REDUCTIONS[reduction])


@converts(aten.scatter_add)
def _scatter_add(_: Context, x: Value, dim: int, index: Value, source: Value) -> Value:
    return _scatter_elements(x, dim, index, source, "sum")


@converts(aten.scatter_reduce.two)
def _scatter_reduce(
    context: Context,
    x: Value,
    dim: int,
    index: Value,
    source: Value,
    kind: str,
    includes_self: bool,
) -> Value:
    if kind == "mean" and not x.dtype.is_floating_point:
        raise Unsupported("a mean of integers")
    if not includes_self:
        # Any of the terms will do as the start of a maximum or a minimum.
        start = source if kind in ("amax", "amin") else int(kind == "prod")
        x = _scatter_elements(x, dim, index, start, None)
    result = _scatter_elements(x, dim, index, source, _REDUCTIONS.get(kind, "sum"))
    if kind != "mean":
        return result
    counts = context.graph.full(x.shape, int(includes_self), torch.int64)
    return result / _scatter_elements(counts, dim, index, 1, "sum").apply("max", 1)


@converts(aten.masked_scatter)
def _masked_scatter(context: Context, x: Value, mask: Value, source: Value) -> Value:
    if source.numel == 0:
        raise Unsupported("the source is empty")
    x = x.expand(context.shape)
    mask = mask.expand(context.shape).reshape([x.numel])
    counts = mask.to(torch.int64)
    index = mask.select(counts.derive(f"cumsum {counts} axis = 0 exclusive"), 0)
    taken = source.reshape([source.numel]).gather(0, index)
    return mask.select(taken, x.reshape([x.numel])).reshape(context.shape)
