"""Arithmetic, logic and activations."""

import math
from collections.abc import Callable
from typing import Any

import sympy
import torch

from .._graph import Operand, Value, round_number
from .._specs import Unsupported
from .._text import format_element, format_f32
from .table import Context, aten, converts, prims

_MAX_BUCKETS = 256
_SAME_NAMES = """
    acos acosh asin asinh atan atanh cos cosh erf exp expm1 log log1p mish reciprocal rsqrt sigmoid
    silu sin sinh sqrt tan tanh
"""


def _is_exact(number: Any, dtype: torch.dtype) -> bool:
    return isinstance(number, int | float) and float(round_number(number, dtype)) == number


def _align_all(context: Context, *operands: Operand) -> list[Value]:
    """A Python number is not rounded to f16 or bf16 before it is used."""
    dtype = context.dtype
    if dtype in (torch.float16, torch.bfloat16) and not all(
        isinstance(each, Value) or _is_exact(each, dtype) for each in operands
    ):
        dtype = torch.float32
    return [context.align(operand, dtype) for operand in operands]


def _get_common_type(*operands: Operand) -> torch.dtype:
    def imitate(operand: Operand) -> Any:
        if isinstance(operand, Value):
            return torch.empty([1] * operand.rank, dtype=operand.dtype, device="meta")
        if isinstance(operand, sympy.Basic):
            return 1 if operand.is_integer else 1.0
        return operand

    return torch.result_type(*map(imitate, operands))


def _add_unary(name: str, function: Callable[[Value], Value]) -> None:
    converts(getattr(aten, name))(lambda context, x: function(context.align(x)))


def _add_binary(overloads: list[Any], function: Callable[[Value, Value], Value]) -> None:
    converts(*overloads)(lambda context, x, y: function(*_align_all(context, x, y)))


def _function(name: str, of_booleans: str | None = None) -> Callable[..., Value]:
    def apply(x: Value, *others: Value) -> Value:
        if x.dtype != torch.bool:
            return x.apply(name, *others)
        if of_booleans is None:
            return x.to(torch.uint8).apply(name, *others)
        return x.apply(of_booleans, *others)

    return apply


def _rounding(name: str) -> Callable[[Value], Value]:
    return lambda x: x.apply(name) if x.dtype.is_floating_point else x


def _truncate(x: Value) -> Value:
    if not x.dtype.is_floating_point:
        return x
    return x.compare("lt", 0).select(x.apply("ceil"), x.apply("floor"))


def _is_negative(x: Value) -> Value:
    """Counts -0.0 too."""
    return x.compare("lt", 0) | x.like(1).apply("div", x).compare("lt", 0)


def _has_other_sign(remainder: Value, divisor: Value) -> Value:
    differs = remainder.compare("lt", 0).compare("ne", divisor.compare("lt", 0))
    return remainder.compare("ne", 0) & differs


def _remainder(x: Value, y: Value) -> Value:
    remainder = x.apply("rem", y)
    return _has_other_sign(remainder, y).select(remainder + y, remainder)


def _floor_divide(x: Value, y: Value) -> Value:
    remainder = x.apply("rem", y)
    quotient = (x - remainder) / y
    quotient = _has_other_sign(remainder, y).select(quotient - 1, quotient)
    if not x.dtype.is_floating_point:
        return quotient
    return y.compare("eq", 0).select(x / y, quotient.apply("round"))


def _atan2(y: Value, x: Value) -> Value:
    rise, run = y.apply("abs"), x.apply("abs")
    # The quotient of two zeros, or of two infinities, would be NaN.
    on_diagonal = rise.compare("ne", 0).to(y.dtype)
    angle = rise.compare("eq", run).select(on_diagonal, rise / run).apply("atan")
    angle = _is_negative(x).select(angle.like(math.pi) - angle, angle)
    return _is_negative(y).select(angle.apply("neg"), angle)


def _ignoring_nan(name: str) -> Callable[[Value, Value], Value]:
    def apply(x: Value, y: Value) -> Value:
        return x.compare("ne", x).select(y, y.compare("ne", y).select(x, x.apply(name, y)))

    return apply


def _hard_sigmoid(x: Value) -> Value:
    if x.dtype == torch.float64:
        return (x + 3).apply("max", 0).apply("min", 6) / 6
    return x.derive(f"hard_sigmoid {x} alpha = {format_f32(1 / 6)} beta = 0.5")


for _name in _SAME_NAMES.split():
    _add_unary(_name, _function(_name))
for _name in "ceil", "floor", "round":
    _add_unary(_name, _rounding(_name))
for _name in "abs", "neg", "relu":
    _add_unary(_name, _function(_name))
