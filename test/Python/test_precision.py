"""Products in bf16, on request."""

import os
import pickle
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import nnopt

HAS_BF16 = "avx512_bf16" in Path("/proc/cpuinfo").read_text() and not any(
    name.endswith("MAX_CPU_ISA") for name in os.environ
)
GRAPH = """
<ir_version: 8, opset_import: ["" : 17]>
g (float[n,64] x) => (float[n,48] y) {
  h = MatMul(x, first)
  r = Relu(h)
  y = MatMul(r, second)
}
"""


def round_to_bf16(values):
    bits = values.astype(np.float32).view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(np.float32).astype(np.float64)


@pytest.fixture
def layers(tmp_path):
    """Gives the file and its weights. The first are integers, so that their sums are exact."""
    random = np.random.default_rng(0)
    first = random.integers(-9, 9, (64, 96)).astype(np.float32)
    second = random.standard_normal((96, 48), np.float32)
    model = onnx.parser.parse_model(GRAPH)
    for name, value in ("first", first), ("second", second):
        model.graph.initializer.append(numpy_helper.from_array(value, name))
    onnx.save(model, tmp_path / "m.onnx")
    return tmp_path / "m.onnx", first, second


@pytest.mark.skipif(not HAS_BF16, reason="this CPU has no instructions for bf16")
@pytest.mark.parametrize("shapes", [None, {"x": (37, 64)}])
def test_operands_are_rounded_and_sums_are_not(layers, shapes):
    path, first, second = layers
    model = pickle.loads(pickle.dumps(nnopt.compile(path, input_shapes=shapes, precision="bf16")))
    x = np.random.default_rng(1).integers(-500, 500, (37, 64)).astype(np.float32)
    expected = round_to_bf16(np.maximum(round_to_bf16(x) @ first, 0)) @ round_to_bf16(second)
    assert np.linalg.norm(model(x) - expected) < 1e-6 * np.linalg.norm(expected)


def test_a_cpu_without_bf16_stays_in_f32(layers, tmp_path):
    path, first, second = layers
    x = np.random.default_rng(1).standard_normal((5, 64), np.float32)
    np.save(tmp_path / "x.npy", x)
    result = subprocess.run(
        ["nnopt-run", path, "--precision=bf16", "--input=x.npy", "--output-dir=."],
        capture_output=True,
        text=True,
        cwd=tmp_path,
        env={**os.environ, "ONEDNN_MAX_CPU_ISA": "AVX2"},
    )
    assert result.returncode == 0 and "stays in f32" in result.stderr, result.stderr
    expected = np.maximum(x.astype(np.float64) @ first, 0) @ second
    error = np.linalg.norm(np.load(tmp_path / "output_0.npy") - expected)
    assert error < 1e-6 * np.linalg.norm(expected)


@pytest.mark.skipif(not HAS_BF16, reason="compiling would warn too")
def test_saving_for_a_cpu_without_bf16_warns(layers, tmp_path):
    model = nnopt.compile(layers[0], precision="bf16")
    with pytest.warns(RuntimeWarning, match="stays in f32"):
        model.save(tmp_path / "m.so", {"x": (2, 64)}, target_cpu="x86-64-v3")


def test_refusals(layers):
    with pytest.raises(ValueError, match="precision must be"):
        nnopt.compile(layers[0], precision="f16")
    with pytest.raises(ValueError, match="exclude each other"):
        nnopt.compile(layers[0], precision="bf16", strict_math=True)
