"""The flag --dynamic, and libraries with open dimensions."""

from pathlib import Path

import numpy as np
import pytest
from commands import assert_refused, call, feed, run, save
from compiled import compile_model, run_on_onnxruntime, save_network

RNG = np.random.default_rng(0)
# The sum can be fused into the product, unless that has one row and `z` has more.
RESIDUAL = """(float[N,2] x, float[M,2] z) => (float[?,2] y) <float[2,2] w = {1, 2, 3, 4}> {
  a = MatMul(x, w)
  y = Add(a, z)
}"""


def get_commands(path):
    """Returns the two ways to run a model with open dimensions."""
    return [path, "--dynamic"], [compile_model(path, "--dynamic")]


def test_any_batch():
    for command in get_commands(save_network()):
        for batch in 0, 1, 3:
            x = RNG.standard_normal((batch, 8, 16, 16), np.float32)
            expected = run_on_onnxruntime("m.onnx", x) if batch else np.zeros((0, 10), np.float32)
            np.testing.assert_allclose(run(*command, *feed(x)), expected, 1e-4, 1e-5, strict=True)


@pytest.mark.parametrize(("rows", "other_rows"), [(3, 3), (3, 1), (1, 3)])
def test_both_variants(rows, other_rows):
    x, z = (RNG.standard_normal((count, 2), np.float32) for count in (rows, other_rows))
    for command in get_commands(save(RESIDUAL)):
        np.testing.assert_allclose(run(*command, *feed(x, z)), x @ [[1, 2], [3, 4]] + z, 1e-5, 1e-6)


def test_sizes_that_do_not_fit():
    for command in get_commands(save(RESIDUAL)):
        flags = ["--input-shape=x=2x2", "--input-shape=z=3x2"]
        assert_refused([*command, *flags], "node 'y'", "input 'x' is 2x2; input 'z' is 3x2")


def test_the_batch_is_one_without_the_flag():
    assert_refused([compile_model(save_network()), "--input-shape=x=2x8x16x16"], "1x8x16x16")


def test_some_dimensions_may_be_fixed():
    path = save("(float[N,M] x) => (float[N,M] y) { y = Neg(x) }")
    compile_model(path, "--dynamic", "--input-shape=x=2x?")
    assert "MODEL_OUTPUT_0_SHAPE {2, -1}" in Path("model.h").read_text()
    assert run("model.so", "--input-shape=x=2x5").shape == (2, 5)
    assert_refused(["model.so", "--input-shape=x=3x5"], "must have the shape 2x?")
    assert_refused(["model.so"], "--input-shape")


def test_profile_has_the_sizes_of_the_run():
    for command in get_commands(save(RESIDUAL)):
        result = call(
            "nnopt-run", *command, "--input-shape=x=7x2", "--input-shape=z=7x2", "--profile"
        )
        assert "x7" in result.stdout and "~" not in result.stdout, result.stderr


def test_tuning_needs_fixed_shapes():
    assert_refused([save_network(), "--dynamic", "--tune"], "fixed shapes")
