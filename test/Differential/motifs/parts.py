"""Shapes, windows and layers that several motifs draw."""

import math

from builder import Builder, Value

CHANNELS = [1, 2, 3, 4, 5, 7, 8, 8, 9, 16, 16, 17, 24, 33]
# Large enough for a norm of equal values not to magnify their rounding errors.
EPSILONS = [0.05, 0.125, 0.5]
IMAGES = range(3, 6)


def along(x: Value, axis: int) -> list[int]:
    """Returns the shape of a vector that broadcasts along one axis of `x`."""
    return [x.shape[axis]] + [1] * (x.rank - 1 - axis % x.rank)


def draw_broadcast(g: Builder, x: Value, axis: int) -> list[int]:
    """Returns a shape that broadcasts to `x`'s, most often along `axis`."""
    if g.chance(0.6):
        return [1] * g.randint(0, axis % x.rank) + along(x, axis)
    some = [g.choice([1, size]) for size in x.shape]
    return g.choice([[], [1], x.shape, some, along(x, g.randrange(x.rank))])


def draw_axis(g: Builder, x: Value) -> int:
    return g.choice([1, -1, g.randrange(-x.rank, x.rank)])


def draw_window(g: Builder, x: Value, pooling: bool = False) -> dict[str, list[int]]:
    dims, padded = [], g.chance(0.5)
    for size in x.shape[2:]:
        kernel = g.choice([1, 2, 3, 3, 5])
        # A dilated window could miss the image, and pool nothing but padding.
        dilation = 1 if pooling and padded else g.choice([1, 1, 1, 2])
        low, high = (g.randint(0, kernel - pooling) * padded for _ in range(2))
        if (kernel - 1) * dilation >= size + low + high:
            kernel, low, high = 1, 0, 0
        dims.append((kernel, g.choice([1, 1, 2, 3]), dilation, low, high))
    kernels, strides, dilations, lows, highs = map(list, zip(*dims, strict=True))
    return {
        "kernel_shape": kernels,
        "strides": strides,
        "dilations": dilations,
        "pads": lows + highs,
    }


def convolve(g: Builder, x: Value, channels: int, group: int = 1, **window) -> Value:
    """With no window, it is pointwise."""
    shape = [channels, x.shape[1] // group, *window.get("kernel_shape", [1] * (x.rank - 2))]
    bias = [g.shift([channels])] if g.chance(0.5) else []
    return x.op("Conv", g.weights(shape, math.prod(shape[1:])), *bias, group=group, **window)


def same_size(x: Value, kernel: int) -> dict[str, list[int]]:
    return {"kernel_shape": [kernel] * (x.rank - 2), "pads": [kernel // 2] * 2 * (x.rank - 2)}


def draw_conv(g: Builder, x: Value) -> Value:
    channels = x.shape[1]
    group = g.choice([n for n in range(1, channels + 1) if channels % n == 0] + [1] * 3)
    width = g.choice(CHANNELS) if group == 1 else group * g.choice([1, 1, 2, 3])
    if g.chance(0.15):
        window = draw_window(g, x) | {"pads": [0] * 2 * (x.rank - 2)}
        # Cropping the start by less than the kernel leaves something of any image.
        window["pads"][0] = g.randrange(window["kernel_shape"][0])
        window["output_padding"] = [g.randrange(stride) for stride in window["strides"]]
        shape = [channels, width // group, *window["kernel_shape"]]
        bias = [g.shift([width])] if g.chance(0.5) else []
        weights = g.weights(shape, shape[0] // group * math.prod(shape[2:]))
        return x.op("ConvTranspose", weights, *bias, group=group, **window)
    if g.chance(0.1):
        mode = g.choice(["SAME_UPPER", "SAME_LOWER"])
        kernel = [g.randint(1, 4) for _ in x.shape[2:]]
        return convolve(g, x, width, group, kernel_shape=kernel, auto_pad=mode)
    return convolve(g, x, width, group, **(draw_window(g, x) if g.chance(0.75) else {}))


def project(g: Builder, x: Value, width: int) -> Value:
    return x.op("MatMul", g.weights([x.shape[-1], width], x.shape[-1]))


def draw_matmul(g: Builder, x: Value) -> Value:
    depth, width = x.shape[-1], g.choice([*CHANNELS, x.shape[-1], x.shape[-2]])
    if x.rank == 2 and g.chance(0.6):
        left, right = g.chance(0.25), g.chance(0.5)
        depth, rows = x.shape[:: 1 if left else -1]
        weights = g.weights([width, depth] if right else [depth, width], depth)
        bias = g.shift(g.choice([[width], [width], [], [rows, 1], [rows, width]]))
        alpha, beta = g.choice([1.0, 1.0, -0.5]), g.choice([1.0, 1.0, 0.5])
        return x.op("Gemm", weights, bias, transA=left, transB=right, alpha=alpha, beta=beta)
    if g.chance(0.15):
        return g.weights([width, x.shape[-2]], x.shape[-2]).op("MatMul", x)
    if g.chance(0.2):
        batch = [g.choice([1, size]) for size in x.shape[:-2]]
        return x.op("MatMul", g.weights([*batch, depth, width], depth))
    return project(g, x, width)


def draw_linear(g: Builder, x: Value, is_conv: bool) -> tuple[Value, int]:
    """Returns a convolution or a product, and the axis of its channels."""
    return (draw_conv(g, x), 1) if is_conv else (draw_matmul(g, x), -1)


def batch_norm(g: Builder, x: Value) -> Value:
    shape = [x.shape[1]]
    parameters = g.scale(shape), g.shift(shape), g.shift(shape), g.positive(shape)
    return x.op("BatchNormalization", *parameters, epsilon=g.choice([1e-5, 0.125]))


def affine_step(g: Builder, x: Value, axis: int) -> Value:
    shape = draw_broadcast(g, x, axis)
    steps = [
        lambda: x + g.shift(shape),
        lambda: x + g.shift(shape),
        lambda: x * g.scale(shape),
        lambda: x - g.shift(shape),
        lambda: g.shift(shape) - x,
        lambda: x / g.scale(shape),
        lambda: x.op("Neg"),
        lambda: batch_norm(g, x),
    ]
    return g.choice(steps)()


def draw_reshape(g: Builder, x: Value) -> Value:
    shape, at = x.shape, g.randrange(x.rank - 1)
    shapes = [g.shuffled(shape)]
    if x.rank > 2:
        shapes.append([*shape[:at], -1, *shape[at + 2 :]])
    if x.rank < 5:
        factor = g.choice([n for n in (1, 2, 3, 4) if shape[at] % n == 0])
        shapes.append([*shape[:at], factor, -1, *shape[at + 1 :]])
    return x.op("Reshape", g.choice(shapes))


def swap_last(x: Value) -> Value:
    return x.op("Transpose", perm=[*range(x.rank - 2), x.rank - 1, x.rank - 2])
