"""The operators that quantisers write, against ONNX's reference and ONNX Runtime."""

import ml_dtypes
import numpy as np
from onnx_graph import Graph, run_onnxruntime
from quantized_graph import check, draw_integers, draw_scales

BYTES = (np.uint8, np.int8)
# The attributes, and the shape of the parameters, for a tensor of 3x7x2.
GRANULARITIES = {
    "": (),
    "axis=5": (1,),
    "axis=-2": (7,),
    "axis=1, block_size=3": (3, 3, 2),
    "axis=0, block_size=2": (2, 7, 2),
}


def test_rounds_halves_to_even_and_saturates(g: Graph) -> None:
    x = g.feed(np.append(np.arange(-300, 300, 0.25), [-1e9, 1e9, 65534.5]).astype(np.float32))
    for dtype in (*BYTES, np.uint16, np.int16):
        x.op("QuantizeLinear", 0.5, dtype(3))
    x.op("QuantizeLinear", 1.0)
    x.op("QuantizeLinear<output_dtype=3>", 1.0)
    check(g)


def test_granularities(g: Graph) -> None:
    values = g.random.normal(3, 7, 2)
    x = g.feed(values)
    for dtype, (options, shape) in zip(
        (*BYTES, np.uint16, np.int16, np.int8), GRANULARITIES.items(), strict=True
    ):
        scale, zero = draw_scales(g, 0.02, *shape), draw_integers(g, dtype, *shape)
        for source, make in ((x, g.feed), (g.constant(values), g.constant)):
            rounded = g.output(source.op(f"QuantizeLinear<{options}>", make(scale), make(zero)))
            rounded.op(f"DequantizeLinear<{options}>", make(scale), make(zero))
    g.op("DequantizeLinear<axis=0>", g.feed(draw_integers(g, np.int32, 5)), draw_scales(g, 1, 5))
    g.op("DequantizeLinear", g.feed(draw_integers(g, np.int8, 9)), np.array(0.3, np.float16))
    check(g)


def test_four_bits(g: Graph) -> None:
    x = g.input(3, 7, 2)
    for dtype, low in ((ml_dtypes.uint4, 0), (ml_dtypes.int4, -8)):

        def draw(*shape, dtype=dtype, low=low):
            return np.asarray(g.random.generator.integers(low, low + 16, shape)).astype(dtype)

        for options, shape in list(GRANULARITIES.items())[::3]:
            parameters = draw_scales(g, 0.2, *shape), draw(*shape)
            g.op(f"DequantizeLinear<{options}>", draw(3, 7, 2), *parameters)
            rounded = x.op(f"QuantizeLinear<{options}>", *parameters)
            rounded.op(f"DequantizeLinear<{options}>", *parameters)
        # Its rows end in the middle of a byte.
        g.op("DequantizeLinear<axis=0>", draw(5, 3), draw_scales(g, 1, 5), draw(5))
    check(g)


def test_dynamic_quantization(g: Graph) -> None:
    for values in (g.random.normal(70, 301), g.random.positive(5), -g.random.positive(2, 3)):
        g.ops(3, "DynamicQuantizeLinear", g.feed(values))
    check(g)


def test_dynamic_quantization_of_zeros(g: Graph) -> None:
    # ONNX 1.24 has corrected its reference to the scale that ONNX Runtime gives.
    g.ops(3, "DynamicQuantizeLinear", g.feed(np.zeros(4, np.float32)))
    check(g, run_onnxruntime)


def test_integer_products_of_inputs(g: Graph) -> None:
    def feed(dtype, *shape):
        return g.feed(draw_integers(g, dtype, *shape))

    for left, right in ((np.uint8, np.int8), (np.int8, np.uint8)):
        g.op("MatMulInteger", feed(left, 2, 3, 900), feed(right, 900, 4))
        g.op("MatMulInteger", feed(left, 9), feed(right, 9, 4), feed(left), feed(right, 4))
        zeros = feed(left, 2, 3, 1), feed(right, 2, 1, 4)
        g.op("MatMulInteger", feed(left, 2, 3, 5), feed(right, 2, 5, 4), *zeros)
        image, weights = feed(left, 2, 4, 5, 6), feed(right, 6, 2, 3, 2)
        g.op("ConvInteger<group=2, pads=[1,0,2,1]>", image, weights, feed(left), feed(right, 6))
    # The sum is odd and above 2^24, so f32 would round it.
    g.op("MatMulInteger", *(g.feed(np.full(s, 255, np.uint8)) for s in ((1, 999), (999, 1))))
    check(g)


