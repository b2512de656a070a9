"""Models that read only a part of what they compute, against ONNX Runtime."""

import pytest
from harness import Runner
from onnx_graph import Graph
from test_native_kernels import check
from test_open_rewrites import RewrittenGraph

NARROWED = "ops narrowed to the part that is read"
TOKENS = [{"n": 2, "s": 5}, {"n": 1, "s": 1}, {"n": 3, "s": 20}]


def add_encoder_layer(g, x, mask):
    def project():
        heads = x.op("MatMul", g.filter(16, 16)).op("Reshape", [0, 0, 2, 8])
        return heads.op("Transpose<perm=[0,2,1,3]>")

    query, key, value = project(), project(), project()
    scores = query.op("MatMul", key.op("Transpose<perm=[0,1,3,2]>")) * 0.25 + mask
    mixed = scores.op("Softmax").op("MatMul", value).op("Transpose<perm=[0,2,1,3]>")
    x += mixed.op("Reshape", [0, 0, 16]).op("MatMul", g.filter(16, 16))
    wide = x.op("LayerNormalization", g.normal(16)).op("MatMul", g.filter(16, 24)).op("Gelu")
    return x + wide.op("MatMul", g.filter(24, 16))


@pytest.mark.parametrize("token", [0, -1])
@pytest.mark.parametrize("mask_rows", [1, "s"])
def test_one_token_of_the_last_layer(tmp_path, token, mask_rows):
    g = RewrittenGraph(Runner(tmp_path, ["--dynamic"]))
    y = add_encoder_layer(g, g.input("n", "s", 16), g.input("n", 1, mask_rows, "s"))
    y.op("Gather<axis=1>", token)
    # Three matmuls, the norm, the attention, and what joins its heads.
    g.check_at(TOKENS, {NARROWED: 7})


def test_parts_of_batches_that_broadcast(g: Graph):
    product = g.input(4, 1, 6, 5).op("MatMul", g.input(6, 5, 7))
    (product * g.input(4, 1, 1, 7)).op("Slice", [1, 2, 1], [4, 6, 3], [0, 1, 2], [2, 3, 1])
    query, key, value = g.input(4, 6, 8), g.input(1, 8, 9), g.input(4, 9, 3)
    query.op("MatMul", key).op("Softmax").op("MatMul", value).op("Slice", [1, 2], [3, 4], [0, 1])
    g.check()


@pytest.mark.parametrize("size, strides", [((8, 8), [2, 2]), ((9, 7), [2, 2]), ((11, 10), [3, 2])])
@pytest.mark.parametrize("window", ["pads=[1,1,1,1]", "pads=[2,0,2,2], dilations=[2,1]"])
def test_a_stride_moves_up_through_a_residual_block(tmp_path, size, strides, window):
    g = RewrittenGraph(Runner(tmp_path, ["--dynamic"]))
    x = g.input("n", 8, *size)
    y = g.conv(g.conv(x, (4, 8, 3, 3), window).op("Relu"), (8, 4, 1, 1))
    y = (y + x).op("Relu")
    for channels in (5, 16):
        g.conv(y, (channels, 8, 1, 1), f"strides={strides}")
    g.check_at([{"n": 1}, {"n": 3}], {NARROWED: 2})


def test_kernels_read_slices_in_place(tmp_path):
    g = Graph(Runner(tmp_path, ["--force-data-format=NHWC", "--disable=onednn-first"]))
    x = g.conv(g.input(2, 16, 9, 8), (61, 16, 1, 1))
    pointwise, spatial, depthwise, pooled = g.ops(4, "Split<axis=1>", x, [5, 19, 21, 16])
    g.conv(pointwise, (19, 5, 1, 1)) + g.conv(spatial, (19, 19, 3, 3), "pads=[1,1,1,1]")
    g.conv(depthwise, (21, 1, 3, 3), "group=21").op("GlobalAveragePool")
    pooled.op("MaxPool<kernel_shape=[2,2]>")
    check(g, copy=0)


def test_a_sum_leaves_the_slice_that_its_layer_reads(tmp_path):
    g = Graph(Runner(tmp_path, ["--force-data-format=NHWC", "--disable=onednn-first"]))
    x = g.conv(g.input(1, 16, 20, 20), (160, 16, 1, 1))
    (g.conv(x.op("Slice", [3], [35], [1]), (160, 32, 3, 3), "pads=[1,1,1,1]") + x).op("Relu")
    check(g)


def test_rows_of_open_length_that_span_dimensions(tmp_path):
    g = RewrittenGraph(Runner(tmp_path, ["--dynamic"]))
    for start, end in [(1, 9999), (0, 8)]:
        product = g.input(2, 6, 4, 8).op("MatMul", g.input(8, "w"))
        product.op("Slice", [start], [end], [3]).op("ReduceMean<keepdims=0>", [1])
    g.check_at([{"w": 33}, {"w": 40}], {})
