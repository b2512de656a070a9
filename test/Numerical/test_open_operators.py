"""ONNX's operators with open sizes."""

from pathlib import Path
from typing import NamedTuple

import pytest
from open_graph import OpenModel, build, draw, list_sizes

ANY = (0, 1, 2, 5, 6)
FULL = (1, 2, 3, 7, 8)
WIDE = (4, 5, 6, 7, 9)
END = 2**63 - 1


class Case(NamedTuple):
    inputs: str
    nodes: str
    sizes: tuple[int, ...] = ANY
    opset: int = 22


X2, X3 = "float[A, B] x", "float[A, B, C] x"
IMAGE = "float[N, 2, H, W] x"
AB = "s = Shape(x); a = Gather(s, #0); b = Gather(s, #1); "


def resize(options: str, operands: str) -> str:
    modes = ("half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel")
    return "; ".join(
        f'y{i} = Resize<{options}, coordinate_transformation_mode="{mode}">(x, {operands})'
        for i, mode in enumerate(modes)
    )


def same(operator: str, options: str, operands: str = "x") -> str:
    return "; ".join(
        f'y{side} = {operator}<auto_pad="SAME_{side}", {options}>({operands})'
        for side in ("UPPER", "LOWER")
    )


OPEN = {
    "shape": Case(X3, "y = Shape(x); y1 = Size(x); y2 = Shape<start=-2, end=-1>(x)"),
    "integers": Case(
        X2,
        AB + "d = Sub(a, b); y = Div(d, #3); y1 = Div(d, #-2); y2 = Mod(d, #4); y3 = Mod(d, #-4);"
        "y4 = Mod<fmod=1>(d, #4); y5 = Abs(d); y6 = Neg(d); y7 = Min(a, b, #3); y8 = Max(d, #0);"
        "e = Add(b, #1); y9 = Div(d, e); y10 = Mod(d, e); y11 = Sign(d); y12 = Pow(d, #2)",
    ),
    "overflow": Case(
        X2, "s = Shape(x); h = Mul(s, #2654435761); g = Mul(h, #2654435761); y = Mod(g, #1009)"
    ),
    "long_arithmetic": Case(
        X2,
        "s0 = Shape(x);"
        + "".join(f"t{i} = Mul(s{i}, #3); s{i + 1} = Mod(t{i}, #7);" for i in range(40))
        + "y = ConstantOfShape(s40)",
    ),
    "bools": Case(
        X2,
        AB + "y = Equal(a, b); y1 = Less(a, b); y2 = GreaterOrEqual(a, #2); y3 = And(y1, y2);"
        "y4 = Or(y, y2); y5 = Not(y); y6 = Where(y1, a, #-1); y7 = Where(y3, b, a);"
        "y8 = Cast<to=9>(s); y9 = Cast<to=6>(y1); y10 = Xor(y, y2)",
    ),
    "floats": Case(
        X2,
        AB + "f = Cast<to=1>(s); g = Mul(f, {0.75, -1.5}); y = Cast<to=7>(g); h = Floor(g);"
        "y1 = Cast<to=7>(h); q = Div(f, #7.0); c = Ceil(q); y2 = Cast<to=7>(c); y3 = Sqrt(f);"
        "y4 = Cast<to=7>(y3); m = Mul(f, {0.7, 0.6}); y5 = Cast<to=7>(m); y6 = Mul(q, #7.0);"
        "y7 = Cast<to=7>(y6); y8 = Less(g, #3.5)",
        (0, 1, 5, 7, 10, 49, 90),
    ),
    "moved_sizes": Case(
        X3,
        "s = Shape(x); y = Slice(s, {-1}, {-9}, {0}, {-1}); y1 = Gather(s, {2, 0, 2});"
        "c = Concat<axis=0>(s, {7, 8, 9}); m = Reshape(c, {2, 3}); y2 = Transpose(m);"
        "y3 = ReduceProd(m, {1}); y4, y5 = Split(c, {2, 4}); y6 = Tile(s, {2});"
        "y7 = ReduceMax(s); y8 = CumSum(s, #0)",
    ),
    "broadcast": Case(
        "float[A, B] x, float[C, D] z", "y = Add(x, z); r = Relu(x); y1 = Mul(r, z)", (0, 1, 3)
    ),
    "broadcast_to_static": Case(X2, "y = Sub(W{2, 1, 5}, x)"),
    "where": Case("bool[A, 1] c, float[B, C] x, float[D] z", "y = Where(c, x, z)", (1, 3)),
    "matmul": Case("float[A, B, C] x, float[D, C, 3] z", "y = MatMul(x, z)", (1, 2, 5)),
    "matmul_vector": Case("float[A, B] x, float[B] z", "y = MatMul(x, z); y1 = MatMul(z, z)", FULL),
    "gemm": Case("float[A, 3] x, float[B, C] z", "y = Gemm(x, W{3, 2}, z)", (1, 2, 3)),
    "prelu": Case(X2 + ", float[B] z", "y = PRelu(x, z)"),
    "reshape": Case(
        X3,
        AB + "p = Mul(a, b); u = Unsqueeze(p, {0}); t = Concat<axis=0>(u, {-1}); y = Reshape(x, t);"
        "y1 = Reshape(y, s); y2 = Reshape(x, {0, -1}); y3 = Flatten<axis=2>(x)",
        FULL,
    ),
    "reshape_empty": Case(
        X3, "y = Reshape(x, {0, 0, 0, 1}); y1 = Flatten(x); y2 = Reshape(x, {-1})"
    ),
    "reshape_rest": Case(X2, "y = Reshape(x, {2, -1, 3})", FULL),
    "squeeze": Case(X2, "y = Squeeze(x, {1}); y1 = Unsqueeze(x, {-1, 1})"),
    "expand": Case(X2 + ", float[C, D] z", "s = Shape(z); y = Expand(x, s)", (1, 2, 3)),
    "fill": Case(X2, "s = Shape(x); y = ConstantOfShape(s); y1 = Expand(#1.5, s)"),
    "tile": Case(X2, "s = Shape(x); y = Tile(x, s); y1 = Tile(x, {2, 1})"),
    "range": Case(
        X2,
        AB + "y = Range(#0, a, #1); y1 = Range(a, b, #2); y2 = Range(a, b, #-2);"
        "f = Cast<to=1>(a); y3 = Range(#0.0, f, #1.0); y4 = Range(#0.5, f, #0.3)",
    ),
    "slice": Case(
        X2,
        f"y = Slice(x, {{1, -3}}, {{{END}, -1}}); y1 = Slice(x, {{-1}}, {{-{END}}}, {{1}}, {{-2}});"
        "y2 = Slice(x, {0}, {2147483647}, {0}, {2});"
        "y3 = Slice(x, {4, 2}, {0, 4}, {0, 1}, {-1, 1});"
        "s = Shape(x); r = Slice(s, {-1}, {-9}, {0}, {-1}); y4 = Slice(x, {0, 1}, r);"
        "n = Neg(r); y5 = Slice(x, n, s)",
    ),
    "split": Case(
        X2,
        "s = Shape<start=1>(x); h = Div(s, #3); r = Sub(s, h); t = Concat<axis=0>(h, r);"
        "y, y1 = Split<axis=1>(x, t)",
    ),
    "split_evenly": Case(X2, "y, y1 = Split<axis=1>(x)", opset=13),
    "split_unevenly": Case(X2, "y, y1, y2 = Split<num_outputs=3>(x)", (3, 5, 6, 7, 8)),
    "concat": Case(X2 + ", float[C, D] z", "y = Concat<axis=1>(x, z, x)", (1, 2, 3)),
    "gather": Case(
        X2,
        AB + "y = Gather<axis=1>(x, #-1); y1 = Gather(x, {0, 1}); y2 = Gather(x, {1, -1});"
        "i = Sub(a, #2); y3 = Gather(x, i)",
        FULL,
    ),
    "gather_data": Case(
        "float[A, B] x, int64[A, C] i, int64[C, 1] t",
        "y = Gather(x, i); y1 = GatherElements<axis=1>(x, i); y2 = GatherND(x, t);"
        'y3 = ScatterND<reduction="add">(x, t, y2)',
        (2, 3, 5),
    ),
    "pad": Case(
        X2 + ", float v",
        "s = Shape(x); p = Concat<axis=0>(s, {2, 0}); y = Pad(x, p); y1 = Pad(x, {0, 1, 2, 3}, v)",
    ),
    "pad_to_length": Case(
        X2, "s = Shape(x); d = Sub(#4, s); p = Concat<axis=0>({0, 0}, d); y = Pad(x, p)", FULL
    ),
    "pad_modes": Case(
        X2,
        'y = Pad<mode="reflect">(x, {1, 0, 2, 3}); y1 = Pad<mode="edge">(x, {1, -1, 2, 3});'
        'y2 = Pad<mode="wrap">(x, {1, 0, 2, 3}); y3 = Pad(x, {-1, -2, -1, 0})',
        WIDE,
    ),
    "trilu": Case(X3, AB + "y = Trilu(x); y1 = Trilu<upper=0>(x, a)"),
    "reduce": Case(
        X3, "y = ReduceSum<keepdims=0>(x, {1}); y1 = ReduceL2(x, {0, 2}); y2 = CumSum(x, #1)"
    ),
    "search": Case(
        X2,
        "y = ReduceMean(x, {1}); y1 = ReduceLogSumExp(x, {0}); y2 = ArgMax<axis=1>(x);"
        "s = Shape<start=1>(x); k = Min(s, {3}); y3, y4 = TopK(x, k)",
        FULL,
    ),
    "softmax": Case(X3, "y = Softmax<axis=1>(x); y1 = LogSoftmax<axis=2>(x)", opset=11),
    "layer_norm": Case(
        X3 + ", float[C] g",
        "y, y1, y2 = LayerNormalization(x, g, g); y3 = LpNormalization(x)",
        WIDE,
    ),
    "channel_norms": Case(
        "float[N, C, H] x",
        "y = InstanceNormalization(x, W{6}, W{6});"
        "y1 = GroupNormalization<num_groups=2>(x, W{6}, W{6});"
        "v = Abs(W{6}); y2 = BatchNormalization(x, W{6}, W{6}, W{6}, v)",
        (5, 6, 9),
    ),
    "depth_to_space": Case(
        "float[N, C, H, W] x",
        'y = DepthToSpace<blocksize=2>(x); y1 = DepthToSpace<blocksize=2, mode="CRD">(x)',
        (1, 4, 8),
    ),
    "space_to_depth": Case(IMAGE, "y = SpaceToDepth<blocksize=2>(x)", FULL),
    "conv_same": Case(IMAGE, same("Conv", "strides=[2, 3]", "x, W{3, 2, 3, 5}, W{3}"), FULL),
    "conv_same_short": Case(IMAGE, same("Conv", "strides=[2, 2]", "x, W{3, 2, 1, 2}"), FULL),
    "conv_transpose": Case(
        IMAGE, same("ConvTranspose", "strides=[2, 2]", "x, W{2, 3, 3, 4}"), FULL
    ),
    "max_pool_same": Case(IMAGE, same("MaxPool", "kernel_shape=[3, 2], strides=[2, 2]"), FULL),
    "average_pool_same": Case(
        IMAGE, same("AveragePool", "kernel_shape=[3, 4], strides=[2, 3]"), FULL
    ),
    "average_pool_with_pads": Case(
        IMAGE,
        same("AveragePool", "kernel_shape=[3, 2], strides=[2, 2], count_include_pad=1"),
        FULL,
    ),
    "ceil_mode": Case(
        IMAGE,
        "y, y1 = MaxPool<kernel_shape=[3, 2], strides=[2, 3], ceil_mode=1>(x);"
        "y2 = AveragePool<kernel_shape=[3, 3], strides=[2, 2], pads=[1, 1, 1, 1], ceil_mode=1>(x)",
        WIDE,
    ),
    "global_pool": Case(IMAGE, "y = GlobalAveragePool(x); y1 = GlobalMaxPool(x)", FULL),
    "resize_nearest": Case(IMAGE, resize('nearest_mode="floor"', '"", {1.0, 1.0, 2.0, 4.0}'), FULL),
    "resize_linear": Case(IMAGE, resize('mode="linear"', '"", {1.0, 1.0, 0.7, 1.5}'), WIDE),
    "resize_cubic": Case(IMAGE, resize('mode="cubic"', '"", {1.0, 1.0, 0.5, 1.7}'), WIDE),
    **{
        f"resize_{name}_to": Case(
            IMAGE + ", float[N, 2, P, Q] z", "s = Shape(z); " + resize(options, '"", "", s'), sizes
        )
        for name, options, sizes in [
            ("linear", 'mode="linear"', FULL),
            ("cubic", 'mode="cubic", exclude_outside=1', FULL),
        ]
    },
    "resize_antialiased": Case(
        IMAGE + ", float[N, 2, P, Q] z",
        's = Shape(z); y = Resize<mode="linear", antialias=1>(x, "", "", s)',
        FULL,
    ),
    "resize_keeping_aspect": Case(
        IMAGE,
        'y = Resize<mode="linear", axes=[2, 3], keep_aspect_ratio_policy="not_larger">'
        '(x, "", "", {8, 16})',
        (2, 4, 8),
    ),
    "resize_crop": Case(
        IMAGE,
        'y = Resize<mode="linear", axes=[2, 3],'
        'coordinate_transformation_mode="tf_crop_and_resize">'
        '(x, {0.25, -0.5, 0.75, 1.0}, "", {3, 10})',
        WIDE,
    ),
    # tf2onnx computes in int32, and before opset 11 turns the sizes of a resize into scales.
    "tensorflow": Case(
        "float[N, H, W, 2] x",
        "t = Transpose<perm=[0, 3, 1, 2]>(x);"
        'c = Conv<auto_pad="SAME_UPPER", strides=[2, 2]>(t, W{4, 2, 3, 3});'
        "s = Shape(c); n = Cast<to=6>(s); old = Slice(n, {2}, {4}); two = Cast<to=6>({2, 2});"
        "new = Mul(old, two); p = Cast<to=1>(new); q = Cast<to=1>(old); r = Div(p, q);"
        "scales = Concat<axis=0>({1.0, 1.0}, r); y = Resize(c, scales);"
        "rest = Slice(n, {1}, {2147483647}); size = ReduceProd(rest); wide = Cast<to=7>(size);"
        "flat = Concat<axis=0>({-1}, wide); y1 = Reshape(c, flat)",
        FULL,
        10,
    ),
    "shrink_or_grow": Case(
        "float[N, 2, H, W] x",
        "s = Shape(x); f = Cast<to=1>(s); r = Div(f, #4.0); part = Slice(r, {2}, {4});"
        "scales = Concat<axis=0>({1.0, 1.0}, part); y = Resize(x, scales)",
        (2, 3, 6, 8),
        10,
    ),
    "grid": Case(
        "float[N, 2, 3] t, float[N, 1, H, W] x", "s = Shape(x); y = AffineGrid(t, s)", WIDE
    ),
    "einsum": Case(
        "float[A, B, C] x, float[D, C, B] z, float[B, B] m",
        'y = Einsum<equation="aij,ajk->aki">(x, z); y1 = Einsum<equation="ii->i">(m);'
        'y2 = Einsum<equation="aij,ik->k">(x, m)',
        (1, 2, 3),
    ),
    "attention": Case(
        "float[A, S, 16] q, float[A, S, 8] k, float[A, 2, P, 4] past",
        "y, y1, y2 = Attention<q_num_heads=4, kv_num_heads=2, is_causal=1>"
        '(q, k, k, "", past, past)',
        FULL,
        23,
    ),
    "attention_masked": Case(
        "float[A, 2, S, D] q, float[A, 2, T, D] k, float[S, T] mask",
        "y = Attention(q, k, k, mask); y1 = Attention<softcap=2.0>(q, k, k)",
        FULL,
        23,
    ),
    "rotary": Case(
        "float[A, 2, S, 8] x, int64[A, S] p",
        "y = RotaryEmbedding(x, W{9, 4}, W{9, 4}, p);"
        "y1 = RotaryEmbedding<interleaved=1>(x, W{9, 4}, W{9, 4}, p)",
        FULL,
        23,
    ),
}


@pytest.mark.parametrize("name", OPEN)
def test_open_sizes(name: str, tmp_path: Path) -> None:
    case = OPEN[name]
    model = OpenModel(build(case.inputs, case.nodes, case.opset), tmp_path)
    results = [
        model.check(draw(model.model, sizes, {}), sizes)
        for sizes in list_sizes(model.model, case.sizes)
    ]
    assert sum(results) >= 3


def test_open_zero_is_never_a_wrong_copy(tmp_path: Path) -> None:
    """ONNX gives the shape [0, 3, 3] here, which taking the 0 as it is would miss."""
    nodes = "s = Shape(z); y = Reshape(x, s)"
    model = OpenModel(build("float[A, 3] x, float[B, C, 3] z", nodes), tmp_path)
    assert model.check(draw(model.model, {"A": 0, "B": 0, "C": 2}, {}), "an empty batch")
    assert not model.compiled._code._others
    assert model.check(draw(model.model, {"A": 0, "B": 0, "C": 0}, {}), "a copied size")
    assert model.compiled._code._others, "open code cannot serve this call"
