"""Floats that meet weights of 4 or 8 bits."""

import math

import ml_dtypes
import numpy as np
from builder import Builder, Value

from .parts import CHANNELS
from .registry import motif


def draw_blocked(g: Builder, shape: list[int], axis: int) -> Value:
    dtype, block = g.choice([ml_dtypes.int4, ml_dtypes.uint4, np.int8]), g.choice([8, 16, 32])
    limits = ml_dtypes.iinfo(dtype)
    blocks = [-(-size // block) if dim == axis else size for dim, size in enumerate(shape)]
    integers, zero_points = (
        g.data.integers(limits.min, limits.max + 1, each).astype(dtype) for each in (shape, blocks)
    )
    scales = g.data.uniform(0.5, 2, blocks) / (limits.max * math.sqrt(shape[axis]))
    operands = integers, scales, *[zero_points] * g.chance(0.5)
    return g.op("DequantizeLinear", *operands, axis=axis, block_size=block)


@motif(3, range(2, 5))
def quantized_weights(g: Builder, x: Value) -> Value:
    depth, columns = x.shape[-1], g.choice(CHANNELS)
    if g.chance(0.4):
        return x.op("MatMul", draw_blocked(g, [depth, columns], 0))
    block = g.choice([16, 32, 64])
    count = -(-depth // block)
    weights = g.data.integers(0, 256, [columns, count, block // 2], np.uint8)
    scales = g.data.uniform(-1, 1, [columns, count]) / (4 * math.sqrt(depth))
    zero_points = g.data.integers(0, 256, [columns, (count + 1) // 2], np.uint8)
    operands = x, weights, scales, *[zero_points] * g.chance(0.5)
    options = {"K": depth, "N": columns, "bits": 4, "block_size": block}
    return g.contrib("MatMulNBits", [[*x.shape[:-1], columns]], *operands, **options)[0]


@motif(1, None)
def quantized_embedding(g: Builder) -> Value:
    """The table may also be the weights of the layer that follows."""
    words = g.choice(CHANNELS)
    table = draw_blocked(g, [words, g.choice([16, 24, 48])], 1)
    rows = table.op("Gather", g.feed(g.data.integers(-words, words, [2, g.randint(1, 5)])))
    return rows.op("MatMul", table.op("Transpose")) if g.chance(0.5) else rows
