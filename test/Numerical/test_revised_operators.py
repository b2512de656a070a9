"""Operators that ONNX 1.24 changed or clarified, and those whose function bodies fall short."""

import numpy as np
import pytest
from harness import Expected, compare


def check(g, expected):
    """Unlike Graph.check, this keeps the types of `expected`."""
    g.save()
    compare(g.runner.run(g.path, list(g.inputs.values())), [Expected("", y) for y in expected])


@pytest.mark.parametrize("opset", [28, 29])
def test_newer_opsets(g, opset):
    g.opset, x = opset, g.random.normal(2, 8)
    g.feed(x).op("Relu").op("Softsign")
    g.check([np.maximum(x, 0) / (1 + np.maximum(x, 0))])


def test_gemm_of_any_rank(g):
    g.opset = 29
    a, b, c = g.random.normal(2, 3, 3), g.random.normal(3, 5), g.random.normal(5)
    g.feed(a).op("Gemm<transA=1, alpha=0.5>", b, c)
    g.feed(a[0, 0]).op("Gemm<transA=1>", b, c)
    g.check([0.5 * a.swapaxes(1, 2) @ b + c, a[0, 0] @ b + c])


def test_space_to_depth_by_channel(g):
    g.opset, x = 28, g.random.normal(1, 3, 4, 6)
    g.feed(x).op('SpaceToDepth<blocksize=2, mode="CRD">')
    blocks = [x[:, c, row::2, column::2] for c in range(3) for row in (0, 1) for column in (0, 1)]
    g.check([np.stack(blocks, 1)])


def test_scattered_means(g):
    g.opset, indices, expected = 29, np.int32([[0], [2], [-3]]), []
    for dtype in np.float32, np.int8, np.int64, np.uint64:
        top = 100 if dtype == np.float32 else np.iinfo(dtype).max
        low = 0 if dtype == np.uint64 else -4
        data, updates = [[top, low], [5, 6], [1, low]], [[top, 0], [2, 1], [top - 1, 0]]
        g.feed(np.array(data, dtype)).op(
            'ScatterND<reduction="mean">', indices, g.feed(np.array(updates, dtype))
        )
        sums = [([3 * top - 1, low], 3), ([5, 6], 1), ([3, low + 1], 2)]
        means = [[x / n if dtype == np.float32 else x // n for x in row] for row, n in sums]
        expected.append(np.array(means, dtype))
    check(g, expected)


def test_a_float_modulus_has_the_divisors_sign(g):
    g.opset = 28
    x, y = (
        np.float32([0, -0.0, 4, -5.5, 5.5, 1, -1]),
        np.float32([-2, 2, -2, 2, -2, np.inf, np.inf]),
    )
    g.op("Div", 1.0, g.feed(x).op("Mod", g.feed(y)))
    with np.errstate(divide="ignore"):
        g.check([1 / np.mod(x, y)])


@pytest.mark.parametrize(
    ("opset", "attributes", "alpha", "period"),
    [(17, "", 25 / 46, 10), (29, "", 0.54, 10), (29, "alpha=0.5, beta=0.5, periodic=0", 0.5, 9)],
)
def test_hamming_window(g, opset, attributes, alpha, period):
    g.opset = opset
    g.op(f"HammingWindow<{attributes}>", 10)
    g.check([alpha - (1 - alpha) * np.cos(2 * np.pi * np.arange(10) / period)])


def test_mean_variance_normalization(g):
    g.opset, expected = 29, []
    for dtype in np.float16, np.float32, np.float64:
        # The squares pass f16's range, and their mean nearly equals the mean's square.
        x = (g.random.normal(2, 3, 4, 5) * 20 + 400).astype(dtype)
        for attributes, axes, epsilon in ("", (0, 2, 3), 1e-9), ("axes=[-1], epsilon=2.0", -1, 2):
            g.feed(x).op(f"MeanVarianceNormalization<{attributes}>")
            centred = x - x.mean(axes, float, keepdims=True)
            deviation = x.std(axes, float, keepdims=True)
            expected.append((centred / (deviation + epsilon)).astype(dtype))
    check(g, expected)


@pytest.mark.parametrize("aligns", [0, 1])
def test_affine_grid(g, aligns):
    expected = []
    for batch, sides, dtype in (
        (1, (3, 4), np.float32),
        (2, (2, 5), np.float16),
        (1, (2, 3, 2), np.float64),
        (2, (2 if aligns else 1, 3), np.float32),
    ):
        theta = g.random.normal(batch, len(sides), len(sides) + 1).astype(dtype)
        g.feed(theta).op(f"AffineGrid<align_corners={aligns}>", [batch, 1, *sides])
        axes = [np.linspace(-1, 1, n) * (1 if aligns else 1 - 1 / n) for n in sides]
        points = np.stack([*np.meshgrid(*axes, indexing="ij")[::-1], np.ones(sides)], -1)
        expected.append(np.einsum("...k,njk->n...j", points, theta.astype(float)).astype(dtype))
    check(g, expected)


def test_aligned_corners_take_the_rounded_length(g):
    x = g.random.normal(1, 1, 7, 9)
    mode = 'mode="linear", coordinate_transformation_mode="align_corners"'
    g.feed(x).op(f"Resize<{mode}>", None, [1, 1, 0.6, 0.6])
    g.check([x[..., ::2, ::2]])


def test_function_bodies_on_f16(g):
    # The losses add up to more than f16 holds.
    scores = np.full((4096, 3), -100, np.float16)
    g.feed(scores).op("NegativeLogLikelihoodLoss", g.feed(np.zeros(4096, np.int64)))
    check(g, [np.float16(100)])
