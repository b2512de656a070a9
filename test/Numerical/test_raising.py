"""Ops as exporters spell them in pieces, beside near misses that compute something else."""

import math
import re
import subprocess

import numpy as np
from onnx_graph import Graph, Value

LOWEST = float(np.finfo(np.float32).min)


def check(g: Graph, raised: dict[str, int]) -> None:
    """Also checks the counts, without which a test could pass on the pieces alone."""
    g.check()
    if not g.runner.flags:
        command = ["nnopt-run", str(g.path), "--explain", "--threads", "1"]
        remarks = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        counts = {what: re.findall(rf"{what}: (\d+)", remarks) for what in raised}
        assert counts == {what: [str(count)] for what, count in raised.items()}, remarks


def mean(x: Value, *axes: int) -> Value:
    return x.op("ReduceMean", list(axes))


def test_activations(g: Graph) -> None:
    x = g.feed(3 * g.random.normal(3, 17))
    for root in (math.sqrt(2), 1.4):
        g.output(x * ((x / root).op("Erf") + 1.0) * 0.5)
    for cubic in (0.044715, 0.05):
        inner = (x + x.op("Pow", 3.0) * cubic) * math.sqrt(2 / math.pi)
        g.output(x * 0.5 * (inner.op("Tanh") + 1.0))
    for slope in (1.0, 1.702):
        g.output(x * (x * slope).op("Sigmoid"))
    for high in (6.0, 5.0):
        g.output(x * (x + 3.0).op("Clip", 0.0, high) / 6.0)
    g.output(x * x.op(f"HardSigmoid<alpha={1 / 6}>"))
    check(g, {"GELUs raised": 2, "SiLUs raised": 1, "hard swishes raised": 2})


def test_silu_as_a_post_op(g: Graph) -> None:
    convolved = g.conv(g.input(1, 8, 5, 5), (8, 8, 3, 3))
    product = g.input(5, 8).op("MatMul", g.filter(8, 8))
    for x in (convolved, product):
        g.output(x * x.op("Sigmoid"))
    check(g, {"SiLUs raised": 2, "ops merged as post-ops": 2})


def test_layer_norms(g: Graph) -> None:
    x = g.feed(g.random.normal(2, 8, 8) + 2)
    for axes, shape in (([2], [8]), ([1, 2], [8, 8]), ([2], [8, 1]), ([1], [8])):
        centered = x - mean(x, *axes)
        deviation = (mean(centered.op("Pow", 2.0), *axes) + 0.125).op("Sqrt")
        g.output(centered / deviation * g.normal(*shape) + g.normal(*shape))

    average = mean(x, 2)
    variance = (mean(x * x, 2) - average * average).op("Max", 0.0)
    scale = (variance + 0.125).op("Sqrt").op("Reciprocal") * g.normal(1, 1, 8)
    g.output(x * scale + (g.normal(8) - average * scale))

    centered = x - mean(x, 2)
    g.output(centered / (mean(centered * centered, 2).op("Sqrt") + 0.125))
    check(g, {"layer norms raised": 4})


def test_rms_norms(g: Graph) -> None:
    x = g.input(2, 8, 8)
    g.output(g.normal(8) * (x / (mean(x * x, 2) + 0.125).op("Sqrt")))
    g.output(x * ((mean(x.op("Pow", 2.0), 2) + 0.125).op("Pow", -0.5) * 3.0))
    g.output(x / ((x * x).op("ReduceSum", [2]) + 0.125).op("Sqrt"))
    check(g, {"RMS norms raised": 2})


def test_softmax(g: Graph) -> None:
    x = g.input(4, 4, 4)
    for maximum_axis, sum_axes in ((1, [1]), (2, [1]), (2, [1, 2])):
        exponentials = (x - x.op("ReduceMax", [maximum_axis])).op("Exp")
        g.output(exponentials / exponentials.op("ReduceSum", sum_axes))
    check(g, {"softmaxes raised": 2})


