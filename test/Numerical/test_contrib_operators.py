"""ONNX Runtime's own operators, with open sizes, against ONNX Runtime."""

import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from harness import MODES, Expected, Runner, compare
from onnx_graph import run_onnxruntime
from open_graph import OpenModel, build, draw, list_sizes

import nnopt

TOKENS = "float[B, S, 8] x"


def build_contrib(inputs: str, nodes: str, opset: int = 22) -> onnx.ModelProto:
    """`@` stands for the domain."""
    return build(inputs, nodes.replace("@", "com.microsoft."), opset)


def fuse_activations(operator: str, operands: str, activations: list[str]) -> str:
    return "; ".join(
        f"y{i} = @{operator}<activation={activation}>({operands})"
        for i, activation in enumerate(activations)
    )


LAYERS = {
    "convolutions": (
        "float[N, 2, H, 4] x, float[N, 3, H, 4] z",
        fuse_activations(
            "FusedConv",
            "x, W{3, 2, 1, 1}, W{3}",
            [
                '"Relu"',
                '"Tanh"',
                '"Sigmoid"',
                '"LeakyRelu", activation_params=[0.3]',
                '"Clip", activation_params=[-0.2, 0.6]',
                '"HardSigmoid", activation_params=[0.3, 0.4]',
            ],
        )
        + '; ysum = @FusedConv<activation="Relu", pads=[1, 1, 1, 1]>(x, W{3, 2, 3, 3}, W{3}, z);'
        "yplain = @FusedConv<group=2, strides=[2, 1]>(x, W{2, 1, 1, 3})",
    ),
    "gemms": (
        "float[N, 5] x",
        fuse_activations(
            "FusedGemm",
            "x, W{5, 3}, W{3}",
            [
                '"Relu", alpha=0.5, beta=2.0',
                '"Softplus"',
                '"Softsign"',
                '"Elu", activation_alpha=0.7',
                '"ThresholdedRelu", activation_alpha=0.3',
                '"Selu", activation_alpha=1.5, activation_gamma=1.2',
                '"HardSigmoid", activation_alpha=0.3, activation_beta=0.4',
                '"ScaledTanh", activation_alpha=1.5, activation_beta=0.4',
                '"ParametricSoftplus", activation_alpha=1.5, activation_beta=0.4',
            ],
        ),
    ),
    "matmuls": (
        "float[A, B, 3, C] x, float[C] v",
        "y = @FusedMatMul<transB=1, alpha=0.25>(x, x); y1 = @TransposeMatMul<transA=1>(x, x);"
        "y2 = @FusedMatMul<transBatchA=1, transBatchB=1, transA=1>(x, x);"
        "y3 = @FusedMatMul<transB=1>(x, v); y4 = @FusedMatMul<transA=1, transB=1>(v, x)",
    ),
    "gelus": (
        TOKENS,
        "y = @Gelu(x); y1 = @BiasGelu(x, W{8}); y2 = @FastGelu(x); y3 = @FastGelu(x, W{8});"
        "y4 = @QuickGelu(x); y5 = @QuickGelu<alpha=1.0>(x)",
    ),
    "norms": (
        TOKENS + ", float[B, S, 8] z, float[S, 8] shared",
        'y, "", "", y1 = @SkipLayerNormalization(x, z, W{8}, W{8}, W{8});'
        "y2 = @SkipLayerNormalization<epsilon=0.5>(x, shared, W{8});"
        'y3, "", "", y4 = @SkipSimplifiedLayerNormalization<epsilon=0.5>(x, z, W{8}, W{8});'
        "y5, y6 = SimplifiedLayerNormalization<epsilon=0.5>(x, W{8});"
        "y7, y8, y9 = LayerNormalization<axis=2>(x, W{8}, W{8})",
    ),
    "embeddings": (
        "int32[B, S] ids, int32[B, S] kinds, int32[B, S] mask, int32[1, S] places",
        "y, y1, y2 = @EmbedLayerNormalization(ids, kinds, W{3, 8}, W{5, 8}, W{2, 8}, W{8}, W{8},"
        ' mask); y3, y4 = @EmbedLayerNormalization<epsilon=0.5>(ids, "", W{3, 8}, W{5, 8}, "",'
        ' W{8}, W{8}, "", places)',
    ),
    "rotations": (
        TOKENS + ", float[B, 2, S, 6] z, int64[B, S] places, int64[1] first",
        "y = @RotaryEmbedding(x, places, W{9, 2}, W{9, 2});"
        "y1 = @RotaryEmbedding<interleaved=1, scale=2.0>(z, first, W{9, 3}, W{9, 3});"
        "y2 = @RotaryEmbedding<num_heads=2, rotary_embedding_dim=4>(z, places, W{9, 2}, W{9, 2});"
        "y3 = @RotaryEmbedding<num_heads=2, rotary_embedding_dim=2, interleaved=1>"
        "(x, first, W{9, 1}, W{9, 1})",
    ),
}


