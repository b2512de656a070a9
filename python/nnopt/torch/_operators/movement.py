"""Operators that rearrange elements."""

import itertools
from collections.abc import Sequence
from typing import Any

import torch

from .._graph import Operand, Value, replace_size, round_number
from .._sizes import count_from_start, floor_divide, maximum, minimum
from .._specs import Size, Spec, Unsupported, is_static
from .._text import format_element
from .table import Context, Results, aten, converts, prims


@converts(aten.alias, aten.clone, aten.detach, aten.lift_fresh, aten.lift_fresh_copy, prims.view_of)
def _identity(_: Context, x: Value, *__: Any) -> Value:
    return x


@converts(aten.view, aten._unsafe_view, aten._reshape_alias, aten.unsqueeze)
@converts(aten.squeeze, aten.squeeze.dim, aten.squeeze.dims)
@converts(prims.squeeze, prims.split_dim, prims.collapse_view)
def _reshape(context: Context, x: Value, *_: Any) -> Value:
    return x.reshape(context.shape)


@converts(aten.permute, prims.transpose)
def _permute(_: Context, x: Value, dims: Sequence[int]) -> Value:
    return x.permute([x.wrap(dim) for dim in dims])


@converts(aten.t, aten.transpose.int)
def _transpose(_: Context, x: Value, first: int = 0, second: int = -1) -> Value:
    return x.swap(x.wrap(first), x.wrap(second))


@converts(aten.expand)
def _expand(context: Context, x: Value, *_: Any) -> Value:
    return x.expand(context.shape)


@converts(prims.broadcast_in_dim)
def _broadcast_in_dim(context: Context, x: Value, shape: Sequence[Size], dims: list[int]) -> Value:
    sizes = dict(zip(dims, x.shape, strict=True))
    return x.reshape([sizes.get(dim, 1) for dim in range(len(shape))]).expand(context.shape)


@converts(aten.repeat)
def _repeat(context: Context, x: Value, repeats: Sequence[Size]) -> Value:
    shape = (1,) * (len(repeats) - x.rank) + x.shape
    pairs = [
        [size] if count == 1 else [count, size] for count, size in zip(repeats, shape, strict=True)
    ]
    spread = [size for pair in pairs for size in [1] * (len(pair) - 1) + pair[-1:]]
    return x.reshape(spread).expand([*itertools.chain(*pairs)]).reshape(context.shape)


def _clamp_start(start: Size | None, size: Size) -> Size:
    return minimum(maximum(count_from_start(start, size), 0), size) if start else 0


@converts(aten.slice.Tensor)
def _slice(context: Context, x: Value, dim: int, start: Size, _: Size, step: Size) -> Value:
    dim = x.wrap(dim)
    size = context.shape[dim]
    return x.slice(dim, _clamp_start(start, x.shape[dim]) if size != 0 else 0, size, step)


@converts(aten.select.int)
def _select(context: Context, x: Value, dim: int, index: Size) -> Value:
    dim = x.wrap(dim)
    return x.slice(dim, count_from_start(index, x.shape[dim]), 1).reshape(context.shape)


@converts(aten.split.Tensor, aten.split_with_sizes)
def _split(context: Context, x: Value, _: Any, dim: int) -> Results:
    dim = x.wrap(dim)
    sizes = [result.shape[dim] for result in context.results]
    starts = itertools.accumulate(sizes, initial=0)
    return [x.slice(dim, start, size) for start, size in zip(starts, sizes, strict=False)]


@converts(aten.unbind.int)
def _unbind(context: Context, x: Value, dim: int) -> Results:
    return [
        x.slice(x.wrap(dim), index, 1).reshape(result.shape)
        for index, result in enumerate(context.results)
    ]


@converts(aten.flip, prims.rev)
def _flip(_: Context, x: Value, dims: Sequence[int]) -> Value:
    for dim in map(x.wrap, dims if x.rank and x.numel != 0 else ()):
        x = x.slice(dim, x.shape[dim] - 1, x.shape[dim], -1)
    return x


@converts(aten.cat)
def _concat(context: Context, values: Sequence[Value], dim: int) -> Value:
    dim %= len(context.shape)
    # An empty vector may be joined with a tensor of any rank.
    kept = [value.to(context.dtype) for value in values if value.numel != 0]
    return (
        context.graph.concat(kept, dim)
        if kept
        else context.graph.full(context.shape, 0, context.dtype)
    )


@converts(aten.slice_scatter)
def _slice_scatter(
    context: Context, x: Value, part: Value, dim: int, start: Size, _: Size, step: Size
) -> Value:
    dim = x.wrap(dim)
    full, size = x.shape[dim], part.shape[dim]
    start = _clamp_start(start, full)
    if size == 0:
        return x
    if step == 1:
        pieces = x.slice(dim, 0, start), part, x.slice(dim, start + size, full - start - size)
        return _concat(context, pieces, dim)
    offsets: Value = context.graph.iota(full) - start
    index: Value = (offsets / step).apply("max", 0).apply("min", size - 1)
    is_taken: Value = (index * step).compare("eq", offsets).along(dim, x.rank)
    return is_taken.select(part.to(x.dtype).gather(dim, index), x)


