"""Generated loops at sizes where they are tiled, split and shared among threads."""

import numpy as np
import pytest


def integers(g, *shape, dtype=np.int32):
    return g.feed(g.random.generator.integers(0, 100, shape).astype(dtype))


@pytest.mark.parametrize("shape", [(3, 257, 131), (1, 4099, 3), (2, 512, 128), (1, 5, 4099)])
def test_reductions(g, shape):
    exact = integers(g, *shape)
    real = g.feed(g.random.normal(*shape).astype(np.float64))
    for axes in ([1], [2], [0, 1], [0, 2], [0, 1, 2]):
        exact.op("ReduceSum", axes)
        real.op("ReduceSum", axes)
        real.op("ReduceMax", axes)
    for axis in (1, 2):
        exact.op(f"ArgMax<axis={axis}>")
    g.check()


def test_maximum_keeps_nan(g):
    x = g.random.normal(70, 1000)
    x[3, 517] = np.nan
    value = g.feed(x)
    for axes in ([0], [1], [0, 1]):
        value.op("ReduceMax<keepdims=0>", axes)
    g.check([np.max(x, axis) for axis in (0, 1, None)])


def test_transposes(g):
    integers(g, 131, 517, dtype=np.int64).op("Transpose")
    integers(g, 2, 67, 71, 3, dtype=np.uint8).op("Transpose<perm=[0,3,1,2]>").op("Cast<to=1>")
    integers(g, 3, 67, 71).op("Transpose<perm=[1,2,0]>").op("Neg")
    integers(g, 5, 33, 7, 65).op("Transpose<perm=[2,0,1,3]>")
    g.check()


def test_broadcasts_and_booleans(g):
    x = g.input(20011, 3)
    less = x.op("Less", g.input(3))
    g.output(less).op("Where", x, g.input(20011, 1).op("Exp"))
    g.input(131, 1).op("Max", g.input(1, 4099))
    g.check()


def test_identical_loops_on_different_slices(g):
    x = integers(g, 6, 4099)
    for start in range(3):
        x.op("Slice", [start], [start + 2], [0]).op("Neg").op("Reshape", [4099, 2])
    x.op("Slice", [1], [4099], [1], [2]).op("Pad", [1, 2, 0, 3])
    g.check()