@pytest.mark.parametrize("name", LAYERS)
def test_layers(name: str, tmp_path: Path) -> None:
    model = build_contrib(*LAYERS[name], opset=11)
    compiled = OpenModel(model, tmp_path)
    for sizes in list_sizes(model, (1, 2, 5)):
        assert compiled.check(draw(model, sizes, {}), sizes)


def test_layers_without_a_cpu_kernel(tmp_path: Path) -> None:
    """ONNX Runtime runs these only on a GPU, so ONNX's operators give the answers."""
    inputs = TOKENS + ", float[B, S, 3, 8] image, float[B, 8] shift, float[8] g, float[8] b"
    fused = (
        "y = @BiasAdd(x, b, x); y1 = @BiasSplitGelu(x, b);"
        "y2, y3 = @SkipGroupNorm<groups=2, activation=1>(image, g, b, shift, g);"
        "first = Transpose<perm=[0, 3, 1, 2]>(image);"
        "y4 = @GroupNorm<groups=4, activation=0, channels_last=0, epsilon=0.5>(first, g, b);"
        "three = Concat<axis=2>(x, x, x); packed = Reshape(three, {0, 0, 2, 3, 4});"
        "y5 = @MultiHeadAttention<num_heads=2>(packed)"
    )
    plain = (
        "biased = Add(x, b); y = Add(biased, x); l, r = Split<axis=2, num_outputs=2>(biased);"
        "gate = Gelu(r); y1 = Mul(l, gate); wide = Unsqueeze(shift, {1, 2});"
        "s = Sum(image, wide, g); t = Transpose<perm=[0, 3, 1, 2]>(s);"
        "n = GroupNormalization<num_groups=2>(t, g, b); m = Transpose<perm=[0, 2, 3, 1]>(n);"
        "sigmoid = Sigmoid(m); y2 = Mul(m, sigmoid); y3 = Identity(s);"
        "first = Transpose<perm=[0, 3, 1, 2]>(image);"
        "y4 = GroupNormalization<num_groups=4, epsilon=0.5>(first, g, b);"
        "three = Concat<axis=2>(x, x, x); packed = Reshape(three, {0, 0, 2, 3, 4});"
        "a, c, d = Split<axis=3, num_outputs=3>(packed); q = Reshape(a, {0, 0, 8});"
        "k = Reshape(c, {0, 0, 8}); v = Reshape(d, {0, 0, 8});"
        "y5 = @MultiHeadAttention<num_heads=2>(q, k, v)"
    )
    model = build_contrib(inputs, fused)
    compiled = OpenModel(model, tmp_path)
    for sizes in list_sizes(model, (1, 3)):
        feed = draw(model, sizes, {})
        expected = run_onnxruntime(build_contrib(inputs, plain), feed)
        compare(compiled.run(feed), [Expected(f"{sizes}", array) for array in expected])


PADDINGS = "int32[B] ends, int32[B, T] mask, int32[B, S, T] pairs, float[1, 2, S, T] bias"
ATTENTIONS = {
    "projecting": (
        f"{TOKENS}, {PADDINGS}, int32[L] bounds, float[B, 1, S, S] own, float[2, B, 2, P, 4] past",
        "w = Identity(W{8, 24}); b = Identity(W{24});"
        "y, y1 = @Attention<num_heads=2, unidirectional=1>(x, w, b, mask, past);"
        "y2, y3 = @Attention<num_heads=2, scale=0.3>(x, w, b, bounds, past);"
        "y4, y5 = @Attention<num_heads=2, mask_filter_value=-2.0>(x, w, b, pairs, past);"
        "y6, y7 = @Attention<num_heads=2>(x, w, b, ends, past);"
        'y8 = @Attention<num_heads=2, qkv_hidden_sizes=[4, 4, 16]>(x, w, b, "", "", own)',
    ),
    "multi-head": (
        f"{TOKENS}, {PADDINGS}, float[B, T, 8] k, float[B, T, 6] v, float[B, 2, P, 4] past,"
        "float[B, 2, T, 4] cached",
        "y, y1, y2 = @MultiHeadAttention<num_heads=2, unidirectional=1>"
        "(x, x, x, W{24}, mask, bias, past, past);"
        "y3 = @MultiHeadAttention<num_heads=2, scale=0.3>(x, k, v, W{22}, ends);"
        "y4 = @MultiHeadAttention<num_heads=2>(x, cached, cached, W{24});"
        'y5, y6, y7, y8 = @MultiHeadAttention<num_heads=2, mask_filter_value=-2.0>(x, k, k, "",'
        " pairs, bias)",
    ),
}


