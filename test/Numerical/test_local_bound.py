"""Convolutions whose results may not share the rounding errors of a Winograd tile."""

import numpy as np
import pytest
from harness import Random, Runner
from onnx_graph import Graph

CHANNELS, SIDE = 48, 28
FILTER = CHANNELS, CHANNELS, 3, 3


def make_mask(random):
    mask = (random.normal(1, CHANNELS, SIDE, SIDE) > 0).astype(np.float32)
    mask[..., 5:14, 9:20] = 0
    return mask


@pytest.mark.parametrize("kind", ["ones", "negative", "one channel", "scaled"])
def test_filters_of_one_sign_keep_exact_zeros(tmp_path, kind):
    g = Graph(Runner(tmp_path, []))
    x, weights = g.feed(make_mask(g.random)), np.ones(FILTER, np.float32)
    if kind == "negative":
        weights = -g.random.positive(*FILTER)
    elif kind == "one channel":
        weights[1:] = g.random.filter(*FILTER)[1:]
    elif kind == "scaled":
        # Folding this gives the filter both signs.
        x *= g.random.normal(CHANNELS, 1, 1)
    x.op("Conv<pads=[1,1,1,1]>", weights)
    g.save()
    (result,) = g.runner.run(g.path, list(g.inputs.values()))
    assert result[0, 0, 0].all() and not result[0, 0, 6:13, 10:19].any()


TOSA = """
func.func @main(%x: {image}) -> {image} {{
  %w = "tosa.const"() {{values = dense<"0x{weights}"> : {filter}}} : () -> {filter}
  %b = "tosa.const"() {{values = dense<0.5> : tensor<1xf32>}} : () -> tensor<1xf32>
  %0 = "tosa.const"() {{values = dense<0.0> : tensor<1xf32>}} : () -> tensor<1xf32>
  %y = tosa.conv2d %x, %w, %b, %0, %0 {{acc_type = f32, local_bound = {is_local},
      pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}}
    : ({image}, {filter}, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> {image}
  %z = tosa.abs %y : ({image}) -> {image}
  return %z : {image}
}}
"""


@pytest.mark.parametrize("is_local", [True, False])
def test_tosa_local_bound(tmp_path, is_local):
    random, path = Random(), tmp_path / "model.mlir"
    text = TOSA.format(
        image=f"tensor<1x{SIDE}x{SIDE}x{CHANNELS}xf32>",
        filter=f"tensor<{CHANNELS}x3x3x{CHANNELS}xf32>",
        weights=random.filter(*FILTER).tobytes().hex(),
        is_local=str(is_local).lower(),
    )
    path.write_text(text)
    x = np.zeros((1, SIDE, SIDE, CHANNELS), np.float32)
    x[0, 9, 9] = 1e12
    (result,) = Runner(tmp_path, []).run(path, [x])
    result[0, 8:11, 8:11] = 0.5
    # Without the bound, the large pixel's errors reach the rest of its tile.
    assert (result == 0.5).all() == is_local
