"""Poolings and their gradients."""

import math
from typing import Any

import torch

from .._graph import Value, replace_size
from .._library import max_pool_backward
from .._sizes import floor_divide
from .._specs import Shape, Unsupported, is_static
from .._text import format_integers
from .table import Context, Results, aten, converts, per_dimension


def _add_batch(shape: Shape, rank: int) -> Shape:
    """An image with `rank` spatial dimensions may come without a batch."""
    return (1,) * (rank + 2 - len(shape)) + shape


def _format_window(
    rank: int, kernel: Any, strides: Any, pads: Any, dilations: Any, ceil: bool
) -> str:
    kernel, strides, pads, dilations = (
        per_dimension(each, rank) for each in (kernel, strides or kernel, pads, dilations)
    )
    return (
        f"kernel = {format_integers(kernel)} strides = {format_integers(strides)} "
        f"pads = {format_integers(pads * 2)} dilations = {format_integers(dilations)}"
        + " ceil_mode"
        * ceil
    )


def _format_average(
    x: Value,
    rank: int,
    kernel: Any,
    strides: Any,
    pads: Any,
    ceil: bool,
    counts_pads: bool,
    divisor: Any,
) -> tuple[str, float]:
    """Also returns a factor for the result."""
    if not x.dtype.is_floating_point or (divisor and ceil):
        raise Unsupported("nn has no such average")
    text = _format_window(rank, kernel, strides, pads, 1, ceil)
    if divisor:
        return f"{text} count_pads", math.prod(per_dimension(kernel, rank)) / divisor
    return text + " count_pads" * counts_pads, 1


def _add_poolings(rank: int) -> None:
    def batched(x: Value) -> Value:
        return x.reshape(_add_batch(x.shape, rank))

    @converts(getattr(aten, f"max_pool{rank}d_with_indices"))
    def take_maximum(context: Context, x: Value, *window: Any) -> Results:
        x, shape = batched(x), _add_batch(context.shape, rank)
        operands = f"<NCHW> {x} {_format_window(rank, *window)}"
        positions = context.graph.emit(f"max_pool_indices{operands}", shape, torch.int64)
        # nn counts from the start of the tensor, and PyTorch from that of the channel.
        indices = positions.apply("rem", math.prod(x.shape[2:]))
        return x.derive(f"max_pool{operands}", shape), indices

    @converts(getattr(aten, f"avg_pool{rank}d"))
    def average(context: Context, x: Value, *window: Any) -> Value:
        text, factor = _format_average(x, rank, *window)
        result = x.derive(f"avg_pool<NCHW> {batched(x)} {text}", _add_batch(context.shape, rank))
        return result if factor == 1 else result * factor

    @converts(getattr(aten, f"avg_pool{rank}d_backward"))
    def spread_average(_: Context, grad: Value, x: Value, *window: Any) -> Value:
        text, factor = _format_average(x, rank, *window)
        size = format_integers(x.shape[-rank:])
        result = x.derive(
            f"avg_pool_grad<NCHW> {batched(grad)} input_size = {size} {text}", batched(x).shape
        )
        return result if factor == 1 else result * factor

    @converts(getattr(aten, f"_adaptive_avg_pool{rank}d"))
    def average_adaptively(context: Context, x: Value, _: Any) -> Value:
        before, after = x.shape[-rank:], context.shape[-rank:]
        pairs = list(zip(before, after, strict=True))
        if is_static(before + after) and all(new and old % new == 0 for old, new in pairs):
            kernel = [old // new for old, new in pairs]
            return average(context, x, kernel, kernel, 0, False, False, None)
        for dim, size in enumerate(after, x.rank - rank):
            x = _average_bins(x.widen(), dim, size)
        return x

    @converts(getattr(aten, f"_adaptive_avg_pool{rank}d_backward"))
    def spread_adaptively(_: Context, grad: Value, x: Value) -> Value:
        grad = grad.widen()
        for dim in range(x.rank - rank, x.rank):
            starts, ends = _get_bins(x, x.shape[dim], grad.shape[dim])
            positions = x.graph.iota(x.shape[dim])
            is_inside = positions.compare("ge", starts) & positions.compare("lt", ends)
            shares = is_inside.to(grad.dtype) / (ends - starts)
            grad = grad.swap(dim, x.rank - 1).matmul(shares).swap(dim, x.rank - 1)
        return grad


def _get_bins(x: Value, old: Any, new: Any) -> tuple[Value, Value]:
    """Returns the start and the end of each bin of an adaptive pooling, as columns."""
    numbers = x.graph.iota(new).along(0, 2)
    return numbers * old / new, ((numbers + 1) * old + (new - 1)) / new


def _average_bins(x: Value, dim: int, count: Any) -> Value:
    size = x.shape[dim]
    starts, ends = _get_bins(x, size, count)
    positions = starts + x.graph.iota(floor_divide(size + count - 1, count) + 1)
    trailing = (1,) * (x.rank - dim - 1)
    is_inside = positions.compare("lt", ends).reshape(positions.shape + trailing)
    terms = is_inside.select(x.gather(dim, positions.apply("min", size - 1)), 0)
    means = terms.reduce("sum", [dim + 1]) / (ends - starts).reshape((count, 1, *trailing))
    return means.reshape(replace_size(x.shape, dim, count))


_add_poolings(2)
_add_poolings(3)


@converts(max_pool_backward)
def _max_pool_backward(_: Context, grad: Value, x: Value, rank: int, *window: Any) -> Value:
    x, grad = (each.reshape(_add_batch(each.shape, rank)) for each in (x, grad))
    return x.derive(f"max_pool_grad<NCHW> {x}, {grad} {_format_window(rank, *window)}")
