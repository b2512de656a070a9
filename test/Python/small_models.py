"""Models whose results NumPy can give."""

import os
from pathlib import Path

import numpy as np
import onnx
import onnx.parser

WEIGHTS = np.random.default_rng(0).standard_normal((64, 48), np.float32)


def parse(text, **weights):
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["" : 21]> g {text}')
    model.graph.initializer.extend(map(onnx.numpy_helper.from_array, weights.values(), weights))
    return model


def make_layer(weights=WEIGHTS):
    return parse(
        f"(float[N,{len(weights)}] x) => (float[N,?] y) {{ a = MatMul(x, w) y = Relu(a) }}",
        w=weights,
    )


def get_rows(count, seed=1):
    return np.random.default_rng(seed).standard_normal((count, 64), np.float32)


def check_layer(actual, x):
    np.testing.assert_allclose(actual, np.maximum(x @ WEIGHTS, 0), 1e-4, 1e-5, strict=True)


def get_resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")


def make_copy(element="float"):
    return parse(f"({element}[N] x) => ({element}[N] y) {{ y = Identity(x) }}")


PAIR = parse("""(float[N,2] a, float[N,2] "b.1") => (float[N,2] sum, float[N,2] difference) {
  sum = Add(a, "b.1")
  difference = Sub(a, "b.1")
}""")

# The rank of its result depends on the sizes, so it compiles only for fixed ones.
SQUEEZE = parse("(float[N,64] x) => (float[] y) { y = Squeeze(x) }")

# One step of attention over a cache, as a decoder does it.
DECODER = parse("""(float[B,2,S,16] x, float[B,2,P,16] keys, float[B,2,P,16] values) =>
    (float[B,2,S,16] y, float[B,2,T,16] all_keys, float[B,2,T,16] all_values) {
  negated = Neg(x)
  all_keys = Concat<axis=2>(keys, x)
  all_values = Concat<axis=2>(values, negated)
  turned = Transpose<perm=[0,1,3,2]>(all_keys)
  scores = MatMul(x, turned)
  weights = Softmax(scores)
  y = MatMul(weights, all_values)
}""")
