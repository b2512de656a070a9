"""Ops that do nothing, ops that only seem to, and dropout."""

import numpy as np
from nn_function import Function
from onnx_graph import Graph


def test_no_ops(g: Graph) -> None:
    x = g.input(2, 4, 4)
    for source in (x, g.ops(2, "Split<axis=0, num_outputs=2>", g.input(4, 4, 4))[1]):
        source.op("Identity")
        source.op("Dropout", 0.5)
        source.op("Cast<to=1>")
        source.op("Reshape", [8, 4]).op("Reshape", [2, 4, -1])
        source.op("Transpose<perm=[0,1,2]>")
        source.op("Pad", [0] * 6)
        source.op("Slice", [0], [9], [1])
        source.op("Concat<axis=1>")
    g.check()


def test_ops_that_keep_only_the_shape(g: Graph) -> None:
    x = g.input(4, 4, 4)
    x.op("Transpose<perm=[1,2,0]>").op("Transpose<perm=[1,2,0]>")
    x.op("Slice", [-1], [-9], [1], [-1])
    x.op("Pad", [0, 1, 0, 0, -1, 0])
    x.op("Cast<to=6>").op("Cast<to=1>")
    first, second = g.ops(2, "Split<axis=1, num_outputs=2>", x)
    second.op("Concat<axis=1>", first)
    g.check()


def test_one_value_returned_several_times(g: Graph) -> None:
    y = g.output(g.conv(g.input(1, 3, 4, 4), (4, 3, 3, 3)))
    y.op("Identity")
    y.op("Dropout")
    y.op("Flatten")
    constant = g.normal(300)
    constant.op("Identity")
    constant.op("Identity")
    g.check()


def test_inactive_dropout_keeps_everything(g: Graph) -> None:
    x = g.input(3, 5)
    g.ops(2, "Dropout", x, 0.5)
    y, mask = g.ops(2, "Dropout", x, 0.0, True)
    g.output(y + mask.op("Cast<to=1>"))
    g.check()


def test_active_dropout(f: Function) -> None:
    x, ratio = f.random.positive(200, 100), 0.25
    data, seed = f.feed(x), f.feed(np.array(1))
    for mode in ("training", "always"):
        clauses = f"ratio = {ratio} mode = <{mode}>"
        for result in f.ops("dropout", [data, seed], clauses, (x.shape, "f32"), (x.shape, "i1")):
            f.output(result)

    masks = []
    for value in (1, 1, 2):
        y, mask, y_always, mask_always = f.runner.run(f.save(), [x, np.array(value)])
        np.testing.assert_allclose(y, x * mask / (1 - ratio), rtol=1e-6)
        np.testing.assert_array_equal(y_always, y)
        np.testing.assert_array_equal(mask_always, mask)
        masks.append(mask)
    first, repeated, reseeded = masks
    np.testing.assert_array_equal(repeated, first)

    # Each bound is over five standard deviations.
    assert abs(first.mean() - (1 - ratio)) < 0.02
    for unrelated in (reseeded, np.roll(first, 1, 0), np.roll(first, 1, 1)):
        assert abs(np.corrcoef(first.ravel(), unrelated.ravel())[0, 1]) < 0.04
