"""Rewrites on models whose sizes stay open, against ONNX Runtime."""

import subprocess

import numpy as np
import onnx
import onnx.parser
import pytest
from harness import Expected, Runner, compare
from onnx_graph import Graph, run_onnxruntime

TOKENS = [{"n": 2, "s": 5, "p": 3}, {"n": 1, "s": 1, "p": 0}]
IMAGES = [{"n": 2, "h": 5, "w": 7}, {"n": 1, "h": 1, "w": 1}, {"n": 0, "h": 2, "w": 3}]


class RewrittenGraph(Graph):
    def __init__(self, runner):
        super().__init__(runner)
        self.shapes = {}

    def input(self, *shape):
        """A string in the shape names an open size, or a sum of them."""
        value = self.feed(np.zeros([], np.float32))
        self.shapes[value.name] = shape
        return value

    def check_at(self, sizes, counts):
        """Also checks how often each of the rewrites in `counts` fired."""
        model = self._build()
        for declared in model.graph.input:
            name = declared.name
            declared.CopyFrom(onnx.helper.make_tensor_value_info(name, 1, self.shapes[name]))
        onnx.save(model, self.path)
        for size in sizes:
            inputs = {
                name: self.random.normal(*(resolve(dim, size) for dim in shape))
                for name, shape in self.shapes.items()
            }
            expected = [Expected(f"at {size}", each) for each in run_onnxruntime(model, inputs)]
            compare(self.runner.run(self.path, list(inputs.values())), expected)

        imported = ["nnopt-translate", "--import-onnx", str(self.path)]
        remarks = subprocess.run(
            ["nnopt-opt", "--nn-assume-sizes", "--nn-optimize=explain"],
            input=subprocess.check_output(imported),
            capture_output=True,
            check=True,
        ).stderr.decode()
        for rewrite, count in counts.items():
            assert f"{rewrite}: {count}\n" in remarks


def resolve(dim, size):
    return dim if isinstance(dim, int) else sum(size[name] for name in dim.split("+"))


@pytest.fixture
def g(tmp_path):
    return RewrittenGraph(Runner(tmp_path, ["--dynamic"]))


def rotate(x, cos, sin):
    first, second = x.op("Slice", [0], [4], [-1]), x.op("Slice", [4], [2**62], [-1])
    return x * cos + second.op("Neg").op("Concat<axis=-1>", first) * sin


def repeat_heads(g, x):
    shape = x.op("Shape")
    batch, length = shape.op("Gather", [0]), shape.op("Gather", [2])
    x = x.op("Unsqueeze", [2]).op("Expand", g.op("Concat<axis=0>", batch, [2, 3], length, [8]))
    return x.op("Reshape<allowzero=1>", g.op("Concat<axis=0>", batch, [6], length, [8]))


def add_decoder_layer(g, x, cos, sin, mask, pasts):
    def project(heads):
        y = x.op("MatMul", g.filter(48, heads * 8)).op("Reshape", [0, 0, heads, 8])
        return y.op("Transpose<perm=[0,2,1,3]>")

    query, key = (rotate(project(heads), cos, sin) for heads in (6, 2))
    key, value = (
        repeat_heads(g, g.output(past.op("Concat<axis=2>", new)))
        for past, new in zip(pasts, (key, project(2)), strict=True)
    )
    scores = (query * 0.5).op("MatMul", key.op("Transpose<perm=[0,1,3,2]>") * 0.5)
    y = (scores + mask).op("Softmax").op("MatMul", value)
    return x + y.op("Transpose<perm=[0,2,1,3]>").op("Reshape", [0, 0, 48])


@pytest.mark.parametrize("mask_heads", [1, 6])
def test_decoder(g, mask_heads):
    x, mask = g.input("n", "s", 48), g.input("n", mask_heads, "s", "p+s")
    angles = g.normal(1, 4, 1).op("MatMul", g.input("n", 1, "s")).op("Transpose<perm=[0,2,1]>")
    angles = angles.op("Concat<axis=2>", angles).op("Unsqueeze", [1])
    cos, sin = angles.op("Cos"), angles.op("Sin")
    for _ in range(2):
        x = add_decoder_layer(g, x, cos, sin, mask, [g.input("n", 2, "p", 8) for _ in "kv"])
    counts = {
        "attentions given grouped queries": 2,
        "rotary embeddings fused": 4,
        "projections merged for attention": 6,
        "outer products made elementwise": 1,
    }
    g.check_at(TOKENS, counts)


def test_caches_of_unequal_lengths(g):
    new = g.input("n", "s", 4)
    for length in "ps":
        g.input("n", length, 4).op("Concat<axis=1>", new)
    g.check_at([*TOKENS, {"n": 1, "s": 2, "p": 2}], {})


