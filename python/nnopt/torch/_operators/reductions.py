"""Operators that combine or order the elements along dimensions."""

import math
from collections.abc import Sequence
from typing import Any

import torch

from .._graph import Operand, Value, replace_size
from .._specs import Size
from .table import Context, Results, aten, converts, prims

Dims = Sequence[int] | int | None


def _list_dims(x: Value, dims: Dims) -> list[int]:
    """No dimension stands for all of them."""
    listed = [dims] if isinstance(dims, int) else dims or range(x.rank)
    return [x.wrap(dim) for dim in listed] if x.rank else []


def _reduce(context: Context, kind: str, x: Value, dims: Sequence[int]) -> Value:
    x = x.to(context.dtype)
    if x.dtype == torch.bool:
        kind = {"sum": "max", "prod": "min"}.get(kind, kind)
    return x.reduce(kind, dims).reshape(context.shape)


def _add_reduction(kind: str, of_all: list[Any], of_some: list[Any]) -> None:
    converts(*of_all)(lambda context, x, *_: _reduce(context, kind, x, range(x.rank)))
    converts(*of_some)(lambda context, x, dims, *_: _reduce(context, kind, x, _list_dims(x, dims)))


_add_reduction("sum", [aten.sum], [aten.sum.dim_IntList])
_add_reduction("mean", [aten.mean], [aten.mean.dim])
_add_reduction("prod", [aten.prod], [aten.prod.dim_int])
_add_reduction("max", [aten.max], [aten.amax])
_add_reduction("min", [aten.min], [aten.amin])


@converts(prims.sum)
def _sum_primitive(context: Context, x: Value, dims: Sequence[int], _: Any) -> Value:
    return _reduce(context, "sum", x, dims)


@converts(aten.any, aten.any.dim, aten.any.dims)
def _any(context: Context, x: Value, dims: Dims = None, _: bool = False) -> Value:
    # For this operator alone, an empty list means no dimension.
    listed = [] if dims == [] else _list_dims(x, dims)
    return x.to(torch.bool).reduce("max", listed).reshape(context.shape)


def get_moments(x: Value, dims: Sequence[int]) -> tuple[Value, Value]:
    """Returns the mean and the biased variance."""
    x = x.widen()
    mean = x.reduce("mean", dims)
    centred = x - mean
    return mean, (centred * centred).reduce("mean", dims)


@converts(aten.var_mean.correction)
def _variance_and_mean(
    context: Context, x: Value, dims: Dims, correction: Operand, _: bool
) -> tuple[Value, Value]:
    axes = _list_dims(x, dims)
    mean, variance = get_moments(x, axes)
    if correction != 0:
        count = variance.like(math.prod(x.shape[axis] for axis in axes))
        variance *= count / (count - (1 if correction is None else correction)).apply("max", 0)
    return variance.reshape(context.shape), mean.reshape(context.shape)


@converts(aten.var.correction)
def _variance(context: Context, x: Value, *arguments: Any) -> Value:
    return _variance_and_mean(context, x, *arguments)[0]


def _as_numbers(x: Value) -> Value:
    """The ops that have an axis take no scalar, and those that give indices no booleans."""
    return x.reshape(x.shape or (1,)).to(torch.int8 if x.dtype == torch.bool else x.dtype)


def _add_extremum(kind: str, with_values: Any, indices_only: Any) -> None:
    @converts(indices_only)
    def find(context: Context, x: Value, dim: int | None, _: bool) -> Value:
        x = _as_numbers(x.reshape([x.numel]) if dim is None else x)
        axis = x.wrap(dim or 0)
        text = f"arg_reduce<{kind}> {x} axis = {axis}"
        found = context.graph.emit(text, replace_size(x.shape, axis, 1), torch.int64)
        return found.reshape(context.shape)

    @converts(with_values)
    def take(context: Context, x: Value, dim: int, keeps: bool) -> Results:
        return _reduce(context, kind, x, _list_dims(x, dim)), find(context, x, dim, keeps)


_add_extremum("max", aten.max.dim, aten.argmax)
_add_extremum("min", aten.min.dim, aten.argmin)


def _along_axis(op: str, x: Value, dim: int, suffix: str = "") -> Value:
    x = _as_numbers(x)
    return x.derive(f"{op} {x} axis = {x.wrap(dim)}{suffix}")


def _add_axis_op(operator: Any, op: str, suffix: str = "") -> None:
    converts(operator)(
        lambda context, x, dim, *_: _along_axis(op, x.to(context.dtype), dim, suffix)
    )


_add_axis_op(aten.cumsum, "cumsum")
_add_axis_op(aten.cumprod, "cumprod")
_add_axis_op(aten.logcumsumexp, "log_cumsum_exp")
_add_axis_op(aten._softmax, "softmax")
_add_axis_op(aten._log_softmax, "softmax", " log")


@converts(aten.topk)
def _top_k(context: Context, x: Value, count: Size, dim: int, largest: bool, *_: Any) -> Results:
    x = _as_numbers(x)
    dim = x.wrap(dim)
    k = context.graph.sizes.format([count])[1:-1]
    shape = replace_size(x.shape, dim, count)
    return context.graph.emit_several(
        f"top_k {x} axis = {dim} k = {k}{'' if largest else ' smallest'}",
        (shape, x.dtype),
        (shape, torch.int64),
    )


@converts(aten.sort, aten.sort.stable)
def _sort(context: Context, x: Value, *arguments: Any) -> Results:
    *_, dim, descends = arguments
    return _top_k(context, x, _as_numbers(x).shape[x.wrap(dim)], dim, descends)
