"""f16 and bf16 are stored as such, and computed in f32."""

import numpy as np
import onnx
import pytest
from harness import Runner
from onnx_graph import Graph

F16, F32 = f"Cast<to={onnx.TensorProto.FLOAT16}>", f"Cast<to={onnx.TensorProto.FLOAT}>"


def feed_large(g, *shape):
    return g.feed((g.random.normal(*shape) * 300).astype(np.float16))


def test_intermediates_do_not_overflow(g):
    x = feed_large(g, 4, 384)
    x / (x * x).op("ReduceSum", [-1]).op("Sqrt")
    # The importer computes these in f32 and casts back, which is no request to round.
    x / x.op("ReduceSumSquare", [-1]).op("Sqrt")
    x.op("ReduceSumSquare", [-1]).op(F32)
    (x * x).op("Transpose").op(F32)
    x.op("MatMul", x.op("Transpose")) * np.float16(1e-4)
    g.save()
    actual = g.runner.run(g.path, list(g.inputs.values()))
    x = g.inputs["x0"].astype(float)
    squares = (x * x).sum(-1, keepdims=True)
    expected = *[x / np.sqrt(squares)] * 2, squares, (x * x).T, x @ x.T * float(np.float16(1e-4))
    for got, wanted in zip(actual, expected, strict=True):
        np.testing.assert_allclose(got, wanted, 1e-3, 1e-3)


def test_a_converters_casts_do_not_overflow(g):
    # Converters put casts around the operators that they keep in f32.
    g.feed(np.float32([1e5, 9e4, 4])).op(F16).op("Sqrt").op(F32)
    g.check([np.sqrt([1e5, 9e4, 4])])


def test_a_cast_and_back_rounds(g):
    values = np.float32([[2049, 2051, 0.1, 1e5, 1e-9, -7e4]])
    x = g.feed(values)
    x.op(F16).op(F32)
    x.op(F16).op("Transpose").op(F16).op(F32)
    g.constant(values).op(F16).op(F32)
    x.op(F16).op("Equal", np.float16(0.1)).op(F32)
    x.op(F16).op("IsInf").op(F32)
    g.feed(np.int64([2049])).op(F16).op(F32)
    with np.errstate(over="ignore"):
        rounded = values.astype(np.float16)
    expected = [rounded, rounded.T, rounded, rounded == np.float16(0.1), np.isinf(rounded)]
    g.save()
    actual = g.runner.run(g.path, list(g.inputs.values()))
    for got, wanted in zip(actual, [*expected, np.float16([2048])], strict=True):
        np.testing.assert_array_equal(got, wanted.astype(np.float32), strict=True)


def test_bf16_intermediates_are_not_rounded(f):
    x = f.cast(f.feed(np.float32([256, 512])), "bf16")
    one = f.cast(f.constant(np.float32([1])), "bf16")
    f.expect(f.cast(f.op("sub", [f.op("add", [x, one]), x]), "f32"), [1, 1])
    f.check()


def build_network(folder, dtype):
    g = Graph(Runner(folder, []))

    def weights(*shape):
        return g.random.filter(*shape).astype(dtype)

    x = g.feed(g.random.normal(1, 48, 28, 28).astype(dtype))
    x = x.op("Conv<pads=[1,1,1,1]>", weights(48, 48, 3, 3), weights(48)).op("Relu")
    x = x.op("Reshape", [48, -1]).op("MatMul", weights(64, 784).T)
    # In f16 the root of two is 1.414, which must still be recognised.
    x * ((x / np.asarray(np.sqrt(2), dtype)).op("Erf") + np.ones((), dtype)) * np.asarray(
        0.5, dtype
    )
    g.save()
    return g


def test_f16_runs_on_the_kernels_of_f32(tmp_path):
    kernels = {}
    for dtype in np.float32, np.float16:
        g = build_network(tmp_path, dtype)
        profile = g.runner.launch(g.path, list(g.inputs.values()), ["--profile"]).split()
        names = [i for i, word in enumerate(profile) if word.startswith("native.")]
        kernels[dtype] = sorted(profile[i + 1] for i in names)
    assert kernels[np.float16] == kernels[np.float32]
    assert any("winograd" in name for name in kernels[np.float16])


@pytest.mark.parametrize("flags", [[], ["--devices=gpu:sm_80"]])
def test_f16_is_as_close_as_its_weights_allow(tmp_path, flags):
    results = []
    for dtype in np.float32, np.float16:
        g = build_network(tmp_path, dtype)
        results += Runner(tmp_path, flags).run(g.path, list(g.inputs.values()))
    exact, half = results
    assert np.linalg.norm(half - exact) < 1e-3 * np.linalg.norm(exact)


def test_a_value_equals_what_was_picked_from_it(g):
    """Keypoint detectors find peaks like this, after a converter's cast."""
    x = g.random.normal(1, 4, 8, 8)
    h = g.feed(x).op("Cast<to=10>")
    h.op("Relu").op("Equal", h).op("Cast<to=1>")
    h.op("MaxPool<kernel_shape=[8,8]>").op("Equal", h).op("Cast<to=1>")
    g.check([(x >= 0) * 1.0, (x == x.max((2, 3), keepdims=True)) * 1.0])