_add_unary("trunc", _truncate)
_add_unary("hardswish", _function("hard_swish"))
_add_unary("hardsigmoid", _hard_sigmoid)
_add_unary("log2", lambda x: x.widen().apply("log") / math.log(2))
_add_unary("log10", lambda x: x.widen().apply("log") / math.log(10))
_add_unary("exp2", lambda x: x.like(2).apply("pow", x))
_add_unary("sign", lambda x: x.compare("gt", 0).to(torch.int8) - x.compare("lt", 0))
_add_unary("logical_not", lambda x: x.compare("eq", False))
_add_unary(
    "bitwise_not",
    lambda x: x.compare("eq", False) if x.dtype == torch.bool else x.apply("bitwise_xor", -1),
)

_add_binary([aten.mul.Tensor, aten.mul.Scalar], _function("mul", "min"))
_add_binary(
    [aten.div.Tensor, aten.div.Scalar, aten.true_divide.Tensor, aten.true_divide.Scalar],
    _function("div"),
)
_add_binary([aten.pow.Tensor_Tensor, aten.pow.Tensor_Scalar, aten.pow.Scalar], _function("pow"))
_add_binary([aten.maximum], _function("max", "max"))
_add_binary([aten.minimum], _function("min", "min"))
_add_binary([aten.fmod.Tensor, aten.fmod.Scalar], _function("rem"))
_add_binary(
    [aten.remainder.Tensor, aten.remainder.Scalar, aten.remainder.Scalar_Tensor], _remainder
)
_add_binary([aten.floor_divide], _floor_divide)
_add_binary([aten.atan2], _atan2)
_add_binary([aten.fmax], _ignoring_nan("max"))
_add_binary([aten.fmin], _ignoring_nan("min"))
_add_binary([aten.logical_and], _function("min", "min"))
_add_binary([aten.logical_or], _function("max", "max"))
_add_binary([aten.logical_xor], lambda x, y: x.compare("ne", y))
for _operator, _conversion in [
    (aten.bitwise_and, _function("bitwise_and", "min")),
    (aten.bitwise_or, _function("bitwise_or", "max")),
    (aten.bitwise_xor, _function("bitwise_xor")),
    (aten.__lshift__, _function("shift_left")),
    (aten.__rshift__, _function("shift_right")),
]:
    _add_binary([_operator.Tensor, _operator.Scalar], _conversion)
for _operator, _name in (aten.bitwise_left_shift, "left"), (aten.bitwise_right_shift, "right"):
    _add_binary([_operator.Tensor, _operator.Tensor_Scalar], _function(f"shift_{_name}"))


def _add_comparison(predicate: str) -> None:
    @converts(getattr(aten, predicate).Tensor, getattr(aten, predicate).Scalar)
    def compare(context: Context, x: Value, y: Operand) -> Value:
        dtype = _get_common_type(x, y)
        return context.align(x, dtype).compare(predicate, context.align(y, dtype))


for _name in "eq", "ne", "lt", "le", "gt", "ge":
    _add_comparison(_name)


@converts(aten.add.Tensor, aten.add.Scalar)
def _add(context: Context, x: Operand, y: Operand, alpha: Operand) -> Value:
    lhs, rhs, factor = _align_all(context, x, y, alpha)
    return _function("add", "max")(lhs, rhs if alpha == 1 else _function("mul", "min")(rhs, factor))


@converts(aten.sub.Tensor, aten.sub.Scalar)
def _sub(context: Context, x: Operand, y: Operand, alpha: Operand) -> Value:
    lhs, rhs, factor = _align_all(context, x, y, alpha)
    return lhs - (rhs if alpha == 1 else rhs * factor)


@converts(aten.div.Tensor_mode, aten.div.Scalar_mode)
def _divide(context: Context, x: Operand, y: Operand, rounding: str | None) -> Value:
    lhs, rhs = _align_all(context, x, y)
    if rounding == "floor":
        return _floor_divide(lhs, rhs)
    return _truncate(lhs / rhs) if rounding else lhs / rhs


@converts(aten.round.decimals)
def _round_to_decimals(_: Context, x: Value, decimals: int) -> Value:
    x, power = x.widen(), 10.0 ** abs(decimals)
    return (
        (x / power).apply("round") * power if decimals < 0 else (x * power).apply("round") / power
    )