@converts(aten.select_scatter)
def _select_scatter(context: Context, x: Value, part: Value, dim: int, index: Size) -> Value:
    part = part.reshape(replace_size(x.shape, x.wrap(dim), 1))
    return _slice_scatter(context, x, part, dim, index, None, 1)


def _pad(x: Value, pads: Sequence[Size], clause: str) -> Value:
    """`pads` has a pair for each dimension, from the last. A negative amount crops."""
    pairs = [*zip(pads[::2], pads[1::2], strict=True), *[(0, 0)] * (x.rank - len(pads) // 2)][::-1]
    low, high = ([maximum(pair[side], 0) for pair in pairs] for side in (0, 1))
    if any(amount != 0 for amount in low + high):
        sizes = x.graph.sizes
        shape = tuple(map(sum, zip(x.shape, low, high, strict=True)))
        x = x.derive(
            f"pad {x} low = {sizes.format(low)} high = {sizes.format(high)} {clause}", shape
        )
    for dim, (before, after) in enumerate(pairs):
        start = low[dim] - before
        x = x.slice(dim, start, x.shape[dim] - start - (high[dim] - after))
    return x


@converts(aten.constant_pad_nd)
def _pad_with_constant(context: Context, x: Value, pads: Sequence[Size], filling: Operand) -> Value:
    if x.dtype == torch.bool:
        return _pad_with_constant(context, x.to(torch.int8), pads, int(filling != 0))
    array = round_number(filling, x.dtype)
    text = f"0x{array.tobytes()[::-1].hex()}" if x.dtype.is_floating_point else array.item()
    return _pad(x, pads, f"value({text} : {format_element(x.dtype)})")


@converts(aten.reflection_pad1d, aten.reflection_pad2d, aten.reflection_pad3d)
def _pad_by_reflection(_: Context, x: Value, pads: Sequence[Size]) -> Value:
    return _pad(x, pads, "mode = <reflect>")


@converts(aten.replication_pad1d, aten.replication_pad2d, aten.replication_pad3d)
def _pad_by_replication(_: Context, x: Value, pads: Sequence[Size]) -> Value:
    return _pad(x, pads, "mode = <edge>")


@converts(aten.unfold)
def _unfold(context: Context, x: Value, dim: int, size: Size, step: Size) -> Value:
    x = x.reshape(x.shape or (1,))
    dim = x.wrap(dim)
    count = floor_divide(x.shape[dim] - size, step) + 1
    starts = (context.graph.iota(count) * step).along(0, 2)
    windows = x.gather(dim, starts + context.graph.iota(size))
    return windows.permute([*range(dim + 1), *range(dim + 2, windows.rank), dim + 1])


@converts(aten.diagonal)
def _diagonal(context: Context, x: Value, offset: int, first: int, second: int) -> Value:
    dims = x.wrap(first), x.wrap(second)
    x = x.permute([*(dim for dim in range(x.rank) if dim not in dims), *dims])
    *batch, rows, columns = x.shape
    length = context.shape[-1]
    start = 0 if length == 0 else offset if offset >= 0 else -offset * columns
    return x.reshape([*batch, rows * columns]).slice(len(batch), start, length, columns + 1)


@converts(aten.as_strided)
def _as_strided(
    context: Context, x: Value, shape: Sequence[Size], strides: Sequence[Size], offset: Size | None
) -> Value:
    source = context.node.args[0]
    spec: Spec = context.specs[source]
    # An offset counts from the start of the storage, which only a new tensor is sure to begin at.
    is_new = isinstance(source.target, torch._ops.OpOverload) and not source.target.is_view
    if not spec.is_dense or (offset is not None and not is_new):
        raise Unsupported("the operand is not all of its storage")
    stored = x.permute(spec.order)
    own = dict.fromkeys(spec.order, 1)
    for outer, inner in reversed(list(itertools.pairwise(spec.order))):
        own[outer] = own[inner] * x.shape[inner]
    if tuple(shape) == x.shape and not offset:
        pairs = enumerate(zip(shape, strides, strict=True))
        if all(size == 1 or stride == own[dim] for dim, (size, stride) in pairs):
            return x

    offset = offset or 0
    last = offset + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
    if not is_new and not (is_static([last, x.numel]) and last < x.numel):
        raise Unsupported("the result may reach past the operand")
    index = context.graph.convert(offset, torch.int64)
    for dim, (size, stride) in enumerate(zip(shape, strides, strict=True)):
        index += (context.graph.iota(size) * stride).along(dim, len(shape))
    return stored.reshape([x.numel]).gather(0, index)
