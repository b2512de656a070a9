"""Strassen's algorithm, against f64, with each instruction set that the host has."""

import numpy as np
import pytest
from harness import Runner
from onnx_graph import Graph
from test_native_kernels import list_kernels

# The bound of docs/kernels.md.
ERROR = 3e-6


@pytest.fixture(params=["ALL", "AVX2", "SSE41"])
def runner(request, tmp_path, monkeypatch):
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", request.param)
    return Runner(tmp_path, ["--force-data-format=NHWC", "--disable=onednn-first"])


def run(g, count, threads=1):
    """Returns the results, once it is clear that `count` layers use the algorithm."""
    g.save()
    model, inputs = g.path, list(g.inputs.values())
    assert sum("strassen" in each for each in list_kernels(g.runner, model, inputs)) == count
    return g.runner.run(model, inputs, threads)


def assert_within_bound(got, wanted, axis=None):
    error = np.linalg.norm(got - wanted, axis=axis)
    assert np.all(error <= ERROR * np.linalg.norm(wanted, axis=axis))


@pytest.mark.parametrize("threads", [1, 3])
def test_products_stay_within_the_bound(g, threads):
    expected = []
    for rows, depth, columns in [
        (97, 384, 1568),
        (301, 800, 416),
        (450, 1568, 384),
        (99, 409, 777),
        (290, 781, 430),
    ]:
        x, w = g.random.normal(rows, depth), g.random.normal(depth, columns) / 16
        b, residual = g.random.normal(columns), g.random.normal(rows, columns)
        y = x.astype(np.float64) @ w + b
        (g.feed(x).op("MatMul", w) + b).op("Relu")
        # This sum overwrites its operand.
        (g.feed(x).op("Gemm<transB=1>", w.T.copy(), b) + g.feed(residual).op("Abs")).op("Abs")
        expected += [np.maximum(y, 0), np.abs(y + np.abs(residual))]
    for got, wanted in zip(run(g, len(expected), threads), expected, strict=True):
        assert_within_bound(got, wanted)


@pytest.mark.parametrize("inputs, outputs", [(384, 448), (408, 424)])
def test_a_strided_convolution(g, inputs, outputs):
    x, w = g.random.normal(3, inputs, 13, 14), g.random.filter(outputs, inputs, 1, 1)
    g.feed(x).op("Conv<strides=[2,3]>", w)
    wanted = np.einsum("nchw,oc->nohw", x[..., ::2, ::3].astype(np.float64), w[..., 0, 0])
    assert_within_bound(run(g, 1)[0], wanted)


def test_no_size_spoils_its_neighbour(g):
    """Rows, terms and columns each differ by many orders of magnitude, or are zero."""
    rows, terms, columns = (10 ** (2 * g.random.normal(size)) for size in (100, 384, 384))
    rows[7] = columns[9] = 0
    x = g.random.normal(100, 384) * terms
    w = g.random.normal(384, 384) / np.sqrt(terms)[:, None]
    x /= np.sqrt(terms)
    g.feed(x * rows[:, None]).op("MatMul", w)
    g.feed(x).op("MatMul", w * columns)
    by_row, by_column = run(g, 2)
    assert_within_bound(by_row, (x * rows[:, None]).astype(np.float64) @ w, axis=1)
    assert_within_bound(by_column, x.astype(np.float64) @ (w * columns), axis=0)


def test_what_is_not_finite_stays_in_its_row(g):
    x, w = g.random.normal(100, 384), g.random.normal(384, 384)
    x[4, 200], x[11, 3] = np.nan, np.inf
    g.feed(x).op("MatMul", w)
    (got,) = run(g, 1)
    is_finite = np.isfinite(x).all(1)
    assert not np.isfinite(got[~is_finite]).any()
    assert_within_bound(got[is_finite], x[is_finite].astype(np.float64) @ w, axis=1)


def test_the_largest_floats(g):
    x, w = g.random.normal(100, 384), g.random.normal(384, 384) / 256
    x[4, 200] = np.finfo(np.float32).min
    x[10:14] *= np.float32([5e35, 1e36, 1e37, 5e37])[:, None]
    g.feed(x).op("MatMul", w)
    assert_within_bound(run(g, 1)[0], x.astype(np.float64) @ w, axis=1)


def test_independent_products_in_one_matrix(g):
    x, w = g.random.normal(100, 384), g.random.normal(384, 384)
    w[:192, 192:] = w[192:, :192] = 0
    x[:, 192:] *= 1e-6
    g.feed(x).op("MatMul", w)
    assert_within_bound(run(g, 0)[0], x.astype(np.float64) @ w, axis=0)


@pytest.mark.parametrize("flags, is_one_signed", [(["--strict-math"], False), ([], True)])
def test_exact_sums_on_request(tmp_path, flags, is_one_signed):
    g = Graph(Runner(tmp_path, ["--disable=onednn-first", *flags]))
    x, w = g.random.normal(100, 384), g.random.normal(384, 384)
    if is_one_signed:
        w[:, 5] = np.arange(384) == 17
    g.feed(x).op("MatMul", w)
    assert_within_bound(run(g, 0)[0], x.astype(np.float64) @ w)
