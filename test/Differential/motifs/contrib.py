"""What ONNX Runtime's optimiser and its builder of language models write."""

import numpy as np
from builder import Builder, Value

from .registry import motif


@motif(2, range(3, 4))
def fused_feed_forward(g: Builder, x: Value) -> Value:
    width, hidden = x.shape[-1], g.choice([8, 24, 40])
    wide = [*x.shape[:-1], hidden]
    weights = g.weights([hidden, width], width)
    (y,) = g.contrib("FusedMatMul", [wide], x, weights, transB=1, alpha=g.choice([1.0, 0.5]))
    (y,) = g.contrib(g.choice(["BiasGelu", "FastGelu"]), [wide], y, g.shift([hidden]))
    y = y.op("MatMul", g.weights([hidden, width], hidden))
    norm = g.choice(["SkipLayerNormalization", "SkipSimplifiedLayerNormalization"])
    return g.contrib(norm, [x.shape], y, x, g.scale([width]), g.shift([width]), epsilon=0.125)[0]


@motif(2, range(3, 4))
def projecting_attention(g: Builder, x: Value) -> Value:
    batch, tokens, width = x.shape
    heads = g.randint(1, 3)
    hidden = heads * g.choice([4, 8, 16])
    mask = g.data.integers(0, 2, [batch, tokens], np.int32)
    mask[:, 0] = 1
    operands = g.weights([width, 3 * hidden], width), g.shift([3 * hidden]), g.constant(mask)
    options = {"num_heads": heads, "unidirectional": g.chance(0.3)}
    return g.contrib("Attention", [[batch, tokens, hidden]], x, *operands, **options)[0]


@motif(2, None)
def group_query_attention(g: Builder) -> Value:
    """A prompt, or one more token for sequences of different lengths."""
    batch, groups, depth = g.randint(1, 3), g.randint(1, 2), 16
    heads = groups * g.randint(1, 3)
    tokens, past = g.choice([(7, 0), (1, 9)])
    total = tokens + past
    lasts = g.data.integers(past - 2, total, batch) if past else np.full(batch, total - 1)
    packed = g.input([batch, tokens, (heads + 2 * groups) * depth])
    caches = [g.input([batch, groups, past, depth]) if past else None for _ in range(2)]
    lengths = [g.constant(np.array(each, np.int32)) for each in (lasts, total)]
    angles = g.data.uniform(0, 6, [total, depth // 2]).astype(np.float32)
    return g.contrib(
        "GroupQueryAttention",
        [[batch, tokens, heads * depth], *[[batch, groups, total, depth]] * 2],
        *[packed, None, None, *caches, *lengths, np.cos(angles), np.sin(angles)],
        num_heads=heads,
        kv_num_heads=groups,
        do_rotary=1,
        rotary_interleaved=g.chance(0.3),
    )[0]
