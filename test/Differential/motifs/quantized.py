"""Quantised layers. Their scales are powers of two, so every engine rounds the same values."""

import math

import numpy as np
import onnx
from builder import Builder, Value

from .parts import CHANNELS, draw_reshape, draw_window, same_size
from .registry import motif

BYTES = [np.uint8, np.int8]
Scale = tuple[float, np.ndarray]


def draw_bytes(g: Builder, dtype: type, shape: list[int]) -> np.ndarray:
    limits = np.iinfo(dtype)
    return np.asarray(g.data.integers(limits.min, limits.max, shape, dtype, endpoint=True))


def draw_scale(g: Builder) -> Scale:
    dtype = g.choice(BYTES)
    zero_point = np.iinfo(dtype).min + g.choice([0, 128, g.randrange(256)])
    return g.choice([1 / 16, 1 / 32, 1 / 64]), np.array(zero_point, dtype)


def requantize(x: Value, scale: Scale) -> Value:
    return x.op("QuantizeLinear", *scale).op("DequantizeLinear", *scale)


def draw_weights(g: Builder, shape: list[int], axis: int) -> tuple[np.ndarray, ...]:
    """Returns bytes, with their scales and zero points, that keep a sum near 1."""
    dtype, each = g.choice([np.int8, *BYTES]), g.choice([[], [shape[axis]]])
    terms = math.prod(shape) // shape[axis]
    scales = 2.0 ** -(g.data.integers(6, 8, each) + math.ceil(math.log2(terms) / 2))
    middle = np.full(each, np.iinfo(dtype).min + 128)
    zero_points = middle + g.data.integers(-9, 9, each) * g.chance(0.3)
    return draw_bytes(g, dtype, shape), np.asarray(scales), np.asarray(zero_points, dtype)


def add_layer(g: Builder, x: Value, keeps_shape: bool) -> Value:
    is_conv = x.rank > 2 and g.chance(0.85)
    channels = x.shape[1 if is_conv else -1]
    group = g.choice([1, 1, channels, 2 - channels % 2]) if is_conv else 1
    width = channels if keeps_shape or group > 1 else g.choice(CHANNELS)
    bias = g.data.integers(-64, 64, width) / 64
    if not is_conv:
        weights = g.op("DequantizeLinear", *draw_weights(g, [channels, width], 1), axis=1)
        return x.op("MatMul", weights) + bias
    window = same_size(x, g.choice([1, 3])) if keeps_shape else draw_window(g, x)
    shape = [width, channels // group, *window["kernel_shape"]]
    weights = g.op("DequantizeLinear", *draw_weights(g, shape, 0), axis=0)
    return x.op("Conv", weights, *[bias] * g.chance(0.7), group=group, **window)


def add_step(g: Builder, x: Value, scale: Scale) -> Value:
    """`x` has been rounded by `scale`."""
    kind = g.choice(["layer", "layer", "residual", "residual", "move", "concat"])
    if kind == "move":
        if x.rank > 2 and g.chance(0.3):
            window = same_size(x, 2)
            return x.op("AveragePool", **window, count_include_pad=int(g.chance(0.8)))
        if x.rank > 2 and g.chance(0.6):
            return x.op("MaxPool", **draw_window(g, x, pooling=True))
        return g.choice([lambda: draw_reshape(g, x), lambda: x.op("Transpose")])()
    y = add_layer(g, x, keeps_shape=kind != "layer")
    if g.chance(0.5):
        y = requantize(y, g.choice([scale, draw_scale(g)]))
    if kind == "concat":
        return g.op("Concat", x, y, axis=g.choice([1, -1]))
    y = y + x if kind == "residual" else y
    return g.choice([lambda: y, lambda: y.op("Relu"), lambda: y.op("Clip", -0.5, 1.25)])()


@motif(6, None)
def static_quantization(g: Builder) -> Value:
    sizes = [g.randint(1, 9) for _ in range(g.choice([0, 1, 2, 2, 2, 2]))]
    scale = draw_scale(g)
    x = requantize(g.input([g.randint(1, 2), g.choice(CHANNELS), *sizes]), scale)
    for _ in range(g.randint(1, 3)):
        x = add_step(g, x, scale)
        scale = g.choice([scale, draw_scale(g)])
        x = requantize(x, scale)
    return x


@motif(3, None)
def dynamic_quantization(g: Builder) -> Value:
    """Only an input is rounded here, since the scale that it gets is no power of two."""
    is_conv, channels, width = g.chance(0.3), g.choice(CHANNELS), g.choice(CHANNELS)
    x = g.input([2, channels, 5, 6] if is_conv else [g.randint(1, 2), g.randint(1, 9), channels])
    bytes_, scale, zero_point = g.ops(3, "DynamicQuantizeLinear", x)
    results = []
    for _ in range(g.choice([1, 1, 2])):
        if is_conv:
            weights = draw_bytes(g, np.uint8, [width, channels, 3, 3])
            scales = np.asarray(0.005 / math.sqrt(channels))
            sums = bytes_.op("ConvInteger", weights, zero_point, np.uint8(128), pads=[1] * 4)
        else:
            weights, scales, zero_points = draw_weights(g, [channels, width], 1)
            sums = bytes_.op("MatMulInteger", weights, zero_point, zero_points)
        results.append(sums.op("Cast", to=onnx.TensorProto.FLOAT) * (scale * scales))
    return results[0] + results[1] if len(results) > 1 else results[0]