def test_rotations_with_unrelated_factors(g):
    x = g.input("n", "s", 3, 8)
    rotate(x, g.input("n", "s", 1, 8), g.input("n", "s", 1, 8))
    first, second = g.ops(2, "Split<axis=-1, num_outputs=2>", x)
    a, b, c, d = (g.normal(3, 4) for _ in range(4))
    (first * a - b * second).op("Concat<axis=3>", second * d + c * first)
    g.check_at([*TOKENS, {"n": 2, "s": 0}], {"rotary embeddings fused": 1})


def test_transposed_convolutions(g):
    x = g.input("n", 4, "h", "w")
    for kernel, options in [
        ((2, 2), "strides=[2,2]"),
        ((4, 6), "strides=[2,3], pads=[1,4,2,1], output_padding=[1,0]"),
        ((3, 2), "strides=[1,2], pads=[1,0,1,0]"),
    ]:
        x.op(f"ConvTranspose<{options}>", g.filter(4, 3, *kernel), g.normal(3)).op("Sigmoid")
    g.input("n", 4, "w").op("ConvTranspose<strides=[4], pads=[2,2]>", g.filter(4, 1, 8))
    g.check_at(IMAGES[:2], {"transposed convolutions made plain": 4})


def test_instance_and_group_norms(g):
    x = g.conv(g.input("n", 3, "h", "w"), (12, 3, 1, 1)) + 10.0
    g.conv(x.op("InstanceNormalization", g.normal(12), g.normal(12)), (4, 12, 1, 1))
    ones, zeros = np.ones(3, np.float32), np.zeros(3, np.float32)
    groups = x.op("Reshape", [0, 3, -1]).op("InstanceNormalization", ones, zeros)
    g.conv(groups.op("Reshape", x.op("Shape")) * g.normal(12, 1, 1), (4, 12, 1, 1))
    g.check_at([IMAGES[0], {"n": 1, "h": 1, "w": 40}], {"norms of images freed of their format": 2})


def test_images_as_tokens(g):
    x = g.input("n", "h", "w", 4)
    for order in ("0,3,1,2", "0,3,2,1"):
        lines = x.op(f"Transpose<perm=[{order}]>").op("Reshape", [0, 4, -1])
        g.output(lines.op("Transpose<perm=[0,2,1]>")).op("MatMul", g.filter(4, 8))
    g.check_at(IMAGES[:2], {})


def test_flattened_heads_and_rows(g):
    x, mask = g.input("n", "s", 16), g.input("n", 1, 1, "s")
    batch, length = (x.op("Shape").op("Gather", [dim]) for dim in range(2))

    def reshape(value, *sizes):
        return value.op("Reshape<allowzero=1>", g.op("Concat<axis=0>", *sizes))

    heads = reshape(x, batch, length, [2, 8]).op("Transpose<perm=[0,2,1,3]>")
    heads = reshape(heads, batch * 2, length, [8])
    scores = reshape(
        heads.op("MatMul", heads.op("Transpose<perm=[0,2,1]>")), batch, [2], length, length
    )
    weights = reshape(scores + mask, batch * 2, length, length).op("Softmax")
    rows = reshape(weights.op("MatMul", heads), batch * length, [16])
    (reshape(rows.op("MatMul", g.filter(16, 16)), batch, length, [16]) + x).op("Relu")
    counts = {"attention blocks raised": 1, "ops moved in front of a reshape": 2}
    g.check_at([*TOKENS, {"n": 0, "s": 3}], counts)


def test_activation_of_tokens(g):
    lines = g.conv(g.input("n", 3, "h", "w"), (8, 3, 3, 3), "pads=[1,1,1,1]").op(
        "Reshape", [0, 8, -1]
    )
    lines.op("Tanh").op("Transpose<perm=[0,2,1]>").op("MatMul", g.filter(8, 4))
    g.check_at(IMAGES[:2], {"ops moved in front of a reshape": 1})


def test_cache_in_half_precision(g):
    text = """<ir_version: 10, opset_import: ["" : 22]>
    step (float16[p] past, float16[s] x) => (float16[t] present, float16[t] root) {
        new = Mul(x, x)
        present = Concat<axis=0>(past, new)
        root = Sqrt(present)
    }"""
    onnx.save(onnx.parser.parse_model(text), g.path)
    past, x = (g.random.positive(length).astype(np.float16) for length in (5, 3))
    present = np.concatenate([past, x * x])
    expected = [Expected("present", present), Expected("root", np.sqrt(present))]
    compare(g.runner.run(g.path, [past, x]), expected)
