"""Each gradient op alone, against finite differences of the forward op."""

from functools import partial

import numpy as np
import pytest
import reference
from nn_function import FORMATS, Function, lay_out
from reference import Lrn, Window, gradient

pytestmark = pytest.mark.parametrize("data_format", FORMATS)


def test_conv_gradients(f: Function, data_format: str) -> None:
    for shape, outputs, groups, window in (
        ((2, 3, 8), 4, 1, Window([3], [2], [2], [3, 1])),
        ((2, 3, 4, 4), 5, 1, Window.dense([3, 2], pad=1)),
        # The last row is never read.
        ((1, 4, 6, 4), 6, 2, Window([3, 2], [2, 1], [1, 2], [0, 1, 0, 2])),
        ((1, 3, 5, 4), 3, 3, Window.dense([3, 3], stride=2, pad=1)),
        ((1, 2, 4, 5), 3, 1, Window([1, 1], [3, 2], [1, 1], [2, 0, 0, 1])),
        ((1, 2, 3, 4, 3), 2, 1, Window([2, 2, 1], [1, 2, 2], [1, 1, 1], [1, 0, 0, 0, 1, 0])),
    ):
        x, w = f.random.normal(*shape), f.random.filter(outputs, shape[1] // groups, *window.kernel)
        dy = f.random.normal(*reference.conv(x, w, window).shape)
        dx = gradient(partial(reference.conv, w=w, window=window), x, dy)
        dw = gradient(partial(reference.conv, x, window=window), w, dy)

        clauses, grad = f"{window.clauses} groups = {groups}", f.feed(lay_out(dy, data_format))
        f.expect_op(
            f"conv_input_grad<{data_format}>",
            [grad, f.constant(w)],
            f"input_size = {list(shape[2:])} {clauses}",
            lay_out(dx, data_format),
        )
        f.expect_op(
            f"conv_filter_grad<{data_format}>",
            [f.feed(lay_out(x, data_format)), grad],
            f"kernel = {window.kernel} {clauses}",
            dw,
        )
        if groups > 1:
            f.expect_op(f"bias_grad<{data_format}>", [grad], "", dy.sum(reference.other_axes(dy)))
    f.check()


def test_pooling_gradients(f: Function, data_format: str) -> None:
    for shape, window in (
        ((2, 3, 8), Window([3], [2], [1], [2, 0])),
        ((1, 3, 5, 4), Window.dense([3, 3], stride=2, pad=1)),
        ((1, 2, 6, 5), Window([2, 2], [3, 1], [1, 2], [0, 1, 0, 0])),
        ((1, 2, 3, 4, 3), Window([2, 2, 2], [1, 2, 1], [1, 1, 1], [1, 0, 0, 0, 1, 0])),
    ):
        x = f.random.normal(*shape)
        dy = f.random.normal(*reference.max_pool(x, window).shape)
        grad = f.feed(lay_out(dy, data_format))
        clauses = f"kernel = {window.kernel} {window.clauses}"
        dx = gradient(partial(reference.max_pool, window=window), x, dy)
        operands = [f.feed(lay_out(x, data_format)), grad]
        f.expect_op(f"max_pool_grad<{data_format}>", operands, clauses, lay_out(dx, data_format))
        for flag in ("", "count_pads"):
            dx = gradient(partial(reference.avg_pool, window=window, count_pads=bool(flag)), x, dy)
            f.expect_op(
                f"avg_pool_grad<{data_format}>",
                [grad],
                f"input_size = {list(shape[2:])} {clauses} {flag}",
                lay_out(dx, data_format),
            )
    f.check()


def test_gradients_at_ties_and_edges(f: Function, data_format: str) -> None:
    def row(*values: float) -> np.ndarray:
        return lay_out(np.array([[values]], np.float32), data_format)

    x, dy = f.feed(row(1, 1, 0, 2, -3)), f.feed(row(2, 4, 8))
    window = "kernel = [2] strides = [2] ceil_mode"
    f.expect_op(f"max_pool_grad<{data_format}>", [x, dy], window, row(2, 0, 0, 4, 8))
    clauses = f"input_size = [5] {window} count_pads"
    f.expect_op(f"avg_pool_grad<{data_format}>", [dy], clauses, row(1, 1, 2, 2, 8))
    f.expect_op("relu_grad", [x, f.feed(row(1, -2, 3, 4, 5))], "", row(1, -2, 0, 4, 0))
    f.expect_op(f"bias_grad<{data_format}>", [dy], "", np.array([14]))
    f.expect_op(f"bias_grad<{data_format}>", [f.feed(np.ones((3, 2), "f"))], "", np.array([3, 3]))
    f.check()


def test_batch_norm_gradients(f: Function, data_format: str) -> None:
    def forward(x: np.ndarray, gamma: np.ndarray, beta: np.ndarray) -> np.ndarray:
        return reference.batch_norm(x, gamma, beta, *reference.batch_statistics(x), 0.125)

    for shape in ((6, 3), (2, 3, 5), (2, 16, 2, 2), (1, 2, 2, 3, 2)):
        x, dy = f.random.normal(*shape) + 1, f.random.normal(*shape)
        gamma, beta = f.random.normal(shape[1]), f.random.normal(shape[1])
        images = [f.feed(lay_out(array, data_format)) for array in (x, dy)]
        vectors = [f.feed(v.astype(np.float32)) for v in (gamma, *reference.batch_statistics(x))]
        dx, dgamma, dbeta = f.ops(
            f"batch_norm_grad<{data_format}>",
            images + vectors,
            "epsilon = 0.125",
            (images[0].shape, "f32"),
            *[(gamma.shape, "f32")] * 2,
        )
        wanted = gradient(partial(forward, gamma=gamma, beta=beta), x, dy)
        f.expect(dx, lay_out(wanted, data_format))
        f.expect(dgamma, gradient(partial(forward, x, beta=beta), gamma, dy))
        f.expect(dbeta, gradient(partial(forward, x, gamma), beta, dy))
    f.check()


def test_lrn_gradient(f: Function, data_format: str) -> None:
    for shape, lrn in (
        ((1, 16, 3, 3), Lrn(5)),
        ((2, 5, 4), Lrn(3, beta=0.5)),
        ((1, 6, 2, 2), Lrn(4)),
        ((1, 3, 2, 2, 2), Lrn(3)),
        ((1, 2, 5, 4), Lrn(3, within_channel=True)),
        ((1, 2, 5, 4), Lrn(2, within_channel=True)),
    ):
        x, dy = f.random.normal(*shape), f.random.normal(*shape)
        data, grad = (f.feed(lay_out(array, data_format)) for array in (x, dy))
        y = f.op(f"lrn<{data_format}>", [data], f"{lrn.clauses} mode = <training>")
        f.expect(y, lay_out(lrn(x), data_format))
        dx = lay_out(gradient(lrn, x, dy), data_format)
        f.expect_op(f"lrn_grad<{data_format}>", [data, y, grad], lrn.clauses, dx)
    f.check()
