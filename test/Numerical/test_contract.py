"""The promises of docs/numerics.md that no test of an op or a kernel holds."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from harness import Runner
from nn_function import Function
from onnx_graph import Graph

import nnopt

NAN, INF = np.nan, np.inf
ONEDNN = ["--disable=native-kernels"]


def run(f):
    return f.runner.run(f.save(), f.inputs)


def assert_same_bits(actual, expected):
    for got, wanted in zip(actual, expected, strict=True):
        np.testing.assert_array_equal(got.view(np.uint32), wanted.view(np.uint32), strict=True)


def test_arithmetic_on_special_values(f):
    values = np.float32([NAN, INF, -INF, 0, 1, -3e38] * 8)
    x, zero = f.feed(values), f.constant(np.float32([0]))
    with np.errstate(all="ignore"):
        f.expect(f.op("mul", [x, zero]), values * 0)
        f.expect(f.op("div", [x, zero]), values / 0)
        f.expect(f.op("sub", [x, x]), values - values)
        f.expect(f.op("div", [x, x]), values / values)
        f.expect(f.op("add", [x, x]), values + values)
    f.check()


def test_onednn_drops_nan(tmp_path):
    f = Function(Runner(tmp_path, ONEDNN))
    x = f.feed(np.full((4, 16), NAN, np.float32))
    f.expect_op("relu", [x], "", np.zeros(x.shape))
    f.expect_op("hard_sigmoid", [x], "alpha = 0.25 beta = 0.5", np.ones(x.shape))
    f.expect_op("clip", [x], "low = -1.0 high = 6.0", np.full(x.shape, -1))
    lowest = np.finfo(np.float32).min
    for window, most in ([NAN, 1], 1), ([NAN, NAN], lowest), ([-INF, -INF], lowest):
        image = f.feed(np.repeat(np.float32(window), 16).reshape(1, 1, 2, 16))
        f.expect_op("max_pool<NHWC>", [image], "kernel = [1, 2]", np.full((1, 1, 1, 16), most))
    f.check()


def test_softmax_keeps_nan_within_its_row(f):
    values = np.zeros((4, 16), np.float32)
    values[:3, 5] = NAN, INF, -INF
    f.output(f.op("softmax", [f.feed(values)], "axis = 1"))
    (result,) = run(f)
    assert np.isnan(result[:2]).any(axis=1).all()
    weights = np.exp(values[2:])
    np.testing.assert_allclose(result[2:], weights / weights.sum(1, keepdims=True), 1e-6)


def test_strict_math_keeps_denormals(f):
    f.runner.flags = [*f.runner.flags, "--strict-math"]
    # Multiples of the least float, so that every result is exact.
    values = np.arange(1, 129, dtype=np.uint32).view(np.float32).reshape(16, 8)
    x, ones = f.feed(values), np.ones((8, 8), np.float32)
    f.output(f.op("relu", [x]))
    f.output(f.op("add", [x, x]))
    f.output(f.op("matmul", [x, f.constant(ones)]))
    f.output(f.op("matmul", [x, f.feed(ones)]))
    f.output(f.op("reduce<sum>", [x], "axes = [1]", (16, 1)))
    units = values.view(np.uint32)
    sums = units.sum(1, dtype=np.uint32, keepdims=True)
    products = np.repeat(sums, 8, 1)
    assert_same_bits(run(f), [units, 2 * units, products, products, sums])


def test_a_denormal_epsilon_is_kept(f):
    mask, epsilon = np.float32([[0, 1] * 8] * 4), np.float32([1e-44])
    shifted = f.op("add", [f.feed(mask), f.constant(epsilon)])
    f.expect(f.op("log", [shifted]), np.log(mask + epsilon))
    f.check()


def test_moving_data_keeps_denormals_and_the_sign_of_zero(f):
    values = np.float32([[0.0, -0.0, 1e-40, -1e-44] * 4] * 4)
    x = f.feed(values)
    f.output(f.op("transpose", [x], "by [1, 0]", (16, 4)))
    f.output(f.op("concat", [x, x], "axis = 1", (4, 32)))
    assert_same_bits(run(f), [values.T, np.hstack([values, values])])


def test_half_precision(f):
    ones = f.feed(np.ones((1, 4096, 1, 1), np.float16))
    f.expect_op("conv<NCHW>", [ones, ones], "", np.full((1, 1, 1, 1), 4096))
    for element, first in ("f16", 2048), ("bf16", 256):
        # From here on, the type has only even integers.
        ties = f.feed(np.float32([first + 1, first + 3]))
        f.expect(f.cast(f.cast(ties, element), "f32"), [first, first + 4])
    f.check()


def save_network(folder):
    """Has native and oneDNN kernels, Winograd's algorithm, a long sum and a generated loop."""
    g = Graph(Runner(folder, []))
    x = g.conv(g.input(1, 32, 24, 24), (32, 32, 3, 3), "pads=[1,1,1,1]").op("Relu")
    x = x.op("ConvTranspose<strides=[2,2]>", g.filter(32, 16, 2, 2)).op("Sin")
    x.op("ReduceMean")
    x.op("GlobalAveragePool").op("Flatten").op("MatMul", g.filter(16, 10)).op("Softmax")
    g.output(x)
    g.check()
    return g.path, g.inputs["x0"]


