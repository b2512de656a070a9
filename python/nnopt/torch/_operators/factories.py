"""Operators that make a tensor from numbers."""

from typing import Any

import torch

from .._graph import Operand, Value
from .table import Context, aten, converts, prims

UNINITIALISED = (
    aten.empty.memory_format,
    aten.empty_strided.default,
    aten.empty_permuted.default,
    aten.new_empty_strided.default,
    prims.empty_strided.default,
)


def _fill(context: Context, filling: Operand) -> Value:
    return context.graph.full(context.shape, filling, context.dtype)


@converts(*UNINITIALISED, aten._efficientzerotensor)
def _empty(context: Context, *_: Any) -> Value:
    return _fill(context, 0)


@converts(aten.full, aten.full_like, aten.fill.Scalar, aten.fill.Tensor, aten.copy)
def _full(context: Context, _: Any, filling: Operand, *__: Any) -> Value:
    return _fill(context, filling)


@converts(aten.scalar_tensor)
def _scalar(context: Context, number: Operand, *_: Any) -> Value:
    return _fill(context, number)


def _count(context: Context, start: Operand, step: Operand) -> Value:
    numbers = context.graph.iota(context.shape[0])
    if context.dtype.is_floating_point:
        numbers = numbers.to(torch.float64)
    if step != 1:
        numbers *= step
    return numbers if start == 0 else numbers + start


@converts(aten.arange)
def _arange(context: Context, *_: Any) -> Value:
    return _count(context, 0, 1)


@converts(aten.arange.start)
def _arange_from(context: Context, start: Operand, *_: Any) -> Value:
    return _count(context, start, 1)


@converts(aten.arange.start_step, prims.iota)
def _arange_in_steps(
    context: Context, first: Operand, second: Operand, step: Operand, *_: Any
) -> Value:
    # The primitive has the length first, and the operator has the end second.
    return _count(context, second if context.node.target is prims.iota.default else first, step)
