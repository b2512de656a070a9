"""With --kernels=onednn, oneDNN's fast primitives stand in for every kernel of ours."""

import json

import numpy as np
import pytest
from harness import Runner


@pytest.fixture(params=["ALL", "AVX2"])
def runner(request, tmp_path, monkeypatch):
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", request.param)
    return Runner(tmp_path, ["--kernels=onednn"])


def check_kernels(runner, model, inputs, **counts):
    """Checks that no native or reference kernel runs, and counts the dnnl ops."""
    trace = runner.folder / "trace.json"
    runner.launch(model, inputs, ["--bench", "1", "--trace", str(trace)])
    kernels = [event["args"]["kernel"] for event in json.loads(trace.read_text())["traceEvents"]]
    assert not [kernel for kernel in kernels if "native." in kernel or "ref" in kernel], kernels
    ops = [kernel.split()[0] for kernel in kernels]
    assert {name: ops.count(f"dnnl.{name}") for name in counts} == counts, kernels


def attend(f, query, key, value, mask=None):
    """Adds an attention, and expects its definition in f64."""
    scores = query.astype(float) @ key.swapaxes(-1, -2) * 0.25 + (0 if mask is None else mask)
    with np.errstate(invalid="ignore"):
        powers = np.exp(scores - scores.max(-1, keepdims=True))
    result = powers / powers.sum(-1, keepdims=True) @ value
    operands = [f.feed(array) for array in (query, key, value)]
    named = {} if mask is None else {"mask": f.feed(mask)}
    like = (result.shape, operands[0].element)
    f.expect(f.ops("attention", operands, "scale = 0.25", like, named=named)[0], result)
    return result


def test_attention_with_broadcast_heads_and_masks(f):
    # The leading dimensions of the queries and of the keys and values, and the mask's shape.
    cases = [
        ((), (), None),
        ((2, 3), (2, 3), (19,)),
        ((2, 3), (2, 3), (2, 1, 1, 19)),
        ((2, 3), (2, 3), (2, 1, 7, 19)),
        ((2, 3), (2, 1), (7, 19)),
        ((2, 3), (1, 3), (2, 3, 7, 19)),
        ((2, 3), (), (7, 1)),
        ((1, 3), (2, 3), ()),
        ((2, 1), (1, 3), (3, 7, 19)),
        ((2, 2, 3), (2, 2, 1), (2, 1, 1, 7, 19)),
        ((2, 3, 2), (2, 1, 2), None),
    ]
    normal = f.random.normal
    for own, shared, mask in cases:
        arrays = normal(*own, 7, 16), normal(*shared, 19, 16), normal(*shared, 19, 24)
        attend(f, *arrays, None if mask is None else np.asarray(normal(*mask)))
    f.check()
    check_kernels(f.runner, f.save(), f.inputs, matmul=2 * len(cases), softmax=len(cases))


def test_attention_is_nan_where_its_definition_is(f):
    query, key, value = (f.random.normal(2, length, 16) for length in (7, 19, 19))
    mask = np.where(f.random.normal(7, 19) > 0, 0, -np.inf).astype(np.float32)
    mask[1], mask[2, 18], mask[3, 0] = -np.inf, np.nan, np.inf
    query[1, 5, 3] = np.nan
    result = attend(f, query, key, value, mask)
    assert np.isnan(result).any(-1).sum() == 7
    attend(f, query, key, value, mask[0])
    f.check()


@pytest.mark.parametrize("mean", [0, 30])
def test_norms(f, mean):
    shapes = [(3, 5, 1), (3, 5, 7), (2, 9, 64), (1, 3, 771)]
    for shape in shapes:
        x = f.random.normal(*shape) + np.float32(mean)
        scale, bias = f.random.normal(shape[-1]), f.random.normal(shape[-1])
        operand, wide = f.feed(x), x.astype(float)
        centred = wide - wide.mean(-1, keepdims=True)
        standard = centred / np.sqrt(wide.var(-1, keepdims=True) + 0.125)
        rms = wide / np.sqrt((wide**2).mean((1, 2), keepdims=True) + 0.125)
        for name, axis, named, expected in [
            (
                "layer_norm",
                2,
                {"scale": f.constant(scale), "bias": f.feed(bias)},
                standard * scale + bias,
            ),
            ("layer_norm", 2, {"bias": f.constant(bias)}, standard + bias),
            ("rms_norm", 1, {"scale": f.feed(scale)}, rms * scale),
        ]:
            clauses = f"axis = {axis} epsilon = 0.125"
            f.expect(f.ops(name, [operand], clauses, (shape, "f32"), named=named)[0], expected)
    f.check()
    check_kernels(f.runner, f.save(), f.inputs, layer_normalization=3 * len(shapes))


def test_the_variance_does_not_cancel_beside_a_large_mean(f):
    # Sums of these are exact in f32, but sums of their squares are not.
    signs = f.random.generator.permuted(np.tile([-1.0, 1.0], (4, 128)), axis=1)
    operand = f.feed((signs + 2**14).astype(np.float32))
    f.expect_op("layer_norm", [operand], "axis = 1 epsilon = 0.125", signs / np.sqrt(1.125))
    f.check()


def test_one_native_op_can_be_disabled(f):
    f.runner.flags = ["--disable", "native.attention"]
    attend(f, *(f.random.normal(2, 7, 16) for _ in range(3)))
    f.check()
    check_kernels(f.runner, f.save(), f.inputs, matmul=2, softmax=1)


def test_a_small_cnn(g):
    x = g.conv(g.input(1, 3, 32, 32), [32, 3, 3, 3], "pads=[1, 1, 1, 1]").op("Relu")
    x = x.op("MaxPool<kernel_shape=[2, 2], strides=[2, 2]>")
    y = g.conv(x, [32, 1, 3, 3], "pads=[1, 1, 1, 1], group=32").op("Relu")
    y = (g.batch_norm(g.conv(y, [32, 32, 1, 1]), 32) + x).op("Relu")
    y.op("GlobalAveragePool").op("Flatten").op("Gemm<transB=1>", g.filter(10, 32), g.normal(10))
    g.check()
    check_kernels(g.runner, g.path, list(g.inputs.values()), convolution=3, matmul=1)


def test_a_small_transformer_block(g):
    x = g.input(2, 12, 32)
    normed = x.op("LayerNormalization", g.normal(32), g.normal(32))
    query, key, value = (
        normed.op("MatMul", g.filter(32, 32))
        .op("Reshape", [2, 12, 4, 8])
        .op(f"Transpose<perm={order}>")
        for order in ([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3])
    )
    weights = (query.op("MatMul", key) * 0.25 + g.input(2, 1, 1, 12)).op("Softmax")
    heads = weights.op("MatMul", value).op("Transpose<perm=[0, 2, 1, 3]>")
    x += heads.op("Reshape", [2, 12, 32]).op("MatMul", g.filter(32, 32))
    hidden = x.op("LayerNormalization", g.normal(32)).op("MatMul", g.filter(32, 64)).op("Gelu")
    g.output(x + hidden.op("MatMul", g.filter(64, 32)))
    g.check()
    check_kernels(g.runner, g.path, list(g.inputs.values()), layer_normalization=2, softmax=1)
