"""Calls that open code cannot serve, and that still get the right answer or a clear error."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from small_models import parse

import nnopt


def test_a_size_may_outgrow_a_float(compiled_shapes):
    model = nnopt.compile(
        parse("""(float[N] x) => (int64[1] y) <float[1] up = {160}, float[1] down = {441}> {
          n = Shape(x)
          real = Cast<to=1>(n)
          product = Mul(real, up)
          quotient = Div(product, down)
          rounded = Ceil(quotient)
          y = Cast<to=7>(rounded)
        }""")
    )
    for length in 100, 441_001, 441_001, 200:
        assert model(np.zeros(length, np.float32)) == np.ceil(np.float32(length) * 160 / 441)
    assert [list(shape) for shape in compiled_shapes] == [[-1], [441_001]]


def test_a_computed_size_may_be_minus_one():
    model = nnopt.compile(
        parse("""(float[N,M] x) => (float[?,?] y) <int64[1] one = {1}, int64[1] rest = {-1}> {
          n = Shape<end=1>(x)
          many = Greater(n, one)
          rows = Where(many, rest, one)
          m = Shape<start=1>(x)
          shape = Concat<axis=0>(rows, m)
          y = Reshape(x, shape)
        }""")
    )
    for rows in 1, 2:
        x = np.arange(3 * rows, dtype=np.float32).reshape(rows, 3)
        assert_array_equal(model(x), x, strict=True)


def test_ir_repeats_a_dynamic_one(tmp_path):
    (path := tmp_path / "sum.mlir").write_text("""!t = tensor<?x4xf32>
      func.func @main(%a: !t, %b: !t) -> !t {
        %0 = nn.add %a, %b : !t
        return %0 : !t
      }""")
    model, x = nnopt.compile(path), np.arange(12, dtype=np.float32).reshape(3, 4)
    assert_array_equal(model(x, x[:1]), x + x[:1])
    with pytest.raises(nnopt.Error, match="the sizes do not fit"):
        model(x, x[:2])


def test_a_check_on_data_does_not_excuse_a_divisor():
    """The arg max shows that `u` has a row, and the concatenation that `x` has as many."""
    model = nnopt.compile(
        parse("""(float[N,4] x, float[J,4] y, int64[2] s, float[M] z)
              => (int64[?,?] best, float[?,?] joined, float[?,?] rows) <int64[1] rest = {-1}> {
          u = Reshape(y, s)
          best = ArgMax(u)
          joined = Concat<axis=1>(u, x)
          n = Shape<end=1>(x)
          shape = Concat<axis=0>(n, rest)
          rows = Reshape<allowzero=1>(z, shape)
        }""")
    )
    x, z = np.ones((2, 4), np.float32), np.arange(6, dtype=np.float32)
    with pytest.raises(nnopt.Error, match="must be at least 1"):
        model(x[:0], x, np.int64([2, 4]), z)
    assert_array_equal(model(x, x, np.int64([2, 4]), z)[2], z.reshape(2, 3))


def test_padding_alone_may_fill_a_window():
    text = "(float[1,1,W] x) => (float[1,1,?] y) { y = Conv<pads=[1,1]>(x, w, b) }"
    model = nnopt.compile(parse(text, w=np.ones((1, 1, 1), np.float32), b=np.float32([5])))
    assert_array_equal(model(np.zeros((1, 1, 0), np.float32)), [[[5, 5]]])
