"""Values and sizes at which a rewrite or a kernel would go wrong."""

import numpy as np


def test_f16_scales_that_would_underflow(f):
    def half(value, *shape):
        return np.full(shape, value, np.float16)

    def expect_reciprocal(value, wanted):
        # The values themselves are too small for the absolute tolerance to notice.
        f.expect(f.op("reciprocal", [value]), half(1 / wanted, 1, 4), rtol=2e-3)

    x = f.feed(half(60000, 1, 4))
    tiny = f.constant(half(1e-4, 1))
    expect_reciprocal(f.op("mul", [f.op("mul", [x, tiny]), tiny]), 6e-4)
    scaled = f.op("div", [x, f.constant(half(10000, 1))])
    expect_reciprocal(f.op("matmul", [scaled, f.constant(half(1e-3, 4, 4))]), 0.024)
    f.check()


def test_large_shifts_that_the_input_cancels(g):
    (g.feed(np.float32([9999.99, 10000, 10000.02])) - 1e4) / 0.011
    # Adding and subtracting this rounds to an integer.
    (g.feed(np.float32([0.3, 1.7, 2.4])) + 12582912.0) - 12582912.0
    g.check()


def test_concat_of_more_inputs_than_onednn_takes(g):
    g.op("Concat<axis=0>", *[g.input(1), g.input(1)] * 513)
    g.check()


def test_long_means_lose_no_digits(g):
    tenths = np.full((1, 500_000, 8), 0.1, np.float32)
    x = g.feed(tenths)
    x.op("ReduceMean", [1])
    x.op("ReduceMean", [1, 2])
    g.check([tenths[:, :1], tenths[:, :1, :1]])
