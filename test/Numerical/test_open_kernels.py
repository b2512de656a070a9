"""Each kind of kernel, compiled once and run at several sizes."""

import subprocess

import numpy as np
import onnx
import pytest
from harness import Expected, Random, Runner, compare
from onnx_graph import Graph, run_onnxruntime

import nnopt

IMAGES = [
    {"n": n, "h": h, "w": w}
    for n, h, w in [(1, 9, 12), (2, 1, 1), (0, 4, 4), (3, 1, 7), (1, 38, 5), (1, 9, 12)]
]
TOKENS = [{"n": n, "s": s} for n, s in [(2, 5), (1, 1), (0, 3), (2, 0), (3, 1), (1, 70)]]


class OpenGraph(Graph):
    def __init__(self, runner, kernels):
        super().__init__(runner)
        self.kernels = kernels
        self.shapes = {}

    def input(self, *shape):
        """A string in the shape names an open size."""
        value = self.feed(np.zeros([], np.float32))
        self.shapes[value.name] = shape
        return value

    def check_at(self, sizes, auto, onednn, expect=None):
        """Compares with ONNX Runtime or `expect`, and checks that the listed ops run."""
        model = self._build()
        for declared in model.graph.input:
            name = declared.name
            declared.CopyFrom(onnx.helper.make_tensor_value_info(name, 1, self.shapes[name]))
        onnx.save(model, self.path)
        # Python would compile for each size a model that cannot be imported open.
        subprocess.run(
            ["nnopt-translate", "--import-onnx", self.path], check=True, stdout=subprocess.DEVNULL
        )
        compiled = nnopt.compile(self.path, threads=2, kernels=self.kernels)
        for size in sizes:
            inputs = {
                name: self.random.normal(*(size.get(dim, dim) for dim in shape))
                for name, shape in self.shapes.items()
            }
            expected = expect(*inputs.values()) if expect else run_onnxruntime(model, inputs)
            compare(
                list(compiled.run(inputs).values()),
                [Expected(f"at {size}", array.astype(np.float32)) for array in expected],
            )
        wanted = auto if self.kernels == "auto" else onednn
        assert set(wanted.split()) <= {layer.op for layer in compiled.profile(**inputs)}


@pytest.fixture(params=["auto", "onednn"])
def g(request, tmp_path):
    return OpenGraph(Runner(tmp_path, []), request.param)


def test_convolutions(g):
    x = g.conv(g.input("n", 3, "h", "w"), (16, 3, 3, 3), "pads=[1,1,1,1]").op("Relu")
    y = g.conv(x, (16, 16, 3, 3), "pads=[1,1,1,1]") + x
    y = g.conv(y, (16, 1, 5, 5), "group=16, pads=[2,2,2,2], strides=[2,1]").op("HardSwish")
    y = g.conv(y, (24, 8, 3, 1), "group=2, pads=[2,0,2,0], dilations=[2,1]")
    g.conv(y * y.op("GlobalAveragePool").op("Sigmoid"), (8, 24, 1, 1))
    g.check_at(IMAGES, auto="native.convolution native.pooling", onednn="dnnl.convolution")


def test_more_tiles_than_were_typical(g):
    g.conv(g.input("n", 256, 7, 7), (256, 256, 3, 3), "pads=[1,1,1,1]")
    g.check_at([{"n": n} for n in (1, 0, 4, 7)], "native.convolution", "dnnl.convolution")


def test_convolution_of_one_dimension(g):
    x = g.conv(g.input("n", 16, "w"), (16, 16, 5), "pads=[2,2], strides=[2]").op("Tanh")
    g.conv(x, (12, 16, 3), 'auto_pad="SAME_UPPER", strides=[2]')
    g.check_at(IMAGES, auto="native.convolution", onednn="dnnl.convolution")


def test_transposed_convolution(g):
    options = "strides=[2,2], pads=[1,1,1,1], output_padding=[1,1]"
    x = g.input("n", 8, "h", "w")
    # To so few channels, it becomes an ordinary convolution.
    x.op(f"ConvTranspose<{options}>", g.filter(8, 4, 3, 3))
    x.op(f"ConvTranspose<{options}>", g.filter(8, 40, 3, 3))
    g.check_at(IMAGES, auto="", onednn="dnnl.deconvolution")


@pytest.mark.parametrize("mode", ["SAME_UPPER", "SAME_LOWER"])
def test_same_padding(g, mode):
    options = f'auto_pad="{mode}", strides=[2,3]'
    x = g.output(g.conv(g.input("n", 3, "h", "w"), (16, 3, 3, 4), options))
    g.conv(x, (16, 1, 5, 5), f"{options}, group=16")
    x.op(f"MaxPool<{options}, kernel_shape=[3,3]>")
    x.op(f"AveragePool<{options}, kernel_shape=[3,3], count_include_pad=1>")
    g.check_at(IMAGES, auto="native.convolution native.pooling", onednn="dnnl.pooling")


