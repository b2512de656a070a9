"""Models for nnopt-compile, and a way to call it."""

import numpy as np
import onnx.numpy_helper
import onnxruntime
from commands import call, parse, save

NETWORK = """(float[N,8,16,16] x) => (float[N,10] y) {
  a = Conv<pads=[1,1,1,1]>(x, w1, b1)
  b = Relu(a)
  c = Conv<pads=[1,1,1,1]>(b, w2)
  d = Add(c, b)
  e = Mul(d, mask)
  f = Sin(e)
  g = GlobalAveragePool(f)
  h = Flatten(g)
  y = MatMul(h, w3)
}"""
WEIGHTS = {"w1": (16, 8, 3, 3), "b1": (16,), "w2": (16, 16, 3, 3), "mask": (16, 16), "w3": (16, 10)}
IMAGE = np.random.default_rng(1).standard_normal((1, 8, 16, 16), np.float32)


def save_network(seed=0):
    """Some of its weights go to kernels, and some to generated loops."""
    model, generator = parse(NETWORK), np.random.default_rng(seed)
    for name, shape in WEIGHTS.items():
        weight = generator.standard_normal(shape, np.float32) / 4
        model.graph.initializer.append(onnx.numpy_helper.from_array(weight, name))
    return save(model)


def run_on_onnxruntime(path, x):
    return onnxruntime.InferenceSession(path).run(None, {"x": x})[0]


def compile_model(path, *flags, output="model.so"):
    result = call("nnopt-compile", path, "-o", output, *flags)
    assert result.returncode == 0, result.stderr
    return output
