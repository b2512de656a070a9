"""Files as each format version stored them. Add a folder for a new version, and change none.

The model is conv, ReLU, sine and mean, with FILTER as its filter. From version 2, its batch and
sides are open. `ops.mlirbc` has every op. test/Python/test_stored_pickles.py opens the pickles.
"""

import platform
from pathlib import Path

import numpy as np
import pytest
from commands import call, feed, run

STORED = Path(__file__).parent / "Inputs/stored"
FILTER = (np.arange(8 * 4 * 3 * 3, dtype=np.float32).reshape(8, 4, 3, 3) % 7 - 3) / 8
IMAGE = np.random.default_rng(0).standard_normal((1, 4, 8, 8), np.float32)


def for_each(pattern):
    paths = sorted(STORED.glob(f"*/{pattern}"))
    assert paths
    return pytest.mark.parametrize("path", paths, ids=lambda path: str(path.relative_to(STORED)))


@for_each("model.[ms]*")
def test_model_runs(path):
    if path.suffix == ".so" and platform.machine() != "x86_64":
        pytest.skip("the library is for x86-64")
    windows = np.lib.stride_tricks.sliding_window_view(IMAGE, (3, 3), axis=(2, 3))
    features = np.maximum(np.einsum("nchwij,fcij->nfhw", windows, FILTER), 0)
    expected = np.sin(features).mean((2, 3), keepdims=True)
    np.testing.assert_allclose(run(path, *feed(IMAGE)), expected, 1e-4, 1e-5)


@for_each("ops.mlirbc")
def test_every_op_opens(path):
    result = call("nnopt-opt", path)
    assert result.returncode == 0 and "nn.attention" in result.stdout, result.stderr


@for_each("tuning.json")
def test_tuning_is_obeyed(path):
    # The file has the kernels of the CPU that it was tuned on.
    flags = [f"--tuning={path}", "--devices=cpu:avx2", "--threads=1"]
    result = call("nnopt-run", path.with_name("model.mlir"), *flags, "--profile")
    assert "winograd_2x4" in result.stdout, result.stderr
