"""Operators that NumPy can state in a few lines, at open sizes, and the random ones."""

import itertools

import numpy as np
import onnx.parser
import pytest
from harness import Array, Expected, compare
from onnx import helper, numpy_helper
from open_graph import build

import nnopt

RANDOM = np.random.default_rng(4)


def run(inputs: str, nodes: str, *arrays: Array) -> list[Array]:
    """Returns the results, having checked that constant folding gives the same."""
    model = build(inputs, nodes, opset=29)
    results = list(nnopt.compile(model).run(dict(zip(names(model), arrays, strict=True))).values())
    model.graph.initializer.extend(map(numpy_helper.from_array, arrays, names(model)))
    folded = nnopt.compile(model).run({}).values()
    compare(list(folded), [Expected("folded", result) for result in results])
    return results


def names(model) -> list[str]:
    return [info.name for info in model.graph.input]


def spell(dtype: type) -> str:
    code = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.tensor_dtype_to_string(code).split(".")[1].lower()


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_functions(dtype: type) -> None:
    operators = [
        "Tan",
        "Asin",
        "Acos",
        "Atan",
        "Sinh",
        "Cosh",
        "Asinh",
        "Acosh",
        "Atanh",
        "Expm1",
        "Log1p",
    ]
    special = [0, 1, -1, 1e-4, 1e4, -1e4, np.inf, -np.inf, np.nan]
    x = np.r_[special, RANDOM.uniform(-2, 2, 100)].astype(dtype)
    results = run(f"{spell(dtype)}[A] x", "; ".join(f"y{f} = {f}(x)" for f in operators), x)
    with np.errstate(all="ignore"):
        exact = [getattr(np, f.replace("A", "arc").lower())(np.float64(x)) for f in operators]
        compare(
            results, [Expected(f, y.astype(dtype)) for f, y in zip(operators, exact, strict=True)]
        )


@pytest.mark.parametrize("dtype", [np.int8, np.uint16, np.int32, np.int64, np.uint64])
def test_bits(dtype: type) -> None:
    info = np.iinfo(dtype)
    x = np.array([[info.min], [info.max], [0], [37]], dtype)
    n = np.array([0, 1, info.bits - 1, info.bits, 100, info.max, info.min], dtype)
    results = run(
        f"{spell(dtype)}[A, 1] x, {spell(dtype)}[B] n",
        "y0 = BitwiseAnd(x, n); y1 = BitwiseOr(x, n); y2 = BitwiseXor(x, n); y3 = BitwiseNot(x);"
        'y4 = BitShift<direction="LEFT">(x, n); y5 = BitShift<direction="RIGHT">(x, n)',
        x,
        n,
    )
    compare(results, [Expected("bits", y) for y in (x & n, x | n, x ^ n, ~x, x << n, x >> n)])


def test_bit_cast_sees_the_rounded_number() -> None:
    x = RANDOM.standard_normal(9).astype(np.float16)
    bits = np.arange(1 << 16, dtype=np.uint16)
    results = run(
        "float16[A] x, uint16[B] bits",
        "p = Mul(x, x); y0 = BitCast<to=5>(p); h = BitCast<to=10>(bits); y1 = BitCast<to=4>(h)",
        x,
        bits,
    )
    compare(results, [Expected("product", (x * x).view(np.int16)), Expected("all", bits)])


def test_scans() -> None:
    x = np.float32([[-np.inf, -np.inf, -900, 0, 900, 901], [1, np.inf, np.inf, 2, np.nan, 3]])
    k = RANDOM.integers(-3, 4, (2, 5))
    results = run(
        "float[A, B] x, int64[A, C] k",
        "y0 = LogCumSumExp<axis=1>(x); y1 = CumProd<exclusive=1, reverse=1>(k, #1)",
        x,
        k,
    )
    with np.errstate(all="ignore"):
        sums = np.logaddexp.accumulate(x, axis=1)
    products = np.stack([k[:, i + 1 :].prod(axis=1) for i in range(5)], axis=1)
    compare(results, [Expected("sums", sums), Expected("products", products)])


def test_determinant_pivots() -> None:
    x = np.float64([[[0, 2], [3, 1]], [[0, 1], [0, 2]], [[1e-20, 1], [1, 1]], [[1, 2], [2, 4]]])
    compare(run("double[A, B, B] x", "y = Det(x)", x), [Expected("det", np.linalg.det(x))])


