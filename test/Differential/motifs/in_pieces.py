"""Motifs that spell out an op as exporters do, now and then with a flaw."""

import math

import numpy as np
from builder import Builder, Value

from .parts import (
    CHANNELS,
    EPSILONS,
    along,
    draw_axis,
    draw_broadcast,
    project,
    swap_last,
)
from .registry import motif


def nearly(g: Builder, number: float) -> float:
    """Now and then returns a number that is too far off for a formula to be recognised."""
    return number * g.choice([0.99, 1.002, 1.1]) if g.chance(0.05) else float(number)


def times(g: Builder, x: Value, factor: float) -> Value:
    factor = nearly(g, factor)
    return x * factor if g.chance(0.5) else x / (1 / factor)


def over_root(g: Builder, x: Value, square: Value) -> Value:
    form = g.randrange(4)
    if form == 0:
        return x * square.op("Pow", nearly(g, -0.5))
    return x * square.op("Sqrt").op("Reciprocal") if form == 1 else x / square.op("Sqrt")


@motif(2.5)
def batch_norm_in_pieces(g: Builder, x: Value) -> Value:
    axis = draw_axis(g, x)
    gamma, beta, mean, variance = (
        make(along(x, draw_axis(g, x) if g.chance(0.05) else axis))
        for make in (g.scale, g.shift, g.shift, g.positive)
    )
    if g.chance(0.5):
        scale = over_root(g, gamma, variance + 0.125)
        return x * scale + (beta - mean * scale)
    y = over_root(g, x - mean, variance + 0.125)
    return y * gamma + beta if g.chance(0.7) else y


def stand_in(g: Builder, x: Value) -> Value:
    """Returns `x`, or now and then another tensor that a formula must not take for it."""
    return g.input(x.shape) if g.chance(0.06) else x


@motif(2.5)
def gelu_in_pieces(g: Builder, x: Value) -> Value:
    if g.chance(0.6):
        core = times(g, x, math.sqrt(0.5)).op("Erf")
    else:
        cube = x.op("Pow", 3.0) if g.chance(0.6) else x * x * x
        core = times(g, x + times(g, cube, 0.044715), math.sqrt(2 / math.pi)).op("Tanh")
    gate, x = core + nearly(g, 1), stand_in(g, x)
    return times(g, x * gate, 0.5) if g.chance(0.5) else times(g, x, 0.5) * gate


@motif(2)
def silu_in_pieces(g: Builder, x: Value) -> Value:
    return stand_in(g, x) * (x * 1.702 if g.chance(0.1) else x).op("Sigmoid")


@motif(2.5)
def hard_swish_in_pieces(g: Builder, x: Value) -> Value:
    if g.chance(0.5):
        return stand_in(g, x) * x.op("HardSigmoid", alpha=nearly(g, 1 / 6), beta=nearly(g, 0.5))
    gate = (x + nearly(g, 3)).op("Clip", g.choice([0.0] * 9 + [0.5]), nearly(g, 6))
    return times(g, stand_in(g, x) * gate, 1 / 6)


@motif(5)
def norm_in_pieces(g: Builder, x: Value) -> Value:
    axes = g.choice([[-1]] * 5 + [[-2, -1], [draw_axis(g, x)]])

    def mean(y: Value) -> Value:
        return y.op("ReduceMean", [draw_axis(g, x)] if g.chance(0.05) else axes)

    def square(y: Value) -> Value:
        return y * y if g.chance(0.5) else y.op("Pow", 2.0)

    if g.chance(0.45):
        y, variance = x, mean(square(stand_in(g, x)))
    elif g.chance(0.75):
        y = x - mean(stand_in(g, x))
        variance = mean(square(y))
    else:
        centre = x.op("ReduceMean", axes)
        y, variance = x - centre, (x * x).op("ReduceMean", axes) - square(centre)
        variance = variance.op("Max", 0.0) if g.chance(0.5) else variance
    y = over_root(g, y, variance + g.choice(EPSILONS))
    if g.chance(0.6):
        y *= g.scale(draw_broadcast(g, x, -1))
    return y + g.shift(draw_broadcast(g, x, -1)) if g.chance(0.4) else y


@motif(2.5)
def softmax_in_pieces(g: Builder, x: Value) -> Value:
    axis = draw_axis(g, x)

    def reduce(y: Value, operator: str) -> Value:
        return y.op(operator, [draw_axis(g, x) if g.chance(0.08) else axis])

    powers = (x - reduce(x, "ReduceMax") if g.chance(0.6) else x).op("Exp")
    return powers / reduce(powers, "ReduceSum")


def mask_scores(g: Builder, scores: Value) -> Value:
    shape = [*(g.choice([1, size]) for size in scores.shape[:-1]), scores.shape[-1]]
    visible = g.data.random(shape[g.randrange(scores.rank) :]) < 0.6
    give = g.choice([g.feed, g.constant])
    if g.chance(0.4):
        # Only after a select does a row that is hidden entirely have well-defined weights.
        low = g.choice([-1e9, -3e38, -2.0])
        if g.chance(0.5):
            return g.op("Where", give(visible), scores, low)
        return g.op("Where", give(~visible), low, scores)
    visible[..., g.randrange(shape[-1])] = True
    mask = np.where(visible, 0, g.choice([-1.5, -1e4, -np.inf])).astype(np.float32)
    return scores + give(mask) if g.chance(0.8) else scores - give(-mask)


def attend(g: Builder, query: Value, transposed_key: Value, value: Value) -> Value:
    scale, scales_query = 1 / math.sqrt(query.shape[-1]), g.chance(0.3)
    scores = (times(g, query, scale) if scales_query else query).op("MatMul", transposed_key)
    scores = scores if scales_query else times(g, scores, scale)
    if g.chance(0.5):
        weights = mask_scores(g, scores).op("Softmax", axis=-1)
    else:
        weights = scores.op("Softmax", axis=-2 if g.chance(0.15) else -1)
    if g.chance(0.1):
        weights = g.op("Where", weights.op("IsNaN"), g.choice([0.0, 0.0, 0.5]), weights)
    return weights.op("MatMul", value)


@motif(2)
def attention(g: Builder, x: Value) -> Value:
    batch = [size if g.chance(0.8) else 1 for size in x.shape[:-2]]
    keys = g.choice([1, 5, 17, 50, x.shape[-2]])
    key, value = (g.input([*batch, keys, width]) for width in (x.shape[-1], g.choice(CHANNELS)))
    return attend(g, x, swap_last(key), value)


@motif(4, None)
def projected_attention(g: Builder) -> Value:
    batch, length, heads = g.randint(1, 2), g.choice([2, 3, 8, 50]), g.choice([1, 1, 1, 2, 3])
    width = heads * g.choice([2, 3, 8, 16])
    x = g.input([batch, length, g.choice([width, 5])])
    memory = g.input([batch, 4, x.shape[-1]]) if g.chance(0.2) else x

    def make_heads(source: Value, order: list[int]) -> Value:
        y = project(g, source, width)
        y = y + g.shift([width]) if g.chance(0.3) else y
        y = y.op("Tanh") if g.chance(0.05) else y
        if heads > 1:
            return y.op("Reshape", [0, 0, heads, -1]).op("Transpose", perm=order)
        return y if order[-1] == 3 else swap_last(y)

    plain, transposed = [0, 2, 1, 3], [0, 2, 3, 1]
    y = attend(g, make_heads(x, plain), make_heads(memory, transposed), make_heads(memory, plain))
    return y.op("Transpose", perm=plain).op("Reshape", [0, 0, -1]) if heads > 1 else y