def heads(x: Value, order: str = "0, 2, 1, 3", bias: bool = True) -> Value:
    """Projects a batch of two onto three heads of size eight."""
    projected = x.op("MatMul", x.graph.filter(24, 24))
    if bias:
        projected = projected + x.graph.normal(24)
    return projected.op("Reshape", [2, -1, 3, 8]).op(f"Transpose<perm=[{order}]>")


def join(x: Value) -> Value:
    return x.op("Transpose<perm=[0, 2, 1, 3]>").op("Reshape", [2, -1, 24])


def keys_to_keep(g: Graph) -> Value:
    """One query has no key at all."""
    keep = g.random.normal(2, 1, 5, 7) > -0.5
    keep[1, 0, 2] = False
    return g.feed(keep)


def test_self_and_cross_attention(g: Graph) -> None:
    x, memory = g.input(2, 5, 24), g.input(2, 7, 24)
    for source, length in ((x, 5), (memory, 7)):
        scores = heads(x).op("MatMul", heads(source, "0, 2, 3, 1", bias=False)) / math.sqrt(8)
        weights = (scores + g.input(2, 1, 1, length)).op("Softmax")
        join(weights.op("MatMul", heads(source)))
    check(g, {"attention blocks raised": 2, "projections merged for attention": 5})


def test_guard_against_masked_rows(g: Graph) -> None:
    q, k, v = g.input(2, 3, 5, 8), g.input(2, 3, 8, 7), g.input(2, 3, 7, 8)
    keep = keys_to_keep(g)
    for fill in (-math.inf, LOWEST):
        scores = (q * 0.6).op("MatMul", k * 0.6) + keep.op("Where", 0.0, fill)
        weights = scores.op("Softmax")
        join(weights.op("IsNaN").op("Where", 0.0, weights).op("MatMul", v))
    check(g, {"attention blocks raised": 2})


def test_masks_that_select(g: Graph) -> None:
    q, k, v = g.input(2, 3, 5, 8), g.input(2, 3, 8, 7), g.input(2, 3, 7, 4)
    keep = keys_to_keep(g)

    def attend(scores: Value) -> None:
        scores.op("Softmax").op("MatMul", v)

    def as_floats(condition: Value) -> Value:
        return condition.op("Cast<to=1>")

    for fill in (LOWEST, -1e9, -10.0):
        attend(keep.op("Where", q.op("MatMul", k), fill))
    attend(keep.op("Not").op("Where", LOWEST, q.op("MatMul", k) + g.normal(3, 5, 7)))
    attend(as_floats(keep) * q.op("MatMul", k) + as_floats(keep.op("Not")) * LOWEST)
    causal = np.tri(5, 7, -1, dtype=np.float32)
    for fill in (LOWEST, -1e9, -1.0):
        attend(q.op("MatMul", k) * causal + (1 - causal) * fill)
    check(g, {"attention blocks raised": 6})


def test_keras_attention(g: Graph) -> None:
    """Its einsums reshape in several steps, and its softmax masks the weights again."""
    q, k, v = g.input(6, 5, 8), g.input(6, 8, 7), g.input(2, 3, 7, 4)
    keep = keys_to_keep(g)
    kept, dropped = keep.op("Cast<to=1>"), keep.op("Not").op("Cast<to=1>")
    for again in (kept, dropped):
        scores = q.op("MatMul", k).op("Reshape", [2, 3, 5, 7, 1]).op("Squeeze", [4])
        weights = (kept * scores + dropped * -1e9).op("Softmax")
        (again * weights + dropped * 0.0).op("MatMul", v)
    check(g, {"attention blocks raised": 1})


def test_masks_in_two_shapes(g: Graph) -> None:
    """As in Swin: a bias for each head, and then a mask for each window."""
    q, k, v = g.input(4, 3, 5, 8), g.input(4, 3, 8, 5), g.input(4, 3, 5, 8)
    biased = (q.op("MatMul", k) - g.normal(3, 5, 5)) * 0.5
    masked = biased.op("Reshape", [2, 2, 3, 5, 5]) + g.normal(2, 1, 5, 5)
    masked.op("Reshape", [4, 3, 5, 5]).op("Softmax").op("MatMul", v)
    check(g, {"attention blocks raised": 1})