def split_complex(z: Array) -> Array:
    return np.stack([z.real, z.imag], axis=-1)


def test_fourier_transform_of_any_length() -> None:
    model = nnopt.compile(
        build(
            "double[A, B, 2] z, double[A, B, 1] x, int64 n, int64 axis",
            "y0 = DFT(z); y1 = DFT<inverse=1>(z, n, axis); y2 = DFT<onesided=1>(x, n);"
            "y3 = DFT<onesided=1, inverse=1>(z, n)",
        )
    )
    # In quadratic time, the two longest would take hours.
    for length in (*range(1, 19), 400, 1 << 17, 100_003):
        z = RANDOM.standard_normal((2, length)) + 1j * RANDOM.standard_normal((2, length))
        for n, axis in ((length, 1), (7, 0), (16, -2)):
            expected = [
                split_complex(np.fft.fft(z)),
                split_complex(np.fft.ifft(z, n, axis % 3)),
                split_complex(np.fft.rfft(z.real, n)),
                np.fft.irfft(z, n)[..., None],
            ]
            actual = model(split_complex(z), z.real[..., None], n, axis)
            for got, wanted in zip(actual, expected, strict=True):
                np.testing.assert_allclose(got, wanted, rtol=0, atol=1e-10, strict=True)


@pytest.mark.parametrize("frame", [1, 16, 20])
def test_short_time_transform(frame: int) -> None:
    nodes = f"w = HannWindow(#{frame}); y = STFT(x, #3, w)"
    model = nnopt.compile(build("float[A, B, 1] x", nodes))
    window = np.sin(np.pi * np.arange(frame) / frame) ** 2
    for batch, extra in itertools.product((0, 2), (0, 2, 3, 50)):
        x = RANDOM.standard_normal((batch, frame + extra), np.float32)
        frames = np.lib.stride_tricks.sliding_window_view(x, frame, axis=1)[:, ::3]
        expected = split_complex(np.fft.rfft(frames * window)).astype(np.float32)
        compare([model(x[..., None])], [Expected(f"{x.shape}", expected)])


def test_packing() -> None:
    codes = RANDOM.integers(0, 3, (11, 2), np.uint8)
    packed, unpacked, regrouped = run(
        "uint8[A, B] x",
        "y0 = Pack<bits=3, axis=0>(x); y1 = Unpack<bits=3, axis=0>(y0, #11);"
        "w = Pack<radix=3, group_size=39, axis=0, output_type=12>(x);"
        "y2 = Unpack<radix=3, group_size=39, axis=0>(w, #11)",
        codes,
    )
    bits = np.unpackbits(codes[:, None], axis=1, count=3, bitorder="little").reshape(33, 2)
    np.testing.assert_array_equal(packed, np.packbits(bits, axis=0, bitorder="little"))
    compare([unpacked, regrouped], [Expected("codes", codes)] * 2)


@pytest.mark.parametrize("transposed", [0, 1])
def test_grouped_products(transposed: int) -> None:
    x, w, b = (RANDOM.standard_normal(shape) for shape in ((5, 3), (2, 3, 4), (2, 4)))
    groups = RANDOM.integers(0, 2, (5, 6))
    results = run(
        "double[A, B] x, double[C, D, E] w, int64[A, F] g, double[C, G] b",
        f"y0 = GroupedMatMul<transB={transposed}>(x, w, g, b); y1 = SwiGLU<alpha=2.>(x, x)",
        *(x, w.swapaxes(1, 2) if transposed else w, groups, b),
    )
    products = np.einsum("mk,mskn->msn", x, w[groups]) + b[groups]
    compare(results, [Expected("experts", products), Expected("gate", x**2 / (1 + np.exp(-2 * x)))])