@converts(aten.bucketize.Tensor)
def _bucketize(_: Context, x: Value, bounds: Value, __: bool, is_right: bool) -> Value:
    if not isinstance(bounds.numel, int) or bounds.numel > _MAX_BUCKETS:
        raise Unsupported("so many bounds need a binary search")
    dtype = torch.promote_types(x.dtype, bounds.dtype)
    is_above = bounds.to(dtype).compare("gt" if is_right else "ge", x.reshape([*x.shape, 1]))
    return is_above.compare("eq", False).to(torch.int64).reduce("sum", [x.rank]).reshape(x.shape)


@converts(aten.isnan)
def _is_nan(_: Context, x: Value) -> Value:
    return x.compare("ne", x)


@converts(aten.isinf)
def _is_infinite(_: Context, x: Value) -> Value:
    return x.apply("abs").compare("eq", math.inf) if x.dtype.is_floating_point else _is_nan(_, x)


@converts(aten.where.self)
def _where(context: Context, condition: Value, x: Value, y: Value) -> Value:
    return context.align(condition, torch.bool).select(context.align(x), context.align(y))


@converts(aten.masked_fill.Scalar, aten.masked_fill.Tensor)
def _masked_fill(context: Context, x: Value, mask: Value, filling: Operand) -> Value:
    return context.align(mask, torch.bool).select(context.align(filling), context.align(x))


def _fits_attribute(x: Value, *numbers: Any) -> bool:
    """nn's activations have parameters of f32."""
    return x.dtype.is_floating_point and all(
        _is_exact(number, torch.float32)
        if x.dtype == torch.float64
        else isinstance(number, int | float)
        for number in numbers
    )


@converts(aten.clamp, aten.clamp.Tensor, aten.hardtanh)
def _clamp(context: Context, x: Value, low: Operand, high: Operand) -> Value:
    x = context.align(x)
    bounds = -math.inf if low is None else low, math.inf if high is None else high
    if _fits_attribute(x, *bounds) and bounds[0] <= bounds[1]:
        return x.derive(f"clip {x} low = {format_f32(bounds[0])} high = {format_f32(bounds[1])}")
    for function, bound in ("max", low), ("min", high):
        if bound is not None:
            # An unsigned type would turn a negative bound into a large one.
            is_below = isinstance(bound, int) and not x.dtype.is_signed and bound < 0
            x = x.apply(function, context.align(0 if is_below else bound))
    return x


@converts(aten.gelu)
def _gelu(_: Context, x: Value, approximation: str) -> Value:
    return x.apply("gelu_tanh" if approximation == "tanh" else "gelu")


@converts(aten.leaky_relu)
def _leaky_relu(_: Context, x: Value, slope: Operand) -> Value:
    if _fits_attribute(x, slope):
        return x.derive(f"leaky_relu {x} alpha = {format_f32(slope)}")
    return x.compare("gt", 0).select(x, x * slope)


@converts(aten.elu)
def _elu(_: Context, x: Value, alpha: Operand, scale: Operand, input_scale: Operand) -> Value:
    if scale == input_scale == 1 and _fits_attribute(x, alpha):
        return x.derive(f"elu {x} alpha = {format_f32(alpha)}")
    x = x.widen()
    return (
        x.compare("gt", 0).select(x, (x * input_scale).apply("expm1") * alpha).apply("mul", scale)
    )


@converts(aten.softplus)
def _softplus(_: Context, x: Value, beta: Operand, threshold: Operand) -> Value:
    # From 20 on, the function and the line that PyTorch switches to are the same in f32.
    if beta == 1 and threshold == 20 and x.dtype != torch.float64:
        return x.apply("softplus")
    scaled = x.widen().apply("mul", beta)
    return scaled.compare("gt", threshold).select(x.widen(), scaled.apply("softplus") / beta)


@converts(aten.threshold_backward)
def _threshold_backward(context: Context, grad: Value, x: Value, threshold: Operand) -> Value:
    grad, x = context.align(grad), context.align(x)
    # oneDNN's own gradient multiplies by 0, and so would turn a hidden infinity into NaN.
    return x.compare("le", threshold).select(0, grad)


@converts(aten.hardtanh_backward)
def _hardtanh_backward(_: Context, grad: Value, x: Value, low: Operand, high: Operand) -> Value:
    return x.compare("le", low).select(0, x.compare("ge", high).select(0, grad))


@converts(aten._to_copy, prims.convert_element_type)
def _cast(context: Context, x: Value, *_: Any) -> Value:
    return x.to(context.dtype)


@converts(aten.view.dtype)
def _bitcast(context: Context, x: Value, dtype: torch.dtype) -> Value:
    if dtype.itemsize != x.dtype.itemsize or torch.bool in (dtype, x.dtype):
        raise Unsupported("nn casts bits only between numbers of one width")
    return context.graph.emit(f"bitcast {x} to {format_element(dtype)}", x.shape, dtype)