@pytest.mark.parametrize("ceil", [0, 1])
def test_pooling(g, ceil):
    x = g.conv(g.input("n", 3, "h", "w"), (16, 3, 1, 1))
    options = f"kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1], ceil_mode={ceil}"
    x.op(f"MaxPool<{options}>")
    x.op(f"AveragePool<{options}>")
    g.check_at(IMAGES, auto="native.pooling", onednn="dnnl.pooling")


def test_mean_of_many_terms_is_accurate(g):
    (g.input(1, "h", "w", 8).op("Abs") + 0.1).op("ReduceMean", [1, 2])
    g.check_at(
        [{"h": 3, "w": 4}, {"h": 1, "w": 600_000}, {"h": 600_000, "w": 1}],
        auto="native.pooling",
        onednn="",
        expect=lambda x: [(np.abs(x) + 0.1).mean((1, 2), np.float64, keepdims=True)],
    )


def test_concatenation_of_channels(g):
    x = g.output(g.conv(g.input("n", 3, "h", "w"), (8, 3, 1, 1)))
    left, right = g.conv(x, (16, 8, 3, 3), "pads=[1,1,1,1]"), g.conv(x, (24, 8, 1, 1))
    g.conv(g.op("Concat<axis=1>", left.op("Relu"), x, right), (8, 48, 1, 1))
    g.check_at(IMAGES, auto="native.convolution", onednn="dnnl.convolution")


def test_concatenation_of_open_parts(g):
    g.op("Concat<axis=1>", g.input("n", "s", 20), g.input("n", "n", 20).op("Relu")).op("Softmax")
    g.check_at(TOKENS, auto="", onednn="dnnl.concat dnnl.softmax")


def test_products_and_norms(g):
    x = g.input("n", "s", 24)
    y = (x.op("MatMul", g.filter(24, 40)) + g.normal(40)).op("Gelu").op("MatMul", g.filter(40, 24))
    y = g.output((y + x).op("LayerNormalization", g.normal(24), g.normal(24)))
    g.opset = 23
    y.op("RMSNormalization", g.normal(24))
    g.check_at(
        TOKENS,
        auto="native.convolution native.layer_normalization native.rms_normalization",
        onednn="dnnl.matmul dnnl.layer_normalization",
    )


def test_layers_after_flattening_an_open_image(g):
    flat = g.input("n", 2, "h", "w").op("Flatten")
    flat.op("MatMul", g.filter(24, 16))
    g.conv(flat.op("Unsqueeze", [2, 3]), (16, 24, 1, 1))
    sizes = [{"n": 2, "h": 3, "w": 4}, {"n": 1, "h": 12, "w": 1}]
    g.check_at(sizes, auto="native.convolution", onednn="dnnl.matmul")


def test_product_of_open_matrices_whose_batches_broadcast(g):
    g.input("a", "m", "k").op("MatMul", g.input("b", "k", "n")).op("Relu")
    sizes = [(2, 2, 3, 4, 5), (1, 3, 1, 1, 1), (3, 1, 2, 0, 2), (0, 1, 2, 2, 2), (1, 1, 9, 33, 0)]
    g.check_at(
        [dict(zip("abmkn", size, strict=True)) for size in sizes],
        auto="dnnl.matmul",
        onednn="dnnl.matmul",
        expect=lambda x, y: [np.maximum(x @ y, 0)],
    )


def test_chains(g):
    x = g.input("n", "s", 32)
    ((x * g.normal(32) + 2.0).op("Sigmoid") * x).op("Transpose<perm=[2,0,1]>")
    (g.input(3, "s") * 0.5).op("Tanh")
    g.check_at(TOKENS, auto="native.map", onednn="dnnl.binary dnnl.reorder")


def test_local_response_normalisation(g):
    g.input("n", 8, "h", "w").op("LRN<size=3, alpha=0.5>")
    g.check_at([size for size in IMAGES if size["n"]], auto="dnnl.lrn", onednn="dnnl.lrn")


def attend(query, key, value, mask):
    def split(x):
        return x.reshape(*x.shape[:2], 3, 8).transpose(0, 2, 1, 3).astype(np.float64)

    weights = np.exp(split(query) @ split(key).swapaxes(2, 3) / 4 + mask)
    weights /= weights.sum(-1, keepdims=True)
    return [(weights @ split(value)).transpose(0, 2, 1, 3)]


