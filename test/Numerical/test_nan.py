"""NaN reaches the result under --strict-math, and where another dialect promises it."""

import numpy as np
import pytest
from harness import Expected, Random, Runner, compare
from onnx_graph import Graph

KERNELS = {
    "native": [],
    "onednn": ["--disable=native-kernels"],
    "NCHW": ["--force-data-format=NCHW"],
    "blocked": ["--force-data-format=nChw8c"],
    "O0": ["-O0"],
}
ACTIVATIONS = [
    *("Relu", "HardSigmoid", "HardSwish", "LeakyRelu", "LeakyRelu<alpha=0.0>", "Elu", "Abs"),
    *("Sigmoid", "Tanh", "Mish", "Gelu", 'Gelu<approximate="tanh">', "Softmax<axis=1>"),
]


def make_image(random, *shape):
    x = random.normal(*shape)
    x[0, 3, 2, 1] = x[0, 1, 0, 3] = np.nan
    return x


@pytest.mark.parametrize("isa", ["ALL", "AVX2", "SSE41"])
@pytest.mark.parametrize("kernels", KERNELS)
def test_strict_math(tmp_path, monkeypatch, kernels, isa):
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", isa)
    g = Graph(Runner(tmp_path, ["--strict-math", *KERNELS[kernels]]))
    x = g.feed(make_image(g.random, 1, 16, 6, 5))
    for make in lambda: x, lambda: g.conv(x, (16, 16, 1, 1)), lambda: x.op("MatMul", g.input(5, 5)):
        for activation in ACTIVATIONS:
            make().op(activation)
        (make().op("Clip", -1.0, 6.0) * g.normal(16, 1, 1)).op("Elu<alpha=0.5>") - x
        make().op("MaxPool<kernel_shape=[2,2]>")
        gated = make()
        gated * gated.op("Sigmoid")
    g.save()
    inputs = list(g.inputs.values())
    expected = Runner(tmp_path, ["--reference"]).run(g.path, inputs)
    assert all(np.isnan(y).any() for y in expected)
    compare(g.runner.run(g.path, inputs), [Expected("", y) for y in expected])


@pytest.mark.parametrize("kernels", KERNELS)
def test_strict_math_keeps_infinity(tmp_path, kernels):
    g = Graph(Runner(tmp_path, ["--strict-math", *KERNELS[kernels]]))
    values = np.resize(np.float32([np.inf, 3e38, 100, -100]), (4, 16))
    for activation in "Gelu", 'Gelu<approximate="tanh">', "Mish", "HardSwish":
        g.feed(values).op(activation)
    g.check([np.maximum(values, 0)] * 4)


FOREIGN = """
!x = tensor<1x4x4x5xf32>
func.func @main(%x: !x) -> (!x, tensor<1x2x2x5xf32>, !x) {
  %clamped = tosa.clamp %x {min_val = 0.0 : f32, max_val = 2.0 : f32} : (!x) -> !x
  %pooled = tosa.max_pool2d %x
      {kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>}
    : (!x) -> tensor<1x2x2x5xf32>
  %zero = arith.constant dense<0.0> : !x
  %rectified = arith.maximumf %x, %zero : !x
  return %clamped, %pooled, %rectified : !x, tensor<1x2x2x5xf32>, !x
}
"""


def test_tosa_and_arith(runner):
    x, path = make_image(Random(), 1, 4, 4, 5), runner.folder / "model.mlir"
    path.write_text(FOREIGN)
    expected = np.clip(x, 0, 2), x.reshape(1, 2, 2, 2, 2, 5).max((2, 4)), np.maximum(x, 0)
    compare(runner.run(path, [x]), [Expected("", y) for y in expected])
