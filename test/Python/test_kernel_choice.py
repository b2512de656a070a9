"""The argument `kernels`."""

import pickle

import numpy as np
import pytest
from small_models import parse

import nnopt

RNG = np.random.default_rng(0)
X = RNG.standard_normal((1, 8, 6, 16), np.float32)
# By default the norm runs on a native kernel, whatever the CPU.
MODEL = parse(
    """(float[1,8,6,16] x) => (float[1,8,6,16] y) {
      a = Conv<pads = [1, 1, 1, 1]>(x, w)
      y = LayerNormalization(a, scale)
    }""",
    w=RNG.standard_normal((8, 8, 3, 3), np.float32),
    scale=RNG.standard_normal(16, np.float32),
)


def list_ops(model):
    return [layer.op for layer in model.profile(X)]


def test_onednn_uses_no_native_kernel():
    default, model = nnopt.compile(MODEL), nnopt.compile(MODEL, kernels="onednn")
    assert any("native" in op for op in list_ops(default))
    for copy in model, pickle.loads(pickle.dumps(model)):
        ops = list_ops(copy)
        assert "dnnl.convolution" in ops and not any("native" in op for op in ops)
        np.testing.assert_allclose(copy(X), default(X), 1e-4, 1e-4)


@pytest.mark.parametrize("kernels", ["native", "", None])
def test_unknown_kernels(kernels):
    with pytest.raises(ValueError, match="kernels must be 'auto' or 'onednn'"):
        nnopt.compile(MODEL, kernels=kernels)