def test_attention(g):
    query, key, value = (
        g.input("n", length, 24).op("Reshape", [0, 0, 3, 8]) for length in ("s", "t", "t")
    )
    scores = query.op("Transpose<perm=[0,2,1,3]>").op("MatMul", key.op("Transpose<perm=[0,2,3,1]>"))
    weights = (scores / 4.0 + g.input("b", 1, "rows", "columns")).op("Softmax")
    heads = weights.op("MatMul", value.op("Transpose<perm=[0,2,1,3]>"))
    heads.op("Transpose<perm=[0,2,1,3]>")
    names = ["n", "s", "t", "b", "rows", "columns"]
    sizes = [
        (2, 5, 7, 2, 5, 7),
        (2, 5, 7, 1, 1, 7),
        (2, 60, 3, 2, 60, 1),
        (1, 1, 1, 1, 1, 1),
        (2, 1, 90, 2, 1, 90),
        (2, 3, 0, 1, 3, 0),
        (2, 0, 4, 2, 0, 4),
    ]
    g.check_at(
        [dict(zip(names, size, strict=True)) for size in sizes],
        auto="native.attention",
        onednn="dnnl.matmul",
        expect=attend,
    )


TRAINING = """
!x = tensor<{n}x4x{w}xf32>
!c = tensor<4xf32>
!w = tensor<4x4x3xf32>
func.func @main(%x: !x, %dy: !x, %c: !c) -> (!x, !x, !c, !x, !x, !x, !w, !c) {{
  %y:5 = nn.batch_norm<NCHW> %x, %c, %c, %c, %c epsilon = 0.125 momentum = 0.5 mode = <training>
    : (!x, !c, !c, !c, !c) -> (!x, !c, !c, !c, !c)
  %variance = nn.abs %c : !c
  %norm:3 = nn.batch_norm_grad<NCHW> %x, %dy, %c, %c, %variance epsilon = 0.125
    : (!x, !x, !c, !c, !c) -> (!x, !c, !c)
  %z = nn.lrn<NCHW> %x size = 3 alpha = 0.5 beta = 0.75 bias = 1.0 mode = <training> : !x
  %lrn = nn.lrn_grad<NCHW> %x, %z, %dy size = 3 alpha = 0.5 beta = 0.75 bias = 1.0 : !x
  %pool = nn.max_pool_grad<NCHW> %x, %dy kernel = [3] pads = [1, 1] : !x
  %relu = nn.relu_grad %x, %dy : !x
  %conv:2 = nn.conv_filter_grad<NCHW> %x, %dy kernel = [3] pads = [1, 1] with_bias
    : (!x, !x) -> (!w, !c)
  return %y#0, %norm#0, %norm#1, %lrn, %pool, %relu, %conv#0, %conv#1
    : !x, !x, !c, !x, !x, !x, !w, !c
}}
"""

BLOCKED = """
!x = tensor<{n}x4x{w}xf32>
!c = tensor<4xf32>
func.func @main(%x: !x, %y: !x, %c: !c) -> !x {{
  %w = nn.constant dense<0.25> : tensor<4x4x3xf32>
  %0 = nn.conv<NCHW> %x, %w pads = [1, 1] {{dnnl.block = 8}} : (!x, tensor<4x4x3xf32>) -> !x
  %1 = nn.bias_add<NCHW> %0, %c {{dnnl.block = 8}} : (!x, !c) -> !x
  %2 = nn.mul %1, %y {{dnnl.block = 8}} : !x
  %3 = nn.max_pool<NCHW> %2 kernel = [3] pads = [1, 1] {{dnnl.block = 8}} : !x
  return %3 : !x
}}
"""


@pytest.mark.parametrize("text", [TRAINING, BLOCKED], ids=["training", "blocked"])
def test_kernels_that_onnx_does_not_reach(text, tmp_path):
    open_model, fixed_model = tmp_path / "open.mlir", tmp_path / "fixed.mlir"
    open_model.write_text(text.format(n="?", w="?"))
    runner, random = Runner(tmp_path, ["--dynamic", "-O0"]), Random()
    for n, w in [(3, 10), (1, 1), (0, 2)]:
        fixed_model.write_text(text.format(n=n, w=w))
        inputs = [random.normal(n, 4, w), random.normal(n, 4, w), random.normal(4)]
        expected = Runner(tmp_path, ["--reference"]).run(fixed_model, inputs)
        compare(runner.run(open_model, inputs), [Expected(f"at {n}x{w}", y) for y in expected])
    assert len(runner.trace(open_model, [random.normal(2, 4, 5)] * 2 + inputs[2:])) >= 4
