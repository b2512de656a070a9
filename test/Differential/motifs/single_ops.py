"""Motifs of one op, which larger motifs also use."""

import math

from builder import Builder, Value

from .parts import (
    EPSILONS,
    IMAGES,
    affine_step,
    draw_axis,
    draw_broadcast,
    draw_window,
)
from .registry import motif


@motif(1)
def activation(g: Builder, x: Value) -> Value:
    plain = ["Relu", "Relu", "Sigmoid", "Tanh", "Abs", "HardSwish", "Softplus", "Erf", "Sin"]
    forms = [
        lambda: x.op(g.choice(["LeakyRelu", "Elu"]), alpha=g.choice([0.1, 1.5, -0.5])),
        lambda: x.op("HardSigmoid", alpha=g.choice([0.2, -0.4]), beta=g.choice([0.5, 0.3])),
        lambda: x.op("Gelu", approximate=g.choice(["none", "tanh"])),
        lambda: x.op("Clip", *g.choice([(0.0, 6.0), (-0.5, 0.7), (None, 0.5), (0.5, -0.5)])),
        lambda: x.op("PRelu", g.shift(draw_broadcast(g, x, 1))),
    ]
    return x.op(g.choice(plain)) if g.chance(0.55) else g.choice(forms)()


def post_op(g: Builder, x: Value, axis: int) -> Value:
    if g.chance(0.55):
        return activation(g, x)
    if g.chance(0.4):
        return affine_step(g, x, axis)
    other = g.input(x.shape if g.chance(0.6) else draw_broadcast(g, x, axis))
    return g.op(g.choice(["Add", "Add", "Sub", "Mul", "Max", "Min"]), *g.shuffled([x, other]))


def maybe_post_op(g: Builder, x: Value, axis: int = 1) -> Value:
    return post_op(g, x, axis) if g.chance(0.4) else x


@motif(3, IMAGES)
def pooling(g: Builder, x: Value) -> Value:
    if g.chance(0.15):
        return x.op(g.choice(["GlobalAveragePool", "GlobalMaxPool"]))
    if x.rank == 4 and g.chance(0.2):
        return x.op("LRN", size=g.choice([1, 3, 5]), alpha=0.5, beta=g.choice([0.5, 0.75]))
    window = draw_window(g, x, pooling=True) | {"ceil_mode": g.chance(0.25)}
    if g.chance(0.5):
        return x.op("MaxPool", **window)
    return x.op("AveragePool", count_include_pad=g.chance(0.5), **window)


@motif(1.5)
def reduction(g: Builder, x: Value) -> Value:
    axes = g.sample(range(x.rank), g.randint(1, x.rank - 1))
    keep = x.rank - len(axes) < 2 or g.chance(0.5)
    operator = g.choice(["ReduceMean", "ReduceMax", "ReduceMin", "ReduceSum"])
    y = x.op(operator, axes, keepdims=keep)
    return y / float(math.prod(x.shape[i] for i in axes)) if operator == "ReduceSum" else y


@motif(1.5)
def normalization(g: Builder, x: Value) -> Value:
    axis, epsilon = g.choice([-1, -1, -2]), g.choice(EPSILONS)
    if g.chance(0.3):
        return x.op(g.choice(["Softmax", "LogSoftmax"]), axis=draw_axis(g, x))
    if x.rank > 2 and g.chance(0.25):
        shape = [x.shape[1]]
        return x.op("InstanceNormalization", g.scale(shape), g.shift(shape), epsilon=epsilon)
    if g.chance(0.5):
        x += g.input(x.shape)
    shape = x.shape[axis:]
    return x.op("LayerNormalization", g.scale(shape), g.shift(shape), axis=axis, epsilon=epsilon)


def pad(g: Builder, x: Value, axes: list[int]) -> Value:
    mode = g.choice(["constant"] * 6 + ["reflect", "edge"])
    most = [min(2, size - 1) if mode == "reflect" else 2 for size in x.shape]
    pads = [g.randint(0, most[i]) * (i in axes) for i in range(x.rank) for _ in range(2)]
    if mode == "constant" and x.shape[axes[0]] > 1 and g.chance(0.1):
        pads[2 * axes[0]] = -1
    return x.op("Pad", pads[::2] + pads[1::2], g.choice([None, 0.0, 0.0, 0.5]), mode=mode)


@motif(3)
def movement(g: Builder, x: Value) -> Value:
    axis = draw_axis(g, x)
    size = x.shape[axis]
    start, step = g.randrange(size), g.choice([1, 1, 2, -1])
    scales = [1.0] * (x.rank - 1) + [2.0]

    def split() -> Value:
        sizes = [start, size - start] if start else [size]
        return g.choice(g.ops(len(sizes), "Split", x, sizes, axis=axis))

    forms = [
        split,
        lambda: pad(g, x, [axis % x.rank]),
        lambda: x.op("Slice", [start], [step * 1000], [axis], [step]),
        lambda: x.op("Gather", [g.randrange(-size, size) for _ in range(3)], axis=axis),
        lambda: g.op("Concat", *g.shuffled([x, g.choice([x, g.input(x.shape)])]), axis=axis),
        lambda: x.op("Expand", [3 if extent == 1 else 1 for extent in x.shape]),
        lambda: x.op("Resize", None, scales, mode="linear" if x.rank == 4 else "nearest"),
    ]
    return g.choice(forms)()