@pytest.mark.parametrize("name", ATTENTIONS)
def test_full_attention(name: str, tmp_path: Path) -> None:
    model = build_contrib(*ATTENTIONS[name])
    # ONNX Runtime cannot infer the type of the scores.
    model.graph.output[-1].type.tensor_type.elem_type = onnx.TensorProto.FLOAT
    compiled = OpenModel(model, tmp_path)
    rng = np.random.default_rng(0)
    for batch, tokens, past in (1, 1, 0), (1, 1, 4), (2, 3, 0), (2, 5, 2), (3, 1, 7):
        total = past + tokens
        ends = rng.integers(1, total + 1, batch)
        mask = rng.integers(0, 2, (batch, total))
        mask[:, 0] = 1
        for bounds in ends, np.concatenate([ends, rng.integers(0, ends)]):
            sizes = {"B": batch, "S": tokens, "P": past, "T": total}
            feed = draw(model, sizes, {"ends": ends, "bounds": bounds, "mask": mask})
            expected = run_onnxruntime(model, feed)
            compare(compiled.run(feed), [Expected(f"{sizes}", array) for array in expected])


def test_unidirectional_cross_attention(tmp_path: Path) -> None:
    model = build_contrib(
        "float[2, S, 8] q, float[2, T, 8] k",
        "y = @MultiHeadAttention<num_heads=2, unidirectional=1>(q, k, k)",
    )
    compiled = OpenModel(model, tmp_path)
    for queries, keys in (1, 4), (2, 4), (3, 3), (4, 2):
        assert compiled.check(draw(model, {"S": queries, "T": keys}, {}), (queries, keys))


LENGTHS = (
    "count = ReduceSum<keepdims=0>(mask, {1}); last = Sub(count, #1); lasts = Cast<to=6>(last);"
    "shape = Shape(mask); length = Gather(shape, #1); total = Cast<to=6>(length);"
)


def build_decoder(options: str = "", extra: str = "", packed: bool = False) -> onnx.ModelProto:
    """One layer, whose lengths come from a mask as in the models of ONNX Runtime GenAI."""
    operands = 'x, "", ""' if packed else "q, k, v"
    return build_contrib(
        "float[B, S, 128] x, int64[B, T] mask, float[B, 2, P, 16] keys, float[B, 2, P, 16] values,"
        "int64[B, S] places, float[B, 1, S, T] bias",
        LENGTHS + "q, k, v = Split<axis=2>(x, {64, 32, 32});"
        f"y, ykeys, yvalues{', yscores' * ('qk_output' in options)} = "
        f"@GroupQueryAttention<num_heads=4, kv_num_heads=2{options}>"
        f"({operands}, keys, values, lasts, total{extra})",
    )


ANGLES = ", W{20, 8}, W{20, 8}"
DECODERS = {
    "plain": build_decoder(),
    "packed": build_decoder(", do_rotary=1, scale=0.2, local_window_size=3", ANGLES, packed=True),
    "interleaved": build_decoder(
        ", do_rotary=1, rotary_interleaved=1, qk_output=2", ANGLES + ", places, bias"
    ),
    "sinks": build_decoder(", softcap=1.5, qk_output=1", ', "", "", "", bias, W{4}'),
    "smooth": build_decoder(", smooth_softmax=1"),
}
# The new tokens, the rows of the past, and each sequence's length.
STEPS = [
    (5, 0, [5]),
    (1, 5, [6]),
    (3, 6, [9]),
    (1, 0, [1, 1]),
    (1, 4, [5, 5]),
    (1, 4, [3, 5, 1]),
    (4, 9, [4]),
    (1, 9, [5, 2]),
    (4, 0, [2, 4]),
]


def draw_step(model: onnx.ModelProto, tokens: int, past: int, lengths: list[int]) -> dict:
    total = max(lengths)
    sizes = {"B": len(lengths), "S": tokens, "P": past, "T": total}
    places = np.arange(tokens) + 3 + np.zeros((len(lengths), 1))
    return draw(model, sizes, {"mask": np.arange(total) < np.c_[lengths], "places": places})