def test_runs_and_callers_give_the_same_bits(tmp_path):
    path, x = save_network(tmp_path)
    first = Runner(tmp_path, []).run(path, [x], threads=3)
    model = nnopt.compile(path, threads=3)
    # What an earlier run left in the arena must not matter.
    model(np.full_like(x, NAN))
    with ThreadPoolExecutor(3) as pool:
        for results in pool.map(model, [x] * 12):
            assert_same_bits(results, first)


def test_a_librarys_kernels_give_the_same_bits_as_the_jits(tmp_path):
    g = Graph(Runner(tmp_path, []))
    x = g.conv(g.input(1, 32, 24, 24), (32, 32, 3, 3), "pads=[1,1,1,1]").op("Relu")
    x.op("ConvTranspose<strides=[2,2]>", g.filter(32, 16, 2, 2))
    g.check()
    model, library = nnopt.compile(g.path, threads=3), g.path.with_suffix(".so")
    model.save(library)
    assert_same_bits([nnopt.load(library, threads=3)(**g.inputs)], [model(**g.inputs)])


def test_generated_loops_ignore_the_number_of_threads(tmp_path):
    f = Function(Runner(tmp_path, []))
    x = f.op("sin", [f.feed(f.random.normal(7, 20011))])
    f.output(x)
    f.output(f.op("reduce<sum>", [x], "axes = [0, 1]", (1, 1)))
    alone = f.runner.run(f.save(), f.inputs, threads=1)
    assert_same_bits(f.runner.run(f.save(), f.inputs, threads=3), alone)


@pytest.mark.parametrize(
    "setting", ["ONEDNN_DEFAULT_FPMATH_MODE=ANY", "KMP_LIBRARY=serial", "OMP_THREAD_LIMIT=2"]
)
def test_the_environment_costs_no_accuracy(tmp_path, monkeypatch, setting):
    monkeypatch.setenv(*setting.split("="))
    g = Graph(Runner(tmp_path, ONEDNN))
    g.input(64, 64).op("MatMul", g.feed(g.random.filter(64, 64)))
    g.check(threads=4)


SECOND_CALLER = """
import sys, concurrent.futures, numpy as np, nnopt
model, x = nnopt.compile(sys.argv[1], threads=4), np.ones((64, 64), np.float32)
assert (model(x, x) == 64).all()
print(concurrent.futures.ThreadPoolExecutor().submit(model, x, x).exception())
"""


def test_a_caller_that_is_denied_threads_gets_an_error(tmp_path):
    f = Function(Runner(tmp_path, []))
    f.output(f.op("matmul", [f.feed(f.random.normal(64, 64)) for _ in range(2)]))
    env = {**os.environ, "KMP_DEVICE_THREAD_LIMIT": "5"}
    command = [sys.executable, "-c", SECOND_CALLER, f.save()]
    printed = subprocess.check_output(command, env=env, text=True, timeout=300)
    assert "fewer than the model's 4 threads" in printed
