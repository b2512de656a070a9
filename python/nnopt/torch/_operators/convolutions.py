"""Matrix products, convolutions, and the gradients of convolutions."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from .._graph import Operand, Value
from .._specs import Shape, Unsupported, is_static
from .._text import format_integers
from .table import Context, Results, aten, converts, per_dimension


@converts(aten.mm, aten.bmm)
def _matmul(_: Context, x: Value, y: Value) -> Value:
    return x.matmul(y)


@converts(aten.addmm, aten.baddbmm)
def _matmul_and_add(
    context: Context, bias: Value, x: Value, y: Value, beta: Operand, alpha: Operand
) -> Value:
    product = x.matmul(y) if alpha == 1 else x.matmul(y) * alpha
    # With a factor of 0, even NaN in the bias is ignored.
    if beta == 0:
        return product
    return product + (context.align(bias) if beta == 1 else context.align(bias) * beta)


@dataclasses.dataclass(frozen=True)
class _Window:
    strides: list[int]
    pads: list[int]
    dilations: list[int]
    groups: int

    @staticmethod
    def get(filter: Value, strides: Any, pads: Any, dilations: Any, groups: int) -> "_Window":
        if not filter.dtype.is_floating_point or not is_static([*filter.shape, groups]):
            raise Unsupported("a filter must have floats, and a static shape")
        strides, pads, dilations = (
            per_dimension(each, filter.rank - 2) for each in (strides, pads, dilations)
        )
        return _Window(strides, pads, dilations, groups)

    def format(self, end_pads: Sequence[int] | None = None) -> str:
        pads = [*self.pads, *(self.pads if end_pads is None else end_pads)]
        return (
            f"strides = {format_integers(self.strides)} pads = {format_integers(pads)} "
            f"dilations = {format_integers(self.dilations)} groups = {self.groups}"
        )

    def convolve(self, x: Value, filter: Value, shape: Shape) -> Value:
        return x.derive(f"conv<NCHW> {x}, {filter} {self.format()}", shape)

    def spread(self, grad: Value, filter: Value, shape: Shape) -> Value:
        """Returns the gradient of an input of this shape."""
        if is_static(shape[2:]):
            text = f"conv_input_grad<NCHW> {grad}, {filter} input_size = {list(shape[2:])}"
            return grad.derive(f"{text} {self.format()}", shape)
        # The rows that no window reaches are not known, so this adds the most that there can be.
        extra = [stride - 1 for stride in self.strides]
        sizes = zip(grad.shape[2:], filter.shape[2:], *dataclasses.astuple(self)[:3], strict=True)
        full = [
            size * stride + (taps - 1) * dilation - pad
            for size, taps, stride, pad, dilation in sizes
        ]
        text = f"{self.format([0] * len(extra))} output_padding = {extra}"
        result = grad.derive(f"conv_transpose<NCHW> {grad}, {filter} {text}", (*shape[:2], *full))
        for dim in range(2, len(shape)):
            result = result.slice(dim, 0, shape[dim])
        return result


@converts(aten.convolution)
def _convolution(
    context: Context,
    x: Value,
    filter: Value,
    bias: Value | None,
    strides: Any,
    pads: Any,
    dilations: Any,
    is_transposed: bool,
    output_pads: Any,
    groups: int,
) -> Value:
    window = _Window.get(filter, strides, pads, dilations, groups)
    if is_transposed:
        extra = format_integers(per_dimension(output_pads, x.rank - 2))
        text = f"conv_transpose<NCHW> {x}, {filter} {window.format()} output_padding = {extra}"
        result = x.derive(text, context.shape)
    else:
        result = window.convolve(x, filter, context.shape)
    return result.derive(f"bias_add<NCHW> {result}, {bias.to(x.dtype)}") if bias else result


@converts(aten.convolution_backward)
def _convolution_backward(
    _: Context,
    grad: Value,
    x: Value,
    filter: Value,
    __: Any,
    strides: Any,
    pads: Any,
    dilations: Any,
    is_transposed: bool,
    output_pads: Any,
    groups: int,
    ___: Sequence[bool],
) -> Results:
    window = _Window.get(filter, strides, pads, dilations, groups)
    extra = per_dimension(output_pads, x.rank - 2)
    if is_transposed and any(pad >= step for pad, step in zip(extra, window.strides, strict=True)):
        raise Unsupported("the output's padding is a stride or more")
    # A transposed convolution is an ordinary one with its input and its result exchanged.
    large, small = (grad, x) if is_transposed else (x, grad)
    kernel = f"kernel = {list(filter.shape[2:])} {window.format()}"
    return (
        (window.convolve if is_transposed else window.spread)(grad, filter, x.shape),
        x.derive(f"conv_filter_grad<NCHW> {large}, {small} {kernel}", filter.shape),
        x.derive(f"bias_grad<NCHW> {grad}", grad.shape[1:2]),
    )
