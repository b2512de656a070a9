"""Recurrent layers, as exporters write them."""

import numpy as np
from builder import Builder, Value

from .registry import motif


@motif(4, range(3, 4))
def recurrent(g: Builder, x: Value) -> Value:
    operator, gates = g.choice([("LSTM", 4), ("LSTM", 4), ("GRU", 3), ("RNN", 1)])
    direction = g.choice(["forward", "reverse", "bidirectional"])
    count, hidden = 1 + (direction == "bidirectional"), g.choice([1, 3, 16, 20])
    options = {"hidden_size": hidden, "direction": direction}
    if operator == "GRU":
        options["linear_before_reset"] = g.randint(0, 1)
        # This fixes the sizes, because ONNX Runtime's GRU aborts on an empty input.
        x = x.op("Reshape", x.shape)
    if g.chance(0.15):
        options["clip"] = 1.5
    if g.chance(0.5):
        x = x.op("Transpose", perm=[1, 0, 2])

    steps, batch, depth = x.shape
    lengths = np.array([g.randint(1, steps) for _ in range(batch)], np.int32)
    y = x.op(
        operator,
        g.weights([count, gates * hidden, depth], depth),
        # Small weights keep rounding errors from growing with the steps.
        g.weights([count, gates * hidden, hidden], 4 * hidden),
        g.shift([count, 2 * gates * hidden]) if g.chance(0.8) else None,
        lengths if g.chance(0.2) else None,
        g.input([count, batch, hidden]) if g.chance(0.3) else None,
        **options,
    )
    return y.op("Transpose", perm=[0, 2, 1, 3]).op("Reshape", [0, 0, count * hidden])
