"""Motifs whose data is not normally distributed: masks, hidden rows and large halves."""

import numpy as np
import onnx
from builder import Builder, Value

from .parts import CHANNELS
from .registry import motif

HALF, FLOAT = onnx.TensorProto.FLOAT16, onnx.TensorProto.FLOAT


@motif(3, None)
def masked_image(g: Builder) -> Value:
    """A filter of one sign keeps a mask's holes exactly zero, so what follows may test for that."""
    shape = [1, g.choice([24, 32, 48]), g.randint(16, 27), g.randint(16, 27)]
    mask = (g.data.random(shape) < g.choice([0.02, 0.5, 1])).astype(np.float32)
    top, left = g.randrange(8), g.randrange(8)
    mask[..., top : top + g.randint(5, 9), left : left + g.randint(5, 9)] = 0
    kernel, sign = g.choice([3, 3, 5]), g.choice([1, 1, -1])
    size = [g.choice([24, 32]), shape[1], kernel, kernel]
    weights = np.ones(size) if g.chance(0.5) else g.data.uniform(0.5, 1.5, size)
    weights *= sign / weights[0].size
    y = g.feed(mask).op("Conv", weights, pads=[g.choice([0, kernel // 2])] * 4)
    if g.chance(0.4):
        return (y * float(sign)).op("Sqrt")
    return y.op(g.choice(["Equal", "Greater", "Less"]), 0.0).op("Cast", to=FLOAT)


@motif(3, None)
def attention_operator(g: Builder) -> Value:
    """Some queries may see no key at all."""
    batch, groups, queries = g.randint(1, 2), g.randint(1, 2), g.choice([1, 3, 7, 50])
    keys, depth = g.choice([queries, queries, 5, 17]), g.choice([4, 8, 16])
    query = g.input([batch, groups * g.randint(1, 2), queries, depth])
    key, value = (g.input([batch, groups, keys, depth]) for _ in range(2))
    visible = g.data.random([batch, 1, queries, keys]) < g.choice([0.3, 0.7])
    visible[:, :, g.randrange(queries)] = False
    mask = visible if g.chance(0.6) else np.where(visible, 0, -np.inf).astype(np.float32)
    give = g.choice([g.feed, g.constant])
    return query.op("Attention", key, value, give(mask), is_causal=g.chance(0.5))


@motif(3, None)
def large_halves(g: Builder) -> Value:
    """Each value fits in f16, and their sums of squares do not."""
    shape = [g.randint(1, 3), g.choice(CHANNELS), g.choice([8, 33, 384])]
    x = g.feed((g.data.standard_normal(shape) * g.choice([300, 3000])).astype(np.float16))
    forms = [
        lambda: x / (x * x).op("ReduceMean", [-1]).op("Sqrt"),
        lambda: x / x.op("ReduceSumSquare", [-1]).op("Sqrt"),
        lambda: x.op("MatMul", x.op("Transpose", perm=[0, 2, 1])) / (x * x).op("ReduceSum"),
    ]
    return g.choice(forms)().op("Cast", to=FLOAT)


@motif(1, None)
def rounded_to_half(g: Builder) -> Value:
    """The difference is all rounding error, so it shows whether the casts took place."""
    x = g.input([g.randint(1, 3), g.choice(CHANNELS), 5])
    return (x - x.op("Cast", to=HALF).op("Cast", to=FLOAT)) * 1024.0
