"""Chains that merge into a convolution or a matmul, and chains that nearly do."""

import numpy as np
import pytest
import reference
from nn_function import FORMATS, Function, lay_out
from onnx_graph import Graph, Value


def conv(x: Value) -> Value:
    """Keeps the shape of a tensor with eight channels."""
    return x.graph.conv(x, (8, 8, 3, 3), "pads=[1,1,1,1]")


def test_activations(g: Graph) -> None:
    x = g.input(1, 8, 4, 5)
    for operator in (
        "Relu",
        "LeakyRelu<alpha=0.2>",
        "Elu<alpha=0.5>",
        "Sigmoid",
        "Tanh",
        "HardSwish",
        "HardSigmoid<alpha=0.3, beta=0.4>",
        "Gelu",
        'Gelu<approximate="tanh">',
        "Exp",
        "Neg",
        "Erf",
    ):
        conv(x).op(operator)
    conv(x).op("Relu").op("Clip", -1.0, 0.5)
    conv(x).op("Clip", 1.0, -1.0)
    (conv(x).op("Abs") + 1.0).op("Sqrt")
    g.check()


def test_post_ops_behind_a_reshape(g: Graph) -> None:
    x = g.input(6, 8)

    def reshaped(*shape: int) -> Value:
        return x.op("MatMul", g.filter(8, 6)).op("Reshape", list(shape))

    ((reshaped(2, 3, 6) + g.normal(6)).op("Gelu") * 0.5).op("Add", g.input(2, 3, 6))
    g.output(reshaped(6, 2, 3) + g.normal(2, 3))
    g.output(reshaped(6, 2, 3) + g.normal(3))
    g.output(reshaped(2, 3, 6) + g.normal(2, 3, 1))
    g.output(reshaped(2, 3, 6) - reshaped(2, 3, 6))
    g.output(reshaped(1, 6, 6) + g.normal(2, 6, 6))
    g.check()


def test_residuals(g: Graph) -> None:
    x = g.input(2, 8, 4, 4)
    (conv(x) + conv(x)).op("Relu")
    g.output(conv(x).op("Relu") + conv(x).op("Tanh"))
    g.output(conv(x) + conv(x) + conv(x))
    g.output(conv(x) - conv(x))
    g.output(x.op("Tanh") - conv(x))
    g.output(conv(x) + g.normal(2, 8, 4, 4))
    g.check()


def test_residuals_that_must_survive(g: Graph) -> None:
    x, skip = g.input(2, 8, 4, 4), g.input(2, 8, 4, 4)
    g.output((conv(x) + skip) * skip)
    g.output(x + conv(x))

    own_input = conv(x)
    (conv(own_input) + own_input).op("Relu")
    read_later = conv(x)
    (conv(x) + read_later).op("Concat<axis=1>", read_later)
    g.output(conv(x) + g.output(conv(x)))
    added_twice = conv(x)
    g.output((conv(x) + added_twice).op("Relu") + added_twice)
    viewed = conv(x)
    flat = viewed.op("Flatten")
    g.output((conv(x) + viewed).op("Flatten") * flat)
    g.check()


def test_intermediates_that_are_needed(g: Graph) -> None:
    x = g.input(2, 8, 4, 4)
    g.output(conv(x)).op("Relu")
    g.output(conv(x).op("Relu")).op("Tanh")
    doubled = conv(x)
    g.output(doubled + doubled)
    gated = conv(x)
    g.output(gated * gated.op("Sigmoid"))
    feeds_its_residual = conv(x)
    g.output(feeds_its_residual + conv(feeds_its_residual.op("Relu")))
    g.check()


def test_operands_that_broadcast(g: Graph) -> None:
    x = g.input(8, 8, 8, 8)
    for shape in ((), (8,), (8, 1), (8, 1, 1), (8, 1, 1, 1), (8, 8, 1, 1), (8, 1, 8, 8)):
        (g.conv(x, (8, 8, 1, 1), bias=False) + g.input(*shape)).op("Relu")
    g.output(g.conv(x, (8, 1, 3, 3), "group=8") * g.input(8, 8, 1, 1))
    g.output(g.conv(x, (8, 8, 1, 1)).op("Relu") / g.positive(8, 1, 1) - g.normal(8, 1, 1))
    # Here the convolution is the operand that broadcasts.
    g.output(g.conv(g.input(1, 2, 3, 3), (8, 2, 3, 3)) + x)
    g.check()


def test_matmul_chains(g: Graph) -> None:
    x, batched = g.input(6, 6), g.input(6, 6, 6)
    x.op("Gemm", g.filter(6, 6), g.normal(6)).op("Dropout", 0.5).op("Relu")
    (x.op("MatMul", g.filter(6, 6)) + g.input(6)).op("Gelu")
    (x.op("MatMul", g.filter(6, 6)) + g.input(6, 1)).op("Relu")
    g.output(x.op("MatMul", x).op("Tanh") + x)
    hidden = x.op("MatMul", g.filter(6, 6))
    g.output(hidden.op("MatMul", g.filter(6, 6)) + hidden)
    g.output(batched.op("MatMul", g.filter(6, 6)) * g.input(6, 1, 6) + batched)
    g.output(x.op("MatMul", g.filter(6, 6)) + batched)
    g.check()


@pytest.mark.parametrize("data_format", FORMATS)
def test_bias_in_either_format(f: Function, data_format: str) -> None:
    window = reference.Window.dense([3, 3], pad=1)
    x, bias = f.random.normal(4, 4, 4, 4), f.random.normal(4)
    image = f.feed(lay_out(x, data_format))
    for bias_format, axis in zip(FORMATS, (1, 3), strict=True):
        for vector in (f.constant(bias), f.feed(bias)):
            w = f.random.filter(4, 4, 3, 3)
            y = f.op(f"conv<{data_format}>", [image, f.constant(w)], window.clauses)
            y = f.op(f"bias_add<{bias_format}>", [y, vector])
            convolved = lay_out(reference.conv(x, w, window), data_format)
            wanted = convolved + np.moveaxis(bias.reshape(1, 4, 1, 1), 1, axis)
            f.expect_op("relu", [y], "", np.maximum(wanted, 0))
    f.check()


@pytest.mark.parametrize("is_last", [False, True])
def test_residual_is_also_returned_through_a_reshape(g, is_last):
    """The sum would like to overwrite the residual, in the buffer of the sum's output."""
    x = g.input(6, 8)
    residual = x.op("MatMul", g.filter(8, 8))
    flat = residual.op("Reshape", [48])
    x.op("MatMul", g.filter(8, 8)) + residual
    if is_last:
        flat.op("Identity")
    g.check()
