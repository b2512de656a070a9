"""Transposes that cancel or move. All extents are equal, so a wrong axis changes only values."""

from onnx_graph import Graph

TO_NCHW = "Transpose<perm=[0,3,1,2]>"
TO_NHWC = "Transpose<perm=[0,2,3,1]>"


def test_around_ops_with_axes(g: Graph) -> None:
    def transposed(operator: str, *operands: list[int]) -> None:
        g.input(4, 4, 4, 4).op(TO_NCHW).op(operator, *operands).op(TO_NHWC)

    transposed("Softmax<axis=1>")
    transposed("Softmax")
    transposed("ReduceMean", [1, -1])
    transposed("Pad", [0, 1, 0, 2, 0, 0, 3, 1])
    transposed("Slice", [1, 3], [3, 0], [1, 2], [1, -2])
    transposed("MaxPool<kernel_shape=[2,3], strides=[1,2], pads=[1,0,0,2]>")
    transposed("AveragePool<kernel_shape=[3,2], pads=[0,1,2,0]>")
    transposed("LRN<size=3, alpha=2.0>")
    transposed("Reshape", [4, 2, 8, 4])

    x = g.input(4, 4, 4, 4).op(TO_NCHW)
    x.op("ReduceSum<keepdims=0>", [2])
    g.batch_norm(x, 4).op(TO_NHWC)
    for part in g.ops(2, "Split<axis=1>", x, [1, 3]):
        part.op(TO_NHWC)
    g.check()


def test_around_ops_with_several_operands(g: Graph) -> None:
    a, b = g.input(4, 4, 4, 4), g.input(4, 4, 4, 4)
    for other in (b.op(TO_NCHW), b.op("Transpose<perm=[0,3,2,1]>"), b, g.normal(4, 4, 4, 4)):
        a.op(TO_NCHW).op("Concat<axis=1>", other).op(TO_NHWC)
        (a.op(TO_NCHW) - other).op(TO_NHWC)
    for other in (g.normal(4), g.normal(4, 1, 1), g.input(4, 4), g.input(4, 4).op("Transpose")):
        (other - a.op(TO_NCHW)).op(TO_NHWC)
    g.output(b.op(TO_NCHW).op("Relu")).op(TO_NHWC)
    g.check()


def test_around_convolutions(g: Graph) -> None:
    x = g.input(4, 4, 4, 4)
    swapped = "Transpose<perm=[0,3,2,1]>"
    for before, after in ((TO_NCHW, TO_NHWC), (swapped, swapped), (TO_NHWC, TO_NCHW)):
        y = g.conv(x.op(before), (4, 4, 3, 2), "pads=[1,0,1,1]").op(after)
        (y * g.normal(4) + g.normal(4) + x).op("Relu")
    g.batch_norm(g.conv(x, (4, 4, 1, 1)).op(TO_NHWC), 4)
    g.conv(x, (4, 4, 1, 1)).op("Flatten").op("MatMul", g.filter(64, 3) * 0.25)
    g.check()


def test_before_matmuls(g: Graph) -> None:
    a, b = g.input(4, 4, 4), g.input(4, 4, 4)
    for permutation in ([0, 2, 1], [1, 0, 2], [1, 2, 0]):
        transpose = f"Transpose<perm={permutation}>"
        a.op(transpose).op("MatMul", b)
        a.op("MatMul", b.op(transpose)).op(transpose)
    g.input(4, 4).op("Transpose").op("Gemm<transA=1>", g.input(4, 4))
    g.check()
