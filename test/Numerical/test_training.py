"""One training step of a small network, against finite differences of its loss."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest
import reference
from harness import Array, Random, Runner
from nn_function import FORMATS, Function, Value, lay_out
from reference import Lrn, Window

pytestmark = pytest.mark.parametrize("data_format", FORMATS)

CONV = Window.dense([3, 3], pad=1)
MAX_POOL = Window.dense([3, 3], stride=2, pad=1)
AVG_POOL = Window.dense([2, 2])
LRN = Lrn(5)
EPSILON = 0.125

_random = Random()
VARIABLES = {
    "x": _random.normal(2, 2, 6, 5),
    "w1": _random.filter(8, 2, 3, 3),
    "b1": _random.normal(8),
    "gamma": _random.positive(8),
    "beta": _random.normal(8) / 2,
    "w2": _random.filter(4, 4, 3, 3),
    "b2": _random.normal(4),
}
TARGET = _random.normal(2, 4, 2, 2)


def compute_loss(v: dict[str, Array]) -> Array:
    y = reference.conv(v["x"], v["w1"], CONV) + v["b1"][:, None, None]
    y = reference.batch_norm(y, v["gamma"], v["beta"], *reference.batch_statistics(y), EPSILON)
    y = reference.max_pool(LRN(np.maximum(y, 0)), MAX_POOL)
    y = reference.conv(y, v["w2"], CONV) + v["b2"][:, None, None]
    return np.asarray(np.sum((reference.avg_pool(y, AVG_POOL) - TARGET) ** 2) / 2)


@cache
def compute_gradient(name: str) -> Array:
    return reference.gradient(lambda v: compute_loss({**VARIABLES, name: v}), VARIABLES[name])


def write_step(f: Function, data_format: str) -> None:
    def op(name: str, operands: list[Value], clauses: str = "", *shape: int) -> Value:
        laid_out = lay_out(np.empty(shape), data_format).shape if shape else ()
        return f.op(f"{name}<{data_format}>", operands, clauses, laid_out)

    def conv_backward(
        layer: int, x: Value, w: Value, dy: Value, size: list[int], clauses: str
    ) -> Value:
        dw = compute_gradient(f"w{layer}")
        f.expect_op(f"conv_filter_grad<{data_format}>", [x, dy], f"kernel = [3, 3] {clauses}", dw)
        f.expect_op(f"bias_grad<{data_format}>", [dy], "", compute_gradient(f"b{layer}"))
        clauses = f"input_size = {size} {clauses}"
        return f.op(f"conv_input_grad<{data_format}>", [dy, w], clauses, x.shape)

    x, target = (f.feed(lay_out(array, data_format)) for array in (VARIABLES["x"], TARGET))
    w1, b1, gamma, beta, w2, b2 = (f.feed(v) for name, v in VARIABLES.items() if name != "x")
    running = f.constant(np.ones(8, np.float32))
    grouped, epsilon = f"{CONV.clauses} groups = 2", f"epsilon = {EPSILON}"
    max_window, avg_window = (f"kernel = {w.kernel} {w.clauses}" for w in (MAX_POOL, AVG_POOL))
    vector = (gamma.shape, "f32")

    first = op("bias_add", [op("conv", [x, w1], CONV.clauses, 2, 8, 6, 5), b1])
    normal, mean, variance, _, _ = f.ops(
        f"batch_norm<{data_format}>",
        [first, gamma, beta, running, running],
        f"{epsilon} mode = <training>",
        (first.shape, "f32"),
        *[vector] * 4,
    )
    active = f.op("relu", [normal])
    response = op("lrn", [active], f"{LRN.clauses} mode = <training>")
    pooled = op("max_pool", [response], max_window, 2, 8, 3, 3)
    second = op("bias_add", [op("conv", [pooled, w2], grouped, 2, 4, 3, 3), b2])
    error = f.op("sub", [op("avg_pool", [second], avg_window, 2, 4, 2, 2), target])
    twice_loss = np.full((1, 1, 1, 1), 2 * compute_loss(VARIABLES))
    f.expect_op("reduce<sum>", [f.op("mul", [error, error])], "axes = [0, 1, 2, 3]", twice_loss)

    grad = op("avg_pool_grad", [error], f"input_size = [3, 3] {avg_window}", 2, 4, 3, 3)
    grad = conv_backward(2, pooled, w2, grad, [3, 3], grouped)
    grad = op("max_pool_grad", [response, grad], max_window)
    grad = op("lrn_grad", [active, response, grad], LRN.clauses)
    grad = f.op("relu_grad", [normal, grad])
    grad, dgamma, dbeta = f.ops(
        f"batch_norm_grad<{data_format}>",
        [first, grad, gamma, mean, variance],
        epsilon,
        (first.shape, "f32"),
        *[vector] * 2,
    )
    f.expect(dgamma, compute_gradient("gamma"))
    f.expect(dbeta, compute_gradient("beta"))
    grad = conv_backward(1, x, w1, grad, [6, 5], CONV.clauses)
    f.expect(grad, lay_out(compute_gradient("x"), data_format))


def test_gradients_agree_with_finite_differences(f: Function, data_format: str) -> None:
    write_step(f, data_format)
    f.check()


def test_backward_ops_run_on_onednn(tmp_path: Path, data_format: str) -> None:
    f = Function(Runner(tmp_path, []))
    write_step(f, data_format)
    backward = [p for p in f.runner.trace(f.save(), f.inputs) if "backward" in p.direction]
    assert {(p.kind, p.direction) for p in backward} == {
        ("batch_normalization", "backward"),
        ("convolution", "backward_data"),
        ("convolution", "backward_weights"),
        ("eltwise", "backward_data"),
        ("lrn", "backward_data"),
        ("pooling", "backward_data"),
    }
    for primitive in backward:
        if primitive.direction == "backward_weights":
            assert "bia:f32" in primitive.tensors, "the bias gradient was not merged"