def check_step(model: onnx.ModelProto, feed: dict, actual: list[np.ndarray]) -> None:
    expected = run_onnxruntime(model, feed)
    # What the padding of a prompt gives is not defined.
    is_token = feed["mask"][:, : feed["x"].shape[1], None] != 0
    for results in actual, expected:
        results[0] = np.where(is_token, results[0], 0)
        results[3:] = [np.where(is_token[:, None], scores, 0) for scores in results[3:]]
    compare(actual, [Expected(f"{feed['mask']}", array) for array in expected])


@pytest.mark.parametrize("name", DECODERS)
def test_grouped_queries(name: str, tmp_path: Path) -> None:
    model = DECODERS[name]
    compiled = OpenModel(model, tmp_path)
    for step in STEPS if name in ("plain", "packed") else STEPS[:5]:
        feed = draw_step(model, *step)
        check_step(model, feed, compiled.run(feed))


@pytest.mark.parametrize("flags", [*MODES.values(), ["--kernels=onednn"]], ids=str)
def test_grouped_queries_at_fixed_sizes(flags: list[str], tmp_path: Path) -> None:
    model = DECODERS["packed"]
    onnx.save(model, tmp_path / "model.onnx")
    feed = draw_step(model, 1, 4, [3, 5])
    check_step(model, feed, Runner(tmp_path, flags).run(tmp_path / "model.onnx", [*feed.values()]))


def test_grouped_queries_in_f16(tmp_path: Path) -> None:
    model = build_decoder(", do_rotary=1", ANGLES, packed=True)
    for tensor in model.graph.initializer[-2:]:
        narrow = onnx.numpy_helper.to_array(tensor).astype(np.float16)
        tensor.CopyFrom(onnx.numpy_helper.from_array(narrow, tensor.name))
    for info in model.graph.input:
        if info.type.tensor_type.elem_type == onnx.TensorProto.FLOAT:
            info.type.tensor_type.elem_type = onnx.TensorProto.FLOAT16
    compiled = OpenModel(model, tmp_path)
    for step in STEPS[:3]:
        feed = draw_step(model, *step)
        for actual, expected in zip(compiled.run(feed), run_onnxruntime(model, feed), strict=True):
            # ONNX Runtime rounds each step of a rotation to f16.
            np.testing.assert_allclose(actual, expected, atol=4e-3, strict=True)


def test_cache_grows_in_place(tmp_path: Path) -> None:
    model = DECODERS["packed"]
    onnx.save(model, tmp_path / "model.onnx")
    compiled = nnopt.compile(tmp_path / "model.onnx", threads=1, donate=True)
    cache, addresses = {}, set()
    # The last step has padding, so its cache cannot simply grow.
    for step in (3, 0, [3, 3]), (1, 3, [4, 4]), (1, 4, [5, 5]), (1, 5, [6, 6]), (1, 6, [7, 4]):
        feed = draw_step(model, *step) | cache
        copies = {name: np.array(array) for name, array in feed.items()}
        results = list(compiled.run(feed).values())
        check_step(model, copies, results.copy())
        cache = {"keys": results[1], "values": results[2]}
        addresses.add(results[1].ctypes.data)
    assert len(addresses) <= 3


def test_caches_of_all_layers_grow_in_place(tmp_path: Path) -> None:
    layer = "@GroupQueryAttention<num_heads=1, kv_num_heads=1>"
    model = build_contrib(
        "float[B, S, 16] x, int64[B, T] mask, "
        + ", ".join(f"float[B, 1, P, D] {name}" for name in ("k0", "v0", "k1", "v1")),
        LENGTHS + f"h, yk0, yv0 = {layer}(x, x, x, k0, v0, lasts, total);"
        f"y, yk1, yv1 = {layer}(h, h, h, k1, v1, lasts, total)",
    )
    onnx.save(model, tmp_path / "model.onnx")
    compiled = nnopt.compile(tmp_path / "model.onnx", threads=1, donate=True)
    cache, addresses = {}, []
    for past in range(4):
        sizes = {"B": 1, "S": 1, "P": past, "T": past + 1, "D": 16}
        results = compiled.run(draw(model, sizes, {"mask": np.ones((1, past + 1))}) | cache)
        cache = {name[1:]: array for name, array in results.items() if name != "y"}
        addresses.append([array.ctypes.data for array in cache.values()])
    assert addresses[-1] == addresses[-2]


@pytest.mark.parametrize("lengths", [[0], [2]])
def test_lengths_that_do_not_fit(lengths: list[int], tmp_path: Path) -> None:
    model = DECODERS["plain"]
    feed = draw_step(model, 3, 2, [5]) | {"mask": (np.arange(5) < np.c_[lengths]).astype(np.int64)}
    with pytest.raises(nnopt.Error, match=re.escape("entry of 'seqlens_k' that does not fit")):
        OpenModel(model, tmp_path).run(feed)