@pytest.mark.parametrize(("taps", "length"), [(3, 0), (3, 5), (20, 5)])
def test_dilated_causal_convolution(taps: int, length: int) -> None:
    shapes = (2, 3, length), (3, 1, taps), (2, 3, 2 * taps - 2)
    x, w, past = (RANDOM.standard_normal(shape, np.float32) for shape in shapes)
    results = run(
        f"float[A, 3, B] x, float[3, 1, {taps}] w, float[A, 3, C] past",
        "y0, y1 = CausalConvWithState<dilation=2>(x, w, , past)",
        *(x, w, past),
    )
    joined = np.concatenate([past, x], axis=2)
    y = sum(joined[..., 2 * i : 2 * i + length] * w[..., i] for i in range(taps))
    compare(results, [Expected("output", y), Expected("state", joined[..., length:])])


@pytest.mark.parametrize("tokens", [0, 4])
def test_linear_attention(tokens: int) -> None:
    q, k, v, decay, beta = (RANDOM.random((2, tokens, n), np.float32) for n in (3, 3, 10, 6, 1))
    results = run(
        "float[A, B, C] q, float[A, B, C] k, float[A, B, D] v, float[A, B, E] d, float[A, B, F] b",
        "y0, y1, y2 = LinearAttention<q_num_heads=1, kv_num_heads=1, v_num_heads=2>"
        "(q, k, v, , d, b)",
        *(q, k, v, -decay, beta),
    )
    state = np.zeros((2, 2, 3, 5), np.float32)
    states = np.zeros((2, tokens, 2, 3, 5), np.float32)
    for t in range(tokens):
        key = k[:, t, None, :, None]
        state *= np.exp(-decay[:, t]).reshape(2, 2, 3, 1)
        error = v[:, t].reshape(2, 2, 1, 5) - (key * state).sum(axis=2, keepdims=True)
        state += key * beta[:, t, None, None] * error
        states[:, t] = state
    y = np.einsum("btk,bthkv->bthv", q, states).reshape(2, tokens, 10) / 3**0.5
    compare(results, [Expected("attention", array) for array in (y, state, states)])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_log_softmax_of_a_near_certainty(dtype: type) -> None:
    x = np.array([[0, -40, -41], [2, 2, -np.inf], [np.nan, 1, 2]], dtype)
    y = nnopt.compile(build(f"{spell(dtype)}[A, B] x", "y = LogSoftmax(x)"))(x)
    with np.errstate(all="ignore"):
        expected = x - np.logaddexp.reduce(np.float64(x), axis=1, keepdims=True)
    np.testing.assert_allclose(y, expected, rtol=1e-5)


def test_packed_blocks() -> None:
    blocks = RANDOM.integers(0, 256, (3, 24), np.uint8)
    scales = RANDOM.standard_normal((3, 2)).astype(np.float16)
    blocks[:, :4] = scales.view(np.uint8)
    nodes = 'y = DequantizePacked<format="gguf:q5_1", shape=[3, 32]>(x)'
    high = np.unpackbits(blocks[:, 4:8], axis=1, bitorder="little")
    codes = np.float32(np.c_[blocks[:, 8:] & 15, blocks[:, 8:] >> 4] + 16 * high)
    expected = codes * scales[:, :1] + scales[:, 1:]
    compare(run("uint8[A] x", nodes, blocks.ravel()), [Expected("q5_1", expected)])
    with pytest.raises(nnopt.Error, match="unsupported format 'gguf:q9'"):
        run("uint8[A] x", nodes.replace("q5_1", "q9"), blocks.ravel())


def test_flex_attention() -> None:
    text = """
        <ir_version: 10, opset_import: ["" : 23, "ai.onnx.preview" : 1]>
        g (float[1, 4, A, 8] q, float[1, 2, B, 8] k, float[B] bias) => (y) {
          y = ai.onnx.preview.FlexAttention(q, k, k) <
            score_mod = first (s) => (t) { t = Add(s, bias) },
            prob_mod = second (p) => (r) { r = Sqrt(p) }>
        }"""
    q, k, bias = (RANDOM.random(shape, np.float32) for shape in ((1, 4, 3, 8), (1, 2, 5, 8), 5))
    keys = k.repeat(2, axis=1)
    powers = np.exp(q @ keys.swapaxes(2, 3) / 8**0.5 + bias)
    expected = np.sqrt(powers / powers.sum(axis=3, keepdims=True)) @ keys
    y = nnopt.compile(onnx.parser.parse_model(text))(q, k, bias)
    compare([y], [Expected("attention", expected)])
    with pytest.raises(nnopt.Error, match="'prob_mod' to keep the shape"):
        nnopt.compile(onnx.parser.parse_model(text.replace("Sqrt", "Shape")))(q, k, bias)