def test_requantized_products(g: Graph) -> None:
    for dtype in BYTES:

        def quantized(array, *shape, dtype=dtype):
            return array, draw_scales(g, 0.01, *shape), draw_integers(g, dtype, *shape)

        output = 0.05, dtype(9)
        image = quantized(g.feed(draw_integers(g, dtype, 2, 4, 7, 6)))
        weights = quantized(draw_integers(g, dtype, 6, 4, 3, 3), 6)
        bias = draw_integers(g, np.int16, 6).astype(np.int32)
        g.op("QLinearConv<strides=[2,1], pads=[1,1,1,1]>", *image, *weights, *output, bias)
        matrix = quantized(draw_integers(g, dtype, 6, 20), 20)
        g.op("QLinearMatMul", *image, *matrix, *output)
    check(g, steps=1)


def test_onnx_runtimes_layers(g: Graph) -> None:
    def op(operator, *operands):
        g.op(f"com.microsoft.{operator}", *operands)

    for dtype in BYTES:

        def quantized(*shape, dtype=dtype):
            values = g.feed(draw_integers(g, dtype, *shape))
            return values, draw_scales(g, 0.02), draw_integers(g, dtype)

        x, y, row = quantized(2, 6, 5, 8), quantized(2, 6, 5, 8), quantized(8)
        output = 0.0437, dtype(70)
        op("QLinearAdd", *x, *y, *output)
        op("QLinearAdd", *x, *row, output[0])
        op("QLinearMul", *row, *x, *output)
        op("QLinearLeakyRelu<alpha=0.3>", *x, *output)
        op("QLinearSigmoid", *x, 1 / 256, dtype(np.iinfo(dtype).min))
        op("QLinearConcat<axis=-3>", *output, *x, *y)
        op("QLinearWhere", g.feed(g.random.normal(5, 1) > 0), *x, *y, *output)
        for last in (0, 1):
            window = "kernel_shape=[3,2], pads=[1,0,1,1], strides=[2,1]"
            op(f"QLinearAveragePool<{window}, channels_last={last}>", *x, *output)
            op(f"QLinearGlobalAveragePool<channels_last={last}>", *x, *output)
        for opset in (11, 13):
            op(f"QLinearSoftmax<axis=2, opset={opset}>", *x, 1 / 256, dtype(np.iinfo(dtype).min))
    check(g, run_onnxruntime, steps=1)


def test_onnx_runtimes_products(g: Graph) -> None:
    # With weights of 7 bits, ONNX Runtime is exact without VNNI too.
    def weights(*shape):
        return draw_integers(g, np.int8, *shape) // 2

    x = g.feed(draw_integers(g, np.uint8, 5, 24))
    left, scales, bias = (x, 0.01, np.uint8(100)), draw_scales(g, 0.01, 9), g.random.normal(9)
    zeros, addend = np.zeros(9, np.int8), draw_integers(g, np.int16, 9).astype(np.int32)
    gemm = "com.microsoft.QGemm"
    g.op(f"{gemm}<transB=1>", *left, weights(9, 24), scales, zeros, addend, 0.05, np.uint8(128))
    g.op(f"{gemm}<transA=1, alpha=0.5>", *left, weights(5, 9), 0.02, np.int8(3), addend)
    to_float = "com.microsoft.MatMulIntegerToFloat"
    g.op(to_float, x, weights(24, 9), 0.01, scales, np.uint8(7), zeros + 2, bias)
    g.op(to_float, x, weights(24, 9), 0.01, 0.02)
    g.op(
        "com.microsoft.DynamicQuantizeMatMul", g.input(2, 3, 24), weights(24, 9), scales, None, bias
    )
    check(g, run_onnxruntime, steps=1)


def test_fused_layers_of_a_quantised_bert(g: Graph) -> None:
    def draw(*shape):
        return draw_integers(g, np.uint8, *shape)

    words, segments = (g.feed((draw(2, 5) % count).astype(np.int32)) for count in (11, 2))
    mask = g.feed(np.array([[1, 1, 1, 1, 1], [1, 1, 1, 0, 0]], np.int32))
    tables = draw(11, 8), draw(6, 8), draw(2, 8), draw(8), draw(8)
    scales, zeros = [draw_scales(g, 0.01) for _ in tables], [draw() for _ in tables]
    embed = "com.microsoft.QEmbedLayerNormalization<epsilon=0.001>"
    _, lengths = g.ops(2, embed, words, segments, *tables, mask, *scales, *zeros)
    weights = draw_integers(g, np.int8, 8, 24) // 2
    for scale, zero in (0.004, np.int8(3)), (draw_scales(g, 0.004, 24), None):
        operands = weights, g.normal(24), 0.02, scale, lengths, np.uint8(120), zero
        g.feed(draw(2, 5, 8)).op("com.microsoft.QAttention<num_heads=2>", *operands)
    check(g, run_onnxruntime)
