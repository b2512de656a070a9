"""Normalisations, and the gradients of batch normalisation."""

import math
from collections.abc import Sequence
from typing import Any

import torch

from .._graph import Operand, Value
from .._sizes import floor_divide
from .._specs import Size
from .._text import format_f32
from .reductions import get_moments
from .table import Context, Results, aten, converts


def _get_vector(x: Value, vector: Value | None, default: float) -> Value:
    dtype = torch.float64 if x.dtype == torch.float64 else torch.float32
    return vector.to(dtype) if vector else x.graph.full(x.shape[1:2], default, dtype)


def _count_per_channel(x: Value) -> Size:
    return math.prod(x.shape[2:], start=x.shape[0])


@converts(aten._native_batch_norm_legit_functional, aten._native_batch_norm_legit)
def _batch_norm(
    context: Context,
    x: Value,
    scale: Value | None,
    bias: Value | None,
    running_mean: Value | None,
    running_variance: Value | None,
    is_training: bool,
    momentum: Operand,
    epsilon: float,
) -> Results:
    given = zip((scale, bias, running_mean, running_variance), (1, 0, 0, 1), strict=True)
    vectors = [_get_vector(x, vector, default) for vector, default in given]
    text = f"batch_norm<NCHW> {x}, {', '.join(map(str, vectors))} epsilon = {format_f32(epsilon)}"
    if not is_training:
        # The gradient reads the running statistics, so nothing has to be saved for it.
        unused = (x.graph.full(spec.shape, 0, spec.dtype) for spec in context.results[1:3])
        return x.derive(text), *unused, running_mean, running_variance

    statistic = vectors[0].shape, vectors[0].dtype
    result, mean, variance, _, _ = x.graph.emit_several(
        f"{text} mode = <training>", (x.shape, x.dtype), *[statistic] * 4
    )
    # Unlike nn, PyTorch keeps a running variance that is unbiased.
    count = variance.like(_count_per_channel(x))
    terms = (vectors[2], mean * momentum), (vectors[3], variance * (count / (count - 1) * momentum))
    updated = (old * (1 - momentum) + new for old, new in terms)
    return result, mean, (variance + epsilon).apply("rsqrt"), *updated


@converts(aten._native_batch_norm_legit.no_stats)
def _batch_norm_without_statistics(
    context: Context, x: Value, scale: Value | None, bias: Value | None, *rest: Any
) -> Results:
    return _batch_norm(context, x, scale, bias, None, None, *rest)


@converts(aten._native_batch_norm_legit_no_training)
def _batch_norm_in_inference(context: Context, *arguments: Any) -> Results:
    x, scale, bias, mean, variance, momentum, epsilon = arguments
    return _batch_norm(context, x, scale, bias, mean, variance, False, momentum, epsilon)


@converts(aten.native_batch_norm_backward)
def _batch_norm_backward(
    _: Context,
    grad: Value,
    x: Value,
    scale: Value | None,
    running_mean: Value | None,
    running_variance: Value | None,
    mean: Value | None,
    inverse_deviation: Value | None,
    is_training: bool,
    epsilon: float,
    __: Sequence[bool],
) -> Results:
    scale = _get_vector(x, scale, 1)
    if is_training:
        inverse = _get_vector(x, inverse_deviation, 1)
        # This variance includes epsilon already.
        variance = (inverse * inverse).apply("reciprocal")
        operands = f"{x}, {grad.to(x.dtype)}, {scale}, {_get_vector(x, mean, 0)}, {variance}"
        return x.graph.emit_several(
            f"batch_norm_grad<NCHW> {operands} epsilon = 0.0",
            (x.shape, x.dtype),
            *[(scale.shape, scale.dtype)] * 2,
        )

    def sum_channels(value: Value) -> Value:
        return value.derive(f"bias_grad<NCHW> {value}", scale.shape)

    grad = grad.widen()
    inverse = (_get_vector(x, running_variance, 1) + epsilon).apply("rsqrt")
    centred = x.widen() - _get_vector(x, running_mean, 0).along(1, x.rank)
    return (
        grad * (scale * inverse).along(1, x.rank),
        sum_channels(grad * centred) * inverse,
        sum_channels(grad),
    )


def _normalize(
    x: Value, axis: int, scale: Value | None, bias: Value | None, epsilon: float
) -> list[Value]:
    """Returns the result, the mean and the inverse of the standard deviation."""
    if any(vector.dtype != x.dtype for vector in (scale, bias) if vector):
        x = x.widen()
    clauses = "".join(
        f" {name}({vector.to(x.dtype)})"
        for name, vector in [("scale", scale), ("bias", bias)]
        if vector
    )
    result = x.derive(f"layer_norm {x}{clauses} axis = {axis} epsilon = {format_f32(epsilon)}")
    mean, variance = get_moments(x, range(axis, x.rank))
    return [result, mean, (variance + epsilon).apply("rsqrt")]


@converts(aten.native_layer_norm)
def _layer_norm(_: Context, x: Value, shape: Sequence[Size], *rest: Any) -> Results:
    return _normalize(x, x.rank - len(shape), *rest)


@converts(aten.native_group_norm)
def _group_norm(
    _: Context,
    x: Value,
    scale: Value | None,
    bias: Value | None,
    batch: Size,
    channels: Size,
    pixels: Size,
    groups: int,
    epsilon: float,
) -> Results:
    grouped = x.reshape([batch, groups, floor_divide(channels, groups) * pixels])
    result, mean, inverse = _normalize(grouped, 2, None, None, epsilon)
    result = result.reshape(x.shape)
    if scale:
        result *= scale.along(1, x.rank)
    if bias:
        result += bias.along(1, x.rank)
    return result, mean.reshape([batch, groups]), inverse.reshape([batch, groups])