COUNT = 100_000


def assert_mean(samples: Array, mean: float) -> None:
    """Allows five standard errors, which a fair sample passes all but once in a million runs."""
    assert abs(samples.mean() - mean) <= 5 * samples.std() / samples.size**0.5


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_distributions(dtype: type) -> None:
    model = build(
        f"{spell(dtype)}[A] p, {spell(dtype)}[B, C] logits",
        "y0 = RandomUniformLike<seed=1.>(p); y1 = RandomUniformLike<seed=2., low=-3., high=5.>(p);"
        "y2 = RandomNormalLike<seed=3., mean=1., scale=2.>(p); y3 = Bernoulli<seed=4.>(p);"
        f"y4 = Multinomial<seed=5., sample_size={COUNT}>(logits)",
    )
    logits = np.array([[-np.inf, 1000, 1001, -np.inf]], dtype)
    results = nnopt.compile(model)(np.full(COUNT, 0.25, dtype), logits)
    assert [y.dtype for y in results] == [dtype] * 4 + [np.int32]
    unit, wide, normal, coins, classes = map(np.float64, results)
    assert unit.min() >= 0 and unit.max() < 1
    assert_mean(unit < 0.25, 0.25)
    assert_mean((unit[1:] - 0.5) * (unit[:-1] - 0.5), 0)
    assert_mean((unit - 0.5) * (wide - 1), 0)
    assert_mean((wide - 1) ** 2, 64 / 12)
    for power, moment in enumerate((0, 1, 0, 3), start=1):
        assert_mean(((normal - 1) / 2) ** power, moment)
    assert_mean(coins, 0.25)
    assert set(classes.flat) == {1, 2}
    assert_mean(classes == 2, np.e / (1 + np.e))


def test_only_a_seed_repeats_numbers() -> None:
    model = build(
        "float[A] x",
        "y0 = RandomNormalLike<seed=7.>(x); y1 = RandomNormal<seed=7., shape=[50]>();"
        "y2 = RandomUniform<shape=[50]>(); y3 = RandomUniform<shape=[50]>()",
    )
    x, compiled = np.zeros(50, np.float32), nnopt.compile(model)
    first, second, other = compiled(x), compiled(x), nnopt.compile(model, threads=1)(x)
    np.testing.assert_array_equal(second[0], first[0])
    np.testing.assert_array_equal(other[0], first[0])
    compare([first[1]], [Expected("folded", first[0])])
    assert len({y.tobytes() for results in (first, second, other) for y in results[2:]}) == 6


def test_each_iteration_draws_other_numbers() -> None:
    model = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["" : 22]>
        g (int64 n, float[64] x) => (seeded, free, masks) <bool on = {1}> {
          seeded, free, masks = Loop(n, "") <body = outer (int64 i, bool go) => (go2, a, b, c) {
            go2 = Identity(go)
            a, b, c = Loop(n, "") <body = inner (int64 j, bool more) => (more2, d, e, f) {
              more2 = Identity(more)
              d = RandomNormalLike<seed = 1.0>(x)
              e = RandomUniform<shape = [64]>()
              unused, f = Dropout<seed = 2>(x, "", on)
            }>
          }>
        }""")
    x, compiled = np.ones(64, np.float32), nnopt.compile(model)
    first, second = compiled(3, x), compiled(3, x)
    for draws in first:
        assert len(np.unique(draws.reshape(9, 64), axis=0)) == 9
    assert list(map(np.array_equal, first, second)) == [True, False, True]


def test_dropout_whose_mode_arrives_at_run_time() -> None:
    model = nnopt.compile(
        build("float[A] x, float ratio, bool training", "y0, y1 = Dropout(x, ratio, training)")
    )
    x = RANDOM.standard_normal(COUNT, np.float32)
    y, mask = model(x, 0.75, True)
    assert_mean(mask, 0.25)
    np.testing.assert_array_equal(y, np.where(mask, x * 4, 0))
    compare(model(x, 7.0, False), [Expected("y", x), Expected("mask", np.ones(COUNT, bool))])
    with pytest.raises(nnopt.Error, match="a ratio of at least 0 and below 1"):
        model(x, 1.0, True)
