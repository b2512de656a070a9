"""oneDNN chooses an elementwise kernel by which dimensions are 1, and a run decides that."""

import itertools

import numpy as np
import onnx.parser
import pytest
from numpy.testing import assert_allclose

import nnopt

SIZES = 1, 2, 5, 48
CHAINS = {
    "a = Mul(x, s) y = Add(a, b)": lambda x, s, b: x * s + b,
    "a = Abs(x) c = Mul(a, s) y = Sub(c, b)": lambda x, s, b: abs(x) * s - b,
    "a = Add(x, s) c = Mul(a, x) y = Add(c, b)": lambda x, s, b: (x + s) * x + b,
}


@pytest.mark.parametrize("nodes", CHAINS)
@pytest.mark.parametrize("channels", [3, 20, 48])
@pytest.mark.parametrize("channels_last", [False, True])
def test_chains_at_degenerate_sizes(nodes, channels, channels_last):
    rng = np.random.default_rng(0)
    shape = f"N,W,{channels}" if channels_last else f"N,{channels},W"
    model = onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["" : 21]> g (float[{shape}] x) => (float[{shape}] y)'
        f"{{ {nodes} }}"
    )
    s, b = rng.standard_normal((2, channels) if channels_last else (2, channels, 1), np.float32)
    model.graph.initializer.extend(map(onnx.numpy_helper.from_array, (s, b), "sb"))
    compiled = nnopt.compile(model, threads=2, kernels="onednn")
    for rows, width in itertools.product(SIZES, SIZES):
        sizes = (rows, width, channels) if channels_last else (rows, channels, width)
        x = rng.standard_normal(sizes, np.float32)
        assert_allclose(compiled(x), CHAINS[nodes](x, s, b), 1e-5, 1e-5, err_msg=str(sizes))
    # A loop is faster on the shortest rows.
    assert channels == 3 or any(layer.op.startswith("dnnl.") for layer in compiled.profile())
